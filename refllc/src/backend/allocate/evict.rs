//! Eviction: a virtual register takes a physical one from others, which go back into the queue.

use std::cell::OnceCell;
use std::ops::Range;

use super::Allocator;
use super::interval::Interval;
use crate::backend::flow::{Lanes, Segment, TIMES_PER_INST, Time, all_lanes};
use crate::mir::{Bank, Class, Reg, VReg};

/// Eviction from a register isn't considered if this many rivals use one 16-bit half of it.
const TOO_MANY_OWNERS: usize = 10;
/// The extra cost of evicting against the order of [`Evictions::numbers`], which is a last resort.
const OUT_OF_TURN_PENALTY: u32 = 10;

/// Time is divided into periods of this length, to look up the live registers quickly.
const PERIOD: Time = 32 * TIMES_PER_INST;

pub struct Evictions {
    /// Each register's cascade number, which stops registers from evicting each other for ever. A
    /// register gets a number when it first evicts, passes it to its victims, and can only evict
    /// those with a lower one.
    numbers: Vec<u32>,
    next: u32,
    /// The registers that are live in each period.
    live: OnceCell<Vec<Vec<VReg>>>,
}

fn periods(span: &Range<Time>) -> Range<usize> {
    (span.start / PERIOD) as usize..span.end.div_ceil(PERIOD) as usize
}

fn live_by_period(intervals: &[Interval]) -> Vec<Vec<VReg>> {
    let mut live: Vec<Vec<VReg>> = Vec::new();
    for (index, interval) in intervals.iter().enumerate() {
        for period in interval.spans.iter().flat_map(periods) {
            live.resize_with(live.len().max(period + 1), Vec::new);
            live[period].push(VReg(index as u32));
        }
    }
    live
}

impl Evictions {
    pub fn new(count: usize) -> Evictions {
        Evictions {
            numbers: vec![0; count],
            next: 1,
            live: OnceCell::new(),
        }
    }

