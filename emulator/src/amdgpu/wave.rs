//! The state of a wave: its registers, its memory, and the loads that are still in flight.
//!
//! One lane is the work-item. The others are off, except where the code turns them on to save
//! registers. Every register starts as garbage that differs from run to run, so code whose result
//! depends on an undefined register gives a wrong result.

use rustc_hash::FxHashMap;

use super::isa::table::Counter;
use super::isa::{Register, Registers};
use super::target::Target;
use crate::call::{Inputs, Stop};
use crate::memory::Memory;

/// The mask of a whole register.
pub const WHOLE: u32 = u32::MAX;

/// A memory operation, by its counter and its place in that counter's order. The first is number 1.
#[derive(Clone, Copy, Default)]
pub struct Ticket {
    counter: Counter,
    number: u32,
}

#[derive(Clone, Copy)]
struct Cell {
    value: u32,
    /// The last load into the low half and into the high half.
    loads: [Ticket; 2],
}

pub struct Wave {
    pub target: Target,
    /// The work-item's lane.
    pub lane: u32,
    pub memory: Memory,
    /// What scalar loads see, since their cache knows nothing of this wave's stores.
    pub scalar_memory: Memory,
    /// Whether local memory holds only stack variables that the compiler has moved there.
    pub hides_local: bool,
    seed: u64,
    /// The scalar registers, and the work-item's lane of the others.
    cells: Vec<Cell>,
    other_lanes: FxHashMap<(Register, u32), u32>,
    issued: [u32; Counter::COUNT],
    finished: [u32; Counter::COUNT],
}

impl Wave {
    /// A wave with the registers up to `last`, and one lane on.
    pub fn new(target: Target, last: Register, inputs: &Inputs) -> Wave {
        let mut rng = fastrand::Rng::with_seed(inputs.seed);
        let cell = |_| Cell {
            value: rng.u32(..),
            loads: Default::default(),
        };
        let mut wave = Wave {
            target,
            cells: (0..=last.index()).map(cell).collect(),
            lane: rng.u32(..target.wave_size),
            memory: inputs.memory.clone(),
            scalar_memory: Memory::default(),
            hides_local: false,
            seed: rng.u64(..),
            other_lanes: FxHashMap::default(),
            issued: [0; Counter::COUNT],
            finished: [0; Counter::COUNT],
        };
        wave.set(Register::SCC, rng.bool().into());
        wave.set_pair(Register::EXEC, 1 << wave.lane);
        wave
    }

    /// The work-item's value of a register, whether or not a load into it has finished.
    pub fn get(&self, register: Register) -> u32 {
        self.cells[register.index()].value
    }

    pub fn set(&mut self, register: Register, value: u32) {
        self.cells[register.index()].value = value;
    }

    pub fn set_pair(&mut self, first: Register, value: u64) {
        self.set(first, value as u32);
        self.set(first.plus(1), (value >> 32) as u32);
    }

    pub fn exec(&self) -> u64 {
        let high = self.get(Register::EXEC.plus(1));
        (u64::from(high) << 32 | u64::from(self.get(Register::EXEC)))
            & u64::MAX >> (64 - self.target.wave_size)
    }

    /// The lanes that run an instruction. A scalar one runs once, whatever EXEC holds.
    pub fn lanes(&self, is_scalar: bool) -> impl Iterator<Item = u32> + use<> {
        let mut left = if is_scalar {
            1 << self.lane
        } else {
            self.exec()
        };
        std::iter::from_fn(move || {
            let lane = (left != 0).then(|| left.trailing_zeros())?;
            left &= left - 1;
            Some(lane)
        })
    }

    /// Reads a register, of which the bits `mask` are wanted.
    #[inline]
    pub fn read(&self, register: Register, lane: u32, mask: u32) -> Result<u32, Stop> {
        self.require_finished(register, mask, None)?;
        Ok(self.lane_value(register, lane))
    }

    /// Reads one or two whole registers.
    #[inline]
    pub fn read_words(&self, registers: Registers, lane: u32) -> Result<u64, Stop> {
        let low = self.read(registers.first, lane, WHOLE)?;
        let high = match registers.count {
            1 => 0,
            _ => self.read(registers.first.plus(1), lane, WHOLE)?,
        };
        Ok(u64::from(high) << 32 | u64::from(low))
    }

