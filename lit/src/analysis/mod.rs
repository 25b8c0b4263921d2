//! What a test's RUN lines do, worked out once and without running them.
//!
//! Each [`RunLine`] is analysed as it is expanded. It then knows the tool behind each of its
//! commands, the files that it reads and writes ([`Effects`]), and its calls of FileCheck
//! ([`CheckCall`]). Whatever is not known to be harmless counts as reading and writing anything.
//!
//! Side-by-side lines, `--prefix`, `--watch`, the updater, the lint and the digest all ask here.

mod calls;
mod clang;
mod dependencies;
mod effects;
mod tools;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

pub use calls::{CheckCall, PipelineCall, ToolCall};
pub(crate) use dependencies::may_read_unnamed_output;
pub use dependencies::with_dependencies;
pub use effects::Effects;

use crate::shell::{self, Command, CommandList, Pipeline, Runs, SyntaxError, literal};

/// A RUN line after substitution, and what it does.
#[derive(Clone, Debug)]
pub struct RunLine {
    /// The line of the test file on which it starts; 0 for a command of the preamble.
    pub number: usize,
    /// The line as the internal shell reads it.
    pub commands: Result<CommandList, SyntaxError>,
    pub effects: Effects,
    /// Whether it names a scratch file, through `%t` or the like.
    pub uses_temp: bool,
    /// The text, with paths protected from the shell's parser.
    pub(crate) protected: String,
    /// The name of each command's tool, in order.
    tools: Vec<String>,
}

/// What the analysis needs to know of the test around a line.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    /// The test's file.
    pub source: &'a Path,
    /// The stem of its scratch files.
    pub temp_base: &'a Path,
    /// The tools that the suite declares to write no file unless an option says so.
    pub suite_tools: &'a BTreeSet<String>,
}

impl RunLine {
    /// Analyses `protected`, which is the line `written` after substitution.
    pub(crate) fn new(
        number: usize,
        written: &str,
        protected: String,
        uses_temp: bool,
        test: Surroundings,
    ) -> Self {
        let commands = shell::parse(&protected);
        let (tools, effects) = match &commands {
            Ok(list) => {
                let tools = tools::identify(list, written, test.suite_tools);
                let effects = Effects::of(list, &tools, test);
                (tools, effects)
            }
            Err(_) => (Vec::new(), Effects::unknown()),
        };
        Self {
            number,
            commands,
            effects,
            uses_temp,
            protected,
            tools,
        }
    }

    /// The same line with just `commands`, in one pipeline that may do anything.
    pub fn with_pipeline(&self, commands: Vec<Command>) -> Self {
        let runs = Runs::Always;
        Self {
            tools: commands.iter().map(tools::name).collect(),
            commands: Ok(CommandList {
                pipelines: vec![Pipeline { runs, commands }],
            }),
            effects: Effects::unknown(),
            ..self.clone()
        }
    }

    /// The line as the log shows it.
    pub fn text(&self) -> Cow<'_, str> {
        literal::display(&self.protected)
    }

    /// What the log calls the line, such as `RUN: at line 3`.
    pub fn label(&self) -> String {
        match self.number {
            0 => "preamble command line".to_owned(),
            number => format!("RUN: at line {number}"),
        }
    }

    /// Whether the line neither affects another line nor is affected by one, so that it can run at
    /// any time once the shell is set up.
    pub fn is_independent(&self) -> bool {
        !self.uses_temp && !self.effects.may_write() && !self.effects.may_read_outputs()
    }
}

#[cfg(test)]
mod tests;
