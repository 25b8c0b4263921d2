//! Reads AMDGPU assembly, says what each instruction reads and writes, and runs a function for one
//! work-item as a strict caller would.
//!
//! It shares no table with the compiler, and it is itself tested on llc's output. Besides wrong
//! results it catches garbage that reaches a result, a load used before its wait count, a scalar
//! load of stale or misaligned data, and a clobbered callee-saved register. It does not model
//! timing hazards, so it ignores the instructions that only cover them.

mod abi;
mod access;
mod address;
mod compute;
mod decode;
mod isa;
mod moves;
mod operands;
mod program;
mod step;
mod target;
mod wave;

pub(crate) use abi::Variant;
pub use isa::{
    Effects, File, Half, Instruction, Kind, Line, MemoryUse, Modifier, Operand, Operation,
    Register, RegisterUse, Registers, Segment, Value,
};
pub(crate) use program::Program;
pub use target::processor_number;
