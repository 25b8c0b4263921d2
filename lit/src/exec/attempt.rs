//! Runs a test's lines, as often as it may be retried, and gives the verdict.

use std::time::Instant;

use super::log::{self, Detail};
use super::record::Record;
use super::scratch::{Needs, Scratch};
use super::side_by_side::{self, Step};
use super::{Executor, Options, external, unresolved};
use crate::affected::Selection;
use crate::result::{ResultCode, TestResult};
use crate::script::RunLine;
use crate::shell::{Context, Launcher, Reason, Shell, Stop, Trace};
use crate::test::Test;

/// How many bytes of the external shell's output the log keeps at each end.
const EXTERNAL_LOG_BYTES: usize = 512 << 10;

/// A test that is ready to run.
pub struct Attempt<'a> {
    executor: &'a Executor,
    test: &'a Test,
    lines: &'a [RunLine],
    /// The lines for the internal shell; empty if they go to the external one.
    steps: Vec<Step<'a>>,
    options: &'a Options<'a>,
    stop: &'a Stop,
    _scratch: Scratch,
}

impl<'a> Attempt<'a> {
    pub fn prepare(
        executor: &'a Executor,
        test: &'a Test,
        lines: &'a [RunLine],
        options: &'a Options,
        stop: &'a Stop,
    ) -> Result<Self, Box<TestResult>> {
        if lines.is_empty() {
            return Err(TestResult::new(ResultCode::Excluded, "No RUN line was selected").into());
        }
        let config = &test.config;
        let internal_lines = if config.external_shell { &[] } else { lines };
        let steps = steps(internal_lines, options.slow_lines)?;
        let needs = if config.external_shell || lines.iter().any(|line| line.uses_temp) {
            Needs::Lock
        } else if lines.iter().all(RunLine::is_independent) {
            Needs::WorkingDir
        } else {
            Needs::OutputDir
        };
        let cannot_write = |error| {
            unresolved(format!(
                "cannot write in {}: {error}; --exec-root names another place",
                test.exec_dir().display()
            ))
        };
        let scratch = Scratch::claim(test, needs, stop).map_err(cannot_write)?;
        if config.external_shell {
            external::write_script(test, lines).map_err(cannot_write)?;
        }
        Ok(Self {
            executor,
            test,
            lines,
            steps,
            options,
            stop,
            _scratch: scratch,
        })
    }

    /// Runs the test until it stops failing or has no retries left. Returns the result, and each
    /// line's trace from the last attempt.
    pub fn run_with_retries(&self, retries: u32) -> (TestResult, Vec<Option<Trace>>) {
        let max_attempts = retries.saturating_add(1);
        let (mut attempts, mut earlier, mut warnings) = (0, String::new(), Vec::new());
        let (record, code) = loop {
            attempts += 1;
            let (start, waited) = (Instant::now(), self.stop.waited());
            let options = Options {
                // Extra lines would only delay the next attempt.
                keep_going: self.options.keep_going && attempts == max_attempts,
                ..*self.options
            };
            let record = self.run_once(&options);
            warnings.extend(record.leaks(self.lines));
            let code = self.verdict(&record);
            if code != ResultCode::Fail || attempts == max_attempts {
                break (record, code);
            }
            // As in lit, each attempt has the whole time-out.
            let already_excused = self.stop.waited() - waited;
            self.stop
                .add_wait(start.elapsed().saturating_sub(already_excused));
            earlier += &format!("\nFailed attempt {attempts} of {max_attempts}:\n");
            earlier += &self.log(&record, Detail::Brief);
        };
        let code = if code == ResultCode::Pass && attempts > 1 {
            ResultCode::FlakyPass
        } else {
            code
        };
        let result = TestResult {
            attempts,
            max_attempts,
            warnings,
            ..TestResult::new(code, self.log(&record, Detail::Full) + &earlier)
        };
        (result, record.into_traces())
    }

    fn run_once(&self, options: &Options) -> Record {
        let (config, settings) = (&*self.test.config, &self.executor.settings);
        let context = Context {
            config,
            programs: self.executor.programs(config),
            launcher: &Launcher {
                pool: settings.warm.then_some(&self.executor.warm),
                warm_tools: &config.warm,
                other_layout: options.other_layout,
                probes: &options.selection.map(Selection::probes).unwrap_or_default(),
            },
            stop: self.stop,
            // A character has at most four bytes.
            log_bytes: if config.external_shell {
                EXTERNAL_LOG_BYTES
            } else {
                settings.output_limit.saturating_mul(4)
            },
            keep_checks: options.keep_checks,
            skip_checks: options.skip_checks,
        };
        let shell = Shell::new(context, self.test.exec_dir(), &self.test.name());
        let record = if config.external_shell {
            Record::External(external::run(shell, self.test, &settings.valgrind))
        } else {
            Record::Internal(side_by_side::run(shell, &self.steps, options))
        };
        self.stop.clean_up();
        self.executor.usage.add(self.test, self.lines, &record);
        record
    }

    fn verdict(&self, record: &Record) -> ResultCode {
        let Some(failed) = record.failure() else {
            return ResultCode::Pass;
        };
        match self.stopped_by(failed) {
            Some(Reason::Timeout(_)) => ResultCode::Timeout,
            Some(Reason::Interrupt) => ResultCode::Skipped,
            None if failed.unresolved => ResultCode::Unresolved,
            None => ResultCode::Fail,
        }
    }

    /// Why the failed line was stopped, if it was. Stopping a later line doesn't count.
    fn stopped_by(&self, failed: &Trace) -> Option<Reason> {
        self.stop.reason().filter(|_| failed.was_stopped())
    }

    fn log(&self, record: &Record, detail: Detail) -> String {
        let failure = record.failure();
        let (stdout, stderr) = match record {
            Record::Internal(traces) => {
                let style = log::Style {
                    detail,
                    output_limit: self.executor.settings.output_limit,
                    lit_release: self.test.config.lit_release,
                    has_timeout: self.test.config.timeout.is_some(),
                };
                (log::trace(self.lines, traces, style), String::new())
            }
            Record::External(trace) => external::output(trace),
        };
        let stopped_by = failure.and_then(|failed| self.stopped_by(failed));
        let log = log::whole(
            failure.map_or(0, |failed| failed.status),
            stopped_by,
            &stdout,
            &stderr,
        );
        match record {
            Record::Internal(traces) => log + &log::notes(self.lines, traces),
            Record::External(_) => log,
        }
    }
}

fn steps<'a>(lines: &'a [RunLine], slow_lines: &[usize]) -> Result<Vec<Step<'a>>, Box<TestResult>> {
    let step = |line: &'a RunLine| match &line.commands {
        Ok(commands) => Ok(Step {
            line,
            commands,
            slow_rank: slow_lines.iter().position(|&slow| slow == line.number),
        }),
        Err(error) => Err(unresolved(log::syntax_error(line, error))),
    };
    lines.iter().map(step).collect()
}
