//! Recognises funnel shifts: two opposite shifts whose amounts add up to the width.

use super::Site;
use super::field::same_word;
use crate::generic::translate::funnel;
use crate::generic::{Function, Op, Value};

/// Matches `(high << up) | (low >> down)` on 32 bits, and returns `[high, low, up, down]`.
fn opposite_shifts(f: &Function, value: Value) -> Option<[Value; 4]> {
    let (a, b) = f.as_binary(value, Op::Or).filter(|_| f[value].bits == 32)?;
    let shifts = |(a, b)| f.as_binary(a, Op::Shl).zip(f.as_binary(b, Op::LShr));
    let ((high, up), (low, down)) = [(a, b), (b, a)].into_iter().find_map(shifts)?;
    Some([high, low, up, down])
}

/// Makes a funnel shift of two opposite shifts, if their amounts are constants that add up to 32 or
/// one is 32 minus the other.
pub fn funnel(f: &mut Function, value: Value) -> Option<Value> {
    let [high, low, up, down] = opposite_shifts(f, value)?;
    let low = if same_word(f, high, low) { high } else { low };
    let sum = f.small(up).zip(f.small(down)).map(|(up, down)| up + down);
    if sum == Some(32) || is_rest_of(f, up, down) {
        return Some(funnel::shift(f, false, high, low, down));
    }
    is_rest_of(f, down, up).then(|| funnel::shift(f, true, high, low, up))
}

pub(super) fn rotate(s: &mut Site<'_>, value: Value) -> Option<Value> {
    masked_rotate(s.f, value).or_else(|| funnel(s.f, value))
}

/// Makes a rotation of two shifts whose amounts are opposite modulo 32. Both may then be 0, so they
/// must shift the same value.
fn masked_rotate(f: &mut Function, value: Value) -> Option<Value> {
    let [high, low, up, down] = opposite_shifts(f, value)?;
    let [up, down] = [up, down].map(|amount| modulo_width(f, amount));
    let opposes = |a, b| {
        negation_of(f, a)
            .is_some_and(|(from, taken)| from % 32 == 0 && same_word(f, modulo_width(f, taken), b))
    };
    (same_word(f, high, low) && (opposes(up, down) || opposes(down, up)))
        .then(|| f.push(Op::FunnelRight, 32, &[high, low, down]))
}

fn is_rest_of(f: &Function, rest: Value, amount: Value) -> bool {
    negation_of(f, rest).is_some_and(|(from, taken)| from == 32 && same_word(f, taken, amount))
}

/// The operands of a subtraction from a constant.
fn negation_of(f: &Function, value: Value) -> Option<(u64, Value)> {
    let (from, taken) = f.as_binary(value, Op::Sub)?;
    Some((f.small(from)?, taken))
}

/// `amount` without a mask that keeps its low five bits.
fn modulo_width(f: &Function, amount: Value) -> Value {
    match f.as_binary(amount, Op::And) {
        Some((unmasked, mask)) if f.small(mask).is_some_and(|mask| mask % 32 == 31) => unmasked,
        _ => amount,
    }
}

/// Turns a uniform funnel shift into a shift of a register pair, to keep it on the scalar unit.
pub(super) fn scalar_funnel(s: &mut Site<'_>, value: Value) -> Option<Value> {
    if s.f[value].op != Op::FunnelRight || s.divergent {
        return None;
    }
    let [high, low, amount] = [0, 1, 2].map(|index| s.f.operand(value, index));
    let last = s.f.constant(32, 31);
    let amount = s.f.binary(Op::And, amount, last);
    let pair = s.f.merge(&[low, high]);
    let shifted = s.f.binary(Op::LShr, pair, amount);
    Some(s.f.push(Op::Trunc, 32, &[shifted]))
}
