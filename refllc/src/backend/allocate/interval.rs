//! What the allocator knows of each virtual register: when it is live, where it would like to be,
//! and how much it matters.

use std::ops::Range;

use smallvec::SmallVec;

use super::order::Registers;
use crate::backend::flow::{Flow, SLOTS_PER_INST, Segment, Slot, lanes_of, virtual_in};
use crate::mir::{Bank, Base, Class, Function, Inst, Reg, VReg};
use crate::target::Opcode;

#[derive(Clone, Default)]
pub struct Interval {
    pub segments: SmallVec<[Segment; 2]>,
    /// The times at which any part is live, in order.
    pub spans: SmallVec<[Range<Slot>; 1]>,
    /// The best first. Each is a physical register or the whole of a virtual one.
    pub hints: SmallVec<[Reg; 2]>,
    /// The instructions that copy to or from it.
    pub copies: SmallVec<[u32; 2]>,
    /// Uses for each unit of time: who yields when two want one register.
    pub weight: f32,
    /// Whether any instruction names it.
    pub used: bool,
}

/// Keeps the weight of a short interval from depending much on its length.
const SIZE_BIAS: Slot = 25 * SLOTS_PER_INST;

impl Interval {
    pub fn size(&self) -> Slot {
        self.spans.iter().map(|span| span.end - span.start).sum()
    }

    /// Whether no instruction stands within it, so that nothing could make it shorter.
    pub fn is_minimal(&self) -> bool {
        self.weight.is_infinite()
    }

    pub fn is_live(&self, reg: Reg, slot: Slot) -> bool {
        let mut others = self
            .segments
            .iter()
            .filter(|segment| segment.lanes & !lanes_of(reg) != 0);
        others.any(|segment| segment.start < slot && slot < segment.end)
    }

    fn find_spans(&mut self) {
        self.segments.sort_unstable_by_key(|segment| segment.start);
        for segment in &self.segments {
            match self.spans.last_mut() {
                Some(span) if segment.start <= span.end => span.end = span.end.max(segment.end),
                _ => self.spans.push(segment.start..segment.end),
            }
        }
    }
}

/// The side of a copy that is in `vreg`, and then the other side.
pub fn sides(copy: &Inst, vreg: VReg) -> Option<(Reg, Reg)> {
    let (to, from) = copy.as_copy()?;
    Some(if to.base == Base::Virtual(vreg) {
        (to, from)
    } else {
        (from, to)
    })
}

/// Where a register of `class` must be for its `part` to be in the physical register `other`.
pub fn around(other: Reg, part: Reg, class: Class) -> Option<Reg> {
    let start = other
        .start
        .checked_sub(part.start)
        .filter(|_| other.is_in(class.bank))?;
    Some(Reg {
        base: other.base,
        start,
        halves: class.halves,
    })
}

pub fn build(
    function: &Function,
    flow: &Flow,
    segments: &[Segment],
    registers: &Registers,
) -> Vec<Interval> {
    let mut intervals = vec![Interval::default(); function.classes.len()];
    for segment in segments {
        if let Some(vreg) = virtual_in(flow.values[segment.value].cell) {
            intervals[vreg.index()].segments.push(*segment);
        }
    }
    for &(vreg, hint) in &function.hints {
        let whole = hint
            .as_virtual()
            .map_or(hint, |other| function.whole(other));
        intervals[vreg.index()].hints = SmallVec::from_slice(&[whole]);
    }
    for (index, inst) in function.insts.iter().enumerate() {
        count_uses(&mut intervals, inst, index, flow.slots[index]);
    }
    for (index, interval) in intervals
        .iter_mut()
        .enumerate()
        .filter(|(_, interval)| interval.used)
    {
        interval.find_spans();
        let hints = copy_hints(function, flow, VReg(index as u32), interval, registers);
        if !hints.is_empty() {
            interval.hints = hints;
            interval.weight *= 1.01;
        }
        weigh(interval, function, flow);
    }
    intervals
}

/// An instruction counts once for reading a register and once for writing it. To write a part
/// while others are live is to read it too.
fn count_uses(intervals: &mut [Interval], inst: &Inst, index: usize, slot: Slot) {
    let operands = || inst.defs.iter().copied().chain(inst.src_regs());
    for (position, reg) in operands().enumerate() {
        let Some(vreg) = reg.as_virtual() else {
            continue;
        };
        if operands()
            .take(position)
            .any(|earlier| earlier.base == reg.base)
        {
            continue;
        }
        let interval = &mut intervals[vreg.index()];
        let written = position < inst.defs.len();
        let read = inst.src_regs().any(|src| src.base == reg.base) || interval.is_live(reg, slot);
        interval.weight += f32::from(written) + f32::from(read);
        interval.used = true;
        if inst.opcode == Opcode::Copy {
            interval.copies.push(index as u32);
        }
    }
}

/// The registers that would make copies vanish: physical ones first, then by how many.
fn copy_hints(
    function: &Function,
    flow: &Flow,
    vreg: VReg,
    interval: &Interval,
    registers: &Registers,
) -> SmallVec<[Reg; 2]> {
    let class = function.classes[vreg.index()];
    let mut votes: SmallVec<[(Reg, i32); 2]> = SmallVec::new();
    for index in interval.copies.iter().map(|&index| index as usize) {
        let inst = &function.insts[index];
        let Some((part, other)) = sides(inst, vreg) else {
            continue;
        };
        let same_part = |other: Reg| {
            let named = |reg: Reg| function.is_part(reg).then(|| reg.range());
            named(part) == named(other)
        };
        let hint = match other.as_virtual() {
            None => around(other, part, class).filter(|&reg| registers.contains(class, reg)),
            // Scalar registers are allocated first, and are no longer virtual by then.
            Some(_) if class.bank == Bank::Vgpr && function.bank(other) == Bank::Sgpr => None,
            Some(whole) => same_part(other).then(|| function.whole(whole)),
        };
        let Some(hint) = hint else { continue };
        let weight =
            1 + i32::from(inst.defs[0] == part && interval.is_live(part, flow.slots[index]));
        match votes.iter_mut().find(|vote| vote.0 == hint) {
            Some(vote) => vote.1 += weight,
            None => votes.push((hint, weight)),
        }
    }
    votes.sort_by_key(|&(reg, votes)| {
        (
            reg.as_virtual().is_some(),
            -votes,
            reg.as_virtual(),
            reg.start,
        )
    });
    votes.into_iter().map(|vote| vote.0).collect()
}

fn weigh(interval: &mut Interval, function: &Function, flow: &Flow) {
    let writers = || {
        interval
            .segments
            .iter()
            .filter_map(|segment| flow.values[segment.value].inst)
    };
    let next_inst = |slot: Slot| {
        flow.slots[flow
            .slots
            .partition_point(|&other| other / SLOTS_PER_INST <= slot / SLOTS_PER_INST)]
    };
    let is_short = |segment: &Segment| segment.end <= next_inst(segment.start);
    if interval.segments.iter().all(is_short) {
        interval.weight = f32::INFINITY;
        return;
    }
    // What is computed from constants alone could be computed again.
    let is_constant = |inst: &Inst| {
        inst.opcode != Opcode::Copy && inst.reads().next().is_none() && inst.writes().count() == 1
    };
    if writers().all(|inst| is_constant(&function.insts[inst])) {
        interval.weight *= 0.5;
    }
    interval.weight /= (interval.size() + SIZE_BIAS) as f32;
}
