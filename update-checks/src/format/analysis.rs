//! The text that opt's analyses print, and the debug output of its loop passes.

use rlit_filecheck::syntax::Kind;

use super::scrub::{self, Rules};
use super::{Dialect, Generator, Place, Printed, Spacing};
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

    fn dialect(&self, _: &Test, _: &Run) -> Result<&'static dyn Dialect, Error> {
        Ok(&Self)
    }

    /// An analysis prints only the functions that it has something to say about.
    fn prints_every_function(&self) -> bool {
        false
    }

    fn may_omit_functions(&self, output: &Compiled) -> bool {
        !output.functions.is_empty()
    }
}

impl Dialect for Analysis {
    fn functions(&self, output: &str, _: &Test, rules: &Rules) -> Vec<Printed> {
        // What starts each report, and the rest of its heading with the function's name.
        let (start, heading) = if output.contains("Printing analysis ") {
            let heading = regex!(r"\A'[^']+' for function '([[:word:].$-]+)':[[:space:]]*\n");
            (regex!("Printing analysis "), heading)
        } else {
            let heading = regex!(r"\A'([[:word:].$-]+)'.*[[:space:]]*\n");
            (
                regex!("(?:LV|LDist|HashRecognize): Checking a loop in "),
                heading,
            )
        };
        let report = |text| {
            let heading = heading.captures(text)?;
            let body = rules.filter(&text[heading.get_match().end()..]);
            Some(scrub::shorten_stress_test(Printed {
                name: heading[1].to_owned(),
                body: scrub::escape_runs(&scrub::squeeze_text(&body, false), b"[{}").into_owned(),
                ..Printed::default()
            }))
        };
        start.split(output).skip(1).filter_map(report).collect()
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        let mut block = place.new_block(0);
        block.push(Kind::Label, " ", &format!("'{}'", function.name));
        let lines = function.text(place.is_loose).lines().map(Into::into);
        for line in namer.generalise(Values::Analysis, lines.collect(), &[]) {
            place.push_line(&mut block, &line);
        }
        block
    }

    fn spacing(&self) -> Spacing {
        Spacing::AfterEach
    }
}
