//! Turns the pipelines of RUN lines into assertions.
//!
//! A pipeline that reads a file is joined to those that wrote the file. So `llc -o %t` followed by
//! `FileCheck < %t` asserts what `llc | FileCheck` does, and a `sed -i` between them shows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rlit_lit::analysis::{PipelineCall, RunLine, ToolCall};
use rlit_lit::shell::{self, Word, Wrapper};

use super::arguments::Arguments;
use super::assertion::{Assertion, Stage};
use super::checks::Reader;

/// Commands whose success says nothing about a compiler, unless they write a file.
const CHORES: [&str; 6] = [":", "echo", "mkdir", "rm", "true", "rmdir"];
/// Commands that can change what every later one does.
#[rustfmt::skip]
const SHELL_SETTERS: [&str; 12] = [
    ".", "alias", "cd", "eval", "exec", "exit", "export", "pushd", "set", "source", "trap", "unset",
];

/// A pipeline, and the files through which it deals with others.
#[derive(Default)]
struct Step {
    stages: Vec<Stage>,
    /// Every word that may name a file.
    names: Vec<String>,
    /// The files that it replaces or removes.
    replaces: Vec<String>,
    /// The files and folders that it may change.
    changes: Vec<String>,
    sets_shell: bool,
    /// The earlier steps that it depends on, directly or not.
    feeders: BTreeSet<usize>,
}

/// The assertions of `lines`, in order.
pub(super) fn assertions<'a>(
    lines: &[(RunLine, Option<String>)],
    temp_base: &Path,
    reader: &Reader<'a, '_>,
) -> Vec<Assertion<'a>> {
    let mut builder = Builder {
        reader,
        temp: temp_base.with_added_extension("tmp").display().to_string(),
        steps: Vec::new(),
    };
    let mut assertions = Vec::new();
    for (line, condition) in lines {
        let mut add = |builder: &mut Builder, step, name, checks| {
            assertions.push(Assertion {
                line: line.number,
                name,
                condition: condition.clone(),
                stages: builder.join(step),
                checks,
                is_feeder: false,
            });
        };
        if line.commands.is_err() {
            let step = builder.unparsed(line);
            add(&mut builder, step, "the shell".into(), reader.hidden(line));
        }
        for pipeline in line.pipelines() {
            let step = builder.step(line, &pipeline);
            let (name, checks) = match pipeline.check_calls().next() {
                Some(call) => {
                    let checks = reader.of_call(&call);
                    let name = format!("{} ({})", call.target(), checks.prefixes().join(","));
                    (name, Some(checks))
                }
                None => {
                    let tools = Vec::from_iter(pipeline.stages.iter().map(|stage| stage.tool));
                    let subtarget = pipeline.stages.iter().find_map(ToolCall::subtarget);
                    let name = match subtarget {
                        Some(subtarget) => format!("{subtarget} ({})", tools.join(" | ")),
                        None => format!("`{}`", tools.join(" | ")),
                    };
                    let gets_test = |stage: &ToolCall| {
                        stage
                            .call
                            .arguments()
                            .iter()
                            .any(|word| word.text == reader.path)
                    };
                    let may_check = pipeline
                        .stages
                        .iter()
                        .any(|stage| stage.may_hide_checks(reader.path))
                        || pipeline.stages[1..].iter().any(gets_test);
                    let hidden = may_check.then(|| reader.hidden(line));
                    (name, hidden.flatten())
                }
            };
            add(&mut builder, step, name, checks);
        }
    }
    for &feeder in builder.steps.iter().flat_map(|step| &step.feeders) {
        assertions[feeder].is_feeder = assertions[feeder].checks.is_none();
    }
    let mut steps = builder.steps.iter();
    assertions.retain(|_| steps.next().is_some_and(|step| !step.stages.is_empty()));
    assertions
}

struct Builder<'a, 'r> {
    reader: &'r Reader<'a, 'r>,
    /// What `%t` stands for.
    temp: String,
    steps: Vec<Step>,
}

impl Builder<'_, '_> {
    /// `text` with the test's paths written as substitutions.
    fn shorten(&self, text: &str) -> String {
        let path = self.reader.path;
        let text = text
            .replace(&self.temp, "%t")
            .replace(&*path.to_string_lossy(), "%s");
        match path.parent().filter(|folder| folder.file_name().is_some()) {
            Some(folder) => text.replace(&*folder.to_string_lossy(), "%S"),
            None => text,
        }
    }

    fn word(&self, word: &Word) -> String {
        self.shorten(&word.text.to_string_lossy())
    }

