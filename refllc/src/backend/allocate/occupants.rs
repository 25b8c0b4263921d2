//! Who is in each physical register, and when.

use std::ops::Range;

use crate::backend::flow::{Lanes, PHYSICAL_CELLS, Segment, Slot, cells, runs};
use crate::mir::{Reg, VReg};

#[derive(Clone, Copy)]
struct Stay {
    start: Slot,
    end: Slot,
    /// `None` where the code names the physical register itself.
    owner: Option<VReg>,
}

/// A unit is a half of a register where halves can be apart, and otherwise a whole one.
pub struct Occupants {
    by_half: bool,
    /// For each unit, in order of time.
    stays: Vec<Vec<Stay>>,
}

impl Occupants {
    pub fn new(by_half: bool) -> Occupants {
        Occupants {
            by_half,
            stays: Vec::new(),
        }
    }

    /// How many halves a unit has.
    pub fn halves_per_unit(&self) -> u32 {
        2 - u32::from(self.by_half)
    }

    /// The units that `lanes` of `reg` are in.
    pub fn units(&self, reg: Reg, lanes: Lanes) -> impl Iterator<Item = usize> + use<> {
        let first = cells(reg).next().map_or(2 * PHYSICAL_CELLS, |(cell, _)| {
            2 * cell + usize::from(reg.start % 2)
        });
        let shift = u32::from(!self.by_half);
        let halves = runs(lanes & Lanes::MAX >> (64 - reg.halves));
        halves.flat_map(move |run| {
            (first + usize::from(run.start)) >> shift
                ..((first + usize::from(run.end) - 1) >> shift) + 1
        })
    }

    pub fn add(&mut self, reg: Reg, segment: &Segment, owner: Option<VReg>) {
        for unit in self.units(reg, segment.lanes) {
            if self.stays.len() <= unit {
                self.stays.resize_with(unit + 1, Vec::new);
            }
            let stays = &mut self.stays[unit];
            let place = stays.partition_point(|stay| stay.start < segment.start);
            stays.insert(
                place,
                Stay {
                    start: segment.start,
                    end: segment.end,
                    owner,
                },
            );
        }
    }

    pub fn remove(&mut self, reg: Reg, owner: VReg) {
        for unit in self.units(reg, Lanes::MAX) {
            if let Some(stays) = self.stays.get_mut(unit) {
                stays.retain(|stay| stay.owner != Some(owner));
            }
        }
    }

    /// The owners of `unit` at any time in `span`.
    pub fn owners(&self, unit: usize, span: Range<Slot>) -> impl Iterator<Item = Option<VReg>> {
        let stays = self.stays.get(unit).map_or(&[][..], Vec::as_slice);
        let first = stays.partition_point(|stay| stay.end <= span.start);
        stays[first..]
            .iter()
            .take_while(move |stay| stay.start < span.end)
            .map(|stay| stay.owner)
    }

    /// The owners that would be in the way of `segments` in `reg`.
    pub fn conflicts(&self, reg: Reg, segments: &[Segment]) -> impl Iterator<Item = Option<VReg>> {
        segments.iter().flat_map(move |segment| {
            self.units(reg, segment.lanes)
                .flat_map(|unit| self.owners(unit, segment.start..segment.end))
        })
    }
}
