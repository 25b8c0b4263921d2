//! Removes copies by giving both sides one register.
//!
//! Copies are tried in order. The two registers are laid over each other so that the copied parts
//! coincide, which may take a longer tuple than either, and are joined unless some half would then
//! have to hold two values at once. A copy of a constant that stays becomes a move of the constant.
//!
//! In LLVM: `RegisterCoalescer`.

use std::cell::Cell;

use smallvec::SmallVec;

use super::flow::{Flow, Segment, time_of, virtual_in};
use super::{Context, constants, defaults, rename};
use crate::mir::{Bank, Base, Class, Function, Inst, Reg};
use crate::target::tuple_size;

pub fn run(function: &mut Function, context: &Context) {
    read_reserved_in_place(function, context);
    constants::move_to_results(function);
    let joinable = |(to, from): (Reg, Reg)| {
        to.as_virtual().and(from.as_virtual()).is_some() && function.bank(to) == function.bank(from)
    };
    if !function
        .insts
        .iter()
        .filter_map(Inst::as_copy)
        .any(joinable)
    {
        return;
    }
    // A rematerialised constant has a shorter live range, which may let other copies be joined.
    while Round::new(function, context).run() {
        constants::drop_unread(function);
    }
    constants::move_to_results(function);
}

/// Makes the code read an argument directly from the reserved register in which it arrives, unless
/// a result is written there first.
fn read_reserved_in_place(function: &mut Function, context: &Context) {
    let is_reserved = |reg: Reg| {
        reg.is_in(Bank::Sgpr)
            && reg != Reg::SCC
            && !reg.is_vcc()
            && !context.budget.is_allocatable(reg)
    };
    let copies = function.insts.iter().filter_map(Inst::as_copy);
    let arguments: Vec<_> = copies
        .filter(|&(to, from)| {
            is_reserved(from) && function.bank(to) == Bank::Sgpr && !function.is_part(to)
        })
        .collect();
    for (to, from) in arguments {
        let mut after_result = function
            .insts
            .iter()
            .skip_while(|inst| !inst.defs.contains(&from))
            .skip(1);
        if !after_result.any(|inst| inst.src_regs().any(|src| src.overlaps(to))) {
            rename(&mut function.insts, |reg| {
                if reg.overlaps(to) {
                    from.slice(reg.start, reg.halves)
                } else {
                    reg
                }
            });
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Joined,
    Remade,
    Kept,
}

/// Two registers laid over each other.
struct Overlay {
    class: Class,
    /// The whole of the copy's destination and of its source, with the half where each starts.
    sides: [(Reg, u16); 2],
}

impl Overlay {
    fn start_of(&self, reg: Reg) -> Option<u16> {
        let side = self.sides.iter().find(|side| side.0.base == reg.base)?;
        Some(side.1 + reg.start)
    }

    /// The side that is the whole of the result already, the destination if both are.
    fn covering_side(&self) -> Option<Reg> {
        let mut wholes = self.sides.iter().map(|side| side.0);
        wholes.find(|whole| whole.halves == self.class.halves)
    }
}

/// One round of coalescing, which tries every copy until no more can be joined. Instructions are
/// renamed only at its end.
struct Round<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    flow: Flow,
    /// For each register, the part of another that it has become.
    joined: Vec<Cell<Option<Reg>>>,
    /// For each register that is still its own, the segments of all that has become part of it.
    segments: Vec<SmallVec<[Segment; 2]>>,
}

impl<'a> Round<'a> {
    fn new(function: &'a mut Function, context: &'a Context<'a>) -> Round<'a> {
        let flow = Flow::of(function);
        let mut segments = defaults::<SmallVec<_>>(function.classes.len());
        for segment in flow.segments(function) {
            if let Some(vreg) = virtual_in(flow.values[segment.value].cell) {
                segments[vreg.index()].push(segment);
            }
        }
        let joined = defaults(function.classes.len());
        Round {
            function,
            context,
            flow,
            joined,
            segments,
        }
    }

    fn resolve(&self, mut reg: Reg) -> Reg {
        let link = |reg: Reg| reg.as_virtual().map(|vreg| &self.joined[vreg.index()]);
        while let Some(first) = link(reg)
            && let Some(mut home) = first.get()
        {
            // Path compression keeps the chains short.
            if let Some(further) = link(home).and_then(Cell::get) {
                home = further.slice(home.start, home.halves);
                first.set(Some(home));
            }
            reg = home.slice(reg.start, reg.halves);
        }
        reg
    }

    fn copy_at(&self, index: usize) -> Option<(Reg, Reg)> {
        let (to, from) = self.function.insts[index].as_copy()?;
        Some((self.resolve(to), self.resolve(from)))
    }

    fn segments_of(&self, reg: Reg) -> &[Segment] {
        reg.as_virtual()
            .map_or(&[], |vreg| &self.segments[vreg.index()])
    }

    fn writer(&self, segment: &Segment) -> usize {
        let inst = self.flow.values[segment.value].inst;
        inst.expect("only physical registers hold arguments")
    }

    /// Runs the round. Returns whether it rematerialised a constant.
    fn run(mut self) -> bool {
        let mut waiting: Vec<usize> = (0..self.function.insts.len()).collect();
        let (mut changed, mut remade) = (true, false);
        while std::mem::take(&mut changed) {
            waiting.retain(|&index| {
                let outcome = self.try_copy(index);
                changed |= outcome == Some(Outcome::Joined);
                remade |= outcome == Some(Outcome::Remade);
                outcome == Some(Outcome::Kept)
            });
        }
        self.apply();
        remade
    }

    /// Tries to remove the copy at `index`. `None` if it is not a copy that could ever be joined.
    fn try_copy(&mut self, index: usize) -> Option<Outcome> {
        let (to, from) = self.copy_at(index)?;
        let overlay = self.overlay(to, from)?;
        if !self.conflicts(&overlay) {
            self.join(&overlay);
            return Some(Outcome::Joined);
        }
        let Some(constant) = self.constant_copied(index, &overlay) else {
            return Some(Outcome::Kept);
        };
        constants::remake(&mut self.function.insts, index, constant);
        Some(Outcome::Remade)
    }

    fn overlay(&self, to: Reg, from: Reg) -> Option<Overlay> {
        let bank = self.function.bank(to);
        if to.base == from.base || (bank, to.halves) != (self.function.bank(from), from.halves) {
            return None;
        }
        let meeting = to.start.max(from.start);
        let side = |reg: Reg| Some((self.function.whole(reg.as_virtual()?), meeting - reg.start));
        let sides = [side(to)?, side(from)?];
        let end = |&(whole, start): &(Reg, u16)| start + whole.halves;
        let halves = tuple_size(end(&sides[0]).max(end(&sides[1])))?;
        let fits = |&(whole, start): &(Reg, u16)| {
            let part = Class {
                bank,
                halves: whole.halves,
            };
            start % self.context.target.alignment(part) == 0
        };
        let class = Class { bank, halves };
        let overlay = Overlay { class, sides };
        let affordable = !self.context.frugal || overlay.covering_side().is_some();
        (affordable && sides.iter().all(fits)).then_some(overlay)
    }

    /// Whether one side writes a half while the other still needs it.
    fn conflicts(&self, overlay: &Overlay) -> bool {
        let placed = |(whole, start): (Reg, u16)| {
            let segments = self.segments_of(whole).iter();
            segments.map(move |segment| Segment {
                lanes: segment.lanes << start,
                ..*segment
            })
        };
        let vanishes = |segment: &Segment| {
            let copy = self.copy_at(self.writer(segment));
            copy.is_some_and(|(to, from)| overlay.start_of(to) == overlay.start_of(from))
        };
        placed(overlay.sides[0]).any(|a| {
            let mut overlapping = placed(overlay.sides[1]).filter(|b| a.overlaps(b));
            overlapping.any(|b| !vanishes(if a.start > b.start { &a } else { &b }))
        })
    }

    fn join(&mut self, overlay: &Overlay) {
        let home = overlay.covering_side().unwrap_or_else(|| {
            self.joined.push(Cell::default());
            self.segments.push(SmallVec::new());
            self.function.new_reg(overlay.class)
        });
        for (whole, start) in overlay.sides.into_iter().filter(|side| side.0 != home) {
            let (Base::Virtual(old), Base::Virtual(new)) = (whole.base, home.base) else {
                continue;
            };
            self.joined[old.index()].set(Some(home.slice(start, whole.halves)));
            let mut moved = std::mem::take(&mut self.segments[old.index()]);
            moved.iter_mut().for_each(|segment| segment.lanes <<= start);
            let kept = &mut self.segments[new.index()];
            if kept.len() < moved.len() {
                std::mem::swap(kept, &mut moved);
            }
            kept.append(&mut moved);
        }
    }

    /// The move whose constant the copy at `index` copies, if each of the two is the only live
    /// part of its register.
    fn constant_copied(&self, index: usize, overlay: &Overlay) -> Option<usize> {
        overlay.covering_side()?;
        let (to, from) = self.copy_at(index)?;
        let stays = |&inst: &usize| self.copy_at(inst).is_none_or(|(to, from)| to != from);
        let writers = self
            .segments_of(from)
            .iter()
            .map(|segment| self.writer(segment));
        let constant = writers.filter(|&inst| inst < index).filter(stays).max()?;
        let alone = |reg: Reg, inst: usize| {
            !self
                .segments_of(reg)
                .iter()
                .any(|segment| segment.is_beside(reg, time_of(inst)))
        };
        let inst = &self.function.insts[constant];
        let copied = constants::is_move(inst) && self.resolve(inst.defs[0]) == from;
        (copied && alone(from, constant) && alone(to, index)).then_some(constant)
    }

    fn apply(self) {
        let mut insts = std::mem::take(&mut self.function.insts);
        rename(&mut insts, |reg| self.resolve(reg));
        self.function.insts = insts;
    }
}
