//! Operations on single numbers of `bits` bits. `None` is poison.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};
use rlit_ir::{BinaryOp, CastOp, DivideOp, Flags, Intrinsic, Predicate};

use crate::bits::{field, low_u64, ones, signed, wrap};

fn read(number: &BigUint, bits: u32, is_signed: bool) -> BigInt {
    if is_signed {
        signed(number, bits)
    } else {
        number.clone().into()
    }
}

fn fits(number: &BigInt, bits: u32, is_signed: bool) -> bool {
    read(&wrap(number, bits), bits, is_signed) == *number
}

pub fn is_negative(number: &BigUint, bits: u32) -> bool {
    number.bit(u64::from(bits) - 1)
}

pub fn shift_amount(number: &BigUint, bits: u32) -> Option<u32> {
    u32::try_from(number).ok().filter(|&amount| amount < bits)
}

/// The result without wrapping, for operands that are read as signed or unsigned.
fn exact(
    op: BinaryOp,
    left: &BigUint,
    right: &BigUint,
    bits: u32,
    is_signed: bool,
) -> Option<BigInt> {
    let (a, b) = (read(left, bits, is_signed), read(right, bits, is_signed));
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << shift_amount(right, bits)?,
        BinaryOp::LShr | BinaryOp::AShr => a >> shift_amount(right, bits)?,
    })
}

fn overflows(op: BinaryOp, left: &BigUint, right: &BigUint, bits: u32, is_signed: bool) -> bool {
    exact(op, left, right, bits, is_signed).is_none_or(|result| !fits(&result, bits, is_signed))
}

pub fn binary(
    op: BinaryOp,
    flags: Flags,
    left: &BigUint,
    right: &BigUint,
    bits: u32,
) -> Option<BigUint> {
    let result = exact(op, left, right, bits, op == BinaryOp::AShr)?;
    let is_poison = flags.has(Flags::NUW) && !fits(&result, bits, false)
        || flags.has(Flags::NSW) && overflows(op, left, right, bits, true)
        || flags.has(Flags::EXACT) && left.trailing_zeros().is_some_and(|n| n < low_u64(right))
        || flags.has(Flags::DISJOINT) && left & right != BigUint::ZERO;
    (!is_poison).then(|| wrap(&result, bits))
}

/// The divisor must not be zero.
pub fn divide(
    op: DivideOp,
    flags: Flags,
    left: &BigUint,
    right: &BigUint,
    bits: u32,
) -> Option<BigUint> {
    let is_signed = matches!(op, DivideOp::SDiv | DivideOp::SRem);
    let (a, b) = (read(left, bits, is_signed), read(right, bits, is_signed));
    let result = match op {
        DivideOp::URem | DivideOp::SRem => a % b,
        _ if flags.has(Flags::EXACT) && &a % &b != BigInt::ZERO => return None,
        DivideOp::UDiv | DivideOp::SDiv => a / b,
    };
    Some(wrap(&result, bits))
}

fn order(left: &BigUint, right: &BigUint, bits: u32, is_signed: bool) -> Ordering {
    let key = |number| (!(is_signed && is_negative(number, bits)), number);
    key(left).cmp(&key(right))
}

pub fn compare(
    predicate: Predicate,
    flags: Flags,
    left: &BigUint,
    right: &BigUint,
    bits: u32,
) -> Option<BigUint> {
    if flags.has(Flags::SAMESIGN) && is_negative(left, bits) != is_negative(right, bits) {
        return None;
    }
    let holds = match order(left, right, bits, predicate.signed) {
        Ordering::Less => predicate.less,
        Ordering::Equal => predicate.equal,
        Ordering::Greater => predicate.greater,
    };
    Some(holds.into())
}

/// Extends or truncates a number of `from` bits.
pub fn resize(op: CastOp, flags: Flags, number: &BigUint, from: u32, to: u32) -> Option<BigUint> {
    let is_poison = flags.has(Flags::NNEG) && is_negative(number, from)
        || flags.has(Flags::NUW) && number.bits() > to.into()
        || flags.has(Flags::NSW) && !fits(&signed(number, from), to, true);
    (!is_poison).then(|| wrap(&read(number, from, op == CastOp::SExt), to))
}

/// An intrinsic that works lane by lane, on operands of `bits` bits. Those that it lacks are zero.
pub fn intrinsic(
    intrinsic: Intrinsic,
    [a, b, c]: [&BigUint; 3],
    bits: u32,
    result_bits: u32,
) -> Option<BigUint> {
    // For these three, the second operand says whether an edge case is poison.
    let is_edge = match intrinsic {
        Intrinsic::Abs => a.trailing_zeros() == Some(u64::from(bits) - 1),
        Intrinsic::LeadingZeros | Intrinsic::TrailingZeros => *a == BigUint::ZERO,
        _ => false,
    };
    if is_edge && *b != BigUint::ZERO {
        return None;
    }
    let reversed = |size: u32| {
        let fields = (0..bits / size).map(|n| field(a, n * size, size));
        fields.fold(BigUint::ZERO, |high, low| high << size | low)
    };
    Some(match intrinsic {
        Intrinsic::FunnelLeft => field(&(a << bits | b), bits - low_u64(&(c % bits)) as u32, bits),
        Intrinsic::FunnelRight => field(&(a << bits | b), low_u64(&(c % bits)) as u32, bits),
        Intrinsic::Min { signed } => {
            std::cmp::min_by(a, b, |a, b| order(a, b, bits, signed)).clone()
        }
        Intrinsic::Max { signed } => {
            std::cmp::max_by(a, b, |a, b| order(a, b, bits, signed)).clone()
        }
        Intrinsic::Abs => signed(a, bits).into_parts().1,
        Intrinsic::PopCount => a.count_ones().into(),
        Intrinsic::LeadingZeros => (u64::from(bits) - a.bits()).into(),
        Intrinsic::TrailingZeros => a.trailing_zeros().unwrap_or(bits.into()).into(),
        Intrinsic::ByteSwap => reversed(8),
        Intrinsic::BitReverse => reversed(1),
        Intrinsic::Saturating { op, signed } => {
            let highest = BigInt::from(ones(bits - u32::from(signed)));
            let lowest = if signed { !&highest } else { BigInt::ZERO };
            wrap(&exact(op, a, b, bits, signed)?.clamp(lowest, highest), bits)
        }
        Intrinsic::Overflows { op, signed } => overflows(op, a, b, bits, signed).into(),
        Intrinsic::ThreeWayCompare { signed } => {
            wrap(&(order(a, b, bits, signed) as i8).into(), result_bits)
        }
        Intrinsic::Multiply24 { signed, high } => {
            let product = exact(
                BinaryOp::Mul,
                &field(a, 0, 24),
                &field(b, 0, 24),
                24,
                signed,
            )?;
            wrap(&(product >> if high { 32 } else { 0 }), result_bits)
        }
        _ => return None,
    })
}
