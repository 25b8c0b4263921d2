//! The options that say how much to print.
//!
//! They overlap, and a later one overrides an earlier one (`-q -a` is not `-a -q`), so they are
//! replayed in the order given and not derived field by field.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueEnum};

use crate::error::Level;
use crate::result::{ResultCode, TestResult};

/// A class of results, each wider than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Shown {
    Off,
    Failed,
    FailedOrFlaky,
    All,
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

#[derive(Clone, Debug)]
pub struct Verbosity {
    /// The tests that get a result line. Never narrower than `logs`.
    pub results: Shown,
    /// The tests whose log follows that line.
    pub logs: Shown,
    pub diagnostics: Level,
    pub terse_summary: bool,
    /// Unless given, there is a bar on a terminal and none elsewhere.
    pub progress_bar: Option<bool>,
    /// Codes whose tests the summary lists although they are no failures.
    pub listed: Vec<ResultCode>,
    /// Whether `-q` was given.
    pub quiet: bool,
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

/// What one option does.
#[derive(Clone)]
enum Change {
    Results(Shown),
    Logs(Shown),
    Diagnostics(Level),
    TerseSummary(bool),
    ProgressBar(bool),
    List(ResultCode),
    Succinct,
    Quiet,
}

impl Verbosity {
    fn apply(&mut self, change: &Change) {
        match *change {
            Change::Results(shown) => (self.results, self.logs) = (shown, self.logs.min(shown)),
            Change::Logs(shown) => (self.logs, self.results) = (shown, self.results.max(shown)),
            Change::Diagnostics(level) => self.diagnostics = level,
            Change::TerseSummary(terse) => self.terse_summary = terse,
            Change::ProgressBar(wanted) => self.progress_bar = Some(wanted),
            Change::List(ref code) => self.listed.push(code.clone()),
            Change::Succinct => {
                self.apply(&Change::Results(Shown::Failed));
                self.progress_bar = Some(true);
            }
            Change::Quiet => {
                (self.results, self.logs) = (Shown::Failed, Shown::Off);
                (self.diagnostics, self.terse_summary) = (Level::Error, true);
                self.progress_bar.get_or_insert(false);
                self.quiet = true;
            }
        }
    }
}

fn flag(long: &'static str, change: Change, help: &'static str) -> Arg {
    let parser = move |_: &str| Ok::<_, String>(change.clone());
    let arg = Arg::new(long).num_args(0).default_missing_value("");
    arg.long(long).help(help).value_parser(parser)
}

fn choice<T>(long: &'static str, change: fn(T) -> Change, help: &'static str) -> Arg
where
    T: ValueEnum + Send + Sync + 'static,
{
    use clap::builder::{EnumValueParser, TypedValueParser};
    let parser = EnumValueParser::<T>::new().map(change);
    let arg = Arg::new(long).long(long).value_name("LEVEL");
    arg.help(help).value_parser(parser)
}

#[rustfmt::skip]
fn args() -> impl Iterator<Item = Arg> {
    use {Change::*, ResultCode as Code};
    [
        flag("quiet", Quiet, "Print only failures, errors and a terse summary").short('q'),
        flag("succinct", Succinct, "Print only failures, and a progress bar").short('s'),
        flag("verbose", Logs(Shown::Failed), "Print the logs of failed tests")
            .short('v').alias("echo-all-commands"),
        flag("show-all", Logs(Shown::All), "Print the logs of all tests").short('a'),
        choice("test-output", Logs, "Whose logs to print [default: off]"),
        choice("print-result-after", Results, "Whose result lines to print [default: all]"),
        choice("diagnostic-level", Diagnostics, "Which diagnostics to print [default: note]"),
        flag("terse-summary", TerseSummary(true), "Count only failures in the summary"),
        flag("no-terse-summary", TerseSummary(false), "Print the whole summary"),
        flag("progress-bar", ProgressBar(true), "Show a progress bar, even off a terminal"),
        flag("no-progress-bar", ProgressBar(false), "Show no progress bar"),
        flag("show-excluded", List(Code::Excluded), "List excluded tests"),
        flag("show-skipped", List(Code::Skipped), "List skipped tests"),
        flag("show-unsupported", List(Code::Unsupported), "List unsupported tests"),
        flag("show-pass", List(Code::Pass), "List passed tests"),
        flag("show-flakypass", List(Code::FlakyPass), "List tests that passed on a retry"),
        flag("show-fixed", List(Code::Fixed), "List tests that passed after an update"),
        flag("show-xfail", List(Code::XFail), "List tests that failed as expected"),
    ]
    .into_iter()
    .map(|arg| arg.action(ArgAction::Append).help_heading("Output"))
}

impl Args for Verbosity {
    fn augment_args(command: Command) -> Command {
        command.args(args())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Verbosity {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut verbosity = Self::default();
        verbosity.update_from_arg_matches(matches)?;
        Ok(verbosity)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let mut changes = Vec::new();
        for arg in args() {
            let id = arg.get_id().as_str();
            let places = matches.indices_of(id).into_iter().flatten();
            changes.extend(places.zip(matches.get_many::<Change>(id).into_iter().flatten()));
        }
        changes.sort_by_key(|&(place, _)| place);
        for (_, change) in changes {
            self.apply(change);
        }
        Ok(())
    }
}
