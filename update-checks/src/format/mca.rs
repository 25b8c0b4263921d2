//! The reports of llvm-mca, and the format of update_mca_test_checks.py.
//!
//! A report has no functions. It is cut into paragraphs, such as the summary and the timeline, and
//! all are checked at the end of the file. The RUN lines share each paragraph that they print alike,
//! and of one that differs, the lines that don't.

use std::collections::BTreeSet;
use std::path::Path;

use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashMap;

use super::{Generator, scrub};
use crate::block::{Block, Check};
use crate::test::existing::{Existing, Role};
use crate::test::note;
use crate::test::outline::Outline;
use crate::test::source::lossy;
use crate::update::{Draft, Line, Need, Prefix, kept_lines};
use crate::{
    Actual, Comparison, Error, Expected, Output, Run, RunComparison, Scope, Settings, Test, Update,
};

pub(super) struct Mca;

/// The name of a test's one unit.
const REPORT: &str = "(report)";

/// The width of `-NEXT: `, after which the text starts under the longest prefix.
const DIRECTIVE_WIDTH: usize = 7;

impl Generator for Mca {
    fn name(&self) -> &'static str {
        "mca"
    }

    fn about(&self) -> &'static str {
        "llvm-mca's reports"
    }

    fn script(&self) -> &'static str {
        "update_mca_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llvm-mca"
    }

    fn suffixes(&self) -> &'static [&'static str] {
        &[".s"]
    }

    fn leader(&self, _: &Path) -> &'static str {
        "#"
    }

    fn check_leader(&self) -> &'static str {
        "#"
    }

    /// This script records no options.
    fn note(&self, test: &Test) -> String {
        note::without_options(test)
    }

    /// A call that is to fail prints no report.
    fn calls_tool(&self, run: &Run, settings: &Settings) -> bool {
        !run.is_negated && settings.tools(self.tool()).any(|tool| run.calls(tool))
    }

    fn is_simple(&self, run: &Run, settings: &Settings) -> bool {
        self.calls_tool(run, settings) && run.written_programs().len() == 2
    }

    fn outline(&self, test: &Test) -> Outline {
        let mut outline = Outline::default();
        outline.open(REPORT, 0);
        outline.sites[0].lines.end = test.source.len();
        outline
    }

    /// A prefix with a NOT directive is the user's, as it is for the script.
    fn sort_checks(&self, test: &Test, existing: &mut Existing) {
        let by_hand = forbidding_prefixes(existing);
        existing.sort_by_site(test, |line| !by_hand.contains(&line.prefix));
    }

    fn has_functions(&self) -> bool {
        false
    }

    fn rewrite(&self, test: &Test, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        rewrite(test, outputs, scope)
    }

    fn compare<'t>(
        &self,
        test: &'t Test,
        outputs: &[Output],
    ) -> Result<Vec<RunComparison<'t>>, Error> {
        let by_hand = forbidding_prefixes(&test.existing);
        let is_generated = |run: &&Run| {
            !by_hand
                .iter()
                .any(|&p| run.uses(&test.existing.prefixes[p]))
        };
        let compare = |run| {
            let functions = vec![compare(test, run, Output::of(run, outputs)?)];
            Some(RunComparison { run, functions })
        };
        Ok(test
            .runs
            .iter()
            .filter(is_generated)
            .filter_map(compare)
            .collect())
    }
}

fn forbidding_prefixes(existing: &Existing) -> BTreeSet<usize> {
    let lines = existing.lines.iter().filter(|line| line.kind == Kind::Not);
    lines.map(|line| line.prefix).collect()
}

fn compare<'t>(test: &'t Test, run: &Run, output: &[u8]) -> Comparison<'t> {
    let expected = test.expected_among(run, 0..test.source.len());
    let mut printed = Block::new(test.format, 0);
    for paragraph in printed_paragraphs(output) {
        for (kind, line) in directives().zip(paragraph.lines()) {
            printed.push(kind, " ", line);
        }
    }
    let is_same = |old: &Expected| old.block.is_like(&printed);
    Comparison {
        name: REPORT.to_owned(),
        line: 1,
        actual: match expected.as_ref().is_some_and(is_same) {
            true => Actual::Same,
            false => Actual::Different(printed),
        },
        expected,
    }
}

/// The kinds of a paragraph's checks.
fn directives() -> impl Iterator<Item = Kind> {
    [Kind::Plain]
        .into_iter()
        .chain(std::iter::repeat(Kind::Next))
}

/// The text between pairs of line ends. Further blank lines give empty paragraphs.
fn printed_paragraphs(output: &[u8]) -> Vec<String> {
    let text = lossy(output);
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let text = lines.join("\n");
    let paragraphs = text.split("\n\n").map(|text| text.trim_matches('\n'));
    paragraphs
        .map(|text| scrub::escape(text).into_owned())
        .collect()
}

