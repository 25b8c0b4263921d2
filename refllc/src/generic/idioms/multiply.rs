//! Products of at most 64 bits, by what is known of their operands and wanted of their result.

use num_bigint::BigUint;

use super::Site;
use super::field::low_bits;
use crate::generic::legalize::is_legal;
use crate::generic::{Extension, Function, Op, Value};
use crate::ir::BinaryOp;
use crate::target::{Generation, Opcode};

/// The extension under which both factors fit in `bits` bits.
fn fitting(f: &Function, factors: [Value; 2], bits: u32) -> Option<Extension> {
    let fits = |how: &Extension| factors.iter().all(|&factor| f.fits(factor, *how, bits));
    [Extension::Zero, Extension::Sign].into_iter().find(fits)
}

/// The factors of `value`, if it is a product of two words' width or somewhat less.
fn wide_factors(f: &Function, value: Value) -> Option<[Value; 2]> {
    let factors = f.as_binary(value, Op::Mul)?;
    (33..=64).contains(&f[value].bits).then_some(factors.into())
}

fn low_word(f: &mut Function, value: Value) -> Value {
    low_bits(f, value, 32)
}

impl Site<'_> {
    /// Before gfx9 only the vector unit has the upper half of a product.
    fn on_vector_unit(&self) -> bool {
        self.divergent || !self.target.since(Generation::Gfx9)
    }

    fn has_wide_multiply(&self) -> bool {
        is_legal(Op::Mul, 64, self.target)
            && (!self.divergent || self.target.since(Generation::Gfx1250))
    }
}

/// A product of two words that is only read from its upper word on.
pub fn high_word(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let op = Some(s.f[value].op).filter(|op| matches!(op, Op::LShr | Op::AShr))?;
    let (product, amount) = s.f.as_shift(value, op).filter(|_| s.f[value].bits == 64)?;
    let rest = amount
        .checked_sub(32)
        .filter(|_| s.f.has_one_use(product))?;
    let factors = wide_factors(s.f, product)?;
    let how = fitting(s.f, factors, 32)?;
    // The 24-bit multiplier is faster, and has the upper word too.
    if s.on_vector_unit() && fitting(s.f, factors, 24).is_some() {
        return None;
    }
    let words = factors.map(|factor| low_word(s.f, factor));
    let high = s.f.push(Op::MulHigh(how), 32, &words);
    let high = s.f.shift(op, high, rest);
    Some(s.f.push(op.widening(), 64, &[high]))
}

/// A sum with a wide product in it.
pub fn multiply_add(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (a, b) =
        s.f.as_binary(value, Op::Add)
            .filter(|_| s.on_vector_unit())?;
    let (factors, addend) = [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
        Some((
            wide_factors(s.f, product).filter(|_| s.f.has_one_use(product))?,
            addend,
        ))
    })?;
    // Before gfx9 the multiply-add is slower than two 24-bit multiplies and a sum.
    if s.divergent && !s.target.since(Generation::Gfx9) && fitting(s.f, factors, 24).is_some() {
        return None;
    }
    let words = factors.map(|factor| low_word(s.f, factor));
    let addend = s.f.resize(Op::AnyExt, addend, 64);
    Some(from_words(s, factors, words, addend))
}

pub fn wide_product(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let factors = wide_factors(s.f, value).filter(|_| !s.has_wide_multiply())?;
    let words = factors.map(|factor| low_word(s.f, factor));
    if let Some(how) = fitting(s.f, factors, 24).filter(|_| s.on_vector_unit()) {
        let product = s.f.push(Op::Mul24(how), 64, &words);
        return Some(s.f.resize(Op::AnyExt, product, s.f[value].bits));
    }
    let zero = s.f.constant(64, 0);
    Some(from_words(s, factors, words, zero))
}

/// `addend` plus the product of the factors' low `words`, plus the cross terms that can matter.
fn from_words(s: &mut Site<'_>, factors: [Value; 2], words: [Value; 2], addend: Value) -> Value {
    let exact = fitting(s.f, factors, 32);
    // These come first, so that the multiply-add can overwrite the factors.
    let cross_terms = [(words[0], factors[1]), (words[1], factors[0])].map(|(word, other)| {
        if exact.is_some() || s.f.fits(other, Extension::Zero, 32) {
            return None;
        }
        let other = s.f.resize(Op::AnyExt, other, 64);
        let pair = [word, s.f.push(Op::Extract(32), 32, &[other])];
        let narrow = fitting(s.f, pair, 24).filter(|_| s.divergent);
        Some(s.f.push(narrow.map_or(Op::Mul, Op::Mul24), 32, &pair))
    });
    // The copy keeps a product of two uniform values on the vector unit too.
    let second = if s.on_vector_unit() {
        s.f.push(Op::Copy, 32, &[words[1]])
    } else {
        words[1]
    };
    let op = Op::Mad(exact.unwrap_or(Extension::Zero));
    let mut sum = s.f.push_with_carry(op, 64, &[words[0], second, addend]);
    if exact.is_none() {
        let [low, high] = s.f.halves(sum);
        let high = cross_terms
            .into_iter()
            .flatten()
            .fold(high, |high, term| s.f.binary(Op::Add, high, term));
        sum = s.f.merge(&[low, high]);
    }
    s.f.resize(Op::AnyExt, sum, s.f[factors[0]].bits)
}

