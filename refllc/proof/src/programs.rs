//! Runs the compiler under test and the assembler.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::case::Case;
use crate::target::Target;

/// A program with llc's command line, and the mode to run it in.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub program: PathBuf,
    pub global_isel: bool,
}

impl Compiler {
    fn compile(&self, target: Target, source: &str) -> Result<String> {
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

/// Requires that `llvm_mc` accepts `lines`.
pub fn assemble(llvm_mc: &Path, target: Target, lines: &[String]) -> Result<()> {
    let mut command = limited(llvm_mc, 10 + lines.len() / 10_000);
    command.args(["-triple=amdgcn", "-filetype=null"]);
    filter(command.args(target.flags()), &lines.join("\n")).map(drop)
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
