//! A few lines of a diff, for the reports that are plain text.

use std::fmt::{self, Display, Formatter};

use crate::classify::{Diff, Row};
use crate::text::{clip, count};

/// Unchanged parts of a line are left out to bring it near this width.
const WIDTH: usize = 116;
/// What is kept of a line's start, and on each side of what changed.
const MARGIN: usize = 24;
/// The length at which even the changed part of a line is cut.
const LONGEST: usize = 4000;

/// A line with its sign: `-` or `+`; `!` for one that reads the same and means something else; `~`
/// for one whose own change is beside the point; or a blank.
#[derive(Debug, PartialEq, Eq)]
pub struct Line(pub char, pub String);

impl Display for Line {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

/// About `most` lines of `diff`. All that changed is shown if it fits, and otherwise the rows in
/// `focus`.
pub fn excerpt(diff: &Diff, focus: Option<&[usize]>, most: usize) -> Vec<Line> {
    let is_in_focus = |index: &usize| focus.is_some_and(|rows| rows.binary_search(index).is_ok());
    let all = (0..diff.rows.len())
        .filter(|index| diff.is_changed(diff.rows[*index]) || is_in_focus(index));
    let all = Vec::from_iter(all);
    let focus = focus.unwrap_or(&all);
    let mut lines = Vec::new();
    for (rows, context) in [(&*all, 2), (&all, 1), (focus, 1), (focus, 0)] {
        lines = with_context(diff, rows, context);
        if lines.len() <= most {
            return lines;
        }
    }
    // A removed line is not parted from what it became.
    let end = most + usize::from(lines[most].0 == '+' && lines[most - 1].0 == '-');
    let rest = lines.drain(end..).filter(|line| line.0 != ' ').count();
    lines.extend((rest > 0).then(|| Line(' ', format!("... and {}", count(rest, "more line")))));
    lines
}

fn with_context(diff: &Diff, rows: &[usize], context: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut next = 0;
    for (place, &index) in rows.iter().enumerate() {
        let start = index.saturating_sub(context).max(next);
        if start > next && place > 0 {
            lines.push(Line(' ', "...".into()));
        }
        let following = rows.get(place + 1).copied().unwrap_or(diff.rows.len());
        next = (index + 1 + context).min(following);
        let aside = |row: &Row| {
            let sign = if diff.is_changed(*row) { '~' } else { ' ' };
            Some(Line(sign, clip(diff.lines(*row).1?, WIDTH).into()))
        };
        lines.extend(diff.rows[start..index].iter().filter_map(aside));
        match diff.lines(diff.rows[index]) {
            (Some(old), Some(new)) if old == new => lines.push(Line('!', shorten(old, ""))),
            (old, new) => {
                lines.extend(old.map(|old| Line('-', shorten(old, new.unwrap_or_default()))));
                lines.extend(new.map(|new| Line('+', shorten(new, old.unwrap_or_default()))));
            }
        }
        lines.extend(diff.rows[index + 1..next].iter().filter_map(aside));
    }
    lines
}

/// Shortens a long `line` by leaving out most of what it shares with `other` at either end.
fn shorten(line: &str, other: &str) -> String {
    let chars = Vec::from_iter(line.chars());
    if chars.len().max(other.len()) <= WIDTH {
        return line.into();
    }
    let head = line
        .chars()
        .zip(other.chars())
        .take_while(|(a, b)| a == b)
        .count();
    let backwards = chars[head..].iter().rev().zip(
        other
            .chars()
            .skip(head)
            .collect::<Vec<_>>()
            .into_iter()
            .rev(),
    );
    let tail = backwards.take_while(|(a, b)| *a == b).count();
    let text = |range: std::ops::Range<usize>| String::from_iter(&chars[range]);
    let start = if head > 3 * MARGIN { head - MARGIN } else { 0 };
    let end = chars.len() - tail.saturating_sub(MARGIN);
    let lead = if start > 0 {
        text(0..MARGIN) + "..."
    } else {
        String::new()
    };
    let trail = if end < chars.len() { "..." } else { "" };
    format!("{lead}{}{trail}", clip(&text(start..end), LONGEST))
}
