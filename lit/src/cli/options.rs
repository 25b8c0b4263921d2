//! The options, grouped as `--help` shows them. Their defaults are those of `Default`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use fancy_regex::Regex;
use serde::Serialize;

use super::values::{self, Checked};
use super::verbosity::Verbosity;
use crate::Error;

#[derive(Args, Clone, Debug, Default)]
#[command(args_override_self = true)]
pub struct Options {
    /// Tests, or folders to search for them. `@FILE` reads arguments from a file, one a line
    #[arg(
        value_name = "TEST_PATH",
        required_unless_present = "print_cmake_launcher"
    )]
    pub paths: Vec<PathBuf>,
    /// How many tests run at once [default: the number of usable cores]
    #[arg(short = 'j', long, alias = "threads", value_name = "N")]
    #[arg(value_parser = Checked(values::positive))]
    pub workers: Option<u32>,
    /// A parameter for Python configs; for lit.toml, the program that a tool name means
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    #[arg(value_parser = Checked(values::parameter))]
    pub params: Vec<(String, String)>,
    /// Look for NAME.toml, NAME.cfg.py and so on [default: lit]
    #[arg(long, value_name = "NAME")]
    pub config_prefix: Option<String>,
    /// The lit package for Python configs: a `lit` or `llvm-lit` script, or the folder it is in
    #[arg(long, value_name = "PATH")]
    pub lit: Option<PathBuf>,
    /// The interpreter for Python configs [default: python3]
    #[arg(long, value_name = "PROGRAM")]
    pub python: Option<PathBuf>,

    #[command(flatten)]
    pub verbosity: Verbosity,
    /// List tests by their paths from the current folder
    #[arg(short, long, help_heading = "Output")]
    pub relative_paths: bool,
    /// Redraw the progress bar at most this often [default: 0.1]
    #[arg(long, value_name = "SECONDS", help_heading = "Output")]
    #[arg(value_parser = Checked(values::seconds))]
    pub min_output_interval: Option<Duration>,
    /// Name a test each time it has run this much longer; 0 never does [default: 30]
    #[arg(long, value_name = "SECONDS", help_heading = "Output")]
    #[arg(value_parser = Checked(values::seconds))]
    pub slow_after: Option<Duration>,
    /// Print the N slowest tests, or `all`, and a histogram of times [default N: 20]
    #[arg(long, value_name = "N", help_heading = "Output")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "20")]
    #[arg(value_parser = Checked(values::positive_or_all))]
    pub time_tests: Option<u32>,

    #[command(flatten)]
    pub reports: Reports,
    #[command(flatten)]
    pub execution: Execution,
    #[command(flatten)]
    pub selection: Selection,

    /// List the suites found, and run nothing
    #[arg(long, help_heading = "Inspection")]
    pub show_suites: bool,
    /// List the tests found, and run nothing
    #[arg(long, help_heading = "Inspection")]
    pub show_tests: bool,
    /// List the features in REQUIRES, UNSUPPORTED and XFAIL lines, and run nothing
    #[arg(long, help_heading = "Inspection")]
    pub show_used_features: bool,
    /// Trace the loading of Python configs
    #[arg(long, help_heading = "Inspection")]
    pub debug: bool,
    /// Print a script to use as CMake's LLVM_EXTERNAL_LIT
    #[arg(long, help_heading = "Inspection")]
    pub print_cmake_launcher: bool,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reports")]
pub struct Reports {
    /// Write the results as JSON
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    pub json: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long = "xunit-xml-output", value_name = "PATH")]
    pub xunit: Option<PathBuf>,
    /// Write the results as JSON for LUCI's ResultDB
    #[arg(long = "resultdb-output", value_name = "PATH")]
    pub resultdb: Option<PathBuf>,
    /// Write a trace of the run for Chrome's or Perfetto's viewer
    #[arg(long = "time-trace-output", value_name = "PATH")]
    pub time_trace: Option<PathBuf>,
    /// Put only failures in these files
    #[arg(long = "report-failures-only")]
    pub failures_only: bool,
    /// Add a unique part to each file's name, so that none is overwritten
    #[arg(long = "use-unique-output-file-name")]
    pub unique_names: bool,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Execution")]
