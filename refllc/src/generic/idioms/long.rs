//! Expands uniform multiplies of three or four words.
//!
//! The scalar unit has one carry flag, and saving it costs more than adding twice. So the product
//! is made of sums that cannot overflow: a product of two words leaves room for two more words.

use super::Site;
use super::multiply::fitting;
use crate::generic::{Extension, Function, Op, Value};

/// A value and the offset of one of its words.
type Word = (Value, u32);

pub fn scalar_product(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let bits = s.f[value].bits;
    let factors: [Value; 2] = s.f.as_binary(value, Op::Mul)?.into();
    if !(65..=128).contains(&bits) || s.on_vector_unit() || fitting(s.f, factors, 32).is_some() {
        return None;
    }
    let has_wide_multiply = s.has_wide_multiply();
    let f = &mut *s.f;
    let [a, b] = factors.map(|factor| f.resize(Op::AnyExt, factor, 128));
    let first = product_plus(f, [(a, 0), (b, 0)], &[]);
    let partial = product_plus(f, [(a, 32), (b, 0)], &[(first, 32)]);
    let second = product_plus(f, [(a, 0), (b, 32)], &[(partial, 0)]);
    let upper = product_plus(f, [(a, 32), (b, 32)], &[(partial, 32), (second, 32)]);
    let upper_bits = (bits - 64).next_multiple_of(32);
    let mut upper = f.resize(Op::AnyExt, upper, upper_bits);
    for (left, right, factor) in [(a, b, factors[1]), (b, a, factors[0])] {
        if !f.fits(factor, Extension::Zero, 64) {
            let cross_term = product(f, [(left, 0), (right, 64)], upper_bits);
            upper = f.binary(Op::Add, upper, cross_term);
        }
    }
    // Where the lowest word is a multiply of its own, it comes last and overwrites a factor.
    let lowest = if has_wide_multiply {
        f.push(Op::Trunc, 32, &[first])
    } else {
        product(f, [(a, 0), (b, 0)], 32)
    };
    let second = f.push(Op::Trunc, 32, &[second]);
    let whole = f.merge(&[lowest, second, upper]);
    Some(f.resize(Op::AnyExt, whole, bits))
}

/// Multiplies the `bits` bits that start at each of the two words, and keeps `bits` bits.
fn product(f: &mut Function, factors: [Word; 2], bits: u32) -> Value {
    let parts = factors.map(|(whole, offset)| f.push(Op::Extract(offset), bits, &[whole]));
    f.push(Op::Mul, bits, &parts)
}

/// The whole product of two words, plus `addends`.
fn product_plus(f: &mut Function, factors: [Word; 2], addends: &[Word]) -> Value {
    let widen = |f: &mut Function, (whole, offset): Word| {
        let word = f.push(Op::Extract(offset), 32, &[whole]);
        f.push(Op::ZExt, 64, &[word])
    };
    let factors = factors.map(|factor| widen(f, factor));
    let product = f.push(Op::Mul, 64, &factors);
    addends.iter().fold(product, |sum, &addend| {
        let addend = widen(f, addend);
        f.binary(Op::Add, sum, addend)
    })
}
