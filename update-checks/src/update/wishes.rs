//! What each RUN line wants of each function, and the prefixes that it takes to grant that.

use super::inputs::Inputs;
use super::new_prefixes::{self, Need, NewPrefix};
use super::plan::Care;
use super::sharing::{self, Sharing, Wish};
use super::{at_end, sections};
use crate::format::Place;
use crate::test::existing::Role;
use crate::test::outline::Site;
use crate::{Expected, Format};

/// A function, with what each RUN line wants of it.
pub(super) struct Wanted<'a> {
    pub name: &'a str,
    pub place: Place<'a>,
    pub wishes: Vec<Wish<'a>>,
}

/// The functions that get checks.
pub(super) fn wanted<'a>(inputs: &'a Inputs<'a>, care: Care) -> Vec<Wanted<'a>> {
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
    let wanted = |(name, site)| Wanted {
        name,
        place: Place {
            test,
            site,
            is_loose: false,
        },
        wishes: (0..test.runs.len())
            .map(|run| wish(inputs, name, run, care))
            .collect(),
    };
    functions.into_iter().map(wanted).collect()
}

fn wish<'a>(inputs: &'a Inputs<'a>, function: &str, run: usize, care: Care) -> Wish<'a> {
    let runs = &inputs.test.runs;
    let Some(compiled) = &inputs.compiled[run] else {
        let kept = |Expected { block, .. }| {
            let may_mix = care == Care::None || inputs.test.format != Format::Ir;
            Wish::Kept { block, may_mix }
        };
        return inputs
            .test
            .expected(function, &runs[run])
            .map_or(Wish::Nothing, kept);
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
        Some(printed) => Wish::Printed(printed, compiled.dialect),
        None if care == Care::None && runs[run].prefixes.iter().all(is_printed_earlier) => {
            Wish::Indifferent
        }
        None => Wish::Nothing,
    }
}

/// The test's prefixes, with as many more as it takes to lose no check.
pub(super) fn enough_prefixes(
    inputs: &Inputs,
    wanted: &[Wanted],
    care: Care,
) -> (Sharing, Vec<NewPrefix>) {
    let (test, owed) = (inputs.test, Owed::new(inputs));
    let list = |&run: &usize| (run, test.runs[run].prefixes.clone());
    let mut lists: Vec<_> = inputs.order.iter().map(list).collect();
    let mut added = Vec::new();
    // A new prefix can draw a RUN line away from an old one, and so leave another in need. That
    // ends at the latest when each RUN line has a prefix to itself.
    loop {
        let sharing = Sharing::new(&lists, test.format == Format::Mir);
        let of_function = |function| needs(&sharing, &owed, function);
        let mut needs: Vec<Need> = wanted.iter().flat_map(of_function).collect();
        if care > Care::None && inputs.compiled.iter().all(Option::is_some) {
            needs.extend(sections::needs(inputs, &sharing));
        }
        if needs.is_empty() {
            return (sharing, added);
        }
        for prefix in new_prefixes::choose(test, &sharing, &needs) {
            for (_, names) in lists
                .iter_mut()
                .filter(|list| prefix.runs.contains(&list.0))
            {
                names.push(prefix.name.clone());
            }
            added.push(prefix);
        }
    }
}

/// Tells checks that must not be lost from gaps that the test already had.
struct Owed<'a> {
    inputs: &'a Inputs<'a>,
    /// For each RUN line: whether it checks any function, and whether it has a stub instead.
    has_blocks: Vec<bool>,
    is_stubbed: Vec<bool>,
}

impl<'a> Owed<'a> {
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

fn needs(sharing: &Sharing, owed: &Owed, function: &Wanted) -> Vec<Need> {
    let (_, mut unserved) = sharing.assign(&function.wishes, function.place);
    unserved.retain(|&run| owed.includes(function.name, run));
    let agree = |runs: &[usize]| sharing::common(&function.wishes, runs, function.place).is_some();
    let need = |runs| Need {
        function: function.name.to_owned(),
        runs,
    };
    sharing::agreeing(&unserved, agree)
        .into_iter()
        .map(need)
        .collect()
}
