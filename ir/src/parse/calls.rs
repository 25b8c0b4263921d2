//! Calls of intrinsics. No other call is supported.

use smallvec::smallvec;

use super::block::Body;
use super::lexer::{Kind, Token};
use crate::BinaryOp::{Add, And, Mul, Or, Shl, Sub, Xor};
use crate::Intrinsic::{self, *};
use crate::error::Result;
use crate::{Op, Operands, Reduction, Type};

/// Names without `llvm.`, and without the suffixes that spell overloaded types.
const INTRINSICS: &[(&str, Intrinsic)] = &[
    ("fshl", FunnelLeft),
    ("fshr", FunnelRight),
    ("amdgcn.workitem.id.x", WorkitemId(0)),
];

#[rustfmt::skip]
const WIDE_INTRINSICS: &[(&str, Intrinsic)] = &[
    ("smin", Min { signed: true }),
    ("umin", Min { signed: false }),
    ("smax", Max { signed: true }),
    ("umax", Max { signed: false }),
    ("abs", Abs),
    ("ctpop", PopCount),
    ("ctlz", LeadingZeros),
    ("cttz", TrailingZeros),
    ("bswap", ByteSwap),
    ("bitreverse", BitReverse),
    ("sadd.sat", Saturating { op: Add, signed: true }),
    ("uadd.sat", Saturating { op: Add, signed: false }),
    ("ssub.sat", Saturating { op: Sub, signed: true }),
    ("usub.sat", Saturating { op: Sub, signed: false }),
    ("sshl.sat", Saturating { op: Shl, signed: true }),
    ("ushl.sat", Saturating { op: Shl, signed: false }),
    ("sadd.with.overflow", Overflows { op: Add, signed: true }),
    ("uadd.with.overflow", Overflows { op: Add, signed: false }),
    ("ssub.with.overflow", Overflows { op: Sub, signed: true }),
    ("usub.with.overflow", Overflows { op: Sub, signed: false }),
    ("smul.with.overflow", Overflows { op: Mul, signed: true }),
    ("umul.with.overflow", Overflows { op: Mul, signed: false }),
    ("scmp", ThreeWayCompare { signed: true }),
    ("ucmp", ThreeWayCompare { signed: false }),
    ("vector.reduce.add", Reduce(Reduction::Binary(Add))),
    ("vector.reduce.mul", Reduce(Reduction::Binary(Mul))),
    ("vector.reduce.and", Reduce(Reduction::Binary(And))),
    ("vector.reduce.or", Reduce(Reduction::Binary(Or))),
    ("vector.reduce.xor", Reduce(Reduction::Binary(Xor))),
    ("vector.reduce.smin", Reduce(Reduction::Min { signed: true })),
    ("vector.reduce.umin", Reduce(Reduction::Min { signed: false })),
    ("vector.reduce.smax", Reduce(Reduction::Max { signed: true })),
    ("vector.reduce.umax", Reduce(Reduction::Max { signed: false })),
    ("ptrmask", PointerMask),
    ("expect", Identity),
    ("assume", Assume),
    ("memcpy", Copy),
    ("memmove", Copy),
    ("memset", Fill),
    ("amdgcn.workitem.id.y", WorkitemId(1)),
    ("amdgcn.workitem.id.z", WorkitemId(2)),
    ("amdgcn.workgroup.id.x", WorkgroupId(0)),
    ("amdgcn.workgroup.id.y", WorkgroupId(1)),
    ("amdgcn.workgroup.id.z", WorkgroupId(2)),
    ("amdgcn.readfirstlane", Identity),
    ("amdgcn.mul.i24", Multiply24 { signed: true, high: false }),
    ("amdgcn.mul.u24", Multiply24 { signed: false, high: false }),
    ("amdgcn.mulhi.i24", Multiply24 { signed: true, high: true }),
    ("amdgcn.mulhi.u24", Multiply24 { signed: false, high: true }),
];

