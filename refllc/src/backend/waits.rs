//! Waits for memory. The hardware counts the accesses in flight but doesn't track their
//! registers, so before one is touched the code must wait for the count to fall far enough.
//!
//! In LLVM: `SIInsertWaitcnts`.

use super::{Context, insert};
use crate::mir::{Bank, Function, Inst, Operand, Reg};
use crate::target::{Generation, Opcode, RegisterCount, Subtarget};

/// The accesses in flight that one hardware counter counts, oldest first, each with the registers
/// that it still needs.
#[derive(Default)]
struct Counter {
    accesses: Vec<Vec<Reg>>,
}

impl Counter {
    fn is_busy(&self) -> bool {
        !self.accesses.is_empty()
    }

    /// How many accesses may still be in flight when `reg` is touched, if they finish in order.
    fn allowed_for(&self, reg: Reg) -> Option<usize> {
        self.accesses
            .iter()
            .rev()
            .position(|regs| regs.iter().any(|busy| busy.overlaps(reg)))
    }

    fn wait(&mut self, count: Option<usize>) {
        let finished = self
            .accesses
            .len()
            .saturating_sub(count.unwrap_or(usize::MAX));
        self.accesses.drain(..finished);
    }
}

#[derive(Default)]
struct InFlight {
    /// Vector loads, and before gfx10 stores too.
    vector: Counter,
    /// Scalar loads, which finish in any order.
    scalar: Counter,
    /// Flat accesses, which the counter of local memory counts too. Before gfx12, that is the
    /// counter of scalar loads.
    local: Counter,
    /// On gfx1250, accesses that may be replayed and so read their sources again. They are all
    /// scalar or all vector, since the hardware waits between the two kinds.
    translations: Counter,
    translating_scalars: bool,
    stores: bool,
}

/// The count to wait for on each counter.
#[derive(Default)]
struct Wait {
    vector: Option<usize>,
    scalar: Option<usize>,
    local: Option<usize>,
    translations: Option<usize>,
}

impl InFlight {
    fn needed_by(&self, inst: &Inst, target: &Subtarget) -> Wait {
        if matches!(inst.opcode, Opcode::Return | Opcode::ReturnToEpilog) {
            let all = |counter: &Counter| counter.is_busy().then_some(0);
            return Wait {
                vector: all(&self.vector),
                scalar: all(&self.scalar),
                local: all(&self.local),
                translations: None,
            };
        }
        // Until gfx12, a load can follow another into the same register.
        let queues = inst.opcode.is_vmem() && !target.since(Generation::Gfx12);
        let vector_regs = inst.reads().chain(inst.writes().filter(|_| !queues));
        let vector = vector_regs
            .filter_map(|reg| self.vector.allowed_for(reg))
            .min();
        let largest = if target.since(Generation::Gfx9) {
            62
        } else {
            14
        };
        let vector = vector.map(|count| count.min(largest));
        let scalar = inst
            .reads()
            .chain(inst.writes())
            .find_map(|reg| self.scalar.allowed_for(reg))
            .map(|_| 0);
        let translations = inst
            .writes()
            .filter_map(|reg| self.translations.allowed_for(reg))
            .min();
        let translations = translations.map(|count| {
            if self.translating_scalars {
                0
            } else {
                count.min(largest)
            }
        });
        let registers = inst.reads().chain(inst.writes());
        let mut local = registers
            .filter_map(|reg| self.local.allowed_for(reg))
            .min()
            .map(|count| count.min(largest));
        let (mut vector, mut scalar) = (vector, scalar);
        // Before gfx10 a flat access may finish out of order on both of its counters.
        if self.local.is_busy() && !target.since(Generation::Gfx10) {
            (vector, local) = (vector.map(|_| 0), local.map(|_| 0));
        }
        let shares_counter = self.scalar.is_busy() && !target.since(Generation::Gfx12);
        if shares_counter && scalar.or(local).is_some() {
            (scalar, local) = (Some(0), Some(0));
        }
        let mut wait = Wait {
            vector,
            scalar,
            local,
            translations,
        };
        if self
            .translations_after(&wait)
            .is_some_and(|left| Some(left) <= translations)
        {
            wait.translations = None;
        }
        wait
    }

    /// How many translations may still be pending after `wait`. An access that has finished has
    /// been translated too.
    fn translations_after(&self, wait: &Wait) -> Option<usize> {
        match self.translating_scalars {
            true => wait.scalar,
            false => wait.vector.filter(|_| !self.stores),
        }
    }

    fn wait(&mut self, wait: &Wait) {
        self.translations.wait(self.translations_after(wait));
        self.translations.wait(wait.translations);
        self.vector.wait(wait.vector);
        self.scalar.wait(wait.scalar);
        self.local.wait(wait.local);
    }

