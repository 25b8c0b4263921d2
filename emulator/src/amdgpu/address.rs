//! Works out the address that a lane's memory access reaches.

use smallvec::SmallVec;

use super::isa::table::{Number, Transfer};
use super::isa::{Operand, Operation, Registers, Segment, Value};
use super::operands::{Field, Input};
use super::target::Target;
use super::wave::Wave;
use crate::call::{Skip, Stop};
use crate::memory::{LOCAL_APERTURE, PRIVATE_APERTURE, RESERVED, STACK_END};

/// The bit of a buffer descriptor's last word that gives each lane its own memory.
pub const PER_LANE: u32 = 1 << 23;
/// The bits of that word which name a format. Without one, the buffer is empty.
const FORMAT: u32 = 0x7_f000;
/// Where the stacks of the lanes other than the work-item's are kept.
const OTHER_STACKS: u64 = RESERVED.start + (1 << 28);
/// Where local memory is kept if it holds only variables that the compiler has moved there.
const HIDDEN_LOCAL: u64 = RESERVED.start + (1 << 29);

pub struct Address {
    segment: Segment,
    /// The terms of the sum, each with its scale.
    terms: SmallVec<[(Input, u8); 2]>,
    buffer: Option<Buffer>,
}

struct Buffer {
    descriptor: Registers,
    scalar_offset: Input,
    /// Whether the descriptor's size limits the access.
    is_bounded: bool,
}

impl Address {
    /// Reads the `operands` that give the address. `None` for a form that is not modelled.
    pub fn decode(
        operation: &Operation<'_>,
        operands: &[&Operand<'_>],
        transfer: Transfer,
        target: Target,
    ) -> Option<Address> {
        let term =
            |operand, number: Number| Input::new(operand, number.words(), Field::WHOLE, number);
        let scale = if operation.has("scale_offset") {
            transfer.size
        } else {
            1
        };
        let (word, pair) = (Number::U(32), Number::U(64));
        let index = if target.has_signed_offsets() {
            Number::I(32)
        } else {
            word
        };
        let mut buffer = None;
        let terms: &[(&Operand<'_>, Number, u8)] = match (transfer.segment, operands) {
            (Segment::Flat, &[address]) => &[(address, pair, 1)],
            (Segment::Global, &[address, base]) if base.value == Value::Absent => {
                &[(address, pair, 1)]
            }
            (Segment::Flat | Segment::Global, &[offset, base]) => {
                &[(base, pair, 1), (offset, index, scale)]
            }
            (Segment::Local, &[address]) => &[(address, word, 1)],
            (Segment::Scratch, &[offset, base]) => &[(base, word, 1), (offset, word, scale)],
            (Segment::Constant, &[base, offset]) => match offset.value {
                Value::Integer(_) if target.generation < 8 => &[(base, pair, 1), (offset, word, 4)],
                Value::Integer(_) => &[(base, pair, 1), (offset, pair, 1)],
                _ => &[(base, pair, 1), (offset, word, scale)],
            },
            (Segment::Buffer, &[address, descriptor, offset]) => {
                buffer = Some(Buffer {
                    descriptor: descriptor.registers().filter(|it| it.count == 4)?,
                    scalar_offset: term(offset, word)?,
                    is_bounded: !operation.has("addr64"),
                });
                match (operation.has("addr64"), operation.has("offen")) {
                    (true, false) => &[(address, pair, 1)],
                    (false, true) => &[(address, word, 1)],
                    (false, false) if address.value == Value::Absent => &[],
                    _ => return None,
                }
            }
            _ => return None,
        };
        let terms = terms
            .iter()
            .map(|&(operand, number, scale)| Some((term(operand, number)?, scale)));
        Some(Address {
            segment: transfer.segment,
            terms: terms.collect::<Option<_>>()?,
            buffer,
        })
    }

    /// The flat address that `lane` reaches, `offset` bytes further on.
    pub fn resolve(&self, wave: &Wave, lane: u32, offset: i64) -> Result<u64, Stop> {
        let mut sum = offset.cast_unsigned();
        for (term, scale) in &self.terms {
            sum = sum.wrapping_add((term.read(wave, lane)? * i128::from(*scale)) as u64);
        }
        let (sum, is_private) = match &self.buffer {
            Some(buffer) => buffer.resolve(wave, sum)?,
            None => (sum, self.segment == Segment::Scratch),
        };
        let low = u64::from(sum as u32);
        Ok(match self.segment {
            _ if lane != wave.lane && is_private && low < STACK_END.into() => {
                OTHER_STACKS + u64::from(lane) * u64::from(STACK_END) + low
            }
            _ if lane != wave.lane => {
                return Err(Skip::new("several lanes reach memory", "").into());
            }
            _ if is_private => PRIVATE_APERTURE + low,
            Segment::Local if wave.hides_local => HIDDEN_LOCAL + low % (1 << 28),
            Segment::Local => LOCAL_APERTURE + low,
            _ => sum,
        })
    }
}

impl Buffer {
    /// The address of the byte at `offset`, and whether it is a private one.
    fn resolve(&self, wave: &Wave, offset: u64) -> Result<(u64, bool), Stop> {
        let descriptor = self.descriptor;
        let scalar_offset = self.scalar_offset.read(wave, wave.lane)? as u64;
        let base = wave.read_words(descriptor.first.range(2), wave.lane)?;
        let rest = wave.read_words(descriptor.first.plus(2).range(2), wave.lane)?;
        let (size, flags) = (rest as u32, (rest >> 32) as u32);
        if flags & PER_LANE != 0 {
            // A scalar offset into the stack counts the bytes of all lanes.
            let lanes = u64::from(wave.target.wave_size);
            return Ok((offset.wrapping_add(scalar_offset / lanes), true));
        }
        if flags & FORMAT == 0 || self.is_bounded && offset >= size.into() {
            return Err(Stop::Fault(format!(
                "the descriptor in {descriptor} does not cover the access"
            )));
        }
        Ok((base.wrapping_add(scalar_offset).wrapping_add(offset), false))
    }
}
