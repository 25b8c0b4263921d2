//! The operands of one call, biased towards the values at which carries and signs go wrong.

use fastrand::Rng;
use num_bigint::BigUint;
use rlit_ir::{Function, GLOBAL_SPACE, Type};

use crate::bits::{join, ones};
use crate::byte_memory::Memory;

#[rustfmt::skip]
const EDGE_WORDS: &[u32] = &[
    0, 1, 2, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x1_0000, 0x7f_ffff, 0x80_0000, 0xff_ffff,
    0x100_0000, 0x7fff_ffff, 0x8000_0000, 0x8080_8080, 0xffff_0000, 0xffff_fffe, 0xffff_ffff,
    0xffff_ffff, 0xffff_ffff,
];

/// The only kind of pointer that may be stored through, and so may alias another.
pub const POINTER: Type = Type::Pointer {
    space: GLOBAL_SPACE,
};
/// Pointer arguments are multiples of this.
const POINTER_ALIGNMENT: u32 = 256;

#[derive(Clone, Debug)]
pub struct Inputs {
    /// The bits of each argument, with a vector's first element lowest.
    pub arguments: Vec<BigUint>,
    pub workitem: u32,
    pub memory: Memory,
}

impl Inputs {
    /// Trial 0 has every bit set, which makes each partial product carry. The rest are random.
    pub fn for_trial(function: &Function, trial: u32, rng: &mut Rng) -> Inputs {
        let shared_pointer = pointer(rng);
        let arguments = function
            .parameters
            .iter()
            .map(|parameter| match parameter.ty {
                POINTER if !parameter.noalias && trial % 4 == 3 => shared_pointer.clone(),
                Type::Pointer { .. } => pointer(rng),
                ty if trial == 0 => ones(ty.bits()),
                ty => {
                    let lanes: Vec<_> = (0..ty.lanes())
                        .map(|_| edgy_number(ty.lane_bits(), rng))
                        .collect();
                    join(lanes.iter(), ty.lane_bits())
                }
            });
        Inputs {
            arguments: arguments.collect(),
            workitem: rng.u32(..1024),
            memory: Memory::new(rng.u64(..)),
        }
    }
}

/// Half of these are just below a multiple of 4 GiB, so that adding an offset carries.
fn pointer(rng: &mut Rng) -> BigUint {
    let low = if rng.bool() { u32::MAX } else { rng.u32(..) };
    BigUint::new(vec![low - low % POINTER_ALIGNMENT, rng.u32(0x1000..0x7000)])
}

pub fn edgy_word(rng: &mut Rng) -> u32 {
    if rng.bool() {
        EDGE_WORDS[rng.usize(..EDGE_WORDS.len())]
    } else {
        rng.u32(..)
    }
}

pub fn edgy_number(bits: u32, rng: &mut Rng) -> BigUint {
    match rng.u32(..12) {
        0 => ones(bits),
        1 => ones(bits - 1),
        2 => ones(bits - 1) + 1u32,
        _ => BigUint::new((0..bits.div_ceil(32)).map(|_| edgy_word(rng)).collect()) & ones(bits),
    }
}
