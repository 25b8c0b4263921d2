//! The order of the instructions while the scheduler moves them, with the gaps that they leave.

use super::graph::End;
use crate::mir::Inst;

/// A ring of instruction indices, in which the function's last instruction never moves.
pub struct Layout {
    /// The previous and the next of each.
    links: Vec<[usize; 2]>,
    gaps: Vec<u32>,
    /// The first instruction that isn't in the top zone, and the first of the bottom zone.
    top: usize,
    bottom: usize,
}

impl Layout {
    pub fn new(insts: &[Inst]) -> Layout {
        let count = insts.len();
        Layout {
            links: (0..count)
                .map(|index| [(index + count - 1) % count, (index + 1) % count])
                .collect(),
            gaps: insts.iter().map(|inst| inst.gap).collect(),
            top: 0,
            bottom: count - 1,
        }
    }

    fn next(&self, inst: usize) -> usize {
        self.links[inst][1]
    }

    fn move_before(&mut self, inst: usize, place: usize) {
        let place = if place == inst {
            self.next(inst)
        } else {
            place
        };
        let [previous, next] = self.links[inst];
        self.gaps[next] += std::mem::take(&mut self.gaps[inst]) + 1;
        self.links[previous][1] = next;
        self.links[next][0] = previous;
        let previous = std::mem::replace(&mut self.links[place][0], inst);
        self.links[previous][1] = inst;
        self.links[inst] = [previous, place];
    }

    /// Adds `inst` to the zone at `end`.
    pub fn place(&mut self, inst: usize, end: End) {
        let was_first = inst == self.top;
        if was_first {
            self.top = self.next(inst);
        }
        match end {
            End::Top if !was_first => self.move_before(inst, self.top),
            End::Top => {}
            End::Bottom => {
                if self.next(inst) != self.bottom {
                    self.move_before(inst, self.bottom);
                }
                self.bottom = inst;
            }
        }
    }

    /// Moves `inst` next to `anchor`, on the side of `end`, whose zone both are in.
    pub fn pull(&mut self, inst: usize, anchor: usize, end: End) {
        self.move_before(
            inst,
            if end == End::Top {
                anchor
            } else {
                self.next(anchor)
            },
        );
    }

    /// Moves everything back to where it was.
    pub fn restore(&mut self) {
        let last = self.links.len() - 1;
        self.top = self.next(last);
        (0..last).for_each(|inst| self.place(inst, End::Top));
    }

    pub fn order(&self) -> Vec<usize> {
        let mut inst = self.links.len() - 1;
        let step = |_| {
            inst = self.next(inst);
            inst
        };
        self.links.iter().map(step).collect()
    }

    pub fn apply(&self, insts: &mut [Inst]) {
        insts
            .iter_mut()
            .zip(&self.gaps)
            .for_each(|(inst, &gap)| inst.gap = gap);
        reorder(insts, self.order());
    }
}

/// Puts the instruction at `order[n]` in place `n`.
pub fn reorder(insts: &mut [Inst], mut order: Vec<usize>) {
    for start in 0..order.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut order[place], place);
            if source == start {
                break;
            }
            insts.swap(place, source);
            place = source;
        }
    }
}