    fn is_written(&self, name: &str) -> bool {
        (self.steps.iter()).any(|step| step.replaces.iter().any(|file| file == name))
    }

    /// The step for a line that only bash can parse. It counts as unchanged as long as its words
    /// are.
    fn unparsed(&self, line: &RunLine) -> Step {
        let words = Vec::from_iter(
            line.text()
                .split_whitespace()
                .map(|word| self.shorten(word)),
        );
        let stage = Stage {
            tool: "bash".into(),
            program: "bash".into(),
            negation: String::new(),
            counts: true,
            arguments: Arguments::new("bash", &words, |_| false),
            scripts: Vec::new(),
        };
        Step {
            stages: vec![stage],
            sets_shell: true,
            ..Step::default()
        }
    }

    fn step(&self, line: &RunLine, pipeline: &PipelineCall) -> Step {
        let config = self.reader.context.config;
        let pipefail = config.is_none_or(|(config, _)| config.pipefail);
        let mut step = Step::default();
        // The file that a leading `cat` pipes into the next command.
        let mut piped = None;
        for (place, call) in pipeline.stages.iter().enumerate() {
            let is_last = place + 1 == pipeline.stages.len();
            let mut stage = self.stage(call, &mut step, is_last);
            stage.counts = !pipeline.is_optional && (pipefail || is_last);
            if place > 0 {
                stage.scripts = self.scripts(call);
            }
            stage.arguments.operands.extend(piped.take());
            let is_plain = stage.negation.is_empty() && call.command.redirects.is_empty();
            match (call.tool, &stage.arguments.operands[..]) {
                ("cat", [] | [_])
                    if is_plain && !is_last && (place == 0 || call.words().len() == 1) =>
                {
                    piped = stage.arguments.operands.pop();
                }
                ("tee", files) if is_plain && place > 0 => step.changes.extend_from_slice(files),
                _ => step.stages.push(stage),
            }
        }
        if let [call] = &pipeline.stages[..] {
            self.add_effects(line, call, &mut step);
        }
        step
    }

    /// What a command on its own does to the shell and to files that it names as operands.
    fn add_effects(&self, line: &RunLine, call: &ToolCall, step: &mut Step) {
        let words = Vec::from_iter(call.call.arguments().iter().map(|word| self.word(word)));
        let has_output = !step.replaces.is_empty() || !step.changes.is_empty();
        step.sets_shell = SHELL_SETTERS.contains(&call.tool);
        match call.tool {
            "rm" => step.replaces.extend(words),
            "cp" | "mv" | "ln" => step.changes.extend(words.last().cloned()),
            "sed" if words.iter().any(|word| word.starts_with("-i")) => step.changes.extend(words),
            "FileCheck" | "cmp" | "ls" | "mkdir" | "test" => {}
            _ if line.effects.is_unknown && !has_output => {
                step.changes
                    .extend(words.into_iter().filter(|word| word.contains("%t")));
            }
            _ => {}
        }
        if CHORES.contains(&call.tool) && !has_output && !call.call.is_negated() {
            step.stages.clear();
        }
    }

