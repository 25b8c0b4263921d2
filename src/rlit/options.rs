//! The options of `rlit`, one row each, grouped as `--help` shows them.
//!
//! A row says how its option changes the settings. The changes are made in the order given, so a
//! later option overrides an earlier one, as in lit: `-q -a` is not `-a -q`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};
use rlit_gate::Modes;
use rlit_lit::Level;
use rlit_lit::options::{Options, Order, Shown, Verbosity};
use rlit_lit::result::ResultCode as Code;

use super::values::{NON_NEGATIVE, PATH, POSITIVE, POSITIVE_OR_ALL, REGEX, SECONDS, TEXT};

/// All that a command line asks for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub run: Options,
    pub modes: Modes,
    pub print_cmake_launcher: bool,
    pub install_help: Option<PathBuf>,
}

/// What one use of an option does.
type Change = Arc<dyn Fn(&mut Request) + Send + Sync>;

/// The whole command line, for parsing, completions and the manual page.
pub fn command() -> Command {
    let groups = [
        ("Options", general()),
        ("Output", output()),
        ("Reports", reports()),
        ("Execution", execution()),
        ("Selection", selection()),
        ("Inspection", inspection()),
        ("Back-end changes", modes()),
        ("Installation", installation()),
    ];
    let paths = option("paths", "TEST_PATH", PATH, |r, path| r.run.paths.push(path))
        .help(
            "Tests, or folders to search for them. `@FILE` reads arguments from a file, one a line",
        )
        .long(None)
        .required_unless_present_any(["print-cmake-launcher", "install-help"]);
    let with_heading =
        |(heading, rows): (_, Vec<Arg>)| rows.into_iter().map(move |row| row.help_heading(heading));
    Command::new("rlit")
        .about("Runs lit test suites, and shows what a change to a compiler did to them")
        .version(env!("CARGO_PKG_VERSION"))
        .arg(paths)
        .args(groups.into_iter().flat_map(with_heading))
        .group(ArgGroup::new("linting").args(["lint", "gate", "review"]))
}

impl Request {
    /// Builds a request by applying the options in `matches`, in command-line order.
    pub fn new(command: &Command, matches: &ArgMatches) -> Self {
        let mut changes = Vec::new();
        for id in command.get_arguments().map(|arg| arg.get_id().as_str()) {
            if let Ok(Some(uses)) = matches.try_get_many::<Change>(id) {
                changes.extend(matches.indices_of(id).into_iter().flatten().zip(uses));
            }
        }
        changes.sort_by_key(|&(place, _)| place);
        let mut request = Self::default();
        for (_, change) in changes {
            change(&mut request);
        }
        request
    }
}

/// An option with a value.
fn option<Parser: TypedValueParser>(
    long: &'static str,
    value_name: &'static str,
    parser: Parser,
    set: fn(&mut Request, Parser::Value),
) -> Arg {
    let change = move |value: Parser::Value| -> Change { Arc::new(move |r| set(r, value.clone())) };
    let arg = Arg::new(long).long(long).value_name(value_name);
    arg.action(ArgAction::Append)
        .value_parser(parser.map(change))
}

/// An option with no value.
fn flag(long: &'static str, set: fn(&mut Request)) -> Arg {
    let parser = TEXT.map(move |_| -> Change { Arc::new(set) });
    let arg = Arg::new(long)
        .long(long)
        .num_args(0)
        .default_missing_value("");
    arg.action(ArgAction::Append).value_parser(parser)
}

/// A parser that takes one of the given words.
fn one_of<T: Copy + Send + Sync>(
    words: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    let names = PossibleValuesParser::new(words.iter().map(|row| row.0));
    names.map(|name| {
        words
            .iter()
            .find(|row| row.0 == name)
            .map_or(words[0].1, |row| row.1)
    })
}

