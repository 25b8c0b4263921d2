//! The IR that clang emits, and the format of update_cc_test_checks.py.
//!
//! The checks are those of [`Ir`], but stand above the line of C or C++ that defines each function.

mod ast;
mod locate;
mod source;

use std::path::Path;

use memchr::memmem;

use self::locate::{locate, plain_name};
use super::ir::Ir;
use super::scrub::Rules;
use super::{Dialect, Generator};
use crate::output::Compiled;
use crate::test::outline::{Outline, Site};
use crate::test::parts::RunLineMap;
use crate::text::is_name;
use crate::update::{self, Edit, delete_lines};
use crate::{Error, Output, Reading, Run, Scope, Settings, Test, Update};

pub(super) struct Clang;

/// The substitutions by which RUN lines call clang in its own suite.
const SUBSTITUTED: [&str; 3] = ["%clang", "%clang_cc1", "%clangxx"];

impl Generator for Clang {
    fn name(&self) -> &'static str {
        "cc"
    }

    fn about(&self) -> &'static str {
        "clang's IR"
    }

    fn script(&self) -> &'static str {
        "update_cc_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "clang"
    }

    fn suffixes(&self) -> &'static [&'static str] {
        &[
            ".c", ".cc", ".cpp", ".cl", ".clcpp", ".cu", ".hip", ".hlsl", ".m", ".mm",
        ]
    }

    fn options(&self) -> &'static [&'static str] {
        &[
            "--function",
            "--functions",
            "--x86_extra_scrub",
            "--function-signature",
            "--check-attributes",
            "--check-globals",
        ]
    }

    fn leader(&self, _: &Path) -> &'static str {
        "//"
    }

    fn check_leader(&self) -> &'static str {
        "//"
    }

    fn substitutions(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("%clang_cc1", "clang -cc1 -nostdsysteminc"),
            ("%clangxx", "clang --driver-mode=g++"),
            ("%clang ", "clang "),
        ]
    }

    /// The IR may pass through opt or sed on its way.
    fn starts_pipeline(&self, tools: &[&str]) -> bool {
        matches!(tools, ["clang" | "clang++", later @ ..] if !later.contains(&"llc"))
    }

    /// The script takes a `|` in FileCheck's arguments for a pipe, and so leaves that line alone.
    fn calls_tool(&self, run: &Run, _: &Settings) -> bool {
        self.starts_pipeline(&[&run.tool])
            && run.is_switched_on("emit-llvm")
            && !run.is_negated
            && !run
                .filecheck
                .implicit_check_not
                .iter()
                .any(|pattern| pattern.contains(&b'|'))
    }

    fn is_simple(&self, run: &Run, settings: &Settings) -> bool {
        let programs = run.written_programs();
        matches!(programs[..], [first, .., "FileCheck"] if SUBSTITUTED.contains(&first))
            && self.calls_tool(run, settings)
    }

    fn outline(&self, test: &Test) -> Outline {
        let rules = Rules::new(test).ok();
        let mut definitions = source::definitions(test);
        definitions.retain(|(_, name)| {
            rules
                .as_ref()
                .is_none_or(|rules| rules.checks_function(name))
        });
        let definitions = definitions.into_iter();
        Outline::of_lines(definitions.map(|(index, name)| (index, name.to_owned())))
    }

    fn names_units_by_output(&self) -> bool {
        true
    }

    fn wants_checks(&self, test: &Test, printed: &str) -> bool {
        let name = plain_name(printed);
        match test.has_checks_at_end() {
            // The script overlooks the names that IR quotes, such as those of lambdas.
            true => {
                printed.bytes().all(|byte| is_name(byte) && byte != b'$') || printed.contains("{{")
            }
            false => test.sites().any(|site| Some(&*site.name) == name),
        }
    }

    fn labelled<'p>(&self, pattern: &'p str) -> &'p str {
        Ir.labelled(pattern)
    }

    fn dialect(&self, test: &Test, run: &Run) -> Result<&'static dyn Dialect, Error> {
        Ir.dialect(test, run)
    }

    fn checks_globals(&self) -> bool {
        true
    }

    /// The preprocessor drops functions, and so does clang if they are inline or static.
    fn prints_every_function(&self) -> bool {
        false
    }

    fn may_omit_functions(&self, output: &Compiled) -> bool {
        Ir.may_omit_functions(output)
    }

    fn has_checks_at_end(&self, settings: &Settings) -> bool {
        Ir.has_checks_at_end(settings)
    }

    fn tidy_file(&self, test: &Test, edits: &mut [Edit]) {
        delete_lines(test, 0..edits.len(), &[&test.section_mark()], edits);
        if test.has_checks_at_end() {
            delete_lines(test, 0..edits.len(), &[self.check_leader()], edits);
        }
    }

    /// Deletes the lone comment leaders above the function.
    fn tidy_function(&self, test: &Test, site: &Site, edits: &mut [Edit]) {
        for index in (0..site.lines.start).rev() {
            if test.source.line(index).trim_ascii_start() == test.format.check_leader() {
                edits[index] = Edit::Delete;
            } else if edits[index] == Edit::Keep {
                break;
            }
        }
    }

    fn rewrite(&self, test: &Test, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        let update = if test.has_checks_at_end() {
            write(test, self.outline(test), outputs, scope)?
        } else {
            let located = locate(test, outputs, scope)?;
            let in_place = test.outline_with_old_blocks(located.in_source.into_iter());
            // clang prints an inline or static function after its first caller.
            let in_order = || {
                write(
                    test,
                    test.outline_in_order(&located.in_outputs),
                    outputs,
                    scope,
                )
            };
            write(test, in_place, outputs, scope).or_else(|error| in_order().map_err(|_| error))?
        };
        let moves_code =
            update.text != test.source.bytes() && (test.is_new || !test.has_checks_at_end());
        if moves_code
            && outputs
                .iter()
                .any(|output| may_name_lines(test, output.bytes))
        {
            let text = with_new_line_numbers(test, &update.text, outputs, scope)?;
            return Ok(Update { text, ..update });
        }
        Ok(update)
    }
}

fn write(test: &Test, outline: Outline, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
    let mut placed = test.with_outline(outline)?;
    // This script names variables after today's values.
    placed.reset_variable_names();
    update::by_function(&placed, outputs, scope)
}

/// Whether `output` may hold line numbers of the source, as debug information and sanitizers' data do.
fn may_name_lines(test: &Test, output: &[u8]) -> bool {
    let name = test.path.file_name().unwrap_or_default().as_encoded_bytes();
    // The module's first two lines always name the file.
    memmem::find_iter(output, name).nth(2).is_some()
        || ["line: ", "!srcloc", "__omp_offloading"]
            .iter()
            .any(|mark| memmem::find(output, mark.as_bytes()).is_some())
        || test.source.lines_containing("_LINE").next().is_some()
}

/// Updates `text`, the new text of `test`, from what clang prints now that its code has moved.
fn with_new_line_numbers(
    test: &Test,
    text: &[u8],
    outputs: &[Output],
    scope: Scope,
) -> Result<Vec<u8>, Error> {
    let printed = update::rerun(test, outputs, text, scope)?;
    let fresh = Vec::from_iter(
        printed
            .iter()
            .map(|(line, bytes)| Output { line: *line, bytes }),
    );
    let fresh = RunLineMap::new(test.source.bytes(), text)?.outputs(&fresh);
    let moved = Test::read(&test.path, text, Reading::default())?;
    let outline = moved.outline_with_old_blocks(std::iter::empty());
    Ok(write(&moved, outline, &fresh, scope)?.text)
}
