//! Decides whether a line can run at the same time as its neighbours.
//!
//! It can if it is made of known tools, writes no file, and reads none that another line could
//! have written. Any doubt means no: the line then runs alone, in its turn.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::shell::{self, Call, Command, CommandList, Redirect, Word};

/// When a tool writes no file.
#[derive(Clone, Copy, PartialEq)]
enum Habit {
    /// Whatever its arguments, none of which names a file.
    Prints,
    /// Whatever its options, of which only `--input-file` names a file.
    Reads,
    /// Unless an option says so.
    Filters,
    /// As `Filters`, but given an input file and no `-o`, it writes a file beside that.
    Compiles,
}

#[rustfmt::skip]
const KNOWN_TOOLS: [(Habit, &[&str]); 4] = [
    (Habit::Prints, &["echo", ":", "true", "false", "count", "tr"]),
    (Habit::Reads, &["FileCheck", "cat", "diff", "grep", "head", "tail", "wc"]),
    (Habit::Filters, &[
        "opt", "llvm-mc", "llvm-mca", "llvm-link", "llvm-objdump", "llvm-readobj", "llvm-readelf",
        "llvm-dwarfdump", "llvm-nm", "llvm-size", "llvm-bcanalyzer", "llvm-cxxfilt", "llvm-tblgen",
        "yaml2obj", "obj2yaml",
    ]),
    (Habit::Compiles, &["llc", "refllc", "llvm-as", "llvm-dis"]),
];

/// An option may make a tool write a file if it has one of these words, as `-passes=dot-cfg` and
/// `-pass-remarks-output=x` do.
#[rustfmt::skip]
const WRITING_WORDS: [&str; 15] = [
    "dir", "directory", "dot", "export", "file", "filename", "gcov", "offloading", "out", "output",
    "path", "temps", "trace", "view", "write",
];

/// Common options that have such a word, and write nothing.
#[rustfmt::skip]
const HARMLESS_OPTIONS: [&str; 4] = [
    "disable-output", "file-header", "file-headers", "output-asm-variant",
];

/// What a suite adds to the rules.
pub struct Rules<'a> {
    /// Tools that write no file unless an option says so.
    pub extra_tools: &'a BTreeSet<String>,
    /// The folder of files that no line writes to.
    pub sources: &'a Path,
}

impl Rules<'_> {
    pub fn is_independent(&self, line: &CommandList) -> bool {
        line.commands().all(|command| self.is_contained(command))
    }

    fn is_contained(&self, command: &Command) -> bool {
        let call = command.call();
        let is_plain =
            |word: &Word| word.glob.is_none() && shell::split_readfile(word.bytes()).is_none();
        self.habit(&call)
            .is_some_and(|habit| self.arguments_are_safe(&call, habit))
            && command.words.iter().all(is_plain)
            && command
                .redirects
                .iter()
                .all(|redirect| self.is_safe(redirect))
    }

    fn habit(&self, call: &Call) -> Option<Habit> {
        let (full_name, name) = (
            call.name().to_str()?,
            shell::without_version(call.name()).to_str()?,
        );
        let known = KNOWN_TOOLS.iter().find(|(_, names)| names.contains(&name));
        let is_extra = || self.extra_tools.contains(name) || self.extra_tools.contains(full_name);
        known
            .map(|&(habit, _)| habit)
            .or_else(|| is_extra().then_some(Habit::Filters))
    }

    fn is_safe(&self, redirect: &Redirect) -> bool {
        match (
            redirect.descriptor,
            redirect.operator,
            redirect.target.bytes(),
        ) {
            (_, "<", name) => self.is_source(name),
            (Some(2), ">&", _) => true,
            (.., name) => name == b"/dev/null",
        }
    }

    fn arguments_are_safe(&self, call: &Call, habit: Habit) -> bool {
        let (mut has_output, mut has_input_file) = (false, false);
        let mut words = call.arguments().iter().map(Word::bytes);
        while let Some(word) = words.next() {
            let (name, value) = split_option(word);
            let mut required_value = || value.or_else(|| words.next());
            has_output |= matches!(name, b"o" | b"o-");
            has_input_file |= name.is_empty() && looks_like_file(word);
            let is_safe = match (habit, name) {
                (Habit::Prints, _) => true,
                (_, b"input-file") => required_value().is_some_and(|name| self.is_source(name)),
                (Habit::Reads, b"") => !looks_like_file(word) || self.is_source(word),
                (Habit::Reads, _) => true,
                // Their values, such as `+mve.fp`, can look like files.
                (_, b"mtriple" | b"triple" | b"mattr") => required_value().is_some(),
                (_, b"o") => matches!(required_value(), Some(b"-" | b"/dev/null")),
                _ => !suggests_writing(name) && value.is_none_or(|value| self.is_harmless(value)),
            };
            if !is_safe {
                return false;
            }
        }
        habit != Habit::Compiles || has_output || !has_input_file
    }

    /// For an operand or an option's value, which can't be told apart.
    fn is_harmless(&self, value: &[u8]) -> bool {
        self.is_source(value) || !(looks_like_file(value) || suggests_writing(value))
    }

    fn is_source(&self, name: &[u8]) -> bool {
        matches!(name, b"-" | b"/dev/null")
            || Path::new(OsStr::from_bytes(name)).starts_with(self.sources)
    }
}

