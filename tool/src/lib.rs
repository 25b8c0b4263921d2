//! What the rlit programs share: in-process calls, LLVM-style options and triples.

pub mod files;
mod invocation;
mod options;
pub mod text;
pub mod triple;

pub use invocation::{Invocation, Tool, run_as_process};
pub use options::{parse_options, with_double_dashes};
