//! The table of instructions, and those that only compute.

use smallvec::smallvec;

use super::block::Body;
use super::lexer::Kind;
use super::shape::Shape;
use crate::error::Result;
use crate::{BinaryOp, CastOp, DivideOp, Flags, Op, Operands, Predicate};

#[derive(Clone, Copy)]
enum Syntax {
    Binary(BinaryOp),
    Divide(DivideOp),
    Compare,
    Select,
    Freeze,
    Phi,
    Cast(CastOp),
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    Alloca,
    GetElementPtr,
    Load,
    Store,
    ReadModifyWrite,
    CompareExchange,
    Fence,
    Call,
}

type FlagNames = &'static [(&'static str, Flags)];

const WRAP: FlagNames = &[("nuw", Flags::NUW), ("nsw", Flags::NSW)];
const EXACT: FlagNames = &[("exact", Flags::EXACT)];
const BOUNDS: FlagNames = &[
    ("inbounds", Flags::INBOUNDS),
    ("nusw", Flags::NSW),
    ("nuw", Flags::NUW),
];

/// Each instruction's keyword, its syntax and its flags.
#[rustfmt::skip]
const INSTRUCTIONS: &[(&str, (Syntax, FlagNames))] = &[
    ("mul", (Syntax::Binary(BinaryOp::Mul), WRAP)),
    ("add", (Syntax::Binary(BinaryOp::Add), WRAP)),
    ("sub", (Syntax::Binary(BinaryOp::Sub), WRAP)),
    ("and", (Syntax::Binary(BinaryOp::And), &[])),
    ("or", (Syntax::Binary(BinaryOp::Or), &[("disjoint", Flags::DISJOINT)])),
    ("xor", (Syntax::Binary(BinaryOp::Xor), &[])),
    ("shl", (Syntax::Binary(BinaryOp::Shl), WRAP)),
    ("lshr", (Syntax::Binary(BinaryOp::LShr), EXACT)),
    ("ashr", (Syntax::Binary(BinaryOp::AShr), EXACT)),
    ("zext", (Syntax::Cast(CastOp::ZExt), &[("nneg", Flags::NNEG)])),
    ("sext", (Syntax::Cast(CastOp::SExt), &[])),
    ("trunc", (Syntax::Cast(CastOp::Trunc), WRAP)),
    ("bitcast", (Syntax::Cast(CastOp::Bitcast), &[])),
    ("extractelement", (Syntax::ExtractElement, &[])),
    ("insertelement", (Syntax::InsertElement, &[])),
    ("getelementptr", (Syntax::GetElementPtr, BOUNDS)),
    ("load", (Syntax::Load, &[])),
    ("store", (Syntax::Store, &[])),
    ("call", (Syntax::Call, &[])),
];

#[rustfmt::skip]
const WIDE_INSTRUCTIONS: &[(&str, (Syntax, FlagNames))] = &[
    ("udiv", (Syntax::Divide(DivideOp::UDiv), EXACT)),
    ("sdiv", (Syntax::Divide(DivideOp::SDiv), EXACT)),
    ("urem", (Syntax::Divide(DivideOp::URem), &[])),
    ("srem", (Syntax::Divide(DivideOp::SRem), &[])),
    ("icmp", (Syntax::Compare, &[("samesign", Flags::SAMESIGN)])),
    ("select", (Syntax::Select, &[])),
    ("freeze", (Syntax::Freeze, &[])),
    ("phi", (Syntax::Phi, &[])),
    ("ptrtoint", (Syntax::Cast(CastOp::PtrToInt), &[])),
    ("ptrtoaddr", (Syntax::Cast(CastOp::PtrToInt), &[])),
    ("inttoptr", (Syntax::Cast(CastOp::IntToPtr), &[])),
    ("addrspacecast", (Syntax::Cast(CastOp::AddrSpace), &[])),
    ("shufflevector", (Syntax::Shuffle, &[])),
    ("extractvalue", (Syntax::ExtractValue, &[])),
    ("insertvalue", (Syntax::InsertValue, &[])),
    ("alloca", (Syntax::Alloca, &[])),
    ("atomicrmw", (Syntax::ReadModifyWrite, &[])),
    ("cmpxchg", (Syntax::CompareExchange, &[])),
    ("fence", (Syntax::Fence, &[])),
];

