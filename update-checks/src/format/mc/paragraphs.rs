//! `--unique` and `--sort`, which work on the paragraphs of a test.

use rustc_hash::{FxHashMap, FxHashSet};

use super::is_input;
use crate::Test;
use crate::text::comment;
use crate::update::Line;

/// `lines` with their paragraphs as the test's options want them. `keys` has what each input is
/// sorted by. The first paragraph, which follows the NOTE line, stays where it is.
pub(super) fn arrange<'a>(
    test: &Test,
    lines: &[Line<'a>],
    keys: &FxHashMap<&str, String>,
) -> Vec<Line<'a>> {
    let is_run = |line: &str| comment(line).is_some_and(|text| text.starts_with("RUN:"));
    let mut paragraphs = split(test, lines);
    let code = |paragraph| texts(test, paragraph).filter(|line| is_input(line) || is_run(line));
    if test.settings().unique {
        let mut seen = FxHashSet::default();
        paragraphs.retain(|paragraph| {
            let new = code(paragraph).filter(|&line| seen.insert(line)).count();
            new > 0 || code(paragraph).next().is_none()
        });
    }
    if test.settings().sort {
        paragraphs[1..].sort_by_cached_key(|paragraph| {
            let line = code(paragraph)
                .chain(texts(test, paragraph))
                .next()
                .unwrap_or_default();
            (!is_run(line), keys.get(line).map_or(line, String::as_str))
        });
    }
    paragraphs.join(&Line::New(""))
}

fn texts<'t>(test: &'t Test, lines: &'t [Line]) -> impl Iterator<Item = &'t str> {
    lines.iter().map(|line| match *line {
        Line::Old(index) | Line::Reindented(index) => test.source.line(index),
        Line::New(text) => text,
        Line::Check(..) => test.leader,
    })
}

/// Cuts at blank lines. Of several in a row, the second belongs to the next paragraph, and one at
/// the end of the file to the last.
fn split<'l, 'a>(test: &Test, lines: &'l [Line<'a>]) -> Vec<&'l [Line<'a>]> {
    let (mut paragraphs, mut start) = (Vec::new(), 0);
    for (index, text) in texts(test, lines).enumerate() {
        if text.is_empty() && (index > start || index == 0) && index + 1 < lines.len() {
            paragraphs.push(&lines[start..index]);
            start = index + 1;
        }
    }
    paragraphs.push(&lines[start..]);
    paragraphs
}
