//! The type rules of instructions, which every later stage relies on.

use super::{CONSTANT_SPACE, CastOp, Instruction, Intrinsic, Op, Type};
use crate::error::{Error, Result};

type Verdict = std::result::Result<(), String>;

/// Checks `instruction`, whose operands are in `body`.
pub fn verify(instruction: &Instruction, body: &[Instruction]) -> Result<()> {
    let operand = |n: usize| &body[instruction.operands[n].index()];
    let ty = instruction.ty;
    let verdict = match instruction.op {
        Op::Argument | Op::Constant(_) | Op::Undef | Op::ConstantVector => Ok(()),
        Op::Binary(_) => require(ty.is_integral(), || {
            format!("expected integer operands, found '{ty}'")
        }),
        Op::Cast(op) => cast(op, operand(0).ty, ty),
        Op::ExtractElement => lane(operand(0).ty, ty, operand(1)),
        Op::InsertElement => lane(ty, operand(1).ty, operand(2)),
        Op::Offset { .. } => pointer(ty).and_then(|()| index(operand(1).ty)),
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
    let integral = from.is_integral() && to.is_integral();
    let same_shape = integral && from.with_lane_bits(1) == to.with_lane_bits(1);
    let (verb, valid) = match op {
        CastOp::ZExt | CastOp::SExt => ("extend", same_shape && from.bits() < to.bits()),
        CastOp::Trunc => ("truncate", same_shape && from.bits() > to.bits()),
        CastOp::Bitcast => (
            "bitcast",
            from == to || integral && from.bits() == to.bits(),
        ),
    };
    require(valid, || format!("cannot {verb} '{from}' to '{to}'"))
}

fn lane(vector: Type, element: Type, position: &Instruction) -> Verdict {
    let Type::Vector { lanes, bits } = vector else {
        return Err(format!("expected a vector, found '{vector}'"));
    };
    require(element == Type::Int(bits), || {
        format!("'{element}' is not the element type of '{vector}'")
    })?;
    index(position.ty)?;
    let Op::Constant(number) = &position.op else {
        return Err("an element index that is not a constant is not supported".into());
    };
    require(*number < lanes.into(), || {
        format!("'{vector}' has no element {number}")
    })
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
    match intrinsic {
        Intrinsic::FunnelLeft | Intrinsic::FunnelRight => {
            result.is_integral() && arguments == [result; 3]
        }
        Intrinsic::WorkitemIdX => result == Type::Int(32) && arguments.is_empty(),
    }
}
