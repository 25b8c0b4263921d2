//! Families that spell, in many ways, what one instruction does, and near misses of it.

use rlit_ir::Type;

use super::builder::{Builder, Term};
use rlit_emulator::bits::ones;

const I32: Type = Type::Int(32);

/// A new value of type `ty` that fits in `bits` bits.
fn narrow_value(b: &mut Builder, ty: Type, bits: u32, is_signed: bool) -> Term {
    let spelling = b.rng.u32(..3);
    let spare = ty.lane_bits() - bits;
    if spelling == 0 || spare == 0 {
        let narrow = b.argument(ty.with_lane_bits(bits));
        return b.resize(&narrow, ty.lane_bits(), is_signed);
    }
    let value = b.argument(ty);
    match (spelling, is_signed) {
        (1, false) => b.with_constant("and", &value, ones(bits)),
        (1, true) => {
            let raised = b.with_constant("shl", &value, spare);
            b.with_constant("ashr", &raised, spare)
        }
        (_, false) => b.with_constant("lshr", &value, spare),
        (_, true) => b.with_constant("ashr", &value, spare),
    }
}

fn narrow_product(b: &mut Builder, ty: Type, widths: &[u32], is_signed: bool) -> Term {
    let (left_bits, right_bits, differs) = (b.pick(widths), b.pick(widths), b.one_in(8));
    let left = narrow_value(b, ty, left_bits, is_signed);
    if b.one_in(6) {
        let factor = b.rng.u32(3..1 << 23) | 1;
        return b.with_constant("mul", &left, factor);
    }
    let right = narrow_value(b, ty, right_bits, is_signed != differs);
    b.binary("mul", &left, &right)
}

fn perhaps_accumulate(b: &mut Builder, value: Term) -> Term {
    if b.rng.bool() {
        return value;
    }
    let addend = b.argument(value.ty);
    b.commuted("add", &value, &addend)
}

pub fn mul24(b: &mut Builder) -> Term {
    let ty = b.pick(&[I32, I32, I32, Type::Int(64), Type::vector(2, 32)]);
    let is_signed = b.rng.bool();
    let product = narrow_product(b, ty, &[24, 24, 24, 23, 16, 12, 8, 25], is_signed);
    perhaps_accumulate(b, product)
}

/// The high word of a 64-bit product.
pub fn high(b: &mut Builder) -> Term {
    let (is_signed, shift) = (b.rng.bool(), b.pick(&["lshr", "ashr"]));
    let widths: &[u32] = b.pick(&[&[32], &[24], &[24, 20, 32, 33]]);
    let product = narrow_product(b, Type::Int(64), widths, is_signed);
    let high = b.with_constant(shift, &product, 32u32);
    if b.one_in(5) {
        high
    } else {
        b.resize(&high, 32, false)
    }
}

pub fn packed(b: &mut Builder) -> Term {
    let ty = Type::vector(b.pick(&[2, 2, 3, 4]), 16);
    let left = b.argument(ty);
    let right = if b.one_in(4) {
        b.random_constant(ty)
    } else {
        b.argument(ty)
    };
    let product = b.binary("mul", &left, &right);
    perhaps_accumulate(b, product)
}

/// Bits of `y` or `z` as `x` chooses, in two spellings, or the majority of the three.
pub fn bit_select(b: &mut Builder) -> Term {
    let ty = b.pick(&[I32, I32, I32, Type::Int(64), Type::vector(2, 32)]);
    let [x, y, z] = [(); 3].map(|()| b.argument(ty));
    let (op, left, right) = match b.rng.u32(..3) {
        0 => {
            let inverse = b.with_constant("xor", &x, ones(64));
            (
                "or",
                b.commuted("and", &x, &y),
                b.commuted("and", &inverse, &z),
            )
        }
        1 => {
            let difference = b.commuted("xor", &y, &z);
            ("xor", b.commuted("and", &x, &difference), z)
        }
        _ => {
            let either = b.commuted("or", &x, &z);
            (
                "or",
                b.commuted("and", &x, &z),
                b.commuted("and", &y, &either),
            )
        }
    };
    b.commuted(op, &left, &right)
}

pub fn rotate(b: &mut Builder) -> Term {
    let bits = b.pick(&[32, 32, 32, 32, 16, 64]);
    let ty = Type::Int(bits);
    let value = b.argument(ty);
    let other = if b.one_in(5) {
        b.argument(ty)
    } else {
        value.clone()
    };
    let fixed = b.rng.bool().then(|| b.rng.u32(1..bits));
    let amount = match fixed {
        Some(amount) => b.constant(ty, amount),
        None => b.argument(ty),
    };
    if b.rng.bool() {
        return b.funnel(&value, &other, &amount);
    }
    let (amount, rest) = match fixed {
        Some(fixed) => (amount, b.constant(ty, bits - fixed)),
        None if b.rng.bool() => {
            let amount = b.with_constant("and", &amount, bits - 1);
            let rest = b.binary("sub", &b.constant(ty, bits), &amount);
            (amount, rest)
        }
        None => {
            let negated = b.binary("sub", &b.constant(ty, 0u32), &amount);
            (
                b.with_constant("and", &amount, bits - 1),
                b.with_constant("and", &negated, bits - 1),
            )
        }
    };
    let (first, second) = b.pick(&[("shl", "lshr"), ("lshr", "shl")]);
    let (left, right) = (
        b.binary(first, &value, &amount),
        b.binary(second, &other, &rest),
    );
    b.commuted("or", &left, &right)
}

/// A sum of products of the fields of two words, in any order and grouping.
pub fn dot(b: &mut Builder) -> Term {
    let (bits, is_signed) = (b.pick(&[16, 8, 8, 4]), b.rng.bool());
    let (left, right) = (fields(b, bits, is_signed), is_signed != b.one_in(10));
    let mut right = fields(b, bits, right);
    if b.one_in(8) {
        b.rng.shuffle(&mut right);
    }
    let mut terms: Vec<Term> = left
        .iter()
        .zip(&right)
        .map(|(x, y)| b.commuted("mul", x, y))
        .collect();
    if b.one_in(8) {
        terms.pop();
    } else if b.one_in(8) {
        terms.push(terms[0].clone());
    }
    if !b.one_in(4) {
        terms.push(b.argument(I32));
    }
    b.rng.shuffle(&mut terms);
    let is_chain = !b.one_in(4);
    while terms.len() > 1 {
        let at = if is_chain {
            0
        } else {
            b.rng.usize(..terms.len() - 1)
        };
        let next = terms.remove(at + 1);
        terms[at] = b.commuted("add", &terms[at], &next);
    }
    terms.remove(0)
}

/// The fields of a new 32-bit argument, each extended to 32 bits.
fn fields(b: &mut Builder, bits: u32, is_signed: bool) -> Vec<Term> {
    let ty = Type::vector(32 / bits, bits);
    let word = b.argument(I32);
    let vector = b.rng.bool().then(|| b.cast("bitcast", &word, ty));
    let field = |lane: u32| match &vector {
        Some(vector) => {
            let element = b.extract(vector, lane);
            b.resize(&element, 32, is_signed)
        }
        None if is_signed => {
            let raised = b.with_constant("shl", &word, 32 - (lane + 1) * bits);
            b.with_constant("ashr", &raised, 32 - bits)
        }
        None => {
            let lowered = b.with_constant("lshr", &word, lane * bits);
            b.with_constant("and", &lowered, ones(bits))
        }
    };
    (0..ty.lanes()).map(field).collect()
}
