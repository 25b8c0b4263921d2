//! The one routine behind both the quick tests and the long runs: compile, assemble, and run.

use std::collections::HashMap;
use std::fmt;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;
use rlit_refllc::ir::{self, Function};

use crate::emulator::Program;
use crate::inputs::Inputs;
use crate::interpret::interpret;
use crate::target::Target;

/// Calls of each function, with different operands and different garbage in the registers.
const TRIALS: u32 = 24;

/// A program with llc's command line, and the mode to run it in.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub program: PathBuf,
    pub global_isel: bool,
}

impl Compiler {
    pub fn compile(&self, target: Target, source: &str) -> Result<String> {
        let mut command = limited(&self.program, 1 + source.len() / 8192);
        command
            .args(self.global_isel.then_some("-global-isel"))
            .arg("-mtriple=amdgcn");
        filter(command.args(target.flags()), source)
    }

    /// Each function's instructions. They are compiled together, and apart only if that fails.
    pub fn compile_each(&self, target: Target, cases: &[Case]) -> Vec<Result<Vec<String>>> {
        let source: String = cases.iter().map(|case| case.source.as_str()).collect();
        match self.compile(target, &source) {
            Ok(assembly) => {
                let mut bodies = bodies(&assembly);
                let body = |case: &Case| {
                    bodies
                        .remove(case.function.name.as_str())
                        .context("no code")
                };
                cases.iter().map(body).collect()
            }
            Err(error) if cases.len() <= 1 => vec![Err(error)],
            Err(_) => cases
                .chunks(1)
                .flat_map(|case| self.compile_each(target, case))
                .collect(),
        }
    }
}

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
        let mut rng = Rng::with_seed(
            self.function
                .name
                .bytes()
                .fold(0, |seed: u64, byte| seed.rotate_left(7) ^ u64::from(byte)),
        );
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

pub struct Failure {
    pub target: Target,
    pub source: String,
    /// Empty if there was no code that could be run.
    pub body: Vec<String>,
    pub error: anyhow::Error,
}

impl Failure {
    pub fn is_refusal(&self) -> bool {
        self.body.is_empty()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.is_refusal() {
            "REFUSED"
        } else {
            "WRONG"
        };
        writeln!(
            f,
            "; {verdict} {}: {:#}\n{}",
            self.target,
            self.error,
            self.source.trim_end()
        )?;
        self.body
            .iter()
            .try_for_each(|line| writeln!(f, ";   {line}"))
    }
}

/// Compiles `cases` for `target`, runs each, and gives them to `assembler` (llvm-mc) if there is one.
pub fn check(
    compiler: &Compiler,
    assembler: Option<&Path>,
    target: Target,
    cases: &[Case],
) -> Vec<Failure> {
    let assemble = |lines: &[String]| match assembler {
        None => Ok(()),
        Some(program) => {
            let mut command = limited(program, 10);
            command
                .args(["-triple=amdgcn", "-filetype=null"])
                .args(target.flags());
            filter(&mut command, &lines.join("\n")).map(drop)
        }
    };
    let bodies = compiler.compile_each(target, cases);
    let everything: Vec<String> = bodies.iter().flatten().flatten().cloned().collect();
    let all_assemble = assemble(&everything).is_ok();
    let judge = |(case, body): (&Case, Result<Vec<String>>)| {
        let (verdict, body) = match body {
            Ok(body) if body.iter().any(|line| spills(line)) => (
                Err(anyhow!("this kind of spill is not emulated")),
                Vec::new(),
            ),
            Ok(body) if all_assemble => (case.emulate(target, &body), body),
            Ok(body) => (
                assemble(&body).and_then(|()| case.emulate(target, &body)),
                body,
            ),
            Err(error) => (Err(error), Vec::new()),
        };
        verdict.err().map(|error| Failure {
            target,
            source: case.source.clone(),
            body,
            error,
        })
    };
    cases.iter().zip(bodies).filter_map(judge).collect()
}

fn spills(line: &str) -> bool {
    ["SCRATCH_", "v_writelane"]
        .iter()
        .any(|sign| line.contains(sign))
}

/// The instructions under each function's label, without comments or directives.
fn bodies(assembly: &str) -> HashMap<&str, Vec<String>> {
    let mut bodies = HashMap::<_, Vec<String>>::new();
    let mut current = None;
    for line in assembly.lines() {
        let code = line.split(';').next().unwrap_or(line).trim();
        if let Some(label) = code.strip_suffix(':') {
            current = (!label.starts_with('.')).then(|| bodies.entry(label).or_default());
        } else if let Some(body) = current
            .as_mut()
            .filter(|_| !code.is_empty() && !code.starts_with('.'))
        {
            body.push(code.to_owned());
        }
    }
    bodies
}

/// Runs `program` with a limit on its CPU time, since a compiler under test may never finish.
fn limited(program: &Path, seconds: usize) -> Command {
    let mut command = Command::new("sh");
    command
        .arg("-c")
        .arg(format!("ulimit -t {seconds} && exec \"$0\" \"$@\""))
        .arg(program);
    command
}

/// The output of `command` for `input`.
fn filter(command: &mut Command, input: &str) -> Result<String> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    let output = command
        .stdin(file)
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{}: {}",
        output.status,
        complaint
            .trim()
            .lines()
            .take(2)
            .collect::<Vec<_>>()
            .join(" ")
    );
    Ok(String::from_utf8(output.stdout)?)
}
