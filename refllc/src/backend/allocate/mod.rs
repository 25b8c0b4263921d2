//! Register allocation, making the choices of LLVM's greedy allocator.
//!
//! Registers are taken by priority, and each gets a hinted register if one is free, or else the
//! lowest. It may evict others from its first hint, or from anywhere if nothing is free. Nothing is
//! split or spilled: a function that would need that is refused.
//!
//! In LLVM: `RAGreedy` and `VirtRegRewriter`.

mod evict;
mod interval;
mod occupants;
mod order;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use interval::{Interval, SIZE_PER_INST, around, sides};
use occupants::{Occupants, Patch};
use order::Registers;

use super::flow::{Flow, TIMES_PER_INST, lanes_of, reg_of, time_of, virtual_in};
use super::{Context, propagate};
use crate::mir::{Bank, Base, Class, Function, Reg, VReg};
use crate::target::Feature;

/// The bank that ran out.
#[derive(Clone, Copy, Debug)]
pub struct OutOfRegisters(pub Bank);

/// A register's place in the allocation queue. The greatest is allocated first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    hinted: bool,
    /// Long intervals go by size, before the others, which go in the order of the code.
    long: bool,
    class: u16,
    size_or_earliness: u32,
    vreg: Reverse<VReg>,
}

struct Allocator<'a> {
    function: &'a Function,
    registers: Registers<'a>,
    intervals: Vec<Interval>,
    /// Where the code names physical registers itself, and where virtual ones have been put.
    fixed: Occupants,
    assigned: Occupants,
    /// The space that each interval takes, as a range of `patches`.
    shapes: Vec<Range<usize>>,
    patches: Vec<Patch>,
    homes: Vec<Option<Reg>>,
    queue: BinaryHeap<Priority>,
    /// The number of registers in each class met so far.
    class_sizes: Vec<(Class, u32)>,
    evictions: evict::Evictions,
    /// The registers that didn't get their first hint.
    disappointed: Vec<VReg>,
}

pub fn run(function: &mut Function, context: &Context) -> Result<(), OutOfRegisters> {
    let flow = Flow::of(function);
    let mut allocator = Allocator::new(function, &flow, context);
    allocator.assign_all()?;
    for vreg in std::mem::take(&mut allocator.disappointed) {
        allocator.draw_copies_to(vreg);
    }
    let last_uses = allocator.last_uses();
    let (homes, classes) = (allocator.homes, std::mem::take(&mut function.classes));
    let home_of = |reg: Reg| {
        let Some(vreg) = reg.as_virtual() else {
            return reg;
        };
        // A register that is read but never written can be anywhere.
        let anywhere = || Reg::physical(classes[vreg.index()].bank, 0, 1);
        homes[vreg.index()]
            .unwrap_or_else(anywhere)
            .slice(reg.start, reg.halves)
    };
    function
        .insts
        .iter_mut()
        .for_each(|inst| inst.rename(home_of));
    function.hints.clear();
    propagate::backward(&mut function.insts, &last_uses, context);
    Ok(())
}

