//! The MLIR that mlir-opt and its like print, checked in the style of generate-test-checks.py.
//!
//! A unit is a top-level operation with a symbol, and its checks stand above it. What comes before
//! the first in each part of the file, such as the aliases of attributes, is a unit too.

mod checks;
mod parts;

use std::path::Path;

use rlit_filecheck::syntax::Kind;

use self::parts::{Parts, Unit, symbol};
use super::{Dialect, Generator};
use crate::test::existing::{Existing, OldBlock, Role};
use crate::test::note::OPTIONS_KEY;
use crate::test::outline::{Outline, Site};
use crate::test::source::lossy;
use crate::text::comment;
use crate::update::{self, Edit};
use crate::{Error, Output, Run, Scope, Settings, Test, Update};

pub(super) struct Mlir;

impl Generator for Mlir {
    fn name(&self) -> &'static str {
        "mlir"
    }

    fn about(&self) -> &'static str {
        "the MLIR of any *-opt"
    }

    fn script(&self) -> &'static str {
        "generate-test-checks.py"
    }

    fn tool(&self) -> &'static str {
        "mlir-opt"
    }

    fn suffixes(&self) -> &'static [&'static str] {
        &[".mlir"]
    }

    fn options(&self) -> &'static [&'static str] {
        &["--tool", "--reset-variable-names"]
    }

    fn leader(&self, _: &Path) -> &'static str {
        "//"
    }

    fn check_leader(&self) -> &'static str {
        "//"
    }

    /// The script records no options. What it writes is a draft, which people then edit.
    fn is_draft(&self, note: &str) -> bool {
        !note.contains(OPTIONS_KEY)
    }

    fn calls_tool(&self, run: &Run, settings: &Settings) -> bool {
        let is_named = settings.tool.as_ref().is_some_and(|tool| run.calls(tool));
        is_named || run.tool.ends_with("-opt")
    }

    fn is_simple(&self, run: &Run, settings: &Settings) -> bool {
        self.calls_tool(run, settings) && !run.is_negated
    }

    fn outline(&self, test: &Test) -> Outline {
        let parts = Parts::of(test);
        let named = parts
            .symbols()
            .map(|(part, symbol, index)| (index, parts.name(part, Some(symbol))));
        Outline::of_lines(named)
    }

    fn names_units_by_output(&self) -> bool {
        true
    }

    fn wants_checks(&self, _: &Test, _printed: &str) -> bool {
        true
    }

    /// A block starts at a label, or at the first check of a part.
    fn sort_checks(&self, test: &Test, existing: &mut Existing) {
        existing.find_stubs(&test.source);
        let parts = Parts::of(test);
        let mut blocks: Vec<(String, OldBlock)> = Vec::new();
        for (at, line) in existing.lines.iter().enumerate() {
            let check = line.check(&test.source);
            let is_generated = match line.kind {
                Kind::Label | Kind::Same => true,
                Kind::Plain => checks::is_generated(check.padded_pattern()),
                _ => false,
            };
            if !is_generated || line.role == Role::Stub || test.is_new {
                continue;
            }
            let open = blocks.last_mut().map(|(_, block)| block).filter(|block| {
                let last = existing.lines[block.lines[block.lines.len() - 1]].index;
                let mut between = (last + 1..line.index).map(|index| test.source.line(index));
                block.prefix == line.prefix && between.all(|text| comment(text).is_some())
            });
            match (open, line.kind, symbol(check.pattern())) {
                (Some(block), Kind::Plain | Kind::Same, _) => block.lines.push(at),
                (_, Kind::Same, _) | (_, Kind::Label, None) => {}
                (_, kind, symbol) => {
                    let name =
                        parts.name(parts.at(line.index), symbol.filter(|_| kind == Kind::Label));
                    blocks.push((
                        name,
                        OldBlock {
                            prefix: line.prefix,
                            lines: vec![at],
                        },
                    ));
                }
            }
        }
        for (name, block) in blocks {
            existing.add(&name, block);
        }
        existing.link_sites(&test.outline.sites);
    }

    fn labelled<'p>(&self, pattern: &'p str) -> &'p str {
        symbol(pattern).unwrap_or(pattern)
    }

    fn dialect(&self, _: &Test, _: &Run) -> Result<&'static dyn Dialect, Error> {
        Ok(&Self)
    }

    /// Passes delete and rename operations.
    fn prints_every_function(&self) -> bool {
        false
    }

    fn may_omit_functions(&self, _: &crate::output::Compiled) -> bool {
        true
    }

    /// The directives of `--verify-diagnostics` count lines, and so do locations.
    fn output_depends_on_checks(&self) -> bool {
        true
    }

    fn tidy_function(&self, test: &Test, site: &Site, edits: &mut [Edit]) {
        // A lone leader above the first check belongs to the user's comment.
        let is_check = |&index: &usize| edits[index] == Edit::Replace;
        let is_layout =
            |index: &usize| is_check(index) || test.source.line(*index) == self.check_leader();
        let first = (0..site.lines.start)
            .rev()
            .take_while(is_layout)
            .filter(is_check)
            .last();
        if let Some(first) = first {
            update::delete_lines(test, first..site.lines.start, &[self.check_leader()], edits);
        }
    }

    fn rewrite(&self, test: &Test, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        let parts = Parts::of(test);
        let locate = |run| {
            let output = lossy(Output::of(run, outputs)?);
            let units = parts.units(&output).into_iter();
            let place = |Unit { part, symbol, .. }| {
                (parts.place(test, part, symbol), parts.name(part, symbol))
            };
            Some(units.map(place).collect())
        };
        let outline = test.outline_in_order(&Vec::from_iter(test.runs.iter().map(locate)));
        update::by_function(&test.with_outline(outline)?, outputs, scope)
    }
}
