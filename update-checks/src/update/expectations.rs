//! What each RUN line is to expect of each function, and the prefixes that this takes.

use super::inputs::Inputs;
use super::new_prefixes::{self, Need, NewPrefix};
use super::plan::Strategy;
use super::sharing::{self, Expectation, Sharing};
use super::{at_end, sections};
use crate::Expected;
use crate::format::Place;
use crate::test::existing::Role;
use crate::test::outline::Site;
use crate::text::regex;

/// A function, with what each RUN line is to expect of it.
pub(super) struct FunctionExpectations<'a> {
    pub name: &'a str,
    pub place: Place<'a>,
    pub expectations: Vec<Expectation<'a>>,
}

/// The functions that get checks.
pub(super) fn of_functions<'a>(
    inputs: &'a Inputs<'a>,
    strategy: Strategy,
) -> Vec<FunctionExpectations<'a>> {
    let test = inputs.test;
    let functions: Vec<(&str, Option<&Site>)> = if test.has_checks_at_end() {
        at_end::function_order(inputs)
            .into_iter()
            .map(|name| (name, None))
            .collect()
    } else {
        let sites = test.sites().filter(|site| !inputs.overlooks(site));
        sites.map(|site| (site.name.as_str(), Some(site))).collect()
    };
    let wanted = |(name, site)| FunctionExpectations {
        name,
        place: Place {
            test,
            site,
            is_loose: false,
        },
        expectations: (0..test.runs.len())
            .map(|run| expectation(inputs, name, run, strategy))
            .collect(),
    };
    functions.into_iter().map(wanted).collect()
}

fn expectation<'a>(
    inputs: &'a Inputs<'a>,
    function: &str,
    run: usize,
    strategy: Strategy,
) -> Expectation<'a> {
    let runs = &inputs.test.runs;
    let Some(compiled) = &inputs.compiled[run] else {
        let kept = |Expected { block, .. }| {
            // The variable of a global ends in its number.
            let has_globals = || {
                block.checks.iter().any(|check| {
                    regex!(r"\[\[\$?[A-Z_]+[0-9]+(?::!?\[0-9\]\+)?\]\]").is_match(check.pattern())
                })
            };
            let may_mix = strategy == Strategy::LikeScripts
                || !inputs.test.format.checks_globals()
                || !has_globals();
            Expectation::Kept { block, may_mix }
        };
        return inputs
            .test
            .expected(function, &runs[run])
            .map_or(Expectation::Absent, kept);
    };
    let is_printed_earlier = |prefix: &String| {
        let mut earlier = runs[..run]
            .iter()
            .zip(&inputs.compiled)
            .filter(|(run, _)| run.uses(prefix));
        earlier.any(|(_, compiled)| {
            compiled
                .as_ref()
                .is_some_and(|c| c.function(function).is_some())
        })
    };
    match compiled.function(function) {
        Some(printed) => Expectation::Printed(printed, compiled.dialect),
        None if strategy == Strategy::LikeScripts
            && runs[run].prefixes.iter().all(is_printed_earlier) =>
        {
            Expectation::Unknown
        }
        None => Expectation::Absent,
    }
}

/// The test's prefixes, with as many more as it takes to lose no check.
pub(super) fn enough_prefixes(
    inputs: &Inputs,
    wanted: &[FunctionExpectations],
    strategy: Strategy,
) -> (Sharing, Vec<NewPrefix>) {
    let (test, required) = (inputs.test, RequiredChecks::new(inputs));
    new_prefixes::until_enough(test, &inputs.order, |sharing| {
        let of_function = |function| needs(sharing, &required, function);
        let mut needs: Vec<Need> = wanted.iter().flat_map(of_function).collect();
        if strategy > Strategy::LikeScripts && inputs.compiled.iter().all(Option::is_some) {
            needs.extend(sections::needs(inputs, sharing));
        }
        needs
    })
}

/// Tells checks that must not be lost from gaps that the test already had.
struct RequiredChecks<'a> {
    inputs: &'a Inputs<'a>,
    /// For each RUN line: whether it checks any function, and whether it has a stub instead.
    has_blocks: Vec<bool>,
    is_stubbed: Vec<bool>,
}

impl<'a> RequiredChecks<'a> {
    fn new(inputs: &'a Inputs<'a>) -> Self {
        let test = inputs.test;
        let has = |role| {
            test.runs
                .iter()
                .map(move |run| test.lines_of(run, role).next().is_some())
        };
        let has_blocks: Vec<bool> = has(Role::InBlock).collect();
        let is_stubbed = has(Role::Stub)
            .zip(&has_blocks)
            .map(|(stub, blocks)| stub && !blocks)
            .collect();
        Self {
            inputs,
            has_blocks,
            is_stubbed,
        }
    }

    fn includes(&self, function: &str, run: usize) -> bool {
        let Inputs { test, scope, .. } = self.inputs;
        let is_new = test.existing.blocks_of(function).is_empty() || !self.has_blocks[run];
        scope.includes(function)
            && (scope.fill
                || test.is_checked(function, &test.runs[run])
                || (is_new && !self.is_stubbed[run]))
    }
}

fn needs(
    sharing: &Sharing,
    required: &RequiredChecks,
    function: &FunctionExpectations,
) -> Vec<Need> {
    let (_, mut unserved) = sharing.assign(&function.expectations, function.place);
    unserved.retain(|&run| required.includes(function.name, run));
    let agree =
        |runs: &[usize]| sharing::common(&function.expectations, runs, function.place).is_some();
    let need = |runs| Need {
        function: function.name.to_owned(),
        runs,
    };
    sharing::agreeing(&unserved, agree)
        .into_iter()
        .map(need)
        .collect()
}
