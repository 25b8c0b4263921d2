//! Finds and runs lit tests.

pub mod config;
pub mod result;
pub mod test;
