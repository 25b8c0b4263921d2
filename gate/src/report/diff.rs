//! The difference between two versions of a function, by line and by word.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffTag};

/// Unchanged lines kept on each side of a change.
const CONTEXT: usize = 3;
/// Past this, a diff is still right but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    Same(Vec<String>),
    /// A count of unchanged lines that are left out.
    Skipped(usize),
    Changed {
        removed: Vec<String>,
        added: Vec<String>,
    },
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Diff(pub Vec<Block>);

/// A word or a line that became another. An empty side means an insertion or a deletion, and
/// equal sides a move.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edit<'a> {
    pub from: &'a str,
    pub to: &'a str,
}

impl Diff {
    pub fn new(before: &[String], after: &[String]) -> Self {
        let deadline = Some(Instant::now() + PATIENCE);
        let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, before, after, deadline);
        let mut blocks = Vec::new();
        for (index, op) in ops.iter().enumerate() {
            let old = &before[op.old_range()];
            if op.tag() != DiffTag::Equal {
                let (removed, added) = (old.to_vec(), after[op.new_range()].to_vec());
                blocks.push(Block::Changed { removed, added });
                continue;
            }
            let head = if index == 0 { 0 } else { CONTEXT };
            let tail = if index + 1 == ops.len() { 0 } else { CONTEXT };
            if old.len() <= head + tail + 1 {
                blocks.push(Block::Same(old.to_vec()));
                continue;
            }
            blocks.extend((head > 0).then(|| Block::Same(old[..head].to_vec())));
            blocks.push(Block::Skipped(old.len() - head - tail));
            blocks.extend((tail > 0).then(|| Block::Same(old[old.len() - tail..].to_vec())));
        }
        Self(blocks)
    }

    /// The lines of a unified diff, each with its sign.
    pub fn unified(&self) -> Vec<(char, &str)> {
        fn signed(sign: char, lines: &[String]) -> impl Iterator<Item = (char, &str)> {
            lines.iter().map(move |line| (sign, line.as_str()))
        }
        let mut rows = Vec::new();
        for (index, block) in self.0.iter().enumerate() {
            match block {
                Block::Same(lines) => rows.extend(signed(' ', lines)),
                Block::Skipped(_) if index == 0 || index + 1 == self.0.len() => {}
                Block::Skipped(_) => rows.push((' ', "...")),
                Block::Changed { removed, added } => {
                    rows.extend(signed('-', removed).chain(signed('+', added)));
                }
            }
        }
        rows
    }

    /// How many lines come before the first change.
    pub fn first_change(&self) -> usize {
        let unchanged = self.0.iter().map_while(|block| match block {
            Block::Same(lines) => Some(lines.len()),
            Block::Skipped(count) => Some(*count),
            Block::Changed { .. } => None,
        });
        unchanged.sum()
    }

    /// What was done, regardless of where and how often. A renamed opcode is the same one edit
    /// in every function, whatever its operands.
    pub fn edits(&self) -> BTreeSet<Edit<'_>> {
        let mut edits = BTreeSet::new();
        for block in &self.0 {
            let Block::Changed { removed, added } = block else {
                continue;
            };
            if removed.len() == added.len() {
                for (old, new) in removed.iter().zip(added) {
                    edits.extend(changed_words(old, new).into_iter().map(|(from, to)| Edit {
                        from: old[from].trim(),
                        to: new[to].trim(),
                    }));
                }
            } else {
                edits.extend(removed.iter().map(|from| Edit { from, to: "" }));
                edits.extend(added.iter().map(|to| Edit { from: "", to }));
            }
        }
        let removed = edits
            .iter()
            .filter(|edit| edit.to.is_empty())
            .map(|edit| edit.from);
        for line in Vec::from_iter(removed) {
            if edits.remove(&Edit { from: "", to: line }) {
                edits.remove(&Edit { from: line, to: "" });
                edits.insert(Edit {
                    from: line,
                    to: line,
                });
            }
        }
        edits
    }
}

/// The byte ranges that differ between two lines, in pairs.
pub fn changed_words(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let (old_words, new_words) = (words(old), words(new));
    let (old_starts, new_starts) = (starts(&old_words), starts(&new_words));
    let bytes = |starts: &[usize], words: Range<usize>| starts[words.start]..starts[words.end];
    similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words)
        .iter()
        .filter(|op| op.tag() != DiffTag::Equal)
        .map(|op| {
            let from = bytes(&old_starts, op.old_range());
            (from, bytes(&new_starts, op.new_range()))
        })
        .collect()
}

/// Cuts a line into operands and what separates them, so that `v[0:1]` stays whole.
fn words(line: &str) -> Vec<&str> {
    let separates = |byte: &u8| b" \t,()".contains(byte);
    let mut rest = line;
    let runs = line
        .as_bytes()
        .chunk_by(|a, b| separates(a) == separates(b));
    runs.map(|run| {
        let word;
        (word, rest) = rest.split_at(run.len());
        word
    })
    .collect()
}

/// Where each word starts, and then where the last one ends.
fn starts(words: &[&str]) -> Vec<usize> {
    let ends = words.iter().scan(0, |end, word| {
        *end += word.len();
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(before: &str, after: &str) -> Diff {
        let lines = |text: &str| text.split('|').map(String::from).collect::<Vec<_>>();
        Diff::new(&lines(before), &lines(after))
    }

    #[test]
    fn far_context_is_left_out() {
        let diff = diff("a|b|c|d|e|f|g|h|i|j|k|l", "a|b|c|d|e|f|new|g|h|i|j|k|l");
        let shown: String = diff
            .unified()
            .iter()
            .map(|(s, l)| format!("{s}{l}"))
            .collect();
        assert_eq!(shown, " d e f+new g h i");
        assert_eq!(diff.first_change(), 6);
    }

    #[test]
    fn a_renamed_opcode_is_one_edit_whatever_its_operands() {
        let diff = diff(
            "mul v0, v1|nop|mul v2, v[3:4]",
            "mad v0, v1|nop|mad v2, v[3:4]",
        );
        let (from, to) = ("mul", "mad");
        assert_eq!(Vec::from_iter(diff.edits()), [Edit { from, to }]);
    }

    #[test]
    fn a_line_that_is_removed_and_added_has_moved() {
        let diff = diff("nop|a|b|c", "a|b|c|nop");
        let (from, to) = ("nop", "nop");
        assert_eq!(Vec::from_iter(diff.edits()), [Edit { from, to }]);
    }

    #[test]
    fn words_are_cut_on_character_boundaries() {
        assert_eq!(changed_words("é ü, x", "é ö, x"), [(3..5, 3..5)]);
    }
}
