//! Runs loads and stores.

use smallvec::SmallVec;

use super::isa::table::{Counter, Number, Transfer};
use super::isa::{Half, Operand, Operation, Register, Registers, Segment, Value};
use super::operands::{Field, Input};
use super::target::Target;
use super::wave::{WHOLE, Wave};
use crate::call::{Skip, Stop};
use crate::memory::{LOCAL_APERTURE, PRIVATE_APERTURE, RESERVED, STACK_END};

/// The bit of a buffer descriptor's last word that gives each lane its own memory.
pub const PER_LANE: u32 = 1 << 23;
/// The bits of that word which must name a format, up to gfx9.
const FORMAT: u32 = 0x7_f000;
/// Where the stacks of the lanes other than the work-item's are kept.
const OTHER_STACKS: u64 = RESERVED.start + (1 << 28);
/// Where local memory is kept if it holds only variables that the compiler has moved there.
const HIDDEN_LOCAL: u64 = RESERVED.start + (1 << 29);

/// Those that give the address, and then cache policies, which change no result here.
#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "offset", "offset0", "offset1", "offen", "addr64", "scale_offset",
    "glc", "slc", "dlc", "sc0", "sc1", "nt", "scope", "th", "nv",
];

pub struct Access {
    transfer: Transfer,
    /// The registers that are moved, each with its offset from the address.
    data: SmallVec<[(Register, i64); 2]>,
    /// The terms of the address, each with its scale.
    terms: SmallVec<[(Input, u8); 2]>,
    /// The descriptor and the scalar offset of a buffer access.
    buffer: Option<(Registers, Input)>,
    is_bounded: bool,
}

