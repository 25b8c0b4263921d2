//! A function's assembly, decoded once and run on many inputs.

use rlit_ir::{Convention, Function, LOCAL_SPACE};
use rustc_hash::FxHashMap;

use super::abi::Abi;
use super::isa::{Line, Register};
use super::step::{Exit, Flow, Step};
use super::target::Target;
use super::wave::Wave;
use crate::call::{Inputs, Outcome, Skip, Stop, Subtarget};

pub struct Program<'a> {
    target: Target,
    abi: Abi<'a>,
    /// Each step, with its line.
    steps: Vec<(Step, &'a str)>,
    /// The step that each label stands before, by the label's number.
    labels: Vec<usize>,
    /// The highest register that is used.
    last_register: Register,
    /// The registers that the code names and must restore.
    preserved: Vec<Register>,
    /// Whether local memory holds only stack variables that the compiler has moved there.
    hides_local: bool,
}

impl<'a> Program<'a> {
    /// Decodes the lines that follow a function's label.
    pub fn decode(
        function: &'a Function,
        subtarget: &Subtarget,
        lines: &[&'a str],
    ) -> Result<Self, Skip> {
        let target = Target::new(subtarget)?;
        let abi = Abi::new(function, target)?;
        let mut steps = Vec::with_capacity(lines.len());
        let mut labels = Labels::default();
        let mut named = vec![Register::EXEC, Register::EXEC.plus(1)];
        for line in lines {
            match Line::parse(line) {
                Line::Instruction(instruction) => {
                    let step = Step::decode(&instruction, target, |label| labels.number(label))?;
                    steps.extend(step.map(|step| (step, instruction.text)));
                    let operands = instruction.operations.iter().flat_map(|it| &it.operands);
                    named.extend(
                        operands
                            .filter_map(|it| it.registers())
                            .flat_map(|it| it.iter()),
                    );
                }
                Line::Label(label) => {
                    let number = labels.number(label);
                    labels.steps[number] = Some(steps.len());
                }
                Line::Other if line.contains(";;#ASMSTART") => {
                    return Err(Skip::new("inline assembly", ""));
                }
                Line::Other => {}
            }
        }
        named.sort_unstable();
        named.dedup();
        let last_register = named
            .iter()
            .copied()
            .fold(abi.last_register(), Register::max);
        named.retain(|&register| abi.is_preserved(register, target));
        Ok(Program {
            target,
            abi,
            hides_local: hides_local(function, &steps)?,
            steps,
            labels: labels.resolve()?,
            last_register,
            preserved: named,
        })
    }

    /// Calls the function, and runs at most `step_limit` instructions.
    pub fn run(&self, inputs: &Inputs, step_limit: u32) -> Result<Outcome, Stop> {
        let mut wave = Wave::new(self.target, self.last_register, inputs);
        self.abi.enter(&mut wave, inputs)?;
        let on_entry: Vec<u32> = self.preserved.iter().map(|&it| wave.get(it)).collect();
        let (exit, steps) = self.run_steps(&mut wave, step_limit)?;
        if exit != self.abi.exit {
            return Err(Stop::Fault(format!(
                "the function ends with {}, not with {}",
                exit.name(),
                self.abi.exit.name()
            )));
        }
        if let Some(register) = (exit == Exit::Return)
            .then(|| wave.unfinished_load())
            .flatten()
        {
            return Err(Stop::Fault(format!(
                "the load of {register} is still in flight on return"
            )));
        }
        for (&register, value) in self.preserved.iter().zip(on_entry) {
            if wave.get(register) != value {
                return Err(Stop::Fault(format!("callee-saved {register} is clobbered")));
            }
        }
        Ok(Outcome {
            results: self.abi.results(&wave)?,
            memory: wave.memory,
            steps,
        })
    }

    fn run_steps(&self, wave: &mut Wave, step_limit: u32) -> Result<(Exit, u32), Stop> {
        let mut next = 0;
        for count in 0..step_limit {
            let Some((step, line)) = self.steps.get(next) else {
                return Ok((Exit::FallThrough, count));
            };
            next = match step.run(wave, self.hides_local) {
                Ok(Flow::Next) => next + 1,
                Ok(Flow::Jump(label)) => self.labels[label],
                Ok(Flow::Exit(exit)) => return Ok((exit, count)),
                Err(Stop::Fault(fault)) => {
                    return Err(Stop::Fault(format!("{fault}, at '{line}'")));
                }
                Err(stop) => return Err(stop),
            };
        }
        Err(Stop::StepLimit)
    }
}

/// Numbers the labels as they come up, since a branch may come before its label.
#[derive(Default)]
struct Labels<'a> {
    numbers: FxHashMap<&'a str, usize>,
    steps: Vec<Option<usize>>,
}

impl<'a> Labels<'a> {
    fn number(&mut self, label: &'a str) -> usize {
        *self.numbers.entry(label).or_insert_with(|| {
            self.steps.push(None);
            self.steps.len() - 1
        })
    }

    fn resolve(self) -> Result<Vec<usize>, Skip> {
        let steps = self.steps.into_iter().collect::<Option<_>>();
        steps.ok_or_else(|| Skip::new("branch to a missing label", ""))
    }
}

/// A kernel's stack variables may be moved to local memory, where the IR does not store.
fn hides_local(function: &Function, steps: &[(Step, &str)]) -> Result<bool, Skip> {
    let is_local =
        |(step, _): &(Step, &str)| matches!(step, Step::Access(access) if access.is_local());
    if function.convention != Convention::Kernel
        || !function.has_alloca()
        || !steps.iter().any(is_local)
    {
        return Ok(false);
    }
    match (function.body.iter()).any(|it| it.ty.space() == Some(LOCAL_SPACE)) {
        true => Err(Skip::new("stack variables that may be in local memory", "")),
        false => Ok(true),
    }
}
