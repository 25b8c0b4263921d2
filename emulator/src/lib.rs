//! Tests AMDGPU assembly against the LLVM IR that it was compiled from.

pub mod amdgpu;
pub mod bits;
mod byte_memory;
pub mod call;
mod check;
mod counter_example;
pub mod inputs;
mod interpret;
mod interpreter;
pub mod memory;
pub mod numbers;
mod pending;
mod subtarget;
mod trials;

pub use call::{Skip, Subtarget};
pub use check::{Module, Reference, Verdict};
pub use counter_example::{CounterExample, Mismatch};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rlit_ir::Function;

use amdgpu::{Program, Target};
use inputs::Inputs;
use interpret::interpret;

/// Calls of each function, with different operands and different garbage in the registers.
const TRIALS: u32 = 24;

/// Checks the instructions in `lines` against the interpreter.
pub fn check(function: &Function, target: Target, lines: &[&str]) -> Result<()> {
    let program = Program::decode(lines)?;
    // The name is the seed, so a failure repeats when its function is run alone.
    let name = function.name.bytes();
    let mut rng = Rng::with_seed(name.fold(0, |seed, byte| seed.rotate_left(7) ^ u64::from(byte)));
    let mut compared = false;
    for trial in 0..TRIALS {
        let inputs = Inputs::for_trial(function, trial, &mut rng);
        let Some(expected) = interpret(function, &inputs) else {
            continue;
        };
        compared |= expected.result.is_empty() || expected.result.iter().any(Option::is_some);
        program
            .check(function, target, &inputs, &expected, &mut rng)
            .with_context(|| format!("with arguments {:x?}", inputs.arguments))?;
    }
    ensure!(compared, "the result was poison in every trial");
    Ok(())
}
