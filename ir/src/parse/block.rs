//! A function's basic blocks and their terminators.

use super::lexer::{Kind, Lexer};
use super::scope::{Binding, Scope};
use super::shape::{Form, Shape};
use crate::error::{Location, Result};
use crate::verify::verify;
use crate::{Block, BlockId, Flags, Op, Operands, Terminator, Type, Value};

/// Reads a function's body. The files that read instructions extend it.
pub struct Body<'a, 'b> {
    pub lexer: &'b mut Lexer<'a>,
    pub scope: &'b mut Scope<'a>,
    /// The place of the instruction that is being read.
    pub location: Location,
    /// The flags of the instruction that is being read.
    pub flags: Flags,
}

impl<'a, 'b> Body<'a, 'b> {
    pub fn new(lexer: &'b mut Lexer<'a>, scope: &'b mut Scope<'a>) -> Self {
        Body {
            lexer,
            scope,
            location: Location::START,
            flags: Flags::NONE,
        }
    }

    /// Takes everything from `{` to `}`.
    pub fn parse(mut self, result: &Shape) -> Result<()> {
        self.lexer.expect("{")?;
        self.block(result)?;
        while self.lexer.is_wide() && !self.lexer.ahead.is("}") {
            self.block(result)?;
        }
        if self.lexer.ahead.kind == Kind::Label {
            let message = "more than one basic block is not supported";
            return Err(self.lexer.ahead.error(message));
        }
        // What follows a function of the wide subset must not keep it from being read.
        if !self.lexer.is_wide() {
            self.lexer.expect("}")?;
        }
        self.scope.resolve()
    }

    /// Verifies an instruction and adds it to the function.
    pub fn add(&mut self, op: Op, ty: Type, operands: Operands) -> Result<Value> {
        let value = self.scope.push(op, ty, operands, self.location)?;
        self.scope.body[value.index()].flags = self.flags;
        let body = &self.scope.body;
        verify(&body[value.index()], body, self.lexer.is_wide())?;
        Ok(value)
    }

    /// Takes a comma, and tells whether more than metadata follows it.
    pub fn more_operands(&mut self) -> Result<bool> {
        Ok(self.lexer.accept(",")? && self.lexer.ahead.kind != Kind::Metadata)
    }

    fn block(&mut self, result: &Shape) -> Result<()> {
        let label = self.lexer.accept_kind(Kind::Label)?;
        self.scope
            .bind(label, Binding::Block(self.scope.blocks.len()))?;
        let start = self.scope.body.len();
        let terminator = loop {
            if let Some(terminator) = self.terminator(result)? {
                break terminator;
            } else if self.lexer.at_debug_record() {
                self.lexer.take()?;
                self.lexer.skip_group()?;
            } else {
                self.statement()?;
            }
        };
        self.attachments(0..0)?;
        self.scope.blocks.push(Block {
            instructions: start..self.scope.body.len(),
            terminator,
        });
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        let name = self.lexer.accept_kind(Kind::Local)?;
        if name.is_some() {
            self.lexer.expect("=")?;
        }
        if self.lexer.ahead.is_any(&["tail", "notail"]) {
            self.lexer.take()?;
        }
        let (keyword, start) = (self.lexer.ahead, self.scope.body.len());
        let result = self.instruction()?;
        self.attachments(start..self.scope.body.len())?;
        match (result, name) {
            (None, Some(name)) => Err(name.error(format!("{keyword} has no result to name"))),
            (None, None) => Ok(()),
            (Some(leaves), _) => self.scope.bind(name, Binding::Leaves(leaves)),
        }
    }

    /// Takes the metadata of the statement that `added` these instructions.
    fn attachments(&mut self, added: std::ops::Range<usize>) -> Result<()> {
        if self.more_operands()? {
            return Err(self.lexer.expected("metadata"));
        }
        let found = self.lexer.attachments()?;
        self.scope.has_alias_metadata |= found.about_aliasing;
        if let Some((last, range)) = added.clone().next_back().zip(found.range) {
            self.scope.ranges.insert(Value(last as u32), range);
        }
        for instruction in &mut self.scope.body[added] {
            if let Op::Load(access) = &mut instruction.op {
                access.invariant = found.invariant;
            }
        }
        Ok(())
    }

    /// Takes a terminator, if one comes next.
    fn terminator(&mut self, result: &Shape) -> Result<Option<Terminator>> {
        Ok(Some(if self.lexer.accept("ret")? {
            Terminator::Return(self.returned(result)?)
        } else if !self.lexer.is_wide() {
            return Ok(None);
        } else if self.lexer.accept("br")? {
            self.branch()?
        } else if self.lexer.accept("switch")? {
            self.switch()?
        } else if self.lexer.accept("unreachable")? {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }

    fn returned(&mut self, result: &Shape) -> Result<Operands> {
        let first = self.lexer.ahead;
        let shape = self.lexer.result_shape()?;
        match (&result.form, &shape.form) {
            _ if shape == *result => self.scope.leaves(self.lexer, result),
            (Form::Leaf(wanted), Form::Leaf(ty)) => {
                Err(first.error(format!("this function returns '{wanted}', not '{ty}'")))
            }
            _ => Err(first.error("this function returns another type")),
        }
    }

    fn branch(&mut self) -> Result<Terminator> {
        if self.lexer.ahead.is("label") {
            return self.target().map(Terminator::Jump);
        }
        let location = self.lexer.ahead.location;
        self.lexer.expect("i1")?;
        let value = self.scope.operand(self.lexer, Type::Int(1))?;
        let cases = vec![(
            self.scope.number(1, Type::Int(1), location)?,
            self.next_target()?,
        )];
        let default = self.next_target()?;
        Ok(Terminator::Switch {
            value,
            cases,
            default,
        })
    }

    fn switch(&mut self) -> Result<Terminator> {
        let value = self.scope.typed_operand(self.lexer)?;
        let default = self.next_target()?;
        self.lexer.expect("[")?;
        let mut cases = Vec::new();
        while !self.lexer.accept("]")? {
            let ty = self.lexer.value_type()?;
            cases.push((self.scope.constant(self.lexer, ty)?, self.next_target()?));
        }
        Ok(Terminator::Switch {
            value,
            cases,
            default,
        })
    }

    fn target(&mut self) -> Result<BlockId> {
        self.lexer.expect("label")?;
        self.scope.label(self.lexer)
    }

    fn next_target(&mut self) -> Result<BlockId> {
        self.lexer.expect(",")?;
        self.target()
    }
}
