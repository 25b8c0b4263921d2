//! A reference AMDGPU compiler for integer multiplies.

pub mod error;
pub mod generic;
pub mod ir;
pub mod mir;
pub mod select;
pub mod ssa;
pub mod target;