#[rustfmt::skip]
fn general() -> Vec<Arg> {
    vec![
        option("workers", "N", POSITIVE, |r, n| r.run.workers = Some(n))
            .short('j').alias("threads")
            .help("How many tests run at once [default: the number of usable cores]"),
        option("param", "NAME=VALUE", TEXT, |r, text| r.run.add_param(&text))
            .short('D')
            .help("A parameter for Python configs; for lit.toml, the program that a tool name means"),
        option("config-prefix", "NAME", TEXT, |r, name| r.run.config_prefix = Some(name))
            .help("Look for NAME.toml, NAME.cfg.py and so on [default: lit]"),
        option("build", "FOLDER", PATH, |r, folder| r.run.build = Some(folder))
            .help("The build to use for tests that are named by their source paths [default: the only one nearby]"),
        option("lit", "PATH", PATH, |r, path| r.run.lit = Some(path))
            .help("The lit package for Python configs: a `lit` or `llvm-lit` script, or its folder"),
        option("python", "PROGRAM", PATH, |r, path| r.run.python = Some(path))
            .help("The interpreter for Python configs [default: python3]"),
    ]
}

const SHOWN: &[(&str, Shown)] = &[
    ("off", Shown::Off),
    ("failed", Shown::Failed),
    ("failed-or-flaky", Shown::FailedOrFlaky),
    ("all", Shown::All),
];

const LEVELS: &[(&str, Level)] = &[
    ("error", Level::Error),
    ("warning", Level::Warning),
    ("note", Level::Note),
];

fn show_results(request: &mut Request, shown: Shown) {
    let Verbosity { results, logs, .. } = &mut request.run.verbosity;
    (*results, *logs) = (shown, shown.min(*logs));
}

fn show_logs(request: &mut Request, shown: Shown) {
    let Verbosity { results, logs, .. } = &mut request.run.verbosity;
    (*logs, *results) = (shown, shown.max(*results));
}

fn be_succinct(request: &mut Request) {
    show_results(request, Shown::Failed);
    request.run.verbosity.progress_bar = Some(true);
}

fn be_quiet(request: &mut Request) {
    let verbosity = &mut request.run.verbosity;
    (verbosity.results, verbosity.logs) = (Shown::Failed, Shown::Off);
    (verbosity.diagnostics, verbosity.terse_summary) = (Level::Error, true);
    verbosity.progress_bar.get_or_insert(false);
    verbosity.quiet = true;
}

#[rustfmt::skip]
fn output() -> Vec<Arg> {
    vec![
        flag("quiet", be_quiet).short('q').help("Print only failures, errors and a terse summary"),
        flag("succinct", be_succinct).short('s').help("Print only failures, and a progress bar"),
        flag("verbose", |r| show_logs(r, Shown::Failed)).short('v').alias("echo-all-commands")
            .help("Print the logs of failed tests"),
        flag("show-all", |r| show_logs(r, Shown::All)).short('a')
            .help("Print the logs of all tests"),
        option("test-output", "LEVEL", one_of(SHOWN), show_logs)
            .help("Whose logs to print [default: off]"),
        option("print-result-after", "LEVEL", one_of(SHOWN), show_results)
            .help("Whose result lines to print [default: all]"),
        option("diagnostic-level", "LEVEL", one_of(LEVELS), |r, l| r.run.verbosity.diagnostics = l)
            .help("Which diagnostics to print [default: note]"),
        flag("terse-summary", |r| r.run.verbosity.terse_summary = true)
            .help("Count only failures in the summary"),
        flag("no-terse-summary", |r| r.run.verbosity.terse_summary = false)
            .help("Print the whole summary"),
        flag("progress-bar", |r| r.run.verbosity.progress_bar = Some(true))
            .help("Show a progress bar, even off a terminal"),
        flag("no-progress-bar", |r| r.run.verbosity.progress_bar = Some(false))
            .help("Show no progress bar"),
        flag("show-excluded", |r| r.run.verbosity.listed.push(Code::Excluded))
            .help("List excluded tests"),
        flag("show-skipped", |r| r.run.verbosity.listed.push(Code::Skipped))
            .help("List skipped tests"),
        flag("show-unsupported", |r| r.run.verbosity.listed.push(Code::Unsupported))
            .help("List unsupported tests"),
        flag("show-unaffected", |r| r.run.verbosity.listed.push(Code::Unaffected))
            .help("List the tests that --affected skipped"),
        flag("show-pass", |r| r.run.verbosity.listed.push(Code::Pass))
            .help("List passed tests"),
        flag("show-flakypass", |r| r.run.verbosity.listed.push(Code::FlakyPass))
            .help("List tests that passed on a retry"),
        flag("show-fixed", |r| r.run.verbosity.listed.push(Code::Fixed))
            .help("List tests that passed after an update"),
        flag("show-xfail", |r| r.run.verbosity.listed.push(Code::XFail))
            .help("List tests that failed as expected"),
        flag("relative-paths", |r| r.run.relative_paths = true).short('r')
            .help("List tests by their paths from the current folder"),
        option("min-output-interval", "SECONDS", SECONDS, |r, t| r.run.min_output_interval = Some(t))
            .help("Redraw the progress bar at most this often [default: 0.1]"),
        option("slow-after", "SECONDS", SECONDS, |r, time| r.run.slow_after = Some(time))
            .help("Name a test each time it has run this much longer; 0 never does [default: 30]"),
        option("time-tests", "N", POSITIVE_OR_ALL, |r, n| r.run.time_tests = Some(n))
            .num_args(0..=1).require_equals(true).default_missing_value("20")
            .help("Print the N slowest tests, or `all`, and a histogram of times [default N: 20]"),
        flag("time-tools", |r| r.run.time_tools = true)
            .help("Print each tool's runs and time, and whether it was warm or why not"),
    ]
}

