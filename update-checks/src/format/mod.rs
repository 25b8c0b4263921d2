//! The formats of generated checks.
//!
//! A format is what one of LLVM's update scripts writes. Each is a module that implements
//! [`Generator`], and has a row in [`Format::ALL`]. It says which RUN lines are its own, where the
//! units of checking are in a test's source, and where their checks go. The rest of the crate asks
//! the format, and never which format it is.
//!
//! A [`Dialect`] is one kind of compiler output. It splits that output into units and writes a unit
//! as check lines. A format may read several: llc prints assembly for many targets, and MIR too.
//!
//! A unit is usually a function, and is called that throughout. A format that checks something
//! else, such as single instructions, replaces [`Generator::rewrite`] and [`Generator::compare`].

mod analysis;
mod assembly;
mod clang;
mod dialect;
mod ir;
mod ir_file;
mod known_bits;
mod llc;
mod mc;
mod mca;
mod mir;
mod mir_file;
mod mlir;
pub(crate) mod scrub;
mod shape;
mod symbol;
mod targets;
mod x86;

use std::fmt;
use std::ops::Deref;
use std::path::Path;

use clap::builder::PossibleValue;

pub(crate) use self::dialect::{Dialect, Place, Printed, Spacing};
use crate::block::Block;
use crate::output::Compiled;
use crate::test::existing::Existing;
use crate::test::note;
use crate::test::outline::{Outline, Site};
use crate::update::{self, Edit};
use crate::{Error, Output, Run, RunComparison, Scope, Settings, Test, Update, compare};

/// One of the formats.
#[derive(Clone, Copy)]
pub struct Format(&'static dyn Generator);

impl Format {
    /// Every format. A test with no NOTE line gets the first that [suits](Generator::suits) its RUN
    /// lines.
    pub const ALL: &[Self] = &[
        Self(&ir::Ir),
        Self(&analysis::Analysis),
        Self(&known_bits::KnownBits),
        Self(&mir::Mir),
        Self(&llc::Llc),
        Self(&clang::Clang),
        Self(&mca::Mca),
        Self(&mc::Mc),
        Self(&mlir::Mlir),
    ];
}

/// What sets one format apart from the others.
///
/// The defaults suit a file of LLVM IR in which each function starts with its blocks of checks.
#[expect(
    private_interfaces,
    reason = "other crates call only the methods that describe a format"
)]
pub trait Generator: Sync {
    /// The value of `--format`.
    fn name(&self) -> &'static str;

    /// What it checks, for `--help`.
    fn about(&self) -> &'static str;

    /// The LLVM script that writes the same bytes.
    fn script(&self) -> &'static str;

    /// The program whose output is checked.
    fn tool(&self) -> &'static str;

