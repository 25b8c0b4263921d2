//! A set of small numbers, stored as its runs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Each run is the gap before it and its length, which mostly take a byte each on disk.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Set(Vec<(u32, u32)>);

impl Set {
    /// The set of the indices at which `is_member` is true.
    pub fn from_flags(is_member: &[bool]) -> Self {
        let (mut runs, mut gap) = (Vec::new(), 0);
        for run in is_member.chunk_by(|a, b| a == b) {
            match run[0] {
                true => runs.push((std::mem::take(&mut gap), run.len() as u32)),
                false => gap = run.len() as u32,
            }
        }
        runs.shrink_to_fit();
        Self(runs)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.runs().flatten()
    }

    /// Those of `numbers`, which are in order, that are in the set.
    pub fn among(&self, mut numbers: &[usize]) -> Vec<usize> {
        let (mut runs, mut found) = (self.runs(), Vec::new());
        while let (Some(&first), Some(run)) = (numbers.first(), runs.next()) {
            if first < run.end {
                let passed;
                (passed, numbers) = numbers.split_at(numbers.partition_point(|&n| n < run.end));
                found.extend(passed.iter().filter(|number| run.contains(number)));
            }
        }
        found
    }

    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().scan(0, |end, &(gap, length)| {
            let start = *end + gap as usize;
            *end = start + length as usize;
            Some(start..*end)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_has_what_it_was_made_from() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..100 {
            let flags = Vec::from_iter((0..length).map(|_| random.bool()));
            let asked = Vec::from_iter((0..length + 5).filter(|_| random.bool()));
            let is_member = |number: &usize| flags.get(*number) == Some(&true);
            let set = Set::from_flags(&flags);
            assert!(set.iter().eq((0..length).filter(is_member)));
            assert_eq!(
                set.among(&asked),
                Vec::from_iter(asked.iter().copied().filter(is_member))
            );
        }
    }
}