/// Constant factors for which a shift, an addition or a negation saves multiplying.
pub fn by_constant(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (a, b) =
        s.f.as_binary(value, Op::Mul)
            .or(s.f.as_binary(value, Op::Scale))?;
    let (other, factor) = [(a, b), (b, a)]
        .into_iter()
        .find_map(|(other, factor)| Some((other, s.f.number(factor)?)))?;
    let bits = s.f[value].bits;
    let negated = Op::Sub.evaluate(bits, &BigUint::ZERO, &factor)?;
    let shift = |f: &mut Function, by: &BigUint| f.shift(Op::Shl, other, by.bits() as u32 - 1);
    if factor.count_ones() == 1 {
        return Some(shift(s.f, &factor));
    }
    let is_slow_word = bits == 32 && s.divergent && fitting(s.f, [a, b], 24).is_none();
    let adds_cheaply = bits > 64 || is_slow_word && s.target.since(Generation::Gfx9);
    if adds_cheaply && factor.count_ones() == 2 && factor.bit(0) {
        let shifted = shift(s.f, &factor);
        return Some(s.f.binary(Op::Add, shifted, other));
    }
    let opposite = if negated.count_ones() == 1 && (bits > 32 || negated.bit(0)) {
        shift(s.f, &negated)
    } else if negated.bits() + 96 <= factor.bits() {
        // The words of ones at the top would each cost a row of partial products.
        let negated = s.f.big_constant(bits, &negated);
        s.f.binary(Op::Mul, other, negated)
    } else {
        return None;
    };
    let zero = s.f.constant(bits, 0);
    Some(s.f.binary(Op::Sub, zero, opposite))
}

/// A 24-bit multiply ignores the top byte of its operands, so they need no extending.
pub fn bare_mul24(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let op @ Op::Mul24(how) = s.f[value].op else {
        return None;
    };
    let factors = [0, 1].map(|index| s.f.operand(value, index));
    let needed: u32 = factors
        .iter()
        .map(|&factor| s.f.known(factor).active_bits())
        .sum();
    let factors = factors.map(|factor| low_bits(s.f, factor, 24));
    let bits = s.f[value].bits;
    if bits == 32 || how == Extension::Zero && needed <= 32 {
        let low = s.f.push(op, 32, &factors);
        return Some(s.f.resize(Op::ZExt, low, bits));
    }
    let opcode = match how {
        Extension::Zero => Opcode::VMulHiU32U24,
        Extension::Sign => Opcode::VMulHiI32I24,
    };
    let high = s.f.push(Op::Machine(opcode), 32, &factors);
    let low = s.f.push(op, 32, &factors);
    Some(s.f.merge(&[low, high]))
}

/// The upper word of a multiply-add that adds nothing, where the lower is not read.
pub fn half_wanted(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let product = s.f.as_unary(value, Op::Extract(32))?;
    let Op::Mad(how) = s.f[product].op else {
        return None;
    };
    let [a, b, addend] = [0, 1, 2].map(|index| s.f.operand(product, index));
    let is_plain = s.divergent && s.f.has_one_use(product) && s.f.small(addend) == Some(0);
    is_plain.then(|| s.f.binary(Op::MulHigh(how), a, b))
}

/// Both halves times the same power of two is a shift, and times minus one a negation.
pub fn packed_by_constant(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (halves, factors) = s.f.as_binary(value, Op::Packed(BinaryOp::Mul))?;
    let factors = s.f.small(factors)?;
    let factor = Some(factors as u16).filter(|&factor| u64::from(factor) == factors >> 16)?;
    if factor == u16::MAX {
        let zero = s.f.constant(32, 0);
        return Some(s.f.binary(Op::Packed(BinaryOp::Sub), zero, halves));
    }
    factor.is_power_of_two().then(|| {
        let amounts = s.f.constant(32, u64::from(factor.ilog2()) * 0x1_0001);
        s.f.binary(Op::Packed(BinaryOp::Shl), halves, amounts)
    })
}
