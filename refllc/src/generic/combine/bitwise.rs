//! Rules for masks and shifts.

use super::Combiner;
use crate::generic::{Extension, Op, Value, mask};

impl Combiner<'_> {
    /// How many bits `value` has set, if it is a constant with only its lowest bits set.
    pub(super) fn mask_width(&self, value: Value) -> Option<u32> {
        let number = self.f.number(value)?;
        (number.bits() > 0 && number.count_ones() == number.bits()).then_some(number.bits() as u32)
    }

    fn bit_field(
        &mut self,
        how: Extension,
        source: Value,
        offset: u32,
        width: u32,
    ) -> Option<Value> {
        let bits = self.f[source].bits;
        (matches!(bits, 32 | 64) && width < bits && offset + width <= bits)
            .then(|| self.f.push_bit_field(how, source, offset, width))
    }
}

/// Splits a 64-bit operation into words if it leaves one word alone, or decides it.
pub fn split_at_word(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, left, right) = c.binary(value);
    if bits != 64 {
        return None;
    }
    let covers_word = |mask: u64| {
        let run = mask.leading_ones().max(mask.trailing_ones());
        run >= 32 && run == mask.count_ones()
    };
    if c.f.small(right).is_some_and(covers_word) {
        let [left, right] = [left, right].map(|operand| c.f.halves(operand));
        let halves = [0, 1].map(|half| c.f.binary(op, left[half], right[half]));
        return Some(c.f.merge(&halves));
    }
    let (wide, word) = [(left, right), (right, left)]
        .into_iter()
        .find_map(|(wide, other)| {
            let word = c.f.as_unary(other, Op::ZExt)?;
            (op == Op::Or && c.f[word].bits == 32).then_some((wide, word))
        })?;
    let [low, high] = c.f.halves(wide);
    let low = c.f.binary(Op::Or, low, word);
    Some(c.f.merge(&[low, high]))
}

/// Moves a cast, mask or shift that both operands share to the result, where it is done once.
pub fn hoist(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, left, right) = c.binary(value);
    let (left, right) = (c.only_use(left)?, c.only_use(right)?);
    let shared = c.f[left].op;
    let is_binary = shared.is_shift() || shared == Op::And;
    if c.f[right].op != shared || !(is_binary || shared.is_extension() || shared == Op::Trunc) {
        return None;
    }
    let (a, b) = (c.f.operand(left, 0), c.f.operand(right, 0));
    let inner_bits = c.f[a].bits;
    let is_free = shared == Op::Trunc && (bits, inner_bits) == (32, 64);
    if c.f[b].bits != inner_bits || is_free || !c.allows(op, inner_bits) {
        return None;
    }
    let mut operands = c.f[left].operands.clone();
    if is_binary {
        let (first, second) = (operands[1], c.f.operand(right, 1));
        let is_same_number = c.f.small(first).is_some() && c.f.small(first) == c.f.small(second);
        if first != second && !is_same_number {
            return None;
        }
    }
    operands[0] = c.f.binary(op, a, b);
    Some(c.f.push(shared, bits, &operands))
}

/// Narrows a 64-bit operation to 32 bits if a mask keeps only its low word.
pub fn narrow_masked(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, bits, left, right) = c.binary(value);
    let op = c.f[c.only_use(left)?].op;
    if !op.can_narrow() || bits != 64 || c.mask_width(right) != Some(32) {
        return None;
    }
    let [a, b] = [0, 1].map(|index| c.f.push(Op::Trunc, 32, &[c.f.operand(left, index)]));
    let narrow = c.f.binary(op, a, b);
    Some(c.f.push(Op::ZExt, 64, &[narrow]))
}

/// Removes an `and` or an `or` that can change no bit of one operand.
pub fn redundant_mask(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, left, right) = c.binary(value);
    let (a, b) = (c.f.known(left), c.f.known(right));
    let (keeps_left, keeps_right) = match op {
        Op::And => (a.zeros | b.ones, a.ones | b.zeros),
        _ => (a.ones | b.zeros, a.zeros | b.ones),
    };
    let all = mask(bits);
    (keeps_left == all)
        .then_some(left)
        .or((keeps_right == all).then_some(right))
}

pub fn join_masks(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, bits, left, outer) = c.binary(value);
    let (source, inner) = c.f.as_binary(left, Op::And)?;
    let both = c.f.number(inner)? & c.f.number(outer)?;
    let both = c.f.big_constant(bits, &both);
    Some(c.f.binary(Op::And, source, both))
}

