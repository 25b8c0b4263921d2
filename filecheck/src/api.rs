//! The library's entry point: checks an input in memory, and returns the failures as values.

use std::fmt;
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;

use crate::canonical::canonicalize;
use crate::compile::{Check, CheckFile, Diagnostic, Rejection, Script};
use crate::matcher::{self, Event};
use crate::options::{Options, Verbosity};
use crate::report::{Painter, Reporter, Source, Sources};

pub(crate) const EMPTY_INPUT: &str = "the input is empty";

/// Why [`check`] did not pass. It prints as FileCheck's messages, with `Debug` too.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct Error {
    pub kind: ErrorKind,
    /// Never empty.
    pub failures: Vec<Failure>,
    report: String,
}

/// Whether the input failed the checks, or could not be checked at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is not what the checks expect.
    Mismatch,
    /// Nothing could be decided: the checks or options are wrong, the input is empty, or a limit
    /// was reached.
    Invalid,
}

/// One thing that went wrong. Lines count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failure {
    /// Such as `CHECK-NEXT: expected string not found in input`.
    pub message: String,
    /// The line in the checks, unless the fault lies with an option or the whole file.
    pub line: Option<usize>,
    /// The failing directive's prefix. Empty for [`ErrorKind::Invalid`].
    pub prefix: String,
    /// Such as `CHECK-NEXT: s_endpgm`. Empty for [`ErrorKind::Invalid`].
    pub directive: String,
    /// The pattern of the CHECK-LABEL that opens the directive's block.
    pub label: Option<String>,
    /// Whether the pattern matched, in a place where it must not.
    pub is_match: bool,
    /// The input line of the offending match, or else where the search began.
    pub input_line: Option<usize>,
    /// The input line of the possible intended match.
    pub intended_line: Option<usize>,
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}:\n{}", self.kind, self.report)
    }
}

/// Matches `input` against the directives in `checks`, as the FileCheck program would.
pub fn check(checks: &[u8], input: &[u8], options: &Options) -> Result<(), Error> {
    let script = Script::new(checks.to_vec(), options);
    let mut sources = Sources::new(&script, "<checks>");
    let file = CheckFile::compile(&script, options).map_err(|r| invalid(&sources, &r))?;
    if input.is_empty() && !options.allow_empty {
        let empty = Diagnostic::bare(format!("error: {EMPTY_INPUT}"));
        return Err(invalid(&sources, &empty.into()));
    }
    let mut input = input.to_vec();
    canonicalize(&mut input, options.strict_whitespace);
    sources.input = Source::new("<input>", &input);

    let never = AtomicBool::new(false);
    let events = matcher::run(&file, &input, Verbosity::Failures, &never)
        .map_err(|diagnostic| invalid(&sources, &diagnostic.into()))?;
    if events.is_empty() {
        return Ok(());
    }
    Err(Error {
        kind: ErrorKind::Mismatch,
        failures: events
            .iter()
            .map(|event| failure(&sources, &file, event))
            .collect(),
        report: render(&sources, |reporter| reporter.events(&events, false)),
    })
}

pub(crate) fn failure(sources: &Sources<'_>, file: &CheckFile<'_>, event: &Event<'_>) -> Failure {
    let check = event.check.expect("the end of the input always matches");
    let pattern = |check: &Check<'_>| file.text(&check.pattern).trim().to_str_lossy().into_owned();
    Failure {
        message: sources.headline(event),
        line: sources.check_line(check.pattern.start),
        prefix: check.prefix.to_owned(),
        directive: format!("{}: {}", check.name(), pattern(check))
            .trim_end()
            .to_owned(),
        label: event.label.map(pattern),
        is_match: event.outcome.is_match(),
        input_line: Some(sources.input.line_of(event.range.start)),
        intended_line: event.intended.map(|at| sources.input.line_of(at)),
    }
}

/// The faults for which the checks were rejected.
pub(crate) fn faults(
    sources: &Sources<'_>,
    rejection: &Rejection,
) -> impl Iterator<Item = Failure> {
    rejection
        .diagnostics
        .iter()
        .map(|Diagnostic { at, message }| Failure {
            message: message
                .strip_prefix("error: ")
                .unwrap_or(message)
                .to_owned(),
            line: at.and_then(|at| sources.check_line(at)),
            ..Failure::default()
        })
}

fn invalid(sources: &Sources<'_>, rejection: &Rejection) -> Error {
    Error {
        kind: ErrorKind::Invalid,
        failures: faults(sources, rejection).collect(),
        report: render(sources, |reporter| reporter.rejection(rejection)),
    }
}

fn render(
    sources: &Sources<'_>,
    print: impl FnOnce(&mut Reporter<'_, '_>) -> std::io::Result<()>,
) -> String {
    let mut text = Vec::new();
    let printed = print(&mut Reporter {
        sources,
        out: &mut Painter::new(&mut text, false),
    });
    printed.expect("writing to memory can't fail");
    text.trim_end().to_str_lossy().into_owned()
}
