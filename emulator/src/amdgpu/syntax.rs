//! Reads a line of assembly into a mnemonic, operands and modifiers, knowing no instruction.

use std::fmt;

use anyhow::{Context, Result, bail};

/// Scalar and vector registers share one numbering, with the special scalar ones in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub usize);

impl Register {
    pub const COUNT: usize = Self::FIRST_VECTOR + 256;
    pub const EXEC: Register = Register(126);
    const FIRST_VECTOR: usize = 128;

    pub const fn scalar(number: usize) -> Register {
        Register(number)
    }

    pub fn vector(number: usize) -> Register {
        Register(Self::FIRST_VECTOR + number)
    }

    pub fn plus(self, count: usize) -> Register {
        Register(self.0 + count)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (
            self.0.checked_sub(Self::FIRST_VECTOR),
            NAMED.iter().find(|row| row.1 == self.0),
        ) {
            (Some(number), _) => write!(f, "v{number}"),
            (None, Some(row)) => f.write_str(row.0),
            (None, None) => write!(f, "s{}", self.0),
        }
    }
}

/// Name, first register and count.
const NAMED: &[(&str, usize, usize)] = &[
    ("vcc_lo", 106, 1),
    ("vcc_hi", 107, 1),
    ("vcc", 106, 2),
    ("exec_lo", 126, 1),
    ("exec", 126, 2),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Registers {
        first: Register,
        count: usize,
    },
    /// `v0.l` or `v0.h`.
    Half {
        register: Register,
        high: bool,
    },
    Integer(u64),
    /// An integer with the bits of an inline floating-point constant is printed as that constant.
    Float(f64),
    /// `null` or `off`.
    Absent,
}

/// One operation. A line has two if they issue together.
#[derive(Debug)]
pub struct Statement<'a> {
    pub mnemonic: String,
    pub operands: Vec<Operand>,
    /// Which operands are written `sext(...)`, as a bit set.
    pub sign_extended: u32,
    /// Each `name`, `name:value` or `name(value)`.
    pub modifiers: Vec<(&'a str, &'a str)>,
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut words = text
            .split_whitespace()
            .map(|word| word.trim_end_matches(','));
        let name = words.next().context("no mnemonic")?;
        let mut statement = Statement {
            mnemonic: without_encoding(name),
            operands: Vec::new(),
            sign_extended: 0,
            modifiers: Vec::new(),
        };
        for word in words {
            let inner = word
                .strip_prefix("sext(")
                .and_then(|rest| rest.strip_suffix(')'));
            statement.sign_extended |= u32::from(inner.is_some()) << statement.operands.len();
            match operand(inner.unwrap_or(word)) {
                Some(operand) => statement.operands.push(operand),
                None => statement.modifiers.push(
                    word.trim_end_matches(')')
                        .split_once([':', '('])
                        .unwrap_or((word, "")),
                ),
            }
        }
        Ok(statement)
    }

    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        self.modifiers
            .iter()
            .find(|modifier| modifier.0 == name)
            .map(|modifier| modifier.1)
    }

    pub fn number(&self, modifier: &str) -> Result<Option<u64>> {
        self.modifier(modifier)
            .map(|text| integer(text).context("bad number"))
            .transpose()
    }

    /// Entry `index` of a modifier such as `op_sel:[0,1]`.
    pub fn flag(&self, modifier: &str, index: usize) -> Option<bool> {
        let entry = self
            .modifier(modifier)?
            .trim_matches(['[', ']'])
            .split(',')
            .nth(index)?;
        Some(entry == "1")
    }

    /// Refuses modifiers whose effect the caller does not model.
    pub fn allow_only(&self, known: &[&str]) -> Result<()> {
        match self
            .modifiers
            .iter()
            .find(|modifier| !known.contains(&modifier.0))
        {
            Some((name, _)) => bail!("unknown operand or modifier '{name}'"),
            None => Ok(()),
        }
    }
}

/// A mnemonic without the parts that only name an encoding.
pub fn without_encoding(mnemonic: &str) -> String {
    let mut bare = ["_e32", "_e64", "_sdwa"]
        .iter()
        .filter_map(|suffix| mnemonic.strip_suffix(suffix));
    bare.next().unwrap_or(mnemonic).replace("v_dual_", "v_")
}

fn operand(word: &str) -> Option<Operand> {
    if let Some(&(_, first, count)) = NAMED.iter().find(|row| row.0 == word) {
        return Some(Operand::Registers {
            first: Register(first),
            count,
        });
    }
    match word.split_at_checked(1)? {
        _ if word == "null" || word == "off" => Some(Operand::Absent),
        ("s", numbers) => registers(Register::scalar, numbers, 106),
        ("v", numbers) => match numbers.split_once('.') {
            Some((number, half @ ("l" | "h"))) => {
                let register = Register::vector(number.parse::<u8>().ok()?.into());
                Some(Operand::Half {
                    register,
                    high: half == "h",
                })
            }
            _ => registers(Register::vector, numbers, 256),
        },
        _ if word.contains('.') => word.parse().ok().map(Operand::Float),
        _ => integer(word).map(Operand::Integer),
    }
}

fn registers(file: fn(usize) -> Register, numbers: &str, file_size: usize) -> Option<Operand> {
    let (first, last) = numbers
        .trim_matches(['[', ']'])
        .split_once(':')
        .unwrap_or((numbers, numbers));
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    let count = last.checked_sub(first).filter(|_| last < file_size)? + 1;
    Some(Operand::Registers {
        first: file(first),
        count,
    })
}

fn integer(word: &str) -> Option<u64> {
    if let Some(magnitude) = word.strip_prefix('-') {
        return integer(magnitude).map(u64::wrapping_neg);
    }
    let word = word
        .strip_prefix("lit64(")
        .map_or(word, |rest| rest.trim_end_matches(')'));
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}