#[rustfmt::skip]
const FLOATING_POINT: &[&str] = &[
    "fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fcmp", "fpext", "fptrunc", "fptoui", "fptosi",
    "uitofp", "sitofp",
];
const FAST_MATH_FLAGS: &[&str] = &[
    "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc",
];

impl Body<'_, '_> {
    /// Takes an instruction, and gives the leaves of its result unless that is `void`.
    pub fn instruction(&mut self) -> Result<Option<Operands>> {
        let row = self.lexer.lookup(INSTRUCTIONS, WIDE_INSTRUCTIONS);
        let keyword = self.lexer.expect_kind(Kind::Word, "an instruction")?;
        let (syntax, flag_names) = row.ok_or_else(|| {
            let is_float = keyword.is_any(FLOATING_POINT);
            let construct = if is_float {
                "floating-point IR"
            } else {
                "IR instruction"
            };
            keyword.unsupported("instruction").about(construct)
        })?;
        (self.location, self.flags) = (keyword.location, Flags::NONE);
        while let Some(flag) = self.lexer.ahead.lookup(flag_names) {
            self.flags.0 |= flag.0;
            self.lexer.take()?;
        }
        if self.lexer.is_wide() && self.lexer.ahead.is_any(FAST_MATH_FLAGS) {
            return Err(self
                .lexer
                .ahead
                .unsupported("flag")
                .about("floating-point IR"));
        }
        let (op, ty, operands) = match syntax {
            Syntax::Binary(op) => {
                let operands = self.pair()?;
                (Op::Binary(op), self.scope.type_of(operands[0]), operands)
            }
            Syntax::Divide(op) => {
                let operands = self.pair()?;
                (Op::Divide(op), self.scope.type_of(operands[0]), operands)
            }
            Syntax::Compare => {
                let (predicate, operands) = (self.predicate()?, self.pair()?);
                let ty = self.scope.type_of(operands[0]).with_lane_bits(1);
                (Op::Compare(predicate), ty, operands)
            }
            Syntax::Cast(op) => {
                let operands = self.operands(1)?;
                self.lexer.expect("to")?;
                (Op::Cast(op), self.lexer.value_type()?, operands)
            }
            Syntax::ExtractElement => {
                let operands = self.operands(2)?;
                (
                    Op::ExtractElement,
                    self.scope.type_of(operands[0]).lane_type(),
                    operands,
                )
            }
            Syntax::InsertElement => {
                let operands = self.operands(3)?;
                (Op::InsertElement, self.scope.type_of(operands[0]), operands)
            }
            Syntax::Shuffle => {
                let operands = self.operands(3)?;
                let lanes = self.scope.type_of(operands[2]).lanes();
                (
                    Op::Shuffle,
                    self.scope.type_of(operands[0]).with_lanes(lanes),
                    operands,
                )
            }
            Syntax::Select => return self.select().map(Some),
            Syntax::Freeze => return self.freeze().map(Some),
            Syntax::Phi => return self.phi().map(Some),
            Syntax::ExtractValue => return self.extract_value().map(Some),
            Syntax::InsertValue => return self.insert_value().map(Some),
            Syntax::Alloca => return Ok(Some(smallvec![self.alloca()?])),
            Syntax::GetElementPtr => return Ok(Some(smallvec![self.offsets()?])),
            Syntax::Load => return self.load().map(Some),
            Syntax::Store => return self.store().map(|()| None),
            Syntax::ReadModifyWrite => return self.read_modify_write().map(Some),
            Syntax::CompareExchange => return self.compare_exchange().map(Some),
            Syntax::Fence => return self.ordering().map(|()| None),
            Syntax::Call => return self.call(),
        };
        Ok(Some(smallvec![self.add(op, ty, operands)?]))
    }

    /// A type and two values of it.
    fn pair(&mut self) -> Result<Operands> {
        let left = self.scope.typed_operand(self.lexer)?;
        self.lexer.expect(",")?;
        let right = self.scope.operand(self.lexer, self.scope.type_of(left))?;
        Ok(smallvec![left, right])
    }

