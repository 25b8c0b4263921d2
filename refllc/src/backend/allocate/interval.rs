//! Live intervals: when each virtual register is live, with its hints and its spill weight.

use std::ops::Range;

use smallvec::SmallVec;

use super::order::Registers;
use crate::backend::defaults;
use crate::backend::flow::{Flow, Segment, TIMES_PER_INST, Time, time_of, virtual_in};
use crate::mir::{Bank, Base, Class, Function, Inst, Reg, VReg};
use crate::target::Opcode;

#[derive(Default)]
pub struct Interval {
    pub segments: SmallVec<[Segment; 2]>,
    /// The times at which any part is live, in order.
    pub spans: SmallVec<[Range<Time>; 2]>,
    /// The length of the spans, gaps included.
    pub size: u32,
    /// The preferred registers, best first. Each is a physical register or a whole virtual one.
    pub hints: SmallVec<[Reg; 2]>,
    /// The instructions that copy to or from it.
    pub copies: SmallVec<[u32; 4]>,
    /// The spill weight: uses per unit of time. Of two that want one register, the heavier wins.
    pub weight: f32,
}

/// LLVM's scale for sizes. Its priorities and weights depend on the rounding.
pub const SIZE_PER_INST: u32 = 16;
/// Keeps the weight of a short interval from depending much on its length.
const SIZE_BIAS: u32 = 25 * SIZE_PER_INST;

impl Interval {
    /// Whether it spans no instruction, so that spilling could not make it shorter.
    pub fn is_minimal(&self) -> bool {
        self.weight.is_infinite()
    }

    /// Whether the write of `part` at `inst` also counts as a read, because other parts are live.
    fn write_reads(&self, part: Reg, inst: usize) -> bool {
        self.segments
            .iter()
            .any(|segment| segment.is_beside(part, time_of(inst)))
    }

    /// Computes `spans` and `size`. `places` has each instruction's position, counting the gaps.
    fn measure(&mut self, places: &[u32]) {
        self.segments.sort_unstable_by_key(|segment| segment.start);
        for segment in &self.segments {
            match self.spans.last_mut() {
                Some(span) if segment.start <= span.end => span.end = span.end.max(segment.end),
                _ => self.spans.push(segment.start..segment.end),
            }
        }
        let place = |time: Time| {
            places[(time / TIMES_PER_INST - 1) as usize] * SIZE_PER_INST + time % TIMES_PER_INST
        };
        self.size = self
            .spans
            .iter()
            .map(|span| place(span.end) - place(span.start))
            .sum();
    }
}

/// Returns the operand of `copy` that is in `vreg`, and then its other operand.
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
    let mut intervals: Vec<Interval> = defaults(function.classes.len());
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
    count_uses(&mut intervals, function);
    let places = function.insts.iter().scan(0, |place, inst| {
        *place += inst.gap + 1;
        Some(*place)
    });
    let places: Vec<u32> = places.collect();
    for (index, interval) in intervals.iter_mut().enumerate() {
        if !interval.segments.is_empty() {
            interval.measure(&places);
            add_copy_hints(interval, VReg(index as u32), function, registers);
            weigh(interval, function, flow);
        }
    }
    intervals
}

/// Adds up each register's uses in its weight, and lists its copies. An instruction counts once for
/// reading a register and once for writing it.
fn count_uses(intervals: &mut [Interval], function: &Function) {
    let mut last_readers = vec![usize::MAX; intervals.len()];
    for (index, inst) in function.insts.iter().enumerate() {
        let mut count = |reg: Reg, written: bool| {
            let Some(vreg) = reg.as_virtual() else { return };
            let interval = &mut intervals[vreg.index()];
            let read = !written || function.is_part(reg) && interval.write_reads(reg, index);
            let first_read =
                read && std::mem::replace(&mut last_readers[vreg.index()], index) != index;
            interval.weight += f32::from(written) + f32::from(first_read);
            if inst.opcode == Opcode::Copy {
                interval.copies.push(index as u32);
            }
        };
        inst.src_regs().for_each(|src| count(src, false));
        inst.defs.iter().for_each(|&def| count(def, true));
    }
}

/// Sets the hints to the registers that would make copies vanish: physical ones first, then by the
/// number of copies.
fn add_copy_hints(interval: &mut Interval, vreg: VReg, function: &Function, registers: &Registers) {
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
        let weight = 1 + i32::from(inst.defs[0] == part && interval.write_reads(part, index));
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
    if !votes.is_empty() {
        interval.hints = votes.iter().map(|vote| vote.0).collect();
        interval.weight *= 1.01;
    }
}

fn weigh(interval: &mut Interval, function: &Function, flow: &Flow) {
    let writers = || {
        interval
            .segments
            .iter()
            .filter_map(|segment| flow.values[segment.value].inst)
    };
    let is_short =
        |segment: &Segment| segment.end / TIMES_PER_INST <= segment.start / TIMES_PER_INST + 1;
    if interval.segments.iter().all(is_short) {
        interval.weight = f32::INFINITY;
        return;
    }
    // A value computed from constants alone could be rematerialised, so it weighs less.
    let is_constant = |inst: &Inst| {
        inst.opcode != Opcode::Copy && inst.reads().next().is_none() && inst.writes().count() == 1
    };
    if writers().all(|inst| is_constant(&function.insts[inst])) {
        interval.weight *= 0.5;
    }
    interval.weight /= (interval.size + SIZE_BIAS) as f32;
}
