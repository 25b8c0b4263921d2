//! What the matcher found. Messages, the annotated input and the library's failures all read this.

use std::ops::Range;

use crate::compile::{Check, Diagnostic};

/// The result of one search.
#[derive(Debug)]
pub(crate) struct Event<'a> {
    /// The check that searched. `None` stands for the end of the input, which closes the last
    /// CHECK-DAG and CHECK-NOT lines.
    pub check: Option<&'a Check<'a>>,
    /// The CHECK-LABEL that opened the block.
    pub label: Option<&'a Check<'a>>,
    pub outcome: Outcome,
    /// The match, or else the part of the input that was searched.
    pub range: Range<usize>,
    /// The part of the input that was searched, if the outcome is a failure or no match.
    pub searched: Range<usize>,
    /// Which repetition of a CHECK-COUNT this is, from 1.
    pub nth: u32,
    pub notes: Vec<Note>,
    /// Names the variables that a match would have defined.
    pub attempted: Option<Note>,
    /// The input offset of the possible intended match.
    pub intended: Option<usize>,
}

impl Event<'_> {
    /// What `note` points at in the input.
    pub fn place_of(&self, note: &Note) -> Range<usize> {
        note.range
            .clone()
            .unwrap_or(self.range.start..self.range.start)
    }
}

#[derive(Debug)]
pub(crate) enum Outcome {
    Found,
    /// A CHECK-DAG match that overlaps this earlier one.
    Discarded(Range<usize>),
    /// A CHECK-NOT found nothing.
    Absent,
    Missing,
    /// A CHECK-NOT found something.
    Excluded,
    /// The match is on the wrong line for one that ended at `previous`.
    WrongLine {
        previous: usize,
    },
    /// The pattern has an undefined variable or a number that can't be written.
    Invalid(Vec<Diagnostic>),
}

impl Outcome {
    pub fn is_match(&self) -> bool {
        !matches!(self, Self::Absent | Self::Missing | Self::Invalid(_))
    }

    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Found | Self::Discarded(_) | Self::Absent)
    }
}

/// The value of a substitution, or a capture and its place in the input.
#[derive(Debug)]
pub(crate) struct Note {
    pub text: String,
    pub range: Option<Range<usize>>,
}

/// The offset after each line break in `text`. LF, CR, and either followed by the other, are one.
pub(crate) fn line_breaks(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut after = 0;
    std::iter::from_fn(move || {
        after += text[after..]
            .iter()
            .position(|&byte| byte == b'\n' || byte == b'\r')?;
        let paired = matches!(text[after..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        after += 1 + usize::from(paired);
        Some(after)
    })
}
