//! Runs one row of the operation table: picks the parts of the sources, and places the result.

use anyhow::{Context, Result, bail, ensure};

use super::machine::{Machine, WHOLE, Write};
use super::operations::{self, Flag, Operation, Source, signed, truth_table, unsigned};
use super::syntax::{Operand, Statement};

const MODIFIERS: &[&str] = &[
    "op_sel",
    "op_sel_hi",
    "src0_sel",
    "src1_sel",
    "dst_sel",
    "dst_unused",
    "bitop3",
];

/// The first bit and the width of each sub-dword selection.
const SELECTIONS: &[(&str, (u32, u32))] = &[
    ("BYTE_0", (0, 8)),
    ("BYTE_1", (8, 8)),
    ("BYTE_2", (16, 8)),
    ("BYTE_3", (24, 8)),
    ("WORD_0", (0, 16)),
    ("WORD_1", (16, 16)),
    ("DWORD", (0, 32)),
];

pub struct Arithmetic<'a> {
    statement: Statement<'a>,
    operation: &'static Operation,
    /// The number of operands ahead of the sources: a destination, a lane mask, or both.
    outputs: usize,
}

impl<'a> Arithmetic<'a> {
    pub fn decode(mut statement: Statement<'a>) -> Result<Self> {
        resolve_mixed_signs(&mut statement)?;
        statement.allow_only(MODIFIERS)?;
        let operation = operations::find(&statement.mnemonic).context("unknown instruction")?;
        let written = operation
            .sources
            .iter()
            .filter(|source| !matches!(source, Source::Scc | Source::Old));
        let outputs = statement
            .operands
            .len()
            .checked_sub(written.count())
            .context("too few operands")?;
        let allowed = match (statement.mnemonic.starts_with("s_"), operation.flag) {
            (true, Flag::Condition) => 0..=0,
            (false, Flag::Carry) => 1..=2,
            _ => 1..=1,
        };
        ensure!(allowed.contains(&outputs), "wrong number of operands");
        Ok(Arithmetic {
            statement,
            operation,
            outputs,
        })
    }

    /// Reads the sources and gives the writes, which the caller makes when the line is done.
    pub fn evaluate(&self, machine: &mut Machine) -> Result<Vec<Write>> {
        let Arithmetic {
            statement,
            operation,
            outputs,
        } = self;
        let low = self.compute(machine, |n| statement.flag("op_sel", n).unwrap_or(false))?;
        if statement.mnemonic.starts_with("v_pk_") {
            let high = self.compute(machine, |n| statement.flag("op_sel_hi", n).unwrap_or(true))?;
            return whole_writes(statement.operands[0], unsigned(low, 16) | high << 16, 32);
        }
        let mut writes = match operation.bits {
            1 => Vec::new(),
            _ if statement.operands[0] == Operand::Absent => Vec::new(),
            64 => whole_writes(statement.operands[0], low, 64)?,
            _ => vec![self.word_write(machine, low)?],
        };
        let bits = operation.bits.into();
        let flag = match operation.flag {
            Flag::Unchanged => return Ok(writes),
            Flag::NonZero | Flag::Condition => unsigned(low, bits) != 0,
            Flag::Carry => unsigned(low, bits) != low,
            Flag::Overflow => signed(low, bits) != low,
        };
        if statement.mnemonic.starts_with("s_") {
            machine.scc = flag;
        } else if *outputs == 2 || operation.flag == Flag::Condition {
            let mask = i128::from(flag) << machine.lane;
            writes.extend(whole_writes(
                statement.operands[outputs - 1],
                mask,
                machine.target.wave_size(),
            )?);
        }
        Ok(writes)
    }

    fn compute(
        &self,
        machine: &mut Machine,
        takes_high_half: impl Fn(usize) -> bool,
    ) -> Result<i128> {
        let operands = &self.statement.operands;
        let mut values = [0; 3];
        let mut next = 0;
        for (value, &source) in values.iter_mut().zip(self.operation.sources) {
            *value = match source {
                Source::Scc => machine.scc.into(),
                Source::Old => signed(machine.read_operand(operands[0], 1)?.into(), 32),
                Source::Mask => {
                    let words = machine.target.wave_size() as usize / 32;
                    (machine.read_operand(operands[self.outputs + next], words)? >> machine.lane
                        & 1)
                    .into()
                }
                Source::U(bits) => unsigned(
                    self.read(machine, next, bits, takes_high_half(next))?,
                    bits.into(),
                ),
                Source::I(bits) => signed(
                    self.read(machine, next, bits, takes_high_half(next))?,
                    bits.into(),
                ),
            };
            next += usize::from(!matches!(source, Source::Scc | Source::Old));
        }
        Ok(match self.statement.number("bitop3")? {
            Some(table) => truth_table(table, values),
            None => (self.operation.compute)(values),
        })
    }