impl Access {
    /// Gives `None` for a form of address that is not modelled.
    pub fn decode(operation: &Operation<'_>, transfer: Transfer, target: Target) -> Option<Access> {
        if !(operation.modifiers.iter()).all(|modifier| MODIFIERS.contains(&modifier.name)) {
            return None;
        }
        let data_operands = 1 + usize::from(transfer.is_store && transfer.pair_stride.is_some());
        let first_data = usize::from(transfer.is_store && transfer.segment != Segment::Buffer);
        let data = operation
            .operands
            .get(first_data..first_data + data_operands)?;
        let (before, after) = (
            &operation.operands[..first_data],
            &operation.operands[first_data + data_operands..],
        );
        let address: SmallVec<[&Operand<'_>; 3]> = before.iter().chain(after).collect();

        let mut access = Access {
            transfer,
            data: decode_data(operation, transfer, data)?,
            terms: SmallVec::new(),
            buffer: None,
            is_bounded: !operation.has("addr64"),
        };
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
        let terms: &[(&Operand<'_>, Number, u8)] = match (transfer.segment, &address[..]) {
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
                let descriptor = descriptor.registers().filter(|it| it.count == 4)?;
                access.buffer = Some((descriptor, term(offset, word)?));
                match (operation.has("addr64"), operation.has("offen")) {
                    (true, false) => &[(address, pair, 1)],
                    (false, true) => &[(address, word, 1)],
                    (false, false) if address.value == Value::Absent => &[],
                    _ => return None,
                }
            }
            _ => return None,
        };
        for &(operand, number, scale) in terms {
            access.terms.push((term(operand, number)?, scale));
        }
        Some(access)
    }

    pub fn is_local(&self) -> bool {
        self.transfer.segment == Segment::Local
    }

    pub fn run(&self, wave: &mut Wave, hides_local: bool) -> Result<(), Stop> {
        let Transfer {
            segment, is_store, ..
        } = self.transfer;
        let ticket = match segment {
            Segment::Constant => Some(wave.issue(Counter::Scalar)),
            Segment::Local => Some(wave.issue(Counter::Local)),
            // Later generations count stores apart from loads.
            _ if is_store && wave.target.generation >= 10 => None,
            _ => Some(wave.issue(Counter::Vector)),
        };
        let local_ticket = (segment == Segment::Flat).then(|| wave.issue(Counter::Local));
        for lane in wave.lanes(segment == Segment::Constant) {
            // A load may overwrite its own address, so both of a pair's are worked out first.
            let mut addresses = [0; 2];
            for (address, &(_, offset)) in addresses.iter_mut().zip(&self.data) {
                *address = self.address(wave, lane, offset, hides_local)?;
            }
            for (address, &(first, _)) in addresses.into_iter().zip(&self.data) {
                let is_local = address >> 32 == LOCAL_APERTURE >> 32;
                match local_ticket.filter(|_| is_local).or(ticket) {
                    Some(ticket) if !is_store => {
                        let words = self.load(wave, address);
                        let (mask, shift) = self.half();
                        for (register, word) in
                            first.range(words_in(self.transfer)).iter().zip(words)
                        {
                            wave.fill(ticket, register, lane, mask, word << shift)?;
                        }
                    }
                    _ => self.store(wave, lane, first, address)?,
                }
            }
        }
        Ok(())
    }

    /// The mask and the first bit of the part of the register that is used.
    fn half(&self) -> (u32, u32) {
        match self.transfer.half {
            None => (WHOLE, 0),
            Some(Half::Low) => (0xffff, 0),
            Some(Half::High) => (0xffff << 16, 16),
        }
    }

    fn load(&self, wave: &Wave, address: u64) -> [u32; 16] {
        let Transfer {
            segment,
            size,
            is_signed,
            ..
        } = self.transfer;
        let mut bytes = [[0; 4]; 16];
        let wanted = &mut bytes.as_flattened_mut()[..size.into()];
        match segment {
            // The hardware ignores the low bits of a scalar address.
            Segment::Constant => wave
                .scalar_memory
                .load(address - address % u64::from(size.min(4)), wanted),
            _ => wave.memory.load(address, wanted),
        }
        let mut words = bytes.map(u32::from_le_bytes);
        if is_signed {
            words[0] = Number::I(8 * size).wrap(words[0].into()) as u32;
        }
        words
    }

    fn store(&self, wave: &mut Wave, lane: u32, first: Register, address: u64) -> Result<(), Stop> {
        let size = self.transfer.size;
        let (_, shift) = self.half();
        let mask = if size < 4 { 0xffff << shift } else { WHOLE };
        let mut bytes = [[0; 4]; 16];
        for (register, bytes) in first.range(words_in(self.transfer)).iter().zip(&mut bytes) {
            *bytes = (wave.read(register, lane, mask)? >> shift).to_le_bytes();
        }
        wave.memory
            .store(address, &bytes.as_flattened()[..size.into()]);
        Ok(())
    }

    /// The flat address that a lane reaches.
    fn address(&self, wave: &Wave, lane: u32, offset: i64, hides_local: bool) -> Result<u64, Stop> {
        let mut sum = offset.cast_unsigned();
        for (term, scale) in &self.terms {
            sum = sum.wrapping_add((term.read(wave, lane)? * i128::from(*scale)) as u64);
        }
        let mut is_private = self.transfer.segment == Segment::Scratch;
        if let Some((descriptor, offset)) = self.buffer {
            let offset = offset.read(wave, lane)? as u64;
            let base = wave.read_words(descriptor.first.range(2), lane)?;
            let rest = wave.read_words(descriptor.first.plus(2).range(2), lane)?;
            let (size, flags) = (rest as u32, (rest >> 32) as u32);
            is_private = flags & PER_LANE != 0;
            if !is_private && (flags & FORMAT == 0 || self.is_bounded && sum >= size.into()) {
                return Err(Stop::Fault(format!(
                    "{descriptor} is not a descriptor of the buffer"
                )));
            }
            // A scalar offset into the stack counts the bytes of all lanes.
            let lanes = u64::from(wave.target.wave_size);
            sum = sum.wrapping_add(if is_private {
                offset / lanes
            } else {
                base.wrapping_add(offset)
            });
        }
        let low = u64::from(sum as u32);
        Ok(match self.transfer.segment {
            _ if lane != wave.lane && is_private && low < STACK_END.into() => {
                OTHER_STACKS + u64::from(lane) * u64::from(STACK_END) + low
            }
            _ if lane != wave.lane => {
                return Err(Skip::new("several lanes reach memory", "").into());
            }
            _ if is_private => PRIVATE_APERTURE + low,
            Segment::Local if hides_local => HIDDEN_LOCAL + low % (1 << 28),
            Segment::Local => LOCAL_APERTURE + low,
            _ => sum,
        })
    }
}

fn decode_data(
    operation: &Operation<'_>,
    transfer: Transfer,
    operands: &[Operand<'_>],
) -> Option<SmallVec<[(Register, i64); 2]>> {
    let words = words_in(transfer);
    let first = |operand: &Operand<'_>, count| {
        let registers = operand.registers()?;
        (registers.count == count && registers.half.is_none()).then_some(registers.first)
    };
    let offset = |name| {
        operation
            .modifier(name)
            .map_or(Some(0), |_| operation.number(name))
    };
    let Some(stride) = transfer.pair_stride else {
        return Some(SmallVec::from_elem(
            (first(&operands[0], words)?, offset("offset")?),
            1,
        ));
    };
    let registers = match operands {
        [both] => first(both, 2 * words).map(|it| [it, it.plus(words)])?,
        _ => [first(&operands[0], words)?, first(&operands[1], words)?],
    };
    let unit = i64::from(stride) * i64::from(transfer.size);
    let offsets = [offset("offset0")?, offset("offset1")?].map(|it| it.wrapping_mul(unit));
    Some(registers.into_iter().zip(offsets).collect())
}

fn term(operand: &Operand<'_>, number: Number) -> Option<Input> {
    Input::new(operand, number.words(), Field::WHOLE, number)
}

fn words_in(transfer: Transfer) -> u16 {
    transfer.size.div_ceil(4).into()
}
