//! The text of a diff, in the two formats of Python's `difflib`.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

/// After this long, settle for a diff that is not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Style {
    Context,
    Unified,
}

/// One of the two files, with its lines as they are compared.
pub struct Side<'a> {
    pub name: &'a Path,
    pub lines: Vec<Cow<'a, [u8]>>,
}

/// Formats the diff of two files. The result is empty if their lines are the same.
pub fn format([old, new]: &[Side; 2], style: Style, context: usize) -> Vec<u8> {
    if old.lines == new.lines {
        return Vec::new();
    }
    let deadline = Some(Instant::now() + PATIENCE);
    let changes =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old.lines, &new.lines, deadline);
    let (old_mark, new_mark) = match style {
        Style::Context => ("***", "---"),
        Style::Unified => ("---", "+++"),
    };
    let mut text = format!(
        "{old_mark} {}\n{new_mark} {}\n",
        old.name.display(),
        new.name.display()
    )
    .into_bytes();
    for hunk in similar::group_diff_ops(changes, context.min(old.lines.len())) {
        match style {
            Style::Context => {
                text.extend(b"***************\n");
                context_half(&mut text, &hunk, old, DiffOp::old_range, "***", "- ");
                context_half(&mut text, &hunk, new, DiffOp::new_range, "---", "+ ");
            }
            Style::Unified => unified(&mut text, &hunk, old, new),
        }
    }
    text
}

type RangeOf = fn(&DiffOp) -> Range<usize>;

fn extent(hunk: &[DiffOp], range_of: RangeOf) -> Range<usize> {
    range_of(&hunk[0]).start..range_of(&hunk[hunk.len() - 1]).end
}

fn unified(text: &mut Vec<u8>, hunk: &[DiffOp], old: &Side, new: &Side) {
    let place = |range_of| match extent(hunk, range_of) {
        lines if lines.is_empty() => format!("{},0", lines.start),
        lines if lines.len() == 1 => lines.end.to_string(),
        lines => format!("{},{}", lines.start + 1, lines.len()),
    };
    text.extend(
        format!(
            "@@ -{} +{} @@\n",
            place(DiffOp::old_range),
            place(DiffOp::new_range)
        )
        .bytes(),
    );
    for change in hunk {
        if change.tag() == DiffTag::Equal {
            add_lines(text, " ", &old.lines[change.old_range()]);
        } else {
            add_lines(text, "-", &old.lines[change.old_range()]);
            add_lines(text, "+", &new.lines[change.new_range()]);
        }
    }
}

fn context_half(
    text: &mut Vec<u8>,
    hunk: &[DiffOp],
    side: &Side,
    range_of: RangeOf,
    rule: &str,
    only_here: &str,
) {
    let place = match extent(hunk, range_of) {
        lines if lines.len() <= 1 => lines.end.to_string(),
        lines => format!("{},{}", lines.start + 1, lines.end),
    };
    text.extend(format!("{rule} {place} {rule}{}\n", &rule[..1]).bytes());
    if hunk
        .iter()
        .all(|change| change.tag() == DiffTag::Equal || range_of(change).is_empty())
    {
        return;
    }
    for change in hunk {
        let mark = match change.tag() {
            DiffTag::Equal => "  ",
            DiffTag::Replace => "! ",
            DiffTag::Delete | DiffTag::Insert => only_here,
        };
        add_lines(text, mark, &side.lines[range_of(change)]);
    }
}

fn add_lines(text: &mut Vec<u8>, mark: &str, lines: &[Cow<[u8]>]) {
    for line in lines {
        text.extend(mark.bytes().chain(line.iter().copied()));
    }
}
