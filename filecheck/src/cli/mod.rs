//! The program: its command line, its files and its exit status.

mod arguments;
mod flags;
mod words;

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use rlit_tool::Invocation;

pub use arguments::{CommandLine, UsageError};
pub use flags::command;

use crate::api::{self, Failure};
use crate::canonical::canonicalize;
use crate::compile::{CheckFile, Rejection, Script};
use crate::matcher::{self, Event};
use crate::options::{Dump, ReportOptions, Verbosity};
use crate::release::{Original, Release};
use crate::report::{Dumper, Painter, Reporter, Source, Sources};
use arguments::Request;

const PASSED: u8 = 0;
const FAILED: u8 = 1;
const UNCHECKED: u8 = 2;

/// LLVM's programs all exit with this on a bad option.
const BAD_USAGE: u8 = 1;

/// A run of the program that did not pass.
#[derive(Clone, Debug)]
pub struct FailedCall {
    pub arguments: CommandLine,
    /// The first of its failures.
    pub failure: Failure,
}

/// Runs the whole FileCheck program in process, and returns its exit status. It follows the LLVM
/// release of the FileCheck that its first argument names, if that is a path.
pub fn run(invocation: Invocation<'_>) -> u8 {
    run_for_failure(invocation).0
}

/// As [`run`], and also returns what went wrong first, if it was the checks or the input.
pub fn run_for_failure(invocation: Invocation<'_>) -> (u8, Option<FailedCall>) {
    run_in_place_of(Original::Named, invocation)
}

/// Like [`run`], for a process of its own. It follows the release of LLVM's FileCheck on `PATH`.
pub fn run_standalone(invocation: Invocation<'_>) -> u8 {
    run_in_place_of(Original::OnPath, invocation).0
}

fn run_in_place_of(original: Original, mut invocation: Invocation<'_>) -> (u8, Option<FailedCall>) {
    let words = words::gather(invocation.args, invocation.env, invocation.cwd);
    match CommandLine::parse(words) {
        Ok(line) => {
            let mut run = Run {
                invocation,
                line: &line,
                original,
                failure: None,
            };
            let (status, failure) = (run.dispatch(), run.failure);
            (
                status,
                failure.map(|failure| FailedCall {
                    arguments: line,
                    failure,
                }),
            )
        }
        Err(error) => {
            let _ = report_usage(&error, &mut invocation);
            (BAD_USAGE, None)
        }
    }
}

/// Whether we know every option in `args`, which start with the program's name, and in
/// `FILECHECK_OPTS`. If not, another version of FileCheck might.
pub fn understands(args: &[OsString], env: &dyn Fn(&str) -> Option<OsString>, cwd: &Path) -> bool {
    let parsed = CommandLine::parse(words::gather(args, env, cwd));
    !matches!(parsed, Err(UsageError::UnknownOption(_)))
}

fn report_usage(error: &UsageError, invocation: &mut Invocation<'_>) -> io::Result<()> {
    let program = invocation.args.first().cloned().unwrap_or_default();
    let name = Path::new(&program).file_name().unwrap_or_default();
    let (path, name) = (program.display(), name.display());
    let stderr = &mut invocation.stderr;
    write!(stderr, "{name}: {error}")?;
    match error {
        UsageError::UnknownOption(_) => writeln!(stderr, "  Try: '{path} --help'"),
        UsageError::BadValue { .. } => writeln!(stderr),
        UsageError::SecondCheckFile => {
            writeln!(
                stderr,
                "\nCan specify at most 1 positional arguments: See: {path} --help"
            )
        }
    }?;
    error.suggestion().map_or(Ok(()), |near| {
        writeln!(stderr, "{name}: Did you mean '{near}'?")
    })
}

/// One run of the program. Errors in printing are ignored throughout, since a closed pipe must not
/// change the verdict.
struct Run<'a, 'i> {
    invocation: Invocation<'i>,
    line: &'a CommandLine,
    original: Original,
    failure: Option<Failure>,
}

/// An exit status whose reason has been printed.
type Reported = u8;

impl Run<'_, '_> {
    fn dispatch(&mut self) -> u8 {
        let (line, stdout) = (self.line, &mut *self.invocation.stdout);
        let _ = match (line.request, line.report.dump, &line.check_file) {
            (Some(Request::Help), ..) => write!(stdout, "{}", command().render_help()),
            (Some(Request::Version), ..) => write!(stdout, "{}", command().render_version()),
            (_, Some(Dump::Help), _) => {
                Painter::new(stdout, line.report.color == Some(true)).legend()
            }
            (_, _, Some(path)) if !path.as_os_str().is_empty() => {
                return self.check(path).unwrap_or_else(|status| status);
            }
            _ => return self.give_up("<check-file> not specified"),
        };
        PASSED
    }

