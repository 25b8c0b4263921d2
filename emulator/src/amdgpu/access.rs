//! Runs loads, stores and atomic operations.

use smallvec::{SmallVec, smallvec};

use super::address::Address;
use super::isa::table::{Atomic, Counter, Direction, Number, Transfer};
use super::isa::{Half, Operand, Operation, Register, Registers, Segment};
use super::target::Target;
use super::wave::{Ticket, WHOLE, Wave};
use crate::call::Stop;
use crate::memory::LOCAL_APERTURE;

/// Those that give the address, and then cache policies, which change no result here.
#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "offset", "offset0", "offset1", "offen", "addr64", "scale_offset",
    "glc", "slc", "dlc", "sc0", "sc1", "nt", "scope", "th", "nv",
];

pub struct Access {
    transfer: Transfer,
    address: Address,
    /// One offset from the address, or two for a local access at two addresses.
    offsets: SmallVec<[i64; 2]>,
    /// The first register of each value that goes to memory, or is compared with it.
    sources: SmallVec<[Register; 2]>,
    /// The first register that comes from memory, if any does.
    destination: Option<Register>,
}

impl Access {
    /// Decodes an operation whose first `outputs` operands are written. `None` if it is not modelled.
    pub fn decode(
        operation: &Operation<'_>,
        transfer: Transfer,
        outputs: usize,
        target: Target,
    ) -> Option<Access> {
        if !(operation.modifiers.iter()).all(|modifier| MODIFIERS.contains(&modifier.name)) {
            return None;
        }
        let offset = |name| {
            operation
                .modifier(name)
                .map_or(Some(0), |_| operation.number(name))
        };
        let offsets: SmallVec<[i64; 2]> = match transfer.pair_stride {
            None => smallvec![offset("offset")?],
            Some(stride) => {
                let unit = i64::from(stride) * i64::from(transfer.size);
                [offset("offset0")?, offset("offset1")?]
                    .map(|it| it.wrapping_mul(unit))
                    .into()
            }
        };
        let (values, results) = match transfer.direction {
            Direction::Load => (0, offsets.len()),
            Direction::Store => (offsets.len(), 0),
            Direction::Atomic(atomic) => (1 + usize::from(atomic.compares_first.is_some()), 1),
        };
        // The data comes first in a buffer instruction, and elsewhere after the first part of the
        // address. Only local instructions name each value in an operand of its own.
        let operands = &operation.operands[..];
        let first = if transfer.segment == Segment::Buffer {
            0
        } else {
            outputs + 1
        };
        let count = if transfer.segment == Segment::Local {
            values
        } else {
            values.min(1)
        };
        let data = first..first + count;
        let address = operands.iter().enumerate().skip(outputs);
        let address: SmallVec<[_; 3]> = address
            .filter(|it| !data.contains(&it.0))
            .map(|it| it.1)
            .collect();

        let words = words_in(transfer);
        let split = |operand: &Operand<'_>| {
            let registers = operand
                .registers()
                .filter(|it| it.half.is_none() && it.count % words == 0)?;
            Some(registers.iter().step_by(words.into()))
        };
        let mut sources = SmallVec::new();
        for operand in operands.get(data)? {
            sources.extend(split(operand)?);
        }
        let destination = match outputs {
            0 => None,
            _ => Some(
                operands
                    .first()?
                    .registers()
                    .filter(|it| usize::from(it.count) >= results * usize::from(words))?
                    .first,
            ),
        };
        (sources.len() == values).then_some(Access {
            transfer,
            address: Address::decode(operation, &address, transfer, target)?,
            offsets,
            sources,
            destination,
        })
    }

    pub fn is_local(&self) -> bool {
        self.transfer.segment == Segment::Local
    }

    pub fn run(&self, wave: &mut Wave) -> Result<(), Stop> {
        let Transfer {
            segment, direction, ..
        } = self.transfer;
        let (ticket, local_ticket) = self.issue(wave);
        for lane in wave.lanes(segment == Segment::Constant) {
            // A load may overwrite its own address, so both of a pair's are worked out first.
            let addresses = self
                .offsets
                .iter()
                .map(|&offset| self.address.resolve(wave, lane, offset));
            let addresses: SmallVec<[u64; 2]> = addresses.collect::<Result<_, _>>()?;
            for (n, address) in (0..).zip(addresses) {
                let old = self
                    .destination
                    .map(|first| (first, self.load(wave, address)));
                match direction {
                    Direction::Load => {}
                    Direction::Store => {
                        self.store(wave, lane, self.sources[usize::from(n)], address)?
                    }
                    Direction::Atomic(atomic) => self.update(wave, lane, atomic, address)?,
                }
                let Some((first, words)) = old else { continue };
                let is_local = address >> 32 == LOCAL_APERTURE >> 32;
                let ticket = if is_local { local_ticket } else { ticket };
                let (mask, shift) = self.half();
                let registers = self.registers(first.plus(n * words_in(self.transfer)));
                for (register, word) in registers.iter().zip(words) {
                    wave.fill(ticket, register, lane, mask, word << shift)?;
                }
            }
        }
        Ok(())
    }

    /// Counts the access as started. Gives its ticket, and the one for an address in local memory.
    fn issue(&self, wave: &mut Wave) -> (Ticket, Ticket) {
        let ticket = match self.transfer.segment {
            Segment::Constant => wave.issue(Counter::Scalar),
            Segment::Local => wave.issue(Counter::Local),
            // Later generations count stores apart from loads.
            _ if self.destination.is_none() && wave.target.generation >= 10 => Ticket::default(),
            _ => wave.issue(Counter::Vector),
        };
        match self.transfer.segment {
            Segment::Flat => (ticket, wave.issue(Counter::Local)),
            _ => (ticket, ticket),
        }
    }

    /// The registers of one value.
    fn registers(&self, first: Register) -> Registers {
        first.range(words_in(self.transfer))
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
        for (register, bytes) in self.registers(first).iter().zip(&mut bytes) {
            *bytes = (wave.read(register, lane, mask)? >> shift).to_le_bytes();
        }
        wave.memory
            .store(address, &bytes.as_flattened()[..size.into()]);
        Ok(())
    }

    fn update(&self, wave: &mut Wave, lane: u32, atomic: Atomic, address: u64) -> Result<(), Stop> {
        let mut values = [0; 2];
        for (value, &first) in values.iter_mut().zip(&self.sources) {
            *value = atomic
                .number
                .wrap(wave.read_words(self.registers(first), lane)?.into());
        }
        if atomic.compares_first == Some(true) {
            values.reverse();
        }
        let [low, high, ..] = self.load(wave, address).map(i128::from);
        let new = (atomic.update)(atomic.number.wrap(high << 32 | low), values[0], values[1]);
        wave.memory
            .store(address, &new.to_le_bytes()[..self.transfer.size.into()]);
        Ok(())
    }
}

fn words_in(transfer: Transfer) -> u16 {
    transfer.size.div_ceil(4).into()
}
