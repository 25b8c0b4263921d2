//! A reference AMDGPU compiler for integer multiplies.

mod backend;
mod compile;
mod driver;
pub mod error;
pub mod generic;
pub mod ir;
pub mod mir;
mod parallel;
mod print;
pub mod select;
pub mod ssa;
pub mod target;

pub use compile::{Config, compile};
pub use driver::{Options, run};
