//! Runs the arithmetic rows of the instruction table.

use smallvec::{SmallVec, smallvec};

use super::isa::table::{Arithmetic, Definition, Flag, Implicit, Number, Source};
use super::isa::{Half, Operand, Operation, Register, Registers, Value};
use super::operands::{Field, Input, Output, Rest};
use super::target::Target;
use super::wave::Wave;
use crate::call::Stop;

/// One or two calculations, which all read their sources before any writes its result: an
/// instruction, the halves of a packed one, or a VOPD pair.
pub struct Computation {
    parts: SmallVec<[Part; 1]>,
    is_scalar: bool,
    flag: Flag,
    /// SCC, or the lane masks that get a bit from each lane.
    flag_outputs: SmallVec<[Registers; 2]>,
}

struct Part {
    inputs: SmallVec<[Input; 4]>,
    compute: fn([i128; 4]) -> i128,
    result: Number,
    clamps: bool,
    output: Output,
}

/// Which of a packed instruction's results is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    Unpacked,
    Half(Half),
    /// `v_pk_mov_b32`, which takes a word of each source.
    Words,
}

struct Decoder<'a, 'text> {
    operation: &'a Operation<'text>,
    definition: &'a Definition,
    arithmetic: Arithmetic,
    target: Target,
}

impl Computation {
    /// Gives `None` for an operand or a modifier that is not modelled.
    pub fn decode(
        operation: &Operation<'_>,
        definition: &Definition,
        arithmetic: Arithmetic,
        target: Target,
    ) -> Option<Computation> {
        let decoder = Decoder {
            operation,
            definition,
            arithmetic,
            target,
        };
        let packings: &[Packing] = match operation.name() {
            "v_pk_mov_b32" => &[Packing::Words],
            name if name.starts_with("v_pk_") => {
                &[Packing::Half(Half::Low), Packing::Half(Half::High)]
            }
            _ => &[Packing::Unpacked],
        };
        if !decoder.knows_modifiers(packings[0]) {
            return None;
        }
        let is_scalar =
            operation.mnemonic.starts_with("s_") || operation.mnemonic.starts_with("v_s_");
        Some(Computation {
            parts: packings
                .iter()
                .map(|&packing| decoder.part(packing))
                .collect::<Option<_>>()?,
            is_scalar,
            flag: arithmetic.row.flag,
            flag_outputs: decoder.flag_outputs(is_scalar)?,
        })
    }

    /// Copies each of two operands to the other.
    pub fn swap(operands: &[Operand<'_>]) -> Option<Computation> {
        let [first, second] = operands else {
            return None;
        };
        let copy = |from, to: &Operand<'_>| {
            let registers = to.registers().filter(|it| it.count == 1)?;
            Some(Part {
                inputs: smallvec![Input::new(from, 1, Field::WHOLE, Number::U(32))?],
                compute: |[value, ..]| value,
                result: Number::U(32),
                clamps: false,
                output: half_output(registers).unwrap_or(Output::Whole(registers)),
            })
        };
        Some(Computation {
            parts: smallvec![copy(first, second)?, copy(second, first)?],
            is_scalar: false,
            flag: Flag::Unchanged,
            flag_outputs: SmallVec::new(),
        })
    }

    /// Joins the two operations of a VOPD pair.
    pub fn paired_with(mut self, other: Computation) -> Option<Computation> {
        self.parts.extend(other.parts);
        (self.parts.len() == 2 && other.flag_outputs.is_empty()).then_some(self)
    }

