//! Where an arithmetic instruction's sources come from and where its result goes, with the
//! encodings' selections (SDWA, `op_sel`, register halves) worked out ahead of the run.

use super::isa::table::{Number, signed, unsigned};
use super::isa::{Half, Operand, Registers, Value};
use super::wave::{WHOLE, Wave};
use crate::call::Stop;

/// A range of bits.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub start: u8,
    pub width: u8,
}

impl Field {
    pub const WHOLE: Field = Field {
        start: 0,
        width: 64,
    };

    pub fn half(high: bool) -> Field {
        let start = 16 * u8::from(high);
        Field { start, width: 16 }
    }

    /// Reads the value of an SDWA modifier, such as `BYTE_1`.
    pub fn selected(name: &str) -> Option<Field> {
        let (start, width) = match name {
            "BYTE_0" => (0, 8),
            "BYTE_1" => (8, 8),
            "BYTE_2" => (16, 8),
            "BYTE_3" => (24, 8),
            "WORD_0" => (0, 16),
            "WORD_1" => (16, 16),
            "DWORD" => (0, 32),
            _ => return None,
        };
        Some(Field { start, width })
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width) << self.start
    }
}

#[derive(Clone, Copy)]
pub enum Input {
    Constant(i128),
    Registers(Registers, Extraction),
    /// The lane's bit of a lane mask.
    LaneBit(Registers),
    Lane,
}

/// How the bits of an operand become a number.
#[derive(Clone, Copy)]
pub struct Extraction {
    field: Field,
    sign_extended: bool,
    absolute: bool,
    negated: bool,
    number: Number,
}

impl Input {
    /// Reads `field` of an operand that is `words` registers wide, as the type `number`.
    pub fn new(operand: &Operand<'_>, words: u16, field: Field, number: Number) -> Option<Input> {
        let mut extraction = Extraction {
            field,
            sign_extended: operand.sign_extended,
            absolute: operand.absolute,
            negated: operand.negated,
            number,
        };
        let bits = match operand.value {
            Value::Registers(registers) => {
                if let Some(half) = registers.half {
                    extraction.field = Field::half(half == Half::High);
                }
                return (registers.count == words)
                    .then_some(Input::Registers(registers, extraction));
            }
            Value::Integer(value) => value.cast_unsigned(),
            Value::Float(value) if words == 2 => value.to_bits(),
            Value::Float(value) if number == Number::F(16) => half_bits(value as f32),
            Value::Float(value) => (value as f32).to_bits().into(),
            // The linker fills in the stack's address, which the emulator has no use for.
            Value::Absent | Value::Symbol("SCRATCH_RSRC_DWORD0" | "SCRATCH_RSRC_DWORD1") => 0,
            Value::Symbol(_) => return None,
        };
        Some(Input::Constant(extraction.apply(bits)))
    }

    /// Reads whole registers as the type `number`.
    pub fn whole(registers: Registers, number: Number) -> Input {
        let extraction = Extraction {
            field: Field::WHOLE,
            sign_extended: false,
            absolute: false,
            negated: false,
            number,
        };
        Input::Registers(registers, extraction)
    }

    #[inline]
    pub fn read(&self, wave: &Wave, lane: u32) -> Result<i128, Stop> {
        Ok(match *self {
            Input::Constant(value) => value,
            Input::Registers(registers, extraction) if registers.count == 1 => {
                let Field { start, width } = extraction.field;
                let width = width.min(extraction.number.bits());
                let wanted = Field { start, width }.mask() as u32;
                extraction.apply(wave.read(registers.first, lane, wanted)?.into())
            }
            Input::Registers(registers, extraction) => {
                extraction.apply(wave.read_words(registers, lane)?)
            }
            Input::LaneBit(mask) => (wave.read_words(mask, lane)? >> lane & 1).into(),
            Input::Lane => lane.into(),
        })
    }
}

impl Extraction {
    #[inline]
    fn apply(self, bits: u64) -> i128 {
        let unused = 64 - self.field.width;
        let top = bits >> self.field.start << unused;
        let mut value = match self.sign_extended {
            true => (top.cast_signed() >> unused).cast_unsigned(),
            false => top >> unused,
        };
        let unused = 64 - self.number.bits();
        value <<= unused;
        value &= !(u64::from(self.absolute) << 63);
        value ^= u64::from(self.negated) << 63;
        match self.number {
            Number::I(_) => (value.cast_signed() >> unused).into(),
            _ => (value >> unused).into(),
        }
    }
}

/// The 16-bit form of an inline constant. All of them are normal numbers.
fn half_bits(value: f32) -> u64 {
    let bits = u64::from(value.to_bits());
    let magnitude = ((bits & 0x7fff_ffff) >> 13).saturating_sub((127 - 15) << 10);
    bits >> 31 << 15 | magnitude
}

/// What happens to the bits of a register around the field that is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Kept,
    Cleared,
    SignExtended,
}

#[derive(Clone, Copy)]
pub enum Output {
    Nowhere,
    Whole(Registers),
    Part(Registers, Field, Rest),
}

impl Output {
    #[inline]
    pub fn write(&self, wave: &mut Wave, lane: u32, value: u64) -> Result<(), Stop> {
        match *self {
            Output::Nowhere => Ok(()),
            Output::Whole(registers) => wave.write_words(registers, lane, value),
            Output::Part(registers, field, rest) => {
                let extend = if rest == Rest::SignExtended {
                    signed
                } else {
                    unsigned
                };
                let value = extend(value.into(), field.width.into()) << field.start;
                let mask = if rest == Rest::Kept {
                    field.mask() as u32
                } else {
                    WHOLE
                };
                wave.write(registers.first, lane, mask, value as u32)
            }
        }
    }
}
