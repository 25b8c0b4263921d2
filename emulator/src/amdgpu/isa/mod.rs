//! The AMDGPU instruction set: a reader for llc's assembly, and the table of what each
//! instruction does. The emulator runs from the table, and [`Instruction::effects`] reports from it.

mod effects;
mod register;
mod syntax;
pub(super) mod table;

pub use effects::{Effects, RegisterUse};
pub use register::{File, Half, Register, Registers};
pub use syntax::{Instruction, Line, Modifier, Operand, Operation, Value};
pub use table::{Kind, MemoryUse, Segment};
