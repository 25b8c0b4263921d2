//! Turns events into the marks that the annotated input shows under its lines.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use super::Sources;
use super::paint::Style;
use super::source::Source;
use crate::matcher::{Event, Outcome};
use crate::release::Release;
use crate::syntax::Kind;

/// How a kind of result is marked.
#[derive(Clone, Copy)]
pub(super) struct Marker<'a> {
    pub shape: Shape,
    pub style: Style,
    pub note: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// This character under the first byte of the range, and `~` under the others.
    Underline(u8),
    /// `{` just before the range, `}` just after it, or both.
    Braces { opens: bool, closes: bool },
}

const FUZZY: Marker<'_> = Marker {
    shape: Shape::Underline(b'?'),
    style: Style::Magenta,
    note: "possible intended match",
};

impl Marker<'_> {
    fn of(outcome: &Outcome, release: Release) -> Self {
        let (no_match, missing) = match release {
            Release::UpTo22 => (b'X', "error: no match found"),
            Release::Later => (b' ', "error: no match found in search range"),
        };
        let invalid = "error: match failed for invalid pattern";
        let (lead, style, note) = match outcome {
            Outcome::Found => (b'^', Style::Green, ""),
            Outcome::Discarded(_) => (b'!', Style::Cyan, "discard: overlaps earlier match"),
            Outcome::Absent => (no_match, Style::Green, ""),
            Outcome::Missing => (no_match, Style::Red, missing),
            Outcome::Excluded => (b'!', Style::Red, "error: no match expected"),
            Outcome::WrongLine { .. } => (b'!', Style::Red, "error: match on wrong line"),
            Outcome::Invalid(_) => (no_match, Style::Red, invalid),
        };
        let shape = Shape::Underline(lead);
        Self { shape, style, note }
    }
}

pub(super) struct Annotation<'a> {
    /// Such as `next:12'0`.
    pub label: String,
    pub marker: Marker<'a>,
    pub outcome: &'a Outcome,
    pub range: Range<usize>,
    pub lines: RangeInclusive<usize>,
    /// Whether the range ends before the end of its last line.
    pub ends_on_last_line: bool,
}

/// The annotations in the order in which the matcher got their results.
pub(super) fn annotate<'a>(sources: &Sources<'_>, events: &'a [Event<'_>]) -> Vec<Annotation<'a>> {
    let marks: Vec<_> = events.iter().map(|event| marks(sources, event)).collect();
    // For each pattern: how many annotations it has, and how many have been numbered.
    let mut counts: FxHashMap<usize, (usize, usize)> = FxHashMap::default();
    for (event, marks) in events.iter().zip(&marks) {
        counts.entry(sources.offset_of(event)).or_default().0 += marks.len();
    }
    let mut annotations = Vec::with_capacity(counts.values().map(|count| count.0).sum());
    for (event, marks) in events.iter().zip(marks) {
        let name = label(sources, event);
        let (total, numbered) = counts.entry(sources.offset_of(event)).or_default();
        for (marker, range) in marks {
            let label = if *total > 1 {
                format!("{name}'{numbered}")
            } else {
                name.clone()
            };
            *numbered += 1;
            let input = &sources.input;
            let (first, last) = (input.line_of(range.start), input.line_of(range.end));
            let ends_on_last_line = first == last || !b"\n\r".contains(&input.text[range.end - 1]);
            annotations.push(Annotation {
                label,
                marker,
                outcome: &event.outcome,
                range,
                lines: first..=last - usize::from(!ends_on_last_line),
                ends_on_last_line,
            });
        }
    }
    annotations
}

type Mark<'a> = (Marker<'a>, Range<usize>);

fn marks<'a>(sources: &Sources<'_>, event: &'a Event<'_>) -> Vec<Mark<'a>> {
    let (outcome, start) = (&event.outcome, event.range.start..event.range.start);
    let is_later = sources.release == Release::Later;
    let result = Marker::of(outcome, sources.release);
    let mut marks = match outcome {
        Outcome::Absent if is_later => Vec::new(),
        _ if is_later && !outcome.is_match() => vec![(result, start.clone())],
        _ => vec![(result, event.range.clone())],
    };
    let base = match outcome {
        Outcome::Discarded(_) if is_later => Marker::of(&Outcome::Found, sources.release),
        _ => result,
    };
    let note = |note: &'a str, is_underlined: bool| Marker {
        shape: if is_underlined {
            base.shape
        } else {
            Shape::Underline(b' ')
        },
        style: base.style,
        note,
    };
    if let Outcome::Invalid(errors) = outcome {
        marks.extend(
            errors
                .iter()
                .map(|error| (note(&error.message, false), start.clone())),
        );
    }
    for own in sources.notes_of(event) {
        let is_underlined = own
            .range
            .as_ref()
            .is_some_and(|range| is_later || !range.is_empty());
        marks.push((note(&own.text, is_underlined), event.place_of(own)));
    }
    marks.extend(event.intended.map(|at| (FUZZY, at..at)));
    if is_later && (outcome.is_failure() || !outcome.is_match()) {
        enclose(&mut marks, &sources.input, &event.searched, result.style);
    }
    marks
}

/// Puts the bounds of the searched range around the marks of a search.
fn enclose(marks: &mut Vec<Mark<'_>>, input: &Source<'_>, searched: &Range<usize>, style: Style) {
    let braces = |opens, closes, note| {
        let shape = Shape::Braces { opens, closes };
        Marker { shape, style, note }
    };
    let last = searched.end.saturating_sub(1).max(searched.start);
    if input.line_of(searched.start) == input.line_of(last) {
        let marker = braces(true, true, "search range (exclusive bounds)");
        marks.insert(0, (marker, searched.clone()));
    } else {
        let marker = braces(true, false, "search range start (exclusive)");
        marks.insert(0, (marker, searched.start..searched.start));
        let marker = braces(false, true, "search range end (exclusive)");
        marks.push((marker, last..searched.end));
    }
}

fn label(sources: &Sources<'_>, event: &Event<'_>) -> String {
    let kind = event
        .check
        .map_or(Some("eof"), |check| Kind::suffix(check.kind));
    let kind = kind.unwrap_or("check").to_ascii_lowercase();
    let offset = sources.offset_of(event);
    match sources.script.implicit_number(offset) {
        Some(number) => format!("{kind}:imp{number}"),
        None => format!("{kind}:{}", sources.check_file.line_of(offset)),
    }
}