#[rustfmt::skip]
fn reports() -> Vec<Arg> {
    vec![
        option("output", "PATH", PATH, |r, path| r.run.reports.json = Some(path)).short('o')
            .help("Write the results as JSON"),
        option("xunit-xml-output", "PATH", PATH, |r, path| r.run.reports.xunit = Some(path))
            .help("Write the results as JUnit XML"),
        option("resultdb-output", "PATH", PATH, |r, path| r.run.reports.resultdb = Some(path))
            .help("Write the results as JSON for LUCI's ResultDB"),
        option("time-trace-output", "PATH", PATH, |r, path| r.run.reports.time_trace = Some(path))
            .help("Write a trace of the run for Chrome's or Perfetto's viewer"),
        flag("report-failures-only", |r| r.run.reports.failures_only = true)
            .help("Put only failures in these files"),
        flag("use-unique-output-file-name", |r| r.run.reports.unique_names = true)
            .help("Add a unique part to each file's name, so that none is overwritten"),
    ]
}

#[rustfmt::skip]
fn execution() -> Vec<Arg> {
    vec![
        option("path", "FOLDER", PATH, |r, folder| r.run.execution.path.push(folder))
            .help("Put a folder at the front of the tests' PATH"),
        option("pass-env", "NAME", TEXT, |r, name| r.run.execution.pass_env.push(name))
            .help("Let this environment variable reach the tests; may be repeated"),
        option("exec-root", "FOLDER", PATH, |r, folder| r.run.execution.exec_root = Some(folder))
            .help("Run tests and write their files under this folder, not where their suites say"),
        option("timeout", "SECONDS", NON_NEGATIVE, |r, n| r.run.execution.timeout = Some(n))
            .help("The time limit for each test, over the suite's own; 0 is none"),
        option("max-retries-per-test", "N", POSITIVE, |r, n| r.run.execution.max_retries_per_test = Some(n))
            .help("How often to run a failed test again, where neither it nor its suite says"),
        option("max-failures", "N", POSITIVE, |r, n| r.run.execution.max_failures = Some(n))
            .help("Stop after this many failures"),
        option("max-time", "SECONDS", POSITIVE, |r, n| r.run.execution.max_time = Some(n))
            .help("Stop after this long"),
        flag("affected", |r| r.run.execution.affected = true)
            .help("Skip the RUN lines that passed before and whose result can't have changed"),
        flag("no-warm", |r| r.run.execution.no_warm = true)
            .help("Start every tool afresh; fork none from a warm process"),
        flag("no-side-by-side", |r| r.run.execution.no_side_by_side = true)
            .help("Run each test's RUN lines one after another, even independent ones"),
        flag("external-filecheck", |r| r.run.execution.external_filecheck = true)
            .help("Run the suite's own FileCheck program, not the one inside rlit"),
        flag("no-execute", |r| r.run.execution.no_execute = true)
            .help("Run no command, and count each supported test as passed"),
        flag("update-tests", |r| r.run.execution.update_tests = true)
            .help("Bring failing tests up to date with what the tools print, where that is possible"),
        flag("ignore-fail", |r| r.run.execution.ignore_fail = true)
            .help("Exit with status 0 even if tests fail"),
        flag("per-test-coverage", |r| r.run.execution.per_test_coverage = true)
            .help("Give each RUN line an LLVM_PROFILE_FILE of its own"),
        flag("skip-test-time-recording", |r| r.run.execution.skip_test_time_recording = true)
            .conflicts_with("time-tests")
            .help("Don't update .lit_test_times.txt"),
        flag("gtest-sharding", |r| r.run.execution.no_gtest_sharding = false)
            .help("Split each GoogleTest program into shards (the default)"),
        flag("no-gtest-sharding", |r| r.run.execution.no_gtest_sharding = true)
            .help("Run each GoogleTest program as one test"),
        flag("vg", |r| r.run.execution.vg = true).help("Run tests under valgrind"),
        flag("vg-leak", |r| r.run.execution.vg_leak = true).help("Have valgrind check for leaks"),
        option("vg-arg", "ARG", TEXT, |r, word| r.run.execution.vg_arg.push(word))
            .allow_hyphen_values(true)
            .help("An argument for valgrind"),
    ]
}

