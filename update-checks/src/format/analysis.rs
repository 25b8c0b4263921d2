//! The text that opt's analyses print, the debug output of its loop passes, and dumps of VPlans.

use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashSet;

use super::scrub::{self, Rules};
use super::{Dialect, Generator, Place, Printed, Spacing, symbol};
use crate::block::Block;
use crate::names::{Namer, Values};
use crate::output::Compiled;
use crate::text::regex;
use crate::{Error, Run, Test};

pub(super) struct Analysis;

impl Generator for Analysis {
    fn name(&self) -> &'static str {
        "analyze"
    }

    fn about(&self) -> &'static str {
        "opt's printed analyses"
    }

    fn script(&self) -> &'static str {
        "update_analyze_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "opt"
    }

    fn options(&self) -> &'static [&'static str] {
        &["--function"]
    }

    fn labelled<'p>(&self, pattern: &'p str) -> &'p str {
        pattern.rsplit('\'').nth(1).unwrap_or(pattern)
    }

    /// Picks the dialect. Checks in the style of LLVM 22, which spell a plan's values out, stay in
    /// that style.
    fn dialect(&self, test: &Test, _: &Run) -> Result<&'static dyn Dialect, Error> {
        let old_style = regex!(r"vp<%[0-9]+>[, )\n]|-NEXT: .*VPlan");
        Ok(
            match !test.is_new && old_style.is_match(test.source.text()) {
                true => &Reports {
                    knows_vplans: false,
                },
                false => &Reports { knows_vplans: true },
            },
        )
    }

    /// An analysis prints only the functions that it has something to say about.
    fn prints_every_function(&self) -> bool {
        false
    }

    fn may_omit_functions(&self, output: &Compiled) -> bool {
        !output.functions.is_empty()
    }
}

/// What starts a dump of the loop vectoriser's plan.
const VPLAN: &str = "VPlan for loop in ";

struct Reports {
    /// Whether the values of a VPlan get variables, as they do since LLVM 23.
    knows_vplans: bool,
}

impl Dialect for Reports {
    fn functions(&self, output: &str, _: &Test, rules: &Rules) -> Vec<Printed> {
        // What starts each report, and the rest of its heading with the function's name.
        let kinds = [
            (
                regex!("Printing analysis "),
                regex!(r"\A'[^']+' for function '([^'\n]+)':[[:space:]]*\n"),
            ),
            (
                regex!("(?:LV|LDist|HashRecognize): Checking a loop in "),
                regex!(r"\A'([^'\n]+)'.*[[:space:]]*\n"),
            ),
            (regex!(VPLAN), regex!(r"\A'([^'\n]+)'.*\n")),
        ];
        let Some((start, heading)) = kinds.iter().find(|(start, _)| start.is_match(output)) else {
            return Vec::new();
        };
        let is_vplan = start.as_str() == VPLAN;
        let report = |text: &str| {
            let heading = heading.captures(text)?;
            let body = &text[heading.get_match().end()..];
            // A plan's checks keep its blanks.
            let (lead, body) = match is_vplan {
                true => (VPLAN, rules.filter(body.strip_suffix('\n')?).into_owned()),
                false => ("", scrub::squeeze_text(&rules.filter(body), false)),
            };
            Some(scrub::shorten_stress_test(Printed {
                name: symbol::escaped(&heading[1]),
                label: Some(format!("{lead}'{}'", scrub::escape(&heading[1]))),
                body: scrub::escape_runs(&body, b"[{}").into_owned(),
                ..Printed::default()
            }))
        };
        start.split(output).skip(1).filter_map(report).collect()
    }

    fn may_start_function(&self, before: &str, after: &str) -> bool {
        before.starts_with("Printing analysis ")
            && before.ends_with('\'')
            && after.starts_with("':")
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        let mut block = place.new_block(0);
        block.push(Kind::Label, " ", function.label());
        let lines = function.text(place.is_loose).lines().map(Into::into);
        let mut defined = FxHashSet::default();
        for mut line in namer.generalise(Values::Analysis, lines.collect(), &[]) {
            if self.knows_vplans && !namer.is_literal && line.contains("vp<%") {
                line = with_plan_variables(&line, &mut defined).into();
            }
            if self.knows_vplans && line.contains("VPlan") {
                block.push(Kind::Plain, "  ", &line);
            } else {
                place.push_line(&mut block, &line);
            }
        }
        block
    }

    fn spacing(&self) -> Spacing {
        Spacing::AfterEach
    }
}

/// `line` with a variable for each numbered value, as in `vp<%3>`.
fn with_plan_variables(line: &str, defined: &mut FxHashSet<String>) -> String {
    let variable = |found: &regex::Captures| {
        let (_, [number, after]) = found.extract();
        let pattern = if defined.insert(number.to_owned()) {
            ":%[0-9]+"
        } else {
            ""
        };
        format!("vp<[[VP{number}{pattern}]]>{after}")
    };
    let value = regex!(r"vp<%([0-9]+)>([,[:space:]()}\]:]|$)");
    value.replace_all(line, variable).into_owned()
}