    fn stage(&self, call: &ToolCall, step: &mut Step, is_last: bool) -> Stage {
        let words = Vec::from_iter(call.call.arguments().iter().map(|word| self.word(word)));
        let is_file = |word: &str| word.contains(['/', '%']) || self.is_written(word);
        let mut arguments = Arguments::new(call.tool, &words, is_file);
        let values = words
            .iter()
            .map(|word| word.rsplit('=').next().unwrap_or(word));
        step.names.extend(values.map(str::to_owned));
        if let Some((line, unread)) = call.filecheck_arguments() {
            // The options that it understands are compared with the checks.
            arguments.keep_narrowing();
            let input = line
                .input_file
                .iter()
                .filter(|file| file.as_os_str() != "-");
            // Checks in a file that can't be read are the same as long as its name is.
            let is_unread = |file: &&PathBuf| {
                *file != self.reader.path && (self.reader.context.read)(file).is_none()
            };
            let input = input.chain(line.check_file.iter().filter(is_unread));
            let rest = input.map(|file| file.display().to_string()).chain(unread);
            arguments
                .operands
                .extend(rest.map(|word| self.shorten(&word)));
        }
        // Given a file, llc prints nothing unless it is told to.
        if call.tool == "llc" && !is_last && !arguments.operands.is_empty() && !arguments.has("o") {
            arguments.set("o", "beside the input", "an input file and no -o");
        }
        let is_file = |name: &str| is_last && name != "/dev/null";
        let output = arguments.remove_if("o", |name| name == "-" || is_file(name));
        step.replaces.extend(output.filter(|name| name != "-"));
        for redirect in &call.command.redirects {
            let target = self.word(&redirect.target);
            let number = redirect.descriptor.map(|number| number.to_string());
            let written = format!(
                "{}{}{target}",
                number.unwrap_or_default(),
                redirect.operator
            );
            let (is_output, is_error) = match (redirect.descriptor, redirect.operator) {
                (_, "<") => {
                    step.names.push(target.clone());
                    arguments.operands.push(target);
                    continue;
                }
                (_, "&>") => (true, true),
                (descriptor, _) => (descriptor != Some(2), descriptor == Some(2)),
            };
            if is_error && target != "/dev/null" {
                arguments.set("stderr", "", &written);
            }
            if is_output && !is_last {
                arguments.set("stdout", &target, &written);
            }
            match redirect.operator {
                _ if target == "/dev/null" => {}
                ">" | "&>" => step.replaces.push(target),
                ">>" => step.changes.push(target),
                _ => {}
            }
        }
        if is_last && step.replaces.is_empty() {
            // Nothing reads its output, so where that goes is no matter.
            arguments.remove_if("o", |_| true);
        }
        let mut negation = String::new();
        for wrapper in &call.call.wrappers {
            match wrapper {
                Wrapper::Not { crash: true } => negation += "not --crash ",
                Wrapper::Not { .. } | Wrapper::Bang => negation += "not ",
                Wrapper::Env(words) => {
                    for word in words.iter().map(|word| self.word(word)) {
                        let (name, value) = word.split_once('=').unwrap_or((&word, ""));
                        arguments.set(&format!("env {name}"), value, &word);
                    }
                }
            }
        }
        Stage {
            tool: call.tool.to_owned(),
            program: self.program(call),
            negation,
            counts: true,
            arguments,
            scripts: Vec::new(),
        }
    }

    fn program(&self, call: &ToolCall) -> PathBuf {
        let (Some((config, _)), Some(word)) = (self.reader.context.config, call.call.words.first())
        else {
            return call.tool.into();
        };
        let alias = word.text.to_str().and_then(|name| config.tools.get(name));
        let name = alias.map_or(Path::new(&word.text), PathBuf::as_path);
        let search_path = config.environment.get(std::ffi::OsStr::new("PATH"));
        let folder = self.reader.path.parent().unwrap_or(self.reader.path);
        shell::which(name, search_path.map(|path| &**path), folder).unwrap_or_else(|| name.into())
    }

    /// The text of the scripts that `call` runs or reads. Expected output, as `diff` takes it, is
    /// no script: a change to it makes the test fail.
    fn scripts(&self, call: &ToolCall) -> Vec<Vec<u8>> {
        let arguments = call
            .call
            .arguments()
            .iter()
            .filter_map(|word| word.text.to_str());
        let arguments = arguments.filter_map(|word| match call.tool {
            "FileCheck" | "diff" | "cmp" => word.strip_prefix('@'),
            _ => Some(word),
        });
        let files = arguments.map(PathBuf::from).chain([self.program(call)]);
        let files = files.filter(|file| file.is_absolute() && file != self.reader.path);
        let texts = files.filter_map(|file| (self.reader.context.read)(&file));
        texts.filter(|text| !text.contains(&0)).collect()
    }

    /// Adds `step`, and returns its stages after those of all that it depends on.
    fn join(&mut self, mut step: Step) -> Vec<Stage> {
        let mut wanted = Vec::from_iter(step.names.iter().filter(|n| !step.replaces.contains(n)));
        for (index, earlier) in self.steps.iter().enumerate().rev() {
            let touched = || earlier.replaces.iter().chain(&earlier.changes);
            let feeds = wanted
                .iter()
                .any(|name| touched().any(|file| Path::new(name).starts_with(file)));
            if feeds || earlier.sets_shell {
                step.feeders.extend(earlier.feeders.iter().chain([&index]));
            }
            wanted.retain(|name| !earlier.replaces.contains(name));
        }
        // Such a file only carries output from one stage to the next, under any name.
        let is_carried = |name: &String| {
            let mut feeders = step.feeders.iter().map(|&index| &self.steps[index]);
            feeders.any(|feeder| !feeder.stages.is_empty() && feeder.replaces.contains(name))
        };
        for stage in &mut step.stages {
            stage.arguments.operands.retain(|name| !is_carried(name));
        }
        let earlier = step.feeders.iter().map(|&index| &self.steps[index]);
        let stages = earlier
            .chain([&step])
            .flat_map(|step| step.stages.clone())
            .collect();
        self.steps.push(step);
        stages
    }
}
