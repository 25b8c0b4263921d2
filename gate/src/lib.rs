//! What rlit adds to a run of lit tests for someone who changes a back end: the failure digest,
//! `--update-tests`, the lint and the CI gate.
//!
//! [`diagnose`] works out what is wrong with each finished test, from [`generated`] (the updater's
//! comparison) and `failure`. [`verdict`] gathers that and the findings of [`lint`] into one
//! [`report::Report`], which has several renderings.

mod advice;
pub mod base;
mod calls;
mod changes;
mod classify;
pub mod diagnose;
mod error;
mod failure;
pub mod generated;
pub mod lint;
mod options;
pub mod paths;
pub mod redact;
pub mod report;
pub mod text;
pub mod verdict;
pub mod wrong_code;

pub use error::Error;
pub use options::{Modes, Options};
