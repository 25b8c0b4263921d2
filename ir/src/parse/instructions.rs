//! A function's one basic block.

use smallvec::smallvec;

use super::lexer::{Kind, Lexer, Token};
use super::scope::{Operands, Scope};
use crate::error::Result;
use crate::verify::verify;
use crate::{Access, BinaryOp, CastOp, Instruction, Intrinsic, Op, Type, Value};

#[derive(Clone, Copy)]
enum Syntax {
    Binary(BinaryOp),
    Cast(CastOp),
    ExtractElement,
    InsertElement,
    GetElementPtr,
    Load,
    Store,
    Call,
}

const WRAP_FLAGS: &[&str] = &["nuw", "nsw"];

/// Each instruction's keyword, its syntax and its flags. Those only make promises, so they are skipped.
const INSTRUCTIONS: &[(&str, (Syntax, &[&str]))] = &[
    ("mul", (Syntax::Binary(BinaryOp::Mul), WRAP_FLAGS)),
    ("add", (Syntax::Binary(BinaryOp::Add), WRAP_FLAGS)),
    ("sub", (Syntax::Binary(BinaryOp::Sub), WRAP_FLAGS)),
    ("and", (Syntax::Binary(BinaryOp::And), &[])),
    ("or", (Syntax::Binary(BinaryOp::Or), &["disjoint"])),
    ("xor", (Syntax::Binary(BinaryOp::Xor), &[])),
    ("shl", (Syntax::Binary(BinaryOp::Shl), WRAP_FLAGS)),
    ("lshr", (Syntax::Binary(BinaryOp::LShr), &["exact"])),
    ("ashr", (Syntax::Binary(BinaryOp::AShr), &["exact"])),
    ("zext", (Syntax::Cast(CastOp::ZExt), &["nneg"])),
    ("sext", (Syntax::Cast(CastOp::SExt), &[])),
    ("trunc", (Syntax::Cast(CastOp::Trunc), WRAP_FLAGS)),
    ("bitcast", (Syntax::Cast(CastOp::Bitcast), &[])),
    ("extractelement", (Syntax::ExtractElement, &[])),
    ("insertelement", (Syntax::InsertElement, &[])),
    (
        "getelementptr",
        (Syntax::GetElementPtr, &["inbounds", "nusw", "nuw"]),
    ),
    ("load", (Syntax::Load, &[])),
    ("store", (Syntax::Store, &[])),
    ("call", (Syntax::Call, &[])),
];

/// Names without the suffix that spells an overloaded type.
const INTRINSICS: &[(&str, Intrinsic)] = &[
    ("llvm.fshl", Intrinsic::FunnelLeft),
    ("llvm.fshr", Intrinsic::FunnelRight),
    ("llvm.amdgcn.workitem.id.x", Intrinsic::WorkitemIdX),
];

pub struct Block<'a, 'b> {
    pub lexer: &'b mut Lexer<'a>,
    pub scope: &'b mut Scope<'a>,
}

