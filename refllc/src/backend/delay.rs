//! `s_delay_alu`, from gfx11 on: tells the hardware that an instruction will wait for an earlier
//! result, so that it can run another wave meanwhile.
//!
//! The operands are the first delay, the instructions skipped before the second, and the second.
//! A positive delay counts vector instructions back, and a negative one counts scalar cycles.
//!
//! In LLVM: `AMDGPUInsertDelayAlu`.

use super::flow::{Lanes, cells};
use super::schedule::result_latency;
use super::{Context, insert};
use crate::mir::{Bank, Encoding, Function, Inst, Operand, Reg};
use crate::target::{Format, Opcode, Source, Subtarget};

/// A delay can name one of this many latest vector instructions.
const VECTOR_REACH: i64 = 4;
const LONGEST_SKIP: usize = 5;

/// A 32-bit result that isn't ready yet.
struct Pending {
    cell: usize,
    lanes: Lanes,
    cycles: u32,
    /// For a vector result, the vector instructions issued since, itself included.
    age: Option<i64>,
}

#[derive(Default)]
struct Pipeline {
    pending: Vec<Pending>,
    /// The scalar register that vector arithmetic wrote last.
    last_scalar_result: Option<usize>,
}

/// Whether `reg` is the implicit `vcc` of a short encoding, which the hardware tracks by itself.
fn is_implied(inst: &Inst, reg: Reg, source: Option<Source>) -> bool {
    let short = matches!(inst.encoding, Encoding::Short | Encoding::Dual(_));
    short && reg.is_vcc() && source.is_none_or(|source| source == Source::Mask)
}

/// As [`cells`], but `null` has a place in the pipeline like any other result.
fn places(reg: Reg) -> impl Iterator<Item = (usize, Lanes)> {
    cells(reg).chain(reg.is_null().then_some((usize::MAX, 0b11)))
}

impl Pipeline {
    /// Drops the pending results up to the last vector write of a scalar register, since a scalar
    /// instruction waits for that write and so for all before it.
    fn drain_to_scalar_result(&mut self) {
        let last = self
            .pending
            .iter()
            .find(|entry| Some(entry.cell) == self.last_scalar_result);
        if let Some(age) = last.map(|entry| entry.age) {
            self.pending
                .retain(|entry| age.is_none() || entry.age < age);
            self.last_scalar_result = None;
        }
    }

    /// The delays that `inst` needs: for vector results, then for scalar ones.
    fn read(&mut self, inst: &Inst) -> [Option<i64>; 2] {
        let (mut youngest, mut slowest) = (None, None);
        for (index, src) in inst.srcs.iter().enumerate() {
            let source = inst.opcode.sources().get(index).copied();
            let reg = src.reg().filter(|&reg| !is_implied(inst, reg, source));
            for (cell, lanes) in reg.into_iter().flat_map(cells) {
                for entry in self
                    .pending
                    .iter_mut()
                    .filter(|entry| entry.cell == cell && entry.lanes & lanes != 0)
                {
                    entry.lanes &= !lanes;
                    match entry.age {
                        Some(age) => youngest = Some(age.min(youngest.unwrap_or(age))),
                        None => slowest = slowest.max(Some(i64::from(entry.cycles))),
                    }
                }
            }
        }
        [youngest, slowest.map(|cycles| -cycles)]
    }

    fn write(&mut self, inst: &Inst, target: &Subtarget) {
        let vector = inst.opcode.is_valu();
        for (index, &def) in inst
            .defs
            .iter()
            .enumerate()
            .filter(|(_, def)| !is_implied(inst, **def, None))
        {
            let cycles = result_latency(inst, index, target);
            for (cell, lanes) in places(def) {
                self.pending
                    .iter_mut()
                    .filter(|entry| entry.cell == cell)
                    .for_each(|entry| entry.lanes &= !lanes);
                self.pending.push(Pending {
                    cell,
                    lanes,
                    cycles,
                    age: vector.then_some(0),
                });
            }
            if vector && def.is_in(Bank::Sgpr) {
                self.last_scalar_result = places(def).next().map(|place| place.0);
            }
        }
    }

    fn advance(&mut self, vector: bool, cycles: u32) {
        self.pending.retain_mut(|entry| {
            entry.cycles = entry.cycles.saturating_sub(cycles);
            entry.age = entry.age.map(|age| age + i64::from(vector));
            entry.lanes != 0 && entry.cycles > 0 && entry.age <= Some(VECTOR_REACH)
        });
    }

    fn step(&mut self, inst: &Inst, target: &Subtarget) -> [Option<i64>; 2] {
        let opcode = inst.opcode;
        let mut delays = [None; 2];
        if opcode.is_salu() || opcode.format(target) == Format::Smem {
            self.drain_to_scalar_result();
        }
        if opcode.is_vmem() {
            self.pending.clear();
        } else if opcode.is_valu() || opcode.is_salu() {
            delays = self.read(inst);
            self.write(inst, target);
        }
        let idle = inst
            .srcs
            .first()
            .filter(|_| opcode == Opcode::SNop)
            .and_then(|src| src.imm());
        self.advance(opcode.is_valu(), 1 + idle.unwrap_or(0) as u32);
        delays
    }
}

pub fn run(function: &mut Function, context: &Context) {
    if !context.delay_alu {
        return;
    }
    let mut pipeline = Pipeline::default();
    let mut new: Vec<(usize, Inst)> = Vec::new();
    // Where the last `s_delay_alu` stands, while it has room for a second delay.
    let mut open: Option<usize> = None;
    let issued = function
        .insts
        .iter()
        .enumerate()
        .filter(|(_, inst)| inst.opcode != Opcode::Kill);
    for (position, (index, inst)) in issued.enumerate() {
        let mut delays = pipeline
            .step(inst, context.target)
            .into_iter()
            .flatten()
            .map(Operand::Imm);
        let Some(first) = delays.next() else { continue };
        let skip = open
            .take()
            .map(|at| position - at)
            .filter(|&skip| skip <= LONGEST_SKIP);
        match (delays.next(), skip, new.last_mut()) {
            (Some(second), ..) => new.push((
                index,
                Inst::new(Opcode::SDelayAlu, &[], &[first, Operand::Imm(0), second]),
            )),
            (None, Some(skip), Some((_, last))) => {
                last.srcs.extend([Operand::Imm(skip as i64), first])
            }
            _ => {
                new.push((index, Inst::new(Opcode::SDelayAlu, &[], &[first])));
                open = Some(position);
            }
        }
    }
    insert(&mut function.insts, new);
}
