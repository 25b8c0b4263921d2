//! A reference AMDGPU compiler for integer multiplies.

mod backend;
mod compile;
mod driver;
pub mod generic;
pub mod mir;
mod parallel;
mod print;
pub mod select;
pub mod ssa;
pub mod target;

pub use compile::{Config, compile};
pub use driver::{Options, run};
pub use rlit_ir::{self as ir, error};
