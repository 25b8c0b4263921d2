//! What GlobalISel knows of each register's bits, and the format of
//! update_givaluetracking_test_checks.py.

use rlit_filecheck::syntax::Kind;

use super::mir::Mir;
use super::scrub::{self, Rules};
use super::{Dialect, Generator, Place, Printed, Spacing};
use crate::block::Block;
use crate::names::Namer;
use crate::test::outline::{Outline, Site};
use crate::update::Edit;
use crate::{Error, Run, Test};

pub(super) struct KnownBits;

/// Its tests are MIR, with the checks where those of MIR go.
impl Generator for KnownBits {
    fn name(&self) -> &'static str {
        "givaluetracking"
    }

    fn about(&self) -> &'static str {
        "GlobalISel's known bits"
    }

    fn script(&self) -> &'static str {
        "update_givaluetracking_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llc"
    }

    fn suffixes(&self) -> &'static [&'static str] {
        Mir.suffixes()
    }

    fn suits(&self, runs: &[&Run]) -> bool {
        let prints = |passes: &str| passes.contains("print<gisel-value-tracking>");
        runs.iter()
            .all(|run| run.option("passes").is_some_and(prints))
    }

    fn outline(&self, test: &Test) -> Outline {
        Mir.outline(test)
    }

    fn labelled<'p>(&self, pattern: &'p str) -> &'p str {
        Mir.labelled(pattern).trim_start_matches('@')
    }

    fn pads_checks(&self) -> bool {
        false
    }

    fn dialect(&self, _: &Test, _: &Run) -> Result<&'static dyn Dialect, Error> {
        Ok(&Self)
    }

    fn lists_unused_prefixes(&self) -> bool {
        false
    }

    fn tidy_file(&self, test: &Test, edits: &mut [Edit]) {
        Mir.tidy_file(test, edits);
    }

    fn tidy_function(&self, test: &Test, site: &Site, edits: &mut [Edit]) {
        Mir.tidy_function(test, site, edits);
    }

    fn insertion_point(&self, test: &Test, site: &Site, edits: &[Edit]) -> usize {
        Mir.insertion_point(test, site, edits)
    }
}

impl Dialect for KnownBits {
    fn functions(&self, output: &str, _: &Test, rules: &Rules) -> Vec<Printed> {
        let mut functions = Vec::new();
        let mut lines = output.lines().peekable();
        while let Some(line) = lines.next() {
            if let Some(name) = line.strip_prefix("name: @") {
                let is_register = |line: &&str| line.trim_ascii_start().starts_with('%');
                let registers = Vec::from_iter(std::iter::from_fn(|| lines.next_if(is_register)));
                let body = scrub::squeeze_text(&rules.filter(&registers.join("\n")), false);
                functions.push(Printed {
                    name: name.to_owned(),
                    body: scrub::escape(&body).into_owned(),
                    ..Printed::default()
                });
            }
        }
        functions
    }

    fn block(&self, function: &Printed, place: Place, _: &mut Namer) -> Block<'static> {
        let mut block = place.new_block(2);
        block.push(Kind::Label, " name: @", &function.name);
        let kind = match place.test.settings().is_filtered() {
            true => Kind::Plain,
            false => Kind::Next,
        };
        for line in function.body.lines() {
            block.push(kind, " ", line.trim_ascii_start());
        }
        block
    }

    fn spacing(&self) -> Spacing {
        Spacing::BetweenMir
    }

    fn gets_stubs(&self) -> bool {
        false
    }
}
