//! The input, as something to search for literals.
//!
//! Ordered checks read the input once. Thousands of CHECK-DAG or CHECK-NOT lines would each read
//! it again, so a haystack that has been scanned too often builds an [`Index`] of itself. Every
//! search goes through here, so none of the directives needs a fast path of its own.

mod index;

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Range;

use memchr::memmem::{Finder, FinderRev};

use index::Index;

/// The number of places to try one by one before setting up a vectorised search.
const NEAR: usize = 48;

/// Building the index costs about as much as this many scans.
const SCANS_PER_INDEX: usize = 24;

pub(crate) struct Haystack<'a> {
    original: &'a [u8],
    folded: Cow<'a, [u8]>,
    scanned: Cell<usize>,
    index: OnceCell<Index>,
    /// A cache for `line_end`: a position, and the end of its line. Long lines are asked about
    /// often.
    line: Cell<(usize, usize)>,
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a [u8], ignore_case: bool) -> Self {
        Self {
            original: text,
            folded: if ignore_case {
                text.to_ascii_lowercase().into()
            } else {
                text.into()
            },
            scanned: Cell::new(0),
            index: OnceCell::new(),
            line: Cell::new((text.len(), text.len())),
        }
    }

    pub fn original(&self) -> &'a [u8] {
        self.original
    }

    /// The text that is searched: in lower case under `--ignore-case`, as needles must then be.
    pub fn folded(&self) -> &[u8] {
        &self.folded
    }

    /// The first `needle` that lies within `range`. The needle must not be empty.
    pub fn find(&self, needle: &[u8], range: Range<usize>) -> Option<usize> {
        let starts = starts(needle, &range)?;
        let far = starts.end.min(starts.start + NEAR)..starts.end;
        let near = (starts.start..far.start).find(|&at| self.has_at(needle, at));
        if near.is_some() || far.is_empty() {
            return near;
        }
        let finder = Finder::new(needle);
        let scan = |starts: Range<usize>| {
            let found = finder.find(self.window(needle, &starts));
            self.count_scanned(found.unwrap_or(starts.len()));
            Some(starts.start + found?)
        };
        match self.index_for(needle, &far) {
            Some(index) => index.candidates(needle, far).find_map(scan),
            None => scan(far),
        }
    }

    /// The last `needle` that lies within `range`. The needle must not be empty.
    pub fn rfind(&self, needle: &[u8], range: Range<usize>) -> Option<usize> {
        let starts = starts(needle, &range)?;
        // Setting up a backward search is dearer than a forward one, and it gains less.
        let far = starts.start..starts.end.saturating_sub(4 * NEAR).max(starts.start);
        let near = (far.end..starts.end).rfind(|&at| self.has_at(needle, at));
        if near.is_some() || far.is_empty() {
            return near;
        }
        let finder = FinderRev::new(needle);
        let scan = |starts: Range<usize>| {
            let found = finder.rfind(self.window(needle, &starts));
            self.count_scanned(starts.len() - found.unwrap_or(0));
            Some(starts.start + found?)
        };
        match self.index_for(needle, &far) {
            Some(index) => index.candidates(needle, far).rev().find_map(scan),
            None => scan(far),
        }
    }

    /// The first newline from `position` on, or else the end of the text.
    pub fn line_end(&self, position: usize) -> usize {
        let (start, end) = self.line.get();
        if (start..=end).contains(&position) {
            return end;
        }
        let (limit, beyond) = if position < start {
            (start, end)
        } else {
            (self.folded.len(), self.folded.len())
        };
        let newline = memchr::memchr(b'\n', &self.folded[position..limit]);
        let end = newline.map_or(beyond, |offset| position + offset);
        self.line.set((position, end));
        end
    }

    fn has_at(&self, needle: &[u8], at: usize) -> bool {
        let there = &self.folded[at..at + needle.len()];
        there[0] == needle[0] && there.last() == needle.last() && there == needle
    }

    fn window(&self, needle: &[u8], starts: &Range<usize>) -> &[u8] {
        &self.folded[starts.start..starts.end + needle.len() - 1]
    }

    fn count_scanned(&self, bytes: usize) {
        self.scanned.update(|scanned| scanned.saturating_add(bytes));
    }

    fn index_for(&self, needle: &[u8], starts: &Range<usize>) -> Option<&Index> {
        let repaid = self.scanned.get() / SCANS_PER_INDEX > self.folded.len();
        (repaid && Index::helps(needle, starts))
            .then(|| self.index.get_or_init(|| Index::new(&self.folded)))
    }
}

/// The positions at which `needle` would lie within `range`.
fn starts(needle: &[u8], range: &Range<usize>) -> Option<Range<usize>> {
    let starts = range.start..(range.end + 1).checked_sub(needle.len())?;
    (!starts.is_empty()).then_some(starts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_equal_plain_ones_before_and_after_indexing() {
        let mut rng = fastrand::Rng::with_seed(1);
        let text: Vec<u8> = (0..200_000).map(|_| rng.u8(b'\n'..b'z')).collect();
        let haystack = Haystack::new(&text, false);
        for _ in 0..1500 {
            // Many needles straddle the boundary of a block, and some of a stripe.
            let boundary = if rng.bool() {
                1024 * rng.usize(1..190)
            } else {
                65_536
            };
            let at = boundary - rng.usize(..12);
            let longest = if rng.u8(..10) == 0 { 3000 } else { 12 };
            let needle = &text[at..at + rng.usize(1..longest)];
            let start = rng.usize(..text.len());
            let range = start..rng.usize(start..=text.len());
            let window = &text[range.clone()];
            let first = memchr::memmem::find(window, needle).map(|at| start + at);
            let last = memchr::memmem::rfind(window, needle).map(|at| start + at);
            assert_eq!(haystack.find(needle, range.clone()), first);
            assert_eq!(haystack.rfind(needle, range), last);
            for position in [start, start.saturating_sub(rng.usize(..300))] {
                let newline = memchr::memchr(b'\n', &text[position..]);
                assert_eq!(
                    haystack.line_end(position),
                    newline.map_or(text.len(), |at| position + at)
                );
            }
        }
        assert!(haystack.index.get().is_some());
    }
}
