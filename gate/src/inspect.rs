//! Looks at each test as it finishes, on its worker thread, while its output is still in memory.
//!
//! This is why no mode runs a compiler twice: the digest, the gate's comparison and
//! `--update-tests` all work from what FileCheck read in the one run.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rlit_lit::Host;
use rlit_lit::exec::{self, LineResult, Outcome};
use rlit_lit::result::{ResultCode, TestResult};
use rlit_lit::run::Hooks;
use rlit_lit::shell::Trace;
use rlit_lit::test::Test;
use rlit_update_checks::Origin;

use crate::base::{Base, Before};
use crate::generated::{Generated, is_generated};
use crate::lint::{Allowances, Rule};
use crate::paths::show;
use crate::prefix::Selection;
use crate::report::{ColumnState, Error, Grid, Kind, digest, printable};
use crate::watch::Watch;
use crate::{Options, failure};

pub struct Inspector<'a> {
    pub options: &'a Options,
    pub host: &'a Host,
    pub selection: Option<&'a Selection>,
    pub base: Option<&'a Base>,
    pub watch: Option<&'a Watch>,
    pub observed: Mutex<Observed>,
}

#[derive(Default)]
pub struct Observed {
    pub stale: Vec<Grid>,
    pub errors: Vec<Error>,
    /// What `--update-tests` did with each test, or why it did nothing.
    pub updates: Vec<String>,
    /// The scripts whose tests passed without being compared, once for each test.
    pub foreign: Vec<String>,
    /// Running tests as they were when they started, so that an update can't undo an edit.
    started: HashMap<PathBuf, Vec<u8>>,
}

type Failed<'a> = Vec<(&'a LineResult, &'a Trace)>;

impl Hooks for Inspector<'_> {
    fn options(&self, test: &Test) -> exec::Options<'_> {
        if self.options.updates() {
            let path = test.source_path();
            let text = fs::read(&path).unwrap_or_default();
            self.observed().started.insert(path, text);
        }
        exec::Options {
            keep_checks: self.options.inspects(),
            keep_going: self.options.inspects(),
            past_failed_checks: self.options.compares_all(),
            filter: self.selection.and_then(|selection| selection.filter(test)),
            ..exec::Options::default()
        }
    }

    fn finished(&self, test: &Test, outcome: &mut Outcome) {
        if let Some(Err(cause)) = self.watch.map(|watch| watch.add_used(test, &outcome.lines)) {
            outcome
                .result
                .warnings
                .push(format!("cannot watch its tools: {cause}"));
        }
        // The line that is expected to fail may be one that was left out.
        if outcome.result.code == ResultCode::XPass && outcome.filtered_lines > 0 {
            outcome.result.code = ResultCode::Excluded;
        }
        let path = test.source_path();
        let started = self
            .options
            .updates()
            .then(|| self.observed().started.remove(&path))
            .flatten();
        let code = &outcome.result.code;
        let is_pass = matches!(code, ResultCode::Pass | ResultCode::FlakyPass);
        if self.options.inspects() && code.is_failure() || self.options.compares_all() && is_pass {
            let text = started.or_else(|| fs::read(&path).ok()).unwrap_or_default();
            self.inspect(test, &text, outcome);
        }
    }

    fn leave_to_suite(&self, test: &Test) -> bool {
        self.selection.is_none()
            && !fs::read(test.source_path()).is_ok_and(|text| is_generated(&text))
    }
}

