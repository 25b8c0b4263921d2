//! LLVM's FileCheck as a library.

mod cli;
mod options;
pub mod syntax;

pub use cli::{CommandLine, UsageError, command};
pub use options::Options;
