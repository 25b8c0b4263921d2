//! How long results take, as LLVM's scheduling models have it.

use super::{Generation, Subtarget};

/// A group of instructions with one latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Scalar,
    Vector,
    Wide,
    Multiply,
    Double,
    ScalarMemory,
    VectorMemory,
}

impl Subtarget {
    /// The latency of instructions with this `rate`, in cycles.
    pub fn latency(&self, rate: Rate) -> u32 {
        let by_rate = match self.generation {
            Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => [1, 1, 2, 4, 16, 5, 80],
            Generation::Gfx10 => [2, 5, 6, 8, 22, 20, 320],
            Generation::Gfx11 | Generation::Gfx12 => [2, 5, 6, 8, 38, 20, 320],
            Generation::Gfx1250 => [2, 5, 7, 11, 32, 20, 320],
        };
        by_rate[rate as usize]
    }
}
