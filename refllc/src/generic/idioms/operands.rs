//! Rules that bring operands to an instruction in fewer steps.
//!
//! A rule that only swaps an operand changes its node in place, and returns `None`.

use super::Site;
use super::field::Field;
use crate::generic::{Extension, Op, Value};
use crate::ir::BinaryOp;
use crate::mir::Bank;
use crate::target::Generation;

/// Drops the masks and extensions of a shift's amount, which the hardware takes modulo the width. A
/// uniform 16-bit shift keeps them, since the scalar unit shifts 16 bits as 32.
pub fn bare_amount(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let node = &s.f[value];
    let is_modular =
        node.op == Op::FunnelRight || node.op.is_shift() && (node.bits > 16 || s.divergent);
    let (&amount, rest) = node.operands.split_last().filter(|_| is_modular)?;
    let field = Field::of(s.f, amount, node.bits.ilog2())?;
    let index = rest.len();
    let is_roundabout = field.is_low_bits() || s.f[amount].op == Op::ZExt;
    if is_roundabout && field.source != amount && field.is_in_one_word() {
        let word = field.push(s.f);
        let bare = s.f.resize(Op::AnyExt, word, s.f[amount].bits);
        s.f.set_operand(value, index, bare);
    }
    None
}

/// Turns the sign extension of a non-negative value into a zero extension, which an address can
/// take as it is.
pub fn sign_known(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let narrow = s.f.as_unary(value, Op::SExt)?;
    let is_natural = s.f.fits(narrow, Extension::Zero, s.f[narrow].bits - 1);
    is_natural.then(|| s.f.push(Op::ZExt, s.f[value].bits, &[narrow]))
}

/// Merges two constant 32-bit lanes into one 64-bit constant.
pub fn constant_pair(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (low, high) = (s.f[value].bits == 64).then(|| s.f.as_binary(value, Op::Merge))??;
    let number = s.f.small(low)? | s.f.small(high)? << 32;
    (s.f[low].bits == 32 && s.f[high].bits == 32).then(|| s.f.constant(64, number))
}

/// Extends two extracted elements as they are extracted, and not after they are packed.
pub fn extended_pair(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let f = &mut *s.f;
    let (pair, extend, both) = match f.as_binary(value, Op::Packed(BinaryOp::AShr)) {
        Some((raised, down)) => {
            let (pair, up) = f.as_binary(raised, Op::Packed(BinaryOp::Shl))?;
            (up == down).then_some((pair, Op::SExt, down))?
        }
        None => f
            .as_binary(value, Op::And)
            .map(|(pair, mask)| (pair, Op::ZExt, mask))?,
    };
    let (Op::Merge, &[low, high]) = (f[pair].op, &f[pair].operands[..]) else {
        return None;
    };
    let element = |half: Value| {
        let lane = f
            .as_unary(half, Op::AnyExt)
            .filter(|_| f[half].bits == 16)?;
        let bits = f[lane].bits;
        let each = if extend == Op::SExt {
            16 - bits
        } else {
            (1 << bits) - 1
        };
        let is_extended = f.small(both)? == u64::from(each) * 0x1_0001;
        (is_extended && matches!(f[lane].op, Op::Extract(_))).then_some(lane)
    };
    let halves = [element(low)?, element(high)?].map(|lane| f.push(extend, 16, &[lane]));
    Some(f.merge(&halves))
}

/// Extracts and extends an element with 32-bit shifts and masks, never at its own width.
pub fn extended_element(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (op, bits) = (s.f[value].op, s.f[value].bits);
    let is_element =
        op.is_extension() && bits <= 32 && matches!(s.f[s.f.operand(value, 0)].op, Op::Extract(_));
    let field = is_element
        .then(|| Field::of(s.f, value, bits))?
        .filter(|field| field.is_in_one_word())?;
    let word = field.push(s.f);
    Some(s.f.resize(Op::AnyExt, word, bits))
}

