//! Finds the first error in a failed test's log.

use bstr::ByteSlice;
use rlit_filecheck::FailedCall;
use rlit_lit::Host;
use rlit_lit::analysis::ToolCall;
use rlit_lit::exec::LineResult;
use rlit_lit::result::{ResultCode, TestResult};
use rlit_lit::shell::{self, Call, Check, Command, CommandResult, Trace};
use rlit_lit::test::Test;
use rlit_update_checks::Format;

use crate::paths::{save_input, show};
use crate::report::Error;
use crate::text::{printable, some_of};

/// Words that mark the line of a tool's output that gives the cause of a failure.
const CAUSES: [&str; 6] = [
    "error",
    "ERROR",
    "Assertion",
    "UNREACHABLE",
    "panicked",
    "Error",
];
/// The status of a command killed by `SIGPIPE`, because the next one failed.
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

/// Describes why the test has `result`. `failed` are the lines to blame, if any.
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
        let has_format = |call: ToolCall| {
            Format::ALL
                .iter()
                .any(|it| call.tool.trim_start_matches("ref") == it.tool())
        };
        if error.message.starts_with("no check strings found")
            && first.line.tool_calls().any(has_format)
        {
            error.fix = Some(format!(
                "`update-checks {}` generates the checks",
                shell::quote(&error.path)
            ));
        }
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
        describe_exit(&mut error, host, command, check);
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

/// Describes a command's non-zero exit. `check` has its messages if they were piped into FileCheck.
fn describe_exit(error: &mut Error, host: &Host, command: &CommandResult, check: Option<&Check>) {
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
    let streams = [stderr.as_bytes(), piped.unwrap_or_default()];
    let pass = streams.into_iter().find_map(running_pass);
    let first_line = || messages(stderr.as_bytes()).next();
    let said = streams
        .into_iter()
        .find_map(cause)
        .or(pass)
        .or_else(first_line);
    let said = said.or_else(|| cause(stdout.as_bytes()));
    let colon = if said.is_some() { ": " } else { "" };
    error.message = printable(format!("`{negation}{name}` {ending}{colon}"))
        + &printable(said.unwrap_or_default());
    error.during = pass.filter(|_| pass != said).map(printable);
    if let Some(heading) = said.filter(|said| said.ends_with(b":")) {
        let next = streams
            .into_iter()
            .find_map(|it| messages(it).skip_while(|line| *line != heading).nth(1));
        add_diagnostic(error, host, &printable(next.unwrap_or_default()));
    }
}

/// Appends the line that follows a message ending in a colon. From clang's `-verify`, that line
/// says where the diagnostic is or was expected, as `File a.c Line 4: text`.
fn add_diagnostic(error: &mut Error, host: &Host, line: &str) {
    let located = line.strip_prefix("File ").and_then(|rest| {
        let (path, rest) = rest.split_once(" Line ")?;
        let (number, text) = rest.split_once([':', ' '])?;
        Some((path, number.parse().ok()?, text.trim_start()))
    });
    if let Some((path, number, _)) = located {
        (error.path, error.line) = (show(host, path.as_ref()), Some(number));
    }
    error.message += &format!(" {}", located.map_or(line, |(.., text)| text));
}

/// The innermost pass in the stack dump of an LLVM tool that has crashed.
fn running_pass(output: &[u8]) -> Option<&[u8]> {
    let dump = &output[output.find("Stack dump:")?..];
    dump[dump.rfind("Running pass ")?..].lines().next()
}

/// The lines of `output` that are not blank, up to the request for a bug report that follows a crash.
fn messages(output: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let lines = output.lines().map(<[u8]>::trim_ascii);
    let lines = lines.filter(|line| !line.is_empty());
    lines.take_while(|line| {
        !line.starts_with(b"PLEASE submit a bug report") && *line != b"Stack dump:"
    })
}

/// The first line that names a cause, or the only line.
fn cause(output: &[u8]) -> Option<&[u8]> {
    let mut lines = messages(output);
    let named = lines
        .clone()
        .find(|line| CAUSES.iter().any(|word| line.contains_str(word)));
    named.or_else(|| lines.next().filter(|_| lines.next().is_none()))
}
