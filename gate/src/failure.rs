//! Boils a failed test's log down to its first error.

use bstr::ByteSlice;
use rlit_filecheck::FailedCall;
use rlit_lit::Host;
use rlit_lit::exec::LineResult;
use rlit_lit::result::{ResultCode, TestResult};
use rlit_lit::shell::{self, Call, Check, Command, CommandResult, Trace};
use rlit_lit::test::Test;

use crate::paths::{save_input, show};
use crate::report::Error;
use crate::text::{printable, some_of};

/// What the line of a tool's output that gives the cause is likely to hold.
const CAUSES: [&str; 6] = [
    "error",
    "ERROR",
    "Assertion",
    "UNREACHABLE",
    "panicked",
    "Error",
];
/// A command that ends like this was cut short by the failure of the next.
const BROKEN_PIPE: i32 = -13;

/// An error about `test` as a whole.
pub fn about(test: &Test, host: &Host, message: impl AsRef<[u8]>) -> Error {
    Error {
        test: printable(test.name()),
        path: show(host, &test.source_path()),
        message: printable(message),
        ..Error::default()
    }
}

/// Why the test has `result`. `failed` are the lines to blame, if any are.
pub fn first_error(
    test: &Test,
    host: &Host,
    result: &TestResult,
    failed: &[(&LineResult, &Trace)],
) -> Error {
    let Some(((first, trace), others)) = failed.split_first() else {
        return match result.code {
            ResultCode::XPass => about(test, host, "passes, although it is expected to fail"),
            _ => about(
                test,
                host,
                cause(result.output.as_bytes()).unwrap_or(result.code.label().as_bytes()),
            ),
        };
    };
    let others: Vec<String> = others
        .iter()
        .map(|(other, _)| format!("line {}", other.line.number))
        .collect();
    let mut error = Error {
        line: Some(first.line.number).filter(|&number| number > 0),
        command: Some(printable(first.line.text().trim())),
        later: (!others.is_empty())
            .then(|| format!("more RUN lines fail: {}", some_of(&others, 8))),
        ..about(test, host, "")
    };
    let check = trace.checks.last();
    if trace.was_stopped() {
        error.message = "timed out".into();
    } else if let Some(check) = check.filter(|check| check.status != 0 && check.upstream_ok)
        && let Some(failed) = &check.failed
    {
        describe_mismatch(&mut error, host, check, FailedCall::clone(failed));
        // A tool that prints nothing has usually said why.
        let said = |command: &CommandResult| cause(command.stderr.text().as_bytes()).map(printable);
        if check.input.as_ref().is_some_and(Vec::is_empty) {
            error.nearest = trace
                .commands
                .first()
                .filter(|_| trace.commands.len() > 1)
                .and_then(said);
        }
        error.saved = save_input(test, host, first.line.number, check);
    } else if let Some(command) = trace
        .commands
        .iter()
        .find(|c| ![0, BROKEN_PIPE].contains(&c.status))
    {
        error.message = describe_exit(command, check);
    } else {
        error.message = format!("exited with status {}", trace.status);
    }
    error
}

fn describe_mismatch(
    error: &mut Error,
    host: &Host,
    check: &Check,
    FailedCall { arguments, failure }: FailedCall,
) {
    if let (Some(line), Some(file)) = (failure.line, arguments.check_file) {
        (error.path, error.line) = (show(host, &check.cwd.join(file)), Some(line));
    }
    let input = check.input.as_deref().unwrap_or_default();
    let quote = |caption: &str, number: usize| {
        let line = input.lines().nth(number.checked_sub(1)?)?;
        Some(format!(
            "{} ({caption}line {number})",
            printable(line.trim_ascii())
        ))
    };
    let start = if failure.is_match {
        ""
    } else {
        "the search began here, at "
    };
    error.nearest = match failure.intended_line {
        Some(number) => quote("the nearest match, at ", number),
        None => failure.input_line.and_then(|number| quote(start, number)),
    };
    error.message = printable(failure.message);
    error.check = Some(printable(failure.directive)).filter(|text| !text.is_empty());
    error.label = failure.label.map(printable);
}

/// `check` has the command's messages if they were piped into FileCheck.
fn describe_exit(command: &CommandResult, check: Option<&Check>) -> String {
    let parsed = shell::parse(&command.command).unwrap_or_default();
    let call = parsed.commands().next().map(Command::call);
    let negation = if call.as_ref().is_some_and(Call::is_negated) {
        "not "
    } else {
        ""
    };
    let name = call.map(|call| call.name()).unwrap_or_default().display();
    let ending = match command.status {
        ..0 => format!("was killed by signal {}", -command.status),
        status => format!("exited with status {status}"),
    };
    let (stderr, stdout) = (command.stderr.text(), command.stdout.text());
    let piped = check
        .filter(|check| !check.upstream_ok)
        .and_then(|check| check.input.as_deref());
    let first_line = || {
        stderr
            .lines()
            .map(str::as_bytes)
            .find(|line| !line.trim_ascii().is_empty())
    };
    let said = cause(stderr.as_bytes())
        .or_else(|| cause(piped?))
        .or_else(first_line);
    match said.or_else(|| cause(stdout.as_bytes())) {
        Some(said) => {
            printable([format!("`{negation}{name}` {ending}: ").as_bytes(), said].concat())
        }
        None => printable(format!("`{negation}{name}` {ending}")),
    }
}

/// The first line that names a cause, or the only line.
fn cause(output: &[u8]) -> Option<&[u8]> {
    let mut lines = output
        .lines()
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty());
    let named = lines
        .clone()
        .find(|line| CAUSES.iter().any(|word| line.contains_str(word)));
    named.or_else(|| lines.next().filter(|_| lines.next().is_none()))
}
