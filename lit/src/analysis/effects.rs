//! The files that a line reads and writes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rlit_filecheck::CommandLine;

use super::tools::{self, FileUse};
use super::{Surroundings, clang};
use crate::shell::{self, Command, CommandList, Redirect, Word};

/// Words that suggest that an option makes a tool write a file, as in `-passes=dot-cfg` and
/// `-pass-remarks-output=x`.
#[rustfmt::skip]
const WRITING_WORDS: [&str; 22] = [
    "actions", "dir", "directory", "dot", "export", "file", "filename", "gcov", "graph",
    "intermediates", "offloading", "out", "output", "path", "remark", "reproducer", "save",
    "snapshot", "temps", "trace", "view", "write",
];

/// Common options that look as if they wrote a file, and don't.
#[rustfmt::skip]
const HARMLESS_OPTIONS: [&str; 9] = [
    "amdgpu-any-address-space-out-arguments", "amdgpu-export-kernel-runtime-handles",
    "amdgpu-rewrite-out-arguments", "disable-output", "file-header", "file-headers",
    "no-phi-elim-live-out-early-exit", "output-asm-variant", "split-input-file",
];

/// Options whose value, which may be the next word, is no file.
#[rustfmt::skip]
const VALUE_OPTIONS: [&str; 18] = [
    "mtriple", "triple", "mattr", "mcpu", "march", "arch", "run-pass", "start-before",
    "start-after", "stop-before", "stop-after", "target-abi", "relocation-model", "code-model",
    "pass-remarks", "pass-remarks-missed", "pass-remarks-analysis", "section",
];

/// What a line does besides printing.
///
/// Paths are as the line spells them, so a relative one starts from the shell's folder.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// The files that the line names and may read. Some may be no files at all.
    pub reads: Vec<PathBuf>,
    /// The files that it is known to write.
    pub writes: Vec<PathBuf>,
    /// It may also read and write files that are not listed, as an unknown tool may.
    pub is_unknown: bool,
    /// It has a command such as `cd` or `export`.
    pub changes_shell: bool,
    /// It may also read files that its inputs name, as TableGen does.
    pub follows_references: bool,
    /// Those of `reads` that another line could have written.
    pub outputs_read: Vec<PathBuf>,
    /// Whether all of those are the test's scratch files.
    pub(super) outputs_are_scratch: bool,
    /// It runs a tool whose operand may really be the value of an option that writes.
    has_filter: bool,
}

impl Effects {
    pub(super) fn unknown() -> Self {
        Self {
            is_unknown: true,
            changes_shell: true,
            ..Self::default()
        }
    }

    pub(super) fn of(list: &CommandList, tools: &[String], test: Surroundings) -> Self {
        let mut effects = Self::default();
        for (command, tool) in list.commands().zip(tools) {
            effects.add_command(command, tools::file_use(tool, test.suite_tools));
            effects.follows_references |= tools::follows_references(tool, command);
        }
        let outputs = effects.reads.iter().filter(|file| !is_input(file, test));
        effects.outputs_read = outputs.cloned().collect();
        effects.outputs_are_scratch = effects.outputs_read.iter().all(|f| is_scratch(f, test));
        effects
    }

    /// Whether the line may leave something behind for later ones.
    pub fn may_write(&self) -> bool {
        let may_write_operand = self.has_filter && !self.outputs_read.is_empty();
        self.is_unknown || self.changes_shell || !self.writes.is_empty() || may_write_operand
    }

    /// Whether the line may read a file that an earlier one wrote.
    pub fn may_read_outputs(&self) -> bool {
        self.is_unknown || !self.outputs_read.is_empty()
    }

