//! The type rules of instructions, which every later stage relies on.

use super::{CONSTANT_SPACE, CastOp, Instruction, Intrinsic, Op, Type};
use crate::error::{Error, Result};

type Verdict = std::result::Result<(), String>;

/// Checks `instruction`, whose operands are in `body`.
pub fn verify(instruction: &Instruction, body: &[Instruction], is_wide: bool) -> Result<()> {
    let operand = |n: usize| &body[instruction.operands[n].index()];
    let ty = instruction.ty;
    let verdict = match instruction.op {
        Op::Argument | Op::Constant(_) | Op::Undef | Op::ConstantVector => Ok(()),
        Op::Phi(_) | Op::Freeze | Op::Alloca { .. } => Ok(()),
        Op::Binary(_) | Op::Divide(_) => require(ty.is_integral(), || {
            format!("expected integer operands, found '{ty}'")
        }),
        Op::Compare(_) => require(!operand(0).ty.is_float(), || {
            format!("expected integers or pointers, found '{}'", operand(0).ty)
        }),
        Op::Select => require(
            [Type::Int(1), ty.with_lane_bits(1)].contains(&operand(0).ty),
            || format!("'{}' is no condition for '{ty}'", operand(0).ty),
        ),
        Op::Cast(op) => cast(op, operand(0).ty, ty),
        Op::ExtractElement => lane(operand(0).ty, ty, operand(1), is_wide),
        Op::InsertElement => lane(ty, operand(1).ty, operand(2), is_wide),
        Op::Shuffle => require(
            operand(0).ty == operand(1).ty && operand(2).ty == Type::vector(ty.lanes(), 32),
            || "expected two vectors of one type and a vector of 'i32'".into(),
        ),
        Op::Offset { .. } => offset(ty, operand(0).ty, operand(1).ty, is_wide),
        Op::Load(_) => pointer(operand(0).ty),
        Op::Store(_) => pointer(operand(1).ty).and_then(|()| writable(operand(1).ty)),
        Op::Call(intrinsic) => {
            let arguments: Vec<Type> = (0..instruction.operands.len())
                .map(|n| operand(n).ty)
                .collect();
            require(has_signature(intrinsic, ty, &arguments), || {
                "the types of this call do not fit the intrinsic".into()
            })
        }
    };
    verdict.map_err(|message| Error::new(instruction.location, message))
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(message()) }
}

fn cast(op: CastOp, from: Type, to: Type) -> Verdict {
    let same_shape = from.with_lane_bits(1) == to.with_lane_bits(1);
    let integral = same_shape && from.is_integral() && to.is_integral();
    let (from_pointer, to_pointer) = (from.space().is_some(), to.space().is_some());
    let (verb, valid) = match op {
        CastOp::ZExt | CastOp::SExt => ("extend", integral && from.bits() < to.bits()),
        CastOp::Trunc => ("truncate", integral && from.bits() > to.bits()),
        CastOp::Bitcast => (
            "bitcast",
            from.space() == to.space() && from.bits() == to.bits(),
        ),
        CastOp::PtrToInt => ("convert", same_shape && from_pointer && to.is_integral()),
        CastOp::IntToPtr => ("convert", same_shape && from.is_integral() && to_pointer),
        CastOp::AddrSpace => ("convert", same_shape && from_pointer && to_pointer),
    };
    require(valid, || format!("cannot {verb} '{from}' to '{to}'"))
}

fn lane(vector: Type, element: Type, position: &Instruction, is_wide: bool) -> Verdict {
    let Type::Vector { lanes, .. } = vector else {
        return Err(format!("expected a vector, found '{vector}'"));
    };
    require(element == vector.lane_type(), || {
        format!("'{element}' is not the element type of '{vector}'")
    })?;
    index(position.ty)?;
    if is_wide {
        return Ok(());
    }
    let Op::Constant(number) = &position.op else {
        return Err("an element index that is not a constant is not supported".into());
    };
    require(*number < lanes.into(), || {
        format!("'{vector}' has no element {number}")
    })
}

fn offset(result: Type, base: Type, count: Type, is_wide: bool) -> Verdict {
    pointer(base.lane_type())?;
    index(if is_wide { count.lane_type() } else { count })?;
    require(
        !count.is_vector() || count.lanes() == result.lanes(),
        || format!("'{count}' is no index for '{base}'"),
    )
}

fn index(ty: Type) -> Verdict {
    require(matches!(ty, Type::Int(_)), || {
        format!("expected an integer index, found '{ty}'")
    })
}

fn pointer(ty: Type) -> Verdict {
    require(matches!(ty, Type::Pointer { .. }), || {
        format!("expected a pointer, found '{ty}'")
    })
}

fn writable(ty: Type) -> Verdict {
    require(
        ty != Type::Pointer {
            space: CONSTANT_SPACE,
        },
        || format!("cannot store through '{ty}'"),
    )
}

fn has_signature(intrinsic: Intrinsic, result: Type, arguments: &[Type]) -> bool {
    use Intrinsic::*;
    const BIT: Type = Type::Int(1);
    const WORD: Type = Type::Int(32);
    let takes = |types: &[Type]| result.is_integral() && arguments == types;
    match (intrinsic, arguments) {
        (FunnelLeft | FunnelRight, _) => takes(&[result; 3]),
        (Min { .. } | Max { .. } | Saturating { .. }, _) => takes(&[result; 2]),
        (Abs | LeadingZeros | TrailingZeros, _) => takes(&[result, BIT]),
        (PopCount | BitReverse, _) => takes(&[result]),
        (ByteSwap, _) => takes(&[result]) && result.lane_bits().is_multiple_of(16),
        (Overflows { .. } | ThreeWayCompare { .. }, &[left, _]) => {
            takes(&[left; 2]) && left.with_lane_bits(result.lane_bits()) == result
        }
        (Reduce(_), &[vector]) => result.is_integral() && vector.lane_type() == result,
        (PointerMask, _) => arguments == [result, result.with_lane_bits(result.lane_bits())],
        (Identity, &[first, ..]) => first == result,
        (Assume, _) => arguments == [BIT],
        (Copy, [Type::Pointer { .. }, Type::Pointer { .. }, Type::Int(_), _])
        | (Fill, [Type::Pointer { .. }, Type::Int(8), Type::Int(_), _]) => result == Type::Void,
        (WorkitemId(_) | WorkgroupId(_), []) => result == WORD,
        (Multiply24 { .. }, [WORD, WORD]) => matches!(result, Type::Int(32 | 64)),
        _ => false,
    }
}
