//! Applies `--implicit-check-not` to the gaps between matches.
//!
//! Every pattern applies to every gap. But after one search, a pattern is skipped until the next
//! place where its literal text occurs, so most gaps need no search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::{Matcher, Stop};
use crate::compile::Check;
use crate::options::Verbosity;

/// A queue of the implicit patterns, by the earliest gap end at which each could match. An entry is
/// that offset and the pattern's index.
pub(super) struct Schedule(BinaryHeap<Reverse<(usize, usize)>>);

impl Schedule {
    pub fn new(patterns: usize) -> Self {
        Self((0..patterns).map(|index| Reverse((0, index))).collect())
    }

    /// Removes the patterns that a gap with this end could hold, and returns them in order.
    fn take_due(&mut self, gap_end: usize) -> Vec<usize> {
        let mut due = Vec::new();
        while let Some(&Reverse((wakes_at, index))) = self.0.peek()
            && wakes_at <= gap_end
        {
            self.0.pop();
            due.push(index);
        }
        due.sort_unstable();
        due
    }
}

impl Matcher<'_> {
    /// Whether `gap` holds none of the patterns. Gaps must come in the order of the input.
    pub(super) fn forbid_implicit(&mut self, gap: Range<usize>) -> Result<bool, Stop> {
        let mut clean = true;
        for index in self.schedule.take_due(gap.end) {
            let check = &self.file.implicit_nots[index];
            clean &= self.is_absent(check, gap.clone())?;
            let wakes_at = self.next_chance(check, gap.end);
            self.schedule.0.push(Reverse((wakes_at, index)));
        }
        Ok(clean)
    }

    /// The earliest end of a match from `from` on, for the check that was just searched for.
    fn next_chance(&self, check: &Check<'_>, from: usize) -> usize {
        let varies = self.file.substitutions(check).next().is_some();
        match self.finder.required_text(check) {
            Some(literal) if !varies && self.verbosity != Verbosity::Everything => {
                let found = self.finder.haystack.find(literal, from..self.input.len());
                found.map_or(usize::MAX, |at| at + literal.len())
            }
            _ => 0,
        }
    }
}
