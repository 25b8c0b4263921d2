//! Random numbers, biased towards the values at which carries, signs and quotients go wrong.

use fastrand::Rng;
use num_bigint::BigUint;

use crate::bits::{field, ones};

#[rustfmt::skip]
const EDGE_WORDS: &[u32] = &[
    0, 0, 0, 1, 1, 2, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x1_0000, 0x7f_ffff, 0x80_0000,
    0xff_ffff, 0x100_0000, 0x7fff_ffff, 0x8000_0000, 0x8000_0000, 0x8080_8080, 0xffff_0000,
    0xffff_fffe, 0xffff_ffff, 0xffff_ffff, 0xffff_ffff, 0xffff_ffff, 0xffff_ffff,
];

fn by_words(bits: u32, mut word: impl FnMut() -> u32) -> BigUint {
    field(
        &BigUint::new((0..bits.div_ceil(32)).map(|_| word()).collect()),
        0,
        bits,
    )
}

pub fn uniform(bits: u32, rng: &mut Rng) -> BigUint {
    by_words(bits, || rng.u32(..))
}

/// A number each of whose words is an edge value, with a chance of `eighths` in 8.
pub fn edge_words(bits: u32, eighths: u32, rng: &mut Rng) -> BigUint {
    by_words(bits, || {
        if rng.u32(..8) < eighths {
            EDGE_WORDS[rng.usize(..EDGE_WORDS.len())]
        } else {
            rng.u32(..)
        }
    })
}

pub fn negated(number: &BigUint, bits: u32) -> BigUint {
    field(&((number ^ ones(bits)) + 1u32), 0, bits)
}

/// `number`, or one more or one less.
pub fn near(number: &BigUint, bits: u32, rng: &mut Rng) -> BigUint {
    field(&(number + ones(bits) + rng.u32(..3)), 0, bits)
}

/// A number of any of the kinds that matter.
pub fn edgy_number(bits: u32, rng: &mut Rng) -> BigUint {
    let magnitude = match rng.u32(..16) {
        0 => return ones(bits),
        1 => return near(&ones(bits - 1), bits, rng),
        2 => return ones(bits - 1) + 1u32,
        3..=8 => return edge_words(bits, 4, rng),
        9 | 10 => near(&(BigUint::ONE << rng.u32(..bits)), bits, rng),
        11 => uniform(bits.min(6), rng),
        _ => uniform(rng.u32(1..=bits), rng),
    };
    if rng.u32(..3) == 0 {
        negated(&magnitude, bits)
    } else {
        magnitude
    }
}
