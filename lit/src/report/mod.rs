//! Everything that a run prints or writes.
//!
//! `live.rs` follows events as they come. The summary and the report files are made afterwards from
//! [`Results`].

mod files;
mod histogram;
mod json;
pub(crate) mod listing;
pub(crate) mod live;
mod logs;
mod progress;
mod results;
pub(crate) mod summary;
pub(crate) mod tools;
mod xunit;

pub(crate) use files::ReportFiles;
use logs::Logs;
pub(crate) use results::Recorder;
pub use results::{Record, Results, Verdict};

/// The row that sets off logs and lists.
const STARS: &str = "********************";
