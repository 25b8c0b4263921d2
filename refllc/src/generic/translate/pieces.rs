//! Splits and joins the pieces of a value into those that an operation works on.

use super::Translator;
use crate::generic::{Op, Value, Values};
use crate::ir::{self, Type};
use crate::target::Generation;

impl Translator<'_> {
    /// Whether the lanes of `ty` sit two to a register.
    pub(super) fn is_packed(&self, ty: Type) -> bool {
        ty.is_vector() && ty.lane_bits() == 16 && self.target.since(Generation::Gfx8)
    }

    pub(super) fn mark_in_vector(&mut self, start: usize) {
        for node in &mut self.out.nodes[start..] {
            node.in_vector = true;
        }
    }

    pub(super) fn whole(&mut self, value: ir::Value) -> Value {
        self.split(value, self.source[value].ty.bits())[0]
    }

    pub(super) fn lanes(&mut self, value: ir::Value) -> Values {
        self.split(value, self.source[value].ty.lane_bits())
    }

    /// An IR value in pieces of `bits` bits, the last one padded.
    pub(super) fn split(&mut self, value: ir::Value, bits: u32) -> Values {
        let pieces = self.pieces[value.index()].clone();
        self.cut(&pieces, bits, self.source[value].ty.bits().div_ceil(bits))
    }

    pub(super) fn cut(&mut self, pieces: &[Value], bits: u32, count: u32) -> Values {
        if pieces.iter().all(|&piece| self.out[piece].bits == bits) {
            return Values::from_slice(&pieces[..count as usize]);
        }
        // Passing over the pieces that are used up keeps this linear.
        let (mut rest, mut offset) = (pieces, 0);
        let next = |_| {
            while let [first, later @ ..] = rest
                && self.out[*first].bits <= offset
            {
                (rest, offset) = (later, offset - self.out[*first].bits);
            }
            offset += bits;
            self.field(rest, offset - bits, bits)
        };
        (0..count).map(next).collect()
    }

    /// The `bits` bits from `offset` on of the concatenation of `pieces`. Any past its end are
    /// undefined.
    pub(super) fn field(&mut self, pieces: &[Value], offset: u32, bits: u32) -> Value {
        let first_new = self.out.value_count();
        let mut parts = Values::new();
        let mut start = 0;
        for &piece in pieces {
            let end = start + self.out[piece].bits;
            let (from, to) = (offset.max(start), (offset + bits).min(end));
            if (from, to) == (start, end) {
                parts.push(piece);
            } else if from < to {
                parts.push(
                    self.out
                        .push(Op::Extract(from - start), to - from, &[piece]),
                );
            }
            start = end;
            if start >= offset + bits {
                break;
            }
        }
        if start < offset + bits {
            parts.push(self.out.push(Op::Undef, offset + bits - start, &[]));
        }
        let field = self.out.merge(&parts);
        self.mark_in_vector(first_new);
        field
    }
}