    fn check(&mut self, check_path: &Path) -> Result<u8, Reported> {
        let CommandLine {
            options, report, ..
        } = self.line;
        let script = Script::new(self.read(check_path, "check")?, options);
        let check_name = display_name(check_path);
        let mut sources = Sources::new(&script, &check_name);
        // In a pipeline, this much is done while the program under test still runs.
        let file = CheckFile::compile(&script, options).map_err(|r| self.reject(&sources, &r))?;
        if let Some(refusal) = &file.refusal_of_22
            && self.release() == Release::UpTo22
        {
            return Err(self.reject(&sources, &refusal.clone().into()));
        }

        let input_path = self.line.input_file.as_deref().unwrap_or(Path::new("-"));
        let input_name = display_name(input_path);
        let mut input = self.read(input_path, "input")?;
        if input.is_empty() && !options.allow_empty {
            return Err(self.refuse_empty(&input_name));
        }
        canonicalize(&mut input, options.strict_whitespace);
        (sources.input, sources.end) = (Source::new(&input_name, &input), file.end);

        let events = matcher::run(&file, &input, report.verbosity(), self.invocation.stop)
            .map_err(|diagnostic| self.reject(&sources, &diagnostic.into()))?;
        let first = events.iter().find(|event| event.outcome.is_failure());
        self.failure = first.map(|event| api::failure(&sources, &file, event));
        let failed = first.is_some();
        if !events.is_empty() || report.dump == Some(Dump::Always) {
            sources.release = self.release();
            let _ = print(&mut self.painter(), &sources, &events, report, failed);
        }
        Ok(if failed { FAILED } else { PASSED })
    }

    fn release(&self) -> Release {
        Release::of(self.original, &self.invocation)
    }

    fn read(&mut self, path: &Path, role: &str) -> Result<Vec<u8>, Reported> {
        self.invocation.read(path).map_err(|error| {
            let (name, reason) = (display_name(path), error.to_string());
            let reason = reason.split(" (os error").next().unwrap_or_default();
            self.give_up(&format!("Could not open {role} file '{name}': {reason}"))
        })
    }

    fn refuse_empty(&mut self, name: &str) -> Reported {
        self.failure = Some(Failure {
            message: api::EMPTY_INPUT.into(),
            ..Failure::default()
        });
        let words = self.invocation.args.iter();
        let words: String = words.map(|word| format!(" {}", word.display())).collect();
        self.give_up(&format!(
            "FileCheck error: '{name}' is empty.\nFileCheck command line: {words}"
        ))
    }

    fn give_up(&mut self, message: &str) -> Reported {
        let _ = writeln!(self.invocation.stderr, "{message}");
        UNCHECKED
    }

    fn reject(&mut self, sources: &Sources<'_>, rejection: &Rejection) -> Reported {
        self.failure = api::faults(sources, rejection).next();
        let out = &mut self.painter();
        let _ = Reporter { sources, out }.rejection(rejection);
        rejection.status
    }

    fn painter(&mut self) -> Painter<'_> {
        let colored = self.line.report.color.unwrap_or_else(|| {
            let terminal = (self.invocation.env)("TERM");
            self.invocation.stderr_is_terminal && terminal.is_some_and(|name| name != "dumb")
        });
        Painter::new(self.invocation.stderr, colored)
    }
}

fn display_name(path: &Path) -> Cow<'_, str> {
    if path == "-" {
        "<stdin>".into()
    } else {
        path.to_string_lossy()
    }
}

fn print(
    out: &mut Painter<'_>,
    sources: &Sources<'_>,
    events: &[Event<'_>],
    options: &ReportOptions,
    failed: bool,
) -> io::Result<()> {
    let dump = options.dump.unwrap_or(Dump::Fail);
    // Successes go into the dump if there can be one, even when it then isn't printed.
    let remarks = dump == Dump::Never && options.verbosity() >= Verbosity::Matches;
    Reporter { sources, out }.events(events, remarks)?;
    if dump == Dump::Always || (dump == Dump::Fail && failed) {
        let (input, check_file) = (sources.input.name, sources.check_file.name);
        writeln!(out, "\nInput file: {input}\nCheck file: {check_file}\n")?;
        writeln!(out, "-dump-input=help explains the following input dump.\n")?;
        Dumper::new(sources, events, options).print(out)?;
    }
    out.flush()
}
