//! The state of one active lane of a wave: registers, memory, and the loads still in flight.
//!
//! Every register starts as garbage that changes from trial to trial. Correct code does read such
//! registers, for bits that it then discards, so a read is only noted; if it matters, the result
//! is wrong, and the report names the register.

use anyhow::{Result, bail, ensure};
use fastrand::Rng;

use super::Target;
use super::syntax::{Operand, Register};
use crate::byte_memory::Memory;

pub const WHOLE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// Vector memory operations finish in order.
    Vector,
    /// Scalar loads finish in any order.
    Scalar,
}

/// New contents for the bits `mask` of a register.
#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub register: Register,
    pub mask: u32,
    pub value: u32,
}

pub struct Machine {
    pub target: Target,
    /// The active lane, and so the bit that matters in a lane mask.
    pub lane: u32,
    pub scc: bool,
    pub memory: Memory,
    /// What scalar loads see: their cache knows nothing of this wave's stores.
    pub scalar_memory: Memory,
    pub stack: Memory,
    pub registers: [u32; Register::COUNT],
    defined: [bool; Register::COUNT],
    pub undefined_reads: Vec<Register>,
    /// Oldest first.
    in_flight: Vec<(Counter, Vec<Write>)>,
}

impl Machine {
    pub fn new(target: Target, memory: &Memory, rng: &mut Rng) -> Machine {
        let mut machine = Machine {
            target,
            lane: rng.u32(..target.wave_size()),
            scc: rng.bool(),
            memory: memory.clone(),
            scalar_memory: memory.clone(),
            stack: Memory::new(0),
            registers: std::array::from_fn(|_| rng.u32(..)),
            defined: [false; Register::COUNT],
            undefined_reads: Vec::new(),
            in_flight: Vec::new(),
        };
        machine.set_pair(Register::EXEC, 1 << machine.lane);
        machine
    }

    /// Gives a register its value on entry.
    pub fn set(&mut self, register: Register, value: u32) {
        self.registers[register.0] = value;
        self.defined[register.0] = true;
    }

    pub fn set_pair(&mut self, first: Register, value: u64) {
        self.set(first, value as u32);
        self.set(first.plus(1), (value >> 32) as u32);
    }

    /// Reads a register, of which the bits `mask` are wanted.
    pub fn read(&mut self, register: Register, mask: u32) -> Result<u32> {
        self.require_settled(register, mask, None)?;
        if !self.defined[register.0] && !self.undefined_reads.contains(&register) {
            self.undefined_reads.push(register);
        }
        Ok(self.registers[register.0])
    }

    /// Reads an operand that must be `words` registers wide, unless it is a constant.
    pub fn read_operand(&mut self, operand: Operand, words: usize) -> Result<u64> {
        match operand {
            Operand::Registers { first, count } if count == words => (0..count)
                .try_rfold(0, |high, n| {
                    Ok(high << 32 | u64::from(self.read(first.plus(n), WHOLE)?))
                }),
            Operand::Integer(value) if words == 1 => Ok(value & u64::from(WHOLE)),
            Operand::Integer(value) => Ok(value),
            Operand::Float(value) if words == 1 => Ok((value as f32).to_bits().into()),
            Operand::Float(value) => Ok(value.to_bits()),
            Operand::Absent => Ok(0),
            _ => bail!("expected an operand of {words} registers"),
        }
    }

    pub fn write(&mut self, write: Write) -> Result<()> {
        self.require_settled(write.register, write.mask, None)?;
        self.apply(write);
        Ok(())
    }

    fn apply(
        &mut self,
        Write {
            register,
            mask,
            value,
        }: Write,
    ) {
        self.set(register, self.registers[register.0] & !mask | value & mask);
    }

    /// Starts a memory operation, whose registers must not be touched until it is waited for.
    pub fn issue(&mut self, counter: Counter, writes: Vec<Write>) -> Result<()> {
        let ordered = (counter == Counter::Vector).then_some(counter);
        for &write in &writes {
            self.require_settled(write.register, write.mask, ordered)?;
            self.apply(write);
        }
        self.in_flight.push((counter, writes));
        Ok(())
    }

    /// Waits until at most `allowed` operations of `counter` are in flight.
    pub fn wait(&mut self, counter: Counter, allowed: usize) {
        if counter == Counter::Scalar && allowed > 0 {
            return;
        }
        let mut left = self
            .in_flight
            .iter()
            .filter(|operation| operation.0 == counter)
            .count();
        self.in_flight.retain(|operation| {
            let finishes = operation.0 == counter && left > allowed;
            left -= usize::from(finishes);
            !finishes
        });
    }

    /// A register that some load has yet to fill.
    pub fn unsettled(&self) -> Option<Register> {
        self.in_flight
            .iter()
            .find_map(|(_, writes)| Some(writes.first()?.register))
    }

    fn require_settled(
        &self,
        register: Register,
        mask: u32,
        except: Option<Counter>,
    ) -> Result<()> {
        let others = self
            .in_flight
            .iter()
            .filter(|operation| Some(operation.0) != except);
        let mut writes = others.flat_map(|operation| &operation.1);
        ensure!(
            !writes.any(|write| write.register == register && write.mask & mask != 0),
            "{register} is used before the wait for its load"
        );
        Ok(())
    }
}
