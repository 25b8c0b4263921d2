//! What the user is told about an update, and the losses of checks that are errors.

use rustc_hash::FxHashSet;

use super::inputs::Inputs;
use super::new_prefixes::NewPrefix;
use super::plan::Plan;
use super::sharing::Prefix;
use crate::output::Compiled;
use crate::test::existing::Line;
use crate::text::listed;
use crate::{Error, Run, Test};

/// Notes on a conversion, and on those of `prefixes` that were `added`.
pub(super) fn about_file(
    test: &Test,
    prefixes: &[Prefix],
    added: &[NewPrefix],
) -> Result<Vec<String>, Error> {
    let mut notes = Vec::new();
    if test.is_new {
        require_own_prefixes(test, prefixes)?;
        let script = test.format.script();
        notes.push(format!(
            "the test was hand-written; it is now generated, in the format of {script}"
        ));
    }
    if test.runs.is_empty() {
        notes.push(crate::test::no_run_line(test.tool()).message);
    }
    for prefix in added {
        let lines: Vec<String> = prefix
            .runs
            .iter()
            .map(|&run| test.runs[run].line.to_string())
            .collect();
        let (name, plural) = (&prefix.name, if lines.len() == 1 { "" } else { "s" });
        let (lines, functions) = (lines.join(", "), listed(&prefix.functions));
        notes.push(format!(
            "added the prefix {name} to RUN line{plural} {lines}, to check {functions}"
        ));
    }
    Ok(notes)
}

pub(crate) fn gap_note(run: &Run, names: &[impl AsRef<str>]) -> String {
    let (line, names) = (run.line, listed(names));
    format!("RUN line {line} does not check {names}; --fill adds a prefix for that")
}

pub(super) fn about(inputs: &Inputs, plan: &Plan) -> Result<Vec<String>, Error> {
    let test = inputs.test;
    let mut notes = about_file(test, &plan.sharing.prefixes, &plan.new_prefixes)?;
    for ((run, gaps), compiled) in test.runs.iter().zip(&plan.gaps).zip(&inputs.compiled) {
        let gaps: Vec<_> = gaps
            .iter()
            .filter(|name| inputs.scope.includes(name))
            .collect();
        if !gaps.is_empty() {
            notes.push(gap_note(run, &gaps));
        }
        if let Some(compiled) = compiled {
            // The checks of a new test stay unless others take their place.
            if !test.is_new {
                notes.extend(vanished(inputs, plan, run, compiled)?);
            }
            notes.extend(unread(inputs, run, compiled)?);
        }
    }
    notes.extend(overlooked(inputs));
    Ok(notes)
}

/// Fails if converting the test would change the checks of a RUN line that stays hand-written.
fn require_own_prefixes(test: &Test, prefixes: &[Prefix]) -> Result<(), Error> {
    let is_generated = |name: &&String| prefixes.iter().any(|p| p.name == **name);
    for call in &test.other_calls {
        if let Some(prefix) = call.prefixes.iter().find(is_generated) {
            let message = format!(
                "this RUN line gets no generated checks, but shares the prefix {prefix} with one \
                 that does; give it a prefix of its own"
            );
            return Err(Error::at(call.line, message));
        }
    }
    Ok(())
}

/// A note on the functions that lose their checks under `run` since it no longer prints them.
///
/// opt deletes functions, but llc does not, and neither leaves out the rest of its output. So in
/// those cases the output is broken, and this is an error.
fn vanished(
    inputs: &Inputs,
    plan: &Plan,
    run: &Run,
    compiled: &Compiled,
) -> Result<Option<String>, Error> {
    let test = inputs.test;
    let names = test.functions().into_iter().map(|function| function.name);
    let had_checks = names.filter(|name| inputs.scope.includes(name) && test.is_checked(name, run));
    let mut gone: Vec<&str> = had_checks
        .filter(|name| compiled.function(name).is_none())
        .collect();
    if !gone.is_empty() {
        let checked = plan
            .functions
            .iter()
            .filter(|f| f.blocks.iter().any(|block| run.uses(&block.prefix)));
        let checked: FxHashSet<&str> = checked.map(|function| function.name).collect();
        gone.retain(|name| !checked.contains(name));
    }
    if gone.is_empty() {
        return Ok(None);
    }
    let is_made = |name: &str| test.sites().all(|site| site.name != name);
    let is_gone = |name: &str| match is_made(name) {
        true => !compiled.seems_to_define(name),
        false => test.format.may_omit_functions(compiled) && !compiled.seems_to_define(name),
    };
    let missing: Vec<&str> = gone.iter().copied().filter(|name| !is_gone(name)).collect();
    let cause = match gone.iter().find(|name| compiled.is_ambiguous(name)) {
        Some(name) => {
            format!("the output has several versions of {name}, so no block can check it")
        }
        None if missing.is_empty() => {
            return Ok(Some(format!(
                "RUN line {} no longer prints {}",
                run.line,
                listed(&gone)
            )));
        }
        None => format!(
            "cannot find {} in the output; if that is right, delete the old checks",
            listed(&missing)
        ),
    };
    Err(Error::at(run.line, cause))
}

/// A note on the functions that `run` seems to print, but in a way that can't be read. It is an error
/// if they are to get checks for the first time.
fn unread(inputs: &Inputs, run: &Run, compiled: &Compiled) -> Result<Option<String>, Error> {
    let test = inputs.test;
    let names = test.sites().map(|site| &*site.name);
    let names: Vec<&str> = names
        .filter(|name| inputs.scope.includes(name) && !test.is_checked(name, run))
        .filter(|name| compiled.function(name).is_none() && !compiled.is_ambiguous(name))
        .filter(|name| run.is_simple && compiled.seems_to_define(name))
        .collect();
    if names.is_empty() {
        return Ok(None);
    }
    let problem = format!(
        "cannot tell where {} starts and ends in the output",
        listed(&names)
    );
    let is_own = |line: &Line| run.uses(&test.existing.prefixes[line.prefix]);
    match inputs.scope.fill
        || !test.existing.lines.iter().any(is_own) && compiled.functions.is_empty()
    {
        true => Err(Error::at(run.line, problem)),
        false => Ok(Some(format!("RUN line {}: {problem}", run.line))),
    }
}

fn overlooked(inputs: &Inputs) -> Option<String> {
    let test = inputs.test;
    let sites = test
        .sites()
        .filter(|site| inputs.overlooks(site) && inputs.scope.includes(&site.name));
    let names: Vec<&str> = sites.map(|site| &*site.name).collect();
    (!names.is_empty() && !test.has_checks_at_end()).then(|| {
        format!(
            "nothing checks {}, as the function before does not end in a line of just `}}` or `...`; \
             --fill adds checks",
            listed(&names)
        )
    })
}
