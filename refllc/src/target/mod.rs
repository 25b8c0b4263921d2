//! What the compiler knows of the hardware: the processors and their instructions, as tables.

mod constant;
mod features;
mod opcode;
mod registers;
mod subtarget;
mod timing;

pub use constant::{inline_float, is_inline_constant};
pub use opcode::{Format, Opcode, Source};
pub use registers::{RegisterBudget, RegisterCount, STACK_POINTER, tuple_size};
pub use subtarget::{Feature, Generation, Subtarget};
pub use timing::Rate;
