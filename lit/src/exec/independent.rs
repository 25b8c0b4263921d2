//! Decides whether a line can run at the same time as its neighbours.
//!
//! It can if it is made of known tools, writes no file, and reads none that another line could
//! have written. Any doubt means no: the line then runs alone, in its turn.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::shell::{Call, Command, CommandList, Redirect, Word, without_version};
use crate::test::Test;

/// When a tool writes no file.
#[derive(Clone, Copy, PartialEq)]
enum Habit {
    /// Whatever its arguments, none of which names a file.
    Prints,
    /// Unless an option says so.
    Filters,
    /// As `Filters`, but given an input file and no `-o`, it writes a file beside that.
    Compiles,
}

#[rustfmt::skip]
const KNOWN_TOOLS: [(Habit, &[&str]); 3] = [
    (Habit::Prints, &["echo", ":", "true", "false", "count", "tr"]),
    (Habit::Filters, &[
        "FileCheck", "opt", "llvm-mc", "llvm-mca", "llvm-link", "llvm-objdump", "llvm-readobj",
        "llvm-readelf", "llvm-dwarfdump", "llvm-nm", "llvm-size", "llvm-bcanalyzer", "llvm-cxxfilt",
        "llvm-tblgen", "yaml2obj", "obj2yaml", "cat", "diff", "grep", "head", "tail", "wc",
    ]),
    (Habit::Compiles, &["llc", "refllc", "llvm-as", "llvm-dis"]),
];

/// An option may make a tool write a file if it has one of these words, as `-passes=dot-cfg` and
/// `-pass-remarks-output=x` do.
const WRITING_WORDS: [&str; 14] = [
    "output",
    "out",
    "file",
    "filename",
    "dir",
    "directory",
    "path",
    "dot",
    "view",
    "temps",
    "trace",
    "gcov",
    "export",
    "write",
];

/// Common options that have such a word, and write nothing.
const HARMLESS_OPTIONS: [&str; 4] = [
    "disable-output",
    "output-asm-variant",
    "file-header",
    "file-headers",
];

pub fn is_independent(line: &CommandList, test: &Test) -> bool {
    line.commands().all(|command| is_contained(command, test))
}

fn is_contained(command: &Command, test: &Test) -> bool {
    let call = command.call();
    let is_plain =
        |word: &Word| word.glob.is_none() && crate::shell::split_readfile(word.bytes()).is_none();
    habit(&call, test)
        .is_some_and(|habit| habit == Habit::Prints || arguments_are_safe(&call, habit, test))
        && command.words.iter().all(is_plain)
        && command
            .redirects
            .iter()
            .all(|redirect| is_safe(redirect, test))
}

fn habit(call: &Call, test: &Test) -> Option<Habit> {
    let name = without_version(call.name()).to_str()?;
    let known = KNOWN_TOOLS.iter().find(|(_, names)| names.contains(&name));
    let extra = &test.config.side_by_side.extra;
    let is_extra = || {
        extra.contains(name)
            || call
                .name()
                .to_str()
                .is_some_and(|full| extra.contains(full))
    };
    known
        .map(|&(habit, _)| habit)
        .or_else(|| is_extra().then_some(Habit::Filters))
}

fn is_safe(redirect: &Redirect, test: &Test) -> bool {
    match (
        redirect.descriptor,
        redirect.operator,
        redirect.target.bytes(),
    ) {
        (_, "<", name) => is_source(name, test),
        (Some(2), ">&", _) => true,
        (.., name) => name == b"/dev/null",
    }
}

fn arguments_are_safe(call: &Call, habit: Habit, test: &Test) -> bool {
    let (mut has_output, mut has_operand) = (false, false);
    let mut words = call.arguments().iter().map(Word::bytes);
    while let Some(word) = words.next() {
        let Some(option) = word.strip_prefix(b"--").or(word.strip_prefix(b"-")) else {
            // This may be a file or an option's value, such as `CHECK` or `x86_64-linux`.
            has_operand |= word.contains(&b'/');
            if (looks_like_file(word) && !is_source(word, test)) || may_write(word, call) {
                return false;
            }
            continue;
        };
        let mut parts = option.splitn(2, |&byte| byte == b'=');
        let (name, mut value) = (parts.next().unwrap_or_default(), || {
            parts.next().or_else(|| words.next())
        });
        let is_safe = match name {
            b"o" | b"o-" => {
                has_output = true;
                name == b"o-" || matches!(value(), Some(b"-" | b"/dev/null"))
            }
            b"input-file" => value().is_some_and(|name| is_source(name, test)),
            _ => {
                HARMLESS_OPTIONS
                    .iter()
                    .any(|known| known.as_bytes() == name)
                    || !may_write(option, call)
            }
        };
        if !is_safe {
            return false;
        }
    }
    habit != Habit::Compiles || has_output || !has_operand
}

fn may_write(word: &[u8], call: &Call) -> bool {
    let is_writing = |part: &[u8]| WRITING_WORDS.iter().any(|known| known.as_bytes() == part);
    !call.is_filecheck()
        && !word.starts_with(b"/")
        && word
            .split(|byte| !byte.is_ascii_alphanumeric())
            .any(is_writing)
}

fn looks_like_file(word: &[u8]) -> bool {
    word.contains(&b'/') || word.contains(&b'.')
}

/// Whether `name` is among the suite's sources, which no line writes to.
fn is_source(name: &[u8], test: &Test) -> bool {
    matches!(name, b"-" | b"/dev/null")
        || Path::new(OsStr::from_bytes(name)).starts_with(&test.suite.source_root)
}
