//! LLVM's regex dialect: POSIX extended syntax over bytes, where the longest match wins.
//!
//! Most patterns run once, over a line or two, so nothing here builds an automaton. Each `{{hole}}`
//! is parsed once into a [`Regex`]. Just before a search, the holes, the text between them and the
//! current values of variables are strung into a [`Program`], in buffers that are reused.
//!
//! [`Searcher`] jumps to the lines that hold the program's literals and backtracks there. Once an
//! attempt proves hard it starts to remember where it has been, which keeps the work proportional
//! to the text times the pattern. Back-references defeat that, so there is also [`WORK_LIMIT`].

mod assemble;
mod backtrack;
mod bracket;
mod parse;
mod program;
mod search;
mod set;
mod subject;
mod visited;

pub(crate) use backtrack::Halt;
pub(crate) use parse::{Look, Regex};
pub(crate) use program::Program;
pub(crate) use search::Searcher;
pub(crate) use subject::Subject;

/// The deepest nesting of parentheses, in a regex or a numeric expression.
pub(crate) const NESTING_LIMIT: usize = 200;

/// The most steps that the regexes of one pattern may hold, with their `{m,n}` written out.
pub(crate) const SIZE_LIMIT: usize = 1_000_000;

/// The most steps that one search may take, beyond an allowance for each byte that it covers.
const WORK_LIMIT: usize = 400_000_000;

/// The highest group that a back-reference can name.
pub(crate) const BACKREF_LIMIT: usize = 20;
