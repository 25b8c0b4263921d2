//! Turns lines of assembly into steps.

use rustc_hash::FxHashMap;

use super::access::Access;
use super::compute::Computation;
use super::isa::table::{self, Definition, Indexed, Meaning, Number};
use super::isa::{Instruction, Kind, Line, Operation, Register, Value};
use super::moves::{IndexedMove, LaneMove};
use super::operands::{Field, Input};
use super::step::{Exit, Step};
use super::target::Target;
use crate::call::Skip;

/// A function's instructions, without those that have no effect here.
pub struct Code<'a> {
    /// Each step, with its line.
    pub steps: Vec<(Step, &'a str)>,
    /// The step that each label stands before, by the label's number.
    pub labels: Vec<usize>,
    /// The registers that the operands name, in order.
    pub registers: Vec<Register>,
}

struct Decoder<'a> {
    target: Target,
    /// Labels are numbered as they come up, since a branch may come before its label.
    label_numbers: FxHashMap<&'a str, usize>,
    labels: Vec<Option<usize>>,
    /// What `s_set_gpr_idx_on` has made M0 an index of.
    indexed: Option<Indexed>,
}

pub fn decode<'a>(lines: &[&'a str], target: Target) -> Result<Code<'a>, Skip> {
    let mut decoder = Decoder {
        target,
        label_numbers: FxHashMap::default(),
        labels: Vec::new(),
        indexed: None,
    };
    let mut steps = Vec::with_capacity(lines.len());
    let mut registers = Vec::new();
    let mut is_named = [false; Register::COUNT];
    for line in lines {
        match Line::parse(line) {
            Line::Instruction(instruction) => {
                steps.extend(
                    decoder
                        .instruction(&instruction)?
                        .map(|step| (step, instruction.text)),
                );
                let operands = instruction.operations.iter().flat_map(|it| &it.operands);
                let named = operands
                    .filter_map(|it| it.registers())
                    .flat_map(|it| it.iter());
                registers
                    .extend(named.filter(|it| !std::mem::replace(&mut is_named[it.index()], true)));
            }
            Line::Label(label) => {
                let number = decoder.label(label);
                decoder.labels[number] = Some(steps.len());
            }
            Line::Other if line.contains(";;#ASMSTART") => {
                return Err(Skip::new("inline assembly", ""));
            }
            Line::Other => {}
        }
    }
    registers.sort_unstable();
    let labels = decoder.labels.into_iter().collect::<Option<_>>();
    let labels = labels.ok_or_else(|| Skip::new("branch to a missing label", ""))?;
    Ok(Code {
        steps,
        labels,
        registers,
    })
}

impl<'a> Decoder<'a> {
    fn label(&mut self, label: &'a str) -> usize {
        *self.label_numbers.entry(label).or_insert_with(|| {
            self.labels.push(None);
            self.labels.len() - 1
        })
    }

    /// Gives `None` for an instruction that has no effect here.
    fn instruction(&mut self, instruction: &Instruction<'a>) -> Result<Option<Step>, Skip> {
        let unusual = || Skip::new("unknown operand or modifier", instruction.text);
        if instruction.kind() == Kind::Return {
            let ends = instruction.text.starts_with("s_endpgm");
            return Ok(Some(Step::Exit(if ends {
                Exit::EndProgram
            } else {
                Exit::Return
            })));
        }
        let mut line = None;
        for operation in &instruction.operations {
            let unknown = || Skip::new("unknown instruction", operation.name());
            let definition = table::define(operation).ok_or_else(unknown)?;
            let step = match definition.meaning.ok_or_else(unknown)? {
                Meaning::Nothing => continue,
                Meaning::IndexMode(None) => {
                    self.indexed = None;
                    continue;
                }
                meaning => self
                    .operation(operation, &definition, meaning)
                    .ok_or_else(unusual)?,
            };
            line = Some(match (line, step) {
                (None, step) => step,
                (Some(Step::Compute(first)), Step::Compute(second)) => {
                    Step::Compute(first.paired_with(second).ok_or_else(unusual)?)
                }
                _ => return Err(unusual()),
            });
        }
        Ok(line)
    }

    fn operation(
        &mut self,
        operation: &Operation<'a>,
        definition: &Definition,
        meaning: Meaning,
    ) -> Option<Step> {
        let (operands, target) = (&operation.operands[..], self.target);
        if let Some(indexed) = self
            .indexed
            .filter(|_| operation.mnemonic.starts_with("v_"))
        {
            let step = IndexedMove::decode(operands, indexed).map(Step::IndexedMove);
            return step.filter(|_| operation.name() == "v_mov_b32");
        }
        Some(match meaning {
            Meaning::Nothing => return None,
            Meaning::Arithmetic(arithmetic) => Step::Compute(Computation::decode(
                operation, definition, arithmetic, target,
            )?),
            Meaning::Swap => Step::Compute(Computation::swap(operands)?),
            Meaning::Transfer(transfer) => Step::Access(Access::decode(
                operation,
                transfer,
                definition.outputs,
                target,
            )?),
            Meaning::Wait => Step::Wait(table::wait_counts(operation)?),
            Meaning::CacheControl => Step::CacheControl,
            Meaning::LaneMove => Step::LaneMove(LaneMove::decode(operands)?),
            Meaning::IndexedMove(indexed) => {
                Step::IndexedMove(IndexedMove::decode(operands, indexed)?)
            }
            Meaning::IndexMode(indexed) => {
                self.indexed = indexed;
                Step::SetIndex(Input::new(
                    operands.first()?,
                    1,
                    Field::WHOLE,
                    Number::I(8),
                )?)
            }
            Meaning::Branch { if_zero } => {
                let Value::Symbol(label) = operands.first()?.value else {
                    return None;
                };
                let words = target.mask_words();
                let tested = definition
                    .reads
                    .iter()
                    .map(|(_, it)| it.first.range(it.count.min(words)));
                Step::Branch {
                    to: self.label(label),
                    condition: tested.zip(if_zero).next(),
                }
            }
        })
    }
}
