//! Splits a 64-bit bit select into two of 32 bits, even where a part of it is uniform.

use super::Site;
use crate::generic::{Function, Op, Value};
use crate::target::Opcode;

pub fn wide_choice(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let f = &mut *s.f;
    if !s.divergent || f[value].bits != 64 {
        return None;
    }
    let halves = if let Some(operands) = by_masks(f, value).or_else(|| by_xor(f, value)) {
        [0, 32].map(|offset| {
            let words = operands.map(|whole| logic_word(f, whole, offset, 0));
            f.push(Op::Machine(Opcode::VBfiB32), 32, &words)
        })
    } else {
        // This may be a majority, which the selection table finds in words.
        let terms: [Value; 2] = f.as_binary(value, Op::Or)?.into();
        if terms.iter().any(|&term| f[term].op != Op::And) {
            return None;
        }
        [0, 32].map(|offset| {
            let words = terms.map(|term| logic_word(f, term, offset, 2));
            f.push(Op::Or, 32, &words)
        })
    };
    Some(f.merge(&halves))
}

/// The operands of `value` both ways round, if it is the operation `op`.
fn orders(f: &Function, value: Value, op: Op) -> impl Iterator<Item = (Value, Value)> {
    f.as_binary(value, op)
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
}

/// The operand of `value` other than `known`.
fn partner(f: &Function, value: Value, op: Op, known: Value) -> Option<Value> {
    orders(f, value, op).find_map(|(first, other)| (first == known).then_some(other))
}

/// Matches `(mask & set) | (!mask & clear)`, and returns `[mask, set, clear]`.
fn by_masks(f: &Function, value: Value) -> Option<[Value; 3]> {
    orders(f, value, Op::Or).find_map(|(kept, rest)| {
        orders(f, rest, Op::And).find_map(|(inverse, clear)| {
            let (mask, ones) = f.as_binary(inverse, Op::Xor)?;
            let set = partner(f, kept, Op::And, mask)?;
            (f.small(ones) == Some(u64::MAX)).then_some([mask, set, clear])
        })
    })
}

/// Matches `clear ^ (mask & (set ^ clear))`, and returns `[mask, set, clear]`.
fn by_xor(f: &Function, value: Value) -> Option<[Value; 3]> {
    orders(f, value, Op::Xor).find_map(|(clear, changes)| {
        orders(f, changes, Op::And).find_map(|(mask, difference)| {
            Some([mask, partner(f, difference, Op::Xor, clear)?, clear])
        })
    })
}

/// The word at `offset` of `value`, redoing on words `depth` levels of its bitwise operations.
fn logic_word(f: &mut Function, value: Value, offset: u32, depth: u32) -> Value {
    if let Some(number) = f.small(value) {
        return f.constant(32, number >> offset);
    }
    let op = f[value].op;
    if depth == 0 || !op.is_logic() || !f.has_one_use(value) {
        return f.push(Op::Extract(offset), 32, &[value]);
    }
    let words = [0, 1].map(|index| logic_word(f, f.operand(value, index), offset, depth - 1));
    f.push(op, 32, &words)
}