    fn add_command(&mut self, command: &Command, file_use: Option<FileUse>) {
        for redirect in &command.redirects {
            self.add_redirect(redirect);
        }
        let names_files_later =
            |word: &Word| word.glob.is_some() || shell::split_readfile(word.bytes()).is_some();
        self.is_unknown |= command.words.iter().any(names_files_later);
        let arguments = command.call().arguments();
        match file_use {
            _ if shell::changes_shell(command) => self.changes_shell = true,
            Some(FileUse::None) => {}
            Some(FileUse::Substitutes) => self.add_sed(arguments),
            Some(FileUse::Splits) => match arguments {
                [input, folder]
                    if !arguments.iter().any(|word| word.bytes().starts_with(b"--")) =>
                {
                    self.read(input.bytes());
                    self.write(folder.bytes());
                }
                _ => self.add_unknown(arguments),
            },
            Some(FileUse::FileCheck) => self.add_filecheck(arguments),
            Some(kind @ (FileUse::Reads | FileUse::Searches)) => self.add_reader(arguments, kind),
            Some(kind @ (FileUse::Filters | FileUse::Compiles)) => self.add_filter(arguments, kind),
            Some(FileUse::Clang) => match clang::as_filter(arguments) {
                Some(rest) => self.add_filter(&rest, FileUse::Filters),
                None => self.add_unknown(arguments),
            },
            None => self.add_unknown(arguments),
        }
    }

    fn add_redirect(&mut self, redirect: &Redirect) {
        match (redirect.operator, redirect.target.bytes()) {
            ("<", name) => self.read(name),
            (">&", b"1" | b"2") if redirect.descriptor.is_some() => {}
            (_, name) => self.write(name),
        }
    }

    fn add_filecheck(&mut self, arguments: &[Word]) {
        let Ok(line) = CommandLine::parse(arguments.iter().map(|word| &word.text)) else {
            return self.add_unknown(arguments);
        };
        for file in line.check_file.iter().chain(&line.input_file) {
            self.read(file.as_os_str().as_bytes());
        }
    }

    fn add_reader(&mut self, arguments: &[Word], kind: FileUse) {
        // With `-e` or `-f`, the pattern is not the first operand.
        let gives_pattern = |word: &Word| {
            let name = split_option(word.bytes()).0;
            name.contains(&b'e') || name.contains(&b'f')
        };
        let mut expects_pattern = kind == FileUse::Searches && !arguments.iter().any(gives_pattern);
        for word in arguments.iter().map(Word::bytes) {
            match split_option(word) {
                (b"", _) if expects_pattern => expects_pattern = false,
                (b"", _) => self.read(word),
                _ => self.read_paths_in(word),
            }
        }
    }

    /// Adds a call of `sed`. A script can read, write and run anything, but one `s` command can't.
    fn add_sed(&mut self, arguments: &[Word]) {
        let is_harmless = |word: &&Word| is_among(&["-e", "-E", "-r", "-n"], word.bytes());
        let options = arguments.iter().take_while(is_harmless).count();
        match arguments[options..].split_first() {
            Some((script, files))
                if is_substitution(script.bytes())
                    && !files.iter().any(|file| file.bytes().starts_with(b"-")) =>
            {
                files.iter().for_each(|file| self.read(file.bytes()));
            }
            _ => self.add_unknown(arguments),
        }
    }

    fn add_filter(&mut self, arguments: &[Word], kind: FileUse) {
        self.has_filter = true;
        let (mut has_output, mut has_input_file, mut writes_nothing) = (false, false, false);
        let mut words = arguments.iter().map(Word::bytes);
        while let Some(word) = words.next() {
            let (name, value) = split_option(word);
            let mut required_value = || value.or_else(|| words.next()).unwrap_or_default();
            match name {
                b"o" | b"o-" => {
                    has_output = true;
                    self.write(if name == b"o" { required_value() } else { b"-" });
                }
                // MLIR's has dots, as in `builtin.module(cse)`, that mark no file.
                b"pass-pipeline" => {
                    let passes = required_value();
                    self.is_unknown |= passes.contains(&b'/') || suggests_writing(passes);
                }
                b"filetype" => writes_nothing = required_value() == b"null",
                b"input-file" => self.read(required_value()),
                b"" => {
                    has_input_file |= word != b"-";
                    // It may be the value of the option before it, as in `-passes dot-cfg`.
                    self.is_unknown |= !looks_like_file(word) && suggests_writing(word);
                    self.read(word);
                }
                _ if is_among(&VALUE_OPTIONS, name) => _ = required_value(),
                _ if is_among(&HARMLESS_OPTIONS, name) => {}
                _ => {
                    // `-oa.s` and `-Ia/b` have their values joined on.
                    self.is_unknown |= word.starts_with(b"-o")
                        || looks_like_file(name)
                        || suggests_writing(name)
                        || value.is_some_and(|v| looks_like_file(v) || suggests_writing(v));
                    self.read_paths_in(word);
                }
            }
        }
        self.is_unknown |=
            kind == FileUse::Compiles && has_input_file && !has_output && !writes_nothing;
    }

