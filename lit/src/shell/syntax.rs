//! A parsed command line.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;

/// Pipelines joined by `;`, `&&` and `||`, which all bind alike, from the left.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandList {
    /// Empty for a line that holds no command.
    pub pipelines: Vec<Pipeline>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    pub runs: Runs,
    /// Never empty.
    pub commands: Vec<Command>,
}

/// When a pipeline runs, given the status of what came before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// First in the line, or after `;`.
    Always,
    /// After `&&`.
    OnSuccess,
    /// After `||`.
    OnFailure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// With quotes and escapes removed.
    pub text: OsString,
    /// The pattern to match files with, if the word has a `*` or `?` outside quotes.
    pub glob: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    /// The number before the operator.
    pub descriptor: Option<u32>,
    /// One of `<`, `>`, `>>`, `<&`, `>&` and `&>`.
    pub operator: &'static str,
    pub target: Word,
}

/// A command, split into its wrappers (`env`, `not` and `!`) and the program that they run.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    /// Outermost first.
    pub wrappers: Vec<Wrapper<'a>>,
    /// The program and its arguments. Empty if the command ends with a wrapper.
    pub words: &'a [Word],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper<'a> {
    /// `env`, with its options and assignments.
    Env(&'a [Word]),
    /// `not`, or `not --crash`.
    Not {
        crash: bool,
    },
    Bang,
}

impl CommandList {
    /// Every command in the line, in order.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.pipelines
            .iter()
            .flat_map(|pipeline| &pipeline.commands)
    }
}

impl Command {
    /// A command of exactly these words.
    pub(crate) fn new(words: impl IntoIterator<Item = OsString>) -> Self {
        Self {
            words: words
                .into_iter()
                .map(|text| Word { text, glob: None })
                .collect(),
            redirects: Vec::new(),
        }
    }

    /// Splits off the wrappers. `/path/to/not` counts as `not`, whatever program it is.
    pub fn call(&self) -> Call<'_> {
        Call::new(&self.words, |word| word.file_name() == "not")
    }
}

impl<'a> Call<'a> {
    pub(crate) fn new(mut words: &'a [Word], is_not: impl Fn(&Word) -> bool) -> Self {
        let mut wrappers = Vec::new();
        while let Some((first, rest)) = words.split_first() {
            let (wrapper, taken) = match first.bytes() {
                b"env" => {
                    let count = env_argument_count(rest);
                    (Wrapper::Env(&rest[..count]), count)
                }
                b"!" => (Wrapper::Bang, 0),
                _ if is_not(first) => {
                    let crash = rest.first().is_some_and(|word| word.text == "--crash");
                    (Wrapper::Not { crash }, usize::from(crash))
                }
                _ => break,
            };
            wrappers.push(wrapper);
            words = &rest[taken..];
        }
        Self { wrappers, words }
    }

    /// The program's name without its folder; empty if there is no program.
    pub fn name(&self) -> &'a OsStr {
        self.words.first().map_or(OsStr::new(""), Word::file_name)
    }

    /// The words after the program.
    pub fn arguments(&self) -> &'a [Word] {
        self.words.get(1..).unwrap_or_default()
    }

    /// Whether `not` or `!` stands in front.
    pub fn is_negated(&self) -> bool {
        !self.wrappers.iter().all(|w| matches!(w, Wrapper::Env(_)))
    }
}

/// Whether a program of this name is FileCheck, in any version, or the Python `filecheck`.
pub(crate) fn is_filecheck(name: &OsStr) -> bool {
    without_version(name).eq_ignore_ascii_case("FileCheck")
}

/// A program's name without the version that distributions add, as in `llc-22`.
pub fn without_version(name: &OsStr) -> &OsStr {
    match name.to_str().and_then(|name| name.rsplit_once('-')) {
        Some((stem, version)) if version.parse::<u32>().is_ok() => OsStr::new(stem),
        _ => name,
    }
}

/// How many of the words after `env` are its own: `-i`, `-u NAME` and `NAME=VALUE`.
fn env_argument_count(words: &[Word]) -> usize {
    let mut count = 0;
    while let Some(word) = words.get(count) {
        count += match word.bytes() {
            b"-u" => 2,
            text if text == b"-i" || text.contains(&b'=') => 1,
            _ => break,
        };
    }
    count.min(words.len())
}

impl Word {
    pub fn bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    /// What follows the last `/`.
    pub fn file_name(&self) -> &OsStr {
        let name = self.bytes().rsplit(|&byte| byte == b'/').next();
        OsStr::from_bytes(name.unwrap_or_default())
    }
}

/// Quotes `word` for a POSIX shell, in single quotes unless it needs none.
pub fn quote(word: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&byte);
        if !word.is_empty() && word.bytes().all(is_plain) {
            f.write_str(word)
        } else {
            write!(f, "'{}'", word.replace('\'', r#"'"'"'"#))
        }
    })
}

/// The words, quoted, without the redirections.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // In quotes, a leading `!` would no longer be the operator.
        let bangs = self.words.iter().take_while(|w| w.text == "!").count();
        f.write_str(&"! ".repeat(bangs))?;
        for (index, word) in self.words[bangs..].iter().enumerate() {
            let space = if index == 0 { "" } else { " " };
            write!(f, "{space}{}", quote(&word.text.to_string_lossy()))?;
        }
        Ok(())
    }
}
