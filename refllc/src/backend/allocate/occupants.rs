//! When each physical register is taken: a row of bits over time for each unit of the files.

use std::ops::Range;

use crate::backend::flow::{Lanes, Time, runs};
use crate::mir::{Bank, Reg};

const WORD: Time = u64::BITS;

/// The times at which each register unit is taken. A unit is a 16-bit half on targets that allocate
/// halves separately, and otherwise a 32-bit register.
pub struct Occupants {
    by_half: bool,
    words_per_row: usize,
    /// The rows of each bank, as far as any is in use.
    rows: [Vec<u64>; 2],
}

/// A piece of a live range: the bits of one word in one unit's row. A list of patches is a *shape*,
/// which can be tested against any register.
#[derive(Clone, Copy)]
pub struct Patch {
    /// From the first word of the register's first row.
    offset: usize,
    bits: u64,
}

impl Occupants {
    pub fn new(by_half: bool, end: Time) -> Occupants {
        Occupants {
            by_half,
            words_per_row: end.div_ceil(WORD) as usize,
            rows: Default::default(),
        }
    }

    fn unit(&self, half: u16) -> usize {
        usize::from(half) >> u32::from(!self.by_half)
    }

    /// Adds the patches that cover `lanes` over `span`.
    pub fn cover(&self, lanes: Lanes, span: Range<Time>, patches: &mut Vec<Patch>) {
        for word in span.start / WORD..span.end.div_ceil(WORD) {
            let from = u64::MAX << span.start.saturating_sub(word * WORD);
            let bits = from & u64::MAX >> ((word + 1) * WORD).saturating_sub(span.end);
            for run in runs(lanes) {
                for unit in self.unit(run.start)..self.unit(run.end - 1) + 1 {
                    patches.push(Patch {
                        offset: unit * self.words_per_row + word as usize,
                        bits,
                    });
                }
            }
        }
    }

    fn start_of(&self, reg: Reg) -> (usize, usize) {
        (
            usize::from(reg.is_in(Bank::Vgpr)),
            self.unit(reg.start) * self.words_per_row,
        )
    }

    pub fn is_free(&self, reg: Reg, shape: &[Patch]) -> bool {
        let (bank, start) = self.start_of(reg);
        let rows = &self.rows[bank];
        shape.iter().all(|patch| {
            rows.get(start + patch.offset)
                .is_none_or(|word| word & patch.bits == 0)
        })
    }

    /// The first start from `start` on, in steps of `step` halves, at which `patch` is free.
    pub fn skip_taken(&self, bank: Bank, mut start: u16, step: u16, patch: Patch) -> u16 {
        let rows = &self.rows[usize::from(bank == Bank::Vgpr)];
        let (mut index, stride) = (
            self.unit(start) * self.words_per_row + patch.offset,
            self.unit(step).max(1) * self.words_per_row,
        );
        while rows.get(index).is_some_and(|word| word & patch.bits != 0) {
            index += stride;
            start += step;
        }
        start
    }

    pub fn set(&mut self, reg: Reg, shape: &[Patch], taken: bool) {
        let (bank, start) = self.start_of(reg);
        let end = (self.unit(reg.range().end - 1) + 1) * self.words_per_row;
        let rows = &mut self.rows[bank];
        rows.resize(rows.len().max(end), 0);
        for patch in shape {
            let word = &mut rows[start + patch.offset];
            *word = if taken {
                *word | patch.bits
            } else {
                *word & !patch.bits
            };
        }
    }
}
