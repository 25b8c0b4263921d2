//! Matches the checks against the input.
//!
//! CHECK-LABEL lines cut the input into blocks, and a failure ends only its own block. Within a
//! block, each ordered check first places the CHECK-DAG lines before it, then matches, and then
//! has the CHECK-NOT lines search the gap that it skipped.

mod dag;
mod event;
mod finder;
mod fuzzy;
mod implicit;
mod values;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use event::{Event, Note, Outcome, line_breaks};

use crate::compile::{Check, CheckFile, Diagnostic};
use crate::options::Verbosity;
use crate::regex::Halt;
use crate::syntax::Kind;
use finder::Finder;
use implicit::Schedule;

/// How many empty matches in one place end a CHECK-COUNT, which could otherwise repeat two billion
/// times. This many are enough for the verdict and for `-v`.
const STALL_LIMIT: u32 = 1000;

/// Checks `input`, which must be canonical. The input passes if no event is a failure.
pub(crate) fn run<'a>(
    file: &'a CheckFile<'a>,
    input: &'a [u8],
    verbosity: Verbosity,
    stop: &'a AtomicBool,
) -> Result<Vec<Event<'a>>, Diagnostic> {
    let mut matcher = Matcher {
        file,
        input,
        verbosity,
        stop,
        finder: Finder::new(file, input, stop),
        schedule: Schedule::new(file.implicit_nots.len()),
        label: None,
        events: Vec::new(),
    };
    match matcher.blocks() {
        Ok(()) | Err(Stop::Failed) => Ok(matcher.events),
        Err(Stop::Halted(at, halt)) => Err(Diagnostic::new(at, halt.to_string())),
    }
}

enum Stop {
    /// A failure has been recorded.
    Failed,
    /// The search for the check at this offset was interrupted, or hit a limit.
    Halted(usize, Halt),
}

struct Matcher<'a> {
    file: &'a CheckFile<'a>,
    input: &'a [u8],
    verbosity: Verbosity,
    stop: &'a AtomicBool,
    finder: Finder<'a>,
    schedule: Schedule,
    label: Option<&'a Check<'a>>,
    events: Vec<Event<'a>>,
}

/// The CHECK-NOT lines that wait for the next match to bound their search.
#[derive(Clone, Copy, Default)]
struct Forbidden<'a> {
    implicit: bool,
    explicit: &'a [Check<'a>],
}

impl<'a> Matcher<'a> {
    fn blocks(&mut self) -> Result<(), Stop> {
        let (mut checks, mut start) = (&self.file.checks[..], 0);
        let mut opening = None;
        loop {
            let len = checks.iter().position(|check| check.kind == Kind::Label);
            let (block, rest) = checks.split_at(len.map_or(checks.len(), |len| len + 1));
            let closing = len.map(|len| &checks[len]);
            self.label = None;
            let end = match closing {
                Some(label) => self.expect(label, start..self.input.len(), 1)?.end,
                None => self.input.len(),
            };
            self.label = opening;
            if opening.is_some() && self.file.options.enable_var_scope {
                self.finder.values.forget_locals();
            }
            match self.block(block, start..end, closing.is_none()) {
                Ok(()) | Err(Stop::Failed) if closing.is_some() => {}
                done => return done,
            }
            (checks, start, opening) = (rest, end, closing);
        }
    }

