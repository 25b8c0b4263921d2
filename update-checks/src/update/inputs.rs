//! All that an update is made from, and what can be said of it before any check is written.

use super::{Scope, sharing};
use crate::format::Dialect;
use crate::format::scrub::Rules;
use crate::output::Compiled;
use crate::test::existing::Role;
use crate::test::outline::Site;
use crate::{Error, Output, Test};

/// The inputs of an update. Its lists are parallel to [`Test::runs`], and a RUN line is known by
/// its index there.
pub(super) struct Inputs<'a> {
    pub test: &'a Test<'a>,
    pub scope: Scope<'a>,
    pub rules: Rules<'a>,
    pub dialects: Vec<&'static dyn Dialect>,
    /// `None` for a RUN line that has not run.
    pub compiled: Vec<Option<Compiled<'a>>>,
    /// The RUN lines that get checks, in the order in which they choose prefixes.
    pub order: Vec<usize>,
}

impl<'a> Inputs<'a> {
    pub fn new(test: &'a Test, outputs: &[Output<'a>], scope: Scope<'a>) -> Result<Self, Error> {
        let rules = Rules::new(test)?;
        let (mut dialects, mut compiled, mut order) = (Vec::new(), Vec::new(), Vec::new());
        for (index, run) in test.runs.iter().enumerate() {
            let bytes = Output::of(run, outputs);
            if bytes.is_some_and(|bytes| bytes.trim_ascii().is_empty())
                && !run.filecheck.allow_empty
            {
                return Err(Error::at(run.line, "the compiler printed nothing"));
            }
            let read = bytes
                .map(|bytes| Compiled::read(test, run, &rules, bytes))
                .transpose()?;
            // A line such as `not llc 2>&1` that prints no function is there for other checks.
            let prints_functions = read.as_ref().is_none_or(|read| !read.functions.is_empty());
            if run.is_simple
                || prints_functions
                || test.lines_of(run, Role::InBlock).next().is_some()
            {
                order.push(index);
            }
            dialects.push(test.format.dialect(test, run)?);
            compiled.push(read);
        }
        order.sort_by_key(|&run| dialects[run].spacing());
        Ok(Self {
            test,
            scope,
            rules,
            dialects,
            compiled,
            order,
        })
    }

    /// The outputs to verify: those of the RUN lines that get checks, and in a new test all, since
    /// any may share the checks that go.
    pub fn outputs(&self) -> Vec<Output<'a>> {
        let output = |run: usize| {
            let (line, bytes) = (self.test.runs[run].line, self.compiled[run].as_ref()?.bytes);
            Some(Output { line, bytes })
        };
        let runs =
            (0..self.compiled.len()).filter(|run| self.test.is_new || self.order.contains(run));
        runs.filter_map(output).collect()
    }

    /// Whether a RUN line that has not run uses `prefix`.
    pub fn is_kept(&self, prefix: &sharing::Prefix) -> bool {
        prefix.runs.iter().any(|&run| self.compiled[run].is_none())
    }

    /// The functions that `run` prints, or else those that it expects, in order.
    pub fn functions_of(&self, run: usize) -> Vec<&str> {
        if let Some(compiled) = &self.compiled[run] {
            let Self { test, scope, .. } = self;
            let is_wanted = |name: &&str| {
                test.is_new
                    || scope.fill
                    || test.format.wants_checks(test, name)
                    || !test.existing.blocks_of(name).is_empty()
            };
            let names = compiled.functions.iter().map(|function| &*function.name);
            return names.filter(is_wanted).collect();
        }
        self.test.checked_in_order(&self.test.runs[run])
    }

    /// Whether to leave `site` without checks. A function that LLVM's scripts overlook gets checks
    /// only if it has some, in a new test, or on request.
    pub fn overlooks(&self, site: &Site) -> bool {
        let is_requested =
            self.test.is_new || self.scope.fill || self.scope.functions.contains(&site.name);
        site.is_overlooked && !is_requested && self.test.existing.blocks_of(&site.name).is_empty()
    }
}
