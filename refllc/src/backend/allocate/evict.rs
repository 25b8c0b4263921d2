//! When one virtual register may take a physical one from others, which then queue again.

use smallvec::SmallVec;

use super::Allocator;
use crate::backend::flow::Lanes;
use crate::mir::{Bank, Class, Reg, VReg};

/// With this many owners in one unit, eviction isn't considered.
const TOO_MANY_OWNERS: usize = 10;

/// Stops registers from evicting each other for ever. A register gets a number when it first
/// evicts, passes it to its victims, and can only evict those with a lower one.
pub struct History {
    numbers: Vec<u32>,
    next: u32,
}

impl History {
    pub fn new(count: usize) -> History {
        History {
            numbers: vec![0; count],
            next: 1,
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
    /// The moves that come of taking registers from their hints.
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
    /// The virtual registers in `unit` at a time when any part of `vreg` is live.
    fn rivals(&self, vreg: VReg, unit: usize) -> impl Iterator<Item = VReg> {
        let spans = self.intervals[vreg.index()].spans.iter();
        spans
            .flat_map(move |span| self.occupants.owners(unit, span.clone()))
            .flatten()
    }

    fn has_somewhere_else(&self, vreg: VReg, except: Reg) -> bool {
        let is_empty = |reg: Reg| {
            self.occupants
                .units(reg, Lanes::MAX)
                .all(|unit| self.rivals(vreg, unit).next().is_none())
        };
        self.registers
            .allowed(self.class(vreg))
            .any(|reg| reg != except && is_empty(reg))
    }

    /// What it costs to clear `reg` for `vreg`, if that is allowed and less than `limit`.
    fn cost(&self, vreg: VReg, reg: Reg, is_hint: bool, limit: Cost) -> Option<Cost> {
        let interval = &self.intervals[vreg.index()];
        if self
            .occupants
            .conflicts(reg, &interval.segments)
            .any(|owner| owner.is_none())
        {
            return None;
        }
        let mut cost = Cost {
            moves: 0,
            heaviest: 0.0,
        };
        let mut displaced: SmallVec<[VReg; 8]> = SmallVec::new();
        for unit in self.occupants.units(reg, Lanes::MAX) {
            let mut rivals: SmallVec<[VReg; 8]> = self.rivals(vreg, unit).collect();
            rivals.sort_unstable();
            rivals.dedup();
            if rivals.len() >= TOO_MANY_OWNERS {
                return None;
            }
            for rival in rivals {
                let other = &self.intervals[rival.index()];
                let urgent = interval.is_minimal()
                    && (!other.is_minimal() || self.class(vreg).halves > self.class(rival).halves);
                let at_hint = self.preference(rival) == self.homes[rival.index()];
                let (ours, theirs) = (
                    self.evictions.number_to_evict_with(vreg),
                    self.evictions.numbers[rival.index()],
                );
                let penalty = u32::from(at_hint) + if ours < theirs { 10 } else { 0 };
                cost.moves +=
                    penalty * moves_to_copy(self.class(rival)) * self.occupants.halves_per_unit();
                cost.heaviest = cost.heaviest.max(other.weight);
                let deserved =
                    ours > theirs && (is_hint && !at_hint || interval.weight > other.weight);
                if cost >= limit || ours == theirs || !(urgent || deserved) {
                    return None;
                }
                displaced.extend((!urgent && !displaced.contains(&rival)).then_some(rival));
            }
        }
        // A mere improvement must not leave another with nowhere to go.
        let harmless = limit == Cost::UNLIMITED
            || displaced
                .iter()
                .all(|&rival| self.has_somewhere_else(rival, reg));
        harmless.then_some(cost)
    }

    fn evict(&mut self, vreg: VReg, reg: Reg) {
        let number = self.evictions.number_to_evict_with(vreg);
        self.evictions.next = self.evictions.next.max(number + 1);
        self.evictions.numbers[vreg.index()] = number;
        let units = self.occupants.units(reg, Lanes::MAX);
        let mut victims: Vec<VReg> = units.flat_map(|unit| self.rivals(vreg, unit)).collect();
        victims.sort_unstable();
        victims.dedup();
        victims.iter().for_each(|&victim| self.unassign(victim));
        for victim in victims {
            self.evictions.numbers[victim.index()] = number;
            self.enqueue(victim);
        }
    }

    /// Clears `hint` if that costs fewer moves than it saves.
    pub(super) fn evict_for_hint(&mut self, vreg: VReg, hint: Reg) -> bool {
        let limit = Cost {
            moves: moves_to_copy(self.class(vreg)),
            heaviest: 0.0,
        };
        self.cost(vreg, hint, true, limit)
            .inspect(|_| self.evict(vreg, hint))
            .is_some()
    }

    /// Clears a hinted register, or else the one that is cheapest to clear.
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
