//! Turns a test and the output of its RUN lines into the new text of the test.
//!
//! The steps are: split the outputs by function; decide which RUN lines share which blocks, adding
//! prefixes until no check is lost (`sharing`, `new_prefixes`); write the blocks (`plan`,
//! `sections`); put them in the file (`splice`); and verify the result with FileCheck.

mod new_prefixes;
mod plan;
mod sections;
mod sharing;
mod splice;

use self::plan::Plan;
use self::splice::{Reach, Splice};
use crate::format::scrub::Rules;
use crate::format::{self, Dialect, Spacing};
use crate::output::Compiled;
use crate::test::existing::Role;
use crate::test::no_run_line;
use crate::test::outline::Site;
use crate::text::{counted, listed};
use crate::{Error, Format, Output, Run, Test};

/// How much of a test to update. The default is all of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope<'a> {
    /// If not empty, the checks of other functions stay as they are.
    pub functions: &'a [String],
    /// Add prefixes for gaps that the test already had, not only for new ones.
    pub fill: bool,
}

impl Scope<'_> {
    fn includes(&self, function: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|name| name == function)
    }
}

/// A test's new text, which FileCheck has passed.
#[derive(Clone, Debug)]
pub struct Update {
    pub text: Vec<u8>,
    /// Sentences for the user: prefixes that were added, gaps that remain, and the like.
    pub notes: Vec<String>,
}

impl Test<'_> {
    /// Regenerates the checks from `outputs`, and starts no program.
    ///
    /// A generated RUN line with no output goes on expecting exactly what it expects now.
    pub fn regenerate(&self, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        let inputs = Inputs::new(self, outputs, scope)?;
        let vanished = inputs.vanished_functions()?;
        let mut update = inputs.first_that_passes()?;
        if self.is_new {
            let format = self.format.script();
            let note = format!(
                "the test was hand-written; it is now generated, in the format of {format}"
            );
            update.notes.insert(0, note);
        }
        update.notes.extend(vanished);
        update.notes.extend(inputs.overlooked_functions());
        Ok(update)
    }
}

/// All that an update is made from. Lists are parallel to [`Test::runs`].
struct Inputs<'a> {
    test: &'a Test<'a>,
    outputs: &'a [Output<'a>],
    scope: Scope<'a>,
    rules: Rules<'a>,
    dialects: Vec<&'static dyn Dialect>,
    /// `None` for a RUN line that has not run.
    compiled: Vec<Option<Compiled>>,
    /// The RUN lines that get checks, in the order in which they choose prefixes.
    order: Vec<usize>,
}

impl<'a> Inputs<'a> {
    fn new(test: &'a Test, outputs: &'a [Output], scope: Scope<'a>) -> Result<Self, Error> {
        let rules = Rules::new(test.settings())?;
        let (mut dialects, mut compiled, mut order) = (Vec::new(), Vec::new(), Vec::new());
        for (index, run) in test.runs.iter().enumerate() {
            let bytes = Output::of(run, outputs);
            let read = bytes
                .map(|bytes| Compiled::read(test, run, &rules, bytes))
                .transpose()?;
            let has_no_function = read.as_ref().is_some_and(|read| read.functions.is_empty());
            let has_blocks = test.lines_of(run, Role::InBlock).next().is_some();
            if bytes.is_some_and(|bytes| bytes.trim_ascii().is_empty())
                && !run.filecheck.allow_empty
            {
                return Err(Error::at(run.line, "the compiler printed nothing"));
            }
            if run.is_simple || has_blocks || !has_no_function {
                order.push(index);
            }
            dialects.push(format::dialect(test, run)?);
            compiled.push(read);
        }
        if order.iter().all(|&run| compiled[run].is_none()) {
            return Err(no_run_line(test.format.tool()));
        }
        // In an assembly test, the blocks of MIR follow the others.
        order.sort_by_key(|&run| dialects[run].spacing() == Spacing::BetweenMir);
        Ok(Self {
            test,
            outputs,
            scope,
            rules,
            dialects,
            compiled,
            order,
        })
    }

    /// Whether a RUN line that has not run uses `prefix`.
    fn is_kept(&self, prefix: &sharing::Prefix) -> bool {
        prefix.runs.iter().any(|&run| self.compiled[run].is_none())
    }

    /// The functions that `run` prints, or else those that it expects, in order.
    fn functions_of(&self, run: usize) -> Vec<&str> {
        if let Some(compiled) = &self.compiled[run] {
            return compiled
                .functions
                .iter()
                .map(|function| &*function.name)
                .collect();
        }
        let (test, run) = (self.test, &self.test.runs[run]);
        let names = test.existing.blocks.keys().map(String::as_str);
        let mut names: Vec<&str> = names.filter(|name| test.is_checked(name, run)).collect();
        names.sort_by_cached_key(|name| test.expected(name, run).map(|old| old.line));
        names
    }

    /// A function that LLVM's scripts overlook gets checks only if it has some, or on request.
    fn overlooks(&self, site: &Site) -> bool {
        let is_requested = self.scope.fill || self.scope.functions.contains(&site.name);
        site.is_overlooked && !is_requested && self.test.existing.blocks_of(&site.name).is_empty()
    }

    fn overlooked_functions(&self) -> Option<String> {
        let sites = self
            .test
            .sites()
            .filter(|site| self.overlooks(site) && self.scope.includes(&site.name));
        let names: Vec<&str> = sites.map(|site| &*site.name).collect();
        (!names.is_empty() && !self.test.has_checks_at_end()).then(|| {
            format!(
                "nothing checks {}, as the function before does not end in a line of just `}}` or \
                 `...`; --fill adds checks",
                listed(&names)
            )
        })
    }

