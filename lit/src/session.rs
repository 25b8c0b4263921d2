//! The steps of a run of tests, each with what it prints: plan, run and finish.

use std::fs::{self, File};
use std::io::Write;

use crate::affected::Affected;
use crate::config::Suite;
use crate::console::Console;
use crate::error::{Diagnostic, Error, Level};
use crate::exec::{Executor, ToolUse};
use crate::options::Options;
use crate::report::live::Live;
use crate::report::{Recorder, ReportFiles, Results, listing, summary, tools};
use crate::run::{self, Hooks, Runner, Signals, Stopped, Testing};
use crate::select::{self, Plan};
use crate::test::{OUTPUT_DIR, Test};
use crate::{Host, discovery, history};

/// The exit status when a test failed.
pub const FAILURE: u8 = 1;

/// The exit status after an [`Error`].
pub const ERROR: u8 = 2;

pub struct Session<'a> {
    pub options: &'a Options,
    pub host: &'a Host,
    pub console: Console<'a>,
    /// Where the latest search looked for tests.
    pub roots: Vec<discovery::Root>,
}

impl<'a> Session<'a> {
    pub fn new(
        options: &'a Options,
        host: &'a Host,
        out: &'a mut dyn Write,
        err: &'a mut dyn Write,
    ) -> Self {
        let console = Console {
            out,
            err,
            program: &host.program,
            level: options.verbosity.diagnostics,
            warnings: 0,
        };
        Self {
            options,
            host,
            console,
            roots: Vec::new(),
        }
    }

    /// Finds the tests and selects those to run.
    ///
    /// Returns `None` after printing a listing such as `--show-tests`, or if no test is left and
    /// that is not an error.
    pub fn plan(&mut self) -> Result<Option<Plan>, Error> {
        let options = self.options;
        if let Some(path) = &options.selection.shard_status_file {
            File::create(self.host.cwd.join(path)).map_err(Error::at(path))?;
        }
        let tests = self.discover()?;
        if options.show_suites || options.show_tests || options.show_used_features {
            return self.list(tests).map(|()| None);
        }
        self.select(tests)
    }

    /// Finds the tests, and prints the search's diagnostics. Finding none is an error.
    pub fn discover(&mut self) -> Result<Vec<Test>, Error> {
        let found = discovery::discover(self.options, self.host)?;
        self.roots = found.roots;
        self.console.warnings += found.python_warnings;
        for diagnostic in &found.diagnostics {
            self.console.diagnose(diagnostic);
        }
        if found.tests.is_empty() {
            return Err(Error::NoTests);
        }
        Ok(found.tests)
    }

    /// Selects and orders the tests to run. Returns `None` if none is left and that is not an
    /// error.
    pub fn select(&mut self, tests: Vec<Test>) -> Result<Option<Plan>, Error> {
        let selection = &self.options.selection;
        let plan = select::select(tests, selection)?;
        if let Some(note) = &plan.shard_note {
            self.console.diagnose(note);
        }
        if !plan.jobs.is_empty() {
            return Ok(Some(plan));
        }
        let discovered = plan.discovered();
        let message = match (plan.matched, selection.allow_empty_runs) {
            (false, false) => return Err(Error::NoTestsMatch(discovered)),
            (false, true) => &format!(
                "error: filter did not match any tests (of {discovered} discovered).  \
                 Suppressing error because '--allow-empty-runs' was specified."
            ),
            (true, _) => {
                "warning: shard does not contain any tests.  \
                 Consider decreasing the number of shards."
            }
        };
        self.console.say(message);
        Ok(None)
    }

