//! Tests AMDGPU assembly against the LLVM IR that it was compiled from.

pub mod amdgpu;
pub mod bits;
pub mod call;
mod check;
mod counter_example;
mod interpreter;
pub mod memory;
pub mod numbers;
mod subtarget;
mod trials;

pub use call::{Skip, Subtarget};
pub use check::{Module, Reference, Verdict};
pub use counter_example::{CounterExample, Mismatch};
