//! Picks out the RUN lines that pipe a compiler into FileCheck.

use std::path::Path;

use rlit_filecheck::{CommandLine, UsageError};
use rlit_lit::script::{Context, Directive, Keyword, RunLine, Script, Substitutions};
use rlit_lit::shell::{Call, Word, Wrapper, without_version};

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
    /// The compiler and its arguments.
    pub command: Vec<String>,
    /// The command as it is written, before substitutions.
    pub(crate) text: String,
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
        let name = (self.command.first()).and_then(|word| Path::new(word).file_name());
        name.is_some_and(|name| {
            without_version(name) == tool || name == format!("ref{tool}").as_str()
        })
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

/// The RUN lines as they read with no config, where every `%if` holds.
pub(crate) fn expand_alone(
    script: &Script,
    source: &Path,
    temp_base: &Path,
) -> Result<Vec<RunLine>, Error> {
    let context = Context {
        source,
        temp_base,
        substitutions: &Substitutions::default(),
        recursion_limit: Some(10),
        holds: &|_| Ok(true),
        preamble: &[],
    };
    Ok(script.expand(&context)?)
}

/// A RUN line that pipes some program into FileCheck.
pub(super) struct Piped {
    run: Run,
    /// What is wrong with FileCheck's arguments.
    fault: Option<UsageError>,
}

/// Every RUN line that pipes some program into FileCheck.
///
/// `in_suite` has the lines as the suite's config expands them. A line that it lacks or empties,
/// as a false `%if` does, still owns its checks, and is read with no config.
pub(super) fn piped(
    path: &Path,
    script: &Script,
    in_suite: &[RunLine],
) -> Result<Vec<Piped>, Error> {
    // A test may redefine one of its suite's substitutions, which fails with no config.
    let alone = expand_alone(script, path, path).or_else(|error| match in_suite {
        [] => Err(error),
        _ => Ok(Vec::new()),
    })?;
    let mut runs = Vec::new();
    for directive in script.all(Keyword::Run) {
        let readings = in_suite.iter().chain(&alone);
        let mut readings = readings.filter(|line| line.number == directive.line);
        let pipe = readings.find_map(|line| {
            let (upstream, filecheck) = line.commands.as_ref().ok()?.filecheck_calls().last()?;
            Some((upstream.last()?.call(), filecheck))
        });
        if let Some((compiler, filecheck)) =
            pipe.filter(|(compiler, check)| !must_crash(compiler) && !check.is_negated())
        {
            runs.push(read(directive, &compiler, &filecheck));
        }
    }
    Ok(runs)
}

fn must_crash(call: &Call) -> bool {
    call.wrappers
        .iter()
        .any(|wrapper| matches!(wrapper, Wrapper::Not { crash: true, .. }))
}

fn read(directive: &Directive, compiler: &Call, filecheck: &Call) -> Piped {
    let text = |word: &Word| word.text.to_string_lossy().into_owned();
    let arguments = filecheck.arguments().iter().map(|word| &word.text);
    let (filecheck, fault) = match CommandLine::parse(arguments) {
        Ok(line) => (line.options, None),
        Err(fault) => (rlit_filecheck::Options::default(), Some(fault)),
    };
    let mut prefixes = filecheck.check_prefixes.clone();
    if prefixes.is_empty() {
        prefixes.push("CHECK".into());
    }
    let run = Run {
        line: directive.line,
        last_line: directive.last_line,
        prefixes,
        command: compiler.words.iter().map(text).collect(),
        text: directive.text.clone(),
        filecheck,
        is_simple: false,
    };
    Piped { run, fault }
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