/// An option's name and value. An operand is a value with an empty name.
fn split_option(word: &[u8]) -> (&[u8], Option<&[u8]>) {
    match word.strip_prefix(b"--").or(word.strip_prefix(b"-")) {
        Some(option) => option
            .split_once_str("=")
            .map_or((option, None), |(name, value)| (name, Some(value))),
        None => (b"", Some(word)),
    }
}

fn suggests_writing(text: &[u8]) -> bool {
    let is_among = |list: &[&str], text: &[u8]| list.iter().any(|item| item.as_bytes() == text);
    let mut words = text.split(|byte| !byte.is_ascii_alphanumeric());
    // A name with a file in it has its value joined on, as in `-oa.s`.
    !is_among(&HARMLESS_OPTIONS, text)
        && (looks_like_file(text) || words.any(|word| is_among(&WRITING_WORDS, word)))
}

/// `a/b` and `a.ll` do; `+sse4.2` doesn't.
fn looks_like_file(word: &[u8]) -> bool {
    word.contains(&b'/')
        || word
            .array_windows()
            .any(|&[dot, next]| dot == b'.' && next.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_independent(line: &str) -> bool {
        let rules = Rules {
            extra_tools: &["mine".to_owned()].into(),
            sources: Path::new("/out/src"),
        };
        rules.is_independent(&shell::parse(line).unwrap())
    }

    #[test]
    fn pipelines_of_known_tools_are_independent() {
        for line in [
            "/bin/llc-22 -mattr=+mve.fp -mcpu x86-64.2 < /out/src/a.ll | FileCheck /out/src/a.ll",
            "not --crash llc /out/src/a.ll -o /dev/null 2>&1 | FileCheck -DFILE=a.ll /out/src/a.ll",
            "env A=1 opt -disable-output /out/src/a.ll > /dev/null",
            "llvm-as /out/src/a.ll -o - | llvm-dis | grep -c file | mine -v",
        ] {
            assert!(is_independent(line), "{line}");
        }
    }

    #[test]
    fn any_doubt_makes_a_line_run_alone() {
        for line in [
            "unknown",
            "true && cd a",
            "llc /out/src/a.ll",
            "opt -o a",
            "opt -oa.bc",
            "opt > a",
            "opt 2> a",
            "opt < a",
            "opt a.ll",
            "opt /out/src/*.ll",
            "opt -passes=dot-cfg",
            "opt -pass-remarks-output /out/src/a",
            "opt -anything=a.json",
            "FileCheck --input-file a /out/src/a.ll",
            "echo %{readfile:a}",
            "mine --output=a",
        ] {
            assert!(!is_independent(line), "{line}");
        }
    }
}
