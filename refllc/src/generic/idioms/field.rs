//! Finds the bit field that a value holds.
//!
//! A field can be spelled with masks, shifts, casts or vector elements, in any mixture. Following
//! each bit back by itself recognises every spelling with one rule an operation.

use crate::generic::{Extension, Function, Op, Value};

/// Bounds the work on a long chain of shifts and casts.
const MAX_STEPS: usize = 16;

/// A run of bits of `source`, extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub source: Value,
    pub offset: u32,
    pub width: u32,
    /// `None` if the run fills all the bits that were asked about.
    pub extension: Option<Extension>,
}

impl Field {
    /// The field that the lowest `bits` bits of `value` hold, if they hold one.
    pub fn of(f: &Function, value: Value, bits: u32) -> Option<Field> {
        let (source, offset) = origin(f, value, 0)?;
        let continues = |bit: &u32| origin(f, value, *bit) == Some((source, offset + bit));
        let width = (0..bits).take_while(continues).count() as u32;
        let rest_is = |filler| (width..bits).all(|bit| origin(f, value, bit) == filler);
        let extension = if width == bits {
            None
        } else if rest_is(None) {
            Some(Extension::Zero)
        } else {
            Some(rest_is(Some((source, offset + width - 1))).then_some(Extension::Sign)?)
        };
        Some(Field {
            source,
            offset,
            width,
            extension,
        })
    }

    /// Identifies the 32-bit word of the source in which the field starts.
    pub fn word(self) -> (Value, u32) {
        (self.source, self.offset / 32)
    }

    pub fn is_in_one_word(self) -> bool {
        self.offset % 32 + self.width <= 32
    }

    /// Whether the field is the low bits of a word and needs no extension, so the word can be used
    /// as it is.
    pub fn is_low_bits(self) -> bool {
        self.offset.is_multiple_of(32) && self.extension.is_none()
    }

    /// Adds the field, which must be in one word, as shifts and masks of that word.
    pub fn push(self, f: &mut Function) -> Value {
        // A plain extension can become part of a load.
        if matches!(f[self.source].op, Op::Load(_)) && self.width == f[self.source].bits {
            return f.resize(Op::extend(self.extension), self.source, 32);
        }
        let (word, start) = (self.push_word(f), self.offset % 32);
        let shift = |f: &mut Function, op, value, amount| {
            if amount == 0 {
                value
            } else {
                f.shift(op, value, amount)
            }
        };
        if self.extension == Some(Extension::Sign) {
            let raised = shift(f, Op::Shl, word, 32 - start - self.width);
            return shift(f, Op::AShr, raised, 32 - self.width);
        }
        let lowered = shift(f, Op::LShr, word, start);
        if self.extension.is_none() || start + self.width == 32 {
            return lowered;
        }
        let mask = f.constant(32, (1 << self.width) - 1);
        f.binary(Op::And, lowered, mask)
    }

    /// Adds the word that [`Field::word`] names.
    pub fn push_word(self, f: &mut Function) -> Value {
        let whole = f.resize(
            Op::AnyExt,
            self.source,
            f[self.source].bits.next_multiple_of(32),
        );
        if f[whole].bits == 32 {
            whole
        } else {
            f.push(Op::Extract(self.offset / 32 * 32), 32, &[whole])
        }
    }
}

/// Whether two words are certainly equal, as two readings of one lane of a vector are.
pub fn same_word(f: &Function, a: Value, b: Value) -> bool {
    let is_word = |value: Value| f[value].bits == 32;
    a == b || is_word(a) && is_word(b) && (0..32).all(|bit| origin(f, a, bit) == origin(f, b, bit))
}

/// Returns a word that agrees with `value` in its lowest `bits` bits, skipping operations that only
/// affect the others.
pub fn low_bits(f: &mut Function, value: Value, bits: u32) -> Value {
    match Field::of(f, value, bits).filter(|field| field.is_in_one_word()) {
        Some(field) if f[value].bits != 32 || field.is_low_bits() => field.push(f),
        _ => f.resize(Op::AnyExt, value, 32),
    }
}

/// The earliest value and position that hold bit `bit` of `value`, or `None` if it is zero.
fn origin(f: &Function, mut value: Value, mut bit: u32) -> Option<(Value, u32)> {
    for _ in 0..MAX_STEPS {
        let node = &f[value];
        let Some(&first) = node.operands.first() else {
            break;
        };
        let first_bits = f[first].bits;
        let amount = || f.as_shift(value, node.op).map(|shift| shift.1);
        (value, bit) = match node.op {
            Op::Extract(offset) => (first, bit + offset),
            Op::Trunc | Op::AnyExt | Op::ZExt if bit < first_bits => (first, bit),
            Op::ZExt => return None,
            Op::SExt => (first, bit.min(first_bits - 1)),
            Op::SExtInReg(from) => (first, bit.min(from - 1)),
            // Going past an assertion would lose what it tells.
            Op::Assert(Extension::Sign, from) => return Some((value, bit.min(from - 1))),
            Op::Assert(Extension::Zero, from) => return (bit < from).then_some((value, bit)),
            Op::And if let Some(mask) = f.number(node.operands[1]) => {
                mask.bit(bit.into()).then_some((first, bit))?
            }
            Op::Shl if let Some(amount) = amount() => (first, bit.checked_sub(amount)?),
            Op::LShr if let Some(amount) = amount() => {
                (bit + amount < first_bits).then_some((first, bit + amount))?
            }
            Op::AShr if let Some(amount) = amount() => (first, (bit + amount).min(first_bits - 1)),
            Op::Merge => {
                let (start, piece) = f.pieces(value).take_while(|piece| piece.0 <= bit).last()?;
                (piece, bit - start)
            }
            _ => break,
        };
    }
    Some((value, bit))
}
