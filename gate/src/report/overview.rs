//! The net effect of a set of changes, and the changes that matter most.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::{self, Display, Formatter};

use super::change::{Change, Kind, MEASURES, Measure, OCCUPANCY, Outcome, loss};
use super::grid::{Grid, Located};
use crate::classify::Language;
use crate::text::{count, gather};

/// Counts the changes, as in `38 changes in 6 functions of 2 tests`.
pub fn extent(grids: &[Grid]) -> String {
    let functions = grids.iter().flat_map(Grid::changed_functions).count();
    format!(
        "{} in {} of {}",
        count(Located::all(grids).count(), "change"),
        count(functions, "function"),
        count(grids.len(), "test"),
    )
}

/// Sums up the changes, as in `38 changes in 2 tests, +5 instructions`. Instructions of a language
/// other than assembly are prefixed with its name.
pub fn totals(grids: &[Grid]) -> String {
    let changes = count(Located::all(grids).count(), "change");
    let mut text = format!("{changes} in {}", count(grids.len(), "test"));
    for effect in effects(grids).iter().filter(|effect| effect.measure == 0) {
        let plural = if effect.net.abs() == 1 { "" } else { "s" };
        text += &format!(
            ", {:+} {}{plural}",
            effect.net,
            effect.name().trim_end_matches('s')
        );
    }
    text
}

/// The changes' functions, each once.
pub fn functions<'a>(changes: impl IntoIterator<Item = Located<'a>>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    let functions = changes.into_iter().map(|it| &*it.change.function);
    functions.filter(|it| seen.insert(*it)).collect()
}

/// The changes' subtargets, each once and oldest first.
pub fn targets<'a>(changes: impl IntoIterator<Item = Located<'a>>) -> Vec<&'a str> {
    let targets = BTreeSet::from_iter(changes.into_iter().map(|it| it.column().order()));
    targets.into_iter().map(|(_, target)| target).collect()
}

/// Names the sort of change: its class, or that the function is new or gone.
pub fn sort_of(change: &Change) -> &'static str {
    match change.kind {
        Kind::Changed => change.difference.class.describe(),
        Kind::New => "output that had no checks",
        Kind::Gone => "gone from the output or from the checks",
    }
}

/// How many changes there are of each sort, gravest first.
pub fn classes(grids: &[Grid]) -> Vec<(&'static str, usize)> {
    let mut counts = BTreeMap::new();
    for Located { change, .. } in Located::all(grids) {
        *counts.entry((change.class(), sort_of(change))).or_default() += 1;
    }
    let counts = counts.into_iter().rev();
    counts.map(|((_, name), count)| (name, count)).collect()
}

/// What all the changes in one language did to one measure.
pub struct Effect {
    language: Language,
    /// An index into [`MEASURES`].
    measure: usize,
    net: isize,
    worse: usize,
    better: usize,
}

/// The net effect on each language's instruction count, and on the other measures that moved.
pub fn effects(grids: &[Grid]) -> Vec<Effect> {
    let mut effects = BTreeMap::new();
    for Located { change, .. } in Located::all(grids) {
        for (measure, values) in change.measures().into_iter().enumerate() {
            let (language, loss) = (change.language(), loss(measure, values));
            if loss != 0 || measure == 0 && values.is_some() {
                let effect = effects.entry((language, measure)).or_insert(Effect {
                    language,
                    measure,
                    net: 0,
                    worse: 0,
                    better: 0,
                });
                effect.net += loss;
                effect.worse += usize::from(loss > 0);
                effect.better += usize::from(loss < 0);
            }
        }
    }
    effects.into_values().collect()
}

impl Effect {
    /// Above 0 if it is bad news, as any drop in occupancy is, and below 0 if it is good.
    pub fn loss(&self) -> isize {
        match self.worse {
            1.. if self.measure == OCCUPANCY => 1,
            _ => self.net,
        }
    }

    /// `VGPRs`, or `IR instructions`.
    pub fn name(&self) -> String {
        match self.language {
            Language::Assembly => MEASURES[self.measure].into(),
            other => format!("{} {}", other.name(), MEASURES[self.measure]),
        }
    }
}

/// `+5 (more in 7, fewer in 2)`.
impl Display for Effect {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let trend = |words: [&str; 2]| {
            let counts = words.into_iter().zip([self.worse, self.better]);
            let counts = counts.filter(|(_, count)| *count > 0);
            Vec::from_iter(counts.map(|(word, count)| format!("{word} in {count}"))).join(", ")
        };
        match self.measure {
            _ if self.worse + self.better == 0 => f.write_str("as many as before"),
            OCCUPANCY => f.write_str(&trend(["DROPS", "rises"])),
            _ => write!(f, "{:+} ({})", self.net, trend(["more", "fewer"])),
        }
    }
}

/// A row of the ranking: one function, under all the RUN lines on which its measures changed alike.
pub struct Entry<'a> {
    pub first: Located<'a>,
    pub targets: Vec<String>,
    /// Its instructions, and the other measures that moved.
    pub measures: [Measure; 6],
}

/// The first `most` entries by rank. Wrong code gets at most a third of them, and a third are kept
/// for improvements.
pub fn ranking(grids: &[Grid], most: usize) -> Vec<Entry<'_>> {
    let mut entries = gather(Located::all(grids), |Located { grid, change }| {
        let mut measures = change.measures();
        for measure in &mut measures[1..] {
            measure.take_if(|[before, after]| before == after);
        }
        (
            &grid.path,
            &change.function,
            change.kind,
            change.wrong,
            measures,
        )
    });
    entries.sort_by_cached_key(|((path, ..), members)| {
        (members[0].change.rank(), *path, members[0].change.line)
    });
    let start =
        |outcome| entries.partition_point(|(_, members)| members[0].change.outcome() < outcome);
    let [worse, better, same] = [Outcome::Worse, Outcome::Better, Outcome::Same].map(start);
    let wrong = entries[..worse].iter().take(most / 3);
    let room = most - wrong.len() - (same - better).min(most / 3);
    let chosen = wrong
        .chain(entries[worse..better].iter().take(room))
        .chain(&entries[better..])
        .take(most);
    let entries = chosen.map(|((.., measures), members)| Entry {
        measures: *measures,
        first: members[0],
        targets: members.iter().map(|member| member.target()).collect(),
    });
    entries.collect()
}

/// The indexes of the measures that any of `entries` has.
pub fn known_measures(entries: &[Entry]) -> Vec<usize> {
    let is_known = |index: &usize| entries.iter().any(|it| it.measures[*index].is_some());
    (0..MEASURES.len()).filter(is_known).collect()
}

/// Formats a measure as `12 -> 13`, as `12`, or as a dot if it is unknown.
pub fn show(measure: Measure) -> String {
    match measure {
        None => ".".into(),
        Some([before, after]) if before == after => after.to_string(),
        Some([before, after]) => format!("{before} -> {after}"),
    }
}
