//! Matches a group of CHECK-DAG lines: each takes its first match that overlaps no earlier one.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::finder::Needle;
use super::{Matcher, Outcome, Stop};
use crate::compile::Check;
use crate::options::Verbosity;

#[derive(Default)]
struct Group<'a> {
    /// The end and the start of each match so far.
    taken: BTreeSet<(usize, usize)>,
    /// For a pattern that has had to step over matches: where the next copy of it can resume.
    /// Without this, n equal lines would take n² searches.
    resume: FxHashMap<Needle<'a>, usize>,
}

impl Group<'_> {
    fn overlapped_by(&self, found: &Range<usize>) -> Option<Range<usize>> {
        let &(end, start) = self.taken.range((found.start + 1, 0)..).next()?;
        (start < found.end).then_some(start..end)
    }
}

impl<'a> Matcher<'a> {
    /// Matches a group of CHECK-DAG lines, and returns the span that their matches cover.
    pub(super) fn dag_group(
        &mut self,
        checks: &'a [Check<'a>],
        range: Range<usize>,
    ) -> Result<Range<usize>, Stop> {
        let mut group = Group::default();
        let (mut first, mut last) = (range.end, range.start);
        for check in checks {
            let found = self.place(check, range.clone(), &mut group)?;
            if self.verbosity >= Verbosity::Matches {
                self.record(Some(check), Outcome::Found, found.clone(), 1);
            }
            if !self.file.options.allow_deprecated_dag_overlap {
                group.taken.insert((found.end, found.start));
            }
            (first, last) = (first.min(found.start), last.max(found.end));
        }
        Ok(first..last)
    }

    fn place(
        &mut self,
        check: &'a Check<'a>,
        mut range: Range<usize>,
        group: &mut Group<'a>,
    ) -> Result<Range<usize>, Stop> {
        let reports_discards = self.verbosity == Verbosity::Everything;
        let mut can_resume = !reports_discards && !self.file.feeds_itself(check);
        loop {
            let found = self.require(check, range.clone(), 1)?;
            let Some(earlier) = group.overlapped_by(&found) else {
                return Ok(found);
            };
            range.start = earlier.end;
            // A match that starts inside an earlier one always resumes at that one's end. One that
            // starts before it may, next time, first overlap a match that has been added since.
            can_resume &= found.start >= earlier.start;
            if can_resume {
                let resume = group.resume.entry(self.finder.needle(check)).or_default();
                *resume = range.start.max(*resume);
                range.start = *resume;
            } else if reports_discards {
                self.record(Some(check), Outcome::Discarded(earlier), found, 1);
            }
        }
    }
}
