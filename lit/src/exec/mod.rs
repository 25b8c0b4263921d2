//! Runs one test: reads its script, decides whether it applies, runs its lines, and judges it.
//!
//! The updater and the gate use the same [`Executor`], with [`Options`] that choose lines and keep
//! what FileCheck reads.

mod applicability;
mod attempt;
mod coverage;
mod external;
mod log;
mod record;
mod rerun;
mod scratch;
mod side_by_side;
mod usage;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::time::{Duration, Instant};

use rlit_tool::Tool;

use self::attempt::Attempt;
pub use self::rerun::Rerun;
pub use self::usage::{ToolUse, Usage};
use crate::affected::{Affected, Scrutiny, Selection, Subject};
use crate::config::Config;
use crate::result::{ResultCode, TestResult};
use crate::script::{self, Keyword, RunLine, Script, SubstitutionCache};
use crate::shell::{Program, Programs, Stop, Trace};
use crate::test::Test;
use crate::warm;

/// The least difference between the times of two lines that is worth recording.
const NOTICEABLE: Duration = Duration::from_millis(50);

/// Settings that apply to every test of a run.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Tools to call in place of starting a program of that name. FileCheck needs no entry.
    pub in_process: BTreeMap<String, Tool>,
    /// A test that applies passes without running.
    pub no_execute: bool,
    /// The command, if any, that the external shell runs under.
    pub valgrind: Vec<String>,
    /// How many characters of each output the log shows.
    pub output_limit: usize,
    /// Fork compilers from warm processes, where the config allows it.
    pub warm: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            in_process: BTreeMap::new(),
            no_execute: false,
            valgrind: Vec::new(),
            output_limit: 10240,
            warm: true,
        }
    }
}

/// Options for running one test, beyond what lit offers.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Fill in [`Trace::checks`].
    pub keep_checks: bool,
    /// As `keep_checks`, but FileCheck succeeds without running.
    pub skip_checks: bool,
    /// After a line fails, still run the independent ones. Verdict and log are not affected.
    pub keep_going: bool,
    /// With `keep_going` and `keep_checks`: run the dependent lines too, as long as only FileCheck
    /// fails. FileCheck writes no file, so its failure doesn't change their inputs.
    pub past_failed_checks: bool,
    /// Give each process other addresses than it has without this: it is loaded anew, and glibc
    /// lays its heap out differently. Output that then changes depends on addresses.
    pub other_layout: bool,
    /// What [`Outcome::slow_lines`] gave when the test last ran.
    pub slow_lines: &'a [usize],
    /// Run only the lines that this accepts. A test with none is excluded.
    pub filter: Option<&'a (dyn Fn(&RunLine) -> bool + Sync)>,
    /// Skip the lines that this finds unaffected. Only [`Executor::run`] does so.
    pub affected: Option<&'a Affected>,
    pub scrutiny: Scrutiny,
    /// The suite's record of test times has the test as failed.
    pub failed_last_time: bool,
    /// What `affected` chose. The executor fills this in.
    pub selection: Option<&'a Selection>,
}

#[derive(Debug)]
pub struct Outcome {
    pub result: TestResult,
    /// The lines that were to run, as the last attempt left them.
    pub lines: Vec<LineResult>,
    /// How many more lines the filter turned down.
    pub filtered_lines: usize,
    /// What `--affected` chose. A line that it skipped has no trace.
    pub selection: Option<Selection>,
    /// Keeps `--affected` from skipping the test next time. A caller sets it if it has something to
    /// report even though the test passed.
    pub must_run_again: bool,
}

#[derive(Debug)]
pub struct LineResult {
    pub line: RunLine,
    /// `None` if the line did not run, or ran in the external shell.
    pub trace: Option<Trace>,
}

impl Outcome {
    /// The numbers of the lines worth starting early next time, the slowest first. Most tests have
    /// none: their lines are quick, or take about as long as each other.
    pub fn slow_lines(&self) -> Vec<usize> {
        let timed =
            |result: &LineResult| Some((result.trace.as_ref()?.elapsed, result.line.number));
        let mut times: Vec<_> = self.lines.iter().filter_map(timed).collect();
        times.sort_unstable_by(|a, b| b.cmp(a));
        let quickest = times.last().map_or(Duration::ZERO, |&(time, _)| time);
        let slow = times
            .iter()
            .take_while(|(time, _)| *time > quickest * 2 + NOTICEABLE);
        slow.map(|&(_, number)| number).collect()
    }
}

impl From<TestResult> for Outcome {
    fn from(result: TestResult) -> Self {
        Self {
            result,
            lines: Vec::new(),
            filtered_lines: 0,
            selection: None,
            must_run_again: false,
        }
    }
}

/// Runs tests, from any number of threads.
///
/// Called on a thread of a rayon pool, it lets the pool's idle threads take a test's independent
/// lines.
#[derive(Debug, Default)]
pub struct Executor {
    settings: Settings,
    warm: warm::Pool,
    pub usage: Usage,
    substitutions: SubstitutionCache,
}

impl Executor {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// Runs `test` as lit would. If `stop` is fired by an interrupt, the test counts as skipped.
    pub fn run(&self, test: &Test, options: &Options, stop: &Stop) -> Outcome {
        self.run_if_applicable(test, options, stop)
            .unwrap_or_else(|result| (*result).into())
    }

