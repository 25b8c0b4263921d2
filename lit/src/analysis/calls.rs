//! The tools that a line calls, and its calls of FileCheck with what feeds them.

use std::path::Path;

use rlit_filecheck::{CommandLine, UsageError};
use rlit_tool::triple;

use super::RunLine;
use crate::shell::{self, Call, Command, Pipeline, Runs, Word};

/// One command of a line, with the tool that it runs.
#[derive(Clone, Debug)]
pub struct ToolCall<'a> {
    /// The tool's usual name, such as `llc` for `/usr/bin/llc-22`.
    pub tool: &'a str,
    pub command: &'a Command,
    /// The command without the `env` and `not` in front of it.
    pub call: Call<'a>,
}

/// The commands of one pipeline.
#[derive(Clone, Debug)]
pub struct PipelineCall<'a> {
    pub stages: Vec<ToolCall<'a>>,
    /// It comes after `||`, or a later `;` or `||` replaces its status.
    pub is_optional: bool,
}

/// One call of FileCheck.
#[derive(Clone, Debug)]
pub struct CheckCall<'a> {
    /// The commands before it in its pipeline. The last one is piped into it.
    pub upstream: Vec<ToolCall<'a>>,
    pub filecheck: ToolCall<'a>,
    pub arguments: Result<CommandLine, UsageError>,
    is_piped_on: bool,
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

    /// The line's pipelines, in order.
    pub fn pipelines(&self) -> Vec<PipelineCall<'_>> {
        let pipelines = self.commands.as_ref().map_or(&[][..], |l| &l.pipelines);
        let mut calls = self.tool_calls();
        let analyse = |(index, pipeline): (usize, &Pipeline)| PipelineCall {
            stages: calls.by_ref().take(pipeline.commands.len()).collect(),
            is_optional: pipeline.runs == Runs::OnFailure
                || (pipelines[index + 1..].iter()).any(|later| later.runs != Runs::OnSuccess),
        };
        pipelines.iter().enumerate().map(analyse).collect()
    }

    /// Each call of FileCheck, or of the Python `filecheck`, in order.
    pub fn check_calls(&self) -> Vec<CheckCall<'_>> {
        let pipelines = self.pipelines();
        pipelines
            .iter()
            .flat_map(PipelineCall::check_calls)
            .collect()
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

impl<'a> PipelineCall<'a> {
    pub fn check_calls(&self) -> impl Iterator<Item = CheckCall<'a>> {
        let stages = self.stages.iter().enumerate();
        let checks = stages.filter(|(_, stage)| stage.is_filecheck());
        checks.map(|(place, stage)| CheckCall {
            upstream: self.stages[..place].to_vec(),
            filecheck: stage.clone(),
            arguments: CommandLine::parse(stage.call.arguments().iter().map(|word| &word.text)),
            is_piped_on: place + 1 < self.stages.len(),
            is_optional: self.is_optional,
        })
    }
}

impl<'a> ToolCall<'a> {
    /// Whether it is FileCheck or the Python `filecheck`.
    pub fn is_filecheck(&self) -> bool {
        shell::is_filecheck(self.tool.as_ref())
    }

    /// For a call of FileCheck, as much of its command line as can be read, and the other words:
    /// unknown substitutions, `@FILE`, and the options of another FileCheck.
    pub fn filecheck_arguments(&self) -> Option<(CommandLine, Vec<String>)> {
        let mut words = self.is_filecheck().then(|| self.words().split_off(1))?;
        let mut unread = Vec::from_iter(words.extract_if(.., |word| word.starts_with(['%', '@'])));
        loop {
            match CommandLine::parse(&words) {
                Ok(line) => return Some((line, unread)),
                Err(UsageError::UnknownOption(option)) if words.contains(&option) => {
                    unread.extend(words.extract_if(.., |word| *word == option));
                }
                Err(_) => return Some((CommandLine::default(), [unread, words].concat())),
            }
        }
    }

    /// Whether the command may call FileCheck indirectly, as a wrapper or a script that is given
    /// the `test` may.
    pub fn may_hide_checks(&self, test: &Path) -> bool {
        let name = self.tool.to_ascii_lowercase();
        let is_interpreter =
            name.contains("python") || name.ends_with("sh") || name.ends_with(".py");
        let is_wrapper =
            name.contains("filecheck") || name.starts_with('%') && name.contains("check");
        let gives_checks = |word: &Word| {
            let text = word.text.to_string_lossy();
            text.contains("FileCheck") && !text.contains('/') || is_interpreter && word.text == test
        };
        !self.is_filecheck() && (is_wrapper || self.call.arguments().iter().any(gives_checks))
    }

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
