//! The emulator's verdicts on a test, and how they are put into words.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::ops::AddAssign;

use rlit_emulator::{CounterExample, Verdict};

use crate::text::{counted, listed};

/// What came of emulating some of a test's functions.
#[derive(Clone, Debug, Default)]
pub struct Emulation {
    /// By function, in the order of the file.
    pub results: Vec<Emulated>,
}

/// One function under one RUN line.
#[derive(Clone, Debug)]
pub struct Emulated {
    pub function: String,
    /// The line that defines the function, from 1.
    pub line: usize,
    /// The RUN line's number, and its short name for the subtarget.
    pub run_line: usize,
    pub target: String,
    pub verdict: Verdict,
    /// For wrong code, the verdict on the code that the old checks held, if they held other code.
    pub old_verdict: Option<Verdict>,
    /// Whether the code is wrong, and an `rlit-allow` comment accepts that.
    pub is_allowed: bool,
}

/// A function whose code is wrong under some RUN lines, with no comment to accept it.
pub struct WrongFunction<'a> {
    /// The first of those RUN lines. Its counter-example is the one that was made small.
    pub first: &'a Emulated,
    pub example: &'a CounterExample,
    pub others: Vec<&'a Emulated>,
}

impl Emulation {
    pub fn wrong_functions(&self) -> impl Iterator<Item = WrongFunction<'_>> {
        self.results
            .chunk_by(|a, b| a.line == b.line)
            .filter_map(|results| {
                let mut wrong = results.iter().filter_map(|result| match &result.verdict {
                    Verdict::Wrong(example) if !result.is_allowed => Some((result, example)),
                    _ => None,
                });
                let (first, example) = wrong.next()?;
                let others = wrong.map(|(result, _)| result).collect();
                Some(WrongFunction {
                    first,
                    example,
                    others,
                })
            })
    }

    pub fn has_wrong_code(&self) -> bool {
        self.wrong_functions().next().is_some()
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for result in &self.results {
            match &result.verdict {
                Verdict::Agrees => counts.agree += 1,
                Verdict::Wrong(_) => counts.wrong += 1,
                Verdict::Skipped(skip) => *counts.skipped.entry(skip.kind).or_default() += 1,
            }
            counts.allowed += usize::from(result.is_allowed);
        }
        counts
    }
}

impl WrongFunction<'_> {
    /// What to do about it.
    pub const ADVICE: &'static str =
        "mend the compiler; to show a known bug, put `; rlit-allow: wrong-code` above the function";
}

/// A heading, and then a line for each fact.
impl Display for WrongFunction<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Emulated {
            function,
            target,
            run_line,
            ..
        } = self.first;
        write!(f, "wrong code for {function} on {target} (line {run_line})")?;
        let mut others: Vec<&str> = self.others.iter().map(|it| it.target.as_str()).collect();
        others.dedup();
        if !others.is_empty() {
            write!(f, ", and on {}", listed(&others))?;
        }
        write!(f, "\n{}", self.example)?;
        match &self.first.old_verdict {
            Some(Verdict::Agrees) => f.write_str("\nthe code in the old checks agrees with the IR"),
            Some(Verdict::Wrong(_)) => f.write_str("\nthe code in the old checks is wrong too"),
            Some(Verdict::Skipped(skip)) => {
                write!(f, "\nthe code in the old checks was not emulated: {skip}")
            }
            None => Ok(()),
        }
    }
}

/// Numbers of functions, each counted once for each RUN line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub agree: usize,
    pub wrong: usize,
    /// How many of the wrong ones a comment accepts.
    pub allowed: usize,
    /// By reason.
    pub skipped: BTreeMap<&'static str, usize>,
}

impl Counts {
    pub fn total_skipped(&self) -> usize {
        self.skipped.values().sum()
    }

    pub fn total(&self) -> usize {
        self.agree + self.wrong + self.total_skipped()
    }

    /// The reasons for skipping, the commonest first.
    pub fn reasons(&self) -> Vec<(&'static str, usize)> {
        let mut reasons: Vec<_> = self.skipped.clone().into_iter().collect();
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        reasons
    }

    /// One line, such as `Emulated 40 of 46 changed functions: 36 agree, 4 wrong; 6 skipped (...)`.
    pub fn summary(&self, noun: &str) -> String {
        const REASONS: usize = 3;
        let (emulated, all) = (self.agree + self.wrong, counted(self.total(), noun));
        let mut line = format!(
            "Emulated {emulated} of {all}: {} agree, {} wrong",
            self.agree, self.wrong
        );
        if self.allowed > 0 {
            line += &format!(" ({} allowed)", self.allowed);
        }
        let reasons = self.reasons().into_iter().take(REASONS);
        let mut reasons: Vec<_> = reasons
            .map(|(reason, count)| format!("{reason}: {count}"))
            .collect();
        reasons.extend((self.skipped.len() > REASONS).then(|| "...".to_owned()));
        if !reasons.is_empty() {
            line += &format!(
                ", {} skipped ({})",
                self.total_skipped(),
                reasons.join(", ")
            );
        }
        line
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.agree += other.agree;
        self.wrong += other.wrong;
        self.allowed += other.allowed;
        for (reason, count) in other.skipped {
            *self.skipped.entry(reason).or_default() += count;
        }
    }
}
