//! Picks out the RUN lines that pipe a compiler into FileCheck.

use std::collections::BTreeSet;
use std::path::Path;

use rlit_filecheck::UsageError;
use rlit_lit::analysis::CheckCall;
use rlit_lit::config::{Config, Substitution, Syntax};
use rlit_lit::script::{Context, Directive, Keyword, RunLine, Script, Substitutions};
use rlit_lit::shell::{self, Redirect, Wrapper};

use super::source::Source;
use crate::text::comment;
use crate::{Error, Format, Settings};

/// A RUN line whose checks are generated.
#[derive(Clone, Debug)]
pub struct Run {
    /// The numbers of its first and last lines, from 1.
    pub line: usize,
    pub last_line: usize,
    /// Never empty.
    pub prefixes: Vec<String>,
    /// The compiler's usual name, such as `llc`.
    pub tool: String,
    /// A short name for what it compiles for, such as `gfx900`.
    pub target: String,
    /// The compiler and its arguments.
    pub command: Vec<String>,
    /// The command as it is written, before substitutions.
    pub(crate) text: String,
    /// Whether `not` stands before the compiler.
    pub(crate) is_negated: bool,
    /// Whether the compiler's errors go into the pipe, as after `2>&1`.
    pub(crate) checks_errors: bool,
    pub(crate) filecheck: rlit_filecheck::Options,
    /// Whether it has the simple form that LLVM's scripts generate checks for. Other lines count
    /// only if their checks are not hand-written.
    pub(crate) is_simple: bool,
}

impl Run {
    /// The value of the compiler's option `name`, given without dashes.
    pub fn option(&self, name: &str) -> Option<&str> {
        let mut words = self.command.iter().skip(1);
        while let Some(word) = words.next() {
            let option = word.strip_prefix('-').map(|w| w.trim_start_matches('-'));
            match option.and_then(|option| option.strip_prefix(name)) {
                Some("") => return Some(words.next().map_or("", String::as_str)),
                Some(rest) if rest.starts_with('=') => return Some(&rest[1..]),
                _ => {}
            }
        }
        None
    }

    pub fn uses(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|own| own == prefix)
    }

    /// Whether the compiler's switch `name` is given, and not as `-name=0`.
    pub(crate) fn is_switched_on(&self, name: &str) -> bool {
        let value = |word: &'_ String| {
            Some(
                word.strip_prefix('-')?
                    .trim_start_matches('-')
                    .strip_prefix(name)?
                    .to_owned(),
            )
        };
        let mut values = self.command.iter().filter_map(value);
        values.any(|value| ["", "=1", "=true"].contains(&value.as_str()))
    }

    /// Whether the compiler is `tool`, by any path or version, or the built-in stand-in for it.
    pub(crate) fn calls(&self, tool: &str) -> bool {
        self.tool == tool || self.tool.strip_prefix("ref") == Some(tool)
    }

    /// The first word of each stage of the pipeline, as it is written.
    pub(crate) fn written_programs(&self) -> Vec<&str> {
        programs(&self.text)
    }
}

/// The first word after each `|` of `text`, which is how LLVM's scripts read a RUN line.
pub(crate) fn programs(text: &str) -> Vec<&str> {
    let stages = text.split('|');
    stages
        .map(|stage| stage.split_whitespace().next().unwrap_or_default())
        .collect()
}

/// The RUN lines as they read with no config, where every `%if` holds. They have the substitutions
/// `more`, and then those of the scripts.
pub(crate) fn expand_alone(
    script: &Script,
    source: &Path,
    temp_base: &Path,
    more: &[(&str, &str)],
) -> Result<Vec<RunLine>, Error> {
    let known = Format::ALL.iter().flat_map(|format| format.substitutions());
    let substitution = |&(pattern, replacement): &(&str, &str)| Substitution {
        pattern: pattern.into(),
        replacement: replacement.into(),
        syntax: Syntax::Literal,
    };
    let config = Config {
        substitutions: more.iter().chain(known).map(substitution).collect(),
        ..Config::default()
    };
    let context = Context {
        source,
        temp_base,
        substitutions: &Substitutions::new(&config),
        recursion_limit: Some(10),
        holds: &|_| Ok(true),
        preamble: &[],
        suite_tools: &BTreeSet::new(),
    };
    Ok(script.expand(&context)?)
}

