//! Hands a test's lines to bash, as one script.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::{ByteSlice, ByteVec};

use crate::script::RunLine;
use crate::shell::{
    self, Command, CommandList, CommandResult, Pipeline, Runs, Shell, Trace, literal, quote,
};
use crate::test::Test;

pub fn write_script(test: &Test, lines: &[RunLine]) -> io::Result<()> {
    fs::write(script_path(test), script(test, lines))
}

fn script_path(test: &Test) -> PathBuf {
    test.temp_base().with_added_extension("script")
}

/// Runs what [`write_script`] wrote. `wrapper` is the command, if any, that the shell runs under.
pub fn run(mut shell: Shell, test: &Test, wrapper: &[String]) -> Trace {
    let find_bash = |search_path| shell::which(Path::new("bash"), search_path, &test.exec_dir());
    let search_path = test.config.environment.get(OsStr::new("PATH"));
    let bash = find_bash(search_path.map(OsString::as_os_str)).or_else(|| find_bash(None));
    let program = bash.unwrap_or("/bin/sh".into());
    let words = wrapper
        .iter()
        .map(OsString::from)
        .chain([program.into(), script_path(test).into()]);
    let commands = vec![Command::new(words)];
    shell.run(&CommandList {
        pipelines: vec![Pipeline {
            runs: Runs::Always,
            commands,
        }],
    })
}

/// What the script wrote to standard output and to standard error.
pub fn output(trace: &Trace) -> (String, String) {
    let text = |result: &CommandResult| (result.stdout.text().into(), result.stderr.text().into());
    trace.commands.first().map(text).unwrap_or_default()
}

fn script(test: &Test, lines: &[RunLine]) -> Vec<u8> {
    let mut script = Vec::new();
    if test.config.pipefail {
        script.push_str("set -o pipefail;");
    }
    // macOS hides these from the system's shell.
    for (name, value) in test.config.environment.iter() {
        if name.as_encoded_bytes().starts_with(b"DYLD_") {
            script.push_str(format!(
                "export {}={};",
                name.display(),
                quote(&value.to_string_lossy())
            ));
        }
    }
    script.push_str("set -x;");
    script.extend(bstr::join(" &&\n", lines.iter().map(step)));
    script.push(b'\n');
    script
}

/// Returns the line as bash code, after a command that announces it on standard error and stays out
/// of the `set -x` trace.
fn step(line: &RunLine) -> Vec<u8> {
    let command = with_files_read(&for_posix_shell(&line.protected));
    let announcement = match command.as_slice() {
        [] => format!("'{}' has no command after substitutions", line.label()),
        _ => format!(r"{} \# '{}'", quote(&command.to_str_lossy()), line.label()),
    };
    let mut step = format!(
        "{{ {{ set +x; }} 2>/dev/null && echo {announcement} >&2 && {{ set -x; }} 2>/dev/null"
    )
    .into_bytes();
    if !command.is_empty() {
        // The braces keep a `&` in the command from taking the announcement with it.
        step.extend([b" && { ", command.as_slice(), b"; }"].concat());
    }
    step.push_str("; }");
    step
}

/// Escapes each protected byte as the quotes around it require.
fn for_posix_shell(protected: &str) -> Vec<u8> {
    let mut text = Vec::new();
    let (mut open_quote, mut is_escaped) = (None, false);
    for c in protected.chars() {
        match (literal::byte_of(c), open_quote) {
            (None, _) => text.push_char(c),
            (Some(byte), _) if is_escaped || byte == b'%' || !byte.is_ascii() => text.push(byte),
            (Some(b'\''), Some('\'')) => text.push_str(r"'\''"),
            (Some(byte @ (b'"' | b'\\' | b'$' | b'`')), Some('"')) | (Some(byte), None) => {
                text.extend([b'\\', byte])
            }
            (Some(byte), _) => text.push(byte),
        }
        if !is_escaped && matches!(c, '\'' | '"') && open_quote.is_none_or(|quote| quote == c) {
            open_quote = open_quote.xor(Some(c));
        }
        is_escaped = !is_escaped && c == '\\' && open_quote != Some('\'');
    }
    text
}

/// Turns `%{readfile:PATH}` into `$(cat PATH)`, and adds a check that the file exists, since the
/// shell ignores a failure of that `cat`.
fn with_files_read(mut rest: &[u8]) -> Vec<u8> {
    let (mut command, mut checks) = (Vec::new(), Vec::new());
    while let Some((before, path, after)) = shell::split_readfile(rest) {
        command.extend([before, b"$(cat ", path, b")"].concat());
        checks.extend([b" && test -e ", path].concat());
        rest = after;
    }
    [&command, rest, &checks].concat()
}
