//! What a run found, and its renderings.
//!
//! A [`Report`] is plain data. The terminal digest, the Markdown summary, the HTML page and GitHub's
//! annotations only read it, so they cannot disagree. Text that comes from a test or a compiler
//! passes through [`printable`](crate::text::printable) on its way in, and each rendering escapes it on its way out.

mod change;
pub mod digest;
mod excerpt;
pub mod github;
mod grid;
mod groups;
pub mod html;
pub mod markdown;
mod overview;
mod page_data;
mod terminal;

use serde::Serialize;

pub use change::{Change, Kind};
pub use grid::{Column, ColumnState, Grid, sort};

use crate::base::CoverageNote;
use crate::lint::{Finding, Rule};
use crate::text::count;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub passed: bool,
    /// Every test that was found, whatever became of it.
    pub tests: Vec<Verdict>,
    /// Why the run does not cover everything that was asked for.
    pub incomplete: Vec<String>,
    /// How many tests `--affected` skipped, if it was used.
    pub unaffected: Option<usize>,
    /// Generated tests whose checks don't say what the compiler prints.
    pub stale: Vec<Grid>,
    /// Failures that no function's diff explains.
    pub errors: Vec<Error>,
    pub findings: Vec<Finding>,
    /// The git revision that `updated` and `findings` are relative to.
    pub base: Option<String>,
    /// Generated tests whose checks have changed since `base`.
    pub updated: Vec<Grid>,
    /// How the tests differ from those of `base`, in ways that don't fail the gate.
    pub coverage: Vec<CoverageNote>,
    /// The tests at the end of `stale` that are as they were at `base`, and only inexact.
    pub untouched: Vec<String>,
    /// The command that regenerates those.
    pub mend: Option<String>,
    /// `None` for the lint, which emulates nothing.
    pub emulated: Option<Emulated>,
    /// Remarks that decide nothing, such as what `--update-tests` did.
    pub notes: Vec<String>,
    /// The command that runs the failed tests again.
    pub rerun: Option<String>,
    /// The command that regenerates the stale tests.
    pub update: Option<String>,
    /// What `--update-tests --diff` would write, as a unified diff for each test.
    #[serde(skip)]
    pub patches: Vec<Vec<u8>>,
    /// Whether it comes from the checks alone, with no test run.
    #[serde(skip)]
    pub is_review: bool,
    /// Whether the HTML report is written, so that no hint asks for it.
    #[serde(skip)]
    pub has_page: bool,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub name: String,
    /// lit's result code, such as `PASS`.
    pub code: String,
    pub failed: bool,
    pub ran: bool,
    pub seconds: f64,
}

/// The first thing that went wrong in a RUN line, or in a test as a whole.
#[derive(Debug, Default, Serialize)]
pub struct Error {
    pub test: String,
    pub path: String,
    /// The line of the failed check, or else of the RUN line.
    pub line: Option<usize>,
    pub command: Option<String>,
    pub message: String,
    /// The failed check, as the test spells it.
    pub check: Option<String>,
    /// The line of output that the check matched or came nearest to.
    pub nearest: Option<String>,
    /// The pattern of the LABEL directive that the failed check comes under.
    pub label: Option<String>,
    /// The file that holds FileCheck's input.
    pub saved: Option<String>,
    /// Which other RUN lines of the test fail.
    pub later: Option<String>,
    /// The pass and the function in which the compiler crashed.
    pub during: Option<String>,
    /// What to do about it.
    pub fix: Option<String>,
}

impl Error {
    /// The path, with the line if there is one.
    fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.clone(),
        }
    }

    /// The details that this error has, each with its caption.
    fn details(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let details = [
            ("during", &self.during),
            ("under", &self.label),
            ("check", &self.check),
            ("output", &self.nearest),
            ("command", &self.command),
            ("saved", &self.saved),
            ("later", &self.later),
            ("fix", &self.fix),
        ];
        details
            .into_iter()
            .filter_map(|(caption, text)| Some((caption, text.as_deref()?)))
    }
}

/// How many functions were emulated, each counted once for each RUN line.
#[derive(Debug, Serialize)]
pub struct Emulated {
    pub agree: usize,
    pub wrong: usize,
    pub skipped: usize,
}

