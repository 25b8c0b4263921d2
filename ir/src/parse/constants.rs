//! Constants. Each distinct scalar or vector is one entry of the function.

use num_bigint::{BigInt, BigUint};

use super::lexer::{Kind, Lexer, Token};
use super::scope::Scope;
use super::shape::{Form, Shape};
use crate::error::{Error, Location, Result};
use crate::{Float, MAX_BITS, Op, Operands, Type, Value};

impl<'a> Scope<'a> {
    pub fn constant(&mut self, lexer: &mut Lexer<'a>, ty: Type) -> Result<Value> {
        let first = lexer.take()?;
        if let Some(value) = self.uniform(first, ty)? {
            return Ok(value);
        }
        let (op, operands) = match ty {
            Type::Vector { .. } => (Op::ConstantVector, self.elements(lexer, first, ty)?),
            Type::Float(float) => (
                Op::Constant(float_bits(first, float)?.into()),
                Operands::new(),
            ),
            _ => (Op::Constant(integer(first, ty)?), Operands::new()),
        };
        self.intern(op, ty, operands, first.location)
    }

    pub fn number(&mut self, number: u32, ty: Type, location: Location) -> Result<Value> {
        self.intern(Op::Constant(number.into()), ty, Operands::new(), location)
    }

    /// The leaves of a constant struct or array.
    pub fn aggregate(&mut self, lexer: &mut Lexer<'a>, shape: &Shape) -> Result<Operands> {
        let first = lexer.take()?;
        let mut leaves = Operands::new();
        if first.is_any(&["undef", "poison", "zeroinitializer"]) {
            for (_, ty) in shape.leaves() {
                leaves.extend(self.uniform(first, ty)?);
            }
            return Ok(leaves);
        }
        let close = match shape.form {
            Form::Array(..) if first.is("[") => "]",
            Form::Struct(_) if first.is("{") || first.is("<") && lexer.accept("{")? => "}",
            _ => return Err(first.unsupported("constant")),
        };
        let mut count = 0;
        while let Some((member, _)) = shape.member(count) {
            if count > 0 {
                lexer.expect(",")?;
            }
            leaves.extend(self.repeated_shape_and_leaves(lexer, member)?);
            count += 1;
        }
        lexer.expect(close)?;
        if first.is("<") {
            lexer.expect(">")?;
        }
        Ok(leaves)
    }

    /// The constant that `keyword` spells, if it is one that fits any type.
    fn uniform(&mut self, keyword: Token<'a>, ty: Type) -> Result<Option<Value>> {
        let location = keyword.location;
        if keyword.is_any(&["undef", "poison"]) {
            return self
                .intern(Op::Undef, ty, Operands::new(), location)
                .map(Some);
        }
        if !keyword.is("zeroinitializer") {
            return Ok(None);
        }
        let zero = self.number(0, ty.lane_type(), location)?;
        if !ty.is_vector() {
            return Ok(Some(zero));
        }
        let lanes = Operands::from_elem(zero, ty.lanes() as usize);
        self.intern(Op::ConstantVector, ty, lanes, location)
            .map(Some)
    }

    /// The lanes of the constant vector that starts with `first`, which has been taken.
    fn elements(&mut self, lexer: &mut Lexer<'a>, first: Token<'a>, ty: Type) -> Result<Operands> {
        let (lanes, lane_type) = (ty.lanes() as usize, ty.lane_type());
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
}

/// The bits of an integer or a null pointer. As in LLVM, a number that is too wide loses its high
/// bits.
pub fn integer(token: Token<'_>, ty: Type) -> Result<BigUint> {
    if token.text.len() > MAX_BITS as usize {
        return Err(token.error(format!("a constant can have at most {MAX_BITS} digits")));
    }
    let number = match (ty, token.text) {
        (Type::Pointer { .. }, _) => token.is("null").then_some(BigInt::ZERO),
        (Type::Int(1), _) if token.is_any(&["true", "false"]) => Some(token.is("true").into()),
        (_, text) if token.kind != Kind::Word || text.contains(&b'_') => None,
        (_, [b'u', b'0', b'x', digits @ ..]) => BigUint::parse_bytes(digits, 16).map(BigInt::from),
        (_, [b's', b'0', b'x', digits @ ..]) => BigUint::parse_bytes(digits, 16).map(signed_hex),
        (_, digits) => BigInt::parse_bytes(digits, 10),
    };
    let mask = (BigInt::from(1) << ty.bits()) - 1u32;
    Ok((number.ok_or_else(|| not_a_value(token, ty))? & mask)
        .into_parts()
        .1)
}

/// LLVM takes the highest set bit of an `s0x` constant as its sign, whatever zeros precede it.
fn signed_hex(number: BigUint) -> BigInt {
    match number.bits() {
        0 => BigInt::ZERO,
        bits => BigInt::from(number) - (BigInt::from(1) << bits),
    }
}

/// The bits of a floating-point constant: in its own format after `0xH`, `0xR` or `f0x`, and
/// otherwise written as a double.
fn float_bits(token: Token<'_>, float: Float) -> Result<u64> {
    let text = token.string();
    let hex = |prefix| u64::from_str_radix(text.strip_prefix(prefix)?, 16).ok();
    let width = Type::Float(float).bits();
    let own = ["0xH", "0xR", "f0x"].into_iter().find_map(hex);
    let double = hex("0x").map(f64::from_bits).or_else(|| text.parse().ok());
    let narrowed = double.filter(|double| !double.is_nan()).and_then(|double| {
        let single = u64::from((double as f32).to_bits());
        let (sign, exponent) = (single >> 31, single >> 23 & 0xff);
        match float {
            Float::Double => Some(double.to_bits()),
            Float::Single => Some(single),
            Float::BFloat => (single & 0xffff == 0).then_some(single >> 16),
            Float::Half if double == 0.0 => Some(sign << 15),
            Float::Half => ((113..143).contains(&exponent) && single & 0x1fff == 0)
                .then(|| sign << 15 | (exponent - 112) << 10 | single >> 13 & 0x3ff),
        }
    });
    let bits = own.map(|bits| bits & u64::MAX >> (64 - width)).or(narrowed);
    bits.ok_or_else(|| token.unsupported("constant").about("floating-point IR"))
}

fn not_a_value(token: Token<'_>, ty: Type) -> Error {
    let message =
        format!("expected a local value or a plain constant of type '{ty}', found {token}");
    token.error(message).about(match token.kind {
        Kind::Global => "global variable",
        _ => "constant expression",
    })
}
