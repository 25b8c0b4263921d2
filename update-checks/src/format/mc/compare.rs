//! Compares the checks of each line with what llvm-mc printed for the whole file.
//!
//! Errors name their lines. The rest of the output is aligned with the checks by a diff.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::output::{Printed, diagnostic, pattern};
use crate::block::Block;
use crate::exact::Bindings;
use crate::test::source::lossy;
use crate::{Actual, Comparison, Expected, Run, Test};

pub(super) fn lines<'t>(test: &'t Test, run: &Run, output: &[u8]) -> Vec<Comparison<'t>> {
    let sites = &test.outline.sites;
    let old: Vec<_> = sites
        .iter()
        .map(|site| test.expected_among(run, site.lines.clone()))
        .collect();
    let expected = |old: &Option<Expected>| {
        old.as_ref()
            .map(|old| Printed::expected_by(&old.block.checks))
    };
    let expected: Vec<Printed> = old
        .iter()
        .map(|old| expected(old).unwrap_or_default())
        .collect();
    let mut printed = vec![Printed::default(); sites.len()];
    let lines = take_diagnostics(test, &lossy(output), &mut printed);
    distribute(test, &lines, &expected, &mut printed);

    let mut comparisons = Vec::new();
    for (((site, old), expected), printed) in sites.iter().zip(old).zip(expected).zip(printed) {
        let line = site.lines.start + 1;
        let actual = if old.is_none() && printed.is_empty() {
            continue;
        } else if printed.is_empty() {
            Actual::NotPrinted
        } else if says(&expected, &printed) {
            Actual::Same
        } else {
            let checks = printed.checks(old.as_ref().map_or(1, |old| old.line - line));
            Actual::Different(Block {
                lead: format!("{} ", test.leader).into(),
                checks,
            })
        };
        comparisons.push(Comparison {
            name: site.name.clone(),
            line,
            expected: old,
            actual,
        });
    }
    comparisons
}

fn says(expected: &Printed, printed: &Printed) -> bool {
    let mut bindings = Bindings::default();
    let [expected, printed] = [expected, printed].map(|own| match &own.diagnostic {
        Some(message) => std::slice::from_ref(message),
        None => &own.lines[..],
    });
    expected.len() == printed.len()
        && expected
            .iter()
            .zip(printed)
            .all(|(old, new)| bindings.matches(old, new))
}

/// Gives each site its first diagnostic, and returns the patterns of the other lines of `output`.
fn take_diagnostics(test: &Test, output: &str, printed: &mut [Printed]) -> Vec<String> {
    let (mut lines, mut patterns) = (output.lines(), Vec::new());
    while let Some(line) = lines.next() {
        let found = diagnostic(line);
        if found.is_none() && !line.contains(": note: ") {
            patterns.extend(pattern(line));
            continue;
        }
        // A message is followed by the line that it is about, and a caret.
        let mut ahead = lines.clone();
        if ahead
            .nth(1)
            .is_some_and(|marks| marks.trim_start_matches([' ', '\t', '~']).starts_with('^'))
        {
            lines = ahead;
        }
        if let Some((Some(number), message)) = found
            && let Ok(site) = test
                .outline
                .sites
                .binary_search_by_key(&number, |site| site.lines.start + 1)
        {
            printed[site].diagnostic.get_or_insert(message);
        }
    }
    patterns
}

/// Gives each of `lines` to the site whose check it matches or replaces.
///
/// A line with no counterpart goes to a site between its neighbours: one with its mnemonic, or with
/// no checks under any prefix, or any. With none there, it goes to the site before.
fn distribute(test: &Test, lines: &[String], expected: &[Printed], printed: &mut [Printed]) {
    let sites = &test.outline.sites;
    let old = expected
        .iter()
        .enumerate()
        .flat_map(|(site, own)| own.lines.iter().map(move |line| (site, line)));
    let (owners, old): (Vec<usize>, Vec<&String>) = old.unzip();
    let words = |line: &String| line.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let (old, new): (Vec<_>, Vec<_>) = (
        old.into_iter().map(words).collect(),
        lines.iter().map(words).collect(),
    );
    let mut pairs: Vec<Option<usize>> = vec![None; lines.len()];
    for operation in capture_diff_slices(Algorithm::Patience, &old, &new) {
        if let (DiffTag::Equal | DiffTag::Replace, old, new) = operation.as_tag_tuple() {
            new.zip(old)
                .for_each(|(new, old)| pairs[new] = Some(owners[old]));
        }
    }
    let mut next_owners = vec![sites.len(); lines.len() + 1];
    for at in (0..lines.len()).rev() {
        next_owners[at] = pairs[at].unwrap_or(next_owners[at + 1]);
    }
    let mut previous = None;
    for ((line, pair), next_owner) in lines.iter().zip(pairs).zip(next_owners) {
        let between = previous.map_or(0, |site| site + 1)..next_owner;
        let is_unchecked = |&site: &usize| test.existing.within(&sites[site].lines).is_empty();
        let mnemonic = line.split_ascii_whitespace().next();
        let is_alike = |&site: &usize| sites[site].name.split_ascii_whitespace().next() == mnemonic;
        let owner = pair
            .or_else(|| between.clone().find(is_alike))
            .or_else(|| between.clone().find(is_unchecked))
            .or_else(|| between.clone().next());
        previous = owner.or(previous);
        if let Some(own) = printed.get_mut(previous.unwrap_or(0)) {
            own.lines.push(line.clone());
        }
    }
}
