//! Numeric formats and expressions, on integers of any size.

use std::fmt::{self, Display, LowerHex, UpperHex, Write};

use num_bigint::{BigInt, Sign};
use num_traits::CheckedDiv;
use smallvec::SmallVec;

/// The most bits in a product. Without a limit, a few dozen squarings would exhaust memory.
const PRODUCT_BITS_LIMIT: u64 = 1 << 20;

/// How a number is written: `%u`, `%d`, `%x` or `%X`, with `#` and `.precision`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// One of `udxX`.
    pub conversion: u8,
    /// The least number of digits.
    pub precision: u16,
    /// Whether it starts with `0x`.
    pub prefixed: bool,
}

impl Format {
    pub const UNSIGNED: Self = Self {
        conversion: b'u',
        precision: 0,
        prefixed: false,
    };

    pub fn is_hex(self) -> bool {
        self.conversion.eq_ignore_ascii_case(&b'x')
    }

    fn radix(self) -> u32 {
        if self.is_hex() { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }

    /// A regex for any number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.conversion {
            b'd' => ("-?", ""),
            b'x' => (self.prefix(), "a-f"),
            b'X' => (self.prefix(), "A-F"),
            _ => ("", ""),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            n => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{n}}}"),
        }
    }

    /// `None` if the value is negative and the format has no sign.
    pub fn write(self, value: &BigInt) -> Option<String> {
        let sign = match value.sign() {
            Sign::Minus if self.conversion != b'd' => return None,
            Sign::Minus => "-",
            _ => "",
        };
        let mut text = String::with_capacity(24);
        text.extend([sign, self.prefix()]);
        match u64::try_from(value.magnitude()) {
            Ok(small) => self.write_digits(&mut text, small),
            Err(_) => self.write_digits(&mut text, value.magnitude()),
        }
        .ok()?;
        Some(text)
    }

    fn write_digits(self, text: &mut String, n: impl Display + LowerHex + UpperHex) -> fmt::Result {
        let width = usize::from(self.precision);
        match self.conversion {
            b'x' => write!(text, "{n:0width$x}"),
            b'X' => write!(text, "{n:0width$X}"),
            _ => write!(text, "{n:0width$}"),
        }
    }

    /// Reads text that [`Self::wildcard`] matched or [`Self::write`] wrote.
    pub fn read(self, text: &[u8]) -> Option<BigInt> {
        parse_integer(text.get(self.prefix().len()..)?, self.radix())
    }
}

/// Parses an integer of any size. One that fits 64 bits, as nearly all do, takes a fast path.
pub(crate) fn parse_integer(digits: &[u8], radix: u32) -> Option<BigInt> {
    let small = i64::from_str_radix(str::from_utf8(digits).ok()?, radix);
    small
        .ok()
        .map(BigInt::from)
        .or_else(|| BigInt::parse_bytes(digits, radix))
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", char::from(self.conversion))
    }
}

/// A binary operation. It returns `None` on an overflow or a division by zero.
pub(crate) type Operator = fn(BigInt, BigInt) -> Option<BigInt>;

pub(crate) const ADD: Operator = |a, b| Some(a + b);
pub(crate) const SUB: Operator = |a, b| Some(a - b);

pub(crate) const FUNCTIONS: [(&str, Operator); 6] = [
    ("add", ADD),
    ("sub", SUB),
    ("mul", |a, b| {
        (a.bits() + b.bits() <= PRODUCT_BITS_LIMIT).then(|| a * b)
    }),
    ("div", |a, b| CheckedDiv::checked_div(&a, &b)),
    ("max", |a, b| Some(a.max(b))),
    ("min", |a, b| Some(a.min(b))),
];

#[derive(Debug)]
pub(crate) enum Term {
    Constant(BigInt),
    /// A variable, and where the script names it.
    Variable(usize, usize),
    Apply(Operator),
}

/// Terms in postfix order, so that a long sum needs no recursion.
#[derive(Debug)]
pub(crate) struct Expression(pub Box<[Term]>);

/// Why an expression has no value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    /// A variable, and where the script names it.
    Undefined(usize, usize),
    Overflow,
}

impl Fault {
    pub fn message<'n>(self, name_of: impl Fn(usize) -> &'n str) -> String {
        match self {
            Fault::Undefined(id, _) => format!("undefined variable: {}", name_of(id)),
            Fault::Overflow => "overflow error".into(),
        }
    }
}

impl Expression {
    /// Gives the value, or every fault from left to right.
    pub fn evaluate<'v>(
        &self,
        value_of: impl Fn(usize) -> Option<&'v BigInt>,
    ) -> Result<BigInt, Vec<Fault>> {
        let mut stack = SmallVec::<[Option<BigInt>; 4]>::new();
        let mut faults = Vec::new();
        for term in &self.0 {
            let value = match *term {
                Term::Constant(ref value) => Ok(value.clone()),
                Term::Variable(id, at) => {
                    value_of(id).cloned().ok_or(Some(Fault::Undefined(id, at)))
                }
                Term::Apply(operator) => match (stack.pop().flatten(), stack.pop().flatten()) {
                    (Some(right), Some(left)) => operator(left, right).ok_or(Some(Fault::Overflow)),
                    _ => Err(None),
                },
            };
            stack.push(value.map_err(|fault| faults.extend(fault)).ok());
        }
        stack.pop().flatten().ok_or(faults)
    }
}
