//! Generated tests: turns the updater's comparison into grids of changes, and regenerates them.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::Arc;

use rayon::prelude::*;
use rlit_filecheck::syntax::Kind;
use rlit_lit::Host;
use rlit_lit::config::Config;
use rlit_lit::exec::{Executor, LineResult, Rerun};
use rlit_lit::script::{RunLine, Script};
use rlit_lit::select::Plan;
use rlit_lit::test::Test;
use rlit_update_checks::{
    self as updater, Actual, Block, Error, Expected, Output, Reading, Run, Scope, is_generated,
};

use crate::base::{Base, Before};
use crate::calls::{self, Identity};
use crate::paths::{save_input, show};
use crate::report::{Change, Column, ColumnState, Grid};
use crate::text::printable;

/// bash doesn't show what FileCheck reads, so generated tests run without it where they can.
pub fn use_internal_shell(plan: &mut Plan) {
    let executor = Executor::default();
    let can_do_without = |test: &Test| {
        let text = fs::read(test.source_path())
            .ok()
            .filter(|text| is_generated(text))?;
        let lines = executor.expand(test, &Script::parse(&text).ok()?).ok()?;
        Some(lines.iter().all(|line| line.commands.is_ok()))
    };
    for test in plan.jobs.iter_mut().map(|job| &mut job.test) {
        if test.config.external_shell && can_do_without(test) == Some(true) {
            test.config = Arc::new(Config {
                external_shell: false,
                ..Config::clone(&test.config)
            });
        }
    }
}

/// A generated test that has just run.
pub struct Generated<'a> {
    test: &'a Test,
    text: &'a [u8],
    checks: updater::Test<'a>,
    lines: &'a [LineResult],
}

impl<'a> Generated<'a> {
    pub fn read(test: &'a Test, text: &'a [u8], lines: &'a [LineResult]) -> Result<Self, Error> {
        let run_lines: Vec<RunLine> = lines.iter().map(|result| result.line.clone()).collect();
        let reading = Reading {
            run_lines: &run_lines,
            ..Reading::default()
        };
        let checks = updater::Test::read(&test.source_path(), text, reading)?;
        Ok(Self {
            test,
            text,
            checks,
            lines,
        })
    }

    /// Fails if a generated RUN line called FileCheck out of our sight.
    pub fn require_outputs(&self) -> Result<(), Error> {
        let is_hidden = |result: &LineResult| {
            !result.line.prefixes().is_empty() && state(result) == ColumnState::NotRun
        };
        match self
            .checks
            .runs()
            .iter()
            .find(|run| self.result_of(run).is_none_or(is_hidden))
        {
            Some(run) => Err(Error {
                line: Some(run.line),
                message: "what this RUN line prints could not be kept".into(),
            }),
            None => Ok(()),
        }
    }

    fn outputs(&self) -> Vec<Output<'a>> {
        self.lines.iter().filter_map(Output::captured).collect()
    }

    fn result_of(&self, run: &Run) -> Option<&'a LineResult> {
        self.lines
            .iter()
            .find(|result| result.line.number == run.line)
    }

    /// The functions whose checks don't say what the compiler printed.
    pub fn compare(&self, host: &Host) -> Result<Grid, Error> {
        let mut grid = empty_grid(self.test, &self.checks, host);
        for (column, run) in grid.columns.iter_mut().zip(self.checks.runs()) {
            column.state = self.result_of(run).map_or(ColumnState::NotRun, state);
        }
        for comparison in self.checks.compare(&self.outputs())? {
            let column = grid
                .columns
                .partition_point(|column| column.line < comparison.run.line);
            for function in &comparison.functions {
                let actual = match &function.actual {
                    Actual::Same => continue,
                    Actual::Different(block) => Some(block),
                    Actual::NotPrinted => None,
                };
                let before = function.expected.as_ref();
                let line = before.map_or(function.line.max(1), |expected| expected.line);
                let change = change(
                    &function.name,
                    column,
                    line,
                    before.map(|e| &e.block),
                    actual,
                );
                grid.changes.push(Change {
                    definition: function.line,
                    ..change
                });
            }
        }
        grid.changes
            .sort_by(|a, b| (a.definition, &a.function).cmp(&(b.definition, &b.function)));
        Ok(grid)
    }

    /// Saves the output of each RUN line that has changes.
    pub fn save_outputs(&self, grid: &mut Grid, host: &Host) {
        for (index, run) in self.checks.runs().iter().enumerate() {
            let check = self
                .result_of(run)
                .and_then(|result| result.trace.as_ref()?.checks.last());
            if let Some(check) = check.filter(|_| grid.has_changes_in(index)) {
                grid.columns[index].saved = save_input(self.test, host, run.line, check);
            }
        }
    }

    /// Each function and column that had no checks in `old` either.
    pub fn gaps_of(&self, old: &[u8]) -> HashSet<(String, usize)> {
        let Ok(old) = updater::Test::read(&self.test.source_path(), old, Reading::default()) else {
            return HashSet::new();
        };
        let functions = old.functions();
        let gaps = pair_runs(&old, &self.checks).flat_map(|(run, column)| {
            let unchecked = functions
                .iter()
                .filter(|function| !old.is_checked(function.name, run));
            unchecked.map(move |function| (printable(function.name), column))
        });
        gaps.collect()
    }

    /// Rewrites the file from this run's output. With `fill`, functions that had no checks get
    /// them even if that takes new prefixes. Returns the updater's notes.
    pub fn update(&self, fill: bool, rerun: Rerun) -> Result<Vec<String>, Error> {
        let outputs = self.outputs();
        let scope = Scope {
            fill,
            ..Scope::default()
        };
        let update = self.checks.regenerate(&outputs, scope)?;
        if update.text == self.text {
            let message = "regenerating changes nothing".into();
            return Err(Error {
                line: None,
                message,
            });
        }
        self.checks
            .require_stable(&update.text, &outputs, scope, self.lines, rerun)?;
        updater::save(&self.test.source_path(), self.text, &update.text)?;
        Ok(update.notes)
    }
}