    /// Writes the bits `mask` of a register.
    #[inline]
    pub fn write(
        &mut self,
        register: Register,
        lane: u32,
        mask: u32,
        value: u32,
    ) -> Result<(), Stop> {
        self.require_finished(register, mask, None)?;
        self.merge(register, lane, mask, value);
        Ok(())
    }

    /// Writes one or two whole registers.
    #[inline]
    pub fn write_words(&mut self, registers: Registers, lane: u32, value: u64) -> Result<(), Stop> {
        self.write(registers.first, lane, WHOLE, value as u32)?;
        match registers.count {
            1 => Ok(()),
            _ => self.write(registers.first.plus(1), lane, WHOLE, (value >> 32) as u32),
        }
    }

    /// Counts a memory operation as started.
    pub fn issue(&mut self, counter: Counter) -> Ticket {
        self.issued[counter as usize] += 1;
        let number = self.issued[counter as usize];
        Ticket { counter, number }
    }

    /// Writes what a load brings. Those bits must not be touched until it has been waited for.
    pub fn fill(
        &mut self,
        ticket: Ticket,
        register: Register,
        lane: u32,
        mask: u32,
        value: u32,
    ) -> Result<(), Stop> {
        let in_order = (ticket.counter != Counter::Scalar).then_some(ticket.counter);
        self.require_finished(register, mask, in_order)?;
        self.merge(register, lane, mask, value);
        let loads = &mut self.cells[register.index()].loads;
        halves(mask).for_each(|half| loads[half] = ticket);
        Ok(())
    }

    /// Waits until at most `allowed` operations of `counter` are in flight.
    pub fn wait(&mut self, counter: Counter, allowed: u32) {
        // Scalar loads finish in any order, so only a count of zero tells anything.
        if counter != Counter::Scalar || allowed == 0 {
            let at_least = self.issued[counter as usize].saturating_sub(allowed);
            let finished = &mut self.finished[counter as usize];
            *finished = at_least.max(*finished);
        }
    }

    /// A register that some load has yet to fill.
    pub fn unfinished_load(&self) -> Option<Register> {
        if self.issued == self.finished {
            return None;
        }
        let mut registers = Register::scalar(0).range(self.cells.len() as u16).iter();
        registers.find(|&register| self.require_finished(register, WHOLE, None).is_err())
    }

    #[inline]
    fn lane_value(&self, register: Register, lane: u32) -> u32 {
        if lane == self.lane || !register.is_per_lane() {
            return self.get(register);
        }
        let seed = self.seed ^ (register.index() as u64) << 8 ^ u64::from(lane);
        let written = self.other_lanes.get(&(register, lane)).copied();
        written.unwrap_or_else(|| fastrand::Rng::with_seed(seed).u32(..))
    }

    #[inline]
    fn merge(&mut self, register: Register, lane: u32, mask: u32, value: u32) {
        let value = self.lane_value(register, lane) & !mask | value & mask;
        if lane == self.lane || !register.is_per_lane() {
            self.set(register, value);
        } else {
            self.other_lanes.insert((register, lane), value);
        }
    }

    #[inline]
    fn require_finished(
        &self,
        register: Register,
        mask: u32,
        except: Option<Counter>,
    ) -> Result<(), Stop> {
        let loads = &self.cells[register.index()].loads;
        let in_flight = |half: usize| {
            let Ticket { counter, number } = loads[half];
            number > self.finished[counter as usize] && Some(counter) != except
        };
        match halves(mask).any(in_flight) {
            true => Err(used_too_early(register)),
            false => Ok(()),
        }
    }
}

/// The halves of a register that `mask` touches.
fn halves(mask: u32) -> impl Iterator<Item = usize> {
    (0..2).filter(move |half| mask >> (16 * half) & 0xffff != 0)
}

#[cold]
fn used_too_early(register: Register) -> Stop {
    Stop::Fault(format!("{register} is used before the wait for its load"))
}