    /// Source operand `n`, with the selected part moved down to bit 0.
    fn read(&self, machine: &mut Machine, n: usize, bits: u32, high_half: bool) -> Result<i128> {
        let position = self.outputs + n;
        let word: i128 = match self.statement.operands[position] {
            Operand::Half { register, high } => {
                let start = 16 * u32::from(high);
                return Ok((machine.read(register, 0xffff << start)? >> start & 0xffff).into());
            }
            operand => machine
                .read_operand(operand, bits.div_ceil(32) as usize)?
                .into(),
        };
        let Some((start, width)) = self.selection(["src0_sel", "src1_sel", "src2_sel"][n])? else {
            return Ok(word >> (16 * u32::from(high_half)));
        };
        let extend = if self.statement.sign_extended >> position & 1 == 1 {
            signed
        } else {
            unsigned
        };
        Ok(extend(word >> start, width.into()))
    }

    fn selection(&self, modifier: &str) -> Result<Option<(u32, u32)>> {
        let find = |name| {
            SELECTIONS
                .iter()
                .find(|row| row.0 == name)
                .map(|row| row.1)
                .context("bad selection")
        };
        self.statement.modifier(modifier).map(find).transpose()
    }

    /// Places a result of 16 or 32 bits.
    fn word_write(&self, machine: &Machine, result: i128) -> Result<Write> {
        let statement = &self.statement;
        let result = unsigned(result, self.operation.bits.into());
        let (register, half) = match statement.operands[0] {
            Operand::Half { register, high } if self.operation.bits == 16 => (register, Some(high)),
            Operand::Registers { first, count: 1 } => (first, self.written_half(machine)),
            _ => bail!("the destination has the wrong size"),
        };
        let (mask, value) = match (self.selection("dst_sel")?, half) {
            (Some((start, width)), _) => match statement.modifier("dst_unused") {
                Some("UNUSED_PAD") => (WHOLE, unsigned(result, width.into()) << start),
                Some("UNUSED_SEXT") => (WHOLE, signed(result, width.into()) << start),
                _ => (WHOLE >> (32 - width) << start, result << start),
            },
            (None, Some(high)) => (
                0xffff << (16 * u32::from(high)),
                result << (16 * u32::from(high)),
            ),
            (None, None) => (WHOLE, result),
        };
        Ok(Write {
            register,
            mask,
            value: value as u32,
        })
    }

    /// The half that a 16-bit result goes to, if the other half is kept and not cleared.
    fn written_half(&self, machine: &Machine) -> Option<bool> {
        let generation = machine.target.generation();
        let keeps = generation >= 10 || generation == 9 && self.statement.mnemonic == "v_mad_u16";
        let high = self.statement.flag("op_sel", self.operation.sources.len());
        (self.operation.bits == 16 && keeps).then_some(high.unwrap_or(false))
    }
}

fn whole_writes(destination: Operand, value: i128, bits: u32) -> Result<Vec<Write>> {
    match destination {
        Operand::Absent => Ok(Vec::new()),
        Operand::Registers { first, count } if count * 32 == bits as usize => {
            let write = |n| Write {
                register: first.plus(n),
                mask: WHOLE,
                value: (value >> (32 * n)) as u32,
            };
            Ok((0..count).map(write).collect())
        }
        _ => bail!("expected a destination of {bits} bits"),
    }
}

/// A dot product whose signs are given by `neg_lo` becomes the one with those signs in its name.
fn resolve_mixed_signs(statement: &mut Statement<'_>) -> Result<()> {
    if statement.mnemonic.contains("_i32_iu") {
        let name = match statement.modifier("neg_lo") {
            Some("[1,1,0]") => "_i32_i",
            None => "_u32_u",
            Some(_) => bail!("operands of different signs are not modelled"),
        };
        statement.mnemonic = statement.mnemonic.replace("_i32_iu", name);
        statement
            .modifiers
            .retain(|modifier| modifier.0 != "neg_lo");
    }
    Ok(())
}