impl Inspector<'_> {
    pub fn into_observed(self) -> Observed {
        self.observed
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn observed(&self) -> MutexGuard<'_, Observed> {
        self.observed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn inspect(&self, test: &Test, text: &[u8], Outcome { result, lines, .. }: &mut Outcome) {
        let traces = lines
            .iter()
            .filter_map(|line| Some((line, line.trace.as_ref()?)));
        let mut failed: Failed = traces.filter(|(_, trace)| trace.status != 0).collect();
        let is_pass = !result.code.is_failure();
        let mut is_explained = false;
        match Origin::of(text) {
            Origin::Generated(_) if is_pass || result.code == ResultCode::Fail => {
                let compared = Generated::read(test, text, lines).and_then(|generated| {
                    self.inspect_generated(test, text, &generated, result, &mut failed)
                });
                match compared {
                    Ok(has_changes) => is_explained = has_changes && failed.is_empty(),
                    Err(cause) if is_pass && self.options.modes.gate => {
                        let message = format!(
                            "the checks can't be compared with the output: {}",
                            cause.message
                        );
                        fail(result, &message);
                        let error = Error {
                            line: cause.line,
                            ..failure::about(test, self.host, message)
                        };
                        return self.observed().errors.push(error);
                    }
                    Err(_) if is_pass => {}
                    Err(cause) => self.leave(test, cause),
                }
            }
            Origin::Foreign(script) if is_pass && self.options.modes.gate => {
                self.observed().foreign.push(printable(script))
            }
            _ if is_pass => {}
            Origin::Generated(_) => {
                self.leave(test, format!("its result is {}", result.code.name()))
            }
            Origin::Foreign(script) => self.leave(test, format!("it is generated by {script}")),
            Origin::HandWritten | Origin::Protected => self.leave(test, "it is hand-written"),
        }
        if result.code.is_failure() && !is_explained {
            let error = failure::first_error(test, self.host, result, &failed);
            self.observed().errors.push(error);
        }
    }

    /// Takes the lines that a diff explains out of `failed`. Returns whether there are changes.
    fn inspect_generated(
        &self,
        test: &Test,
        text: &[u8],
        generated: &Generated,
        result: &mut TestResult,
        failed: &mut Failed,
    ) -> Result<bool, rlit_update_checks::Error> {
        let is_pass = !result.code.is_failure();
        let mut grid = generated.compare(self.host)?;
        if is_pass && self.options.modes.gate {
            generated.require_outputs()?;
        }
        self.excuse_gaps(test, text, generated, &mut grid);
        if self.options.updates() && !is_pass && self.update(test, generated, &grid, failed) {
            result.code = ResultCode::Fixed;
            return Ok(true);
        }
        if grid.changes.is_empty() {
            return Ok(false);
        }
        if is_pass && self.options.updates() {
            let changes = grid.describe();
            self.leave(
                test,
                format!("it passes, despite {changes}; update-checks regenerates it"),
            );
            return Ok(true);
        }
        generated.save_outputs(&mut grid, self.host);
        if is_pass {
            let digest =
                anstream::adapter::strip_str(&digest::of_one(&grid).to_string()).to_string();
            fail(
                result,
                &format!(
                    "FileCheck passes, but the checks don't say exactly what was printed.\n{digest}"
                ),
            );
        }
        let changes = grid
            .changes
            .iter()
            .filter(|change| change.kind != Kind::New);
        let explained: Vec<usize> = changes
            .map(|change| grid.columns[change.column].line)
            .collect();
        failed.retain(|(result, _)| !explained.contains(&result.line.number));
        self.observed().stale.push(grid);
        Ok(true)
    }

    /// A function with no checks is a matter for the lint's rule, so the same excuses hold: a
    /// comment, or that the base revision had the gap too.
    fn excuse_gaps(&self, test: &Test, text: &[u8], generated: &Generated, grid: &mut Grid) {
        if grid.changes.iter().all(|change| change.kind != Kind::New) {
            return;
        }
        let before = self.base.and_then(|base| base.of(&test.source_path()));
        let old_gaps = match before {
            Some(Before::Same) => return grid.changes.retain(|change| change.kind != Kind::New),
            Some(Before::Different(old)) => generated.gaps_of(old),
            None => Default::default(),
        };
        let allowances = Allowances::new(text);
        let starts: Vec<usize> = [0]
            .into_iter()
            .chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1))
            .collect();
        grid.changes.retain(|change| {
            let is_old = || old_gaps.contains(&(change.function.clone(), change.column));
            let is_allowed = || allowances.allow(Rule::UncheckedFunction, starts[change.line - 1]);
            change.kind != Kind::New || !(is_old() || is_allowed())
        });
    }

    /// Regenerates a test if that makes all of it pass. Returns whether it did.
    fn update(&self, test: &Test, generated: &Generated, grid: &Grid, failed: &Failed) -> bool {
        let obstacle = failed.iter().find_map(|(result, _)| {
            let line = result.line.number;
            match grid.columns.iter().find(|column| column.line == line) {
                None => Some(format!(
                    "the RUN line at line {line} fails, and its checks are not generated"
                )),
                Some(column) if column.state == ColumnState::Broken => {
                    Some(format!("the compiler fails at line {line}"))
                }
                Some(_) => None,
            }
        });
        let updated = obstacle.map_or_else(
            || generated.update().map_err(|error| error.to_string()),
            Err,
        );
        match &updated {
            Ok(notes) => {
                let notes = notes.iter().map(|note| format!("; {}", printable(note)));
                let line = format!("Updated {}: {}", grid.path, grid.describe());
                self.observed()
                    .updates
                    .push(line + &String::from_iter(notes));
            }
            Err(reason) => self.leave(test, reason),
        }
        updated.is_ok()
    }

    fn leave(&self, test: &Test, reason: impl ToString) {
        if self.options.updates() {
            let (path, reason) = (
                show(self.host, &test.source_path()),
                printable(reason.to_string()),
            );
            self.observed()
                .updates
                .push(format!("Left {path} alone: {reason}"));
        }
    }
}

/// Fails a test that lit would pass.
fn fail(result: &mut TestResult, reason: &str) {
    result.code = ResultCode::Fail;
    result.output = format!("{reason}\n");
}
