//! The wiring that needs several crates.
