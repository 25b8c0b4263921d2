//! Hazards: sequences that the hardware doesn't interlock, and what must stand between them.
//!
//! In LLVM: `GCNHazardRecognizer` and `AMDGPUWaitSGPRHazards`.

use super::{Context, insert, memory};
use crate::mir::{Bank, Function, Inst, Operand, Reg};
use crate::target::{Feature, Format, Generation, Opcode, Subtarget};

/// How many cycles back the longest hazard reaches, of those that idle cycles resolve.
const LOOK_BACK: usize = 5;

/// The last [`LOOK_BACK`] cycles, latest first, with what was issued in each.
#[derive(Default)]
pub struct Recent<'a>([Option<&'a Inst>; LOOK_BACK]);

impl<'a> Recent<'a> {
    /// Records that `inst` is issued. Returns the idle cycles that had to come before it.
    pub fn issue(&mut self, inst: &'a Inst, target: &Subtarget) -> usize {
        let cycles = self.cycles_needed(inst, target);
        self.idle(cycles);
        self.push(Some(inst));
        cycles
    }

    fn push(&mut self, issued: Option<&'a Inst>) {
        self.0.rotate_right(1);
        self.0[0] = issued;
    }

    pub fn idle(&mut self, cycles: usize) {
        (0..cycles.min(LOOK_BACK)).for_each(|_| self.push(None));
    }

    /// The idle cycles that must pass before `inst`.
    pub fn cycles_needed(&self, inst: &Inst, target: &Subtarget) -> usize {
        let interlocked = target.since(Generation::Gfx10);
        match inst.opcode {
            Opcode::SLoad => self.clause_break(inst, target),
            _ if interlocked => 0,
            opcode if opcode.is_vmem() && target.since(Generation::Gfx8) => self
                .clause_break(inst, target)
                .max(self.scalar_address_delay(inst)),
            opcode if opcode.is_valu() => {
                usize::from(self.0[0].is_some_and(|last| overwrites_store(last, inst)))
            }
            _ => 0,
        }
    }

    /// The idle cycles needed to end a run of accesses before `inst`. With `xnack`, a run may be
    /// replayed, so it must not change what it reads.
    fn clause_break(&self, inst: &Inst, target: &Subtarget) -> usize {
        let same_kind = |other: &&Inst| {
            other.access().is_some() && other.opcode.is_vmem() == inst.opcode.is_vmem()
        };
        let run = || self.0.iter().map_while(|cycle| cycle.filter(same_kind));
        if !target.has(Feature::Xnack) || run().all(|other| other.defs.is_empty()) {
            return 0;
        }
        let whole = || run().chain([inst]);
        let is_read = |reg: Reg| whole().flat_map(Inst::reads).any(|src| src.overlaps(reg));
        usize::from(inst.opcode.stores() || whole().flat_map(Inst::writes).any(is_read))
    }

    /// The idle cycles that a vector access needs, since it may read a scalar register only five
    /// cycles after vector arithmetic wrote it.
    fn scalar_address_delay(&self, inst: &Inst) -> usize {
        let writes_address = |other: &Inst| {
            let mut scalars = other.writes().filter(|reg| reg.is_in(Bank::Sgpr));
            other.opcode.is_valu() && scalars.any(|reg| inst.reads().any(|src| src.overlaps(reg)))
        };
        let since = self
            .0
            .iter()
            .position(|cycle| cycle.is_some_and(writes_address));
        since.map_or(0, |cycles| LOOK_BACK - cycles)
    }
}

/// Whether `inst` overwrites the data of `store`, and that is over 64 bits. Such a store reads its
/// data a cycle late.
fn overwrites_store(store: &Inst, inst: &Inst) -> bool {
    let data = memory::data(store).filter(|data| store.opcode.stores() && data.dwords() > 2);
    data.is_some_and(|data| inst.defs.iter().any(|def| def.overlaps(data)))
}

/// The fields of `s_wait_alu`, by their bit in its operand. Each waits for zero.
pub const DEPENDENCY_FIELDS: [&str; 4] = ["sa_sdst", "va_sdst", "va_vcc", "vm_vsrc"];
const SCALAR_WRITES: i64 = 1;
const VECTOR_WRITES: i64 = 2;
const VECTOR_WRITES_OF_VCC: i64 = 4;
const MEMORY_READS: i64 = 8;

fn wait_alu(fields: i64) -> Inst {
    Inst::new(Opcode::SWaitAlu, &[], &[Operand::Imm(fields)])
}

/// The scalar registers that accesses in flight may still read. On gfx1010, an access may read them
/// after a later instruction has written them.
#[derive(Default)]
struct LateReads {
    by_vector_memory: Vec<Reg>,
    by_scalar_memory: Vec<Reg>,
}

