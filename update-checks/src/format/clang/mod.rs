//! The IR that clang emits, and the format of update_cc_test_checks.py.
//!
//! The checks are those of [`Ir`], but stand above the line of C or C++ that defines each function.
//! Which line that is can be read off the source for a plain function. For the rest, such as methods
//! and overloads, clang is asked.

mod ast;
mod source;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ir::Ir;
use super::scrub::Rules;
use super::{Dialect, Generator};
use crate::output::Compiled;
use crate::settings::CheckGlobals;
use crate::test::outline::{Outline, Site};
use crate::text::{is_digit, token};
use crate::update::{self, Edit, delete_lines};
use crate::{Error, Output, Run, Scope, Settings, Test, Update};

pub(super) struct Clang;

/// How RUN lines call it in clang's own suite.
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
        test.has_checks_at_end() || test.sites().any(|site| Some(&*site.name) == name)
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

    /// Lone comment leaders above the function go.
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
        let mut placed = match test.has_checks_at_end() {
            true => test.with_outline(self.outline(test))?,
            false => test.with_outline(locate(test, outputs, scope)?)?,
        };
        // This script names variables after today's values.
        placed.reset_variable_names();
        update::by_function(&placed, outputs, scope)
    }
}

/// The name in the source of a function that is neither a template nor a member of anything.
fn plain_name(symbol: &str) -> Option<&str> {
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return Some(symbol);
    };
    // An `L` marks a static function, and an `I` after the name starts template arguments.
    let (length, rest) = token(mangled.strip_prefix('L').unwrap_or(mangled), is_digit)?;
    let (name, parameters) = rest.split_at_checked(length.parse().ok()?)?;
    (!parameters.starts_with('I') && !parameters.contains('.')).then_some(name)
}

/// A function of the source.
struct Definition {
    /// The index of the line with its name.
    index: usize,
    /// That name.
    name: String,
    symbol: String,
}

/// The functions of the source under their names in the IR.
fn locate(test: &Test, outputs: &[Output], scope: Scope) -> Result<Outline, Error> {
    let rules = Rules::new(test)?;
    let plain: FxHashMap<&str, usize> = test
        .sites()
        .map(|site| (&*site.name, site.lines.start))
        .collect();
    let (mut definitions, mut settled) = (Vec::new(), FxHashSet::<String>::default());
    for run in &test.runs {
        let Some(output) = Output::of(run, outputs) else {
            continue;
        };
        let compiled = Compiled::read(test, run, &rules, output)?;
        let symbols = Vec::from_iter(compiled.functions.iter().map(|function| &*function.name));
        if symbols.iter().all(|&symbol| settled.contains(symbol)) {
            continue;
        }
        // The checks of globals go above the first function, even if that is not printed.
        let needs_all = test.settings().check_globals() == CheckGlobals::All;
        definitions.extend(match find_plain(&symbols, &plain).filter(|_| !needs_all) {
            Some(found) => found,
            None => ast::definitions(test, run, &symbols, scope.tools(run)?)?,
        });
        settled.extend(symbols.into_iter().map(str::to_owned));
    }
    let is_wanted =
        |own: &Definition| !test.settings_at(own.index).disable && rules.checks_function(&own.name);
    let located = definitions.into_iter().filter(is_wanted);
    Ok(test.outline_with_old_blocks(located.map(|own| (own.index, own.symbol))))
}

/// The definitions of all of `symbols`, if each is the only one with the name of a plain function.
fn find_plain(symbols: &[&str], plain: &FxHashMap<&str, usize>) -> Option<Vec<Definition>> {
    let mut taken = FxHashSet::default();
    let find = |&symbol: &&str| {
        let name = plain_name(symbol).filter(|&name| taken.insert(name.to_owned()))?;
        Some(Definition {
            index: *plain.get(name)?,
            name: name.to_owned(),
            symbol: symbol.to_owned(),
        })
    };
    symbols.iter().map(find).collect()
}
