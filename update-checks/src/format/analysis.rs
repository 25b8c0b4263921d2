//! The text that opt's analyses print, and the debug output of its loop passes.

use rlit_filecheck::syntax::Kind;

use super::scrub::{self, Rules};
use super::{Dialect, Place, Printed, Spacing};
use crate::block::Block;
use crate::names::{Namer, Values};
use crate::text::regex;

pub(super) struct Analysis;

impl Dialect for Analysis {
    fn functions(&self, output: &str, rules: &Rules) -> Vec<Printed> {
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
        let mut block = Block::indented(0);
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