    fn issue(&mut self, inst: &Inst, target: &Subtarget) {
        let (scalar, stores) = (!inst.opcode.is_vmem(), inst.opcode.stores());
        // A 16-bit load writes back the other half of its register too.
        let whole = |reg: &Reg| Reg {
            start: reg.start & !1,
            halves: 2 * reg.dwords(),
            ..*reg
        };
        let results: Vec<Reg> = inst.defs.iter().map(whole).collect();
        if inst.access().is_some_and(|access| access.flat) {
            self.local.accesses.push(results.clone());
        }
        if scalar {
            self.scalar.accesses.push(results);
        } else if stores && target.since(Generation::Gfx10) {
            self.stores = true;
        } else {
            self.vector.accesses.push(results);
        }
        if target.since(Generation::Gfx1250) {
            if std::mem::replace(&mut self.translating_scalars, scalar) != scalar {
                self.translations.wait(Some(0));
            }
            self.translations.accesses.push(inst.src_regs().collect());
        }
    }
}

/// The fields of `s_waitcnt`, in the order of its operands. A negative count is no wait.
pub const WAITCNT_FIELDS: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];

fn with_count(opcode: Opcode, count: usize) -> Inst {
    Inst::new(opcode, &[], &[Operand::Imm(count as i64)])
}

fn instructions(wait: &Wait, target: &Subtarget) -> Vec<Inst> {
    if target.since(Generation::Gfx12) {
        let both = wait
            .vector
            .zip(wait.local)
            .map(|(vector, local)| vector << 8 | local);
        let counts = [
            (Opcode::SWaitLoadcntDscnt, both),
            (Opcode::SWaitLoadcnt, wait.vector.filter(|_| both.is_none())),
            (Opcode::SWaitDscnt, wait.local.filter(|_| both.is_none())),
            (Opcode::SWaitKmcnt, wait.scalar),
            (Opcode::SWaitXcnt, wait.translations),
        ];
        return counts
            .iter()
            .filter_map(|&(opcode, count)| Some(with_count(opcode, count?)))
            .collect();
    }
    let shared = wait.scalar.or(wait.local);
    let counts = [wait.vector, None, shared]
        .map(|count| Operand::Imm(count.map_or(-1, |count| count as i64)));
    let needed = wait.vector.or(shared);
    Vec::from_iter(needed.map(|_| Inst::new(Opcode::SWaitcnt, &[], &counts)))
}

/// The instructions that start a function. A callable function waits for whatever its caller left
/// in flight. On gfx1250, a program starts by allowing several replayable accesses at once.
fn prologue(context: &Context) -> Vec<Inst> {
    use Opcode::*;
    let target = context.target;
    match (context.is_callable(), target.generation) {
        (false, Generation::Gfx1250) => vec![Inst::new(SSetregImm32, &[], &[])],
        (false, _) => Vec::new(),
        (true, Generation::Gfx12 | Generation::Gfx1250) => {
            let all = [
                SWaitLoadcntDscnt,
                SWaitExpcnt,
                SWaitSamplecnt,
                SWaitBvhcnt,
                SWaitKmcnt,
            ];
            let present = all.into_iter().filter(|opcode| opcode.exists_on(target));
            present.map(|opcode| with_count(opcode, 0)).collect()
        }
        (true, _) => vec![Inst::new(SWaitcnt, &[], &[Operand::Imm(0); 3])],
    }
}

/// The instructions before `s_endpgm`. From gfx11 on, a program whose vector registers limit
/// occupancy releases them while its stores are still in flight.
fn epilogue(function: &Function, target: &Subtarget) -> Vec<Inst> {
    let used = RegisterCount {
        sgprs: 0,
        vgprs: function.registers_used()[Bank::Vgpr],
    };
    if !target.since(Generation::Gfx11) || target.occupancy(used) == target.max_occupancy() {
        return Vec::new();
    }
    let pause = (!target.since(Generation::Gfx1250)).then(|| with_count(Opcode::SNop, 0));
    pause
        .into_iter()
        .chain([Inst::new(Opcode::SSendmsg, &[], &[])])
        .collect()
}

pub fn run(function: &mut Function, context: &Context) {
    let target = context.target;
    let mut new: Vec<_> = prologue(context)
        .into_iter()
        .map(|inst| (0, inst))
        .collect();
    let mut state = InFlight {
        stores: context.is_callable(),
        ..InFlight::default()
    };
    for (index, inst) in function.insts.iter().enumerate() {
        let busy = [
            &state.vector,
            &state.scalar,
            &state.local,
            &state.translations,
        ]
        .iter()
        .any(|counter| counter.is_busy());
        if busy && inst.opcode != Opcode::Kill {
            let mut wait = state.needed_by(inst, target);
            state.wait(&wait);
            // Vector accesses are translated in order, which is all that this one needs.
            wait.translations.take_if(|_| inst.opcode.is_vmem());
            new.extend(
                instructions(&wait, target)
                    .into_iter()
                    .map(|wait| (index, wait)),
            );
        }
        if inst.access().is_some() {
            state.issue(inst, target);
        } else if inst.opcode == Opcode::SEndpgm && state.stores {
            new.extend(
                epilogue(function, target)
                    .into_iter()
                    .map(|inst| (index, inst)),
            );
        }
    }
    insert(&mut function.insts, new);
}
