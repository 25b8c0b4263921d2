//! Lines up the paragraphs of several reports, and lays them out under the RUN lines' prefixes.

use rustc_hash::FxHashMap;

use super::{DIRECTIVE_WIDTH, directives, forbidding_prefixes};
use crate::Test;
use crate::block::Check;
use crate::update::{Line, Prefix};

/// Inserts empty paragraphs, so that one which several reports have stands at one place in all.
///
/// A paragraph moves down to the farthest place at which any report has it, but at most once.
pub(super) fn align(reports: &[Vec<String>]) -> Vec<Vec<&str>> {
    let mut aligned: Vec<Vec<&str>> = Vec::new();
    let mut farthest = FxHashMap::<&str, usize>::default();
    for report in reports {
        aligned.push(report.iter().map(String::as_str).collect());
        let mut changed = Some(aligned.len() - 1);
        while let Some(index) = changed {
            let places = aligned[index].iter().enumerate().rev();
            let first_places: FxHashMap<&str, usize> =
                places.map(|(at, &text)| (text, at)).collect();
            for (text, place) in first_places {
                let known = farthest.entry(text).or_default();
                *known = place.max(*known);
            }
            changed = aligned.iter_mut().position(|report| {
                let can_move = |&at: &usize| !report[at - 1].is_empty() && !report[at].is_empty();
                let mut places = (1..report.len()).filter(can_move);
                let early = places.find(|&at| at < farthest[report[at]]);
                early
                    .map(|at| drop(report.splice(at..at, vec![""; farthest[report[at]] - at])))
                    .is_some()
            });
        }
    }
    aligned
}

/// One version of a paragraph, with the RUN lines that print it.
pub(super) struct Version<'a> {
    pub text: &'a str,
    pub runs: Vec<usize>,
}

/// The versions of each paragraph.
pub(super) fn versions<'a>(reports: &[Vec<&'a str>]) -> Vec<Vec<Version<'a>>> {
    let count = reports.iter().map(Vec::len).max().unwrap_or(0);
    let at = |place: usize| {
        let mut versions: Vec<Version> = Vec::new();
        for (run, report) in reports.iter().enumerate() {
            let text = report.get(place).copied().unwrap_or_default();
            match versions.iter_mut().find(|version| version.text == text) {
                Some(version) => version.runs.push(run),
                None => versions.push(Version {
                    text,
                    runs: vec![run],
                }),
            }
        }
        versions
    };
    (0..count).map(at).collect()
}

impl Version<'_> {
    /// The prefixes that hold it: one that just its RUN lines use, or else one for each of them.
    pub fn prefixes<'p>(&self, all: &'p [Prefix]) -> Vec<&'p Prefix> {
        let mut own: Vec<&Prefix> = all.iter().collect();
        own.retain(|prefix| prefix.runs.iter().all(|run| self.runs.contains(run)));
        own.sort_by_key(|prefix| (prefix.runs.len() < self.runs.len(), &prefix.name));
        let mut chosen: Vec<&Prefix> = Vec::new();
        for prefix in own {
            if chosen
                .iter()
                .all(|other| !other.runs.iter().any(|run| prefix.runs.contains(run)))
            {
                chosen.push(prefix);
            }
        }
        chosen
    }

    pub fn heading(&self) -> &str {
        self.text
            .split([':', '\n'])
            .next()
            .unwrap_or_default()
            .trim()
    }
}

/// Writes paragraphs as checks.
pub(super) struct Layout<'a> {
    prefixes: &'a [Prefix],
    /// A prefix that every RUN line uses.
    shared: Option<&'a str>,
    by_hand: Vec<&'a str>,
    width: usize,
}

/// A line of a report under its prefix.
type Row<'a> = (&'a str, &'a str);

