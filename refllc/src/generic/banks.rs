//! Puts each value in scalar or vector registers.
//!
//! An operation is scalar if all its operands are, and if the scalar unit has it. Otherwise it is a
//! vector operation and gets a copy of each scalar operand, which folding later removes where the
//! instruction can read the scalar register itself. An operation that its unit lacks at that width
//! is expanded here.
//!
//! In LLVM: `RegBankSelect`, with `AMDGPURegisterBankInfo`.

use super::{Access, Bank, Extension, Function, Op, Stage, Value, Values};
use crate::mir;
use crate::target::{Generation, Subtarget};

struct Assigner<'a> {
    f: &'a mut Function,
    target: &'a Subtarget,
}

pub fn assign_banks(f: &mut Function, target: &Subtarget) {
    f.rewrite(|f, value| {
        if f[value].bank.is_some() {
            return None;
        }
        let mut assigner = Assigner { f, target };
        let bank = assigner.bank_for(value);
        let expansion = match bank {
            Bank::Scalar => assigner.expand_scalar(value),
            _ => assigner.expand_vector(value),
        };
        if expansion.is_none() {
            assigner.assign(value, bank);
        }
        expansion
    });
    f.stage = Stage::Banked;
}

impl Assigner<'_> {
    fn is_scalar(&self, value: Value) -> bool {
        self.f[value].bank == Some(Bank::Scalar)
    }

    fn bank_for(&self, value: Value) -> Bank {
        let node = &self.f[value];
        let is_uniform = node.operands.iter().all(|&operand| self.is_scalar(operand));
        let is_scalar = match node.op {
            Op::Input(reg) => reg.is_in(mir::Bank::Sgpr),
            Op::ReadFirstLane => true,
            Op::Carry if !is_uniform => return Bank::Mask,
            Op::Load(access) => is_uniform && self.has_scalar_load(access),
            Op::MulHigh(_) => is_uniform && self.target.since(Generation::Gfx9),
            Op::Store(_) | Op::Mul24(_) | Op::FunnelRight | Op::Machine(_) | Op::Copy => false,
            _ => is_uniform,
        };
        if is_scalar {
            Bank::Scalar
        } else {
            Bank::Vector
        }
    }

    fn has_scalar_load(&self, access: Access) -> bool {
        access.unwritten && (access.align >= 4 || self.target.since(Generation::Gfx12))
    }

    /// Gives `value` its bank, and copies the operands that are in the wrong one.
    fn assign(&mut self, value: Value, bank: Bank) {
        self.f[value].bank = Some(bank);
        let op = self.f[value].op;
        for index in 0..self.f[value].operands.len() {
            let operand = self.f.operand(value, index);
            let needs_vector = match (op, index) {
                (Op::ReadFirstLane, _) => true,
                (Op::Output(_) | Op::Copy, _) => false,
                // The buffer instructions of gfx7 take a scalar address.
                (Op::Load(access), 0) | (Op::Store(access), 1) => {
                    bank == Bank::Vector && (access.flat || self.target.since(Generation::Gfx8))
                }
                (Op::Mul, _) if self.f[value].bits == 64 => false,
                _ => bank != Bank::Scalar,
            };
            if needs_vector && self.is_scalar(operand) {
                let bits = self.f[operand].bits;
                let to = if bits == 1 { Bank::Mask } else { Bank::Vector };
                let copy = match self.f[operand].op {
                    Op::Undef if bits == 16 => self.push_in(to, Op::Undef, bits, &[]),
                    _ => self.push_in(to, Op::Copy, bits, &[operand]),
                };
                self.f.set_operand(value, index, copy);
            }
        }
    }

    /// Adds a node that is in `bank` whatever its operands are.
    fn push_in(&mut self, bank: Bank, op: Op, bits: u32, operands: &[Value]) -> Value {
        let value = self.f.push(op, bits, operands);
        self.f[value].bank = Some(bank);
        value
    }

    fn vector_constant(&mut self, bits: u32, number: u64) -> Value {
        self.push_in(Bank::Vector, Op::Constant(number), bits, &[])
    }

    fn vector_binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.push_in(Bank::Vector, op, 32, &[left, right])
    }

    fn expand_scalar(&mut self, value: Value) -> Option<Value> {
        let (op, bits) = (self.f[value].op, self.f[value].bits);
        match op {
            Op::Mad(extension) => Some(self.scalar_product(value, extension)),
            Op::Packed(op) => Some(self.scalar_packed(value, op.into())),
            Op::Load(access) => self.scalar_load(value, access),
            // Scalar registers have no halves.
            Op::Extract(offset) if bits == 16 => {
                let word = self.f.shift(Op::LShr, self.f.operand(value, 0), offset);
                Some(self.f.push(Op::Trunc, 16, &[word]))
            }
            _ if bits == 16 && (op.can_narrow() || op.is_shift()) => {
                let (left, right) = self.f.as_binary(value, op)?;
                let left = self.f.resize(op.widening(), left, 32);
                let extend = if op.is_shift() { Op::ZExt } else { Op::AnyExt };
                let right = self.f.resize(extend, right, 32);
                let wide = self.f.binary(op, left, right);
                Some(self.f.push(Op::Trunc, 16, &[wide]))
            }
            _ => None,
        }
    }

    fn expand_vector(&mut self, value: Value) -> Option<Value> {
        let (op, bits) = (self.f[value].op, self.f[value].bits);
        let source = *self.f[value].operands.first()?;
        match op {
            Op::Mad(extension)
                if self.is_scalar(source) && self.is_scalar(self.f.operand(value, 1)) =>
            {
                Some(self.scalar_product(value, extension))
            }
            Op::ZExt if self.f[source].bits == 1 => {
                let [one, zero] = [1, 0].map(|number| self.vector_constant(32, number));
                Some(self.f.push(Op::Select, 32, &[source, one, zero]))
            }
            Op::Load(access) if access.bytes > 16 => Some(self.split_load(source, access, 16)),
            _ if bits != 64 => None,
            Op::Mul if self.target.since(Generation::Gfx1250) => None,
            Op::Mul | Op::And | Op::Or | Op::Xor => Some(self.in_halves(value, op)),
            Op::MulExtended(extension) => Some(self.extended_product(value, extension)),
            Op::AnyExt | Op::ZExt | Op::SExt => {
                let low = self.f.resize(op, source, 32);
                Some(self.extend_word(op, low))
            }
            Op::SExtInReg(from) => {
                let [low, high] = self.f.halves(source);
                Some(
                    self.extend_field(Extension::Sign, [low, high], from, |f, word, from| {
                        f.push(Op::SExtInReg(from), 32, &[word])
                    }),
                )
            }
            Op::BitField(extension) => Some(self.wide_bit_field(value, extension)),
            _ => None,
        }
    }

    /// Expands a multiply-add of two scalars into the scalar unit's low and high multiplies, and
    /// adds.
    fn scalar_product(&mut self, value: Value, extension: Extension) -> Value {
        let [a, b, addend] = [0, 1, 2].map(|index| self.f.operand(value, index));
        let mut low = self.f.binary(Op::Mul, a, b);
        let mut high = self.f.binary(Op::MulHigh(extension), a, b);
        if !self.is_scalar(addend) {
            low = self.f.push(Op::Copy, 32, &[low]);
            if self.target.since(Generation::Gfx9) {
                high = self.f.push(Op::Copy, 32, &[high]);
            }
        } else if !self.target.since(Generation::Gfx9) {
            high = self.f.push(Op::ReadFirstLane, 32, &[high]);
        }
        let carry = if self.f.small(addend) == Some(0) {
            self.f.constant(1, 0)
        } else {
            let [add_low, add_high] = self.f.halves(addend);
            low = self.f.push_with_carry(Op::AddCarry, 32, &[low, add_low]);
            high = self
                .f
                .push_with_carry(Op::AddCarry, 32, &[high, add_high, low.carry()]);
            high.carry()
        };
        self.f.replace(value.carry(), carry);
        self.f.merge(&[low, high])
    }

    fn scalar_packed(&mut self, value: Value, op: Op) -> Value {
        let [left, right] = [0, 1].map(|index| {
            let word = self.f.operand(value, index);
            if op == Op::AShr {
                let low = self.f.push(Op::SExtInReg(16), 32, &[word]);
                return [low, self.f.shift(op, word, 16)];
            }
            let high = self.f.shift(Op::LShr, word, 16);
            if op != Op::LShr {
                return [word, high];
            }
            let mask = self.f.constant(32, 0xffff);
            [self.f.binary(Op::And, word, mask), high]
        });
        let results = [0, 1].map(|half| self.f.binary(op, left[half], right[half]));
        let halves = results.map(|word| self.f.push(Op::Trunc, 16, &[word]));
        self.f.merge(&halves)
    }

    /// Widens or splits a scalar load. Before gfx12, one can only fetch a power of two of words.
    fn scalar_load(&mut self, value: Value, access: Access) -> Option<Value> {
        if self.target.since(Generation::Gfx12) || !matches!(access.bytes, 1 | 2 | 12) {
            return None;
        }
        let address = self.f.operand(value, 0);
        if access.bytes == 12 && access.align < 16 {
            return Some(self.split_load(address, access, 8));
        }
        let wider = Access {
            bytes: access.bytes.next_power_of_two().max(4),
            extension: None,
            ..access
        };
        let loaded = self.f.push(Op::Load(wider), wider.bits(), &[address]);
        Some(match access.extension {
            Some(Extension::Sign) => self.f.push(Op::SExtInReg(access.bits()), 32, &[loaded]),
            Some(Extension::Zero) => {
                let mask = self.f.constant(32, (1 << access.bits()) - 1);
                self.f.binary(Op::And, loaded, mask)
            }
            None => self.f.resize(Op::AnyExt, loaded, self.f[value].bits),
        })
    }

    fn split_load(&mut self, address: Value, access: Access, step: u16) -> Value {
        let pieces: Values = (0..access.bytes)
            .step_by(step.into())
            .map(|offset| {
                let part = access.part(offset, step.min(access.bytes - offset));
                let address = self.f.offset_address(address, offset.into());
                self.f.push(Op::Load(part), part.bits(), &[address])
            })
            .collect();
        self.f.merge(&pieces)
    }

    /// Splits a 64-bit multiply or bitwise operation into 32-bit ones. Scalar operands are not
    /// copied.
    fn in_halves(&mut self, value: Value, op: Op) -> Value {
        let [a, b] = [0, 1].map(|index| self.f.halves(self.f.operand(value, index)));
        if op != Op::Mul {
            let halves = [0, 1].map(|half| self.vector_binary(op, a[half], b[half]));
            return self.f.merge(&halves);
        }
        let mut high = self.vector_binary(Op::MulHigh(Extension::Zero), a[0], b[0]);
        for half in 0..2 {
            let cross = self.vector_binary(Op::Mul, a[half], b[1 - half]);
            high = self.vector_binary(Op::Add, high, cross);
        }
        let low = self.vector_binary(Op::Mul, a[0], b[0]);
        self.f.merge(&[low, high])
    }

    fn extended_product(&mut self, value: Value, extension: Extension) -> Value {
        self.assign(value, Bank::Vector);
        let [a, b] =
            [0, 1].map(|index| self.f.push(Op::Trunc, 32, &[self.f.operand(value, index)]));
        let zero = self.vector_constant(64, 0);
        self.f
            .push_with_carry(Op::Mad(extension), 64, &[a, b, zero])
    }

    fn extend_word(&mut self, op: Op, low: Value) -> Value {
        let high = match op {
            Op::ZExt => self.vector_constant(32, 0),
            Op::SExt => {
                let amount = self.vector_constant(32, 31);
                self.f.binary(Op::AShr, low, amount)
            }
            _ => self.push_in(Bank::Vector, Op::Undef, 32, &[]),
        };
        self.f.merge(&[low, high])
    }

    /// Extends the lowest `width` bits of a pair of words. `in_word` does so within one word.
    fn extend_field(
        &mut self,
        extension: Extension,
        [low, high]: [Value; 2],
        width: u32,
        in_word: impl FnOnce(&mut Function, Value, u32) -> Value,
    ) -> Value {
        if width > 32 {
            let high = in_word(self.f, high, width - 32);
            return self.f.merge(&[low, high]);
        }
        let low = if width == 32 {
            low
        } else {
            in_word(self.f, low, width)
        };
        self.extend_word(Op::extend(Some(extension)), low)
    }

    fn wide_bit_field(&mut self, value: Value, extension: Extension) -> Value {
        let (offset, width) = self.f.bit_field(value);
        let down = if extension == Extension::Sign {
            Op::AShr
        } else {
            Op::LShr
        };
        let shifted = self.f.shift(down, self.f.operand(value, 0), offset);
        let halves = self.f.halves(shifted);
        self.extend_field(extension, halves, width, |f, word, width| {
            f.push_bit_field(extension, word, 0, width)
        })
    }
}
