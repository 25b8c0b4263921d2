//! The function being built: its instructions, its blocks, and their names.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::lexer::{Kind, Lexer, Token, decimal};
use super::shape::{Form, Shape};
use crate::error::{Error, Location, Result};
use crate::{
    Block, BlockId, Flags, Instruction, MAX_VALUES, Op, Operands, Range, Terminator, Type, Value,
};

#[derive(PartialEq, Eq, Hash)]
enum Name<'a> {
    Text(&'a [u8]),
    Number(u32),
}

impl<'a> Name<'a> {
    fn of(token: Token<'a>) -> Self {
        decimal(token.text).map_or(Name::Text(token.text), Name::Number)
    }
}

/// What a name stands for.
pub enum Binding {
    Leaves(Operands),
    Block(BlockId),
}

#[derive(Default)]
pub struct Scope<'a> {
    pub body: Vec<Instruction>,
    pub blocks: Vec<Block>,
    pub ranges: FxHashMap<Value, Range>,
    pub has_alias_metadata: bool,
    names: FxHashMap<Name<'a>, Binding>,
    /// The number that the next unnamed value gets.
    pub next_number: u32,
    constants: FxHashMap<(Type, Op, Operands), Value>,
    /// Each use of a name ahead of its definition, with the entries that stand in for it.
    early_uses: Vec<(Token<'a>, Operands)>,
    /// Each mention of a block. Until [`Scope::resolve`], a `BlockId` is an index of this.
    labels: Vec<Token<'a>>,
}

impl<'a> Scope<'a> {
    pub fn push(
        &mut self,
        op: Op,
        ty: Type,
        operands: Operands,
        location: Location,
    ) -> Result<Value> {
        if self.body.len() == MAX_VALUES {
            let message = format!(
                "a function can have at most {MAX_VALUES} arguments, constants and instructions"
            );
            return Err(Error::new(location, message).about("too large"));
        }
        self.body.push(Instruction {
            op,
            ty,
            operands,
            flags: Flags::NONE,
            location,
        });
        Ok(Value(self.body.len() as u32 - 1))
    }

    /// Adds a constant, unless the function already has it.
    pub fn intern(
        &mut self,
        op: Op,
        ty: Type,
        operands: Operands,
        location: Location,
    ) -> Result<Value> {
        let key = (ty, op, operands);
        if let Some(&value) = self.constants.get(&key) {
            return Ok(value);
        }
        let (ty, op, operands) = key.clone();
        let value = self.push(op, ty, operands, location)?;
        self.constants.insert(key, value);
        Ok(value)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body[value.index()].ty
    }

    /// Gives `binding` the name in `token`, or else the next number.
    pub fn bind(&mut self, token: Option<Token<'a>>, binding: Binding) -> Result<()> {
        let name = token.map_or(Name::Number(self.next_number), Name::of);
        if let Name::Number(number) = name {
            if let Some(token) = token.filter(|_| number < self.next_number) {
                return Err(token.error(format!(
                    "{token} must be numbered {} or higher",
                    self.next_number
                )));
            }
            self.next_number = number.saturating_add(1);
        }
        match (self.names.entry(name), token) {
            (Entry::Occupied(_), Some(token)) => {
                Err(token.error(format!("{token} is defined twice")))
            }
            (entry, _) => {
                entry.insert_entry(binding);
                Ok(())
            }
        }
    }

    /// A type and then a value of that type.
    pub fn typed_operand(&mut self, lexer: &mut Lexer<'a>) -> Result<Value> {
        let ty = lexer.value_type()?;
        self.operand(lexer, ty)
    }

    pub fn operand(&mut self, lexer: &mut Lexer<'a>, ty: Type) -> Result<Value> {
        match lexer.accept_kind(Kind::Local)? {
            Some(name) => Ok(self.named(name, &[(0, ty)], lexer.is_wide())?[0]),
            None => self.constant(lexer, ty),
        }
    }

    /// The leaves of a value that may be an aggregate.
    pub fn leaves(&mut self, lexer: &mut Lexer<'a>, shape: &Shape) -> Result<Operands> {
        match shape.form {
            Form::Leaf(Type::Void) => Ok(Operands::new()),
            Form::Leaf(ty) => Ok(smallvec![self.operand(lexer, ty)?]),
            _ => match lexer.accept_kind(Kind::Local)? {
                Some(name) => self.named(name, &shape.leaves(), lexer.is_wide()),
                None => self.aggregate(lexer, shape),
            },
        }
    }

