//! The function being built: its instructions, their names, and its constants.

use std::collections::hash_map::Entry;

use num_bigint::{BigInt, BigUint};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lexer::{Kind, Lexer, Token, decimal};
use crate::error::{Error, Location, Result};
use crate::{Instruction, MAX_BITS, MAX_VALUES, Op, Type, Value};

pub type Operands = SmallVec<[Value; 3]>;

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

#[derive(Default)]
pub struct Scope<'a> {
    pub body: Vec<Instruction>,
    /// The block's name is here too, with no value.
    names: FxHashMap<Name<'a>, Option<Value>>,
    /// The number that the next unnamed value gets.
    next_number: u32,
    constants: FxHashMap<(Type, Op, Operands), Value>,
}

impl<'a> Scope<'a> {
    pub fn push(&mut self, instruction: Instruction) -> Result<Value> {
        if self.body.len() == MAX_VALUES {
            let message = format!(
                "a function can have at most {MAX_VALUES} arguments, constants and instructions"
            );
            return Err(Error::new(instruction.location, message));
        }
        self.body.push(instruction);
        Ok(Value(self.body.len() as u32 - 1))
    }

    /// Gives `value` the name in `token`, or else the next number.
    pub fn bind(&mut self, token: Option<Token<'a>>, value: Option<Value>) -> Result<()> {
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
                entry.insert_entry(value);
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
        let Some(token) = lexer.accept_kind(Kind::Local)? else {
            return self.constant(lexer, ty);
        };
        let Some(&Some(value)) = self.names.get(&Name::of(token)) else {
            return Err(token.error(format!("{token} is not a value defined before this point")));
        };
        match self.body[value.index()].ty {
            actual if actual == ty => Ok(value),
            actual => Err(token.error(format!("{token} has type '{actual}', not '{ty}'"))),
        }
    }

    fn constant(&mut self, lexer: &mut Lexer<'a>, ty: Type) -> Result<Value> {
        let token = lexer.take()?;
        let (op, operands) = match ty {
            _ if token.is_any(&["undef", "poison"]) => (Op::Undef, Operands::new()),
            Type::Vector { .. } => (Op::ConstantVector, self.elements(lexer, token, ty)?),
            _ => (Op::Constant(scalar(token, ty)?), Operands::new()),
        };
        self.intern(op, ty, operands, token.location)
    }

    /// The lanes of the constant vector that starts with `first`, which has been taken.
    fn elements(&mut self, lexer: &mut Lexer<'a>, first: Token<'a>, ty: Type) -> Result<Operands> {
        let (lanes, lane_type) = (ty.lanes() as usize, Type::Int(ty.lane_bits()));
        if first.is("zeroinitializer") {
            let zero = self.intern(
                Op::Constant(BigUint::ZERO),
                lane_type,
                Operands::new(),
                first.location,
            )?;
            return Ok(Operands::from_elem(zero, lanes));
        }
        if first.is("splat") {
            lexer.expect("(")?;
            let element = self.element(lexer, lane_type)?;
            lexer.expect(")")?;
            return Ok(Operands::from_elem(element, lanes));
        }
        if !first.is("<") {
            return Err(not_a_value(first, ty));
        }
        let mut elements = Operands::new();
        while lexer.at_list_item(">", elements.is_empty())? {
            elements.push(self.element(lexer, lane_type)?);
        }
        if elements.len() != lanes {
            return Err(first.error(format!(
                "'{ty}' needs {lanes} elements, not {}",
                elements.len()
            )));
        }
        Ok(elements)
    }

    fn element(&mut self, lexer: &mut Lexer<'a>, ty: Type) -> Result<Value> {
        let first = lexer.ahead;
        if lexer.value_type()? != ty {
            return Err(first.error(format!("the elements of this vector must have type '{ty}'")));
        }
        self.constant(lexer, ty)
    }

    fn intern(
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
        let value = self.push(Instruction {
            op,
            ty,
            operands,
            location,
        })?;
        self.constants.insert(key, value);
        Ok(value)
    }
}

/// The bits of a scalar constant. As in LLVM, a number that is too wide loses its high bits.
fn scalar(token: Token<'_>, ty: Type) -> Result<BigUint> {
    if token.text.len() > MAX_BITS as usize {
        return Err(token.error(format!("a constant can have at most {MAX_BITS} digits")));
    }
    let number = match ty {
        _ if token.is("zeroinitializer") => Some(BigInt::ZERO),
        Type::Pointer { .. } => token.is("null").then_some(BigInt::ZERO),
        Type::Int(1) if token.is_any(&["true", "false"]) => Some(token.is("true").into()),
        _ if token.kind != Kind::Word || token.text.contains(&b'_') => None,
        _ => match token.text.strip_prefix(b"u0x") {
            Some(digits) => BigUint::parse_bytes(digits, 16).map(BigInt::from),
            None => BigInt::parse_bytes(token.text, 10),
        },
    };
    let mask = (BigInt::from(1) << ty.bits()) - 1u32;
    Ok((number.ok_or_else(|| not_a_value(token, ty))? & mask)
        .into_parts()
        .1)
}

fn not_a_value(token: Token<'_>, ty: Type) -> Error {
    token.error(format!(
        "expected a local value or a plain constant of type '{ty}', found {token}"
    ))
}
