//! Known bits and sign bits: what can be proved about a value from the nodes that compute it.
//!
//! Both analyses look back a fixed number of nodes, and ignore the same operations as LLVM's do.
//! Knowing more would be sound, but would change the generated code.

use num_bigint::BigUint;

use super::op::replicate_sign;
use super::{Extension, Function, Op, Stage, Value, mask};

const MAX_DEPTH: u32 = 6;

/// The bits of a value that are certainly 0 and those that are certainly 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Known {
    pub bits: u32,
    pub zeros: BigUint,
    pub ones: BigUint,
}

impl Known {
    fn nothing(bits: u32) -> Known {
        Known::new(bits, BigUint::ZERO, BigUint::ZERO)
    }

    fn new(bits: u32, zeros: BigUint, ones: BigUint) -> Known {
        Known { bits, zeros, ones }
    }

    fn exactly(bits: u32, number: BigUint) -> Known {
        Known::new(bits, mask(bits) ^ &number, number)
    }

    /// The largest number that the value can be.
    pub fn max(&self) -> BigUint {
        mask(self.bits) ^ &self.zeros
    }

    /// How many low bits hold the value, read as unsigned.
    pub fn active_bits(&self) -> u32 {
        self.max().bits() as u32
    }

    pub fn is_zero(&self) -> bool {
        self.zeros.count_ones() == u64::from(self.bits)
    }

    fn sign_bits(&self) -> u32 {
        let run = |set: &BigUint| self.bits - (mask(self.bits) ^ set).bits() as u32;
        run(&self.zeros).max(run(&self.ones)).max(1)
    }

    /// Applies `movement` to both the known zeros and the known ones.
    fn map(self, bits: u32, movement: impl Fn(BigUint) -> BigUint) -> Known {
        let all = mask(bits);
        Known::new(
            bits,
            movement(self.zeros) & &all,
            movement(self.ones) & &all,
        )
    }

    /// The `bits` bits from `offset` on. Any past the end are unknown.
    fn field(self, offset: u32, bits: u32) -> Known {
        self.map(bits, |set| set >> offset)
    }

    fn extend(mut self, extension: Extension, bits: u32) -> Known {
        let from = self.bits;
        match extension {
            Extension::Sign => self.map(bits, |set| replicate_sign(&set, from, bits)),
            Extension::Zero => {
                self.zeros |= mask(bits) ^ mask(from);
                Known { bits, ..self }
            }
        }
    }

    fn not(self) -> Known {
        Known::new(self.bits, self.ones, self.zeros)
    }

    /// The known bits of a sum. A bit is known where both operands' are, and the least and the
    /// greatest possible sums carry the same into it.
    fn add(self, other: Known, carry: Known) -> Known {
        let least = &self.ones + &other.ones + &carry.ones;
        let greatest = self.max() + other.max() + carry.max();
        let unsettled = (self.max() ^ self.ones) | (other.max() ^ other.ones) | (greatest ^ &least);
        let settled = mask(self.bits) ^ (unsettled & mask(self.bits));
        let ones = least & &settled;
        Known::new(self.bits, settled ^ &ones, ones)
    }

    fn multiply(self, other: Known) -> Known {
        let active = ((self.max() * other.max()).bits() as u32).min(self.bits);
        let trailing = self.zeros.trailing_ones() + other.zeros.trailing_ones();
        let zeros = mask(active.min(trailing as u32));
        Known::new(active, zeros, BigUint::ZERO).extend(Extension::Zero, self.bits)
    }

    fn shift_left(self, amount: u32) -> Known {
        let bits = self.bits;
        let mut shifted = self.map(bits, |set| set << amount);
        shifted.zeros |= mask(amount);
        shifted
    }
}

impl Function {
    pub fn known(&self, value: Value) -> Known {
        self.known_within(value, MAX_DEPTH)
    }

    /// How many of the highest bits are certainly all the same: at least 1.
    pub fn sign_bits(&self, value: Value) -> u32 {
        self.sign_bits_within(value, MAX_DEPTH)
    }

    /// Whether `value` is certainly the extension of its lowest `bits` bits.
    pub fn fits(&self, value: Value, extension: Extension, bits: u32) -> bool {
        match extension {
            Extension::Zero => self.known(value).active_bits() <= bits,
            Extension::Sign => self[value].bits - self.sign_bits(value) < bits,
        }
    }

