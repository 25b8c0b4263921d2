//! Rules for multiplies of at most 64 bits, based on what is known of their operands and which bits
//! of their result are used.

use num_bigint::BigUint;

use super::Site;
use super::field::low_bits;
use crate::generic::legalize::is_legal;
use crate::generic::{Extension, Function, Op, Value, sign_extend};
use crate::ir::BinaryOp;
use crate::target::{Generation, Opcode};

/// The extension under which both factors fit in `bits` bits.
pub fn fitting(f: &Function, factors: [Value; 2], bits: u32) -> Option<Extension> {
    let fits = |how: &Extension| factors.iter().all(|&factor| f.fits(factor, *how, bits));
    [Extension::Zero, Extension::Sign].into_iter().find(fits)
}

/// The factors of `value`, if it is a product of 33 to 64 bits.
fn wide_factors(f: &Function, value: Value) -> Option<[Value; 2]> {
    let factors = f.as_binary(value, Op::Mul)?;
    (33..=64).contains(&f[value].bits).then_some(factors.into())
}

fn low_word(f: &mut Function, value: Value) -> Value {
    low_bits(f, value, 32)
}

impl Site<'_> {
    /// Whether a wide multiply runs on the vector unit. Before gfx9 only that unit can compute the
    /// upper half of a product.
    pub(super) fn on_vector_unit(&self) -> bool {
        self.divergent || !self.target.since(Generation::Gfx9)
    }

    pub(super) fn has_wide_multiply(&self) -> bool {
        is_legal(Op::Mul, 64, self.target)
            && (!self.divergent || self.target.since(Generation::Gfx1250))
    }
}

/// Uses a high multiply for a product of two words of which only the upper word is read.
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
    // With a 64-bit multiply, llc looks for the upper word only behind plain extensions.
    let is_word = |&factor: &Value| {
        let word = s.f.as_unary(factor, Op::extend(Some(how)));
        word.is_some_and(|word| s.f[word].bits == 32)
    };
    let is_plain =
        is_word(&factors[0]) && (is_word(&factors[1]) || s.f.small(factors[1]).is_some());
    if s.has_wide_multiply() && !is_plain {
        return None;
    }
    let words = factors.map(|factor| low_word(s.f, factor));
    let high = s.f.push(Op::MulHigh(how), 32, &words);
    let high = s.f.shift(op, high, rest);
    Some(s.f.push(op.widening(), 64, &[high]))
}

/// Narrows a wide product to 32 bits if at most its low word is kept.
pub fn truncated_product(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let product = s.f.as_unary(value, Op::Trunc)?;
    let bits = s.f[value].bits;
    let factors = wide_factors(s.f, product).filter(|_| bits <= 32 && s.f.has_one_use(product))?;
    let words = factors.map(|factor| low_word(s.f, factor));
    let low = s.f.push(Op::Mul, 32, &words);
    Some(s.f.resize(Op::AnyExt, low, bits))
}

/// Turns the sum of a wide product and another value into a multiply-add.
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
    // Before gfx9 the multiply-add is slower than two 24-bit multiplies and a sum. Later, llc
    // still keeps those for signed factors.
    let stays_apart = |how| how == Extension::Sign || !s.target.since(Generation::Gfx9);
    if s.divergent && fitting(s.f, factors, 24).is_some_and(stays_apart) {
        return None;
    }
    let words = factors.map(|factor| low_word(s.f, factor));
    let addend = s.f.resize(Op::AnyExt, addend, 64);
    Some(from_words(s, factors, words, addend))
}

pub fn wide_product(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let factors = wide_factors(s.f, value)?;
    if s.has_wide_multiply() {
        // The combiner would make a multiply-add of a product of extended words.
        let is_extended =
            s.divergent && s.f[value].bits == 64 && fitting(s.f, factors, 32).is_some();
        return is_extended.then(|| s.f.push(Op::Machine(Opcode::VMulU64), 64, &factors));
    }
    let words = factors.map(|factor| low_word(s.f, factor));
    if let Some(how) = fitting(s.f, factors, 24).filter(|_| s.on_vector_unit()) {
        let product = s.f.push(Op::Mul24(how), 64, &words);
        return Some(s.f.resize(Op::AnyExt, product, s.f[value].bits));
    }
    let zero = s.f.constant(64, 0);
    Some(from_words(s, factors, words, zero))
}

