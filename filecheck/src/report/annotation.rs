//! Turns events into the marks that the annotated input shows under its lines.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use super::Sources;
use super::paint::Style;
use crate::matcher::{Event, Outcome};
use crate::syntax::Kind;

/// How a kind of result is marked.
#[derive(Clone, Copy)]
pub(super) struct Marker<'a> {
    pub lead: u8,
    pub style: Style,
    pub note: &'a str,
}

const FUZZY: Marker<'_> = Marker {
    lead: b'?',
    style: Style::Magenta,
    note: "possible intended match",
};

impl Marker<'_> {
    fn of(outcome: &Outcome) -> Self {
        let (lead, style, note) = match outcome {
            Outcome::Found => (b'^', Style::Green, ""),
            Outcome::Discarded(_) => (b'!', Style::Cyan, "discard: overlaps earlier match"),
            Outcome::Absent => (b'X', Style::Green, ""),
            Outcome::Missing => (b'X', Style::Red, "error: no match found"),
            Outcome::Excluded => (b'!', Style::Red, "error: no match expected"),
            Outcome::WrongLine { .. } => (b'!', Style::Red, "error: match on wrong line"),
            Outcome::Invalid(_) => (b'X', Style::Red, "error: match failed for invalid pattern"),
        };
        Self { lead, style, note }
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
    // For each pattern: how many annotations it has, and how many have been numbered.
    let mut counts: FxHashMap<usize, (usize, usize)> = FxHashMap::default();
    for event in events {
        counts.entry(sources.offset_of(event)).or_default().0 += marks(event).count();
    }
    let mut annotations = Vec::with_capacity(counts.values().map(|count| count.0).sum());
    for event in events {
        let name = label(sources, event);
        let (total, numbered) = counts.entry(sources.offset_of(event)).or_default();
        for (marker, range) in marks(event) {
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

fn marks<'a>(event: &'a Event<'_>) -> impl Iterator<Item = (Marker<'a>, Range<usize>)> {
    let marker = Marker::of(&event.outcome);
    let errors = match &event.outcome {
        Outcome::Invalid(errors) => &errors[..],
        _ => &[],
    };
    let errors = errors
        .iter()
        .map(|error| (&error.message, event.range.start..event.range.start));
    let notes = event
        .notes
        .iter()
        .map(|note| (&note.text, event.place_of(note)));
    let notes = errors.chain(notes).map(move |(note, range)| {
        let lead = if range.is_empty() { b' ' } else { marker.lead };
        (
            Marker {
                lead,
                note,
                ..marker
            },
            range,
        )
    });
    let fuzzy = event.intended.map(|at| (FUZZY, at..at));
    std::iter::once((marker, event.range.clone()))
        .chain(notes)
        .chain(fuzzy)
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