    fn number_to_evict_with(&self, vreg: VReg) -> u32 {
        match self.numbers[vreg.index()] {
            0 => self.next,
            number => number,
        }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Cost {
    /// The extra moves that result from evicting registers from their hinted places.
    moves: u32,
    heaviest: f32,
}

impl Cost {
    const UNLIMITED: Cost = Cost {
        moves: u32::MAX,
        heaviest: 0.0,
    };
}

fn moves_to_copy(class: Class) -> u32 {
    let halves_per_move = if class.bank == Bank::Sgpr { 4 } else { 2 };
    class.halves.div_ceil(halves_per_move).into()
}

impl Allocator<'_> {
    /// The virtual registers that are in `reg` at a time when any part of `vreg` is live, each
    /// with the halves of `reg` that it is in then.
    fn rivals(&self, vreg: VReg, reg: Reg) -> Vec<(VReg, Lanes)> {
        let spans = &self.intervals[vreg.index()].spans;
        let meets = |segment: &&Segment| {
            spans
                .iter()
                .any(|span| span.start < segment.end && segment.start < span.end)
        };
        let live = self
            .evictions
            .live
            .get_or_init(|| live_by_period(&self.intervals));
        let nearby = spans
            .iter()
            .flat_map(periods)
            .flat_map(|period| &live[period]);
        let in_reg = |&other: &VReg| {
            let home = self.homes[other.index()].filter(|home| home.overlaps(reg))?;
            let segments = self.intervals[other.index()].segments.iter().filter(meets);
            let lanes = segments.fold(0, |lanes, segment| lanes | segment.lanes);
            let lanes = lanes << home.start.saturating_sub(reg.start)
                >> reg.start.saturating_sub(home.start);
            Some((other, lanes & all_lanes(reg.halves))).filter(|rival| rival.1 != 0)
        };
        let mut rivals: Vec<_> = nearby.filter_map(in_reg).collect();
        rivals.sort_unstable();
        rivals.dedup();
        rivals
    }

    fn has_somewhere_else(&self, vreg: VReg, except: Reg) -> bool {
        let (class, mut outline) = (self.class(vreg), Vec::new());
        for span in &self.intervals[vreg.index()].spans {
            self.assigned
                .cover(all_lanes(class.halves), span.clone(), &mut outline);
        }
        self.registers
            .allowed(class)
            .any(|reg| reg != except && self.assigned.is_free(reg, &outline))
    }

    /// What it costs to clear `reg` for `vreg`, if that is allowed and less than `limit`.
    fn cost(&self, vreg: VReg, reg: Reg, is_hint: bool, limit: Cost) -> Option<Cost> {
        if !self.fixed.is_free(reg, self.shape(vreg)) {
            return None;
        }
        let (interval, rivals) = (&self.intervals[vreg.index()], self.rivals(vreg, reg));
        let owners = |half: u16| {
            rivals
                .iter()
                .filter(|rival| rival.1 >> half & 1 != 0)
                .count()
        };
        if (0..reg.halves).any(|half| owners(half) >= TOO_MANY_OWNERS) {
            return None;
        }
        let ours = self.evictions.number_to_evict_with(vreg);
        let is_urgent = |rival: VReg| {
            let roomier = self.class(vreg).halves > self.class(rival).halves;
            interval.is_minimal() && (roomier || !self.intervals[rival.index()].is_minimal())
        };
        let mut cost = Cost {
            moves: 0,
            heaviest: 0.0,
        };
        for &(rival, lanes) in &rivals {
            let (theirs, weight) = (
                self.evictions.numbers[rival.index()],
                self.intervals[rival.index()].weight,
            );
            let at_hint = self.preference(rival) == self.homes[rival.index()];
            let penalty = u32::from(at_hint)
                + if ours < theirs {
                    OUT_OF_TURN_PENALTY
                } else {
                    0
                };
            cost.moves += penalty * moves_to_copy(self.class(rival)) * lanes.count_ones();
            cost.heaviest = cost.heaviest.max(weight);
            let deserved = ours > theirs && (is_hint && !at_hint || interval.weight > weight);
            if cost >= limit || ours == theirs || !(deserved || is_urgent(rival)) {
                return None;
            }
        }
        // If eviction would only be an improvement, every victim must have somewhere else to go.
        let can_go =
            |&(rival, _): &(VReg, Lanes)| is_urgent(rival) || self.has_somewhere_else(rival, reg);
        (limit == Cost::UNLIMITED || rivals.iter().all(can_go)).then_some(cost)
    }

    fn evict(&mut self, vreg: VReg, reg: Reg) {
        let number = self.evictions.number_to_evict_with(vreg);
        self.evictions.next = self.evictions.next.max(number + 1);
        self.evictions.numbers[vreg.index()] = number;
        let victims = self.rivals(vreg, reg);
        victims
            .iter()
            .for_each(|&(victim, _)| self.unassign(victim));
        for (victim, _) in victims {
            self.evictions.numbers[victim.index()] = number;
            self.enqueue(victim);
        }
    }

    /// Evicts the registers in `hint`, if that costs fewer moves than it saves. Returns whether it
    /// did.
    pub(super) fn evict_for_hint(&mut self, vreg: VReg, hint: Reg) -> bool {
        let limit = Cost {
            moves: moves_to_copy(self.class(vreg)),
            heaviest: 0.0,
        };
        self.cost(vreg, hint, true, limit)
            .inspect(|_| self.evict(vreg, hint))
            .is_some()
    }

    /// Frees a physical register for `vreg` by eviction: a hinted one, or else the cheapest.
    pub(super) fn evict_cheapest(&mut self, vreg: VReg) -> Option<Reg> {
        let hinted = self
            .hinted(vreg)
            .find(|&reg| self.cost(vreg, reg, false, Cost::UNLIMITED).is_some());
        let mut limit = Cost::UNLIMITED;
        let cheaper = |&reg: &Reg| {
            self.cost(vreg, reg, false, limit)
                .inspect(|&cost| limit = cost)
                .is_some()
        };
        let reg = hinted.or_else(|| self.registers.all(self.class(vreg)).filter(cheaper).last())?;
        self.evict(vreg, reg);
        Some(reg)
    }
}
