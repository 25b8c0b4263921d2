//! Remembers at which positions each step of a program has been tried.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The most intervals to keep. Past this all are forgotten, which only costs time.
const CAPACITY: usize = 1 << 20;

/// The positions at which each step has been tried. They are kept as disjoint intervals, since one
/// `.*` covers a whole line at once.
#[derive(Debug, Default)]
pub(super) struct Visited {
    /// Maps a step and an interval's last position to the interval's first position.
    intervals: BTreeMap<(usize, usize), usize>,
}

impl Visited {
    pub fn clear(&mut self) {
        if !self.intervals.is_empty() {
            self.intervals.clear();
        }
    }

    /// The first position from `position` on at which `step` has been tried.
    pub fn next(&self, step: usize, position: usize) -> Option<usize> {
        let (&(found, _), &first) = self.intervals.range((step, position)..).next()?;
        (found == step).then_some(first.max(position))
    }

    /// Adds positions, none of which has been tried.
    pub fn insert(&mut self, step: usize, positions: RangeInclusive<usize>) {
        if self.intervals.len() == CAPACITY {
            self.intervals.clear();
        }
        let (mut first, last) = positions.into_inner();
        if let Some(before) = first.checked_sub(1) {
            first = self.intervals.remove(&(step, before)).unwrap_or(first);
        }
        match self.intervals.range_mut((step, last)..).next() {
            Some((key, next)) if key.0 == step && *next == last + 1 => *next = first,
            _ => _ = self.intervals.insert((step, last), first),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn touching_intervals_of_one_step_merge() {
        let mut visited = Visited::default();
        visited.insert(1, 2..=3);
        visited.insert(1, 8..=9);
        visited.insert(2, 10..=10);
        let next = [0, 3, 4, 10].map(|position| visited.next(1, position));
        assert_eq!(next, [Some(2), Some(3), Some(8), None]);

        visited.insert(1, 4..=7);
        assert_eq!(
            Vec::from_iter(visited.intervals),
            [((1, 9), 2), ((2, 10), 10)]
        );
    }
}
