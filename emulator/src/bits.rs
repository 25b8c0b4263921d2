//! Bit fields of unbounded numbers.

use num_bigint::{BigInt, BigUint};

pub fn ones(bits: u32) -> BigUint {
    match bits {
        ..=64 => low_mask(bits).into(),
        _ => (BigUint::ONE << bits) - 1u32,
    }
}

/// The `bits` bits of `value` from bit `start` up.
pub fn field(value: &BigUint, start: u32, bits: u32) -> BigUint {
    let shifted = value >> start;
    match bits {
        _ if shifted.bits() <= bits.into() => shifted,
        ..=64 => (low_u64(&shifted) & low_mask(bits)).into(),
        _ => shifted & ones(bits),
    }
}

fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

/// Joins fields of `bits` bits each, the lowest first.
pub fn join<'a>(fields: impl DoubleEndedIterator<Item = &'a BigUint>, bits: u32) -> BigUint {
    fields.rfold(BigUint::ZERO, |high, low| (high << bits) | low)
}

/// Reads `value` as a two's complement number of `bits` bits.
pub fn signed(value: &BigUint, bits: u32) -> BigInt {
    BigInt::from(value.clone()) - (BigInt::from(value.bit(u64::from(bits) - 1)) << bits)
}

/// `value` modulo `2^bits`.
pub fn wrap(value: &BigInt, bits: u32) -> BigUint {
    (value & BigInt::from(ones(bits))).into_parts().1
}

pub fn low_u64(value: &BigUint) -> u64 {
    value.iter_u64_digits().next().unwrap_or(0)
}