    /// Runs the tests, printing their results and then the summary, and records their times.
    pub fn run(
        &mut self,
        plan: Plan,
        runner: &Runner,
        hooks: &dyn Hooks,
        signals: &Signals,
    ) -> Result<Results, Error> {
        let (options, host) = (self.options, self.host);
        let settings = run::settings(options, host)?;
        let affected = (options.execution.affected).then(|| Affected::new(host, settings.clone()));
        let affected = affected.transpose()?;
        let testing = Testing {
            options,
            hooks,
            signals,
            executor: Executor::new(settings),
            affected: affected.as_ref(),
        };
        let mut recorder = Recorder::start(&plan, options, host)?;
        for jobs in plan.jobs.chunk_by(|a, b| a.test.is_in_suite_of(&b.test)) {
            hide_output(&jobs[0].test.suite);
        }
        let mut live = Live::start(&plan, options, host);
        let stopped = runner.run(&plan.jobs, &testing, |event| {
            live.show(&event, &mut self.console);
            recorder.note(event);
        });
        live.finish(&mut self.console);
        let mut results = recorder.finish(plan, stopped);
        let used = testing.executor.usage.tools();
        if let Some((summary, errors)) = affected.map(Affected::finish) {
            results.affected = Some(summary);
            for cause in errors {
                let warning = format!("Could not save the notes of --affected: {cause}");
                self.console.diagnose(&Diagnostic::warning(warning));
            }
        }
        self.conclude(&mut results);
        self.account_for_time(&results, &used);
        Ok(results)
    }

    /// Writes the report files, and decides the exit status.
    pub fn finish(&mut self, results: &Results) -> Result<u8, Error> {
        ReportFiles::write(results, self.options)?;
        if let warnings @ 1.. = std::mem::take(&mut self.console.warnings) {
            self.console
                .say(&format!("\n{warnings} warning(s) in tests"));
        }
        let none_finished = results.records.iter().all(|r| r.verdict.timing.is_none());
        Ok(match results.stopped {
            Some(Stopped::Signal(signal)) => 128 + signal as u8,
            Some(Stopped::MaxTime) if none_finished => {
                self.console
                    .say("error: no test finished within --max-time");
                FAILURE
            }
            _ if !results.has_failures() => 0,
            _ if self.options.execution.ignore_fail => {
                let excuse =
                    "\nExiting with status 0 instead of 1 because '--ignore-fail' was specified.";
                self.console.say(excuse);
                0
            }
            _ => FAILURE,
        })
    }

    fn list(&mut self, mut tests: Vec<Test>) -> Result<(), Error> {
        let options = self.options;
        tests.sort_by(Test::cmp_by_suite);
        if options.show_suites {
            self.console.print(|out| listing::suites(&tests, out));
        }
        if options.show_tests {
            self.console.print(|out| listing::tests(&tests, out));
        }
        if options.show_used_features {
            let features = listing::used_features(&tests)?;
            self.console.print(|out| writeln!(out, "{features}"));
        }
        Ok(())
    }

    fn account_for_time(&mut self, results: &Results, used: &[ToolUse]) {
        if self.options.time_tools {
            self.console.print(|out| tools::write_table(used, out));
        }
        let timings = results.records.iter().filter_map(|r| r.verdict.timing);
        if results.stopped.is_none()
            && !self.options.execution.no_warm
            && self.console.level >= Level::Note
            && let Some(hint) = tools::hint(used, timings.map(|timing| timing.elapsed).sum())
        {
            self.console.diagnose(&Diagnostic::note(hint));
        }
    }

    fn conclude(&mut self, results: &mut Results) {
        let Self {
            options,
            host,
            console,
            ..
        } = self;
        if let Some(stopped) = results.stopped {
            let why = match stopped {
                Stopped::Signal(_) => "  interrupted by user",
                Stopped::MaxFailures => "warning: reached maximum number of test failures",
                Stopped::MaxTime => "warning: reached timeout",
            };
            console.say(&format!("{why}, skipping remaining tests"));
        }
        if !options.execution.skip_test_time_recording && !options.execution.no_execute {
            for cause in history::record_all(results.last_runs()) {
                console.diagnose(&Diagnostic::warning(format!(
                    "Could not save test time: {cause}"
                )));
            }
        }
        results.expand_shards();
        console.print(|out| summary::write(results, options, host, out));
    }
}

/// Writes a `.gitignore` into a TOML suite's default exec root, which lies among its sources.
fn hide_output(suite: &Suite) {
    let ignore = suite.exec_root.join(".gitignore");
    if suite.exec_root == suite.source_root.join(OUTPUT_DIR) && !ignore.exists() {
        // If the folder cannot be written, the first test that needs it will say so.
        let _ = fs::create_dir_all(&suite.exec_root).and_then(|()| fs::write(ignore, "*\n"));
    }
}
