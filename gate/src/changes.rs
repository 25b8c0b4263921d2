//! Turns the old and the new checks of a test's functions into the changes that reports show.

use std::sync::Arc;

use bstr::ByteSlice;
use rlit_filecheck::syntax::Kind as CheckKind;
use rlit_update_checks::{Block, Check, Run, Test};
use rustc_hash::FxHashMap;

use crate::classify::{Difference, Language, Versions, code};
use crate::report::{Change, Kind};
use crate::text::printable;

/// Compares the functions of one test.
pub struct Comparer<'a> {
    test: &'a Test<'a>,
    lines: Vec<&'a [u8]>,
    /// Differences already computed, keyed by the lines at which the function and its old checks
    /// start. RUN lines that share a block of checks mostly share its change too.
    known: FxHashMap<(usize, usize), Vec<Known>>,
}

/// The lines of a function's new checks, and how they differ from the old.
type Known = (Vec<String>, Arc<Difference>);

/// One function under one RUN line.
pub struct Checks<'a> {
    pub function: &'a str,
    /// The line that defines the function, or 0.
    pub definition: usize,
    /// An index into the test's RUN lines.
    pub column: usize,
    /// The old checks and the line at which they start.
    pub before: Option<(&'a Block<'a>, usize)>,
    pub after: Option<&'a Block<'a>>,
    /// The line of the present text to point to.
    pub line: usize,
}

impl<'a> Comparer<'a> {
    /// Makes a comparer for `test`, which was read from `text`.
    pub fn new(test: &'a Test<'a>, text: &'a [u8]) -> Self {
        Self {
            test,
            lines: text.lines().collect(),
            known: FxHashMap::default(),
        }
    }

    pub fn change(&mut self, checks: Checks) -> Change {
        let run = &self.test.runs()[checks.column];
        let blocks = [checks.before.map(|before| before.0), checks.after];
        let kind = match blocks {
            [None, _] => Kind::New,
            [_, None] => Kind::Gone,
            _ => Kind::Changed,
        };
        let after = checks.after.map(code::lines).unwrap_or_default();
        let key = (
            checks.definition,
            checks.before.map_or(0, |before| before.1),
        );
        let mut known = self.known.get(&key).into_iter().flatten();
        let difference = match known.find(|(lines, _)| *lines == after) {
            Some((_, difference)) => difference.clone(),
            None => {
                let difference =
                    Arc::new(self.difference(checks.definition, run, blocks, after.clone()));
                self.known
                    .entry(key)
                    .or_default()
                    .push((after, difference.clone()));
                difference
            }
        };
        // The diff leaves out the label, and joins what continues a line.
        let diff = &difference.diff;
        let folded = blocks[0].map_or(0, |block| {
            block.checks.len().saturating_sub(diff.before.len())
        });
        let unchanged = diff
            .rows
            .iter()
            .take_while(|row| !diff.is_changed(**row))
            .count();
        Change {
            function: printable(checks.function),
            column: checks.column,
            definition: checks.definition,
            start: checks.line + folded,
            line: checks.line + folded + unchanged.min(diff.before.len().saturating_sub(1)),
            kind,
            wrong: false,
            resources: difference
                .resources(&run.target, &run.command)
                .filter(|_| kind == Kind::Changed),
            difference,
        }
    }

    fn difference(
        &self,
        definition: usize,
        run: &Run,
        blocks: [Option<&Block>; 2],
        after: Vec<String>,
    ) -> Difference {
        let mut language = blocks
            .iter()
            .flatten()
            .next()
            .map_or(Language::Text, |block| language(self.test, run, block));
        let mut lines = [blocks[0].map(code::lines).unwrap_or_default(), after];
        if lines[0] == lines[1] {
            // Only the directives or the regexes differ, as when a `-NEXT` was taken off.
            let spell = |block: &Block| block.checks.iter().map(code::spelled_out).collect();
            (lines, language) = (
                blocks.map(|block| block.map(spell).unwrap_or_default()),
                Language::Text,
            );
        }
        // Outside IR, where it has the arguments, the label says no more than the function's name does.
        let is_labelled = |block: &&Block| {
            block
                .checks
                .first()
                .is_some_and(|it| it.kind == CheckKind::Label)
        };
        let has_one_label = blocks.iter().flatten().all(is_labelled)
            && (blocks.iter().any(Option::is_none) || lines[0].first() == lines[1].first());
        if has_one_label && language != Language::Ir {
            lines
                .iter_mut()
                .for_each(|lines| drop(lines.drain(..lines.len().min(1))));
        }
        let [before, after] = lines;
        let definition = self.lines.get(definition.wrapping_sub(1));
        Difference::new(Versions {
            before,
            after,
            language,
            definition: &definition.map_or("".into(), |line| line.to_str_lossy()),
            target: &run.target,
            is_whole: !blocks.into_iter().flatten().any(is_filtered),
        })
    }
}

/// The language of the output that the checks in `block` match.
pub fn language(test: &Test, run: &Run, block: &Block) -> Language {
    let label = block
        .checks
        .first()
        .filter(|it| it.kind == CheckKind::Label);
    match label.map(Check::pattern).unwrap_or_default() {
        _ if test.format().prints_assembly(run) => Language::Assembly,
        label if label.starts_with("name: ") => Language::Mir,
        label if label.contains('@') => Language::Ir,
        _ => Language::Text,
    }
}

/// Whether `block` checks only some lines of its function, as `--filter` makes it.
pub fn is_filtered(block: &Block) -> bool {
    let body = block.body();
    !body.iter().any(|check| check.kind == CheckKind::Next)
}
