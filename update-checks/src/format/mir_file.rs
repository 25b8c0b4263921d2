//! A test whose source is MIR documents, or IR that is compiled to MIR: where its functions are,
//! and where their checks go.

use super::ir_file::defined_name;
use super::symbol;
use crate::Test;
use crate::test::outline::{Outline, Site};
use crate::text::{is_digit, span, token};
use crate::update::Edit;

pub(super) fn outline(test: &Test) -> Outline {
    let mut outline = Outline::default();
    let mut document = None::<Document>;
    for (index, line) in test.enabled_lines() {
        let trimmed = line.trim_ascii_start();
        if let Some(open) = &mut document {
            open.read(&mut outline, index, trimmed);
            outline.documents.last_mut().expect("it is open").end = index + 1;
            if trimmed == "..." {
                (document, outline.is_open) = (None, false);
            }
        } else if line.trim_end_matches(['|', ' ']) == "---" {
            document = Some(Document::default());
            outline.documents.push(index..index + 1);
        } else if let Some(name) = defined_name(trimmed) {
            outline.open(&name, index);
        } else {
            let line = line.trim_start_matches(' ');
            outline.extend(index, line.is_empty() || line.starts_with(';'));
            outline.is_open &= trimmed != "}";
        }
    }
    outline
}

/// The line before which a function's checks go: after all comments, but before the hand-written
/// checks that follow them now.
pub(super) fn insertion_point(test: &Test, site: &Site, edits: &[Edit]) -> usize {
    let later = (site.first_replaced(edits)).map_or(0..0, |first| first..site.head.end);
    let lines = &test.existing.lines[test.existing.within(&later)];
    let mut indices = lines.iter().map(|line| line.index);
    let kept = indices.find(|&index| edits[index] != Edit::Replace);
    kept.unwrap_or(site.head.end)
}

/// Progress through one YAML document.
#[derive(Default)]
struct Document {
    /// The function that it names, until its `body:` line.
    named: Option<(String, usize)>,
    blocks: usize,
}

impl Document {
    fn read(&mut self, outline: &mut Outline, index: usize, line: &str) {
        let value = |key| line.strip_prefix(key).map(str::trim_ascii_start);
        if let Some(name) = value("name:").and_then(function_name) {
            self.named.get_or_insert((name, index));
        } else if value("body:").is_some_and(|rest| rest.starts_with('|'))
            && let Some((name, start)) = self.named.take()
        {
            if let Some(previous) = outline.sites.last_mut() {
                previous.lines.end = previous.lines.end.min(start);
            }
            outline.open(&name, index);
            outline.sites.last_mut().expect("it is open").lines.start = start;
            self.blocks = 0;
            return;
        }
        outline.extend(index, is_block_preamble(line));
        if is_block_label(line)
            && let Some(site) = outline.sites.last_mut().filter(|_| outline.is_open)
        {
            self.blocks += 1;
            site.is_single_block = self.blocks == 1;
            if self.blocks > 1 {
                site.head.end = site.head.start;
            }
        }
    }
}

/// The function's name in the YAML scalar that `value` starts with.
pub(super) fn function_name(value: &str) -> Option<String> {
    let name = match value.split_at_checked(1)? {
        (quote @ ("'" | "\""), rest) => rest.rsplit_once(quote)?.0,
        _ => value.split(" #").next()?.trim_ascii_end(),
    };
    (!name.is_empty()).then(|| symbol::escaped(&name.replace(r"\x", r"\")))
}

pub(super) fn is_block_label(line: &str) -> bool {
    let number = line
        .strip_prefix("bb.")
        .and_then(|rest| token(rest, is_digit));
    number.is_some() && line.ends_with(':')
}

/// Whether `line` can precede a block's first instruction, as `liveins:` does.
fn is_block_preamble(line: &str) -> bool {
    let (key, rest) = span(line, |byte| byte.is_ascii_lowercase());
    let is_key = !key.is_empty() && (rest == ":" || rest.starts_with(": "));
    line.is_empty() || line.starts_with(';') || is_key || is_block_label(line)
}