    fn add_unknown(&mut self, arguments: &[Word]) {
        self.is_unknown = true;
        for word in arguments {
            self.read_paths_in(word.bytes());
        }
    }

    /// Notes each part of a word that may name a file, as in `-I/a`, `@/a` and `-Wl,--map=/a,b.o`.
    fn read_paths_in(&mut self, word: &[u8]) {
        if word.starts_with(b"/") {
            return self.read(word);
        }
        for part in word.split(|byte| b"=,:@".contains(byte)) {
            let joined = part.find_byte(b'/').filter(|_| part.starts_with(b"-"));
            let part = &part[joined.unwrap_or(0)..];
            if looks_like_file(part) {
                self.read(part);
            }
        }
    }

    fn read(&mut self, name: &[u8]) {
        // A response file holds more arguments.
        self.is_unknown |= name.starts_with(b"@");
        self.reads.extend(file(name));
    }

    fn write(&mut self, name: &[u8]) {
        self.writes.extend(file(name));
    }
}

/// The file that `name` stands for, unless it is one of the command's own streams.
fn file(name: &[u8]) -> Option<PathBuf> {
    let is_stream = matches!(
        name,
        b"" | b"-" | b"/dev/null" | b"/dev/stdin" | b"/dev/stdout" | b"/dev/stderr"
    );
    (!is_stream).then(|| OsStr::from_bytes(name).into())
}

/// Whether `file` is a source that no tool writes by its own choice: the test, another test, or a
/// file in an `Inputs` folder.
///
/// Any other file may be an output, also among the sources, where tests run without a build tree.
fn is_input(file: &Path, test: Surroundings) -> bool {
    let is_source =
        file.extension() == test.source.extension() || file.iter().any(|name| name == "Inputs");
    file == test.source || (file.is_absolute() && !is_scratch(file, test) && is_source)
}

/// Whether the name of `file` starts with `%t`.
fn is_scratch(file: &Path, test: Surroundings) -> bool {
    (file.as_os_str().as_bytes()).starts_with(test.temp_base.as_os_str().as_bytes())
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

/// Whether `script` is one command such as `s/a/b/g`.
fn is_substitution(script: &[u8]) -> bool {
    let [b's', delimiter, rest @ ..] = script else {
        return false;
    };
    let parts: Vec<_> = rest.split(|byte| byte == delimiter).collect();
    matches!(parts[..], [_, _, flags] if flags.iter().all(|flag| b"gp0123456789".contains(flag)))
}

fn is_among(list: &[&str], text: &[u8]) -> bool {
    list.iter().any(|item| item.as_bytes() == text)
}

fn suggests_writing(text: &[u8]) -> bool {
    let mut words = text.split(|byte| !byte.is_ascii_alphanumeric());
    words.any(|word| is_among(&WRITING_WORDS, word))
}

/// Whether `word` has a slash or an extension: `a/b` and `a.ll` do, and `+sse4.2` doesn't.
fn looks_like_file(word: &[u8]) -> bool {
    word.contains(&b'/')
        || word
            .array_windows()
            .any(|&[dot, next]| dot == b'.' && next.is_ascii_alphabetic())
}
