//! Loads and stores. A mnemonic spells the addressing form, the direction and the size.

use anyhow::{Context, Result, bail, ensure};
use num_bigint::BigUint;

use super::machine::{Counter, Machine, WHOLE, Write};
use super::syntax::{Operand, Register, Statement};
use crate::bits::{signed, word, wrap};
use crate::byte_memory::Memory;

/// Addressing, and then cache policies, which change no result here.
const MODIFIERS: &[&str] = &[
    "offset",
    "addr64",
    "scale_offset",
    "glc",
    "slc",
    "dlc",
    "scope",
    "th",
    "nv",
];

/// Names, the size in bytes, and whether a load extends the sign.
const SIZES: &[(&[&str], u32, bool)] = &[
    (&["byte", "ubyte", "b8", "u8"], 1, false),
    (&["sbyte", "i8"], 1, true),
    (&["short", "ushort", "b16", "u16"], 2, false),
    (&["sshort", "i16"], 2, true),
    (&["dword", "b32"], 4, false),
    (&["dwordx2", "b64"], 8, false),
    (&["dwordx3", "b96"], 12, false),
    (&["dwordx4", "b128"], 16, false),
    (&["dwordx8", "b256"], 32, false),
    (&["dwordx16", "b512"], 64, false),
];

const STACK_POINTER: Operand = Operand::Registers {
    first: Register::scalar(32),
    count: 1,
};
const STACK_RESOURCE: Operand = Operand::Registers {
    first: Register::scalar(0),
    count: 4,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Scalar,
    Buffer,
    Flat,
    Global,
    /// A word at an offset from the stack pointer.
    Stack,
}

pub struct Access<'a> {
    statement: Statement<'a>,
    form: Form,
    is_store: bool,
    size: u32,
    is_signed: bool,
    /// For a `d16` access, the first bit of the half that it uses.
    half: Option<u32>,
    data: Register,
}

impl<'a> Access<'a> {
    /// Decodes `statement`, leaving only the address among its operands.
    pub fn decode(mut statement: Statement<'a>) -> Result<Self> {
        statement.allow_only(MODIFIERS)?;
        let parts: Vec<&str> = statement.mnemonic.split('_').collect();
        let form = match parts[0] {
            "s" => Form::Scalar,
            "buffer" if statement.operands.last() == Some(&STACK_POINTER) => Form::Stack,
            "scratch" => Form::Stack,
            "buffer" => Form::Buffer,
            "flat" => Form::Flat,
            "global" => Form::Global,
            _ => bail!("unknown instruction"),
        };
        let row = SIZES
            .iter()
            .find(|row| row.0.iter().any(|name| parts.contains(name)));
        let &(_, size, is_signed) = row.context("unknown size")?;
        let is_store = parts.contains(&"store");
        let half = parts
            .contains(&"d16")
            .then(|| 16 * u32::from(parts.contains(&"hi")));
        ensure!(statement.operands.len() >= 2, "too few operands");
        match statement
            .operands
            .remove(usize::from(is_store && parts[0] != "buffer"))
        {
            Operand::Registers { first, count } if count == size.div_ceil(4) as usize => {
                Ok(Access {
                    statement,
                    form,
                    is_store,
                    size,
                    is_signed,
                    half,
                    data: first,
                })
            }
            _ => bail!("the data operand has the wrong size"),
        }
    }

    pub fn execute(&self, machine: &mut Machine) -> Result<()> {
        let offset = self.statement.number("offset")?.unwrap_or(0);
        let address = self.address(machine)?.wrapping_add(offset);
        let registers = (0..self.size.div_ceil(4) as usize).map(|n| self.data.plus(n));
        let start = self.half.unwrap_or(0);
        if self.is_store {
            let mask = if self.size < 4 {
                0xffff << start
            } else {
                WHOLE
            };
            let words: Result<Vec<u32>> = registers
                .map(|register| machine.read(register, mask))
                .collect();
            self.memory(machine)
                .store(address, self.size, &(BigUint::new(words?) >> start));
            // Later generations count stores apart from loads.
            let counts = machine.target.generation() < 10;
            return if counts {
                machine.issue(Counter::Vector, Vec::new())
            } else {
                Ok(())
            };
        }
        let (counter, mut value) = if self.form == Form::Scalar {
            // The hardware ignores the low bits of a scalar address.
            let aligned = address - address % u64::from(self.size.min(4));
            (
                Counter::Scalar,
                machine.scalar_memory.load(aligned, self.size),
            )
        } else {
            (
                Counter::Vector,
                self.memory(machine).load(address, self.size),
            )
        };
        if self.is_signed {
            value = wrap(&signed(&value, 8 * self.size), 32);
        }
        let mask = self.half.map_or(WHOLE, |start| 0xffff << start);
        let write = |(n, register)| Write {
            register,
            mask,
            value: word(&value, n) << start,
        };
        machine.issue(counter, registers.enumerate().map(write).collect())
    }

    fn memory<'m>(&self, machine: &'m mut Machine) -> &'m mut Memory {
        if self.form == Form::Stack {
            &mut machine.stack
        } else {
            &mut machine.memory
        }
    }

    fn address(&self, machine: &mut Machine) -> Result<u64> {
        let scale = self
            .statement
            .modifier("scale_offset")
            .map_or(1, |_| u64::from(self.size));
        let (base, offset) = match (self.form, &self.statement.operands[..]) {
            (Form::Flat, &[address]) | (Form::Global, &[address, Operand::Absent]) => (address, 0),
            (Form::Global, &[offset, base]) => {
                let offset = machine.read_operand(offset, 1)?;
                let is_signed = machine.target.number == 1250;
                (
                    base,
                    if is_signed {
                        offset as i32 as u64
                    } else {
                        offset
                    }
                    .wrapping_mul(scale),
                )
            }
            (Form::Scalar, &[base, Operand::Integer(offset)]) => (
                base,
                if machine.target.generation() == 7 {
                    4 * offset
                } else {
                    offset
                },
            ),
            (Form::Scalar, &[base, offset]) => (base, machine.read_operand(offset, 1)? * scale),
            (Form::Buffer, &[address, Operand::Registers { first, count: 4 }, offset]) => {
                let addr64 = self.statement.modifier("addr64").is_some();
                ensure!(
                    addr64 == (address != Operand::Absent),
                    "'addr64' and its address go together"
                );
                (
                    address,
                    buffer_base(machine, first, addr64)?
                        .wrapping_add(machine.read_operand(offset, 1)?),
                )
            }
            (
                Form::Stack,
                [Operand::Absent, STACK_POINTER] | [Operand::Absent, STACK_RESOURCE, STACK_POINTER],
            ) => {
                return machine.read_operand(STACK_POINTER, 1);
            }
            _ => bail!("unknown form of address"),
        };
        Ok(machine.read_operand(base, 2)?.wrapping_add(offset))
    }
}

/// The base address of a buffer descriptor, which must describe all of memory.
fn buffer_base(machine: &mut Machine, first: Register, addr64: bool) -> Result<u64> {
    const FORMAT: u32 = 0xf000;
    let base = machine.read_operand(Operand::Registers { first, count: 2 }, 2)?;
    let records = machine.read(first.plus(2), WHOLE)?;
    let format = machine.read(first.plus(3), WHOLE)?;
    ensure!(
        format == FORMAT && (addr64 || records == u32::MAX),
        "bad buffer descriptor"
    );
    Ok(base)
}
