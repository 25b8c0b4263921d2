//! What the compiler knows of the hardware: the processors and their instructions, as tables.

mod constant;
mod opcode;
mod subtarget;

pub use constant::{inline_float, is_inline_constant};
pub use opcode::{Format, Opcode, Source};
pub use subtarget::{Feature, Generation, Subtarget};
