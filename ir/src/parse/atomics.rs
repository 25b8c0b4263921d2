//! Atomic operations. Each is read as the plain instructions that it amounts to in a lone thread,
//! so its ordering and scope are dropped.

use smallvec::smallvec;

use super::block::Body;
use super::lexer::Kind;
use super::shape::Shape;
use crate::error::Result;
use crate::{Access, BinaryOp, Intrinsic, Op, Operands, Predicate, Type, Value};

const ORDERINGS: &[&str] = &[
    "unordered",
    "monotonic",
    "acquire",
    "release",
    "acq_rel",
    "seq_cst",
];

/// What an `atomicrmw` stores, given the old value and its operand.
#[derive(Clone, Copy)]
enum Update {
    Exchange,
    Binary(BinaryOp),
    Call(Intrinsic),
    Nand,
    IncrementWrap,
    DecrementWrap,
    SubtractIfNotBelow,
}

#[rustfmt::skip]
const UPDATES: &[(&str, Update)] = &[
    ("xchg", Update::Exchange),
    ("add", Update::Binary(BinaryOp::Add)),
    ("sub", Update::Binary(BinaryOp::Sub)),
    ("and", Update::Binary(BinaryOp::And)),
    ("or", Update::Binary(BinaryOp::Or)),
    ("xor", Update::Binary(BinaryOp::Xor)),
    ("nand", Update::Nand),
    ("min", Update::Call(Intrinsic::Min { signed: true })),
    ("umin", Update::Call(Intrinsic::Min { signed: false })),
    ("max", Update::Call(Intrinsic::Max { signed: true })),
    ("umax", Update::Call(Intrinsic::Max { signed: false })),
    ("usub_sat", Update::Call(Intrinsic::Saturating { op: BinaryOp::Sub, signed: false })),
    ("usub_cond", Update::SubtractIfNotBelow),
    ("uinc_wrap", Update::IncrementWrap),
    ("udec_wrap", Update::DecrementWrap),
];

const EQUAL: Predicate = Predicate {
    signed: false,
    less: false,
    equal: true,
    greater: false,
};
const BELOW: Predicate = Predicate {
    signed: false,
    less: true,
    equal: false,
    greater: false,
};

impl Body<'_, '_> {
    /// Takes a `syncscope` and orderings, if they come next.
    pub fn ordering(&mut self) -> Result<()> {
        if self.lexer.accept("syncscope")? {
            self.lexer.skip_group()?;
        }
        while self.lexer.ahead.is_any(ORDERINGS) {
            self.lexer.take()?;
        }
        Ok(())
    }

    /// An `atomicrmw`, which gives the old value.
    pub fn read_modify_write(&mut self) -> Result<Operands> {
        self.lexer.accept("volatile")?;
        let name = self.lexer.expect_kind(Kind::Word, "an operation")?;
        let update = name.lookup(UPDATES).ok_or_else(|| {
            let error = name.unsupported("atomic operation");
            if name.text.starts_with(b"f") {
                error.about("floating-point IR")
            } else {
                error
            }
        })?;
        let operands = self.operands(2)?;
        let (address, operand) = (operands[0], operands[1]);
        let old = self.modify(address, operand, |body, old| {
            body.updated(update, old, operand)
        })?;
        Ok(smallvec![old])
    }

    /// A `cmpxchg`, which gives the old value and whether it was the expected one. A weak one may
    /// also fail for no reason, but never does on AMDGPU.
    pub fn compare_exchange(&mut self) -> Result<Operands> {
        self.lexer.accept("weak")?;
        self.lexer.accept("volatile")?;
        let address = self.scope.typed_operand(self.lexer)?;
        self.lexer.expect(",")?;
        let (shape, expected) = self.shape_and_leaves()?;
        self.lexer.expect(",")?;
        let new = self.scope.repeated_shape_and_leaves(self.lexer, &shape)?;
        let (&[expected], &[new]) = (&expected[..], &new[..]) else {
            return Err(self.lexer.expected("a scalar operand"));
        };
        let old = self.modify(address, new, |body, old| {
            body.choose((old, EQUAL, expected), new, old)
        })?;
        Ok(smallvec![old, self.compare((old, EQUAL, expected))?])
    }

    /// Takes the rest of an operation on a value like `operand`. Adds a load, whose value it gives,
    /// and a store of what `update` makes of that.
    fn modify(
        &mut self,
        address: Value,
        operand: Value,
        update: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        let ty = self.scope.type_of(operand);
        let access = Access {
            align: self.ordering_and_alignment(&Shape::of(ty))?,
            volatile: true,
            invariant: false,
        };
        let old = self.add(Op::Load(access), ty, smallvec![address])?;
        let new = update(self, old)?;
        self.add(Op::Store(access), Type::Void, smallvec![new, address])?;
        Ok(old)
    }

    fn updated(&mut self, update: Update, old: Value, operand: Value) -> Result<Value> {
        let ty = self.scope.type_of(old);
        if ty.is_vector() && !matches!(update, Update::Exchange) {
            return Err(self
                .lexer
                .expected("a scalar operand")
                .about("atomic operation"));
        }
        let zero = self.scope.number(0, ty.lane_type(), self.location)?;
        let one = self.scope.number(1, ty.lane_type(), self.location)?;
        let mut binary = |op, left, right| self.add(Op::Binary(op), ty, smallvec![left, right]);
        match update {
            Update::Exchange => Ok(operand),
            Update::Binary(op) => binary(op, old, operand),
            Update::Call(intrinsic) => self.add(Op::Call(intrinsic), ty, smallvec![old, operand]),
            Update::Nand => {
                let both = binary(BinaryOp::And, old, operand)?;
                let ones = binary(BinaryOp::Sub, zero, one)?;
                binary(BinaryOp::Xor, both, ones)
            }
            Update::IncrementWrap => {
                let next = binary(BinaryOp::Add, old, one)?;
                self.choose((old, BELOW, operand), next, zero)
            }
            // Zero wraps to the highest number, which is below no operand.
            Update::DecrementWrap => {
                let previous = binary(BinaryOp::Sub, old, one)?;
                self.choose((previous, BELOW, operand), previous, operand)
            }
            Update::SubtractIfNotBelow => {
                let difference = binary(BinaryOp::Sub, old, operand)?;
                self.choose((old, BELOW, operand), old, difference)
            }
        }
    }

    fn compare(&mut self, (left, predicate, right): (Value, Predicate, Value)) -> Result<Value> {
        let ty = self.scope.type_of(left).with_lane_bits(1);
        self.add(Op::Compare(predicate), ty, smallvec![left, right])
    }

    fn choose(
        &mut self,
        condition: (Value, Predicate, Value),
        if_true: Value,
        if_false: Value,
    ) -> Result<Value> {
        let operands = smallvec![self.compare(condition)?, if_true, if_false];
        self.add(Op::Select, self.scope.type_of(if_true), operands)
    }
}