    pub fn run(&self, wave: &mut Wave) -> Result<(), Stop> {
        let first = &self.parts[0];
        let mut flags = 0;
        for lane in wave.lanes(self.is_scalar) {
            let sources = first.read(wave, lane)?;
            let exact = (first.compute)(sources);
            if let Some(second) = self.parts.get(1) {
                let exact = (second.compute)(second.read(wave, lane)?);
                second.output.write(wave, lane, second.fit(exact))?;
            }
            let mut result = first.fit(exact);
            let flag = match self.flag {
                Flag::Overflow => first.result.wrap(exact) != exact,
                Flag::PicksFirst => exact != sources[1],
                _ => result != 0,
            };
            flags |= u64::from(flag) << if self.is_scalar { 0 } else { lane };
            if matches!(self.flag, Flag::SaveExec | Flag::WriteExec) {
                let exec = Register::EXEC.range(first.result.words());
                let old = wave.read_words(exec, lane)?;
                wave.write_words(exec, lane, result)?;
                result = if self.flag == Flag::SaveExec {
                    old
                } else {
                    result
                };
            }
            first.output.write(wave, lane, result)?;
        }
        let mut outputs = self.flag_outputs.iter();
        outputs.try_for_each(|&output| wave.write_words(output, wave.lane, flags))
    }
}

impl Part {
    #[inline]
    fn read(&self, wave: &Wave, lane: u32) -> Result<[i128; 4], Stop> {
        let mut sources = [0; 4];
        for (source, input) in sources.iter_mut().zip(&self.inputs) {
            *source = input.read(wave, lane)?;
        }
        Ok(sources)
    }

    /// The bits of the result.
    #[inline]
    fn fit(&self, exact: i128) -> u64 {
        let value = if self.clamps {
            self.result.clamp(exact)
        } else {
            exact
        };
        value as u64 & u64::MAX >> (64 - self.result.bits())
    }
}

impl Decoder<'_, '_> {
    fn knows_modifiers(&self, packing: Packing) -> bool {
        let row = self.arithmetic.row;
        let is_dot = self.operation.mnemonic.starts_with("v_dot");
        self.operation
            .modifiers
            .iter()
            .all(|modifier| match modifier.name {
                "src0_sel" | "src1_sel" | "dst_sel" | "dst_unused" | "bitop3" => true,
                "op_sel" => !is_dot,
                "op_sel_hi" => packing != Packing::Unpacked,
                "neg_lo" => row.sources.contains(&Source::Signs),
                "clamp" => !matches!(row.result, Number::F(_)),
                _ => false,
            })
    }

    fn part(&self, packing: Packing) -> Option<Part> {
        let Decoder {
            operation,
            arithmetic,
            ..
        } = *self;
        let sources = &operation.operands[self.definition.outputs..];
        let mut operands = sources.iter().enumerate();
        let mut input = |source: &Source| match *source {
            Source::Operand(number) => {
                let (index, operand) = operands.next()?;
                self.source(index, operand, arithmetic.resolve(number), packing)
            }
            Source::LaneBit => match operands.next().map(|(_, operand)| operand.value) {
                None => Some(Input::LaneBit(Register::VCC.range(1))),
                Some(Value::Registers(mask)) => self.lane_mask(mask).map(Input::LaneBit),
                Some(Value::Absent | Value::Integer(0)) => Some(Input::Constant(0)),
                Some(Value::Integer(-1)) => Some(Input::Constant(1)),
                Some(_) => None,
            },
            Source::Old(number) => {
                let number = arithmetic.resolve(number);
                Input::new(&operation.operands[0], number.words(), Field::WHOLE, number)
            }
            Source::Scc => Some(Input::whole(Register::SCC.range(1), Number::U(1))),
            Source::Exec => {
                let number = arithmetic.resolve(Number::T);
                Some(Input::whole(Register::EXEC.range(number.words()), number))
            }
            Source::Lane => Some(Input::Lane),
            Source::TruthTable => Some(Input::Constant(
                operation.number("bitop3").unwrap_or(0).into(),
            )),
            Source::Signs => {
                let sign = |index| i128::from(operation.flag("neg_lo", index) == Some(true));
                Some(Input::Constant(sign(0) | sign(1) << 1))
            }
        };
        let result = arithmetic.resolve(arithmetic.row.result);
        Some(Part {
            inputs: arithmetic
                .row
                .sources
                .iter()
                .map(&mut input)
                .collect::<Option<_>>()?,
            compute: arithmetic.row.compute,
            result,
            clamps: operation.has("clamp"),
            output: self.output(result, packing, sources.len())?,
        })
    }