const ORDERS: &[(&str, Order)] = &[
    ("lexical", Order::Lexical),
    ("random", Order::Random),
    ("smart", Order::Smart),
];

#[rustfmt::skip]
fn selection() -> Vec<Arg> {
    vec![
        option("filter", "REGEX", REGEX, |r, re| r.run.selection.filter = Some(re))
            .help("Run only tests whose names match, in any case"),
        option("filter-out", "REGEX", REGEX, |r, re| r.run.selection.filter_out = Some(re))
            .help("Run no test whose name matches, in any case"),
        flag("filter-failed", |r| r.run.selection.filter_failed = true)
            .help("Run only tests that failed when they last ran"),
        flag("allow-empty-runs", |r| r.run.selection.allow_empty_runs = true)
            .help("Succeed if the filters leave no test, or if some paths do not exist"),
        option("max-tests", "N", POSITIVE, |r, n| r.run.selection.max_tests = Some(n))
            .help("Run only the first N tests"),
        option("order", "ORDER", one_of(ORDERS), |r, order| r.run.selection.order = order)
            .help("The order in which tests start [default: smart, which is last time's failures, then the longest]"),
        flag("shuffle", |r| r.run.selection.order = Order::Random)
            .help("The same as --order=random"),
        // lit takes this too, and does nothing: failed tests come first by default.
        flag("incremental", |_| {}).short('i').hide(true),
        option("num-shards", "M", POSITIVE, |r, n| r.run.selection.num_shards = Some(n))
            .help("Split the tests into this many shards"),
        option("run-shard", "N", POSITIVE, |r, n| r.run.selection.run_shard = Some(n))
            .help("Run this shard, counting from 1"),
        // Creating this file tells Bazel that the runner can shard.
        option("shard-status-file", "PATH", PATH, |r, path| r.run.selection.shard_status_file = Some(path))
            .hide(true),
        option("xfail", "LIST", TEXT, |r, list| r.run.selection.xfail = Some(list))
            .help("Expect these tests to fail: names or paths in the suite, between semicolons"),
        option("xfail-not", "LIST", TEXT, |r, list| r.run.selection.xfail_not = Some(list))
            .help("Expect these tests to pass, whatever else says"),
        flag("exclude-xfail", |r| r.run.selection.exclude_xfail = true)
            .help("Don't run tests that are expected to fail"),
        option("unsupported", "LIST", TEXT, |r, list| r.run.selection.unsupported = Some(list))
            .help("Count these tests as unsupported"),
        option("unsupported-not", "LIST", TEXT, |r, list| r.run.selection.unsupported_not = Some(list))
            .help("Ignore the UNSUPPORTED lines of these tests"),
    ]
}

