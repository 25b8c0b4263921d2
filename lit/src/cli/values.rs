//! Parsers for option values, with lit's wording for what is wrong.

use std::ffi::OsStr;
use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use clap::{Arg, Command};
use fancy_regex::Regex;

/// Reports a function's error as `argument --name: cause`.
#[derive(Clone)]
pub struct Checked<T>(pub fn(&str) -> Result<T, String>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Checked<T> {
    type Value = T;

    fn parse_ref(&self, _: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<T, clap::Error> {
        self.0(&value.to_string_lossy()).map_err(|cause| {
            let name = arg.and_then(Arg::get_long).unwrap_or_default();
            let message = format!("argument --{name}: {cause}\n");
            clap::Error::raw(ErrorKind::ValueValidation, message)
        })
    }
}

pub fn positive(text: &str) -> Result<u32, String> {
    let number = text.parse().ok().filter(|&number| number > 0);
    number.ok_or_else(|| format!("requires positive integer, but found '{text}'"))
}

pub fn non_negative(text: &str) -> Result<u32, String> {
    (text.parse()).map_err(|_| format!("requires non-negative integer, but found '{text}'"))
}

pub fn positive_or_all(text: &str) -> Result<u32, String> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(u32::MAX);
    }
    positive(text)
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let number = text.parse().ok();
    (number.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .ok_or_else(|| format!("requires non-negative float, but found '{text}'"))
}

pub fn case_insensitive_regex(text: &str) -> Result<Regex, String> {
    Regex::new(&format!("(?i){text}"))
        .map_err(|cause| format!("invalid regular expression: '{text}', {cause}"))
}

/// `NAME=VALUE`, or `NAME` for an empty value.
pub fn parameter(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    Ok((name.to_owned(), value.to_owned()))
}
