//! lit's internal shell.
//!
//! A line is parsed into pipelines ([`parse`]). For each, `stage` decides what every command means
//! and opens its files, and `pipeline` runs them: programs as processes, watched by one `poll`
//! loop, and tools such as FileCheck as function calls. No thread is started for any of it.

mod builtins;
mod capture;
mod checks;
mod environment;
mod fifos;
mod files;
mod genuine;
mod in_process;
mod interpreter;
mod kill;
pub(crate) mod literal;
mod negation;
mod parse;
mod pipe;
mod pipeline;
mod process;
mod programs;
mod redirect;
mod results;
mod stage;
mod stop;
mod supervisor;
mod syntax;

pub use crate::warm::Cold;
pub(crate) use builtins::changes_shell;
pub use capture::Capture;
#[cfg(warm_tools)]
pub(crate) use environment::TEST_NAME_VARIABLE;
pub(crate) use files::{real_path, split_readfile};
pub(crate) use interpreter::{Context, Shell};
pub use parse::{SyntaxError, parse};
pub(crate) use process::Launcher;
pub use programs::Program;
pub(crate) use programs::Programs;
pub use programs::which;
pub use results::{Check, CommandResult, Launch, Trace};
pub(crate) use stop::KILLED;
pub use stop::{Reason, Stop};
pub(crate) use syntax::is_filecheck;
pub use syntax::{
    Call, Command, CommandList, Pipeline, Redirect, Runs, Word, Wrapper, quote, without_version,
};
