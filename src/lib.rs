//! The code that joins the other crates: the `rlit` program, and the man pages of all four
//! programs.

mod help;
pub mod rlit;