impl<'a> Allocator<'a> {
    fn new(function: &'a Function, flow: &Flow, context: &'a Context<'a>) -> Allocator<'a> {
        let registers = Registers(context);
        let segments = flow.segments(function);
        let empty = || {
            Occupants::new(
                context.target.has(Feature::RealTrue16),
                time_of(function.insts.len()),
            )
        };
        let (mut fixed, mut patches) = (empty(), Vec::with_capacity(2 * segments.len()));
        for segment in &segments {
            let cell = flow.values[segment.value].cell;
            let reg = reg_of(function, cell);
            if virtual_in(cell).is_none() && reg != Reg::SCC {
                fixed.cover(segment.lanes, segment.start..segment.end, &mut patches);
                fixed.set(reg, &patches, true);
                patches.clear();
            }
        }
        let intervals = interval::build(function, flow, &segments, &registers);
        let shapes = intervals.iter().map(|interval| {
            let first = patches.len();
            for segment in &interval.segments {
                fixed.cover(segment.lanes, segment.start..segment.end, &mut patches);
            }
            first..patches.len()
        });
        let count = function.classes.len();
        Allocator {
            function,
            shapes: shapes.collect(),
            patches,
            intervals,
            registers,
            fixed,
            assigned: empty(),
            homes: vec![None; count],
            queue: BinaryHeap::with_capacity(count),
            class_sizes: Vec::new(),
            evictions: evict::Evictions::new(count),
            disappointed: Vec::new(),
        }
    }

    fn class(&self, vreg: VReg) -> Class {
        self.function.classes[vreg.index()]
    }

    fn class_size(&mut self, class: Class) -> u32 {
        if let Some(known) = self.class_sizes.iter().find(|known| known.0 == class) {
            return known.1;
        }
        let size = self.registers.count(class);
        self.class_sizes.push((class, size));
        size
    }

    /// The physical register that a hint stands for by now.
    fn place_of(&self, hint: Reg) -> Option<Reg> {
        hint.as_virtual()
            .map_or(Some(hint), |vreg| self.homes[vreg.index()])
    }

    fn preference(&self, vreg: VReg) -> Option<Reg> {
        self.place_of(*self.intervals[vreg.index()].hints.first()?)
    }

    fn enqueue(&mut self, vreg: VReg) {
        let class = self.class(vreg);
        let class_size = self.class_size(class);
        let interval = &self.intervals[vreg.index()];
        let size = interval.size;
        let long = class.halves >= 32 || size / SIZE_PER_INST > 2 * class_size;
        self.queue.push(Priority {
            hinted: self.preference(vreg).is_some(),
            long,
            // A half counts as a tuple of three.
            class: if class == Class::VGPR_16 {
                6
            } else {
                class.halves
            },
            size_or_earliness: if long {
                size
            } else {
                !(interval.spans[0].start / TIMES_PER_INST)
            },
            vreg: Reverse(vreg),
        });
    }

    fn assign_all(&mut self) -> Result<(), OutOfRegisters> {
        for index in 0..self.intervals.len() {
            if !self.intervals[index].segments.is_empty() {
                self.enqueue(VReg(index as u32));
            }
        }
        while let Some(Priority {
            vreg: Reverse(vreg),
            ..
        }) = self.queue.pop()
        {
            let home = self
                .choose(vreg)
                .ok_or(OutOfRegisters(self.class(vreg).bank))?;
            self.assign(vreg, home);
        }
        Ok(())
    }

    fn hinted(&self, vreg: VReg) -> impl Iterator<Item = Reg> {
        let places = self.intervals[vreg.index()]
            .hints
            .iter()
            .filter_map(|&hint| self.place_of(hint));
        places.filter(move |&reg| self.registers.contains(self.class(vreg), reg))
    }

    fn shape(&self, vreg: VReg) -> &[Patch] {
        &self.patches[self.shapes[vreg.index()].clone()]
    }

    fn is_free(&self, vreg: VReg, reg: Reg) -> bool {
        let shape = self.shape(vreg);
        self.assigned.is_free(reg, shape) && self.fixed.is_free(reg, shape)
    }

    fn lowest_free(&self, vreg: VReg) -> Option<Reg> {
        let (class, patch) = (self.class(vreg), self.shape(vreg)[0]);
        let step = self.registers.0.target.alignment(class);
        // Most candidates fail on the first patch, so a tight loop passes over those.
        let next = |start: u16| Some(self.assigned.skip_taken(class.bank, start, step, patch));
        let starts = std::iter::successors(next(0), |&start| next(start + step));
        let regs = starts.map(|start| Reg {
            base: Base::Physical(class.bank),
            start,
            halves: class.halves,
        });
        let budget = &self.registers.0.budget;
        let mut in_range =
            regs.take_while(|reg| i32::from(reg.number()) < budget.limit[class.bank]);
        let unsaved = in_range.find(|&reg| {
            self.is_free(vreg, reg) && budget.is_free(reg) && self.registers.contains(class, reg)
        });
        unsaved.or_else(|| {
            self.registers
                .all(class)
                .find(|&reg| self.is_free(vreg, reg))
        })
    }

    fn choose(&mut self, vreg: VReg) -> Option<Reg> {
        if let Some(hint) = self.hinted(vreg).find(|&reg| self.is_free(vreg, reg)) {
            return Some(hint);
        }
        let class = self.class(vreg);
        let first_hint = self.intervals[vreg.index()].hints.first().copied();
        let wish = first_hint.filter(|&hint| self.registers.contains(class, hint));
        let free = self.lowest_free(vreg);
        let home = match free {
            Some(free) => wish
                .filter(|&wish| self.evict_for_hint(vreg, wish))
                .unwrap_or(free),
            None => self.evict_cheapest(vreg)?,
        };
        if wish.is_some_and(|wish| wish != home) && !self.intervals[vreg.index()].copies.is_empty()
        {
            self.disappointed.push(vreg);
        }
        Some(home)
    }

    fn assign(&mut self, vreg: VReg, home: Reg) {
        self.homes[vreg.index()] = Some(home);
        self.assigned
            .set(home, &self.patches[self.shapes[vreg.index()].clone()], true);
    }

    fn unassign(&mut self, vreg: VReg) {
        if let Some(home) = self.homes[vreg.index()].take() {
            self.assigned.set(
                home,
                &self.patches[self.shapes[vreg.index()].clone()],
                false,
            );
        }
    }

    /// The other sides of `vreg`'s copies, each with the place where `vreg` would meet it.
    fn copy_partners(&self, vreg: VReg) -> Vec<(Reg, Reg)> {
        let copies = self.intervals[vreg.index()].copies.iter();
        let pairs = copies.filter_map(|&index| sides(&self.function.insts[index as usize], vreg));
        let partner = |(part, other): (Reg, Reg)| {
            let both_parts = self.function.is_part(part) && self.function.is_part(other);
            let place = match other.as_virtual() {
                None if self.function.is_part(part) => around(other, part, self.class(vreg)),
                _ if other.base == part.base || both_parts && part.range() != other.range() => None,
                _ => self.place_of(other),
            };
            Some((other, place?))
        };
        pairs.filter_map(partner).collect()
    }

    /// Recolours to remove copies: moves the registers that `start` is copied to or from into its
    /// physical register, where that is free and leaves no more copies than before.
    fn draw_copies_to(&mut self, start: VReg) {
        let Some(home) = self.homes[start.index()] else {
            return;
        };
        let (mut seen, mut stack) = (vec![start], vec![start]);
        while let Some(vreg) = stack.pop() {
            let (current, partners) = (self.homes[vreg.index()], self.copy_partners(vreg));
            if current != Some(home) {
                let met = |place: Option<Reg>| {
                    partners
                        .iter()
                        .filter(|partner| Some(partner.1) == place)
                        .count()
                };
                if !self.registers.contains(self.class(vreg), home)
                    || !self.is_free(vreg, home)
                    || met(Some(home)) < met(current)
                {
                    continue;
                }
                self.unassign(vreg);
                self.assign(vreg, home);
            }
            for other in partners.iter().filter_map(|partner| partner.0.as_virtual()) {
                if !seen.contains(&other) {
                    seen.push(other);
                    stack.push(other);
                }
            }
        }
    }

    /// For each instruction, whether it is a copy with which the whole of its source dies.
    fn last_uses(&self) -> Vec<bool> {
        let dies = |from: Reg, time| {
            let interval = &self.intervals[from.as_virtual()?.index()];
            let ending = interval
                .segments
                .iter()
                .filter(|segment| segment.end == time);
            let lanes = ending.fold(0, |lanes, segment| lanes | segment.lanes);
            Some(interval.spans.iter().any(|span| span.end == time) && lanes_of(from) & !lanes == 0)
        };
        let timed = self.function.insts.iter().zip((0..).map(time_of));
        timed
            .map(|(inst, time)| inst.as_copy().and_then(|(_, from)| dies(from, time)) == Some(true))
            .collect()
    }
}