pub struct Execution {
    /// Put a folder at the front of the tests' PATH
    #[arg(long, value_name = "FOLDER")]
    pub path: Vec<PathBuf>,
    /// Run tests and write their files under this folder, not where their suites say
    #[arg(long, value_name = "FOLDER")]
    pub exec_root: Option<PathBuf>,
    /// The time limit for each test, over the suite's own; 0 is none
    #[arg(long, value_name = "SECONDS", value_parser = Checked(values::non_negative))]
    pub timeout: Option<u32>,
    /// How often to run a failed test again, where neither it nor its suite says
    #[arg(long, value_name = "N", value_parser = Checked(values::positive))]
    pub max_retries_per_test: Option<u32>,
    /// Stop after this many failures
    #[arg(long, value_name = "N", value_parser = Checked(values::positive))]
    pub max_failures: Option<u32>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = Checked(values::positive))]
    pub max_time: Option<u32>,
    /// Start every tool afresh; fork none from a warm process
    #[arg(long)]
    pub no_warm: bool,
    /// Run each test's RUN lines one after another, even independent ones
    #[arg(long)]
    pub no_side_by_side: bool,
    /// Run the suite's own FileCheck program, not the one inside rlit
    #[arg(long)]
    pub external_filecheck: bool,
    /// Run no command, and count each supported test as passed
    #[arg(long)]
    pub no_execute: bool,
    /// Bring failing tests up to date with what the tools print, where that is possible
    #[arg(long)]
    pub update_tests: bool,
    /// Exit with status 0 even if tests fail
    #[arg(long)]
    pub ignore_fail: bool,
    /// Give each RUN line an LLVM_PROFILE_FILE of its own
    #[arg(long)]
    pub per_test_coverage: bool,
    /// Don't update .lit_test_times.txt
    #[arg(long, conflicts_with = "time_tests")]
    pub skip_test_time_recording: bool,
    /// Split each GoogleTest program into shards (the default)
    #[arg(long, overrides_with = "no_gtest_sharding")]
    pub gtest_sharding: bool,
    /// Run each GoogleTest program as one test
    #[arg(long)]
    pub no_gtest_sharding: bool,
    /// Run tests under valgrind
    #[arg(long)]
    pub vg: bool,
    /// Have valgrind check for leaks
    #[arg(long)]
    pub vg_leak: bool,
    /// An argument for valgrind
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub vg_arg: Vec<String>,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Run only tests whose names match, in any case
    #[arg(long, value_name = "REGEX", value_parser = Checked(values::case_insensitive_regex))]
    pub filter: Option<Regex>,
    /// Run no test whose name matches, in any case
    #[arg(long, value_name = "REGEX", value_parser = Checked(values::case_insensitive_regex))]
    pub filter_out: Option<Regex>,
    /// Run only tests that failed when they last ran
    #[arg(long)]
    pub filter_failed: bool,
    /// Succeed if the filters leave no test, or if some paths do not exist
    #[arg(long)]
    pub allow_empty_runs: bool,
    /// Run only the first N tests
    #[arg(long, value_name = "N", value_parser = Checked(values::positive))]
    pub max_tests: Option<u32>,
    /// The order in which tests start
    #[arg(long, value_enum, default_value_t)]
    pub order: Order,
    /// The same as --order=random
    #[arg(long, overrides_with = "order")]
    pub shuffle: bool,
    /// Does nothing: failed tests come first by default
    #[arg(short, long, hide = true)]
    pub incremental: bool,
    /// Split the tests into this many shards
    #[arg(long, value_name = "M", value_parser = Checked(values::positive))]
    pub num_shards: Option<u32>,
    /// Run this shard, counting from 1
    #[arg(long, value_name = "N", value_parser = Checked(values::positive))]
    pub run_shard: Option<u32>,
    /// Create this file, which tells Bazel that the runner can shard
    #[arg(long, value_name = "PATH", hide = true)]
    pub shard_status_file: Option<PathBuf>,
    /// Expect these tests to fail: names or paths in the suite, between semicolons
    #[arg(long, value_name = "LIST")]
    pub xfail: Option<String>,
    /// Expect these tests to pass, whatever else says
    #[arg(long, value_name = "LIST")]
    pub xfail_not: Option<String>,
    /// Don't run tests that are expected to fail
    #[arg(long)]
    pub exclude_xfail: bool,
    /// Count these tests as unsupported
    #[arg(long, value_name = "LIST")]
    pub unsupported: Option<String>,
    /// Ignore the UNSUPPORTED lines of these tests
    #[arg(long, value_name = "LIST")]
    pub unsupported_not: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// By name
    Lexical,
    /// Different each time
    Random,
    /// Last time's failures, then the longest
    #[default]
    Smart,
}

impl Options {
    /// How many tests run at once.
    pub fn workers(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.workers.map_or_else(cores, |workers| workers as usize)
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
    pub fn order(&self) -> Order {
        if self.shuffle {
            Order::Random
        } else {
            self.order
        }
    }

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
