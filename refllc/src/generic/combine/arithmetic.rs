//! Rules for any binary operation, and for sums and products.

use super::Combiner;
use crate::generic::{Extension, Op, Value, mask};
use crate::ir::BinaryOp;

pub fn fold(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, left, right) = c.binary(value);
    let number = op.evaluate(bits, &c.f.number(left)?, &c.f.number(right)?)?;
    Some(c.f.big_constant(bits, &number))
}

/// Simplifies an operation that leaves an operand as it is, or whose result an undefined operand
/// decides.
pub fn identity(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, left, right) = c.binary(value);
    let is_undef = |value: Value| c.f[value].op == Op::Undef;
    match (op, c.f.small(right)) {
        (Op::Mul, Some(1)) => Some(left),
        (Op::Mul | Op::And, Some(0)) => Some(right),
        (_, Some(0)) => Some(left),
        (Op::And | Op::Or, _) if left == right => Some(left),
        _ if c.f[value].bank.is_some() => None,
        _ if op.is_shift() && c.f.small(left) == Some(0) => Some(left),
        _ if op.is_shift() => {
            let is_too_far =
                c.f.number(right)
                    .is_some_and(|amount| amount >= bits.into());
            (is_too_far || is_undef(right)).then(|| c.f.push(Op::Undef, bits, &[]))
        }
        (Op::Sub | Op::Xor, _) if left == right => Some(c.f.constant(bits, 0)),
        _ if !is_undef(left) && !is_undef(right) => None,
        (Op::Mul | Op::And, _) => Some(c.f.constant(bits, 0)),
        (Op::Or, _) => Some(c.f.big_constant(bits, &mask(bits))),
        _ => Some(c.f.push(Op::Undef, bits, &[])),
    }
}

pub fn constant_to_right(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, _, left, right) = c.binary(value);
    let is_reversed = c.f[left].op.is_constant() && !c.f[right].op.is_constant();
    is_reversed.then(|| c.f.binary(op, right, left))
}

/// `a + (0 - b)` is `a - b`, and `a + (b - a)` is `b`.
pub fn add_of_difference(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, _, left, right) = c.binary(value);
    [(right, left), (left, right)]
        .into_iter()
        .find_map(|(other, difference)| {
            let (from, taken) = c.f.as_binary(difference, Op::Sub)?;
            if taken == other {
                return Some(from);
            }
            (c.f.small(from) == Some(0)).then(|| c.f.binary(Op::Sub, other, taken))
        })
}

/// `(a + b) - b` is `a`.
pub fn difference_of_sum(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, _, sum, taken) = c.binary(value);
    let (a, b) = c.f.as_binary(sum, Op::Add)?;
    [(a, b), (b, a)]
        .into_iter()
        .find(|pair| pair.1 == taken)
        .map(|pair| pair.0)
}

/// Moves a constant addend outward, where it meets any others.
pub fn reassociate(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, _, left, right) = c.binary(value);
    [(left, right), (right, left)]
        .into_iter()
        .find_map(|(inner, other)| {
            let (variable, constant) = c.f.as_binary(inner, Op::Add)?;
            let is_constant = |value: Value| c.f[value].op.is_constant();
            if !is_constant(constant) || is_constant(variable) {
                return None;
            }
            if is_constant(other) {
                let both = c.f.binary(Op::Add, constant, other);
                return Some(c.f.binary(Op::Add, variable, both));
            }
            c.only_use(inner)?;
            let variables = c.f.binary(Op::Add, variable, other);
            Some(c.f.binary(Op::Add, variables, constant))
        })
}

pub fn subtract_constant(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, bits, left, right) = c.binary(value);
    let negated = Op::Sub.evaluate(bits, &0_u8.into(), &c.f.number(right)?)?;
    let negated = c.f.big_constant(bits, &negated);
    Some(c.f.binary(Op::Add, left, negated))
}

/// Turns a multiply by a power of two into a shift, and one by minus one into a negation.
pub fn multiply_by_constant(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, bits, left, right) = c.binary(value);
    let factor = c.f.number(right)?;
    match factor.count_ones() {
        1 => Some(c.f.shift(Op::Shl, left, factor.bits() as u32 - 1)),
        ones if ones == u64::from(bits) && bits <= 64 => {
            let zero = c.f.constant(bits, 0);
            Some(c.f.binary(Op::Sub, zero, left))
        }
        _ => None,
    }
}

/// Simplifies a packed multiply of both halves by one, or by minus one.
pub fn multiply_pair(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, _, left, right) = c.binary(value);
    match c.f.small(right)? {
        0x0001_0001 => Some(left),
        0xffff_ffff => {
            let zero = c.f.constant(32, 0);
            Some(c.f.binary(Op::Packed(BinaryOp::Sub), zero, left))
        }
        _ => None,
    }
}

/// Marks a legal 64-bit multiply whose operands fit 32 bits, which the vector unit can exploit.
pub fn extended_multiply(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, bits, left, right) = c.binary(value);
    if bits != 64 || !c.is_legalized() {
        return None;
    }
    let extension = [Extension::Zero, Extension::Sign]
        .into_iter()
        .find(|&extension| c.f.fits(left, extension, 32) && c.f.fits(right, extension, 32))?;
    Some(c.f.binary(Op::MulExtended(extension), left, right))
}

/// Drops a carry in that is zero, and a carry out that is unused or cannot happen.
pub fn needless_carry(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, _, left, right) = c.binary(value);
    let with_operands = |c: &mut Combiner<'_>, operands: [Value; 2]| {
        let simpler = c.f.push_with_carry(op, 32, &operands);
        c.f.replace(value.carry(), simpler.carry());
        simpler
    };
    if let Some(&carry) = c.f[value].operands.get(2) {
        return (c.f.small(carry) == Some(0)).then(|| with_operands(c, [left, right]));
    }
    let (plain, cannot_carry) = match op {
        Op::AddCarry => (
            Op::Add,
            (c.f.known(left).max() + c.f.known(right).max()).bits() <= 32,
        ),
        _ => (Op::Sub, c.f.known(left).ones >= c.f.known(right).max()),
    };
    if cannot_carry || (op == Op::AddCarry && !c.f.is_used(value.carry())) {
        let result = c.f.binary(plain, left, right);
        let zero = c.f.constant(1, 0);
        c.f.replace(value.carry(), zero);
        return Some(result);
    }
    let is_reversed = c.f[left].op.is_constant() && !c.f[right].op.is_constant();
    (op == Op::AddCarry && is_reversed).then(|| with_operands(c, [right, left]))
}
