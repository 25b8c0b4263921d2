//! What must hold of a test's new text before it is written: it passes, and it has lost no check.

use rayon::prelude::*;
use rlit_filecheck::{Failure, Options};

use super::coverage::{self, Uncovered};
use super::new_prefixes::NewPrefix;
use crate::test::source::{lossy, without_bom};
use crate::text::{comment, listed};
use crate::{Error, Output, Run, Scope, Test, Variation};

/// Why an attempt was given up.
pub(crate) struct Refusal {
    pub error: Error,
    /// The old checks that would be lost, if that is why.
    pub uncovered: Vec<Uncovered>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let uncovered = Vec::new();
        Self { error, uncovered }
    }
}

/// Checks `text`, in which the RUN lines of `test` have gained `new_prefixes`, against `outputs`.
pub(crate) fn verify(
    test: &Test,
    outputs: &[Output],
    text: &[u8],
    new_prefixes: &[NewPrefix],
    scope: Scope,
) -> Result<(), Refusal> {
    let may_differ = test.format.output_depends_on_checks() && text != test.source.bytes();
    let printed = rerun(test, if may_differ { outputs } else { &[] }, text, scope)?;
    let fresh = Vec::from_iter(
        printed
            .iter()
            .map(|(line, bytes)| Output { line: *line, bytes }),
    );
    let fresh = if may_differ { &fresh } else { outputs };
    passes(test, fresh, text, new_prefixes)?;
    covers(test, [outputs, fresh], text, new_prefixes)
}

/// What the RUN lines that have `outputs` print for `text`, each with its line.
pub(crate) fn rerun(
    test: &Test,
    outputs: &[Output],
    text: &[u8],
    scope: Scope,
) -> Result<Vec<(usize, Vec<u8>)>, Error> {
    let rerun = |run: &Run| {
        let streams = scope
            .tools(run)?
            .run(run, Variation::Source(without_bom(text)))?;
        Ok((run.line, streams.require(run, "on the regenerated test")?))
    };
    let have_run = test
        .runs
        .par_iter()
        .filter(|run| Output::of(run, outputs).is_some());
    have_run.map(rerun).collect()
}

/// Whether FileCheck passes `text` for each RUN line that has output.
pub(super) fn passes(
    test: &Test,
    outputs: &[Output],
    text: &[u8],
    new_prefixes: &[NewPrefix],
) -> Result<(), Error> {
    for (run, output, options) in calls(test, outputs, new_prefixes) {
        if let Err(error) = rlit_filecheck::check(text, output, &options) {
            let cause = error
                .failures
                .first()
                .map(|failure| describe(failure, text))
                .unwrap_or_default();
            return Err(Error::at(
                run.line,
                format!("the regenerated test would fail: {cause}"),
            ));
        }
    }
    Ok(())
}

/// Whether `text` looks at all the output that the hand-written checks of `test` look at.
/// The outputs are those for the old text and for the new.
pub(super) fn covers(
    test: &Test,
    [old, outputs]: [&[Output]; 2],
    text: &[u8],
    new_prefixes: &[NewPrefix],
) -> Result<(), Refusal> {
    let calls = calls(test, outputs, new_prefixes);
    let of_call = |(run, output, options)| {
        let outputs = [Output::of(run, old).unwrap_or(output), output];
        coverage::uncovered(test, run, outputs, text, &options)
    };
    let mut uncovered: Vec<Uncovered> = calls.flat_map(of_call).collect();
    uncovered.sort_by_key(|check| check.index);
    uncovered.dedup_by_key(|check| check.index);
    let Some(first) = uncovered.first() else {
        return Ok(());
    };
    let lines = Vec::from_iter(uncovered.iter().map(|check| (check.index + 1).to_string()));
    let message = format!(
        "the hand-written checks at line {} look at output that generated checks leave out; \
         delete them, or give them a RUN line and a prefix of their own",
        listed(&lines)
    );
    let error = Error::at(first.index + 1, message);
    Err(Refusal { error, uncovered })
}

/// Each RUN line that has output, with that output and its new options for FileCheck.
fn calls<'t, 'o>(
    test: &'t Test,
    outputs: &[Output<'o>],
    new_prefixes: &[NewPrefix],
) -> impl Iterator<Item = (&'t Run, &'o [u8], Options)> {
    test.runs.iter().enumerate().filter_map(|(index, run)| {
        let added = new_prefixes.iter().filter(|p| p.runs.contains(&index));
        let prefixes = run.prefixes.iter().chain(added.map(|p| &p.name));
        let mut options = run.filecheck.clone();
        options.check_prefixes = prefixes.cloned().collect();
        Some((run, Output::of(run, outputs)?, options))
    })
}

fn describe(failure: &Failure, text: &[u8]) -> String {
    let line = failure
        .line
        .and_then(|line| text.split(|&byte| byte == b'\n').nth(line - 1));
    if let Some(line) = line.map(lossy).filter(|line| comment(line).is_none()) {
        return format!(
            "a check that follows code on its line is never replaced; delete it\n  {}",
            line.trim()
        );
    }
    let label = (failure.label.as_ref()).map(|label| format!(" (after {label})"));
    let (message, label, directive) = (
        &failure.message,
        label.unwrap_or_default(),
        &failure.directive,
    );
    format!("{message}{label}\n  {directive}")
        .trim_end()
        .to_owned()
}
