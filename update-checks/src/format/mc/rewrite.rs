//! Chooses the prefixes for each line's checks, and writes the new test.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::output::{self, Printed};
use super::{paragraphs, templates};
use crate::names::{Counters, Namer, Values};
use crate::text::listed;
use crate::update::{Draft, Line, Need, Prefix, agreeing, gap_note, kept_lines};
use crate::{Error, Output, Scope, Test, Update};

/// A line of the source, with what each RUN line is to expect of it.
struct Unit<'a> {
    input: &'a str,
    printed: Vec<Printed>,
    /// For each RUN line: whether it has checks of this line now.
    was_checked: Vec<bool>,
    /// Whether every RUN line that prints something must get checks, even if that takes a new prefix.
    fills: bool,
}

pub(super) fn rewrite(test: &Test, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
    let expanded = templates::expand(test)?;
    let mut inputs: Vec<&str> = match &expanded {
        Some(lines) => lines.iter().map(String::as_str).collect(),
        None => test
            .outline
            .sites
            .iter()
            .map(|site| test.source.line(site.lines.start))
            .collect(),
    };
    let mut seen = FxHashSet::default();
    inputs.retain(|&input| seen.insert(input));
    if inputs.is_empty() {
        return Err(Error::new("the test has no line for llvm-mc to read"));
    }
    let units = units(test, &inputs, outputs, scope)?;
    let mut notes = vanished(test, &units, outputs)?;
    let draft = Draft::new(test, |all| {
        units.iter().flat_map(|unit| unit.needs(all)).collect()
    });

    let mut counters = Counters::default();
    let checks = |unit: &Unit<'_>| unit.checks(test, &draft.prefixes, &mut counters);
    let checks: FxHashMap<&str, Vec<Line>> = inputs
        .iter()
        .copied()
        .zip(units.iter().map(checks))
        .collect();
    let mut lines = match &expanded {
        Some(expanded) => below_header(test, expanded, &checks),
        None => in_place(test, &checks),
    };
    if test.settings().unique || test.settings().sort {
        let keys = units
            .iter()
            .map(|unit| (unit.input, unit.sort_key(test, &draft.prefixes)));
        lines = paragraphs::arrange(test, &lines, &keys.collect());
    }
    let text = draft.write(&lines)?;
    notes.extend(gaps(test, &units, &draft.prefixes));
    let mut update = draft.finish(text, outputs, scope)?;
    update.notes.extend(notes);
    Ok(update)
}

/// Notes on the lines for which a RUN line prints something that stays unchecked.
fn gaps(test: &Test, units: &[Unit], all: &[Prefix]) -> Vec<String> {
    let mut gaps = vec![Vec::new(); test.runs.len()];
    for unit in units {
        let (chosen, _) = unit.choose(all);
        let is_left = |run: &usize| {
            !unit.printed[*run].is_empty() && !chosen.iter().any(|prefix| prefix.runs.contains(run))
        };
        (0..gaps.len())
            .filter(is_left)
            .for_each(|run| gaps[run].push(unit.name()));
    }
    let gaps = test
        .runs
        .iter()
        .zip(gaps)
        .filter(|(_, names)| !names.is_empty());
    gaps.map(|(run, names)| gap_note(run, &names)).collect()
}

/// Notes on the lines for which a RUN line no longer prints anything. It is an error if that leaves
/// it, or the whole test, with nothing to check.
fn vanished(test: &Test, units: &[Unit], outputs: &[Output]) -> Result<Vec<String>, Error> {
    let prints = |run: usize| units.iter().any(|unit| !unit.printed[run].is_empty());
    let mut notes = Vec::new();
    for (index, run) in test.runs.iter().enumerate() {
        let gone = units
            .iter()
            .filter(|unit| unit.was_checked[index] && unit.printed[index].is_empty());
        let gone: Vec<String> = gone.map(Unit::name).collect();
        let is_expected = !gone.is_empty() || !(0..test.runs.len()).any(prints);
        if is_expected && !prints(index) && Output::of(run, outputs).is_some() {
            return Err(Error::at(
                run.line,
                "this RUN line prints nothing for any line of the test",
            ));
        }
        if !gone.is_empty() {
            notes.push(format!(
                "RUN line {} no longer prints anything for {}",
                run.line,
                listed(&gone)
            ));
        }
    }
    Ok(notes)
}

fn units<'a>(
    test: &Test,
    inputs: &[&'a str],
    outputs: &[Output],
    scope: Scope,
) -> Result<Vec<Unit<'a>>, Error> {
    let of_run = |run| match Output::of(run, outputs) {
        Some(_) => Ok(Some(
            output::of_each(inputs, run, scope.tools(run)?)?.into_iter(),
        )),
        None => Ok(None),
    };
    let mut fresh: Vec<_> = test
        .runs
        .par_iter()
        .map(of_run)
        .collect::<Result<_, Error>>()?;
    let sites = test.outline.sites.iter().rev();
    let sites: FxHashMap<_, _> = sites
        .map(|site| (test.source.line(site.lines.start), site))
        .collect();
    // With no checks to tell new gaps from old ones, the script's gaps stay.
    let is_bare = !test.is_new && test.existing.blocks.is_empty();
    let unit = |&input: &&'a str| {
        let old = test.runs.iter().map(|run| {
            let old = sites
                .get(input)
                .and_then(|site| test.expected_among(run, site.lines.clone()));
            Printed::expected_by(&old.map(|old| old.block.checks).unwrap_or_default())
        });
        let mut printed: Vec<Printed> = old.collect();
        let was_checked = Vec::from_iter(printed.iter().map(|old| !old.is_empty()));
        for (own, fresh) in printed.iter_mut().zip(&mut fresh) {
            let fresh = fresh.as_mut().and_then(Iterator::next);
            if let Some(fresh) = fresh.filter(|_| scope.includes(input.trim_ascii_start())) {
                *own = fresh;
            }
        }
        Unit {
            input,
            printed,
            fills: scope.fill || (!was_checked.contains(&true) && !is_bare),
            was_checked,
        }
    };
    Ok(inputs.iter().map(unit).collect())
}