    /// How the names of its tests usually end.
    fn suffixes(&self) -> &'static [&'static str] {
        &[".ll"]
    }

    /// The script's own options that the NOTE line records, in the order in which it does.
    fn options(&self) -> &'static [&'static str] {
        &[]
    }

    /// The options that the checks of `test` seem to be written with, where its NOTE line is about
    /// another format.
    fn implied_options(&self, _: &Test) -> Vec<String> {
        Vec::new()
    }

    /// What starts the NOTE line and the list of unused prefixes in the file at `path`.
    fn leader(&self, path: &Path) -> &'static str {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("mir" | "txt") => "#",
            Some("s") => "//",
            _ => ";",
        }
    }

    /// What starts a generated check line.
    fn check_leader(&self) -> &'static str {
        ";"
    }

    /// The first line of the updated test.
    fn note(&self, test: &Test) -> String {
        note::write(test)
    }

    /// Whether a test with this NOTE line, which names the script, is hand-written all the same.
    fn is_draft(&self, _note: &str) -> bool {
        false
    }

    /// The substitutions that the script knows, for a test whose suite has no config that loads.
    fn substitutions(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Whether the first of `tools`, which a RUN line pipes into FileCheck, is this format's tool
    /// and the others only filter its output. Otherwise the last is taken for the compiler.
    fn starts_pipeline(&self, _tools: &[&str]) -> bool {
        false
    }

    /// Whether `run` checks the output of this format's tool.
    fn calls_tool(&self, run: &Run, settings: &Settings) -> bool {
        settings.tools(self.tool()).any(|tool| run.calls(tool))
    }

    /// Whether LLVM's script would generate checks for `run`, going by how it is written.
    fn is_simple(&self, run: &Run, settings: &Settings) -> bool {
        matches!(run.written_programs()[..], [program, "FileCheck"]
            if settings.tools(self.tool()).any(|tool| tool == program))
    }

    /// Whether to choose this format for a new test, in which `runs` call its tool.
    fn suits(&self, _runs: &[&Run]) -> bool {
        true
    }

    /// Finds the units in the test's source.
    fn outline(&self, test: &Test) -> Outline {
        ir_file::outline(test)
    }

    /// Whether the outline has the functions under the names by which every RUN line should check them.
    fn has_functions(&self) -> bool {
        !self.names_units_by_output()
    }

    /// Whether the output has other names for the units than the outline. Then a block of checks
    /// counts whatever its label names.
    fn names_units_by_output(&self) -> bool {
        false
    }

    /// Whether the unit `printed`, which the outline does not have by that name, should get checks.
    fn wants_checks(&self, test: &Test, _printed: &str) -> bool {
        test.has_checks_at_end()
    }

    /// Says which of the test's check lines are generated, and for which unit.
    fn sort_checks(&self, test: &Test, existing: &mut Existing) {
        existing.sort(test);
    }

    /// The name of the unit that the pattern of a LABEL directive stands for.
    fn labelled<'p>(&self, pattern: &'p str) -> &'p str {
        pattern
    }

    /// Whether generated lines have two or more blanks after the colon, as few people write them.
    fn pads_checks(&self) -> bool {
        true
    }

    /// The places of the lines in an old `block` that the generator can't have written.
    fn added_by_hand(&self, _: &Test, block: &Block) -> Vec<usize> {
        match self.pads_checks() {
            true => block.unpadded(),
            false => Vec::new(),
        }
    }

    /// How to read what `run` prints.
    fn dialect(&self, _: &Test, run: &Run) -> Result<&'static dyn Dialect, Error> {
        Err(Error::at(
            run.line,
            format!("the output of {} has no functions", self.tool()),
        ))
    }

    /// Whether new checks can change what the tool prints, so that it must run on the new text.
    fn output_depends_on_checks(&self) -> bool {
        false
    }

    /// Whether `run` prints the assembly of the test's IR functions.
    fn prints_assembly(&self, _: &Run) -> bool {
        false
    }

    /// Whether the output is an IR module, whose globals get checks and variables of their own.
    fn checks_globals(&self) -> bool {
        false
    }

    /// Whether a function of the source is in the output unless the compiler deletes it.
    fn prints_every_function(&self) -> bool {
        true
    }

    /// Whether `output` can be whole although it lacks a function of the source.
    fn may_omit_functions(&self, _output: &Compiled) -> bool {
        false
    }

    /// Whether all checks follow the source, so that functions which the compiler makes get some.
    fn has_checks_at_end(&self, _: &Settings) -> bool {
        false
    }

    /// Whether a RUN line tries its most widely shared prefix first, whatever their order.
    fn prefers_shared_prefixes(&self) -> bool {
        false
    }

    /// Whether the script rewrites the list of unused prefixes at the end of the file.
    fn lists_unused_prefixes(&self) -> bool {
        true
    }

    /// Marks what the script tidies throughout the file. `edits` has an entry for each line.
    fn tidy_file(&self, test: &Test, edits: &mut [Edit]) {
        if test.has_checks_at_end() {
            let separators = [self.check_leader(), &test.section_mark()];
            update::delete_lines(test, 0..edits.len(), &separators, edits);
        }
    }

    /// Marks what the script tidies in a function, once its old checks are marked.
    fn tidy_function(&self, test: &Test, site: &Site, edits: &mut [Edit]) {
        ir_file::tidy_function(test, site, edits);
    }

    /// The index of the line before which the checks of `site` go.
    fn insertion_point(&self, _: &Test, site: &Site, edits: &[Edit]) -> usize {
        site.first_replaced(edits).unwrap_or(site.head.end)
    }

    /// The test's new text, which must have passed [`update::verify`].
    fn rewrite(&self, test: &Test, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        update::by_function(test, outputs, scope)
    }

    /// How the checks of each RUN line in `outputs` differ from what it printed.
    fn compare<'t>(
        &self,
        test: &'t Test,
        outputs: &[Output],
    ) -> Result<Vec<RunComparison<'t>>, Error> {
        compare::by_function(test, outputs)
    }
}

impl Deref for Format {
    type Target = dyn Generator;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Format {}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl clap::ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let help = format!("{}, as {} writes", self.about(), self.script());
        Some(PossibleValue::new(self.name()).help(help))
    }
}