    fn known_within(&self, value: Value, depth: u32) -> Known {
        use Extension::{Sign, Zero};
        let value = self.behind_copies(value);
        let (op, bits) = (self[value].op, self[value].bits);
        if let Some(number) = self.number(value) {
            return Known::exactly(bits, number);
        }
        if depth == 0 {
            return Known::nothing(bits);
        }
        let operand = |index| self.known_within(self.operand(value, index), depth - 1);
        let carry = |bit: u8| Known::exactly(1, bit.into());
        match op {
            Op::And | Op::Or | Op::Xor => logic(op, operand(0), operand(1)),
            Op::AddCarry if self[value].operands.len() == 3 => {
                operand(0).add(operand(1), operand(2))
            }
            Op::Add | Op::PtrAdd | Op::AddCarry => operand(0).add(operand(1), carry(0)),
            Op::Sub => operand(0).add(operand(1).not(), carry(1)),
            Op::Mul => operand(0).multiply(operand(1)),
            Op::Shl | Op::LShr | Op::AShr => {
                let amount = self.as_shift(value, op).map(|(_, amount)| amount);
                shift(op, operand(0), amount)
            }
            Op::AnyExt | Op::Trunc => operand(0).field(0, bits),
            Op::Extract(offset) => operand(0).field(offset, bits),
            Op::ZExt => operand(0).extend(Zero, bits),
            Op::SExt => operand(0).extend(Sign, bits),
            Op::SExtInReg(from) => operand(0).field(0, from).extend(Sign, bits),
            Op::Assert(extension, from) => operand(0).field(0, from).extend(extension, bits),
            Op::BitField(extension) => {
                let (offset, width) = self.bit_field(value);
                operand(0).field(offset, width).extend(extension, bits)
            }
            Op::Load(access) if access.extension == Some(Zero) => {
                Known::nothing(access.bits()).extend(Zero, bits)
            }
            Op::Merge => {
                // Merges of many pieces, one behind another, would take too long in full.
                let depth = if self[value].operands.len() > 4 {
                    depth.min(2)
                } else {
                    depth
                };
                let mut whole = Known::nothing(bits);
                for (start, piece) in self.pieces(value) {
                    let piece = self.known_within(piece, depth - 1);
                    whole.zeros |= piece.zeros << start;
                    whole.ones |= piece.ones << start;
                }
                whole
            }
            _ => Known::nothing(bits),
        }
    }

    fn sign_bits_within(&self, value: Value, depth: u32) -> u32 {
        let value = self.behind_copies(value);
        let (op, bits) = (self[value].op, self[value].bits);
        let from_bits = self.known_within(value, depth).sign_bits();
        if depth == 0 {
            return from_bits;
        }
        let operand = |index| self.sign_bits_within(self.operand(value, index), depth - 1);
        let amount = || self.as_shift(value, op).map(|(_, amount)| amount);
        let repeated = match op {
            Op::SExt | Op::Trunc => {
                (operand(0) + bits).saturating_sub(self[self.operand(value, 0)].bits)
            }
            Op::SExtInReg(from) | Op::Assert(Extension::Sign, from) => {
                operand(0).max(bits - from + 1)
            }
            Op::Load(access) if access.extension == Some(Extension::Sign) => {
                bits - access.bits() + 1
            }
            Op::And | Op::Or | Op::Xor => operand(0).min(operand(1)),
            Op::Add | Op::Sub => operand(0).min(operand(1)) - 1,
            Op::AShr => (operand(0) + amount().unwrap_or(0)).min(bits),
            Op::Shl => operand(0).saturating_sub(amount().unwrap_or(bits)),
            // Only LLVM's analysis of the IR has this rule.
            Op::Mul if self.stage == Stage::Translated => {
                (operand(0) + operand(1)).saturating_sub(bits + 1)
            }
            _ => 1,
        };
        repeated.max(from_bits)
    }

    /// The offset and the width of an [`Op::BitField`].
    pub fn bit_field(&self, value: Value) -> (u32, u32) {
        let constant = |index| self.small(self.operand(value, index)).expect("is constant") as u32;
        (constant(1), constant(2))
    }
}

