//! Finds and runs lit tests.
//!
//! The modules are the stages of a run: [`config`] and [`discovery`], [`select`], [`run`] and
//! [`report`]. Within one test, [`script`] reads the RUN lines, [`analysis`] says what they do,
//! [`shell`] runs one of them, and [`exec`] gives the verdict. [`Session`] ties the stages
//! together.

pub mod affected;
pub mod analysis;
pub mod config;
mod console;
pub mod discovery;
mod error;
pub mod exec;
pub mod guard;
mod history;
mod host;
mod limits;
pub mod options;
mod python;
pub mod report;
pub mod result;
pub mod run;
pub mod script;
pub mod select;
pub mod session;
pub mod shell;
pub mod test;
mod warm;

pub use console::Console;
pub use error::{Diagnostic, Error, Level};
pub use host::Host;
pub use python::cmake_launcher;
pub use rlit_tool::lock;
pub use session::Session;
