//! The one routine behind both the quick tests and the long runs: compile, assemble, and run.

use std::fmt;
use std::path::Path;

use anyhow::{Result, anyhow};

use crate::case::Case;
use crate::programs::{self, Compiler};
use crate::target::Target;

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

/// Compiles and runs each case, and gives the code to `assembler`, an llvm-mc, if there is one.
pub fn check(
    compiler: &Compiler,
    assembler: Option<&Path>,
    target: Target,
    cases: &[Case],
) -> Vec<Failure> {
    let assemble =
        |lines: &[String]| assembler.map_or(Ok(()), |mc| programs::assemble(mc, target, lines));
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
