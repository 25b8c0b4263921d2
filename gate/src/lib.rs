//! The failure digest, the lint and the CI gate of rlit.

pub mod base;
mod calls;
pub mod lint;
pub mod report;
