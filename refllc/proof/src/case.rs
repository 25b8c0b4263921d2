//! One function, and the trials that compare its code with its meaning.

use anyhow::{Context, Result, bail};
use rlit_emulator::{Reference, Subtarget, Verdict};
use rlit_ir::{self as ir, Function};

use crate::target::Target;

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
        let subtarget = Subtarget::of_llc(&target.flags(), Some("amdgcn")).context("not AMDGPU")?;
        match Reference::new(self.function.clone()).check(&subtarget, &lines) {
            Verdict::Agrees => Ok(()),
            Verdict::Wrong(example) => bail!("{example}"),
            Verdict::Skipped(skip) => bail!("not emulated: {skip}"),
        }
    }
}
