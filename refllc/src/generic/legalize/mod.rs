//! Rebuilds a function with only the widths that the hardware has.
//!
//! A narrow or odd-sized operation runs at the next width up, and its result is a truncation. A
//! wide one runs in pieces, and its result is a merge. Each user undoes that with an extension or
//! an extraction, and `casts` cancels the two as they meet. So one forward pass leaves no value
//! of a width that no register has.
//!
//! In LLVM: `Legalizer`, with the rules of `AMDGPULegalizerInfo`.

mod casts;
mod memory;
mod multiply;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::op::replicate_sign;
use super::{Function, MAX_NODES, Op, Stage, Value, Values};
use crate::target::{Feature, Generation, Subtarget};

struct Legalizer<'a> {
    input: &'a Function,
    target: &'a Subtarget,
    out: Function,
    /// The constants, casts and masks made so far, which are made only once.
    shared: FxHashMap<(Op, u32, [Option<Value>; 2]), Value>,
}

/// Returns a legal copy of `input`. It stops early if the result grows too large, which
/// [`Function::check_size`] then reports.
pub fn legalize(input: &Function, target: &Subtarget) -> Function {
    let mut legalizer = Legalizer {
        input,
        target,
        out: Function::with_capacity(4 * input.order().len()),
        shared: FxHashMap::default(),
    };
    let mut results = vec![Value(0); input.value_count()];
    for &value in input.order() {
        let operands = input[value].operands.iter();
        let operands: Values = operands.map(|operand| results[operand.index()]).collect();
        results[value.index()] = legalizer.node(value, &operands);
        if legalizer.out.value_count() > MAX_NODES {
            break;
        }
    }
    legalizer.out.remove_dead();
    legalizer.out.stage = Stage::Legal;
    legalizer.out
}

/// Whether `op` on `bits` bits needs no legalising.
pub fn is_legal(op: Op, bits: u32, target: &Subtarget) -> bool {
    match (op, bits) {
        (_, 32) => true,
        (Op::SExtInReg(_) | Op::BitField(_), _) => bits == 64,
        (Op::Add | Op::Sub | Op::Mul, 64) => target.since(Generation::Gfx12),
        (_, 64) => true,
        (Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::LShr | Op::AShr, 16) => {
            target.since(Generation::Gfx8)
        }
        _ => bits == 16,
    }
}

