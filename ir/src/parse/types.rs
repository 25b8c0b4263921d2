//! Types. One outside the subset is read to its end, so that the error can name it.

use super::lexer::{Kind, Lexer, Token, decimal};
use crate::error::Result;
use crate::{CONSTANT_SPACE, GLOBAL_SPACE, MAX_BITS, Type};

const FLOATING_POINT: &[&str] = &[
    "half",
    "bfloat",
    "float",
    "double",
    "fp128",
    "x86_fp80",
    "ppc_fp128",
];
const OTHER_TYPES: &[&str] = &["label", "metadata", "token", "x86_amx", "target"];

/// Whether a type, supported or not, can start with `token`.
pub fn starts_type(token: Token<'_>) -> bool {
    integer_width(token).is_some()
        || token.kind == Kind::Local
        || token.is_any(&["void", "ptr", "<", "[", "{"])
        || token.is_any(FLOATING_POINT)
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
            Err(reason) => Err(first.error(format!(
                "type {} is not supported: {reason}",
                self.quote_from(first)
            ))),
        }
    }

    /// Takes a whole type. The inner error says why it is outside the subset.
    fn supported_type(&mut self) -> Result<std::result::Result<Type, String>> {
        let first = self.ahead;
        if self.accept("void")? {
            return Ok(Ok(Type::Void));
        }
        if self.accept("ptr")? {
            return Ok(match self.address_space()? {
                space @ (GLOBAL_SPACE | CONSTANT_SPACE) => Ok(Type::Pointer { space }),
                _ => Err(format!(
                    "pointers must be in address space {GLOBAL_SPACE} or {CONSTANT_SPACE}"
                )),
            });
        }
        let Some((lanes, bits)) = self.integer_shape()? else {
            self.rewind(first);
            self.skip_group()?;
            return Ok(Err(
                "only integers, fixed vectors of integers and pointers are".into(),
            ));
        };
        let total = bits.saturating_mul(lanes.unwrap_or(1));
        if !(1..=u64::from(MAX_BITS)).contains(&total) {
            return Ok(Err(format!("a value must have 1 to {MAX_BITS} bits")));
        }
        let bits = bits as u32;
        Ok(Ok(lanes.map_or(Type::Int(bits), |lanes| Type::Vector {
            lanes: lanes as u32,
            bits,
        })))
    }

    /// The lanes and width of `iN` or `<L x iN>`. Stops part-way through any other type.
    fn integer_shape(&mut self) -> Result<Option<(Option<u64>, u64)>> {
        let first = self.take()?;
        if !first.is("<") {
            return Ok(integer_width(first).map(|bits| (None, bits)));
        }
        let Some(lanes) = decimal(self.take()?.text) else {
            return Ok(None);
        };
        self.expect("x")?;
        let Some(bits) = integer_width(self.take()?) else {
            return Ok(None);
        };
        self.expect(">")?;
        Ok(Some((Some(lanes), bits)))
    }

    fn address_space(&mut self) -> Result<u32> {
        if !self.accept("addrspace")? {
            return Ok(0);
        }
        self.expect("(")?;
        let space = self.number("an address space")?;
        self.expect(")")?;
        Ok(space)
    }

    /// The source type of a `getelementptr`, as the stride of each index that it can take.
    pub fn strides(&mut self) -> Result<Vec<u64>> {
        let first = self.ahead;
        let mut lengths: Vec<u64> = Vec::new();
        while self.accept("[")? {
            lengths.push(self.number("an array length")?);
            self.expect("x")?;
        }
        let mut stride = u64::from(self.value_type()?.allocation_size());
        let mut strides = vec![stride];
        for &length in lengths.iter().rev() {
            self.expect("]")?;
            stride = stride
                .checked_mul(length)
                .ok_or_else(|| first.error("this array is too large"))?;
            strides.push(stride);
        }
        strides.reverse();
        Ok(strides)
    }
}
