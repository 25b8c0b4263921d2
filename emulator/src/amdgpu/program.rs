//! A function's assembly, decoded once and run on many inputs.

use rlit_ir::{Convention, Function, LOCAL_SPACE};

use super::abi::{Abi, Variant};
use super::decode::{Code, decode};
use super::isa::Register;
use super::moves::IndexedMove;
use super::step::{Exit, Flow, Step};
use super::target::Target;
use super::wave::Wave;
use crate::call::{Inputs, Outcome, Skip, Stop, Subtarget};

pub struct Program<'a> {
    target: Target,
    abi: Abi<'a>,
    code: Code<'a>,
    /// The highest register that a run can reach.
    last_register: Register,
    /// The registers that the code may change and must restore.
    preserved: Vec<Register>,
    hides_local: bool,
}

impl<'a> Program<'a> {
    /// Decodes the lines that follow a function's label.
    pub fn decode(
        function: &'a Function,
        subtarget: &Subtarget,
        lines: &[&'a str],
        variant: Variant,
    ) -> Result<Self, Skip> {
        let target = Target::new(subtarget)?;
        let abi = Abi::new(function, target, variant)?;
        let code = decode(lines, target)?;
        let named = code.registers.iter().copied();
        let last_named = named.clone().fold(abi.last_register(), Register::max);
        let changed = named.chain(Register::EXEC.range(2).iter());
        Ok(Program {
            target,
            last_register: last_named.plus(IndexedMove::REACH),
            preserved: changed.filter(|&it| abi.is_preserved(it, target)).collect(),
            hides_local: hides_local(function, &code.steps)?,
            abi,
            code,
        })
    }

    /// Calls the function, and runs at most `step_limit` instructions.
    pub fn run(&self, inputs: &Inputs, step_limit: u32) -> Result<Outcome, Stop> {
        let mut wave = Wave::new(self.target, self.last_register, inputs);
        wave.hides_local = self.hides_local;
        self.abi.enter(&mut wave, inputs)?;
        let on_entry: Vec<u32> = self.preserved.iter().map(|&it| wave.get(it)).collect();
        let (exit, steps) = self.run_steps(&mut wave, step_limit)?;
        match exit {
            _ if exit == self.abi.exit => {}
            Exit::FallThrough => {
                return Err(Skip::new("code that stops short of the end", "").into());
            }
            Exit::Return => return Err(Stop::Fault("the code returns, but has no caller".into())),
            Exit::EndProgram => {
                return Err(Stop::Fault(
                    "the code ends with s_endpgm, but must return".into(),
                ));
            }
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
            let Some((step, line)) = self.code.steps.get(next) else {
                return Ok((Exit::FallThrough, count));
            };
            next = match step.run(wave) {
                Ok(Flow::Next) => next + 1,
                Ok(Flow::Jump(label)) => self.code.labels[label],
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