impl Report {
    /// The findings under their headings, wrong code first. Any of the lists may be empty.
    fn findings_by_heading(&self) -> [(&'static str, Vec<&Finding>); 3] {
        let mut lists = ["Wrong code", "Lost checks", "Lint findings"].map(|it| (it, Vec::new()));
        for finding in &self.findings {
            let list = match finding.rule {
                Rule::WrongCode => 0,
                Rule::LostChecks => 1,
                _ => 2,
            };
            lists[list].1.push(finding);
        }
        lists
    }

    /// The whole run in one line, such as `2 of 40 tests failed, 1 lint finding`.
    pub fn headline(&self) -> String {
        let ran = self.tests.iter().filter(|test| test.ran).count();
        let mut parts = vec![match self.tests.iter().filter(|test| test.failed).count() {
            0 => format!("{}, none failed", count(ran, "test")),
            failed => format!("{failed} of {} failed", count(ran, "test")),
        }];
        // The lint alone runs none.
        parts.truncate(self.tests.len());
        if self.is_review {
            parts.push(overview::totals(&self.updated));
        }
        let unsupported = self
            .tests
            .iter()
            .filter(|it| it.code == "UNSUPPORTED")
            .count();
        let [wrong, lost, lint] = self
            .findings_by_heading()
            .map(|(_, findings)| findings.len());
        let losses = if lost == 1 { "loss" } else { "losses" };
        let not_run = self.tests.len() - ran - unsupported - self.unaffected.unwrap_or(0);
        parts.extend((self.unaffected).map(|tests| format!("{tests} skipped by --affected")));
        let counts = [
            (unsupported, format!("{unsupported} unsupported")),
            (not_run, format!("{not_run} not run")),
            (wrong, format!("wrong code in {}", count(wrong, "function"))),
            (lost, format!("{lost} {losses} of checks")),
            (lint, count(lint, "lint finding")),
        ];
        parts.extend(
            counts
                .into_iter()
                .filter(|(number, _)| *number > 0)
                .map(|(_, words)| words),
        );
        if parts.is_empty() {
            parts.push(count(0, "lint finding"));
        }
        if !self.incomplete.is_empty() {
            parts.push("the run is incomplete".into());
        }
        parts.join(", ")
    }

    /// Splits the stale tests into those that the change is to blame for and the untouched ones.
    pub fn split_stale(&self) -> (&[Grid], &[Grid]) {
        self.stale.split_at(self.stale.len() - self.untouched.len())
    }

    /// The untouched tests, with their heading and the command that mends them. They come last.
    fn untouched_section(&self) -> Option<(&'static str, &[Grid], &str)> {
        let heading = "Inexact tests that this change didn't touch";
        Some((heading, self.split_stale().1, self.mend.as_deref()?))
    }

    /// The notes on coverage, under the title of each kind.
    pub fn coverage_by_heading(&self) -> impl Iterator<Item = (&'static str, &[CoverageNote])> {
        let kinds = self.coverage.chunk_by(|a, b| a.kind == b.kind);
        kinds.map(|notes| (notes[0].kind.title(), notes))
    }

    pub fn title(&self) -> &'static str {
        if self.passed { "Passed" } else { "Failed" }
    }

    /// What the checks say now that they didn't at the base revision, in one line.
    pub fn since_base(&self) -> Option<String> {
        let totals = overview::totals(&self.updated);
        (!self.updated.is_empty()).then(|| format!("{}: {totals}", self.updated_heading()))
    }

    /// Where to find what a list has no room for, as the subject of a sentence.
    pub fn page_hint(&self) -> &'static str {
        match self.has_page {
            true => "The HTML report",
            false => "With --report-dir DIR, a page",
        }
    }

    fn updated_heading(&self) -> String {
        format!(
            "Checks updated since {}",
            self.base.as_deref().unwrap_or_default()
        )
    }

    /// The two kinds of change, each with its heading. An empty one is left out.
    fn sections(&self) -> impl Iterator<Item = (String, &[Grid])> {
        let sections = [
            (
                "Output that differs from the checks".into(),
                self.split_stale().0,
            ),
            (self.updated_heading(), &self.updated[..]),
        ];
        sections.into_iter().filter(|(_, grids)| !grids.is_empty())
    }

    /// The commands to try next, each with its caption.
    fn commands(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [("Rerun", &self.rerun), ("Update", &self.update)]
            .into_iter()
            .filter_map(|(caption, command)| Some((caption, command.as_deref()?)))
    }
}

#[cfg(test)]
mod planted;
#[cfg(test)]
mod tests;