impl<'a> Block<'a, '_> {
    /// Takes everything from `{` to `}`, and gives the operand of `ret`.
    pub fn parse(mut self, result: Type) -> Result<Option<Value>> {
        self.lexer.expect("{")?;
        self.scope
            .bind(self.lexer.accept_kind(Kind::Label)?, None)?;
        while !self.lexer.accept("ret")? {
            self.statement()?;
        }
        let first = self.lexer.ahead;
        let returned = match self.lexer.result_type()? {
            ty if ty != result => {
                return Err(first.error(format!("this function returns '{result}', not '{ty}'")));
            }
            Type::Void => None,
            ty => Some(self.scope.operand(self.lexer, ty)?),
        };
        self.attachments()?;
        if self.lexer.ahead.kind == Kind::Label {
            return Err(self
                .lexer
                .ahead
                .error("more than one basic block is not supported"));
        }
        self.lexer.expect("}")?;
        Ok(returned)
    }

    fn statement(&mut self) -> Result<()> {
        let name = self.lexer.accept_kind(Kind::Local)?;
        if name.is_some() {
            self.lexer.expect("=")?;
        }
        if self.lexer.ahead.is_any(&["tail", "notail"]) {
            self.lexer.take()?;
        }
        let keyword = self.lexer.expect_kind(Kind::Word, "an instruction")?;
        let value = self.instruction(keyword)?;
        self.attachments()?;
        match (self.type_of(value), name) {
            (Type::Void, Some(name)) => Err(name.error(format!("{keyword} has no result to name"))),
            (Type::Void, None) => Ok(()),
            _ => self.scope.bind(name, Some(value)),
        }
    }

    fn attachments(&mut self) -> Result<()> {
        if self.lexer.accept(",")? && self.lexer.ahead.kind != Kind::Metadata {
            return Err(self.lexer.expected("metadata"));
        }
        self.lexer.skip_attachments()
    }

    fn instruction(&mut self, keyword: Token<'a>) -> Result<Value> {
        let (syntax, flags) = keyword
            .lookup(INSTRUCTIONS)
            .ok_or_else(|| keyword.unsupported("instruction"))?;
        while self.lexer.ahead.is_any(flags) {
            self.lexer.take()?;
        }
        let (op, ty, operands) = match syntax {
            Syntax::Binary(op) => {
                let left = self.scope.typed_operand(self.lexer)?;
                let ty = self.type_of(left);
                self.lexer.expect(",")?;
                (
                    Op::Binary(op),
                    ty,
                    smallvec![left, self.scope.operand(self.lexer, ty)?],
                )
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
                    Type::Int(self.type_of(operands[0]).lane_bits()),
                    operands,
                )
            }
            Syntax::InsertElement => {
                let operands = self.operands(3)?;
                (Op::InsertElement, self.type_of(operands[0]), operands)
            }
            Syntax::GetElementPtr => return self.offsets(keyword),
            Syntax::Load => {
                let volatile = self.volatile()?;
                let ty = self.lexer.value_type()?;
                self.lexer.expect(",")?;
                let operands = self.operands(1)?;
                (Op::Load(self.access(ty, volatile)?), ty, operands)
            }
            Syntax::Store => {
                let volatile = self.volatile()?;
                let operands = self.operands(2)?;
                (
                    Op::Store(self.access(self.type_of(operands[0]), volatile)?),
                    Type::Void,
                    operands,
                )
            }
            Syntax::Call => self.call()?,
        };
        self.add(Instruction {
            op,
            ty,
            operands,
            location: keyword.location,
        })
    }

    fn add(&mut self, instruction: Instruction) -> Result<Value> {
        verify(&instruction, &self.scope.body)?;
        self.scope.push(instruction)
    }

    fn type_of(&self, value: Value) -> Type {
        self.scope.body[value.index()].ty
    }

    /// `count` typed operands with commas between them.
    fn operands(&mut self, count: usize) -> Result<Operands> {
        let mut operands = Operands::new();
        while operands.len() < count {
            if !operands.is_empty() {
                self.lexer.expect(",")?;
            }
            operands.push(self.scope.typed_operand(self.lexer)?);
        }
        Ok(operands)
    }

    /// Takes a comma, and tells whether more than metadata follows it.
    fn more_operands(&mut self) -> Result<bool> {
        Ok(self.lexer.accept(",")? && self.lexer.ahead.kind != Kind::Metadata)
    }

    fn offsets(&mut self, keyword: Token<'a>) -> Result<Value> {
        let mut strides = self.lexer.strides()?.into_iter();
        self.lexer.expect(",")?;
        let mut address = self.scope.typed_operand(self.lexer)?;
        while self.more_operands()? {
            let Some(stride) = strides.next() else {
                return Err(self.lexer.ahead.error("only an array can be indexed into"));
            };
            let operands = smallvec![address, self.scope.typed_operand(self.lexer)?];
            let (op, ty) = (Op::Offset { stride }, self.type_of(address));
            address = self.add(Instruction {
                op,
                ty,
                operands,
                location: keyword.location,
            })?;
        }
        Ok(address)
    }

    fn volatile(&mut self) -> Result<bool> {
        if self.lexer.ahead.is("atomic") {
            return Err(self
                .lexer
                .ahead
                .error("atomic loads and stores are not supported"));
        }
        self.lexer.accept("volatile")
    }

    fn access(&mut self, ty: Type, volatile: bool) -> Result<Access> {
        let mut align = ty.alignment();
        if self.more_operands()? {
            self.lexer.expect("align")?;
            let number = self.lexer.ahead;
            align = self.lexer.number("an alignment")?;
            if !align.is_power_of_two() {
                return Err(number.error("an alignment must be a power of two"));
            }
        }
        Ok(Access { align, volatile })
    }

    fn call(&mut self) -> Result<(Op, Type, Operands)> {
        let ty = self.lexer.result()?.ty;
        let callee = self
            .lexer
            .expect_kind(Kind::Global, "the name of an intrinsic")?;
        let name = callee.string();
        let suffix = match ty {
            Type::Vector { lanes, bits } => format!(".v{lanes}i{bits}"),
            _ => format!(".{ty}"),
        };
        let base = name.strip_suffix(&suffix).unwrap_or(&name);
        let row = INTRINSICS.iter().find(|row| row.0 == base);
        let intrinsic = row.ok_or_else(|| callee.unsupported("a call to"))?.1;
        self.lexer.expect("(")?;
        let mut operands = Operands::new();
        while self.lexer.at_list_item(")", operands.is_empty())? {
            let ty = self.lexer.parameter()?.ty;
            operands.push(self.scope.operand(self.lexer, ty)?);
        }
        self.lexer.function_attributes()?;
        Ok((Op::Call(intrinsic), ty, operands))
    }
}