#[rustfmt::skip]
fn inspection() -> Vec<Arg> {
    vec![
        flag("show-suites", |r| r.run.show_suites = true)
            .help("List the suites found, and run nothing"),
        flag("show-tests", |r| r.run.show_tests = true)
            .help("List the tests found, and run nothing"),
        flag("show-used-features", |r| r.run.show_used_features = true)
            .help("List the features in REQUIRES, UNSUPPORTED and XFAIL lines, and run nothing"),
        flag("debug", |r| r.run.debug = true).help("Trace the loading of Python configs"),
    ]
}

#[rustfmt::skip]
fn modes() -> Vec<Arg> {
    vec![
        option("prefix", "PREFIX", TEXT, |r, prefix| r.modes.prefixes.push(prefix))
            .value_delimiter(',').conflicts_with("linting")
            .help("Run only the RUN lines that use this FileCheck prefix; may be repeated"),
        option("function", "NAME", TEXT, |r, name| r.modes.functions.push(name)).requires("update-tests")
            .help("With --update-tests: regenerate only this function's checks; may be repeated"),
        flag("diff", |r| r.modes.diff = true).requires("update-tests")
            .help("With --update-tests: print the update as a unified diff, and write nothing"),
        flag("watch", |r| r.modes.watch = true).conflicts_with("lint")
            .help("Stay, and run a test again when it or a tool that it uses changes"),
        flag("lint", |r| r.modes.lint = true).conflicts_with_all(["update-tests", "report-dir"])
            .help("Run nothing, and look for checks that check less than they seem to"),
        flag("exact", |r| r.modes.exact = true).conflicts_with_all(["lint", "no-execute"])
            .help("Fail a generated test unless its checks say exactly what the compiler prints"),
        flag("emulate", |r| r.modes.emulate = true).conflicts_with_all(["lint", "review", "no-execute"])
            .help("Also run each function of a generated AMDGPU test in an emulator, and fail on wrong code"),
        flag("gate", |r| r.modes.gate = true)
            .conflicts_with_all(["update-tests", "no-execute", "ignore-fail", "watch"])
            .help("For CI: as --exact, and also fail on wrong code, on lint findings and on an incomplete run"),
        flag("review", |r| r.modes.review = true).requires("base")
            .conflicts_with_all(["update-tests", "exact", "watch", "no-digest"])
            .help("Run nothing, and show what the checks say has changed since --base"),
        option("base", "REVISION", TEXT, |r, revision| r.modes.base = Some(revision))
            .requires("linting")
            .help("Count only lint findings that are new since this git revision, and fail on lost checks"),
        option("report-dir", "FOLDER", PATH, |r, folder| r.modes.report_dir = Some(folder))
            .help("Write junit.xml, report.json, summary.md and report.html to this folder"),
        flag("no-digest", |r| r.modes.no_digest = true)
            .help("Print no digest of the failures after the summary"),
    ]
}

#[rustfmt::skip]
fn installation() -> Vec<Arg> {
    vec![
        option("install-help", "FOLDER", PATH, |r, folder| r.install_help = Some(folder))
            .help("Write man pages and shell completions for all four programs under a folder such as ~/.local/share"),
        flag("print-cmake-launcher", |r| r.print_cmake_launcher = true)
            .help("Print a script to use as CMake's LLVM_EXTERNAL_LIT"),
    ]
}
