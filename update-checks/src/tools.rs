//! Runs a RUN line again with a variation, for formats that need more than its output.
//!
//! Only clang knows which line of the source a mangled name belongs to, and only llvm-mc which of
//! its output comes from which line.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rlit_lit::exec::{self, LineResult, Rerun};
use rlit_lit::guard::TempFolder;
use rlit_lit::script::RunLine;
use rlit_lit::shell::{Command, Redirect, Word};

use crate::{Error, Run};

/// How to vary the commands that a RUN line pipes into FileCheck.
#[derive(Clone, Copy, Debug)]
pub enum Variation<'a> {
    /// They read this text in place of the test.
    Source(&'a [u8]),
    /// Like `Source`, and the first one's errors stay apart from its output even after `2>&1`.
    SourceWithErrorsApart(&'a [u8]),
    /// Only the first runs, with these further arguments.
    Arguments(&'a [&'a str]),
}

/// What the commands printed.
#[derive(Clone, Debug, Default)]
pub struct Streams {
    pub output: Vec<u8>,
    /// The standard error of the first command, unless that went into the output.
    pub errors: Vec<u8>,
    pub succeeded: bool,
}

/// Runs variations of a test's RUN lines.
pub trait Tools: Sync {
    fn run(&self, run: &Run, variation: Variation) -> Result<Streams, Error>;
}

impl Streams {
    /// The output, if the commands succeeded. `attempt` says what `run` was run for.
    pub(crate) fn require(self, run: &Run, attempt: &str) -> Result<Vec<u8>, Error> {
        if self.succeeded {
            return Ok(self.output);
        }
        let log = String::from_utf8_lossy(&self.errors);
        let log: String = log
            .lines()
            .take(5)
            .flat_map(|line| ["\n  ", line])
            .collect();
        Err(Error::at(
            run.line,
            format!("{} fails {attempt}{log}", run.tool),
        ))
    }
}

/// The [`Tools`] of a test whose RUN lines have just run, so that their scratch files are there.
pub struct SuiteTools<'a> {
    pub rerun: Rerun<'a>,
    pub results: &'a [LineResult],
    /// Where the variations' own files may go.
    pub temp_folder: &'a Path,
}

impl Tools for SuiteTools<'_> {
    fn run(&self, run: &Run, variation: Variation) -> Result<Streams, Error> {
        let folder = TempFolder::new("update-checks-", self.temp_folder)?;
        let [output, errors] = [".output", ".errors"].map(|name| folder.path().join(name));
        let sets_up = |line: &&RunLine| {
            line.number == 0 || (line.number < run.line && line.effects.changes_shell)
        };
        let all = || self.results.iter().map(|result| &result.line);
        let mut lines: Vec<RunLine> = all().filter(sets_up).cloned().collect();
        let own = all().find(|line| line.number == run.line);
        let mut commands = own.and_then(upstream).ok_or_else(|| {
            Error::at(
                run.line,
                "this RUN line pipes nothing into FileCheck in its suite",
            )
        })?;
        self.vary(&mut commands, run, variation, folder.path())?;
        if !commands[0].redirects.iter().any(redirects_errors) {
            commands[0].redirects.push(redirect(Some(2), &errors));
        }
        // It goes first, so that a `2>&1` follows it.
        let last = commands.len() - 1;
        commands[last].redirects.insert(0, redirect(None, &output));
        lines.extend(own.map(|line| line.with_pipeline(commands)));

        let options = exec::Options::default();
        let Rerun {
            executor,
            test,
            stop,
        } = self.rerun;
        let outcome = executor.run_lines(test, lines, &options, stop);
        // The time-out is for the test's own lines.
        let traces = outcome.lines.iter().flat_map(|line| &line.trace);
        stop.add_wait(traces.map(|trace| trace.elapsed).sum());
        let trace = outcome.lines.last().and_then(|line| line.trace.as_ref());
        let trace = trace.filter(|trace| !trace.was_stopped() && !trace.unresolved);
        let trace = trace.ok_or_else(|| Error::at(run.line, outcome.result.output.trim_end()))?;
        Ok(Streams {
            output: fs::read(output)?,
            errors: fs::read(errors).unwrap_or_default(),
            succeeded: !trace.has_failed(),
        })
    }
}

impl SuiteTools<'_> {
    fn vary(
        &self,
        commands: &mut Vec<Command>,
        run: &Run,
        variation: Variation,
        folder: &Path,
    ) -> Result<(), Error> {
        let text = match variation {
            Variation::Arguments(arguments) => {
                commands.truncate(1);
                commands[0].words.extend(arguments.iter().map(word));
                commands[0].redirects.retain(|own| own.operator == "<");
                return Ok(());
            }
            Variation::SourceWithErrorsApart(text) => {
                commands[0].redirects.retain(|own| !redirects_errors(own));
                text
            }
            Variation::Source(text) => text,
        };
        let source = self.rerun.test.source_path();
        let copy = folder.join(source.file_name().unwrap_or_default());
        fs::write(&copy, text)?;
        let names_source = |word: &&mut Word| word.bytes() == source.as_os_str().as_bytes();
        for (place, command) in commands.iter_mut().enumerate() {
            let targets = command.redirects.iter_mut().map(|own| &mut own.target);
            targets
                .filter(names_source)
                .for_each(|own| *own = word(&copy));
            if place == 0 && run.tool.starts_with("clang") {
                // The file keeps its path, which is in the output and says where its headers are.
                let paths = [source.as_os_str(), copy.as_os_str()].join(";".as_ref());
                for option in [word("-remap-file"), word(paths)] {
                    command
                        .words
                        .extend((!run.is_switched_on("cc1")).then(|| word("-Xclang")));
                    command.words.push(option);
                }
            } else {
                command
                    .words
                    .iter_mut()
                    .filter(names_source)
                    .for_each(|own| *own = word(&copy));
            }
        }
        Ok(())
    }
}

/// The commands before the last FileCheck of `line`, if there are any.
fn upstream(line: &RunLine) -> Option<Vec<Command>> {
    let calls = line.check_calls().pop()?.upstream;
    (!calls.is_empty()).then(|| calls.iter().map(|call| call.command.clone()).collect())
}

fn redirects_errors(redirect: &Redirect) -> bool {
    redirect.descriptor == Some(2)
}

fn word(text: impl AsRef<std::ffi::OsStr>) -> Word {
    let text = text.as_ref().to_owned();
    Word { text, glob: None }
}

fn redirect(descriptor: Option<u32>, file: &Path) -> Redirect {
    Redirect {
        descriptor,
        operator: ">",
        target: word(file),
    }
}
