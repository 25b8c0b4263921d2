//! A reference AMDGPU compiler for integer multiplies.

pub mod error;
pub mod ir;
pub mod mir;
pub mod target;
