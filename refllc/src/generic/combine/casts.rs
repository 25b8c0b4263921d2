//! Rules for truncations, extensions, merges and extractions.

use super::Combiner;
use crate::generic::op::replicate_sign;
use crate::generic::{Extension, Op, Value, mask};

impl Combiner<'_> {
    /// A unary node's operation, width and operand.
    fn unary(&self, value: Value) -> (Op, u32, Value) {
        let node = &self.f[value];
        (node.op, node.bits, node.operands[0])
    }
}

/// Folds a cast of a constant or of an undefined value.
pub fn fold_cast(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, source) = c.unary(value);
    if c.f[source].op == Op::Undef && !matches!(op, Op::ZExt | Op::SExt) {
        return Some(c.f.push(Op::Undef, bits, &[]));
    }
    let number = match (
        op,
        c.f[source].op.is_constant().then(|| c.f.number(source))??,
    ) {
        (Op::SExt, number) => replicate_sign(&number, c.f[source].bits, bits),
        (Op::Extract(offset), number) => number >> offset,
        (_, number) => number,
    };
    Some(c.f.big_constant(bits, &number))
}

/// Merges a truncation or an extension of an extension into one cast.
pub fn cast_of_cast(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (outer, bits, extended) = c.unary(value);
    let inner = c.f[c.only_use(extended)?].op;
    let op = match (outer, inner) {
        _ if !inner.is_extension() => return None,
        // A carry extends only to 32 bits.
        _ if c.f[c.f.operand(extended, 0)].op == Op::Carry => return None,
        (Op::Trunc | Op::AnyExt, _) => inner,
        _ if inner == outer || inner == Op::AnyExt => outer,
        _ => return None,
    };
    Some(c.f.resize(op, c.f.operand(extended, 0), bits))
}

/// Simplifies an extension of a truncation back to the original width.
pub fn extend_truncated(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, truncated) = c.unary(value);
    let source = c.f.as_unary(truncated, Op::Trunc)?;
    let kept = c.f[truncated].bits;
    match op {
        _ if c.f[source].bits != bits => None,
        Op::ZExt => c.f.fits(source, Extension::Zero, kept).then_some(source),
        Op::SExt => (kept >= 8 && c.allows(Op::SExtInReg(kept), bits))
            .then(|| c.f.push(Op::SExtInReg(kept), bits, &[source])),
        _ => Some(source),
    }
}

/// Truncates the operands of an operation with a constant, instead of its result.
pub fn narrow_operation(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, bits, source) = c.unary(value);
    let op = c.f[c.only_use(source)?].op;
    let has_constant = op.can_narrow() && c.f[c.f.operand(source, 1)].op.is_constant();
    if !has_constant || !c.allows(op, bits) {
        return None;
    }
    let [a, b] = [0, 1].map(|index| c.f.push(Op::Trunc, bits, &[c.f.operand(source, index)]));
    Some(c.f.binary(op, a, b))
}

/// Truncates before a shift, where the bits that are kept all come from the low ones.
pub fn narrow_shift(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, bits, source) = c.unary(value);
    let op = c.f[c.only_use(source)?].op;
    let (width, furthest) = match op {
        Op::Shl => (bits, bits - 1),
        Op::LShr | Op::AShr if bits < 32 && c.f[source].bits > 32 => (32, 32 - bits),
        _ => return None,
    };
    let (_, _, shifted, amount) = c.binary(source);
    if !c.allows(op, width) || c.f.known(amount).max() > furthest.into() {
        return None;
    }
    let narrow = c.f.push(Op::Trunc, width, &[shifted]);
    let amount = if width == 16 {
        c.f.resize(Op::ZExt, amount, 16)
    } else {
        amount
    };
    let narrow = c.f.binary(op, narrow, amount);
    Some(c.f.resize(Op::AnyExt, narrow, bits))
}

pub fn join_sign_extensions(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, source) = c.unary(value);
    match (op, c.f[source].op) {
        (Op::SExtInReg(outer), Op::SExtInReg(inner)) if inner <= outer => Some(source),
        (_, Op::SExtInReg(_)) => Some(c.f.push(op, bits, &[c.f.operand(source, 0)])),
        _ => None,
    }
}

pub fn needless_sign_extension(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (Op::SExtInReg(from), bits, source) = c.unary(value) else {
        return None;
    };
    if c.f.fits(source, Extension::Sign, from) {
        return Some(source);
    }
    c.f.known(source).zeros.bit(u64::from(from) - 1).then(|| {
        let kept = c.f.big_constant(bits, &mask(from));
        c.f.binary(Op::And, source, kept)
    })
}

/// Replaces the extraction of a piece of a merge by that piece.
pub fn extract_piece(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, source) = c.unary(value);
    let merge = c.f.behind_copies(source);
    if c.f[merge].op != Op::Merge {
        return None;
    }
    let is_wanted =
        |&(start, piece): &(u32, Value)| op == Op::Extract(start) && c.f[piece].bits == bits;
    let (_, piece) = c.f.pieces(merge).find(is_wanted)?;
    Some(if c.f[piece].bank == c.f[value].bank {
        piece
    } else {
        c.f.push(Op::Copy, bits, &[piece])
    })
}

/// Simplifies the extraction of a piece of a zero extension, if its operand fits in the lowest
/// piece or lies wholly below this one.
pub fn extract_extended(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, source) = c.unary(value);
    let narrow = c.f.as_unary(source, Op::ZExt)?;
    match op {
        Op::Extract(0) if c.f[narrow].bits <= bits => Some(c.f.resize(Op::ZExt, narrow, bits)),
        Op::Extract(offset) if c.f[narrow].bits <= offset => Some(c.f.constant(bits, 0)),
        _ => None,
    }
}

/// Turns an extraction of the lowest piece, if no other is used, into a truncation, whose rules
/// then apply.
pub fn extract_only_low(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (op, bits, source) = c.unary(value);
    (op == Op::Extract(0) && bits >= 32 && c.f.has_one_use(source))
        .then(|| c.f.push(Op::Trunc, bits, &[source]))
}

/// Replaces the merge of all the pieces of one value by that value.
pub fn merge_pieces(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let pieces = &c.f[value].operands;
    let halves_of_word = || {
        let word = c.f.as_unary(pieces[0], Op::Trunc)?;
        let high =
            c.f.as_shift(c.f.as_unary(pieces[1], Op::Trunc)?, Op::LShr)?;
        let widths = [value, word, pieces[0], pieces[1]].map(|value| c.f[value].bits);
        (widths == [32, 32, 16, 16] && high == (word, 16)).then_some(word)
    };
    c.f.whole_of(pieces).or_else(halves_of_word)
}

/// Turns the merge of a word with a zero or undefined high word into an extension.
pub fn merge_as_extension(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let [low, high] = c.f[value].operands[..] else {
        return None;
    };
    let op = match c.f[high].op {
        _ if c.f[value].bits != 64 => return None,
        Op::Undef => Op::AnyExt,
        Op::Constant(0) => Op::ZExt,
        _ => return None,
    };
    Some(c.f.push(op, 64, &[low]))
}
