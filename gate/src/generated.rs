//! Generated tests: turns the updater's comparison into grids of changes, and regenerates them.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use rlit_lit::Host;
use rlit_lit::config::Config;
use rlit_lit::exec::{Executor, LineResult, Rerun};
use rlit_lit::script::{RunLine, Script};
use rlit_lit::select::Plan;
use rlit_lit::test::Test;
use rlit_update_checks::{
    self as updater, Actual, Error, Expected, Output, Reading, Run, Scope, Update, is_generated,
};

use crate::Options;
use crate::base::{Base, Before};
use crate::calls::{self, Identity};
use crate::changes::{Checks, Comparer, is_filtered, language};
use crate::classify::{Class, Language};
use crate::paths::{save_input, show};
use crate::report::{Change, Column, ColumnState, Grid};
use crate::text::printable;
use crate::wrong_code::{Subject, Verdicts};

/// Switches generated tests from bash to the internal shell where it can parse their lines, since
/// bash hides what FileCheck reads.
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

    /// Fails if the input of a generated RUN line's FileCheck call was not captured.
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

    /// The functions whose checks don't say what the compiler printed, and the emulator's verdicts.
    pub fn compare(
        &self,
        before: Option<&Before>,
        options: &Options,
        host: &Host,
    ) -> Result<(Grid, Verdicts), Error> {
        let mut grid = empty_grid(
            &self.test.name(),
            &self.test.source_path(),
            &self.checks,
            host,
        );
        grid.has_run = true;
        for (column, run) in grid.columns.iter_mut().zip(self.checks.runs()) {
            column.state = self.result_of(run).map_or(ColumnState::NotRun, state);
        }
        let mut comparer = Comparer::new(&self.checks, self.text);
        let compared = self.checks.compare(&self.outputs())?;
        for comparison in &compared {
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
                grid.changes.push(comparer.change(Checks {
                    function: &function.name,
                    definition: function.line,
                    column,
                    before: before.map(|expected| (&expected.block, expected.line)),
                    after: actual,
                    line,
                }));
            }
        }
        grid.changes
            .sort_by(|a, b| (a.definition, &a.function).cmp(&(b.definition, &b.function)));
        let subject = Subject {
            path: &self.test.source_path(),
            text: self.text,
            checks: &self.checks,
            before,
        };
        Ok((grid, subject.emulate(&compared, options, host)))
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

    /// The test's new text, from this run's output. If there are `functions`, the checks of others
    /// stay. With `fill`, functions that had no checks get them even if that takes new prefixes.
    pub fn regenerate(
        &self,
        functions: &[String],
        fill: bool,
        rerun: Rerun,
        host: &Host,
    ) -> Result<Update, Error> {
        let outputs = self.outputs();
        let scope = Scope {
            functions,
            fill,
            tools: Some(&updater::SuiteTools {
                rerun,
                results: self.lines,
                temp_folder: &host.temp_folder(),
            }),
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
        Ok(update)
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

fn empty_grid(name: &str, path: &Path, checks: &updater::Test, host: &Host) -> Grid {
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
        test: printable(name),
        path: show(host, path),
        functions: checks.functions().len(),
        columns: checks.runs().iter().map(column).collect(),
        has_run: false,
        changes: Vec::new(),
    }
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

/// How the checks of the test `name` at `path` differ from those that `base` had. Once the test has
/// been updated, this is the only trace of what a change to the compiler did.
pub fn updated_since(base: &Base, name: &str, path: &Path, host: &Host) -> Option<Grid> {
    let Before::Different(old) = base.of(path)? else {
        return None;
    };
    let text = fs::read(path).ok()?;
    let read = |text| {
        is_generated(text).then(|| updater::Test::read(path, text, Reading::default()).ok())?
    };
    let (old, new) = (read(old)?, read(&text)?);
    let grid = Grid {
        changes: changed_checks(&old, &new, &text),
        ..empty_grid(name, path, &new, host)
    };
    (!grid.changes.is_empty()).then_some(grid)
}

/// Lists the functions whose checks differ between `old` and `new`, which was read from `text`.
fn changed_checks(old: &updater::Test, new: &updater::Test, text: &[u8]) -> Vec<Change> {
    let runs = pair_runs(old, new).filter(|(run, column)| run.tool == new.runs()[*column].tool);
    let runs = Vec::from_iter(runs);
    let kept = new.functions().into_iter().map(|it| (it.name, it.line));
    let had = old.functions().into_iter().map(|it| (it.name, 0));
    let mut seen = HashSet::new();
    let mut comparer = Comparer::new(new, text);
    let mut changes = Vec::new();
    for (function, definition) in kept.chain(had).filter(|(name, _)| seen.insert(*name)) {
        for &(old_run, column) in &runs {
            let run = &new.runs()[column];
            let (before, after) = (old.expected(function, old_run), new.expected(function, run));
            let is_change = match (&before, &after) {
                (None, None) => false,
                // Checks of something else, or of other lines, say nothing about the compiler.
                (Some(Expected { block: a, .. }), Some(Expected { block: b, .. })) => {
                    !a.is_like(b)
                        && is_filtered(a) == is_filtered(b)
                        && language(old, old_run, a) == language(new, run, b)
                }
                _ => true,
            };
            if is_change {
                changes.push(comparer.change(Checks {
                    function,
                    definition,
                    column,
                    before: before.as_ref().map(|it| (&it.block, it.line)),
                    after: after.as_ref().map(|it| &it.block),
                    line: after.as_ref().map_or(definition.max(1), |it| it.line),
                }));
            }
        }
    }
    // The names of FileCheck variables are no part of the compiler's output.
    changes.retain(|change| {
        change.class() != Some(Class::Renamed) || change.language() == Language::Assembly
    });
    changes
}