/// The paragraphs that the checks of `run` spell out now.
fn expected_paragraphs(test: &Test, run: &Run) -> Vec<String> {
    let prefixes = &test.existing.prefixes;
    let width = prefixes.iter().map(String::len).max().unwrap_or(0) + DIRECTIVE_WIDTH;
    let mut paragraphs: Vec<String> = Vec::new();
    for line in test.lines_of(run, Role::InBlock) {
        let check = line.check(&test.source);
        let pattern = check.pattern();
        let column = prefixes[line.prefix].len() + check.tail.len() - pattern.len();
        let text = format!("{:1$}{pattern}", "", column.saturating_sub(width));
        match paragraphs.last_mut().filter(|_| line.kind == Kind::Next) {
            Some(paragraph) => paragraph.extend(["\n", &text]),
            None => paragraphs.push(text),
        }
    }
    paragraphs
}

/// Inserts empty paragraphs, so that one which several reports have stands at one place in all.
///
/// A paragraph moves down to the farthest place at which any report has it, but at most once.
fn align(reports: &[Vec<String>]) -> Vec<Vec<&str>> {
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
struct Version<'a> {
    text: &'a str,
    runs: Vec<usize>,
}

/// The versions of each paragraph.
fn versions<'a>(reports: &[Vec<&'a str>]) -> Vec<Vec<Version<'a>>> {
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
    fn prefixes<'p>(&self, all: &'p [Prefix]) -> Vec<&'p Prefix> {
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

    fn heading(&self) -> &str {
        self.text
            .split([':', '\n'])
            .next()
            .unwrap_or_default()
            .trim()
    }
}

fn rewrite(test: &Test, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
    let expected: Vec<_> = test
        .runs
        .iter()
        .map(|run| expected_paragraphs(test, run))
        .collect();
    let mut reports = expected.clone();
    for (run, report) in test.runs.iter().zip(&mut reports) {
        if let Some(output) = Output::of(run, outputs) {
            *report = printed_paragraphs(output);
        }
    }
    let paragraphs = versions(&align(&reports));
    // A RUN line that has checks but lacks this paragraph may go on without it.
    let is_required = |version: &Version, run: usize| {
        let mut old = expected[run].iter();
        scope.fill || old.len() == 0 || old.any(|text| text.trim().starts_with(version.heading()))
    };
    let draft = Draft::new(test, |prefixes| {
        let versions = paragraphs
            .iter()
            .flatten()
            .filter(|version| !version.text.is_empty());
        let need = |version: &Version| {
            let holders = version.prefixes(prefixes);
            let mut runs = version.runs.clone();
            runs.retain(|run| !holders.iter().any(|prefix| prefix.runs.contains(run)));
            runs.retain(|&run| holders.is_empty() || is_required(version, run));
            let function = version.heading().to_owned();
            (!runs.is_empty()).then_some(Need { function, runs })
        };
        versions.filter_map(need).collect()
    });
    let mut lines = source_lines(test);
    let layout = Layout::new(test, &draft.prefixes);
    for versions in &paragraphs {
        layout.write(versions, &mut lines);
    }
    let text = draft.write(&lines)?;
    draft.finish(text, outputs, scope)
}

/// The source with uniform indents, and no blank line at its end or after another.
fn source_lines<'a>(test: &Test) -> Vec<Line<'a>> {
    let is_blank = |index: &usize| test.source.line(*index).is_empty();
    let mut kept = kept_lines(test);
    kept.retain(|&index| ![";", ";."].contains(&test.source.line(index).trim_ascii_start()));
    kept.dedup_by(|next, previous| is_blank(next) && is_blank(previous));
    kept.pop_if(|last| is_blank(last));
    kept.into_iter().map(Line::Reindented).collect()
}

/// Writes paragraphs as checks.
struct Layout<'a> {
    prefixes: &'a [Prefix],
    /// A prefix that every RUN line uses.
    shared: Option<&'a str>,
    by_hand: Vec<&'a str>,
    width: usize,
}

/// A line of a report under its prefix.
type Row<'a> = (&'a str, &'a str);

impl<'a> Layout<'a> {
    fn new(test: &'a Test, prefixes: &'a [Prefix]) -> Self {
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

    fn write(&self, versions: &[Version<'a>], lines: &mut Vec<Line<'a>>) {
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

    /// A blank line goes before the rows, and wherever the prefix changes, except between single
    /// rows that are alternatives.
    fn write_rows(&self, mut rows: Vec<Row<'a>>, lines: &mut Vec<Line<'a>>) {
        rows.retain(|(prefix, _)| !self.by_hand.contains(prefix));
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
