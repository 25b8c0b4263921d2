//! The tools that a line calls, and its calls of FileCheck with what feeds them.

use std::path::Path;

use rlit_filecheck::{CommandLine, UsageError};
use rlit_tool::triple;

use super::RunLine;
use crate::shell::{Call, Command, Runs};

/// One command of a line, with the tool that it runs.
#[derive(Clone, Debug)]
pub struct ToolCall<'a> {
    /// The tool's usual name, such as `llc` for `/usr/bin/llc-22`.
    pub tool: &'a str,
    pub command: &'a Command,
    /// The command without the `env` and `not` in front of it.
    pub call: Call<'a>,
}

/// One call of FileCheck.
#[derive(Clone, Debug)]
pub struct CheckCall<'a> {
    /// The commands before it in its pipeline. The last one is piped into it.
    pub upstream: Vec<ToolCall<'a>>,
    pub filecheck: ToolCall<'a>,
    pub arguments: Result<CommandLine, UsageError>,
    is_piped_on: bool,
    /// It comes after `||`, or a later `;` or `||` replaces its status.
    is_optional: bool,
}

impl RunLine {
    /// Every command of the line, in order. There is none if the line can't be parsed.
    pub fn tool_calls(&self) -> impl Iterator<Item = ToolCall<'_>> {
        let commands = self.commands.iter().flat_map(|list| list.commands());
        commands.zip(&self.tools).map(|(command, tool)| ToolCall {
            tool,
            command,
            call: command.call(),
        })
    }

    /// Each call of FileCheck, or of the Python `filecheck`, in order.
    pub fn check_calls(&self) -> Vec<CheckCall<'_>> {
        let pipelines = self.commands.as_ref().map_or(&[][..], |l| &l.pipelines);
        let (mut calls, mut checks) = (self.tool_calls(), Vec::new());
        for (index, pipeline) in pipelines.iter().enumerate() {
            let stages = Vec::from_iter(calls.by_ref().take(pipeline.commands.len()));
            let is_optional = pipeline.runs == Runs::OnFailure
                || (pipelines[index + 1..].iter()).any(|later| later.runs != Runs::OnSuccess);
            for (place, stage) in stages.iter().enumerate() {
                if stage.tool.eq_ignore_ascii_case("FileCheck") {
                    let words = stage.call.arguments().iter().map(|word| &word.text);
                    checks.push(CheckCall {
                        upstream: stages[..place].to_vec(),
                        filecheck: stage.clone(),
                        arguments: CommandLine::parse(words),
                        is_piped_on: place + 1 < stages.len(),
                        is_optional,
                    });
                }
            }
        }
        checks
    }

    /// The prefixes of all the line's calls of FileCheck.
    pub fn prefixes(&self) -> Vec<String> {
        let calls = self.check_calls();
        calls.iter().flat_map(CheckCall::prefixes).collect()
    }

    pub(super) fn reads_checks_from(&self, file: &Path) -> bool {
        let calls = self.check_calls();
        calls.iter().any(|call| call.check_file() == Some(file))
    }
}

impl<'a> ToolCall<'a> {
    /// The program and its arguments.
    pub fn words(&self) -> Vec<String> {
        let words = self.call.words.iter();
        words.map(|w| w.text.to_string_lossy().into()).collect()
    }

    /// The last value given to the option `name`, after `=` or as the next word.
    pub fn option(&self, name: &str) -> Option<&'a str> {
        let arguments = self.call.arguments();
        let text = |index: usize| arguments.get(index)?.text.to_str();
        (0..arguments.len()).rev().find_map(|index| {
            let option = text(index)?.strip_prefix('-')?.trim_start_matches('-');
            match option.strip_prefix(name)? {
                "" => text(index + 1),
                rest => rest.strip_prefix('='),
            }
        })
    }

    /// The processor that the command asks for, by an option or in its triple.
    pub fn subtarget(&self) -> Option<String> {
        let named = self.option("mcpu").or_else(|| self.option("target-cpu"));
        let in_triple = || triple::processor(self.triple()?);
        named.map(str::to_owned).or_else(in_triple)
    }

    /// The triple that the command asks for, or else the architecture.
    pub fn triple(&self) -> Option<&'a str> {
        let names = ["mtriple", "triple", "target", "march"];
        names.into_iter().find_map(|name| self.option(name))
    }
}

impl CheckCall<'_> {
    /// The prefixes that it checks. There is none if its arguments can't be read.
    pub fn prefixes(&self) -> Vec<String> {
        let arguments = self.arguments.iter();
        arguments.flat_map(|line| line.options.prefixes()).collect()
    }

    /// The file that holds its checks.
    pub fn check_file(&self) -> Option<&Path> {
        self.arguments.as_ref().ok()?.check_file.as_deref()
    }

    /// Whether the line passes only if this call finds a match.
    pub fn must_match(&self, pipefail: bool) -> bool {
        !self.filecheck.call.is_negated() && !self.is_optional && (pipefail || !self.is_piped_on)
    }

    /// A short name for what it checks: the subtarget, or else the triple, the passes or the tool.
    pub fn target(&self) -> String {
        let stages = || self.upstream.iter().rev();
        let other = || {
            (stages().find_map(ToolCall::triple))
                .or_else(|| stages().find_map(|stage| stage.option("passes")))
                .unwrap_or(self.upstream.first().unwrap_or(&self.filecheck).tool)
                .to_owned()
        };
        stages().find_map(ToolCall::subtarget).unwrap_or_else(other)
    }
}
