//! Two versions of a function, lined up row by row.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Serialize, Serializer};
use similar::{Algorithm, DiffTag};

/// Unchanged lines that `report.json` keeps on each side of a change.
const CONTEXT: usize = 3;
/// The time limit for a diff. Past it, the diff is still right but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);
/// How far ahead a removed line looks for an added one that resembles it.
const REACH: usize = 32;

#[derive(Debug, Default)]
pub struct Diff {
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub rows: Vec<Row>,
}

/// Indexes of a line before and of the line that it became. One is absent if it came or went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub old: Option<usize>,
    pub new: Option<usize>,
}

/// The indexes of the items that a shortest diff keeps, in pairs.
pub fn common_items<Item: Hash + Ord>(old: &[Item], new: &[Item]) -> Vec<(usize, usize)> {
    let deadline = Some(Instant::now() + PATIENCE);
    let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline);
    let kept = ops.iter().filter(|op| op.tag() == DiffTag::Equal);
    kept.flat_map(|op| op.old_range().zip(op.new_range()))
        .collect()
}

/// Cuts a line at blanks and commas, so that `v[0:1]` and `offset:4` stay whole.
pub fn words(line: &str) -> impl Iterator<Item = &str> + Clone {
    line.split([' ', ',']).filter(|word| !word.is_empty())
}

impl Diff {
    /// Lines up the two versions. `pairs` are lines that hold the same instruction, in the order of
    /// `after`; as many as possible share a row. A line in no pair shares a row with one that
    /// resembles it.
    pub fn new(before: Vec<String>, after: Vec<String>, pairs: &[(usize, usize)]) -> Self {
        let mut is_paired = [vec![false; before.len()], vec![false; after.len()]];
        for &(old, new) in pairs {
            (is_paired[0][old], is_paired[1][new]) = (true, true);
        }
        let end = (before.len(), after.len());
        let mut diff = Self {
            before,
            after,
            rows: Vec::new(),
        };
        let mut next = (0, 0);
        for (old, new) in longest_rising(pairs).into_iter().chain([end]) {
            diff.fill(next.0..old, next.1..new, &is_paired);
            if (old, new) != end {
                diff.push(Some(old), Some(new));
            }
            next = (old + 1, new + 1);
        }
        diff
    }

    fn push(&mut self, old: Option<usize>, new: Option<usize>) {
        self.rows.push(Row { old, new });
    }

    /// Adds the rows between two pairs. A line that is paired elsewhere has moved, and stands alone.
    fn fill(&mut self, old: Range<usize>, mut new: Range<usize>, is_paired: &[Vec<bool>; 2]) {
        for line in old {
            let candidates = new.clone().take(REACH);
            let candidates =
                candidates.filter(|&other| !is_paired[0][line] && !is_paired[1][other]);
            let scored = candidates.map(|n| (likeness(&self.before[line], &self.after[n]), n));
            let best = scored.rev().max_by_key(|(likeness, _)| *likeness);
            let partner = best
                .filter(|(likeness, _)| *likeness >= 50)
                .map(|best| best.1);
            if let Some(partner) = partner {
                (new.start..partner).for_each(|added| self.push(None, Some(added)));
                new.start = partner + 1;
            }
            self.push(Some(line), partner);
        }
        new.for_each(|added| self.push(None, Some(added)));
    }

    /// The two lines of a row.
    pub fn lines(&self, row: Row) -> (Option<&str>, Option<&str>) {
        (
            row.old.map(|line| &*self.before[line]),
            row.new.map(|line| &*self.after[line]),
        )
    }

    pub fn is_changed(&self, row: Row) -> bool {
        let (old, new) = self.lines(row);
        old != new
    }

    fn blocks(&self) -> Vec<Block<'_>> {
        let runs = self
            .rows
            .chunk_by(|a, b| self.is_changed(*a) == self.is_changed(*b));
        let runs = Vec::from_iter(runs);
        let mut blocks = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let old = Vec::from_iter(run.iter().filter_map(|row| self.lines(*row).0));
            if self.is_changed(run[0]) {
                let added = run.iter().filter_map(|row| self.lines(*row).1).collect();
                blocks.push(Block::Changed {
                    removed: old,
                    added,
                });
                continue;
            }
            let head = if index == 0 { 0 } else { CONTEXT };
            let tail = if index + 1 == runs.len() { 0 } else { CONTEXT };
            if old.len() <= head + tail + 1 {
                blocks.push(Block::Same(old));
                continue;
            }
            blocks.extend((head > 0).then(|| Block::Same(old[..head].to_vec())));
            blocks.push(Block::Skipped(old.len() - head - tail));
            blocks.extend((tail > 0).then(|| Block::Same(old[old.len() - tail..].to_vec())));
        }
        blocks
    }
}

/// A run of rows, as `report.json` has it.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Block<'a> {
    Same(Vec<&'a str>),
    /// A count of unchanged lines that are left out.
    Skipped(usize),
    Changed {
        removed: Vec<&'a str>,
        added: Vec<&'a str>,
    },
}

impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.blocks().serialize(serializer)
    }
}

/// The percentage of the two lines' words that they share. An equal opcode makes it at least 50.
fn likeness(old: &str, new: &str) -> usize {
    const MOST_WORDS: usize = 32;
    if old == new {
        return 101;
    }
    let (a, b) = (words(old).take(MOST_WORDS), words(new).take(MOST_WORDS));
    let shared = a
        .clone()
        .filter(|word| b.clone().any(|w| w == *word))
        .count();
    let share = 100 * shared / a.count().max(b.count()).max(1);
    let opcode = super::named::opcode;
    if opcode(old).is_some() && opcode(old) == opcode(new) {
        50 + share / 2
    } else {
        share
    }
}

/// The longest run of `pairs` in which both lines rise. They are sorted by the second already.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // For each length, the last pair of the best run so far; and each pair's predecessor.
    let (mut ends, mut links): (Vec<usize>, Vec<Option<usize>>) = Default::default();
    for (index, &(old, new)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].0 < old);
        let link = length.checked_sub(1).map(|shorter| ends[shorter]);
        links.push(link);
        // The two halves of a dual-issue line can't both have a row.
        if link.is_some_and(|link| pairs[link].1 == new) {
            continue;
        }
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let run = std::iter::successors(ends.last().copied(), |&index| links[index]);
    let mut run = Vec::from_iter(run.map(|index| pairs[index]));
    run.reverse();
    run
}
