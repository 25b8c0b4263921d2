//! What the rlit programs share: in-process calls and LLVM-style options.

pub mod files;
mod invocation;
mod options;

pub use invocation::{Invocation, Tool, run_as_process};
pub use options::{parse_options, with_double_dashes};
