//! One run of a program, with everything that a process would take from its surroundings.
//!
//! A [`Tool`] reads no process-wide state, so many can run at once inside the test runner, each
//! with its own directory and environment.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

/// A program's `main`, as a function that returns the exit status.
pub type Tool = fn(Invocation<'_>) -> u8;

/// The surroundings of one run of a [`Tool`].
pub struct Invocation<'a> {
    /// The command line, starting with the program's name.
    pub args: &'a [OsString],
    /// Relative paths are joined to this. Empty means that the tool is the whole process.
    pub cwd: &'a Path,
    /// Looks up an environment variable.
    pub env: &'a dyn Fn(&str) -> Option<OsString>,
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    pub stderr_is_terminal: bool,
    /// Set on a time-out or an interrupt. A tool polls it in long loops and then fails.
    pub stop: &'a AtomicBool,
}

/// Runs `tool` as the whole of this process.
pub fn run_as_process(tool: Tool) -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    ExitCode::from(tool(Invocation {
        args: &args,
        cwd: Path::new(""),
        env: &|name| std::env::var_os(name),
        stdin: &mut io::stdin(),
        stdout: &mut io::stdout(),
        stderr: &mut io::stderr(),
        stderr_is_terminal: io::stderr().is_terminal(),
        stop: &AtomicBool::new(false),
    }))
}
