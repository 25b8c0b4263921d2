//! The form of an arithmetic row, and how a mnemonic finds its row.
//!
//! A row reads its sources as exact numbers and gives an exact result. The bits that are kept, the
//! carry, the overflow and the clamped value all follow from that result.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::rows::{FLOAT, SCALAR, VECTOR};
use super::{Definition, Implicit, Meaning};
use crate::amdgpu::isa::Operation;

/// The type of a source or of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// So many low bits, unsigned.
    U(u8),
    /// So many low bits, signed.
    I(u8),
    /// The bits of a floating-point number.
    F(u8),
    /// The type that the mnemonic ends with, such as `u32`.
    T,
    /// An amount to shift a `T` by: just enough bits for that.
    Shift,
    /// A 16-bit constant, which is signed if `T` is.
    Short,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The next operand.
    Operand(Number),
    /// The lane's bit of the next operand. If there is none, of `vcc_lo`.
    LaneBit,
    /// The destination's own value.
    Old(Number),
    Scc,
    Exec,
    /// The lane's number.
    Lane,
    /// The `bitop3` modifier.
    TruthTable,
    /// The `neg_lo` modifier, in which a dot product gives the signs of its factors.
    Signs,
}

/// What goes to SCC or, for a vector instruction, to the lane's bit of a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Unchanged,
    NonZero,
    /// Whether the result does not fit its type.
    Overflow,
    /// Whether the result differs from the second source.
    PicksFirst,
    /// The result itself, which goes nowhere else.
    Condition,
    /// As `NonZero`, but the result goes to EXEC, and the destination gets the old EXEC.
    SaveExec,
    /// As `NonZero`, and the result also goes to EXEC.
    WriteExec,
}

pub struct Row {
    /// Its names in all generations, with spaces between. `*` stands for any integer type.
    pub names: &'static str,
    /// The type of the result, or of each half of a packed one.
    pub result: Number,
    pub flag: Flag,
    pub sources: &'static [Source],
    pub compute: fn([i128; 4]) -> i128,
}

/// A row, with the type that its mnemonic ends with.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub row: &'static Row,
    suffix: Number,
}

static BY_NAME: LazyLock<FxHashMap<String, Arithmetic>> = LazyLock::new(|| {
    let mut by_name = FxHashMap::default();
    for row in SCALAR.iter().chain(VECTOR).chain(FLOAT) {
        for name in row.names.split(' ') {
            let Some(stem) = name.strip_suffix('*') else {
                let suffix = Number::U(32);
                by_name.insert(name.to_owned(), Arithmetic { row, suffix });
                continue;
            };
            // Packed instructions on wider types take several registers for each half.
            let widths = if stem.starts_with("v_pk_") {
                &[16][..]
            } else {
                &[16, 32, 64]
            };
            for &bits in widths {
                for (letter, suffix) in [
                    ('b', Number::U(bits)),
                    ('u', Number::U(bits)),
                    ('i', Number::I(bits)),
                ] {
                    // A row for the exact name wins over one with a star.
                    let entry = by_name.entry(format!("{stem}{letter}{bits}"));
                    entry.or_insert(Arithmetic { row, suffix });
                }
            }
        }
    }
    by_name
});

pub fn define(name: &str, operation: &Operation<'_>) -> Option<Definition> {
    let dual = name.strip_prefix("v_dual_");
    let mut arithmetic = *match dual {
        Some(rest) => BY_NAME.get(&["v_", rest].concat()),
        None => BY_NAME.get(name),
    }?;
    let Row { flag, sources, .. } = *arithmetic.row;
    let is_scalar = name.starts_with("s_");
    let has = |source| sources.contains(&source);
    let implies_vcc = dual.is_some() && has(Source::LaneBit) && operation.operands.len() == 3;
    let named = sources.iter().filter(|source| source.is_operand()).count();
    let outputs = (operation.operands.len() + usize::from(implies_vcc)).checked_sub(named)?;
    let allowed = match flag {
        Flag::Condition if is_scalar => 0..=0,
        Flag::Condition if name.starts_with("v_cmpx_") => 0..=1,
        Flag::Overflow if !is_scalar => 1..=2,
        _ => 1..=1,
    };
    if outputs == 2 {
        // A carry is unsigned, though gfx6 and gfx7 spell it `v_add_i32`.
        arithmetic.suffix = Number::U(arithmetic.suffix.bits());
    }
    let is_float = |source: &Source| matches!(source, Source::Operand(Number::F(_)));
    let rounds = matches!(arithmetic.row.result, Number::F(_)) || sources.iter().any(is_float);
    allowed.contains(&outputs).then(|| Definition {
        outputs,
        tied: sources.iter().any(|it| matches!(it, Source::Old(_))).into(),
        reads: Implicit::SCC.when(has(Source::Scc))
            | Implicit::EXEC.when(!is_scalar || has(Source::Exec))
            | Implicit::VCC_LO.when(implies_vcc)
            | Implicit::MODE.when(rounds),
        writes: Implicit::SCC.when(is_scalar && flag != Flag::Unchanged)
            | Implicit::EXEC.when(matches!(flag, Flag::SaveExec | Flag::WriteExec)),
        meaning: Some(Meaning::Arithmetic(arithmetic)),
        ..Definition::default()
    })
}