    fn block(
        &mut self,
        mut checks: &'a [Check<'a>],
        mut range: Range<usize>,
        is_last: bool,
    ) -> Result<(), Stop> {
        while let Some(index) = checks.iter().position(Check::is_ordered) {
            let forbidden = self.unordered(&checks[..index], &mut range)?;
            let found = self.ordered(&checks[index], range.clone())?;
            self.forbid(forbidden, range.start..found.start)?;
            (checks, range.start) = (&checks[index + 1..], found.end);
        }
        if is_last && !(checks.is_empty() && self.file.implicit_nots.is_empty()) {
            let forbidden = self.unordered(checks, &mut range)?;
            if self.verbosity == Verbosity::Everything {
                self.record(None, Outcome::Found, range.end..range.end, 1);
            }
            self.forbid(forbidden, range)?;
        }
        Ok(())
    }

    /// Matches the DAG groups among `checks` and moves `range` past them.
    fn unordered(
        &mut self,
        checks: &'a [Check<'a>],
        range: &mut Range<usize>,
    ) -> Result<Forbidden<'a>, Stop> {
        let mut forbidden = Forbidden {
            implicit: true,
            explicit: &[],
        };
        for group in checks.chunk_by(|a, b| a.kind == b.kind) {
            if group[0].kind == Kind::Not {
                forbidden.explicit = group;
            } else {
                let covered = self.dag_group(group, range.clone())?;
                self.forbid(std::mem::take(&mut forbidden), range.start..covered.start)?;
                range.start = covered.end;
            }
        }
        Ok(forbidden)
    }

    /// Matches a check that must follow the one before, on the right line if it names one.
    fn ordered(&mut self, check: &'a Check<'a>, range: Range<usize>) -> Result<Range<usize>, Stop> {
        let span = self.repeatedly(check, range.clone())?;
        let wanted_breaks = match check.kind {
            Kind::Next | Kind::Empty => 1,
            Kind::Same => 0,
            _ => return Ok(span),
        };
        let gap = &self.input[range.start..span.start];
        if line_breaks(gap).take(2).count() == wanted_breaks {
            return Ok(span);
        }
        let outcome = Outcome::WrongLine {
            previous: range.start,
        };
        match self.events.last_mut() {
            Some(found) if self.verbosity >= Verbosity::Matches => found.outcome = outcome,
            _ => self.record(Some(check), outcome, span, 1).notes.clear(),
        }
        self.events.last_mut().expect("it was recorded").searched = range;
        Err(Stop::Failed)
    }

    /// Matches a check as often as its count asks. Returns the span from the start of the first
    /// repetition to the end of the last.
    fn repeatedly(
        &mut self,
        check: &'a Check<'a>,
        range: Range<usize>,
    ) -> Result<Range<usize>, Stop> {
        let mut span = self.expect(check, range.clone(), 1)?;
        let mut stalls = 0;
        for nth in 2..=check.count() {
            let end = self.expect(check, span.end..range.end, nth)?.end;
            stalls += u32::from(end == span.end);
            if stalls == STALL_LIMIT {
                break;
            }
            span.end = end;
        }
        Ok(span)
    }

    /// Finds a positive check, and records the match if that was asked for.
    fn expect(
        &mut self,
        check: &'a Check<'a>,
        range: Range<usize>,
        nth: u32,
    ) -> Result<Range<usize>, Stop> {
        let found = self.require(check, range, nth)?;
        if self.verbosity >= Verbosity::Matches {
            self.record(Some(check), Outcome::Found, found.clone(), nth);
        }
        Ok(found)
    }

    fn require(
        &mut self,
        check: &'a Check<'a>,
        range: Range<usize>,
        nth: u32,
    ) -> Result<Range<usize>, Stop> {
        self.search(check, range.clone(), nth)?.ok_or_else(|| {
            self.record(Some(check), Outcome::Missing, range, nth);
            Stop::Failed
        })
    }

    fn search(
        &mut self,
        check: &'a Check<'a>,
        range: Range<usize>,
        nth: u32,
    ) -> Result<Option<Range<usize>>, Stop> {
        let halted = |halt| Stop::Halted(check.pattern.start, halt);
        if self.stop.load(Ordering::Relaxed) {
            return Err(halted(Halt::Interrupted));
        }
        if let Err(errors) = self.finder.prepare(check) {
            self.record(Some(check), Outcome::Invalid(errors), range, nth);
            return Err(Stop::Failed);
        }
        self.finder.find(check, range).map_err(halted)
    }

    /// Applies the CHECK-NOT patterns to `gap`, and reports every one that matches, not just the
    /// first.
    fn forbid(&mut self, forbidden: Forbidden<'a>, gap: Range<usize>) -> Result<(), Stop> {
        let mut clean = true;
        if forbidden.implicit && !self.file.implicit_nots.is_empty() {
            clean &= self.forbid_implicit(gap.clone())?;
        }
        for check in forbidden.explicit {
            clean &= self.is_absent(check, gap.clone())?;
        }
        if clean { Ok(()) } else { Err(Stop::Failed) }
    }

    fn is_absent(&mut self, check: &'a Check<'a>, gap: Range<usize>) -> Result<bool, Stop> {
        match self.search(check, gap.clone(), 1) {
            Ok(None) => {
                if self.verbosity == Verbosity::Everything {
                    self.record(Some(check), Outcome::Absent, gap, 1);
                }
                return Ok(true);
            }
            Ok(Some(found)) => {
                self.record(Some(check), Outcome::Excluded, found, 1)
                    .searched = gap
            }
            Err(Stop::Failed) => {}
            Err(halted) => return Err(halted),
        }
        Ok(false)
    }

    /// Records the search that has just ended.
    fn record(
        &mut self,
        check: Option<&'a Check<'a>>,
        outcome: Outcome,
        range: Range<usize>,
        nth: u32,
    ) -> &mut Event<'a> {
        let (mut notes, mut attempted, mut intended) = (Vec::new(), None, None);
        if let Some(check) = check {
            notes.extend(self.finder.substitution_notes(check));
            if outcome.is_match() {
                notes.extend(self.finder.capture_notes());
            } else {
                attempted = self.finder.attempt_note();
            }
            if !outcome.is_match() && check.kind != Kind::Not {
                let nearest = fuzzy::nearest(self.file, check, &self.input[range.clone()]);
                intended = nearest.map(|offset| range.start + offset);
            }
        }
        let label = self.label;
        self.events.push_mut(Event {
            check,
            label,
            outcome,
            searched: range.clone(),
            range,
            nth,
            notes,
            attempted,
            intended,
        })
    }
}