fn logic(op: Op, a: Known, b: Known) -> Known {
    match op {
        Op::And => Known::new(a.bits, a.zeros | b.zeros, a.ones & b.ones),
        Op::Or => Known::new(a.bits, a.zeros & b.zeros, a.ones | b.ones),
        _ => Known::new(
            a.bits,
            (&a.zeros & &b.zeros) | (&a.ones & &b.ones),
            (a.zeros & b.ones) | (a.ones & b.zeros),
        ),
    }
}

fn shift(op: Op, source: Known, amount: Option<u32>) -> Known {
    let bits = source.bits;
    match (op, amount) {
        (Op::Shl, Some(amount)) => source.shift_left(amount),
        (Op::Shl, None) => Known::nothing(bits).shift_left(source.zeros.trailing_ones() as u32),
        (Op::LShr, Some(amount)) => source
            .field(amount, bits - amount)
            .extend(Extension::Zero, bits),
        (_, Some(amount)) => source
            .field(amount, bits - amount)
            .extend(Extension::Sign, bits),
        // A shift to the right keeps the leading zeros.
        (_, None) => Known::nothing(source.active_bits()).extend(Extension::Zero, bits),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::mir::Reg;

    /// A function under construction, with the number that each of its values is in one run.
    #[derive(Default)]
    struct Run {
        f: Function,
        values: Vec<(Value, BigUint)>,
    }

    impl Run {
        /// Adds an operation on the latest value, chosen by `kind` and varied by `choice`.
        fn step(&mut self, kind: usize, choice: u64) {
            const BINARY: [Op; 6] = [Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor];
            const SHIFTS: [Op; 3] = [Op::Shl, Op::LShr, Op::AShr];
            let f = &mut self.f;
            let (last, number) = self.values[self.values.len() - 1].clone();
            let bits = f[last].bits;
            let (position, wider) = (choice as u32 % bits, bits + 1 + choice as u32 % 40);
            let alike: Vec<_> = self
                .values
                .iter()
                .filter(|other| f[other.0].bits == bits)
                .collect();
            let constant = BigUint::from(choice >> position.min(63)) & mask(bits);
            let (op, other, other_number) = match kind {
                0..6 => {
                    let (other, number) = alike[choice as usize % alike.len()].clone();
                    (BINARY[kind], other, number)
                }
                6..12 => (BINARY[kind - 6], f.big_constant(bits, &constant), constant),
                12..15 => (
                    SHIFTS[kind - 12],
                    f.constant(32, position.into()),
                    position.into(),
                ),
                _ => {
                    let (op, bits, number) = match kind {
                        15 => (Op::ZExt, wider, number),
                        16 => (Op::SExt, wider, replicate_sign(&number, bits, wider)),
                        17 => (Op::Extract(position), bits - position, number >> position),
                        _ => (
                            Op::SExtInReg(position + 1),
                            bits,
                            replicate_sign(&number, position + 1, bits),
                        ),
                    };
                    return self.values.push((f.push(op, bits, &[last]), number));
                }
            };
            let result = op.evaluate(bits, &number, &other_number).unwrap();
            self.values.push((f.binary(op, last, other), result));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_known_is_true(
            input: u32,
            steps in prop::collection::vec((0..19_usize, any::<u64>()), 1..12),
        ) {
            let mut run = Run::default();
            run.values.push((run.f.push(Op::Input(Reg::SCC), 32, &[]), input.into()));
            steps.into_iter().for_each(|(kind, choice)| run.step(kind, choice));
            for (value, number) in run.values {
                let (known, actual) = (run.f.known(value), Known::exactly(run.f[value].bits, number));
                prop_assert_eq!(&known.zeros & &actual.zeros, known.zeros);
                prop_assert_eq!(&known.ones & &actual.ones, known.ones);
                prop_assert!(run.f.sign_bits(value) <= actual.sign_bits());
            }
        }
    }

    #[test]
    fn a_product_of_extended_values_is_known_to_be_short() {
        let mut f = Function::default();
        let input = f.push(Op::Input(Reg::SCC), 8, &[]);
        let [unsigned, signed] = [Op::ZExt, Op::SExt].map(|extend| {
            let wide = f.push(extend, 128, &[input]);
            f.binary(Op::Mul, wide, wide)
        });
        assert_eq!(f.known(unsigned).active_bits(), 16);
        assert_eq!(f.sign_bits(signed), 128 - 15);
    }
}