/// Intrinsics that the wide subset passes over.
const WITHOUT_EFFECT: &[&str] = &["dbg", "donothing", "lifetime"];

/// Whether `callee` is the intrinsic `name`, for any types.
fn is_intrinsic(callee: Token<'_>, name: &str) -> bool {
    let rest = callee.text.strip_prefix(b"llvm.");
    let rest = rest.and_then(|rest| rest.strip_prefix(name.as_bytes()));
    matches!(rest, Some([] | [b'.', ..]))
}

/// What kind of call of `callee` is being refused.
fn construct(callee: Token<'_>) -> &'static str {
    let name = callee.string();
    let is_float = |part: &str| {
        ["f16", "f32", "f64", "half", "float", "double"]
            .iter()
            .any(|ty| part.ends_with(ty))
    };
    if callee.is("asm") {
        "inline assembly"
    } else if !name.starts_with("llvm.") {
        "call"
    } else if is_intrinsic(callee, "amdgcn") {
        "target intrinsic"
    } else if name.split('.').any(is_float) {
        "floating-point IR"
    } else {
        "other intrinsic"
    }
}

impl<'a> Body<'a, '_> {
    pub fn call(&mut self) -> Result<Option<Operands>> {
        // The callee says more about why a call is refused than its types do.
        let first = self.lexer.ahead;
        let callee = self.skip_to_callee()?;
        let is_wide = self.lexer.is_wide();
        if is_wide && WITHOUT_EFFECT.iter().any(|name| is_intrinsic(callee, name)) {
            self.lexer.take()?;
            self.lexer.skip_group()?;
            return self.lexer.function_attributes().map(|_| None);
        }
        let mut rows = INTRINSICS
            .iter()
            .chain(if is_wide { WIDE_INTRINSICS } else { &[] });
        let Some(&(_, intrinsic)) = rows.find(|row| is_intrinsic(callee, row.0)) else {
            return Err(callee.unsupported("a call to").about(construct(callee)));
        };
        self.lexer.rewind(first);
        let result = self.lexer.result()?;
        self.lexer
            .expect_kind(Kind::Global, "the name of an intrinsic")?;
        let operands = self.arguments()?;
        let leaves: Operands = match (intrinsic, &result.shape.leaves()[..]) {
            (Overflows { op, .. }, &[(_, ty), (_, flag)]) if operands.len() == 2 => smallvec![
                self.add(Op::Binary(op), ty, operands.clone())?,
                self.add(Op::Call(intrinsic), flag, operands)?,
            ],
            (_, &[(_, ty)]) => smallvec![self.add(Op::Call(intrinsic), ty, operands)?],
            _ => {
                return self
                    .add(Op::Call(intrinsic), Type::Void, operands)
                    .map(|_| None);
            }
        };
        self.scope
            .ranges
            .extend(result.range.map(|range| (leaves[0], range)));
        Ok(Some(leaves))
    }

    fn skip_to_callee(&mut self) -> Result<Token<'a>> {
        while !matches!(
            self.lexer.ahead.kind,
            Kind::Global | Kind::Local | Kind::End
        ) && !self.lexer.ahead.is("asm")
        {
            self.lexer.skip_group()?;
        }
        Ok(self.lexer.ahead)
    }

    /// Takes the arguments in brackets, and the attributes after them.
    fn arguments(&mut self) -> Result<Operands> {
        self.lexer.expect("(")?;
        let mut operands = Operands::new();
        while self.lexer.at_list_item(")", operands.is_empty())? {
            let shape = self.lexer.parameter()?.shape;
            operands.extend(self.scope.leaves(self.lexer, &shape)?);
        }
        self.lexer.function_attributes()?;
        if self.lexer.ahead.is("[") {
            return Err(self.lexer.ahead.unsupported("operand bundle"));
        }
        Ok(operands)
    }
}