impl Legalizer<'_> {
    fn node(&mut self, value: Value, operands: &[Value]) -> Value {
        let (op, bits) = (self.input[value].op, self.input[value].bits);
        match op {
            Op::Constant(_) | Op::WideConstant(_) => {
                let number = self.input.number(value).expect("is a constant");
                self.big_constant(bits, &number)
            }
            Op::Undef => self.undef(bits),
            Op::AnyExt | Op::ZExt | Op::SExt | Op::Trunc => self.resize(op, operands[0], bits),
            Op::SExtInReg(from) => self.sign_extend_in_place(operands[0], from),
            Op::Merge => self.merge(operands),
            Op::Extract(offset) => self.extract(operands[0], offset, bits),
            Op::Load(access) => self.load(access, bits, operands[0]),
            Op::Store(access) => self.store(access, operands[0], operands[1]),
            _ if op.is_shift() => self.shift(op, operands[0], operands[1]),
            _ if op.is_logic() => self.logic(op, operands[0], operands[1]),
            Op::Add | Op::Sub | Op::Mul => self.arithmetic(value, operands[0], operands[1]),
            Op::Mad(_) | Op::AddCarry | Op::SubBorrow => {
                self.out.push_with_carry(op, bits, operands)
            }
            Op::Carry => operands[0].carry(),
            _ => self.out.push(op, bits, operands),
        }
    }

    fn bits(&self, value: Value) -> u32 {
        self.out[value].bits
    }

    fn has_half_registers(&self) -> bool {
        self.target.has(Feature::RealTrue16)
    }

    /// The width at which `op` on `bits` bits runs.
    fn width_for(&self, op: Op, bits: u32) -> u32 {
        let fits_half = if op.is_logic() {
            bits == 16
        } else {
            bits <= 16
        };
        if fits_half && is_legal(op, 16, self.target) {
            16
        } else {
            bits.next_multiple_of(32)
        }
    }

    /// Adds a node with up to two operands, or returns an equal one that exists already.
    fn share(&mut self, op: Op, bits: u32, operands: &[Value]) -> Value {
        let key = (
            op,
            bits,
            [operands.first().copied(), operands.get(1).copied()],
        );
        *self
            .shared
            .entry(key)
            .or_insert_with(|| self.out.push(op, bits, operands))
    }

    /// A constant of a legal width.
    fn constant(&mut self, bits: u32, number: u64) -> Value {
        self.share(Op::Constant(number & (u64::MAX >> (64 - bits))), bits, &[])
    }

    fn big_constant(&mut self, bits: u32, number: &BigUint) -> Value {
        let width = self.width_for(Op::And, bits);
        // Whole bytes are likelier to be small negative numbers than large positive ones.
        let is_signed = bits < width && width <= 64 && bits.is_multiple_of(8);
        let signed = is_signed.then(|| replicate_sign(number, bits, width));
        let mut words = signed.as_ref().unwrap_or(number).iter_u64_digits();
        let pieces: Values = chunks(width, 64)
            .map(|(_, bits)| self.constant(bits, words.next().unwrap_or(0)))
            .collect();
        let whole = self.merge(&pieces);
        self.truncate(whole, bits)
    }

    fn undef(&mut self, bits: u32) -> Value {
        let whole = self.share(Op::Undef, self.width_for(Op::And, bits), &[]);
        self.truncate(whole, bits)
    }

    /// A legal binary operation, folded if its operands are constants.
    fn fold(&mut self, op: Op, left: Value, right: Value) -> Value {
        let bits = self.bits(left);
        let numbers = self.out.number(left).zip(self.out.number(right));
        match numbers.and_then(|(left, right)| op.evaluate(bits, &left, &right)) {
            Some(number) => self.big_constant(bits, &number),
            None => self.share(op, bits, &[left, right]),
        }
    }

    /// `value` in pieces of `step` bits and a remainder.
    fn split(&mut self, value: Value, step: u32) -> Values {
        chunks(self.bits(value), step)
            .map(|(offset, bits)| self.extract(value, offset, bits))
            .collect()
    }

    fn arithmetic(&mut self, original: Value, left: Value, right: Value) -> Value {
        let (op, bits) = (self.input[original].op, self.input[original].bits);
        let width = self.width_for(op, bits);
        let [left, right] = [left, right].map(|value| self.resize(Op::AnyExt, value, width));
        let result = match op {
            _ if is_legal(op, width, self.target) => self.out.binary(op, left, right),
            Op::Mul => self.multiply(original, left, right),
            Op::Add => self.carry_chain(Op::AddCarry, left, right),
            _ => self.carry_chain(Op::SubBorrow, left, right),
        };
        self.truncate(result, bits)
    }

    fn carry_chain(&mut self, op: Op, left: Value, right: Value) -> Value {
        let [left, right] = [left, right].map(|value| self.split(value, 32));
        let mut limbs = Values::new();
        for (a, b) in left.into_iter().zip(right) {
            limbs.push(match limbs.last() {
                None => self.out.push_with_carry(op, 32, &[a, b]),
                Some(below) => self.out.push_with_carry(op, 32, &[a, b, below.carry()]),
            });
        }
        self.merge(&limbs)
    }

    fn logic(&mut self, op: Op, left: Value, right: Value) -> Value {
        let bits = self.bits(left);
        let width = self.width_for(op, bits);
        let [left, right] = [left, right].map(|value| {
            let wide = self.resize(Op::AnyExt, value, width);
            self.split(wide, 64)
        });
        let pairs = left.into_iter().zip(right);
        let pieces: Values = pairs.map(|(a, b)| self.fold(op, a, b)).collect();
        let whole = self.merge(&pieces);
        self.truncate(whole, bits)
    }

    fn shift(&mut self, op: Op, value: Value, amount: Value) -> Value {
        let bits = self.bits(value);
        let width = self.width_for(op, bits);
        let amount = self.resize(Op::ZExt, amount, width.min(32));
        let result = if width <= 64 {
            let wide = self.resize(op.widening(), value, width);
            self.fold(op, wide, amount)
        } else {
            let amount = self.out.known(amount).ones.iter_u32_digits().next();
            let wide = self.resize(op.widening(), value, width.next_power_of_two());
            self.shift_halves(op, wide, amount.unwrap_or(0).min(bits - 1))
        };
        self.truncate(result, bits)
    }

    fn shift_by(&mut self, op: Op, value: Value, amount: u32) -> Value {
        if amount == 0 {
            return value;
        }
        let width = self.width_for(op, self.bits(value));
        let amount = self.constant(width.min(32), amount.into());
        self.shift(op, value, amount)
    }

    /// Shifts a wide value by a constant, as two halves. Bits leave the source half and enter the
    /// target half.
    fn shift_halves(&mut self, op: Op, value: Value, amount: u32) -> Value {
        let half = self.bits(value) / 2;
        let [low, high] = [0, half].map(|offset| self.extract(value, offset, half));
        let (inward, outward) = match op {
            Op::Shl => (Op::Shl, Op::LShr),
            _ => (Op::LShr, Op::Shl),
        };
        let (source, target) = if op == Op::Shl {
            (low, high)
        } else {
            (high, low)
        };
        let crosses = amount >= half;
        let new_source = |this: &mut Self| match op {
            _ if !crosses => this.shift_by(op, source, amount),
            Op::AShr => this.shift_by(op, source, half - 1),
            _ => this.big_constant(half, &BigUint::ZERO),
        };
        let new_target = |this: &mut Self| {
            if crosses {
                return this.shift_by(op, source, amount - half);
            }
            let kept = this.shift_by(inward, target, amount);
            let entering = this.shift_by(outward, source, half - amount);
            this.logic(Op::Or, kept, entering)
        };
        let halves = match (amount, op) {
            (0, _) => [low, high],
            (_, Op::Shl) => [new_source(self), new_target(self)],
            _ => [new_target(self), new_source(self)],
        };
        self.merge(&halves)
    }
}

/// The offset and the size of each piece of `total`, in pieces of `step` and a remainder.
fn chunks(total: u32, step: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..total.div_ceil(step)).map(move |index| (index * step, step.min(total - index * step)))
}
