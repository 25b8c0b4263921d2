//! The reports of llvm-mca, and the format of update_mca_test_checks.py.
//!
//! A report has no functions. It is cut into paragraphs, such as the summary and the timeline, and
//! all are checked at the end of the file. The RUN lines share each paragraph that they print alike,
//! and of one that differs, the lines that don't.

mod layout;

use std::collections::BTreeSet;
use std::path::Path;

use rlit_filecheck::syntax::Kind;

use self::layout::{Layout, Version, align, versions};
use super::{Generator, scrub};
use crate::block::Block;
use crate::test::existing::{Existing, Role};
use crate::test::note;
use crate::test::outline::Outline;
use crate::test::source::lossy;
use crate::update::{Draft, Line, Need, kept_lines};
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

    /// Sorts the checks by who wrote them. A prefix with a NOT directive is the user's, as it is
    /// for the script.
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
    while lines.pop_if(|last| matches!(last, Line::New(""))).is_some() {}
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