/// Turns a bit field at the top of a value into a shift, which its user may be able to absorb.
pub fn top_field(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let op = match s.f[value].op {
        Op::BitField(Extension::Zero) => Op::LShr,
        Op::BitField(Extension::Sign) => Op::AShr,
        _ => return None,
    };
    let (offset, width) = s.f.bit_field(value);
    (offset + width == s.f[value].bits).then(|| s.f.shift(op, s.f.operand(value, 0), offset))
}

/// Drops a mask whose cleared bits a left shift discards anyway.
pub fn bare_shifted(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (shifted, amount) =
        s.f.as_shift(value, Op::Shl)
            .filter(|_| s.f[value].bits == 32)?;
    let field = Field::of(s.f, shifted, 32 - amount)?;
    if field.is_low_bits() && field.source != shifted {
        let word = field.push_word(s.f);
        s.f.set_operand(value, 0, word);
    }
    None
}

/// Turns a uniform 16-bit right shift, which the scalar unit lacks, into a bit-field extraction.
pub fn scalar_half_shift(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let how = match s.f[value].op {
        _ if s.divergent || s.f[value].bits != 16 => return None,
        Op::LShr => Extension::Zero,
        Op::AShr => Extension::Sign,
        _ => return None,
    };
    let (half, amount) = s.f.as_shift(value, s.f[value].op)?;
    let word = s.f.push(Op::AnyExt, 32, &[half]);
    let field = s.f.push_bit_field(how, word, amount, 16 - amount);
    Some(s.f.push(Op::Trunc, 16, &[field]))
}

/// Moves a uniform packed operation to the vector unit, where one instruction replaces five scalar
/// ones.
pub fn packed_on_vector_unit(s: &mut Site<'_>, value: Value) -> Option<Value> {
    if matches!(s.f[value].op, Op::Packed(_)) && !s.divergent {
        let index = usize::from(matches!(s.f[s.f.operand(value, 0)].op, Op::Packed(_)));
        let copy = s.f.push(Op::Copy, 32, &[s.f.operand(value, index)]);
        s.f.set_operand(value, index, copy);
    }
    None
}

/// Copies a 64-bit scalar argument that starts in an odd register straight into vector registers
/// for a vector instruction, and not by way of an aligned scalar pair.
pub fn unaligned_pair(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let is_store = matches!(s.f[value].op, Op::Store(_));
    // A store has its address in scalar registers on gfx7, and never on gfx8.
    let skipped = usize::from(is_store && s.target.generation == Generation::Gfx7);
    let is_vector = s.divergent || is_store && s.target.generation == Generation::Gfx8;
    for index in 0..s.f[value].operands.len() - skipped {
        let pair = s.f.operand(value, index);
        let (Op::Merge, &[low, high]) = (s.f[pair].op, &s.f[pair].operands[..]) else {
            continue;
        };
        let is_odd =
            matches!(s.f[low].op, Op::Input(reg) if reg.is_in(Bank::Sgpr) && reg.start % 4 == 2);
        if is_vector && is_odd && s.f[pair].bits == 64 && s.f.has_one_use(pair) {
            let words = [low, high].map(|word| s.f.push(Op::Copy, 32, &[word]));
            let pair = s.f.merge(&words);
            s.f.set_operand(value, index, pair);
        }
    }
    None
}

/// Drops the masks of a sum's or a difference's operands when only its low bits are used.
pub fn bare_summands(s: &mut Site<'_>, value: Value) -> Option<Value> {
    let (sum, bits) = match s.f[value].op {
        Op::FunnelRight => (s.f.operand(value, 2), 5),
        Op::And => {
            let mask = s.f.small(s.f.operand(value, 1))?;
            (s.f.operand(value, 0), mask.checked_ilog2()? + 1)
        }
        _ => return None,
    };
    if matches!(s.f[sum].op, Op::Add | Op::Sub) && s.f[sum].bits == 32 && s.f.has_one_use(sum) {
        for index in 0..2 {
            let field = Field::of(s.f, s.f.operand(sum, index), bits);
            let is_bare = |field: &Field| field.is_low_bits() && s.f[field.source].bits == 32;
            if let Some(field) = field.filter(is_bare) {
                s.f.set_operand(sum, index, field.source);
            }
        }
    }
    None
}
