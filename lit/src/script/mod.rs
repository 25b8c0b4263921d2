//! What a test file says to lit: its RUN lines, and the conditions under which they count.
//!
//! [`Script::parse`] needs only the file's bytes. [`Script::expand`] then makes substitutions and
//! parses each line for the shell. Neither writes anything.

mod condition;
mod conditional;
mod directives;
mod expand;
mod paths;
pub mod python;
mod substitutions;

pub use crate::analysis::RunLine;
pub use condition::{evaluate, feature_names};
pub use directives::{Directive, Keyword, Script};
pub use expand::Context;
pub use substitutions::{SubstitutionCache, Substitutions};

/// How deep `%if` and parentheses may nest.
const MAX_NESTING: usize = 100;

/// A fault in a test's directives. Where lit has a message for it, this is lit's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The line of the test file, from 1.
    pub line: usize,
    pub message: String,
}

impl Error {
    /// `cause`, followed by where it was found.
    pub(crate) fn in_directive(keyword: Keyword, line: usize, cause: &str) -> Self {
        let message = format!("{cause}\nin {keyword} directive on test line {line}");
        Self { line, message }
    }
}
