//! Products of at most 64 bits, by what is known of their operands and wanted of their result.

use super::field::low_bits;
use crate::generic::{Extension, Function, Op, Value};
use crate::target::{Generation, Opcode, Subtarget};

const EXTENSIONS: [Extension; 2] = [Extension::Zero, Extension::Sign];

/// The extension under which both factors of a 64-bit product fit in a word.
fn word_factors(f: &Function, value: Value) -> Option<Extension> {
    let (a, b) = f
        .as_binary(value, Op::Mul)
        .filter(|_| f[value].bits == 64)?;
    EXTENSIONS
        .into_iter()
        .find(|&how| f.fits(a, how, 32) && f.fits(b, how, 32))
}

fn low_words(f: &mut Function, value: Value) -> [Value; 2] {
    [0, 1].map(|index| f.resize(Op::AnyExt, f.operand(value, index), 32))
}

/// A product of two words that is only read from its upper word on.
pub fn high_word(f: &mut Function, value: Value) -> Option<Value> {
    let op = f[value].op;
    let (product, amount) = f.as_shift(value, op)?;
    let rest = amount.checked_sub(32).filter(|_| f.has_one_use(product))?;
    let high = Op::MulHigh(word_factors(f, product)?);
    let factors = low_words(f, product);
    let high = f.push(high, 32, &factors);
    let high = f.shift(op, high, rest);
    Some(f.push(op.widening(), 64, &[high]))
}

/// A 64-bit sum with a product of two words in it.
pub fn multiply_add(f: &mut Function, value: Value) -> Option<Value> {
    let (a, b) = f.as_binary(value, Op::Add)?;
    let (how, product, addend) = [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
        Some((
            word_factors(f, product).filter(|_| f.has_one_use(product))?,
            product,
            addend,
        ))
    })?;
    let [a, b] = low_words(f, product);
    Some(f.push_with_carry(Op::Mad(how), 64, &[a, b, addend]))
}

/// A 64-bit product: that of the low words, plus the cross terms that are not known to be zero.
pub fn wide_product(f: &mut Function, value: Value, target: &Subtarget) -> Option<Value> {
    let (a, b) = f
        .as_binary(value, Op::Mul)
        .filter(|_| f[value].bits == 64)?;
    let exact = word_factors(f, value);
    if exact.is_none() && target.since(Generation::Gfx1250) {
        return None;
    }
    let [low_a, low_b] = low_words(f, value);
    let zero = f.constant(64, 0);
    let how = exact.unwrap_or(Extension::Zero);
    let product = f.push_with_carry(Op::Mad(how), 64, &[low_a, low_b, zero]);
    if exact.is_some() {
        return Some(product);
    }
    let [low, mut high] = f.halves(product);
    for (whole, other) in [(b, low_a), (a, low_b)] {
        if !f.fits(whole, Extension::Zero, 32) {
            let upper = f.push(Op::Extract(32), 32, &[whole]);
            let cross = f.binary(Op::Mul, other, upper);
            high = f.binary(Op::Add, high, cross);
        }
    }
    Some(f.merge(&[low, high]))
}

/// A 24-bit multiply ignores the top byte of its operands, so they need no extending.
pub fn bare_mul24(f: &mut Function, value: Value) -> Option<Value> {
    let op @ Op::Mul24(how) = f[value].op else {
        return None;
    };
    let factors = [0, 1].map(|index| low_bits(f, f.operand(value, index), 24));
    let low = f.push(op, 32, &factors);
    if f[value].bits == 32 {
        return Some(low);
    }
    let opcode = match how {
        Extension::Zero => Opcode::VMulHiU32U24,
        Extension::Sign => Opcode::VMulHiI32I24,
    };
    let high = f.push(Op::Machine(opcode), 32, &factors);
    Some(f.merge(&[low, high]))
}