fn state(result: &LineResult) -> ColumnState {
    match &result.trace {
        Some(trace) if Output::captured(result).is_some() && trace.status == 0 => {
            ColumnState::Passed
        }
        Some(_) if Output::captured(result).is_some() => ColumnState::Failed,
        Some(trace) if trace.status != 0 => ColumnState::Broken,
        _ => ColumnState::NotRun,
    }
}

fn empty_grid(test: &Test, checks: &updater::Test, host: &Host) -> Grid {
    let mut users: HashMap<&String, usize> = HashMap::new();
    for prefix in checks.runs().iter().flat_map(|run| &run.prefixes) {
        *users.entry(prefix).or_default() += 1;
    }
    let column = |run: &Run| Column {
        line: run.line,
        target: calls::heading(&run.target),
        prefix: run
            .prefixes
            .iter()
            .rev()
            .min_by_key(|prefix| users[prefix])
            .map(printable)
            .unwrap_or_default(),
        state: ColumnState::Passed,
        saved: None,
    };
    Grid {
        test: printable(test.name()),
        path: show(host, &test.source_path()),
        functions: checks.functions().len(),
        columns: checks.runs().iter().map(column).collect(),
        changes: Vec::new(),
    }
}

/// `line` is that of the first check.
fn change(
    function: &str,
    column: usize,
    line: usize,
    before: Option<&Block>,
    after: Option<&Block>,
) -> Change {
    let list = |spell: fn(&updater::Check) -> String| {
        [before, after]
            .map(|block| block.map(|block| Vec::from_iter(block.checks.iter().map(spell))))
    };
    let mut lists = list(as_output);
    if lists[0] == lists[1] {
        // Only the directives differ, as when a `-NEXT` was taken off.
        lists = list(|check| format!("CHECK{}", words(check.after_prefix())));
    }
    // The label says no more than the function's name does.
    let labels = usize::from(
        matches!(&lists, [Some(a), Some(b)] if a.first() == b.first()
        && a.first().is_some_and(|label| label.starts_with("LABEL:"))),
    );
    let [before, after] = lists
        .each_ref()
        .map(|list| list.as_ref().map(|list| &list[labels..]));
    Change::new(printable(function), column, line + labels, before, after)
}

/// A check as the line of output that it stands for.
fn as_output(check: &updater::Check) -> String {
    match (check.kind, check.kind.suffix()) {
        (Kind::Next | Kind::Empty, _) | (_, None) => words(check.pattern()),
        (_, Some(suffix)) => format!("{suffix}: {}", words(check.pattern())),
    }
}

fn words(text: &str) -> String {
    printable(Vec::from_iter(text.split_ascii_whitespace()).join(" "))
}

/// Each RUN line of `old` that `new` still has, with its index there.
fn pair_runs<'t>(
    old: &'t updater::Test,
    new: &updater::Test,
) -> impl Iterator<Item = (&'t Run, usize)> + use<'t> {
    let identities = |test: &updater::Test| {
        Vec::from_iter(
            test.runs()
                .iter()
                .map(|run| Identity::new(&run.command, &run.target, &run.prefixes)),
        )
    };
    let successors = calls::successors(&identities(old), &identities(new));
    old.runs()
        .iter()
        .zip(successors)
        .filter_map(|(run, successor)| Some((run, successor?)))
}

/// How the checks of the planned tests differ from those that `base` had. Once the tests have been
/// updated, this is the only trace of what a change to the compiler did.
pub fn updated_since(base: &Base, plan: &Plan, host: &Host) -> Vec<Grid> {
    let grids = plan.jobs.par_iter().filter_map(|job| {
        let path = job.test.source_path();
        let Before::Different(old) = base.of(&path)? else {
            return None;
        };
        let new = fs::read(&path).ok()?;
        let read = |text| {
            is_generated(text).then(|| updater::Test::read(&path, text, Reading::default()).ok())?
        };
        let (old, new) = (read(old)?, read(&new)?);
        let grid = Grid {
            changes: changed_checks(&old, &new),
            ..empty_grid(&job.test, &new, host)
        };
        (!grid.changes.is_empty()).then_some(grid)
    });
    grids.collect()
}

fn changed_checks(old: &updater::Test, new: &updater::Test) -> Vec<Change> {
    let listing = |checks: &Option<Expected>| {
        Some(Vec::from_iter(
            checks.as_ref()?.block.checks.iter().map(as_output),
        ))
    };
    let runs: Vec<(&Run, usize)> = pair_runs(old, new).collect();
    let (kept, had) = (new.functions(), old.functions());
    let mut seen = HashSet::new();
    let mut changes = Vec::new();
    for function in kept
        .iter()
        .chain(&had)
        .filter(|function| seen.insert(function.name))
    {
        for &(run, column) in &runs {
            let before = old.expected(function.name, run);
            let after = new.expected(function.name, &new.runs()[column]);
            if listing(&before) != listing(&after) {
                let line = after.as_ref().map_or(function.line, |after| after.line);
                let [before, after] =
                    [&before, &after].map(|checks| checks.as_ref().map(|checks| &checks.block));
                changes.push(change(function.name, column, line, before, after));
            }
        }
    }
    changes
}
