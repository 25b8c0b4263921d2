//! Finds and runs lit tests.

pub mod config;
pub mod exec;
pub mod result;
pub mod script;
pub mod shell;
pub mod test;
mod warm;
