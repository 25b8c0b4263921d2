//! The program: its command line, its files and its exit status.

mod arguments;
mod flags;

pub use arguments::{CommandLine, UsageError};
pub use flags::command;
