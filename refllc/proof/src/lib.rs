//! Checks an AMDGPU compiler by running its output. For tests only: no shipped program links it.
//!
//! An interpreter says what a function's IR means, and an emulator runs the assembly text that a
//! compiler made of it; [`check`] requires that they agree. The compiler is any program with llc's
//! command line, so the same routine that checks refllc is itself checked on llc.

mod case;
mod check;
mod compare;
mod generate;
mod programs;
mod target;

pub use case::Case;
pub use check::{Failure, check};
pub use compare::Agreement;
pub use generate::{FAMILIES, Family};
pub use programs::Compiler;
pub use target::Target;