    fn source(
        &self,
        index: usize,
        operand: &Operand<'_>,
        number: Number,
        packing: Packing,
    ) -> Option<Input> {
        let operation = self.operation;
        let selected = operation.flag("op_sel", index) == Some(true);
        let sdwa = ["src0_sel", "src1_sel"]
            .get(index)
            .and_then(|name| operation.modifier(name));
        let field = match (packing, sdwa) {
            (_, Some(name)) => Field::selected(name)?,
            (Packing::Words, _) => {
                let word = Field {
                    start: 32 * u8::from(selected),
                    width: 32,
                };
                let words = operand.registers().map_or(1, |_| 2);
                return Input::new(operand, words, word, number);
            }
            (Packing::Half(Half::High), _) => {
                Field::half(operation.flag("op_sel_hi", index) != Some(false))
            }
            _ if selected => Field::half(true),
            _ => Field::WHOLE,
        };
        Input::new(operand, number.words(), field, number)
    }

    fn output(&self, result: Number, packing: Packing, sources: usize) -> Option<Output> {
        let operation = self.operation;
        if self.arithmetic.row.flag == Flag::Condition
            || operation.operands[0].value == Value::Absent
        {
            return Some(Output::Nowhere);
        }
        let registers = operation.operands[0]
            .registers()
            .filter(|it| it.count == result.words())?;
        let half = |high| Output::Part(registers, Field::half(high), Rest::Kept);
        Some(match (packing, operation.modifier("dst_sel")) {
            (Packing::Half(which), _) => half(which == Half::High),
            (_, Some(name)) => {
                let rest = match operation.modifier("dst_unused") {
                    Some("UNUSED_PAD") => Rest::Cleared,
                    Some("UNUSED_SEXT") => Rest::SignExtended,
                    _ => Rest::Kept,
                };
                Output::Part(registers, Field::selected(name)?, rest)
            }
            _ if registers.half.is_some() => half_output(registers)?,
            _ if result.bits() == 16 && self.keeps_other_half() => {
                half(operation.flag("op_sel", sources) == Some(true))
            }
            _ => Output::Whole(registers),
        })
    }

    /// Whether a 16-bit result leaves the rest of its register as it was, and does not clear it.
    fn keeps_other_half(&self) -> bool {
        let mnemonic = self.operation.mnemonic;
        // On gfx9 those that came with `op_sel` do. They have one encoding, so their name has no suffix.
        let is_new = mnemonic == self.operation.name() && !mnemonic.contains("legacy");
        self.target.generation >= 10 || self.target.generation == 9 && is_new
    }

    fn flag_outputs(&self, is_scalar: bool) -> Option<SmallVec<[Registers; 2]>> {
        let flag = self.arithmetic.row.flag;
        let mut outputs = SmallVec::new();
        if is_scalar {
            outputs.extend((flag != Flag::Unchanged).then_some(Register::SCC.range(1)));
            return Some(outputs);
        }
        let masks =
            &self.operation.operands[usize::from(flag != Flag::Condition)..self.definition.outputs];
        for mask in masks.iter().filter(|it| it.value != Value::Absent) {
            outputs.push(self.lane_mask(mask.registers()?)?);
        }
        if self.definition.writes.contains(Implicit::EXEC) {
            outputs.push(Register::EXEC.range(self.target.mask_words()));
        }
        Some(outputs)
    }

    fn lane_mask(&self, registers: Registers) -> Option<Registers> {
        (registers.count == self.target.mask_words()).then_some(registers)
    }
}

/// The output for `v0.l` or `v0.h`.
fn half_output(registers: Registers) -> Option<Output> {
    let field = Field::half(registers.half? == Half::High);
    Some(Output::Part(registers, field, Rest::Kept))
}
