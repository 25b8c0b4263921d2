//! llvm-mc's assembly, disassembly and errors, and the format of update_mc_test_checks.py.
//!
//! The unit is one line of the source, and its checks follow it:
//!
//! ```text
//! s_mov_b32 s102, 1
//! // GFX10: s_mov_b32 s102, 1 ; encoding: [0x81,0x03,0xe6,0xbe]
//! // GFX9-ERR: :[[@LINE-2]]:11: error: s102 register not available on this GPU
//! ```

mod compare;
mod output;
mod paragraphs;
mod rewrite;
mod templates;

use super::Generator;
use crate::test::existing::Existing;
use crate::test::outline::Outline;
use crate::text::comment;
use crate::{Error, Output, Run, RunComparison, Scope, Settings, Test, Update};

pub(super) struct Mc;

impl Generator for Mc {
    fn name(&self) -> &'static str {
        "mc"
    }

    fn about(&self) -> &'static str {
        "llvm-mc's output for each line"
    }

    fn script(&self) -> &'static str {
        "update_mc_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llvm-mc"
    }

    fn suffixes(&self) -> &'static [&'static str] {
        &[".s", ".txt"]
    }

    fn options(&self) -> &'static [&'static str] {
        &["--tool", "--default-march", "--unique", "--sort"]
    }

    fn substitutions(&self) -> &'static [(&'static str, &'static str)] {
        &[("%extract-encodings", "sed -n 's/.*encoding://p'")]
    }

    /// Encodings may be piped on to a second llvm-mc, but the first reads the source.
    fn starts_pipeline(&self, tools: &[&str]) -> bool {
        tools.first() == Some(&self.tool()) && tools.last() == Some(&self.tool())
    }

    /// The script also takes `not llvm-mc`, and any filters after it.
    fn is_simple(&self, run: &Run, settings: &Settings) -> bool {
        let mut words = run
            .text
            .split_whitespace()
            .skip_while(|&word| word == "not");
        let is_tool = |word| settings.tools(self.tool()).any(|tool| tool == word);
        words.next().is_some_and(is_tool) && run.written_programs().last() == Some(&"FileCheck")
    }

    fn outline(&self, test: &Test) -> Outline {
        let mut outline = Outline::default();
        for (index, line) in test.enabled_lines() {
            if is_input(line) {
                outline.is_open = false;
                outline.open(line.trim_ascii_start(), index);
            } else {
                outline.extend(index, true);
            }
        }
        outline
    }

    fn sort_checks(&self, test: &Test, existing: &mut Existing) {
        existing.sort_by_site(test, |_| true);
    }

    fn has_functions(&self) -> bool {
        false
    }

    fn pads_checks(&self) -> bool {
        false
    }

    /// Errors name their lines, and `--sort` moves lines.
    fn output_depends_on_checks(&self) -> bool {
        true
    }

    fn rewrite(&self, test: &Test, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        rewrite::rewrite(test, outputs, scope)
    }

    fn compare<'t>(
        &self,
        test: &'t Test,
        outputs: &[Output],
    ) -> Result<Vec<RunComparison<'t>>, Error> {
        let compare = |run| {
            let functions = compare::lines(test, run, Output::of(run, outputs)?);
            Some(RunComparison { run, functions })
        };
        Ok(test.runs.iter().filter_map(compare).collect())
    }
}

/// Whether `line` gives llvm-mc something to do.
fn is_input(line: &str) -> bool {
    !line.trim_ascii().is_empty() && comment(line).is_none()
}
