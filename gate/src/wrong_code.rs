//! The `wrong-code` rule: turns the emulator's verdicts into findings and counts.

use std::fs;
use std::path::Path;

use rlit_lit::Host;
use rlit_update_checks::emulate::{Also, Counts, WrongFunction};
use rlit_update_checks::{Reading, RunComparison, Test, is_generated};

use crate::Options;
use crate::base::Before;
use crate::lint::{Finding, Flaw, Rule, line_spans, name_in, place};
use crate::paths::show;
use crate::report::{Emulated, Report, sort};
use crate::text::printable;

/// What the emulator says of one test.
#[derive(Default)]
pub struct Verdicts {
    path: String,
    counts: Counts,
    findings: Vec<Finding>,
    /// Each function that has a finding, with each RUN line under which it is wrong.
    wrong: Vec<(String, usize)>,
}

/// A generated test, and what it was at the base revision.
pub struct Subject<'a> {
    pub path: &'a Path,
    pub text: &'a [u8],
    pub checks: &'a Test<'a>,
    pub before: Option<&'a Before>,
}

impl Subject<'_> {
    /// Emulates the output that `compared` shows to differ from the checks, and as many of the
    /// checks themselves as the mode asks for.
    pub fn emulate(&self, compared: &[RunComparison], options: &Options, host: &Host) -> Verdicts {
        let modes = &options.modes;
        let old = match self.before {
            Some(Before::Different(old)) => read(self.path, old),
            _ => None,
        };
        let also = match (&old, self.before) {
            _ if modes.emulate => Also::All,
            _ if !modes.gate && !modes.review => Also::Nothing,
            (_, Some(Before::Same)) => Also::Nothing,
            (Some(old), _) => Also::ChangedSince(old),
            (None, _) => Also::All,
        };
        let emulation = self.checks.emulate(compared, also);
        let path = show(host, self.path);
        let (mut flaws, mut wrong) = (Vec::new(), Vec::new());
        let mut lines = Vec::new();
        for function in emulation.wrong_functions() {
            if lines.is_empty() {
                lines.extend(line_spans(self.text));
            }
            let results = function.others.iter().chain([&function.first]);
            wrong.extend(results.map(|it| (printable(&it.function), it.run_line)));
            let line = &lines[function.first.line - 1];
            flaws.push(Flaw {
                rule: Rule::WrongCode,
                span: name_in(self.text, line.clone(), &function.first.function)
                    .unwrap_or(line.clone()),
                message: function.to_string(),
                fix: WrongFunction::ADVICE.into(),
                subjects: Vec::new(),
            });
        }
        Verdicts {
            counts: emulation.counts(),
            findings: place(&path, self.text, flaws),
            path,
            wrong,
        }
    }
}

impl Verdicts {
    pub fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    /// For `--review`: emulates the checks that are new since the base, with nothing run.
    pub fn of_checks(
        path: &Path,
        before: Option<&Before>,
        options: &Options,
        host: &Host,
    ) -> Option<Self> {
        if matches!(before, Some(Before::Same)) {
            return None;
        }
        let text = &fs::read(path).ok()?;
        let checks = &read(path, text)?;
        Some(
            Subject {
                path,
                text,
                checks,
                before,
            }
            .emulate(&[], options, host),
        )
    }
}

fn read<'a>(path: &Path, text: &'a [u8]) -> Option<Test<'a>> {
    is_generated(text).then(|| Test::read(path, text, Reading::default()).ok())?
}

/// Adds the findings and the counts of all tests to `report`, and marks its wrong changes.
pub fn add(report: &mut Report, mut tests: Vec<Verdicts>, options: &Options) {
    tests.sort_by(|a, b| a.path.cmp(&b.path));
    let mut counts = Counts::default();
    for test in tests {
        for (function, line) in &test.wrong {
            mark(report, &test.path, function, *line);
        }
        counts += test.counts;
        report.findings.extend(test.findings);
    }
    if counts.wrong > 0 {
        let touched = report.split_stale().0.len();
        sort(&mut report.stale[..touched]);
        sort(&mut report.updated);
    }
    let modes = &options.modes;
    if counts.total() > 0 || modes.emulate {
        let is_all = modes.emulate || modes.gate && modes.base.is_none();
        report.notes.push(counts.summary(if is_all {
            "function"
        } else {
            "changed function"
        }));
    }
    report.emulated = Some(Emulated {
        agree: counts.agree,
        wrong: counts.wrong,
        skipped: counts.total_skipped(),
    });
}

/// Marks the change that holds the code that was emulated: the output if that differs from the
/// checks, and otherwise the checks.
fn mark(report: &mut Report, path: &str, function: &str, run_line: usize) {
    let grids = report.stale.iter_mut().chain(&mut report.updated);
    let change = grids.filter(|grid| grid.path == path).find_map(|grid| {
        let column = grid
            .columns
            .iter()
            .position(|column| column.line == run_line)?;
        (grid.changes.iter_mut())
            .find(|change| change.column == column && change.function == function)
    });
    if let Some(change) = change {
        change.wrong = true;
    }
}
