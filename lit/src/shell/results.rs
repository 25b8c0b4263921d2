//! The results of running a command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use rlit_filecheck::FailedCall;

use super::Capture;
use crate::warm::{Cold, Footprint};

/// The record of one run of one line.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The line's exit status, or minus the number of the signal that ended it.
    pub status: i32,
    /// The line could not be run as written, which makes its test unresolved, not failed.
    pub unresolved: bool,
    /// The line with the contents of each `%{readfile:}`, if it has any.
    pub text: Option<String>,
    pub elapsed: Duration,
    pub commands: Vec<CommandResult>,
    /// The line's calls of FileCheck. Empty unless the options ask to keep or skip checks.
    pub checks: Vec<Check>,
    /// The commands that ended while something they had started still held their output open.
    pub leaks: Vec<String>,
}

impl Trace {
    pub fn has_failed(&self) -> bool {
        self.status != 0
    }

    /// Whether all the commands that failed are among [`Self::checks`], and had their input.
    pub fn only_checks_failed(&self) -> bool {
        let commands = self.commands.iter().filter(|command| command.status != 0);
        let checks = self
            .checks
            .iter()
            .filter(|check| check.status != 0 && check.input.is_some());
        !self.was_stopped() && commands.count() == checks.count()
    }

    /// Whether a [`Stop`](super::Stop) cut the line short.
    pub fn was_stopped(&self) -> bool {
        self.commands.last().is_some_and(|command| command.stopped)
    }
}

#[derive(Clone, Debug, Default)]
pub struct CommandResult {
    /// The words, quoted.
    pub command: String,
    /// The program's file, if a process was started.
    pub program: Option<PathBuf>,
    pub launch: Launch,
    /// The functions that it entered, if `--affected` traced it.
    pub footprint: Option<Footprint>,
    /// From its start to its end. Zero for the shell's own commands.
    pub elapsed: Duration,
    /// With `not` applied.
    pub status: i32,
    /// The output that went neither to a file nor to a command that read it.
    pub stdout: Capture,
    pub stderr: Capture,
    /// If the command failed, the names and contents of the files that its pipeline wrote to.
    pub redirected: Vec<(String, Capture)>,
    /// The test was stopped before the command's pipeline ended.
    pub stopped: bool,
    /// What the built-in FileCheck found wrong, until a [`Check`] takes it.
    pub(super) failed_check: Option<Box<FailedCall>>,
}

/// How a command was run.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Launch {
    /// By the shell itself, or not at all.
    #[default]
    Builtin,
    /// As a function call.
    InProcess {
        name: String,
        /// The suite's program, which this ran in place of.
        replaces: Option<PathBuf>,
    },
    /// As a fork of a warm process.
    Warm,
    Spawned(Cold),
}

/// One call of FileCheck.
#[derive(Clone, Debug)]
pub struct Check {
    /// Starting with the program's name.
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    /// What it read, from a pipe or a file. `None` if that is unreadable or over 32 MiB.
    pub input: Option<Vec<u8>>,
    /// What went wrong, if the call failed and ran in this process.
    pub failed: Option<Box<FailedCall>>,
    /// With `not` applied. 0 if checks are skipped.
    pub status: i32,
    /// Whether every command before it in its pipeline succeeded.
    pub upstream_ok: bool,
}

/// An error that ends a line at once, whatever operator follows.
#[derive(Debug)]
pub enum Abort {
    /// The test fails, with exit status 127.
    Failed(String),
    Unresolved(String),
}
