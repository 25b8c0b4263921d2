//! What a run is asked to do. Each field stands for the command-line option of that name.

use std::path::PathBuf;
use std::time::Duration;

use fancy_regex::Regex;
use serde::Serialize;

use crate::error::{Error, Level};
use crate::result::{ResultCode, TestResult};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Tests, or folders to search for them.
    pub paths: Vec<PathBuf>,
    pub workers: Option<u32>,
    /// The name and value of each `-D`.
    pub params: Vec<(String, String)>,
    pub config_prefix: Option<String>,
    pub build: Option<PathBuf>,
    pub lit: Option<PathBuf>,
    pub python: Option<PathBuf>,
    pub debug: bool,
    pub verbosity: Verbosity,
    pub relative_paths: bool,
    pub min_output_interval: Option<Duration>,
    pub slow_after: Option<Duration>,
    /// How many of the slowest tests to print.
    pub time_tests: Option<u32>,
    pub time_tools: bool,
    pub reports: Reports,
    pub execution: Execution,
    pub selection: Selection,
    pub show_suites: bool,
    pub show_tests: bool,
    pub show_used_features: bool,
}

/// How much to print.
#[derive(Clone, Debug)]
pub struct Verbosity {
    /// The tests that get a result line. These include all that `logs` selects.
    pub results: Shown,
    /// The tests whose log follows that line.
    pub logs: Shown,
    pub diagnostics: Level,
    pub terse_summary: bool,
    /// Whether to show a progress bar. By default there is one on a terminal and none elsewhere.
    pub progress_bar: Option<bool>,
    /// Codes whose tests the summary lists although they are no failures.
    pub listed: Vec<ResultCode>,
    /// Whether `-q` was given.
    pub quiet: bool,
}

/// Which results to show. Each variant includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shown {
    Off,
    Failed,
    FailedOrFlaky,
    All,
}

/// The report files to write.
#[derive(Clone, Debug, Default)]
pub struct Reports {
    pub json: Option<PathBuf>,
    pub xunit: Option<PathBuf>,
    pub resultdb: Option<PathBuf>,
    pub time_trace: Option<PathBuf>,
    pub failures_only: bool,
    pub unique_names: bool,
}

/// How to run the tests.
#[derive(Clone, Debug, Default)]
pub struct Execution {
    pub path: Vec<PathBuf>,
    pub pass_env: Vec<String>,
    pub exec_root: Option<PathBuf>,
    /// In seconds; 0 is none.
    pub timeout: Option<u32>,
    pub max_retries_per_test: Option<u32>,
    pub max_failures: Option<u32>,
    /// In seconds.
    pub max_time: Option<u32>,
    pub affected: bool,
    pub no_warm: bool,
    pub no_side_by_side: bool,
    pub external_filecheck: bool,
    pub no_execute: bool,
    pub update_tests: bool,
    pub ignore_fail: bool,
    pub per_test_coverage: bool,
    pub skip_test_time_recording: bool,
    pub no_gtest_sharding: bool,
    pub vg: bool,
    pub vg_leak: bool,
    pub vg_arg: Vec<String>,
}

/// Which tests to run, and in what order.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub filter: Option<Regex>,
    pub filter_out: Option<Regex>,
    pub filter_failed: bool,
    pub allow_empty_runs: bool,
    pub max_tests: Option<u32>,
    pub order: Order,
    pub num_shards: Option<u32>,
    /// Counts from 1.
    pub run_shard: Option<u32>,
    pub shard_status_file: Option<PathBuf>,
    /// Names of tests, or their paths in the suite, separated by semicolons. The other lists here
    /// have the same form.
    pub xfail: Option<String>,
    pub xfail_not: Option<String>,
    pub exclude_xfail: bool,
    pub unsupported: Option<String>,
    pub unsupported_not: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// By name.
    Lexical,
    Random,
    /// Last time's failures, then the longest.
    #[default]
    Smart,
}

impl Default for Verbosity {
    fn default() -> Self {
        Self {
            results: Shown::All,
            logs: Shown::Off,
            diagnostics: Level::Note,
            terse_summary: false,
            progress_bar: None,
            listed: Vec::new(),
            quiet: false,
        }
    }
}

impl Shown {
    pub fn includes(self, result: &TestResult) -> bool {
        self >= match (result.code.is_failure(), result.attempts) {
            (true, _) => Self::Failed,
            (false, 2..) => Self::FailedOrFlaky,
            (false, _) => Self::All,
        }
    }
}

impl Options {
    /// How many tests run at once: as many as were asked for, if the system's limits allow it.
    pub fn workers(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        crate::limits::usable_workers(self.workers.map_or_else(cores, |workers| workers as usize))
    }

    /// Adds a parameter: `NAME=VALUE`, or `NAME` for an empty value.
    pub fn add_param(&mut self, text: &str) {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        self.params.push((name.to_owned(), value.to_owned()));
    }

    /// The last value that `-D` gave to `name`.
    pub fn param(&self, name: &str) -> Option<&str> {
        let (_, value) = self.params.iter().rfind(|(given, _)| given == name)?;
        Some(value)
    }
}

impl Execution {
    /// The words that go before each command to run it under valgrind; none without `--vg`.
    pub fn valgrind(&self) -> Vec<String> {
        if !self.vg {
            return Vec::new();
        }
        let leaks = if self.vg_leak { "full" } else { "no" };
        let command = format!(
            "valgrind -q --run-libc-freeres=no --tool=memcheck --trace-children=yes \
             --error-exitcode=123 --leak-check={leaks}"
        );
        let words = command.split(' ').map(str::to_owned);
        words.chain(self.vg_arg.iter().cloned()).collect()
    }
}

impl Selection {
    /// The shard to run, counting from 1, and how many there are.
    pub fn shard(&self) -> Result<Option<(usize, usize)>, Error> {
        let problem = match (self.run_shard, self.num_shards) {
            (None, None) => return Ok(None),
            (Some(run), Some(all)) if run <= all => return Ok(Some((run as usize, all as usize))),
            (Some(_), Some(_)) => "--run-shard must be between 1 and --num-shards (inclusive)",
            _ => "--num-shards and --run-shard must be used together",
        };
        Err(Error::Usage(problem.into()))
    }
}
