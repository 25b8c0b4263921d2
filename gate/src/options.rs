//! The whole command line of `rlit`: the runner's options, and the modes built on top of it.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use rlit_lit::cli;

#[derive(Args, Clone, Debug)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    pub run: cli::Options,
    #[command(flatten)]
    pub modes: Modes,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Back-end changes")]
#[command(group = ArgGroup::new("linting").args(["lint", "gate"]))]
pub struct Modes {
    /// Run only the RUN lines that use this FileCheck prefix; may be repeated
    #[arg(
        long = "prefix",
        value_name = "PREFIX",
        value_delimiter = ',',
        conflicts_with = "linting"
    )]
    pub prefixes: Vec<String>,
    /// Stay, and run a test again when it or a tool that it uses changes
    #[arg(long, conflicts_with = "lint")]
    pub watch: bool,
    /// Run nothing, and look for checks that check less than they seem to
    #[arg(long, conflicts_with_all = ["update_tests", "report_dir"])]
    pub lint: bool,
    /// Fail a generated test unless its checks say exactly what the compiler prints
    #[arg(long, conflicts_with_all = ["lint", "no_execute"])]
    pub exact: bool,
    /// For CI: as --exact, and also fail on lint findings and on an incomplete run
    #[arg(long, conflicts_with_all = ["update_tests", "no_execute", "ignore_fail", "watch"])]
    pub gate: bool,
    /// Count only lint findings that are new since this git revision, and fail on lost checks
    #[arg(long, value_name = "REVISION", requires = "linting")]
    pub base: Option<String>,
    /// Write junit.xml, report.json, summary.md and report.html to this folder
    #[arg(long, value_name = "FOLDER")]
    pub report_dir: Option<PathBuf>,
    /// Print no digest of the failures after the summary
    #[arg(long)]
    pub no_digest: bool,
}

impl Options {
    pub(crate) fn shows_digest(&self) -> bool {
        !self.modes.no_digest && !self.run.verbosity.quiet
    }

    /// Whether anything will show what went wrong in a failed test.
    pub(crate) fn inspects(&self) -> bool {
        self.shows_digest() || self.needs_all_output() || self.modes.report_dir.is_some()
    }

    /// Whether generated tests are compared with the compiler's output even if they pass.
    pub(crate) fn is_exact(&self) -> bool {
        self.modes.exact || self.modes.gate
    }

    /// Whether every RUN line of a generated test must run, and its output be kept.
    pub(crate) fn needs_all_output(&self) -> bool {
        self.is_exact() || self.updates()
    }

    pub(crate) fn updates(&self) -> bool {
        self.run.execution.update_tests
    }
}
