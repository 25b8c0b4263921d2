//! Updates one file: reads it, runs its compilers, regenerates its checks and saves it.

use std::fs;

use rlit_lit::script::{RunLine, Script};
use rlit_lit::shell::Stop;
use rlit_lit::test::Test as LitTest;

use super::Session;
use super::compile::{Home, Runner};
use super::files::Found;
use crate::emulate::Emulation;
use crate::test::no_run_line;
use crate::test::source::without_bom;
use crate::text::listed;
use crate::{
    Error, Origin, Output, Reading, Run, Scope, SuiteTools, Test, resolve_conflicts, save,
};

pub(super) struct Job {
    pub file: Found,
    pub test: LitTest,
    pub home: Home,
}

pub(super) enum Verdict {
    UpToDate,
    /// Stale, and written unless the options say not to.
    Changed {
        old: Vec<u8>,
        new: Vec<u8>,
    },
    /// Not written, since the emulator found wrong code.
    WrongCode,
    /// The options leave the whole file out, for this reason.
    Skipped(Error),
    Failed(Error),
}

/// What the user is told besides the verdict.
#[derive(Default)]
pub(super) struct Remarks {
    pub compilers: Vec<String>,
    pub notes: Vec<String>,
    pub emulation: Emulation,
}

impl Job {
    pub fn run(
        &self,
        session: &Session,
        remarks: &mut Remarks,
        stop: &Stop,
    ) -> Result<Verdict, Error> {
        let (options, path) = (session.options, &self.file.path);
        let old = fs::read(path)?;
        if options.update_only && Origin::of(&old) == Origin::HandWritten {
            return Ok(Verdict::Skipped(Error::new("the test is hand-written")));
        }
        let mut recorded = options.recorded.clone();
        if let ([function], Origin::HandWritten) = (&options.functions[..], Origin::of(&old)) {
            // The other functions stay hand-written, and later updates must know that.
            recorded.push(format!("--function={function}"));
        }
        let reading = Reading {
            format: options.format,
            ignores_script: options.force_update,
            options: &recorded,
            ..Reading::default()
        };
        let resolved = resolve_conflicts(path, &old, reading)?;
        if resolved.is_some() {
            if !options.prefixes.is_empty() || !options.functions.is_empty() {
                return Err(Error::new(
                    "resolving merge conflicts takes a whole update, with no --prefix or --function",
                ));
            }
            remarks
                .notes
                .push("regenerating resolves the merge conflicts".to_owned());
        }
        let text = resolved.as_deref().unwrap_or(&old);
        let mut runner = Runner::new(session, &self.test, self.home);
        // LLVM's tools cannot read past a byte order mark.
        if without_bom(text) != old {
            runner.use_copy(without_bom(text))?;
        }
        let run_lines = &runner.expand(&Script::parse(without_bom(text))?)?;
        let test = Test::read(
            path,
            text,
            Reading {
                run_lines,
                ..reading
            },
        )?;
        if test.runs().is_empty() && test.is_new {
            return Err(no_run_line(test.tool()));
        }
        let runs = match select(session, &test, run_lines) {
            Err(reason) if !self.file.is_named => return Ok(Verdict::Skipped(reason)),
            runs => runs?,
        };
        let mut results = Vec::new();
        if !runs.is_empty() {
            for part in test.parts() {
                let is_own = |run: &&Run| test.format_of(run) == part.format();
                let own: Vec<&Run> = runs.iter().copied().filter(is_own).collect();
                if !own.is_empty() {
                    remarks
                        .compilers
                        .push(runner.choose_compiler(part, &own, run_lines)?);
                }
            }
            let outcome = runner.run(&runs, run_lines, stop)?;
            remarks.notes.extend(outcome.result.warnings);
            results = outcome.lines;
        }
        let mut outputs: Vec<Output> = results.iter().filter_map(Output::captured).collect();
        outputs.retain(|output| runs.iter().any(|run| run.line == output.line));
        let rerun = runner.rerun(stop);
        let scope = Scope {
            tools: Some(&SuiteTools {
                rerun,
                results: &results,
                temp_folder: session.scratch.path(),
            }),
            functions: &options.functions,
            fill: options.fill,
        };
        let update = test.regenerate(&outputs, scope)?;
        if update.text != old {
            remarks.emulation = test.emulate_update(&outputs, scope)?;
        }
        if update.text != old && options.writes() {
            if remarks.emulation.has_wrong_code() {
                return Ok(Verdict::WrongCode);
            }
            test.require_stable(&update.text, &outputs, scope, &results, rerun)?;
            if test.is_new {
                self.try_converted(session, &mut runner, &update.text, stop)
                    .map_err(|error| {
                        Error::new(format!(
                            "the converted test would not run: {}",
                            error.message
                        ))
                    })?;
            }
        }
        remarks.notes.extend(update.notes);
        self.finish(session, old, update.text)
    }

    /// Runs the tools on a converted test's `text`. Its author may have laid it out in a way that new
    /// lines or indents break, as with `split-file`.
    fn try_converted(
        &self,
        session: &Session,
        runner: &mut Runner,
        text: &[u8],
        stop: &Stop,
    ) -> Result<(), Error> {
        runner.use_copy(without_bom(text))?;
        let run_lines = &runner.expand(&Script::parse(without_bom(text))?)?;
        let test = Test::read(
            &self.file.path,
            text,
            Reading {
                run_lines,
                ..Reading::default()
            },
        )?;
        runner
            .run(&select(session, &test, run_lines)?, run_lines, stop)
            .map(drop)
    }

    fn finish(&self, session: &Session, old: Vec<u8>, new: Vec<u8>) -> Result<Verdict, Error> {
        if old == new {
            return Ok(Verdict::UpToDate);
        }
        if session.options.writes() {
            if session.is_interrupted() {
                return Err(Error::new("interrupted"));
            }
            save(&self.file.path, &old, &new)?;
        }
        Ok(Verdict::Changed { old, new })
    }
}

/// The RUN lines to run. The error says why there is none.
fn select<'t>(session: &Session, test: &'t Test, lines: &[RunLine]) -> Result<Vec<&'t Run>, Error> {
    let options = session.options;

    let prefixes = test.parts().flat_map(|part| &part.existing.prefixes);
    let prefixes: Vec<&str> = prefixes.map(String::as_str).collect();
    if let Some(unknown) = options
        .prefixes
        .iter()
        .find(|wanted| !prefixes.contains(&wanted.as_str()))
    {
        let known = prefixes.join(", ");
        return Err(Error::new(format!(
            "no generated RUN line uses the prefix {unknown}; this test has {known}"
        )));
    }
    let functions: Vec<&str> = test
        .functions()
        .iter()
        .map(|function| function.name)
        .collect();
    if let Some(unknown) = options
        .functions
        .iter()
        .find(|wanted| !functions.contains(&wanted.as_str()))
    {
        let known = listed(&functions);
        return Err(Error::new(format!(
            "no function named {unknown} gets checks; this test has {known}"
        )));
    }
    let is_live = |run: &&Run| {
        let checks = |line: &RunLine| line.number == run.line && !line.check_calls().is_empty();
        lines.iter().any(checks)
    };
    let is_wanted =
        |run: &&Run| options.prefixes.is_empty() || options.prefixes.iter().any(|p| run.uses(p));
    let runs: Vec<&Run> = test
        .runs()
        .iter()
        .filter(is_wanted)
        .filter(is_live)
        .collect();
    if runs.is_empty() && !test.runs().is_empty() {
        return Err(Error::new(
            "the suite's features turn off every RUN line that could be updated",
        ));
    }
    Ok(runs)
}
