//! Finds and runs lit tests.
