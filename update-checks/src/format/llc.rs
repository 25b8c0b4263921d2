//! The format of update_llc_test_checks.py: whatever llc prints for a file of IR.

use super::{Dialect, Generator, mir, symbol, targets};
use crate::block::Block;
use crate::{Error, Run, Settings, Test};

pub(super) struct Llc;

impl Generator for Llc {
    fn name(&self) -> &'static str {
        "asm"
    }

    fn about(&self) -> &'static str {
        "llc's assembly or instruction-selection dumps"
    }

    fn script(&self) -> &'static str {
        "update_llc_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llc"
    }

    fn options(&self) -> &'static [&'static str] {
        &[
            "--function",
            "--extra_scrub",
            "--no_x86_scrub_sp",
            "--x86_scrub_rip",
            "--no_x86_scrub_mem_shuffle",
            "--tool",
            "--default-march",
        ]
    }

    fn is_simple(&self, run: &Run, settings: &Settings) -> bool {
        matches!(run.written_programs()[..], [.., program, "FileCheck"]
            if settings.tools(self.tool()).any(|tool| tool == program))
    }

    fn labelled<'p>(&self, pattern: &'p str) -> &'p str {
        if mir::is_label(pattern) {
            return mir::Mir.labelled(pattern);
        }
        let pattern = pattern.trim_start_matches("{{^}}");
        let label = match pattern.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => pattern.split([':', '(']).next(),
        };
        let label = label.unwrap_or(pattern);
        let decorated = symbol::without_argument_size(label);
        decorated.map_or(label, |name| name.strip_prefix(['_', '@']).unwrap_or(name))
    }

    fn added_by_hand(&self, test: &Test, block: &Block) -> Vec<usize> {
        match block.label().is_some_and(mir::is_label) {
            true => mir::Mir.added_by_hand(test, block),
            false => block.unpadded(),
        }
    }

    fn dialect(&self, test: &Test, run: &Run) -> Result<&'static dyn Dialect, Error> {
        Ok(match run.option("debug-only") {
            Some("isel") => &targets::SELECTION_DAG,
            None if mir::is_printed_by(run) => &mir::Mir,
            _ => {
                let triple = run.option("mtriple").or(run.option("triple"));
                let triple = triple.or_else(|| module_triple(test));
                let default_march = test.settings().default_march.as_deref();
                targets::find(triple, run.option("march").or(default_march))
            }
        })
    }

    fn prints_assembly(&self, run: &Run) -> bool {
        run.option("debug-only").is_none() && !mir::is_printed_by(run)
    }

    fn has_checks_at_end(&self, settings: &Settings) -> bool {
        settings.include_generated_funcs
    }
}

/// The triple that the IR names.
fn module_triple<'t>(test: &'t Test) -> Option<&'t str> {
    test.source.lines_containing("triple").find_map(|index| {
        let (key, value) = test.source.line(index).split_once('=')?;
        let is_triple = key.split_whitespace().eq(["target", "triple"]);
        is_triple.then(|| value.trim().trim_matches('"'))
    })
}