impl LateReads {
    /// Records `inst`, and returns the instruction that must come before it, if any.
    fn step(&mut self, inst: &Inst, target: &Subtarget) -> Option<Inst> {
        let overwrites = |read: &[Reg]| {
            inst.defs
                .iter()
                .any(|def| read.iter().any(|reg| reg.overlaps(*def)))
        };
        let opcode = inst.opcode;
        let scalar = opcode.is_salu() || opcode == Opcode::SLoad;
        let cure = if scalar && overwrites(&self.by_vector_memory) {
            self.by_vector_memory.clear();
            Some(wait_alu(MEMORY_READS))
        } else if opcode.is_valu() && overwrites(&self.by_scalar_memory) {
            self.by_scalar_memory.clear();
            Some(Inst::new(
                Opcode::SMovB32,
                &[Reg::null(target)],
                &[Operand::Imm(0)],
            ))
        } else {
            None
        };
        let waits_for =
            |field: usize| opcode == Opcode::SWaitcnt && inst.srcs[field] == Operand::Imm(0);
        if opcode.is_valu() || (0..3).all(waits_for) {
            self.by_vector_memory.clear();
        }
        if opcode.is_salu() || waits_for(2) {
            self.by_scalar_memory.clear();
        }
        let scalars = inst.src_regs().filter(|reg| reg.is_in(Bank::Sgpr));
        match opcode {
            Opcode::SLoad => self.by_scalar_memory.extend(scalars),
            _ if opcode.is_vmem() => self.by_vector_memory.extend(scalars),
            _ => {}
        }
        cure
    }
}

pub fn run(function: &mut Function, context: &Context) {
    let target = context.target;
    if function.insts.iter().all(|inst| inst.access().is_none()) {
        return;
    }
    let mut new = Vec::new();
    let mut recent = Recent::default();
    let mut late_reads = target
        .has(Feature::ScalarWriteHazards)
        .then(LateReads::default);
    for (index, inst) in function
        .insts
        .iter()
        .enumerate()
        .filter(|(_, inst)| inst.opcode != Opcode::Kill)
    {
        let cure = late_reads.as_mut().and_then(|late| late.step(inst, target));
        new.extend(cure.map(|cure| (index, cure)));
        let cycles = recent.issue(inst, target);
        if cycles > 0 {
            new.push((
                index,
                Inst::new(Opcode::SNop, &[], &[Operand::Imm(cycles as i64 - 1)]),
            ));
        }
    }
    insert(&mut function.insts, new);
}

/// Tracks the scalar register hazard of gfx12: once vector arithmetic has read a pair of scalar
/// registers, later writes to the pair reach their readers only after a wait. Each mask has a bit
/// for each scalar register.
#[derive(Default)]
struct ScalarWrites {
    watched: u128,
    by_scalar: u128,
    by_vector: u128,
}

fn bits(reg: Reg) -> u128 {
    ((1 << reg.dwords()) - 1) << reg.number()
}

impl ScalarWrites {
    /// The fields to wait on before an instruction reads `reg`.
    fn read(&mut self, reg: Reg, vector: bool, vcc: u128) -> i64 {
        if self.watched & bits(reg.dword(0)) == 0 {
            self.watched |= u128::from(vector) * (0b11 << (reg.number() & !1));
            return 0;
        }
        if !vector {
            // Scalar arithmetic waits for these by itself.
            self.by_vector &= if reg.is_vcc() { !vcc } else { vcc };
        }
        self.fields_for(bits(reg), vcc)
    }

    fn fields_for(&self, regs: u128, vcc: u128) -> i64 {
        let pending = [
            (self.by_scalar, SCALAR_WRITES),
            (self.by_vector & !vcc, VECTOR_WRITES),
            (self.by_vector & vcc, VECTOR_WRITES_OF_VCC),
        ];
        pending
            .iter()
            .filter(|row| row.0 & regs != 0)
            .map(|row| row.1)
            .sum()
    }

    fn wait(&mut self, fields: i64, vcc: u128) {
        let cleared = |field: i64, regs: u128| if fields & field != 0 { regs } else { 0 };
        self.by_scalar &= !cleared(SCALAR_WRITES, u128::MAX);
        self.by_vector &= !(cleared(VECTOR_WRITES, !vcc) | cleared(VECTOR_WRITES_OF_VCC, vcc));
    }

    fn write(&mut self, reg: Reg, vector: bool) {
        if self.watched & bits(reg.dword(0)) == 0 {
            return;
        }
        if reg.is_vcc() {
            self.by_scalar &= !bits(reg);
            self.by_vector &= !bits(reg);
        }
        *(if vector {
            &mut self.by_vector
        } else {
            &mut self.by_scalar
        }) |= bits(reg);
    }
}

pub fn wait_for_scalar_writes(function: &mut Function, context: &Context) {
    let target = context.target;
    if target.generation != Generation::Gfx12 {
        return;
    }
    let vcc = bits(Reg::vcc(target));
    let is_scalar = |reg: &Reg| reg.is_in(Bank::Sgpr) && !reg.is_null();
    // A caller may have read any of them.
    let watched = if context.is_callable() { u128::MAX } else { 0 };
    let mut state = ScalarWrites {
        watched,
        ..ScalarWrites::default()
    };
    let mut new = Vec::new();
    for (index, inst) in function.insts.iter().enumerate() {
        let vector = inst.opcode.is_valu();
        let mut fields = 0;
        if matches!(inst.opcode, Opcode::Return | Opcode::ReturnToEpilog) {
            fields = state.fields_for(u128::MAX, vcc);
        } else if vector || inst.opcode.is_salu() {
            fields = inst
                .src_regs()
                .filter(is_scalar)
                .fold(0, |fields, reg| fields | state.read(reg, vector, vcc));
            state.wait(fields, vcc);
            inst.defs
                .iter()
                .copied()
                .filter(is_scalar)
                .for_each(|reg| state.write(reg, vector));
        } else if matches!(inst.opcode.format(target), Format::Smem | Format::Buffer) {
            state.wait(-1, vcc);
        }
        if fields != 0 {
            new.push((index, wait_alu(fields)));
        }
    }
    insert(&mut function.insts, new);
}