impl Arithmetic {
    /// Replaces a type that depends on the mnemonic with `U`, `I` or `F`.
    pub fn resolve(self, number: Number) -> Number {
        match (number, self.suffix) {
            (Number::T, suffix) => suffix,
            (Number::Shift, suffix) => Number::U(suffix.bits().ilog2() as u8),
            (Number::Short, Number::I(_)) => Number::I(16),
            (Number::Short, _) => Number::U(16),
            _ => number,
        }
    }
}

impl Source {
    pub fn is_operand(self) -> bool {
        matches!(self, Source::Operand(_) | Source::LaneBit)
    }
}

impl Number {
    /// The width of a type that has been [resolved](Arithmetic::resolve).
    pub fn bits(self) -> u8 {
        match self {
            Number::U(bits) | Number::I(bits) | Number::F(bits) => bits,
            Number::T | Number::Shift | Number::Short => 32,
        }
    }

    /// The number of registers that hold the type.
    pub fn words(self) -> u16 {
        self.bits().div_ceil(32).into()
    }

    /// Reads the low bits of `value` as this type.
    pub fn wrap(self, value: i128) -> i128 {
        match self {
            Number::I(bits) => signed(value, bits.into()),
            _ => unsigned(value, self.bits().into()),
        }
    }

    /// The value of this integer type that is nearest to `value`.
    pub fn clamp(self, value: i128) -> i128 {
        match self {
            Number::I(bits) => value.clamp(-1 << (bits - 1), !(-1 << (bits - 1))),
            _ => value.clamp(0, !(-1 << self.bits())),
        }
    }
}

/// The low `bits` bits of `value`. There are fewer than 128.
pub fn unsigned(value: i128, bits: i128) -> i128 {
    value & !(-1 << bits)
}

/// The low `bits` bits of `value`, as a two's complement number.
pub fn signed(value: i128, bits: i128) -> i128 {
    match bits {
        0 => 0,
        _ => value << (128 - bits) >> (128 - bits),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Debug builds check for overflow, so this shows that the exact results fit.
    #[test]
    fn every_row_takes_the_extremes_of_its_types() {
        const EXTREMES: [i128; 5] = [0, 1, -1, 0x7fff_ffff_7f7f_7f7f, -0x7fff_ffff_7f7f_8000];
        for (name, &arithmetic) in BY_NAME.iter() {
            let sources = arithmetic.row.sources;
            assert!(sources.len() <= 4, "{name}");
            for choice in 0..EXTREMES.len().pow(sources.len() as u32) {
                let mut values = [0; 4];
                for (n, (value, source)) in (0..).zip(values.iter_mut().zip(sources)) {
                    let number = match *source {
                        Source::Operand(number) | Source::Old(number) => arithmetic.resolve(number),
                        Source::Exec => Number::U(64),
                        Source::LaneBit | Source::Scc => Number::U(1),
                        Source::Lane | Source::TruthTable | Source::Signs => Number::U(6),
                    };
                    *value = number.wrap(EXTREMES[choice / EXTREMES.len().pow(n) % EXTREMES.len()]);
                }
                let result = (arithmetic.row.compute)(values);
                if arithmetic.row.flag == Flag::Condition {
                    assert!(
                        matches!(result, 0 | 1),
                        "{name} gives {result} for {values:?}"
                    );
                }
            }
        }
    }
}
