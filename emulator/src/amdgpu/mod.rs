//! Runs AMDGPU assembly text for one lane, as a strict caller would.
//!
//! It shares no table with the compiler, and it is itself tested on llc's output. Besides wrong
//! results it catches garbage that reaches a result, a load used before its wait count, a scalar
//! load of stale or misaligned data, and a clobbered callee-saved register. It does not model
//! timing hazards, so it skips the instructions that only cover them.

mod abi;
mod access;
mod arithmetic;
#[expect(
    dead_code,
    unused_imports,
    reason = "the emulator does not run from it yet"
)]
mod isa;
mod machine;
mod operations;
mod syntax;
mod target;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use rlit_ir::{Convention, Function};

use crate::inputs::Inputs;
use crate::interpret::Outcome;
use access::Access;
use arithmetic::Arithmetic;
pub use isa::{
    Effects, File, Half, Instruction, Kind, Line, MemoryUse, Modifier, Operand, Operation,
    Register, RegisterUse, Registers, Segment, Value,
};
use machine::{Counter, Machine};
use syntax::Statement;
pub use syntax::without_encoding;
pub use target::Target;

#[rustfmt::skip]
const WITHOUT_EFFECT: &[&str] = &[
    "s_clause", "s_delay_alu", "s_nop", "s_sendmsg", "s_setreg_imm32_b32", "s_wait_alu",
    "s_wait_bvhcnt", "s_wait_dscnt", "s_wait_expcnt", "s_wait_samplecnt", "s_wait_storecnt",
    "s_wait_xcnt", "s_waitcnt_depctr", "s_waitcnt_vscnt", "v_nop",
];

enum Step<'a> {
    /// One operation, or two that both read before either writes.
    Arithmetic(Vec<Arithmetic<'a>>),
    Access(Access<'a>),
    Wait(Vec<(Counter, u64)>),
}

/// How control leaves a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Return,
    EndProgram,
    /// A shader with a result runs on into code that the driver appends.
    FallThrough,
}

/// One function's instructions, decoded.
pub struct Program<'a> {
    steps: Vec<(&'a str, Step<'a>)>,
    exit: Exit,
}

impl<'a> Program<'a> {
    pub fn decode(lines: &[&'a str]) -> Result<Self> {
        let (exit, lines) = match lines {
            [lines @ .., "s_endpgm"] => (Exit::EndProgram, lines),
            [lines @ .., "s_setpc_b64 s[30:31]" | "s_set_pc_i64 s[30:31]"] => (Exit::Return, lines),
            _ => (Exit::FallThrough, lines),
        };
        let effective = lines
            .iter()
            .filter(|line| !WITHOUT_EFFECT.contains(&mnemonic(line)));
        let steps = effective.map(|&line| {
            Ok((
                line,
                Step::decode(line).with_context(|| format!("at '{line}'"))?,
            ))
        });
        Ok(Program {
            steps: steps.collect::<Result<_>>()?,
            exit,
        })
    }

    /// Calls the program as `function`, and checks that it has the `expected` outcome.
    pub fn check(
        &self,
        function: &Function,
        target: Target,
        inputs: &Inputs,
        expected: &Outcome,
        rng: &mut Rng,
    ) -> Result<()> {
        let exit = match function.convention {
            Convention::Default => Exit::Return,
            _ if function.results.is_empty() => Exit::EndProgram,
            _ => Exit::FallThrough,
        };
        ensure!(
            self.exit == exit,
            "the function ends with {:?}, not {exit:?}",
            self.exit
        );
        let mut machine = Machine::new(target, &inputs.memory, rng);
        abi::pass_arguments(&mut machine, function, inputs, rng)?;
        self.run(&mut machine)?;
        let verdict = abi::check_result(&mut machine, function, &expected.result)
            .and_then(|()| check_stores(&mut machine, expected));
        match &machine.undefined_reads[..] {
            [] => verdict,
            registers => verdict.with_context(|| {
                let names: Vec<String> =
                    registers.iter().map(syntax::Register::to_string).collect();
                format!("after reading undefined {}", names.join(", "))
            }),
        }
    }

    fn run(&self, machine: &mut Machine) -> Result<()> {
        let on_entry = machine.registers;
        for (line, step) in &self.steps {
            step.execute(machine)
                .with_context(|| format!("at '{line}'"))?;
        }
        if self.exit == Exit::Return {
            abi::check_return(machine, &on_entry)
        } else {
            Ok(())
        }
    }
}

pub fn mnemonic(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or(line)
}

fn check_stores(machine: &mut Machine, expected: &Outcome) -> Result<()> {
    abi::remove_arguments(machine);
    // A store of what is already there may be left out, so contents are compared.
    for &address in machine
        .memory
        .stored
        .keys()
        .chain(expected.memory.stored.keys())
    {
        let (actual, wanted) = (
            machine.memory.load(address, 1),
            expected.memory.load(address, 1),
        );
        ensure!(
            actual == wanted,
            "the byte at {address:#x} is {actual:#x}, not {wanted:#x}"
        );
    }
    Ok(())
}

impl<'a> Step<'a> {
    fn decode(line: &'a str) -> Result<Self> {
        let name = mnemonic(line);
        if name.starts_with("s_wait") {
            return waits(&Statement::parse(line)?).map(Step::Wait);
        }
        if name.contains("_load_") || name.contains("_store_") {
            return Access::decode(Statement::parse(line)?).map(Step::Access);
        }
        let halves = line
            .split("::")
            .map(|half| Arithmetic::decode(Statement::parse(half)?));
        halves.collect::<Result<_>>().map(Step::Arithmetic)
    }

    fn execute(&self, machine: &mut Machine) -> Result<()> {
        match self {
            Step::Arithmetic(operations) => {
                let writes: Result<Vec<_>> = operations
                    .iter()
                    .map(|operation| operation.evaluate(machine))
                    .collect();
                writes?
                    .into_iter()
                    .flatten()
                    .try_for_each(|write| machine.write(write))
            }
            Step::Access(access) => access.execute(machine),
            Step::Wait(waits) => {
                waits
                    .iter()
                    .for_each(|&(counter, allowed)| machine.wait(counter, allowed as usize));
                Ok(())
            }
        }
    }
}

fn waits(statement: &Statement<'_>) -> Result<Vec<(Counter, u64)>> {
    Ok(
        match (statement.mnemonic.as_str(), &statement.operands[..]) {
            ("s_waitcnt", []) => {
                let counts = [
                    (Counter::Vector, statement.number("vmcnt")?),
                    (Counter::Scalar, statement.number("lgkmcnt")?),
                ];
                counts
                    .into_iter()
                    .filter_map(|(counter, count)| Some((counter, count?)))
                    .collect()
            }
            ("s_wait_loadcnt", &[syntax::Operand::Integer(count)]) => {
                vec![(Counter::Vector, count)]
            }
            ("s_wait_loadcnt_dscnt", &[syntax::Operand::Integer(counts)]) => {
                vec![(Counter::Vector, counts >> 8)]
            }
            ("s_wait_kmcnt", &[syntax::Operand::Integer(count)]) => vec![(Counter::Scalar, count)],
            _ => bail!("unknown wait"),
        },
    )
}