impl<'a> Layout<'a> {
    pub fn new(test: &'a Test, prefixes: &'a [Prefix]) -> Self {
        let shared = prefixes
            .iter()
            .filter(|prefix| prefix.runs.len() == test.runs.len());
        let by_hand = forbidding_prefixes(&test.existing)
            .into_iter()
            .filter(|_| !test.is_new);
        Self {
            prefixes,
            shared: shared.map(|prefix| &*prefix.name).min(),
            by_hand: by_hand
                .map(|prefix| &*test.existing.prefixes[prefix])
                .collect(),
            width: prefixes
                .iter()
                .map(|prefix| prefix.name.len())
                .max()
                .unwrap_or(0),
        }
    }

    pub fn write(&self, versions: &[Version<'a>], lines: &mut Vec<Line<'a>>) {
        let mut holders: Vec<(&str, Vec<&str>)> = Vec::new();
        for version in versions {
            let prefixes = version.prefixes(self.prefixes).into_iter();
            holders.extend(prefixes.map(|prefix| (&*prefix.name, version.text.lines().collect())));
        }
        holders.sort_by_key(|(prefix, _)| *prefix);
        match self.interleaved(versions, &holders) {
            Some(rows) => self.write_rows(rows, lines),
            None => {
                for (prefix, text) in holders {
                    self.write_rows(text.into_iter().map(|line| (prefix, line)).collect(), lines);
                }
            }
        }
    }

    /// The rows of versions that are equally long and start alike, with each common line just once.
    fn interleaved(
        &self,
        versions: &[Version<'a>],
        holders: &[(&'a str, Vec<&'a str>)],
    ) -> Option<Vec<Row<'a>>> {
        let texts: Vec<Vec<&str>> = versions.iter().map(|v| v.text.lines().collect()).collect();
        let (shared, first) = (self.shared?, &texts[0]);
        let is_common = |&at: &usize| texts.iter().all(|text| text[at] == first[at]);
        let is_held = |run| {
            holders.iter().any(|(name, _)| {
                self.prefixes
                    .iter()
                    .any(|p| p.name == *name && p.runs.contains(run))
            })
        };
        let fits = texts.len() > 1
            && texts.iter().all(|text| text.len() == first.len())
            && is_common(&0)
            && versions
                .iter()
                .flat_map(|version| &version.runs)
                .all(is_held);
        let places = fits.then(|| Vec::from_iter(0..first.len()))?;
        let mut rows = Vec::new();
        for stretch in places.chunk_by(|a, b| is_common(a) == is_common(b)) {
            if is_common(&stretch[0]) {
                rows.extend(stretch.iter().map(|&at| (shared, first[at])));
            } else {
                for (prefix, text) in holders {
                    rows.extend(stretch.iter().map(|&at| (*prefix, text[at])));
                }
            }
        }
        Some(rows)
    }

    /// Writes `rows` as checks. A blank line goes before them, and wherever the prefix changes,
    /// except between single rows that are alternatives.
    fn write_rows(&self, mut rows: Vec<Row<'a>>, lines: &mut Vec<Line<'a>>) {
        let count = rows.len();
        rows.retain(|(prefix, _)| !self.by_hand.contains(prefix));
        // The script leaves a blank line for a paragraph that it does not write.
        lines.extend((rows.is_empty() && count > 0).then_some(Line::New("")));
        let (mut kinds, mut follows_single) = (directives(), false);
        for group in rows.chunk_by(|a, b| a.0 == b.0) {
            let is_shared = Some(group[0].0) == self.shared;
            if is_shared || !follows_single {
                lines.push(Line::New(""));
            }
            follows_single = group.len() == 1 && !is_shared;
            for (&(prefix, text), kind) in group.iter().zip(&mut kinds) {
                let written = prefix.len() + Check::new(kind, "", "").tail.len();
                let padding = " ".repeat(self.width + DIRECTIVE_WIDTH - written);
                lines.push(Line::Check(prefix, Check::new(kind, &padding, text)));
            }
        }
    }
}
