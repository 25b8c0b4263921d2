//! Rules that shorten address computations and the code around loads and stores.
//!
//! A rule that only swaps an operand changes its node in place, and returns `None`.

use super::Site;
use super::field::Field;
use crate::generic::{Access, Op, Value, Values};
use crate::target::Generation;

/// Widens a three-word load of a kernel's arguments to four words, which is safe since hidden
/// arguments follow them.
pub fn three_arguments(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let Op::Load(access) = s.f[value].op else {
        return None;
    };
    let address = s.f.operand(value, 0);
    // Every other pointer arrives a word at a time.
    let is_argument = matches!(s.f[s.f.base_and_offset(address).0].op, Op::Input(_));
    (is_argument && access.bytes == 12 && !s.target.since(Generation::Gfx12)).then(|| {
        let four = Access {
            bytes: 16,
            ..access
        };
        let loaded = s.f.push(Op::Load(four), four.bits(), &[address]);
        let words = [0, 32, 64].map(|offset| s.f.push(Op::Extract(offset), 32, &[loaded]));
        s.f.merge(&words)
    })
}

/// Builds a stored pair that has a constant half directly in vector registers.
pub fn stored_pair(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let data = matches!(s.f[value].op, Op::Store(_)).then(|| s.f.operand(value, 0))?;
    let (op, words) = (s.f[data].op, s.f[data].operands.clone());
    let has_constant =
        op == Op::ZExt || op == Op::Merge && words.iter().any(|&word| s.f.small(word).is_some());
    if has_constant && s.f[data].bits == 64 && s.f[words[0]].bits == 32 && s.f.has_one_use(data) {
        let copies: Values = words
            .iter()
            .map(|&word| s.f.push(Op::Copy, s.f[word].bits, &[word]))
            .collect();
        let data = s.f.push(op, 64, &copies);
        s.f.set_operand(value, 0, data);
    }
    None
}

/// Moves the shift of a stored upper half to the vector unit, where a narrow store can absorb it.
pub fn stored_half(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let Op::Store(access) = s.f[value].op else {
        return None;
    };
    let data = s.f.operand(value, 0);
    let shifted = s.f.as_unary(data, Op::Trunc).unwrap_or(data);
    let word = s.f.stored_upper_half(shifted, access, s.target)?;
    if s.f.has_one_use(shifted) {
        let copy = s.f.push(Op::Copy, 32, &[word]);
        let half = s.f.shift(Op::LShr, copy, 16);
        let data = s.f.resize(Op::AnyExt, half, s.f[data].bits);
        s.f.set_operand(value, 0, data);
    }
    None
}

/// Uses a piece of an unaligned load directly. It is already extended, and need not be packed and
/// taken out again.
pub fn loaded_field(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let field = (s.f[value].bits == 32).then(|| Field::of(s.f, value, 32))??;
    let Op::Load(access) = s.f[field.source].op else {
        return None;
    };
    let is_whole = (field.offset, field.width, s.f[field.source].bits) == (0, access.bits(), 32);
    (is_whole && field.extension == access.extension && field.source != value)
        .then_some(field.source)
}

/// Splits a divergent address sum into halves on gfx8, so that the low half can read a scalar base.
pub fn flat_address(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (base, offset) = s.f.as_binary(value, Op::PtrAdd)?;
    if !s.divergent || s.target.generation != Generation::Gfx8 || s.f.small(offset).is_some() {
        return None;
    }
    let [base, offset] = [base, offset].map(|whole| s.f.halves(whole));
    let low = s.f.push_with_carry(Op::AddCarry, 32, &[base[0], offset[0]]);
    let high =
        s.f.push_with_carry(Op::AddCarry, 32, &[base[1], offset[1], low.carry()]);
    Some(s.f.merge(&[low, high]))
}

/// Turns the addition of a multiple of 2^32 into an addition to the high word alone.
pub fn high_addend(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (base, addend) =
        s.f.as_binary(value, Op::PtrAdd)
            .or(s.f.as_binary(value, Op::Add))?;
    let addend =
        s.f.small(addend)
            .filter(|&addend| s.f[value].bits == 64 && addend as u32 == 0)?;
    let [low, high] = s.f.halves(base);
    let addend = s.f.constant(32, addend >> 32);
    let high = s.f.binary(Op::Add, high, addend);
    Some(s.f.merge(&[low, high]))
}