    fn run_if_applicable(
        &self,
        test: &Test,
        options: &Options,
        stop: &Stop,
    ) -> Result<Outcome, Box<TestResult>> {
        if let Some(reason) = &test.config.unsupported {
            return Err(TestResult::new(ResultCode::Unsupported, reason).into());
        }
        let script = read_script(test).map_err(unresolved)?;
        let expects_failure = applicability::check(test, &script)?;
        let mut outcome = if self.settings.no_execute && options.affected.is_none() {
            TestResult::new(ResultCode::Pass, "").into()
        } else {
            let lines = self
                .expand(test, &script)
                .map_err(|error| unresolved(log::expansion_error(&error)))?;
            let (lines, filtered_lines) = filter(lines, options);
            let selection = options.affected.map(|affected| {
                let start = Instant::now();
                let selection = affected.select(&Subject {
                    test,
                    lines: &lines,
                    expects_failure,
                    options,
                    executor: self,
                });
                stop.add_wait(start.elapsed());
                selection
            });
            let options = Options {
                selection: selection.as_ref(),
                ..*options
            };
            let retries = script.retries.unwrap_or(test.config.retries);
            let mut outcome = self.run_with_retries(test, lines, retries, &options, stop);
            if let Some(selection) = &selection {
                outcome.result.output += &selection.log(&outcome.lines);
            }
            Outcome {
                filtered_lines,
                selection,
                ..outcome
            }
        };
        match outcome.result.code {
            ResultCode::Pass if expects_failure => outcome.result.code = ResultCode::XPass,
            ResultCode::Fail if expects_failure => outcome.result.code = ResultCode::XFail,
            _ => {}
        }
        Ok(outcome)
    }

    /// The lines of `script` as `test` would run them. This has no side effects.
    pub fn expand(&self, test: &Test, script: &Script) -> Result<Vec<RunLine>, script::Error> {
        let config = &test.config;
        let lines = script.expand(&script::Context {
            source: &test.source_path(),
            temp_base: &test.temp_base(),
            substitutions: &self.substitutions.get(config),
            recursion_limit: config.recursive_expansion_limit,
            holds: &|condition| script::evaluate(condition, &config.features),
            preamble: &config.preamble,
            suite_tools: &config.side_by_side.extra,
        })?;
        if !config.per_test_coverage {
            return Ok(lines);
        }
        Ok(lines
            .into_iter()
            .enumerate()
            .map(|(index, line)| coverage::with_own_profile(test, index, &line))
            .collect())
    }

    /// Runs `lines` once, whatever the test requires or expects.
    pub fn run_lines(
        &self,
        test: &Test,
        lines: Vec<RunLine>,
        options: &Options,
        stop: &Stop,
    ) -> Outcome {
        let (lines, filtered_lines) = filter(lines, options);
        Outcome {
            filtered_lines,
            ..self.run_with_retries(test, lines, 0, options, stop)
        }
    }

    /// Finds the program that the command `name` runs in `test`.
    pub fn resolve(&self, test: &Test, name: impl AsRef<OsStr>) -> Option<Program> {
        self.programs(&test.config).resolve(
            name.as_ref(),
            &test.config.environment,
            &test.exec_dir(),
        )
    }

    fn run_with_retries(
        &self,
        test: &Test,
        lines: Vec<RunLine>,
        retries: u32,
        options: &Options,
        stop: &Stop,
    ) -> Outcome {
        let is_due = |index| !options.selection.is_some_and(|s| s.skips(index));
        let due = (0..lines.len()).filter(|&index| is_due(index));
        let due: Vec<_> = due.map(|index| lines[index].clone()).collect();
        let (result, traces) = if due.is_empty() && !lines.is_empty() {
            (TestResult::new(ResultCode::Unaffected, ""), Vec::new())
        } else if self.settings.no_execute && options.selection.is_some() {
            (TestResult::new(ResultCode::Pass, ""), Vec::new())
        } else {
            match Attempt::prepare(self, test, &due, options, stop) {
                Ok(attempt) => attempt.run_with_retries(retries),
                Err(result) => (*result, Vec::new()),
            }
        };
        let mut traces = traces.into_iter();
        let with_trace = |(index, line)| LineResult {
            line,
            trace: is_due(index).then(|| traces.next()?).flatten(),
        };
        Outcome {
            lines: lines.into_iter().enumerate().map(with_trace).collect(),
            ..result.into()
        }
    }

    fn programs<'a>(&'a self, config: &'a Config) -> Programs<'a> {
        Programs {
            aliases: &config.tools,
            in_process: &self.settings.in_process,
        }
    }
}

/// The lines that [`Options::filter`] accepts, and how many it turns down.
fn filter(mut lines: Vec<RunLine>, options: &Options) -> (Vec<RunLine>, usize) {
    let all = lines.len();
    lines.retain(|line| options.filter.is_none_or(|accepts| accepts(line)));
    let turned_down = all - lines.len();
    (lines, turned_down)
}

fn unresolved(message: String) -> Box<TestResult> {
    TestResult::new(ResultCode::Unresolved, message).into()
}

fn read_script(test: &Test) -> Result<Script, String> {
    let path = test.source_path();
    let source =
        fs::read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let script = Script::parse(&source).map_err(|error| error.message)?;
    if script.all(Keyword::Run).next().is_some() || !test.config.preamble.is_empty() {
        return Ok(script);
    }
    let is_utf16 = matches!(source[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let hint = if is_utf16 {
        "\nThe file is in UTF-16; save it as UTF-8."
    } else {
        ""
    };
    Err(format!("Test has no 'RUN:' line{hint}"))
}
