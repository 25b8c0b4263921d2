//! Tells which lines of the input each directive looked at.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;

use crate::canonical::canonicalize;
use crate::compile::{CheckFile, Script};
use crate::matcher::{self, Event, Outcome};
use crate::options::{Options, Verbosity};
use crate::report::{Source, Sources};
use crate::syntax::Kind;

/// One directive's search of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// The directive's line in the checks, from 1.
    pub line: usize,
    pub kind: Kind,
    pub pattern: String,
    pub has_passed: bool,
    /// The indices of the input's lines that it matched, or that a passing CHECK-NOT searched. For
    /// a directive that found nothing, it is the line most like its pattern, if there is one.
    pub input_lines: Range<usize>,
}

/// Returns the searches that [`check`](crate::check) makes. After a failure there are none until
/// the next label, and there are none at all if the checks are invalid.
pub fn trace(checks: &[u8], input: &[u8], options: &Options) -> Vec<Search> {
    let script = Script::new(checks.to_vec(), options);
    let Ok(file) = CheckFile::compile(&script, options) else {
        return Vec::new();
    };
    let mut input = input.to_vec();
    canonicalize(&mut input, options.strict_whitespace);
    let mut sources = Sources::new(&script, "<checks>");
    sources.input = Source::new("<input>", &input);
    let lines = |span: &Range<usize>| {
        let last = span.end.saturating_sub(1).max(span.start);
        sources.input.line_of(span.start) - 1..sources.input.line_of(last)
    };
    let search = |event: &Event<'_>| {
        let check = event.check?;
        let input_lines = match event.outcome {
            Outcome::Discarded(_) => return None,
            Outcome::Missing | Outcome::Invalid(_) => {
                event.intended.map_or(0..0, |at| lines(&(at..at)))
            }
            _ => lines(&event.range),
        };
        Some(Search {
            line: sources.check_line(check.pattern.start)?,
            kind: check.kind,
            pattern: file.text(&check.pattern).trim().to_str_lossy().into_owned(),
            has_passed: !event.outcome.is_failure(),
            input_lines,
        })
    };
    let never = AtomicBool::new(false);
    let events = matcher::run(&file, &input, Verbosity::Everything, &never);
    events.iter().flatten().filter_map(search).collect()
}
