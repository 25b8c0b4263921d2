//! Parsers for option values, with lit's wording for what is wrong.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use clap::{Arg, Command};
use fancy_regex::Regex;

/// Parses with a function, and reports its error as `argument --name: cause`.
#[derive(Clone)]
pub struct Checked<T>(fn(&OsStr) -> Result<T, String>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Checked<T> {
    type Value = T;

    fn parse_ref(&self, _: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<T, clap::Error> {
        self.0(value).map_err(|cause| {
            let name = arg.map(Arg::get_id).cloned().unwrap_or_default();
            let message = format!("argument --{name}: {cause}\n");
            clap::Error::raw(ErrorKind::ValueValidation, message)
        })
    }
}

pub const TEXT: Checked<String> = Checked(|text| Ok(text.to_string_lossy().into()));

pub const PATH: Checked<PathBuf> = Checked(|text| match text.is_empty() {
    true => Err(expected("a path", text)),
    false => Ok(text.into()),
});

pub const POSITIVE: Checked<u32> = Checked(|text| {
    let positive = number(text).filter(|&number| number > 0);
    positive.ok_or_else(|| expected("positive integer", text))
});

pub const NON_NEGATIVE: Checked<u32> =
    Checked(|text| number(text).ok_or_else(|| expected("non-negative integer", text)));

pub const POSITIVE_OR_ALL: Checked<u32> = Checked(|text| match text.eq_ignore_ascii_case("all") {
    true => Ok(u32::MAX),
    false => POSITIVE.0(text),
});

pub const SECONDS: Checked<Duration> = Checked(|text| {
    let time = number(text).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or_else(|| expected("non-negative float", text))
});

/// A regular expression that ignores case.
pub const REGEX: Checked<Regex> = Checked(|text| {
    let text = text.display();
    Regex::new(&format!("(?i){text}"))
        .map_err(|cause| format!("invalid regular expression: '{text}', {cause}"))
});

fn number<T: std::str::FromStr>(text: &OsStr) -> Option<T> {
    text.to_str()?.parse().ok()
}

fn expected(kind: &str, text: &OsStr) -> String {
    format!("requires {kind}, but found '{}'", text.display())
}