/// A RUN line that pipes some program into FileCheck.
#[derive(Clone)]
pub(super) struct Piped {
    pub run: Run,
    /// What is wrong with FileCheck's arguments.
    fault: Option<UsageError>,
}

/// A call of FileCheck, whatever it reads.
#[derive(Clone)]
pub(crate) struct Call {
    pub line: usize,
    pub prefixes: Vec<String>,
}

/// Every RUN line that pipes some program into FileCheck, and every call of FileCheck.
///
/// `in_suite` has the lines as the suite's config expands them. A line that it lacks or empties,
/// as a false `%if` does, still owns its checks, and is read with no config.
pub(super) fn piped(
    path: &Path,
    script: &Script,
    in_suite: &[RunLine],
) -> Result<(Vec<Piped>, Vec<Call>), Error> {
    // A test may redefine one of its suite's substitutions, which fails with no config.
    let alone = expand_alone(script, path, path, &[]).or_else(|error| match in_suite {
        [] => Err(error),
        _ => Ok(Vec::new()),
    })?;
    let (mut runs, mut calls) = (Vec::new(), Vec::new());
    for directive in script.all(Keyword::Run) {
        let readings = in_suite.iter().chain(&alone);
        let readings = readings.filter(|line| line.number == directive.line);
        let mut checks = readings
            .map(RunLine::check_calls)
            .find(|checks| !checks.is_empty())
            .unwrap_or_default();
        calls.extend(checks.iter().map(|check| Call {
            line: directive.line,
            prefixes: check.prefixes(),
        }));
        runs.extend(checks.pop().and_then(|check| read(directive, check)));
    }
    Ok((runs, calls))
}

fn must_crash(call: &shell::Call) -> bool {
    call.wrappers
        .iter()
        .any(|wrapper| matches!(wrapper, Wrapper::Not { crash: true, .. }))
}

/// Reads a RUN line's call of FileCheck. `None` unless `check` expects to match what some program
/// prints.
fn read(directive: &Directive, check: CheckCall) -> Option<Piped> {
    let tools = Vec::from_iter(check.upstream.iter().map(|stage| stage.tool));
    let compiler = match Format::ALL
        .iter()
        .any(|format| format.starts_pipeline(&tools))
    {
        true => check.upstream.first()?,
        false => check.upstream.last()?,
    };
    let joins_errors = |own: &Redirect| own.descriptor == Some(2) && own.operator == ">&";
    if must_crash(&compiler.call) || check.filecheck.call.is_negated() {
        return None;
    }
    let (filecheck, fault) = match check.arguments.clone() {
        Ok(line) => (line.options, None),
        Err(fault) => (rlit_filecheck::Options::default(), Some(fault)),
    };
    let run = Run {
        line: directive.line,
        last_line: directive.last_line,
        prefixes: filecheck.prefixes(),
        tool: compiler.tool.to_owned(),
        target: check.target(),
        command: compiler.words(),
        text: directive.text.clone(),
        filecheck,
        is_negated: compiler.call.is_negated(),
        checks_errors: compiler.command.redirects.iter().any(joins_errors),
        is_simple: false,
    };
    Some(Piped { run, fault })
}

/// The format that suits the RUN lines of a test with no NOTE line. The first that any format can
/// read decides on the tool.
pub(super) fn guess_format(runs: &[Piped], settings: &Settings) -> Option<Format> {
    let runs = || runs.iter().map(|piped| &piped.run);
    runs().find_map(|first| {
        Format::ALL.iter().copied().find(|format| {
            let is_own = |run: &&Run| format.calls_tool(run, settings);
            is_own(&first) && format.suits(&Vec::from_iter(runs().filter(is_own)))
        })
    })
}

/// Those of `runs` that call the compiler of `format`.
pub(super) fn of_format(
    runs: Vec<Piped>,
    source: &Source,
    format: Format,
    settings: &Settings,
) -> Result<Vec<Run>, Error> {
    let ours = |Piped { mut run, fault }| {
        let is_comment = comment(source.line(run.line - 1)).is_some_and(|c| c.starts_with("RUN:"));
        run.is_simple = is_comment && format.is_simple(&run, settings);
        match fault {
            Some(fault) => run
                .is_simple
                .then(|| Err(Error::at(run.line, format!("FileCheck: {fault}")))),
            None => (run.is_simple || format.calls_tool(&run, settings)).then_some(Ok(run)),
        }
    };
    runs.into_iter().filter_map(ours).collect()
}
