//! The generic operations.

use num_bigint::BigUint;

use super::{Extension, mask};
use crate::ir::BinaryOp;
use crate::mir::Reg;
use crate::target::Opcode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// What a physical register holds on entry.
    Input(Reg),
    /// Leaves its operand in a physical register.
    Output(Reg),
    /// Ends the function with this instruction.
    End(Opcode),
    Constant(u64),
    /// A constant of 2^64 or more. [`super::Function::number`] gives its value.
    WideConstant(u32),
    Undef,
    /// The operand in another bank.
    Copy,
    /// The first lane of a vector register, as a scalar.
    ReadFirstLane,

    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    /// The amount of a shift may have any width.
    Shl,
    LShr,
    AShr,
    /// An index times a stride: a multiply that the IR does not spell out.
    Scale,
    /// An address plus a number of bytes.
    PtrAdd,
    /// The same operation on both 16-bit halves.
    Packed(BinaryOp),
    /// `[high, low, amount]`: the low 32 bits of the pair, shifted right by `amount` modulo 32.
    FunnelRight,
    /// `[source, offset, width]`, the last two constant: a field of bits, extended.
    BitField(Extension),
    /// `[mask, if set, if clear]`.
    Select,

    /// `[left, right]` or `[left, right, carry in]`, on 32 bits. Has a carry.
    AddCarry,
    /// As [`Op::AddCarry`], with borrows.
    SubBorrow,
    /// `[left, right, addend]`: 32 by 32 bits, plus 64. Has a carry.
    Mad(Extension),
    /// The carry out of its operand.
    Carry,
    /// The upper half of a product of 32 by 32 bits.
    MulHigh(Extension),
    /// The product, in 32 or 64 bits, of the low 24 bits of two 32-bit values.
    Mul24(Extension),
    /// A 64-bit product whose operands are known to be extended 32-bit values.
    MulExtended(Extension),
    /// A vector instruction, already chosen, whose operands are its sources.
    Machine(Opcode),

    /// Widens with unspecified bits.
    AnyExt,
    ZExt,
    SExt,
    Trunc,
    /// Extends the sign of this many low bits over the rest.
    SExtInReg(u32),
    /// The operand, which is known to be an extended value of this many bits.
    Assert(Extension, u32),
    /// The concatenation of the operands, the lowest first.
    Merge,
    /// The bits of the operand from this position on.
    Extract(u32),

    /// `[address]`.
    Load(Access),
    /// `[value, address]`.
    Store(Access),
}

/// What a load or a store touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub bytes: u16,
    pub align: u16,
    /// The width of an element, or of the whole if it is no vector.
    pub lane_bits: u16,
    /// How a load fills a result that is wider than the memory, if it matters.
    pub extension: Option<Extension>,
    /// Nothing changes this memory while the function runs.
    pub invariant: bool,
    /// Nothing has changed this memory yet, so the scalar cache may serve it.
    pub unwritten: bool,
    /// The address derives from a `noalias` parameter.
    pub noalias: bool,
    /// The pointer is flat, so the memory may also be local or private.
    pub flat: bool,
    /// Each `getelementptr` on the way to the address is `inbounds`.
    pub in_bounds: bool,
}

impl Access {
    pub fn bits(self) -> u32 {
        8 * u32::from(self.bytes)
    }

    /// The `bytes` bytes that start `offset` bytes into this access.
    #[must_use]
    pub fn part(self, offset: u16, bytes: u16) -> Access {
        let align = 1 << (self.align | offset).trailing_zeros();
        Access {
            bytes,
            align,
            ..self
        }
    }
}

impl From<BinaryOp> for Op {
    fn from(op: BinaryOp) -> Op {
        match op {
            BinaryOp::Add => Op::Add,
            BinaryOp::Sub => Op::Sub,
            BinaryOp::Mul => Op::Mul,
            BinaryOp::And => Op::And,
            BinaryOp::Or => Op::Or,
            BinaryOp::Xor => Op::Xor,
            BinaryOp::Shl => Op::Shl,
            BinaryOp::LShr => Op::LShr,
            BinaryOp::AShr => Op::AShr,
        }
    }
}

impl Op {
    /// The cast that extends in this way.
    pub fn extend(extension: Option<Extension>) -> Op {
        match extension {
            None => Op::AnyExt,
            Some(Extension::Zero) => Op::ZExt,
            Some(Extension::Sign) => Op::SExt,
        }
    }

    /// Whether it must run even if nothing reads its result.
    pub fn has_effect(self) -> bool {
        matches!(self, Op::Output(_) | Op::End(_) | Op::Store(_))
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Op::Constant(_) | Op::WideConstant(_))
    }

    pub fn is_extension(self) -> bool {
        matches!(self, Op::AnyExt | Op::ZExt | Op::SExt)
    }

    pub fn is_logic(self) -> bool {
        matches!(self, Op::And | Op::Or | Op::Xor)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::LShr | Op::AShr)
    }

    /// Whether the low bits of the result depend only on the low bits of the operands.
    pub fn can_narrow(self) -> bool {
        self.is_logic() || matches!(self, Op::Add | Op::Sub | Op::Mul)
    }

    /// Whether the first two operands may change places.
    pub fn commutes(self) -> bool {
        match self {
            Op::Add | Op::Mul | Op::Mul24(_) | Op::MulHigh(_) => true,
            Op::Packed(op) => Op::from(op).commutes(),
            _ => self.is_logic(),
        }
    }

    /// The extension that keeps the result right when the first operand is widened.
    pub fn widening(self) -> Op {
        match self {
            Op::LShr => Op::ZExt,
            Op::AShr => Op::SExt,
            _ => Op::AnyExt,
        }
    }

    /// The result of a binary operation on constants, in `bits` bits.
    pub fn evaluate(self, bits: u32, left: &BigUint, right: &BigUint) -> Option<BigUint> {
        let amount = || u32::try_from(right).ok().filter(|&amount| amount < bits);
        let exact = match self {
            Op::Add | Op::PtrAdd => left + right,
            Op::Sub => left + (mask(bits) ^ right) + 1_u8,
            Op::Mul => left * right,
            Op::And => left & right,
            Op::Or => left | right,
            Op::Xor => left ^ right,
            Op::Shl => left << amount()?,
            Op::LShr => left >> amount()?,
            Op::AShr => replicate_sign(left, bits, 2 * bits) >> amount()?,
            _ => return None,
        };
        Some(exact & mask(bits))
    }
}

/// The lowest `from` bits of `number`, with the highest of them repeated up to `to` bits.
pub fn replicate_sign(number: &BigUint, from: u32, to: u32) -> BigUint {
    let low = number & mask(from);
    if low.bit(u64::from(from) - 1) {
        low | (mask(to) ^ mask(from))
    } else {
        low
    }
}
