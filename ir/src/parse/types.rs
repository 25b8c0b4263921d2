//! Types. One outside the subset is read to its end, so that the error can name it.

use super::lexer::{Kind, Lexer, Token, decimal};
use crate::error::Result;
use crate::{
    CONSTANT_SPACE, FLAT_SPACE, Float, GLOBAL_SPACE, LOCAL_SPACE, MAX_BITS, PRIVATE_SPACE, Type,
};

#[rustfmt::skip]
const OTHER_TYPES: &[&str] = &[
    "fp128", "x86_fp80", "ppc_fp128", "label", "metadata", "token", "x86_amx", "target",
];

/// Whether a type, supported or not, can start with `token`.
pub fn starts_type(token: Token<'_>) -> bool {
    integer_width(token).is_some()
        || token.kind == Kind::Local
        || token.is_any(&["void", "ptr", "<", "[", "{"])
        || token.lookup(Float::NAMES).is_some()
        || token.is_any(OTHER_TYPES)
}

fn integer_width(token: Token<'_>) -> Option<u64> {
    decimal(
        token
            .text
            .strip_prefix(b"i")
            .filter(|_| token.kind == Kind::Word)?,
    )
}

impl Lexer<'_> {
    /// Any supported type but `void`.
    pub fn value_type(&mut self) -> Result<Type> {
        let first = self.ahead;
        match self.result_type()? {
            Type::Void => Err(first.error("only a function's result can be 'void'")),
            ty => Ok(ty),
        }
    }

    pub fn result_type(&mut self) -> Result<Type> {
        let first = self.ahead;
        if !starts_type(first) {
            return Err(self.expected("a type"));
        }
        match self.supported_type()? {
            Ok(_) if self.ahead.is_any(&["*", "addrspace"]) => {
                Err(first.error("typed pointers are not supported: write 'ptr addrspace(1)'"))
            }
            Ok(ty) => Ok(ty),
            Err(reason) => Err(first
                .error(format!(
                    "type {} is not supported: {reason}",
                    self.quote_from(first)
                ))
                .about("type")),
        }
    }

    /// Takes a whole type. The inner error says why it is outside the subset.
    fn supported_type(&mut self) -> Result<std::result::Result<Type, String>> {
        let first = self.ahead;
        if self.accept("void")? {
            return Ok(Ok(Type::Void));
        }
        let ty = if self.accept("<")? {
            self.vector_type()?
        } else {
            self.scalar_type()?
        };
        let is_narrow = |ty: &Type| ty.is_integral() || matches!(ty, Type::Pointer { .. });
        let Some(ty) = ty.filter(|ty| self.is_wide() || is_narrow(ty)) else {
            self.rewind(first);
            self.skip_group()?;
            return Ok(Err(
                "only integers, fixed vectors of integers and pointers are".into(),
            ));
        };
        let bits = u64::from(ty.lanes()) * u64::from(ty.lane_bits());
        Ok(match ty.space() {
            _ if !(1..=u64::from(MAX_BITS)).contains(&bits) => {
                Err(format!("a value must have 1 to {MAX_BITS} bits"))
            }
            None | Some(FLAT_SPACE | GLOBAL_SPACE | CONSTANT_SPACE) => Ok(ty),
            Some(LOCAL_SPACE | PRIVATE_SPACE) if self.is_wide() => Ok(ty),
            Some(_) if self.is_wide() => {
                Err("pointers must be flat, global, constant, local or private".into())
            }
            Some(_) => Err("pointers must be flat, global or constant".into()),
        })
    }

    /// Takes an integer, floating-point or pointer type, or else one token.
    fn scalar_type(&mut self) -> Result<Option<Type>> {
        let first = self.take()?;
        if first.is("ptr") {
            let space = self.address_space()?;
            return Ok(Some(Type::Pointer { space }));
        }
        let integer = integer_width(first).map(|bits| Type::Int(saturated(bits)));
        Ok(integer.or_else(|| first.lookup(Float::NAMES).map(Type::Float)))
    }

    /// Takes the rest of `<lanes x element>`. Stops part-way through any other type.
    fn vector_type(&mut self) -> Result<Option<Type>> {
        let Some(lanes) = decimal(self.take()?.text) else {
            return Ok(None);
        };
        self.expect("x")?;
        let Some(element) = self.scalar_type()? else {
            return Ok(None);
        };
        self.expect(">")?;
        Ok(Some(element.with_lanes(saturated(lanes))))
    }

    pub fn address_space(&mut self) -> Result<u32> {
        if !self.accept("addrspace")? {
            return Ok(0);
        }
        self.expect("(")?;
        let space = self.number("an address space")?;
        self.expect(")")?;
        Ok(space)
    }
}

fn saturated(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}
