//! Reads a command line by LLVM's rules.
//!
//! clap only describes the options. Existing tests rely on LLVM's grammar (`-flag=false`, `--DX=1`)
//! and match its error messages, and the runner and the lint read one command line per RUN line,
//! which must cost next to nothing.

use std::ffi::OsStr;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::flags::{self, Action, FLAGS, Flag};
use crate::options::{Options, ReportOptions};

/// A FileCheck command line, read but not run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandLine {
    pub check_file: Option<PathBuf>,
    /// `None` and `-` mean standard input.
    pub input_file: Option<PathBuf>,
    pub options: Options,
    pub(crate) report: ReportOptions,
    pub(crate) request: Option<Request>,
}

/// Something to print instead of checking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    Help,
    Version,
}

/// A command line that can't be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UsageError {
    /// Another version of FileCheck may know this option.
    #[error("Unknown command line argument '{0}'.")]
    UnknownOption(String),
    #[error("for the {option} option: {problem}")]
    BadValue { option: String, problem: String },
    #[error("Too many positional arguments specified!")]
    SecondCheckFile,
}

impl UsageError {
    /// The known option nearest to an unknown one.
    pub(super) fn suggestion(&self) -> Option<String> {
        let Self::UnknownOption(word) = self else {
            return None;
        };
        let word = word.trim_start_matches('-');
        let (name, value) = word.split_at(word.find('=').unwrap_or(word.len()));
        let distance = |flag: &&Flag| strsim::levenshtein(flag.name, name);
        let nearest = FLAGS.iter().min_by_key(distance)?;
        (distance(&nearest) * 2 < name.len()).then(|| nearest.spelling() + value)
    }
}

impl CommandLine {
    /// Reads the words after the program's name.
    ///
    /// ```
    /// use rlit_filecheck::CommandLine;
    ///
    /// let line = CommandLine::parse(["-check-prefixes=A,B", "mul.ll"]).unwrap();
    /// assert_eq!(line.options.check_prefixes, ["A", "B"]);
    /// ```
    pub fn parse<I: IntoIterator<Item: AsRef<OsStr>>>(words: I) -> Result<Self, UsageError> {
        let mut line = Self::default();
        let mut words = words.into_iter();
        let mut options_ended = false;
        while let Some(word) = words.next() {
            let word = word.as_ref();
            match word.as_encoded_bytes() {
                b"--" if !options_ended => options_ended = true,
                option @ [b'-', _, ..] if !options_ended => line.read_option(option, &mut words)?,
                _ if line.check_file.is_some() => return Err(UsageError::SecondCheckFile),
                _ => line.check_file = Some(word.into()),
            }
        }
        Ok(line)
    }

    fn read_option(
        &mut self,
        word: &[u8],
        rest: &mut impl Iterator<Item: AsRef<OsStr>>,
    ) -> Result<(), UsageError> {
        let bare = word.strip_prefix(b"--").unwrap_or(&word[1..]);
        let (name, value) = match (bare, bare.split_once_str("=")) {
            ([b'D', _, ..], _) => (&bare[..1], Some(&bare[1..])),
            (_, Some((name, value))) => (name, Some(value)),
            (_, None) => (bare, None),
        };
        let unknown = || UsageError::UnknownOption(word.to_str_lossy().into());
        let flag = flags::find(name).ok_or_else(unknown)?;
        let takes_next = matches!(
            flag.action,
            Action::Value(..) | Action::Choice(..) | Action::Number(_)
        );
        let next = (takes_next && value.is_none())
            .then(|| rest.next())
            .flatten();
        let value = value.or(next.as_ref().map(|word| word.as_ref().as_encoded_bytes()));
        self.apply(&flag.action, value)
            .map_err(|problem| UsageError::BadValue {
                option: flag.spelling(),
                problem,
            })
    }

    fn apply(&mut self, action: &Action, value: Option<&[u8]>) -> Result<(), String> {
        match (action, value.map(ByteSlice::as_bstr)) {
            (Action::Print(request), None) => self.request = Some(*request),
            (Action::Print(_), Some(value)) => {
                return Err(format!("does not allow a value! '{value}' specified."));
            }
            (Action::Switch(set), _) => set(self, boolean(value.unwrap_or_default())?),
            (_, None) => return Err("requires a value!".into()),
            (Action::Define, Some(value)) => self.options.defines.push(value.to_vec()),
            (Action::Value(_, set), Some(value)) => set(self, value),
            (Action::Choice(words, set), Some(value)) => {
                let chosen = words.iter().position(|word| word == value);
                set(
                    self,
                    chosen.ok_or_else(|| format!("Cannot find option named '{value}'!"))?,
                );
            }
            (Action::Number(set), Some(value)) => {
                let number = value.to_str_lossy().parse();
                set(
                    self,
                    number.map_err(|_| format!("'{value}' value invalid for uint argument!"))?,
                );
            }
        }
        Ok(())
    }
}

fn boolean(value: &[u8]) -> Result<bool, String> {
    match value {
        b"" | b"1" | b"true" | b"True" | b"TRUE" => Ok(true),
        b"0" | b"false" | b"False" | b"FALSE" => Ok(false),
        _ => Err(format!(
            "'{}' is invalid value for boolean argument! Try 0 or 1",
            value.as_bstr()
        )),
    }
}