    /// `count` typed operands with commas between them.
    pub fn operands(&mut self, count: usize) -> Result<Operands> {
        let mut operands = Operands::new();
        while operands.len() < count {
            if !operands.is_empty() {
                self.lexer.expect(",")?;
            }
            operands.push(self.scope.typed_operand(self.lexer)?);
        }
        Ok(operands)
    }

    /// A type, which may be an aggregate, and a value of it.
    pub fn shape_and_leaves(&mut self) -> Result<(Shape, Operands)> {
        let shape = self.lexer.value_shape()?;
        let leaves = self.scope.leaves(self.lexer, &shape)?;
        Ok((shape, leaves))
    }

    fn predicate(&mut self) -> Result<Predicate> {
        let (signed, less, equal, greater) = match *self.lexer.ahead.text {
            [b'e', b'q'] => (false, false, true, false),
            [b'n', b'e'] => (false, true, false, true),
            [
                sign @ (b's' | b'u'),
                order @ (b'l' | b'g'),
                end @ (b't' | b'e'),
            ] => (sign == b's', order == b'l', end == b'e', order == b'g'),
            _ => return Err(self.lexer.expected("a comparison such as 'ult'")),
        };
        self.lexer.take()?;
        Ok(Predicate {
            signed,
            less,
            equal,
            greater,
        })
    }

    fn select(&mut self) -> Result<Operands> {
        let condition = self.scope.typed_operand(self.lexer)?;
        self.lexer.expect(",")?;
        let (shape, if_true) = self.shape_and_leaves()?;
        self.lexer.expect(",")?;
        let if_false = self.scope.repeated_shape_and_leaves(self.lexer, &shape)?;
        let select = |(a, b)| {
            self.add(
                Op::Select,
                self.scope.type_of(a),
                smallvec![condition, a, b],
            )
        };
        if_true.into_iter().zip(if_false).map(select).collect()
    }

    fn freeze(&mut self) -> Result<Operands> {
        let leaves = self.shape_and_leaves()?.1.into_iter();
        let freeze = |leaf| self.add(Op::Freeze, self.scope.type_of(leaf), smallvec![leaf]);
        leaves.map(freeze).collect()
    }

    fn phi(&mut self) -> Result<Operands> {
        let shape = self.lexer.value_shape()?;
        let (mut incoming, mut predecessors) = (Vec::new(), Vec::new());
        while incoming.is_empty() || self.more_operands()? {
            self.lexer.expect("[")?;
            incoming.push(self.scope.leaves(self.lexer, &shape)?);
            self.lexer.expect(",")?;
            predecessors.push(self.scope.label(self.lexer)?);
            self.lexer.expect("]")?;
        }
        let phi = |(n, (_, ty))| {
            let operands = incoming.iter().map(|leaves: &Operands| leaves[n]).collect();
            self.add(Op::Phi(predecessors.clone()), ty, operands)
        };
        shape.leaves().into_iter().enumerate().map(phi).collect()
    }

    fn extract_value(&mut self) -> Result<Operands> {
        let (shape, leaves) = self.shape_and_leaves()?;
        Ok(leaves[self.member(&shape)?.1].into())
    }

    fn insert_value(&mut self) -> Result<Operands> {
        let (shape, mut leaves) = self.shape_and_leaves()?;
        self.lexer.expect(",")?;
        let first = self.lexer.ahead;
        let (inserted_shape, inserted) = self.shape_and_leaves()?;
        let (member, place) = self.member(&shape)?;
        if *member != inserted_shape {
            return Err(first.error("this is not the type of the member"));
        }
        leaves[place].copy_from_slice(&inserted);
        Ok(leaves)
    }

    /// Takes the indices of a member of `shape`. Gives its type, and its place among the leaves.
    fn member<'s>(&mut self, mut shape: &'s Shape) -> Result<(&'s Shape, std::ops::Range<usize>)> {
        let mut start = 0;
        while self.more_operands()? {
            let index = self.lexer.ahead;
            let member = shape.member(self.lexer.number("an index")?);
            let (member, before) = member.ok_or_else(|| index.error("there is no such member"))?;
            (shape, start) = (member, start + before as usize);
        }
        Ok((shape, start..start + shape.leaf_count as usize))
    }
}