    /// Notes on functions that have checks and are no longer printed. Only opt deletes functions, so
    /// from llc that is an error, as is output that holds no function at all.
    fn vanished_functions(&self) -> Result<Vec<String>, Error> {
        let test = self.test;
        let functions = test.functions();
        let mut notes = Vec::new();
        for (run, compiled) in test.runs.iter().zip(&self.compiled) {
            let Some(compiled) = compiled else { continue };
            let is_gone = |name: &&str| {
                self.scope.includes(name)
                    && test.is_checked(name, run)
                    && compiled.function(name).is_none()
            };
            let gone: Vec<&str> = functions
                .iter()
                .map(|function| function.name)
                .filter(is_gone)
                .collect();
            let is_made = |name: &&str| test.outline.sites.iter().all(|site| site.name != *name);
            let may_go = match test.format {
                Format::Ir => self.bytes(run).is_some_and(|bytes| {
                    memchr::memmem::find(bytes, b"source_filename = ").is_some()
                }),
                Format::Analysis => !compiled.functions.is_empty(),
                Format::Assembly | Format::Mir => gone.iter().all(is_made),
            };
            let names = listed(&gone);
            if let Some(name) = gone.iter().find(|name| compiled.is_ambiguous(name)) {
                let message =
                    format!("the output has several versions of {name}, so no block can check it");
                return Err(Error::at(run.line, message));
            } else if !gone.is_empty() && !may_go && !test.is_new {
                let message =
                    format!("the output lacks {names}; delete the old checks if that is right");
                return Err(Error::at(run.line, message));
            } else if !gone.is_empty() {
                notes.push(format!("RUN line {} no longer prints {names}", run.line));
            }
        }
        if test.is_new
            && self
                .compiled
                .iter()
                .flatten()
                .all(|c| c.functions.is_empty() && c.globals.is_empty())
        {
            return Err(Error::new("found no function in the compiler's output"));
        }
        Ok(notes)
    }

    fn bytes(&self, run: &Run) -> Option<&[u8]> {
        Output::of(run, self.outputs)
    }

    /// The first text that passes, trying first what is closest to LLVM's scripts and keeps most.
    fn first_that_passes(&self) -> Result<Update, Error> {
        let is_new = self.test.is_new;
        let mut first_error = None;
        for reach in [Reach::None, Reach::Scripts, Reach::All] {
            let is_allowed = match reach {
                Reach::None => !is_new,
                // If the test passes now, its hand-written checks fail only because generated ones
                // have taken the lines that they match.
                Reach::Scripts => is_new || self.verify(self.test.source.bytes(), None).is_ok(),
                Reach::All => is_new && self.test.settings().function.is_none(),
            };
            for is_careful in [false, true].into_iter().filter(|_| is_allowed) {
                match self.attempt(reach, is_careful) {
                    Ok(update) => return Ok(update),
                    Err(error) => first_error.get_or_insert(error),
                };
            }
        }
        Err(first_error.expect("every test gets an attempt"))
    }

    fn attempt(&self, reach: Reach, is_careful: bool) -> Result<Update, Error> {
        let is_careful = is_careful && self.compiled.iter().all(Option::is_some);
        let plan = Plan::new(self, is_careful)?;
        let mut splice = Splice::new(self, &plan, None, reach);
        let mut text = splice.write()?;
        self.verify(&text, Some(&plan))?;
        let mut notes = plan.notes(self);
        // Functions out of scope may be stale, so the text that was verified is the whole update.
        let scoped = (!self.scope.functions.is_empty()).then(|| plan.within_scope(self));
        if let Some(scoped) = &scoped {
            splice = Splice::new(self, &plan, Some(scoped), reach);
            text = splice.write()?;
            if self.verify(&text, Some(&plan)).is_err() {
                notes.push("the test still fails: other functions' checks are stale".to_owned());
            }
        }
        let lost: Vec<String> = splice
            .lost_by_hand()
            .iter()
            .map(|index| (index + 1).to_string())
            .collect();
        if !lost.is_empty() && !self.test.is_new {
            let (count, lines) = (counted(lost.len(), "hand-written check"), listed(&lost));
            notes.push(format!("generated checks replace {count}, at line {lines}"));
        }
        Ok(Update { text, notes })
    }

    fn verify(&self, text: &[u8], plan: Option<&Plan>) -> Result<(), Error> {
        for &index in &self.order {
            let run = &self.test.runs[index];
            let Some(bytes) = self.bytes(run) else {
                continue;
            };
            let mut options = run.filecheck.clone();
            options.check_prefixes.clone_from(&run.prefixes);
            let added = plan.iter().flat_map(|plan| &plan.new_prefixes);
            let added = added.filter(|prefix| prefix.runs.contains(&index));
            options
                .check_prefixes
                .extend(added.map(|prefix| prefix.name.clone()));
            rlit_filecheck::check(text, bytes, &options).map_err(|error| {
                let describe = |failure: &rlit_filecheck::Failure| {
                    let label = failure
                        .label
                        .as_ref()
                        .map(|label| format!(" (after {label})"));
                    format!(
                        ": {}{}\n  {}",
                        failure.message,
                        label.unwrap_or_default(),
                        failure.directive
                    )
                };
                let cause = error.failures.first().map(describe).unwrap_or_default();
                Error::at(
                    run.line,
                    format!("the regenerated test would fail{}", cause.trim_end()),
                )
            })?;
        }
        Ok(())
    }
}
