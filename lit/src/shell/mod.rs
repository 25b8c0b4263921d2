//! lit's internal shell.

mod files;
pub(crate) mod literal;
mod parse;
mod syntax;

pub(crate) use files::real_path;
pub use parse::{SyntaxError, parse};
pub use syntax::{
    Call, Command, CommandList, Pipeline, Redirect, Runs, Word, Wrapper, quote, without_version,
};