/// Turns `(x >> offset) & mask` into a bit-field extraction.
pub fn field_of_mask(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, _, left, right) = c.binary(value);
    let (source, offset) = c.f.as_shift(c.only_use(left)?, Op::LShr)?;
    c.bit_field(Extension::Zero, source, offset, c.mask_width(right)?)
}

/// Turns a right shift of a left shift, or of a mask, into a bit-field extraction.
pub fn field_of_shift(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, ..) = c.binary(value);
    let (inner, down) = c.f.as_shift(value, op)?;
    let extension = if op == Op::AShr {
        Extension::Sign
    } else {
        Extension::Zero
    };
    if let Some((source, up)) = c.f.as_shift(inner, Op::Shl) {
        let in_place = Op::SExtInReg(bits - up);
        if op == Op::AShr && up == down && c.allows(in_place, bits) {
            return Some(c.f.push(in_place, bits, &[source]));
        }
        c.only_use(inner)?;
        return c.bit_field(extension, source, down.checked_sub(up)?, bits - down);
    }
    let (source, kept) = c.f.as_binary(c.only_use(inner)?, Op::And)?;
    let kept = c.f.number(kept)? >> down;
    let width = kept.bits() as u32;
    match width {
        0 => Some(c.f.constant(bits, 0)),
        _ if kept != mask(width) || (op == Op::AShr && down + width == bits) => None,
        _ => c.bit_field(Extension::Zero, source, down, width),
    }
}

/// Turns the sign extension of a right shift into a signed bit-field extraction.
pub fn field_of_sign_extension(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let Op::SExtInReg(width) = c.f[value].op else {
        return None;
    };
    let inner = c.only_use(c.f.operand(value, 0))?;
    let (source, offset) =
        c.f.as_shift(inner, Op::LShr)
            .or(c.f.as_shift(inner, Op::AShr))?;
    c.bit_field(Extension::Sign, source, offset, width)
}

pub fn join_shifts(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, ..) = c.binary(value);
    let (inner, second) = c.f.as_shift(value, op)?;
    let (source, first) = c.f.as_shift(inner, op)?;
    Some(match first + second {
        total if total >= bits && op != Op::AShr => c.f.constant(bits, 0),
        total => c.f.shift(op, source, total.min(bits - 1)),
    })
}

/// Shifts before extending, if no bit is lost that way.
pub fn shift_before_extending(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (extended, amount) = c.f.as_shift(value, Op::Shl)?;
    if !c.f[extended].op.is_extension() {
        return None;
    }
    let source = c.f.operand(extended, 0);
    let room = c.f[source]
        .bits
        .checked_sub(amount)
        .filter(|&room| room > 0)?;
    if !c.allows(Op::Shl, c.f[source].bits) || !c.f.fits(source, Extension::Zero, room) {
        return None;
    }
    let shifted = c.f.shift(Op::Shl, source, amount);
    Some(c.f.push(Op::ZExt, c.f[value].bits, &[shifted]))
}

/// `(x + constant) << n` is `(x << n) + (constant << n)`, and so for `or`.
pub fn distribute_shift(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (inner, _) = c.f.as_shift(value, Op::Shl)?;
    let op = c.f[c.only_use(inner)?].op;
    if !matches!(op, Op::Add | Op::Or) || !c.f[c.f.operand(inner, 1)].op.is_constant() {
        return None;
    }
    let amount = c.f.operand(value, 1);
    let [a, b] = [0, 1].map(|index| c.f.binary(Op::Shl, c.f.operand(inner, index), amount));
    Some(c.f.binary(op, a, b))
}

/// Turns a 64-bit shift by 32 or more into a shift of one word of the operand.
pub fn shift_by_word(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, ..) = c.binary(value);
    let (source, amount) = c.f.as_shift(value, op)?;
    let rest = amount
        .checked_sub(32)
        .filter(|_| bits == 64 && c.is_legalized())?;
    let [low, high] = c.f.halves(source);
    let halves = match op {
        Op::AShr => {
            let sign = c.f.shift(op, high, 31);
            [
                if rest == 31 {
                    sign
                } else {
                    c.f.shift(op, high, rest)
                },
                sign,
            ]
        }
        Op::LShr => [c.f.shift(op, high, rest), c.f.constant(32, 0)],
        _ => {
            let shifted = c.f.shift(op, low, rest);
            [c.f.constant(32, 0), shifted]
        }
    };
    Some(c.f.merge(&halves))
}

pub fn funnel_shift(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    crate::generic::idioms::funnel(c.f, value)
}