impl Unit<'_> {
    fn name(&self) -> String {
        format!("`{}`", self.input.trim_ascii_start())
    }

    /// The prefixes whose RUN lines all print the same, the most widely shared first.
    fn usable<'p>(&self, all: &'p [Prefix]) -> Vec<&'p Prefix> {
        let mut usable: Vec<&Prefix> = all
            .iter()
            .filter(|prefix| self.agree(&prefix.runs))
            .collect();
        usable.sort_by_key(|prefix| Reverse(prefix.runs.len()));
        usable
    }

    fn agree(&self, runs: &[usize]) -> bool {
        runs.iter()
            .all(|&run| self.printed[run] == self.printed[runs[0]])
    }

    /// The prefixes that get its checks, and the RUN lines that must have some but are left without.
    fn choose<'p>(&self, all: &'p [Prefix]) -> (Vec<&'p Prefix>, Vec<usize>) {
        let mut is_served = vec![false; self.printed.len()];
        let mut was_offered = is_served.clone();
        let usable = self.usable(all);
        let fills = self.fills
            || usable
                .iter()
                .all(|prefix| self.printed[prefix.runs[0]].is_empty());
        let is_due = |run: usize| !self.printed[run].is_empty() && (fills || self.was_checked[run]);
        let mut chosen = Vec::new();
        for prefix in usable {
            let runs = || prefix.runs.iter().copied();
            // The script gives a RUN line one chance, even if its first prefix is turned down.
            let is_wanted = runs().all(|run| !was_offered[run]) || runs().any(is_due);
            if is_wanted && runs().all(|run| !is_served[run]) {
                runs().for_each(|run| is_served[run] = true);
                chosen.push(prefix);
            }
            runs().for_each(|run| was_offered[run] = true);
        }
        let left = (0..is_served.len()).filter(|&run| !is_served[run] && is_due(run));
        (chosen, left.collect())
    }

    fn needs(&self, all: &[Prefix]) -> Vec<Need> {
        let groups = agreeing(&self.choose(all).1, |runs| self.agree(runs)).into_iter();
        groups
            .map(|runs| Need {
                function: self.name(),
                runs,
            })
            .collect()
    }

    fn checks<'p>(&self, test: &Test, all: &'p [Prefix], counters: &mut Counters) -> Vec<Line<'p>> {
        let (mut chosen, _) = self.choose(all);
        chosen.sort_by_key(|prefix| &prefix.name);
        let mut lines = Vec::new();
        for prefix in chosen {
            let mut printed = self.printed[prefix.runs[0]].clone();
            let literal = printed.lines.drain(..).map(Into::into).collect();
            let named =
                Namer::new(test.settings(), counters).generalise(Values::Assembly, literal, &[]);
            printed.lines.extend(named.into_iter().map(String::from));
            let checks = printed.checks(lines.len() + 1).into_iter();
            lines.extend(checks.map(|check| Line::Check(&prefix.name, check)));
        }
        lines
    }

    /// Bytes are sorted by the instruction that they stand for, and assembly by its own text.
    fn sort_key(&self, test: &Test, all: &[Prefix]) -> String {
        let outputs = self
            .usable(all)
            .into_iter()
            .map(|prefix| self.printed[prefix.runs[0]].lines.join("\n"));
        let instructions = outputs.filter(|text| test.leader == "#" && text.contains("encoding:"));
        instructions.min().unwrap_or_else(|| self.input.to_owned())
    }
}

/// The old lines, each input followed by its checks.
fn in_place<'a>(test: &Test, checks: &FxHashMap<&str, Vec<Line<'a>>>) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for index in kept_lines(test) {
        let line = test.source.line(index);
        let text = line.trim_ascii_start().strip_prefix(test.leader);
        // Older versions of the script wrote the errors of a disassembly as `COM:` lines.
        let is_filler =
            matches!(text, Some("" | ".")) || (test.leader == "#" && line.starts_with("# COM: "));
        if test.settings_at(index).disable {
            lines.push(Line::Old(index));
        } else if !is_filler {
            lines.push(Line::Old(index));
            lines.extend(checks.get(line).into_iter().flatten().cloned());
        }
    }
    lines
}

/// The comments at the top of the file, and then each of `inputs` with its checks.
fn below_header<'a>(
    test: &Test,
    inputs: &'a [String],
    checks: &FxHashMap<&str, Vec<Line<'a>>>,
) -> Vec<Line<'a>> {
    let first = test
        .outline
        .sites
        .first()
        .map_or(usize::MAX, |site| site.lines.start);
    let mut header = kept_lines(test);
    header.retain(|&index| index < first);
    while header
        .pop_if(|last| test.source.line(*last).is_empty())
        .is_some()
    {}
    let mut lines: Vec<Line> = header.into_iter().map(Line::Old).collect();
    for input in inputs {
        lines.extend([Line::New(""), Line::New(input)]);
        lines.extend(checks[&**input].iter().cloned());
    }
    lines
}
