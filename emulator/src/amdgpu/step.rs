//! One line of assembly, decoded once so that it can be run many times.

use super::access::Access;
use super::compute::Computation;
use super::isa::table::{self, Counter, Meaning, Number};
use super::isa::{Instruction, Kind, Operation, Register, Registers, Value};
use super::operands::{Field, Input};
use super::target::Target;
use super::wave::{WHOLE, Wave};
use crate::call::{Skip, Stop};

/// How control leaves a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Return,
    EndProgram,
    /// A shader with a result runs on into code that the driver appends.
    FallThrough,
}

impl Exit {
    pub fn name(self) -> &'static str {
        match self {
            Exit::Return => "a return",
            Exit::EndProgram => "s_endpgm",
            Exit::FallThrough => "its last instruction",
        }
    }
}

/// Where control goes after a step.
pub enum Flow {
    Next,
    /// To the label with this number.
    Jump(usize),
    Exit(Exit),
}

pub enum Step {
    Compute(Computation),
    Access(Access),
    /// The most operations of each counter that may stay in flight.
    Wait([Option<u32>; Counter::COUNT]),
    /// A cache operation, which counts as a load.
    CacheControl,
    /// Reads the given lane, or else the first that is on.
    ReadLane {
        to: Register,
        from: Input,
        lane: Option<Input>,
    },
    WriteLane {
        to: Register,
        from: Input,
        lane: Input,
    },
    /// Jumps always, or if whether the registers are zero is as given.
    Branch {
        to: usize,
        condition: Option<(Registers, bool)>,
    },
    Exit(Exit),
}

impl Step {
    /// Gives `None` for an instruction that has no effect here. `label` gives a label's number.
    pub fn decode<'a>(
        instruction: &Instruction<'a>,
        target: Target,
        mut label: impl FnMut(&'a str) -> usize,
    ) -> Result<Option<Self>, Skip> {
        let unusual = || Skip::new("unknown operand or modifier", instruction.text);
        let mut decode = |operation: &Operation<'a>| {
            if table::kind(operation) == Kind::Return {
                let ends = operation.mnemonic.starts_with("s_endpgm");
                return Ok(Some(Step::Exit(if ends {
                    Exit::EndProgram
                } else {
                    Exit::Return
                })));
            }
            let unknown = || Skip::new("unknown instruction", operation.name());
            let definition = table::define(operation).ok_or_else(unknown)?;
            let operands = &operation.operands[..];
            let word =
                |index: usize| Input::new(operands.get(index)?, 1, Field::WHOLE, Number::U(32));
            let destination = || Some(operands.first()?.registers()?.first);
            let read_lane = |lane| {
                Some(Step::ReadLane {
                    to: destination()?,
                    from: word(1)?,
                    lane,
                })
            };
            let step = match definition.meaning.ok_or_else(unknown)? {
                Meaning::Nothing => return Ok(None),
                Meaning::Arithmetic(arithmetic) => {
                    Computation::decode(operation, &definition, arithmetic, target)
                        .map(Step::Compute)
                }
                Meaning::Swap => Computation::swap(operands).map(Step::Compute),
                Meaning::Transfer(transfer) => {
                    Access::decode(operation, transfer, target).map(Step::Access)
                }
                Meaning::Wait => table::wait_counts(operation).map(Step::Wait),
                Meaning::CacheControl => Some(Step::CacheControl),
                Meaning::ReadFirstLane => read_lane(None),
                Meaning::ReadLane => word(2).and_then(|lane| read_lane(Some(lane))),
                Meaning::WriteLane => (destination().zip(word(1)).zip(word(2)))
                    .map(|((to, from), lane)| Step::WriteLane { to, from, lane }),
                Meaning::Branch { if_zero } => match operands.first().map(|it| it.value) {
                    Some(Value::Symbol(to)) => {
                        let tested = definition
                            .reads
                            .iter()
                            .map(|(_, it)| it.first.range(it.count.min(target.mask_words())));
                        Some(Step::Branch {
                            to: label(to),
                            condition: tested.zip(if_zero).next(),
                        })
                    }
                    _ => None,
                },
            };
            step.map(Some).ok_or_else(unusual)
        };
        match &instruction.operations[..] {
            [only] => decode(only),
            [first, second] => match (decode(first)?, decode(second)?) {
                (Some(Step::Compute(first)), Some(Step::Compute(second))) => Ok(Some(
                    Step::Compute(first.paired_with(second).ok_or_else(unusual)?),
                )),
                _ => Err(unusual()),
            },
            _ => Err(unusual()),
        }
    }

    #[inline]
    pub fn run(&self, wave: &mut Wave, hides_local: bool) -> Result<Flow, Stop> {
        let lane_number = |input: &Input, wave: &Wave| -> Result<u32, Stop> {
            Ok(input.read(wave, wave.lane)? as u32 % wave.target.wave_size)
        };
        match self {
            Step::Compute(computation) => computation.run(wave)?,
            Step::Access(access) => access.run(wave, hides_local)?,
            Step::Wait(counts) => {
                for (counter, allowed) in Counter::ALL.into_iter().zip(counts) {
                    allowed.inspect(|&allowed| wave.wait(counter, allowed));
                }
            }
            Step::CacheControl => _ = wave.issue(Counter::Vector),
            Step::ReadLane { to, from, lane } => {
                let lane = match lane {
                    Some(lane) => lane_number(lane, wave)?,
                    None => wave.lanes(false).next().unwrap_or(0),
                };
                wave.write(*to, lane, WHOLE, from.read(wave, lane)? as u32)?;
            }
            Step::WriteLane { to, from, lane } => {
                let lane = lane_number(lane, wave)?;
                wave.write(*to, lane, WHOLE, from.read(wave, lane)? as u32)?;
            }
            Step::Branch { to, condition } => match *condition {
                Some((tested, if_zero))
                    if (wave.read_words(tested, wave.lane)? == 0) != if_zero => {}
                _ => return Ok(Flow::Jump(*to)),
            },
            Step::Exit(exit) => return Ok(Flow::Exit(*exit)),
        }
        Ok(Flow::Next)
    }
}
