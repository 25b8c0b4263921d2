//! One function, and the trials that compare its code with its meaning.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rlit_refllc::ir::{self, Function};

use crate::emulator::Program;
use crate::inputs::Inputs;
use crate::interpret::interpret;
use crate::target::Target;

/// Calls of each function, with different operands and different garbage in the registers.
const TRIALS: u32 = 24;

/// One function, as text and parsed.
pub struct Case {
    pub source: String,
    pub function: Function,
}

impl Case {
    pub fn new(source: String) -> Result<Case> {
        let mut module = ir::parse(source.as_bytes()).with_context(|| source.clone())?;
        Ok(Case {
            function: module.functions.pop().context("no function")?,
            source,
        })
    }

    /// A case for each definition in a file. Each must start a line and end with a lone `}`.
    pub fn split(file: &str) -> Vec<Result<Case>> {
        let code: String = file
            .split_inclusive('\n')
            .filter(|line| !line.starts_with(';'))
            .collect();
        let definition = |text: &str| {
            let (inside, _) = text.split_once("\n}").context("a function has no end")?;
            Case::new(format!("define {inside}\n}}\n"))
        };
        format!("\n{code}")
            .split("\ndefine ")
            .skip(1)
            .map(definition)
            .collect()
    }

    /// Checks the instructions in `body` against the interpreter.
    pub fn emulate(&self, target: Target, body: &[impl AsRef<str>]) -> Result<()> {
        let lines: Vec<&str> = body.iter().map(AsRef::as_ref).collect();
        let program = Program::decode(&lines)?;
        // The name is the seed, so a failure repeats when its function is run alone.
        let name = self.function.name.bytes();
        let mut rng =
            Rng::with_seed(name.fold(0, |seed, byte| seed.rotate_left(7) ^ u64::from(byte)));
        let mut compared = false;
        for trial in 0..TRIALS {
            let inputs = Inputs::for_trial(&self.function, trial, &mut rng);
            let Some(expected) = interpret(&self.function, &inputs) else {
                continue;
            };
            compared |= expected.result.is_empty() || expected.result.iter().any(Option::is_some);
            program
                .check(&self.function, target, &inputs, &expected, &mut rng)
                .with_context(|| format!("with arguments {:x?}", inputs.arguments))?;
        }
        ensure!(compared, "the result was poison in every trial");
        Ok(())
    }
}
