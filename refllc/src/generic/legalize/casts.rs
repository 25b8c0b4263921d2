//! Legalises truncations, extensions, merges and extractions, by cancelling each against the node
//! that made its operand.

use super::{Legalizer, chunks};
use crate::generic::{Extension, Op, Value, Values, mask, sign_extend};
use crate::target::Generation;

impl Legalizer<'_> {
    /// `value` truncated to `bits`, or extended to it by `extend`.
    pub(super) fn resize(&mut self, extend: Op, value: Value, bits: u32) -> Value {
        if bits <= self.bits(value) {
            return self.truncate(value, bits);
        }
        let extended = self.extend(extend, value, self.width_for(Op::And, bits));
        self.truncate(extended, bits)
    }

    pub(super) fn truncate(&mut self, value: Value, bits: u32) -> Value {
        if bits == self.bits(value) {
            return value;
        }
        let source = self.out[value].operands.first().copied();
        let is_register = bits == self.width_for(Op::And, bits);
        match (self.out[value].op, source) {
            (Op::Constant(number), _) if is_register => self.constant(bits, number),
            (Op::Undef, _) if is_register => self.undef(bits),
            (Op::Trunc, Some(source)) => self.truncate(source, bits),
            (Op::Merge | Op::AnyExt | Op::ZExt | Op::SExt, Some(low))
                if self.bits(low) >= bits && self.bits(value) > 32 || self.bits(low) == bits =>
            {
                self.truncate(low, bits)
            }
            (Op::Merge, _) if bits.is_multiple_of(32) => self.extract(value, 0, bits),
            _ => self.share(Op::Trunc, bits, &[value]),
        }
    }

    /// Extends to the width of a register or of several.
    fn extend(&mut self, op: Op, value: Value, bits: u32) -> Value {
        let from = self.bits(value);
        let source = self.out[value].operands.first().copied();
        match (self.out[value].op, source) {
            (Op::Trunc, Some(source)) => {
                let whole = self.resize(Op::AnyExt, source, bits);
                match op {
                    Op::ZExt => self.zero_extend_in_place(whole, from),
                    Op::SExt => self.sign_extend_in_place(whole, from),
                    _ => whole,
                }
            }
            (inner, Some(source)) if absorbs(inner, op) => self.extend(inner, source, bits),
            (Op::Undef, _) if op == Op::AnyExt => self.undef(bits),
            (Op::Undef, _) => self.big_constant(bits, &0_u8.into()),
            (Op::Constant(number), _) if bits <= 64 && op == Op::ZExt => {
                self.constant(bits, number)
            }
            (Op::Constant(number), _) if bits <= 64 => {
                self.constant(bits, sign_extend(number, from) as u64)
            }
            _ if bits <= 64 => self.share(op, bits, &[value]),
            _ => self.pad(op, value, bits),
        }
    }

    /// Extends to more than 64 bits, by appending words.
    fn pad(&mut self, op: Op, value: Value, bits: u32) -> Value {
        let value = self.resize(op, value, self.bits(value).max(32));
        let step = if (bits | self.bits(value)).is_multiple_of(64) {
            64
        } else {
            32
        };
        let mut words = self.split(value, step);
        let padding = match op {
            Op::ZExt => self.constant(step, 0),
            Op::SExt => self.shift_by(Op::AShr, words[words.len() - 1], step - 1),
            _ => self.undef(step),
        };
        words.resize((bits / step) as usize, padding);
        self.merge(&words)
    }

    pub(super) fn zero_extend_in_place(&mut self, value: Value, from: u32) -> Value {
        if self.out.fits(value, Extension::Zero, from) {
            return value;
        }
        let mask = self.big_constant(self.bits(value), &mask(from));
        self.logic(Op::And, value, mask)
    }

    pub(super) fn sign_extend_in_place(&mut self, value: Value, from: u32) -> Value {
        let bits = self.bits(value);
        if self.out.fits(value, Extension::Sign, from) {
            return value;
        }
        if let Some(number) = self.out.small(value) {
            return self.constant(bits, sign_extend(number, from) as u64);
        }
        let width = bits.next_multiple_of(32);
        let whole = self.resize(Op::AnyExt, value, width);
        if width <= 64 {
            let extended = self.share(Op::SExtInReg(from), width, &[whole]);
            return self.truncate(extended, bits);
        }
        let (top, top_bits) = chunks(width, 64)
            .nth((from as usize - 1) / 64)
            .expect("is inside");
        let mut words: Values = (0..top / 64)
            .map(|n| self.extract(whole, 64 * n, 64))
            .collect();
        let word = self.extract(whole, top, top_bits);
        words.push(self.sign_extend_in_place(word, from - top));
        let low = self.merge(&words);
        self.resize(Op::SExt, low, bits)
    }

    pub(super) fn extract(&mut self, value: Value, offset: u32, bits: u32) -> Value {
        if bits == self.bits(value) {
            return value;
        }
        let source = self.out[value].operands.first().copied();
        match (self.out[value].op, source) {
            (Op::Undef, _) => self.undef(bits),
            (Op::Merge, _) => self.extract_from_merge(value, offset, bits),
            (Op::Extract(outer), Some(source)) => self.extract(source, outer + offset, bits),
            (Op::Trunc | Op::AnyExt | Op::ZExt | Op::SExt, Some(source))
                if offset + bits <= self.bits(source) =>
            {
                self.extract(source, offset, bits)
            }
            _ if !(offset | bits).is_multiple_of(32) => self.extract_unaligned(value, offset, bits),
            // A tuple of registers starts at an even one.
            _ if bits > 32 && !offset.is_multiple_of(64) => {
                let words = chunks(bits, 32).map(|(at, _)| self.extract(value, offset + at, 32));
                let words: Values = words.collect();
                self.merge(&words)
            }
            _ => self.share(Op::Extract(offset), bits, &[value]),
        }
    }

    fn extract_from_merge(&mut self, merge: Value, offset: u32, bits: u32) -> Value {
        let mut parts = Values::new();
        let mut start = 0;
        for index in 0..self.out[merge].operands.len() {
            let piece = self.out.operand(merge, index);
            let end = start + self.bits(piece);
            let (from, to) = (offset.max(start), (offset + bits).min(end));
            if from < to {
                parts.push(self.extract(piece, from - start, to - from));
            }
            start = end;
        }
        self.merge(&parts)
    }

    /// Takes the words that hold the field, and shifts it down.
    fn extract_unaligned(&mut self, value: Value, offset: u32, bits: u32) -> Value {
        let first = offset / 32 * 32;
        let end = (offset + bits).next_multiple_of(32).min(self.bits(value));
        let words = self.extract(value, first, end - first);
        if self.has_half_registers() && bits == 16 && offset.is_multiple_of(16) {
            return self.share(Op::Extract(offset - first), 16, &[words]);
        }
        let shifted = if self.bits(words) == 32 && offset > first {
            // Each user gets a shift of its own, which it may then absorb.
            let amount = self.constant(32, (offset - first).into());
            self.out.binary(Op::LShr, words, amount)
        } else {
            self.shift_by(Op::LShr, words, offset - first)
        };
        self.truncate(shifted, bits)
    }

    pub(super) fn merge(&mut self, pieces: &[Value]) -> Value {
        if let [whole] = pieces {
            return *whole;
        }
        if pieces
            .iter()
            .any(|&piece| !self.bits(piece).is_multiple_of(32))
        {
            return self.merge_unaligned(pieces);
        }
        if let Some(whole) = self.out.whole_of(pieces) {
            return whole;
        }
        let mut aligned = Values::new();
        let mut offset = 0;
        for &piece in pieces {
            if offset % 64 != 0 && self.bits(piece) > 32 {
                aligned.extend(self.split(piece, 32));
            } else {
                aligned.push(piece);
            }
            offset += self.bits(piece);
        }
        self.out.merge(&aligned)
    }

    /// Cuts the pieces where they cross from one word into the next, and packs each word.
    fn merge_unaligned(&mut self, pieces: &[Value]) -> Value {
        let mut words: Vec<Values> = Vec::new();
        let mut total = 0;
        for &piece in pieces {
            let mut done = 0;
            while done < self.bits(piece) {
                if total % 32 == 0 {
                    words.push(Values::new());
                }
                let bits = (self.bits(piece) - done).min(32 - total % 32);
                words[total as usize / 32].push(self.extract(piece, done, bits));
                done += bits;
                total += bits;
            }
        }
        let words: Values = words.iter().map(|fields| self.pack(fields)).collect();
        let whole = self.merge(&words);
        self.truncate(whole, total)
    }

    /// The word that holds `fields`, the lowest first.
    fn pack(&mut self, fields: &[Value]) -> Value {
        match *fields {
            [only] => return self.resize(Op::AnyExt, only, 32),
            [low, high] if self.bits(low) == 16 && self.bits(high) == 16 => {
                if let Some((low, high)) = self.out.small(low).zip(self.out.small(high)) {
                    return self.constant(32, low | high << 16);
                }
                if let Some(word) = self.out.whole_of(fields) {
                    return word;
                }
                if self.target.since(Generation::Gfx9) {
                    return self.share(Op::Merge, 32, fields);
                }
            }
            _ => {}
        }
        let mut word = self.resize(Op::ZExt, fields[0], 32);
        let mut offset = self.bits(fields[0]);
        for &field in &fields[1..] {
            let wide = self.resize(Op::ZExt, field, 32);
            let shifted = self.shift_by(Op::Shl, wide, offset);
            word = self.fold(Op::Or, word, shifted);
            offset += self.bits(field);
        }
        word
    }
}

/// Whether the extension `outer` of the extension `inner` is just a longer `inner`.
fn absorbs(inner: Op, outer: Op) -> bool {
    inner.is_extension() && (inner == outer || outer == Op::AnyExt || inner == Op::ZExt)
}