    /// A type, which must be `shape`, and then a value of that type.
    pub fn repeated_shape_and_leaves(
        &mut self,
        lexer: &mut Lexer<'a>,
        shape: &Shape,
    ) -> Result<Operands> {
        let first = lexer.ahead;
        if lexer.value_shape()? != *shape {
            return Err(first.error("this operand has the wrong type"));
        }
        self.leaves(lexer, shape)
    }

    fn named(
        &mut self,
        name: Token<'a>,
        leaves: &[(u64, Type)],
        may_be_early: bool,
    ) -> Result<Operands> {
        let types = leaves.iter().map(|leaf| leaf.1);
        if may_be_early && !self.names.contains_key(&Name::of(name)) {
            let stand_in = |ty| self.push(Op::Undef, ty, Operands::new(), name.location);
            let stand_ins: Operands = types.map(stand_in).collect::<Result<_>>()?;
            self.early_uses.push((name, stand_ins.clone()));
            return Ok(stand_ins);
        }
        self.defined(name, types)
    }

    fn defined(
        &self,
        name: Token<'a>,
        types: impl ExactSizeIterator<Item = Type>,
    ) -> Result<Operands> {
        let Some(Binding::Leaves(values)) = self.names.get(&Name::of(name)) else {
            return Err(name.error(format!("{name} is not a value defined before this point")));
        };
        if values.len() != types.len() {
            return Err(name.error(format!("{name} has another type")));
        }
        let mut pairs = values.iter().map(|&value| self.type_of(value)).zip(types);
        match pairs.find(|(actual, ty)| actual != ty) {
            Some((actual, ty)) => {
                Err(name.error(format!("{name} has type '{actual}', not '{ty}'")))
            }
            None => Ok(values.clone()),
        }
    }

    /// Takes the name of a block, which may be defined later.
    pub fn label(&mut self, lexer: &mut Lexer<'a>) -> Result<BlockId> {
        self.labels
            .push(lexer.expect_kind(Kind::Local, "a block's name")?);
        Ok(self.labels.len() - 1)
    }

    /// Connects the uses of values and blocks to definitions that came after them.
    pub fn resolve(&mut self) -> Result<()> {
        if self.early_uses.is_empty() && self.labels.is_empty() {
            return Ok(());
        }
        let mut actual = FxHashMap::default();
        for (name, stand_ins) in &self.early_uses {
            let values = self.defined(*name, stand_ins.iter().map(|&value| self.type_of(value)))?;
            actual.extend(stand_ins.iter().copied().zip(values));
        }
        let block_of = |label: &Token<'a>| match self.names.get(&Name::of(*label)) {
            Some(Binding::Block(block)) => Ok(*block),
            _ => Err(label.error(format!("{label} is not a block"))),
        };
        let blocks: Vec<BlockId> = self.labels.iter().map(block_of).collect::<Result<_>>()?;
        let fix_block = |block: &mut BlockId| *block = blocks[*block];
        // An `extractvalue` of a stand-in is a stand-in too, so they form chains.
        let fix_value = |value: &mut Value| {
            let chain = std::iter::successors(Some(*value), |link| actual.get(link).copied());
            *value = chain.take(actual.len() + 1).last().unwrap_or(*value);
        };
        for instruction in &mut self.body {
            instruction.operands.iter_mut().for_each(fix_value);
            if let Op::Phi(predecessors) = &mut instruction.op {
                predecessors.iter_mut().for_each(fix_block);
            }
        }
        for block in &mut self.blocks {
            match &mut block.terminator {
                Terminator::Return(values) => values.iter_mut().for_each(fix_value),
                Terminator::Jump(target) => fix_block(target),
                Terminator::Switch {
                    value,
                    cases,
                    default,
                } => {
                    fix_value(value);
                    fix_block(default);
                    cases.iter_mut().for_each(|case| fix_block(&mut case.1));
                }
                Terminator::Unreachable => {}
            }
        }
        Ok(())
    }
}