/// Builds `addend` plus the product of the factors' low `words`, plus the cross terms that can
/// matter. Only the vector unit takes an addend other than zero.
fn from_words(s: &mut Site<'_>, factors: [Value; 2], words: [Value; 2], addend: Value) -> Value {
    let exact = fitting(s.f, factors, 32);
    // These come first, so that the multiply-add can overwrite the factors.
    let cross_terms = [(words[0], factors[1]), (words[1], factors[0])].map(|(word, other)| {
        if exact.is_some() || s.f.fits(other, Extension::Zero, 32) {
            return None;
        }
        // A small negative constant stays one.
        let extend = Op::extend(s.f.small(other).map(|_| Extension::Sign));
        let other = s.f.resize(extend, other, 64);
        let pair = [word, s.f.push(Op::Extract(32), 32, &[other])];
        let narrow = fitting(s.f, pair, 24).filter(|_| s.divergent);
        Some(s.f.push(narrow.map_or(Op::Mul, Op::Mul24), 32, &pair))
    });
    let how = exact.unwrap_or(Extension::Zero);
    let add_cross_terms = |f: &mut Function, high| {
        let terms = cross_terms.into_iter().flatten();
        terms.fold(high, |high, term| f.binary(Op::Add, high, term))
    };
    let sum = if s.on_vector_unit() {
        // The copy keeps a product of two uniform values on the vector unit too.
        let second = s.f.push(Op::Copy, 32, &[words[1]]);
        let sum =
            s.f.push_with_carry(Op::Mad(how), 64, &[words[0], second, addend]);
        if exact.is_some() {
            sum
        } else {
            let [low, high] = s.f.halves(sum);
            let high = add_cross_terms(s.f, high);
            s.f.merge(&[low, high])
        }
    } else {
        // The low word comes last, so that it can overwrite a factor.
        let high = s.f.push(Op::MulHigh(how), 32, &words);
        let high = add_cross_terms(s.f, high);
        let low = s.f.push(Op::Mul, 32, &words);
        s.f.merge(&[low, high])
    };
    s.f.resize(Op::AnyExt, sum, s.f[factors[0]].bits)
}

/// Replaces a multiply by a constant with a shift, an addition or a negation, where that is
/// cheaper.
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

/// Drops the extensions of a 24-bit multiply's operands, whose top byte it ignores. A 64-bit result
/// is split into its two words.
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

/// Uses a high multiply for a multiply-add that adds zero and whose lower word is not read.
pub fn half_wanted(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let product = s.f.as_unary(value, Op::Extract(32))?;
    let Op::Mad(how) = s.f[product].op else {
        return None;
    };
    let [a, b, addend] = [0, 1, 2].map(|index| s.f.operand(product, index));
    let is_plain = s.on_vector_unit() && s.f.has_one_use(product) && s.f.small(addend) == Some(0);
    is_plain.then(|| s.f.binary(Op::MulHigh(how), a, b))
}

/// Simplifies a packed multiply of both halves by one constant: a power of two becomes a shift,
/// minus one a negation, and zero a zero.
pub fn packed_by_constant(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (halves, factors) = s.f.as_binary(value, Op::Packed(BinaryOp::Mul))?;
    let factors = s.f.small(factors)?;
    let factor = Some(factors as u16).filter(|&factor| u64::from(factor) == factors >> 16)?;
    if factor == 0 {
        return Some(s.f.constant(32, 0));
    }
    if factor == u16::MAX {
        let zero = s.f.constant(32, 0);
        return Some(s.f.binary(Op::Packed(BinaryOp::Sub), zero, halves));
    }
    factor.is_power_of_two().then(|| {
        let amounts = s.f.constant(32, u64::from(factor.ilog2()) * 0x1_0001);
        s.f.binary(Op::Packed(BinaryOp::Shl), halves, amounts)
    })
}

/// Turns the packed addition of a negation into a subtraction.
pub fn packed_difference(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let subtract = Op::Packed(BinaryOp::Sub);
    let (a, b) = s.f.as_binary(value, Op::Packed(BinaryOp::Add))?;
    let (from, taken) = [(a, b), (b, a)].into_iter().find_map(|(from, negated)| {
        let (zero, taken) = s.f.as_binary(negated, subtract)?;
        (s.f.small(zero) == Some(0)).then_some((from, taken))
    })?;
    Some(s.f.binary(subtract, from, taken))
}

/// Moves a whole uniform multiply-add to the vector unit, where only that unit can compute the
/// upper half of a product.
pub fn partial_product(s: &mut Site<'_>, value: Value) -> Option<Value> {
    if matches!(s.f[value].op, Op::Mad(_)) && !s.divergent && s.on_vector_unit() {
        let factor = s.f.operand(value, 1);
        if s.f[factor].op != Op::Copy {
            let copy = s.f.push(Op::Copy, 32, &[factor]);
            s.f.set_operand(value, 1, copy);
        }
    }
    None
}

/// Widens a uniform 16-bit multiply to 32 bits, whichever unit it ends up on.
pub fn uniform_half_product(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (a, b) =
        s.f.as_binary(value, Op::Mul)
            .filter(|_| s.f[value].bits == 16 && !s.divergent)?;
    let words = [a, b].map(|half| match s.f.small(half) {
        Some(number) => s.f.constant(32, sign_extend(number, 16) as u64),
        None => s.f.push(Op::AnyExt, 32, &[half]),
    });
    let product = s.f.push(Op::Mul, 32, &words);
    Some(s.f.push(Op::Trunc, 16, &[product]))
}

/// Folds a left shift of a product into its constant factor.
pub fn shifted_product(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (product, amount) =
        s.f.as_shift(value, Op::Shl)
            .filter(|_| s.f[value].bits == 32)?;
    let (other, factor) =
        s.f.as_binary(product, Op::Mul)
            .filter(|_| s.f.has_one_use(product))?;
    let factor = s.f.constant(32, s.f.small(factor)? << amount);
    Some(s.f.binary(Op::Mul, other, factor))
}
