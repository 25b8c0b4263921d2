//! Finds the "possible intended match" of a check that failed.
//!
//! The choice is LLVM's: the place in the next 4 KiB with the least edit distance from the
//! pattern's regex source, with a hundredth of an edit added for each line skipped.

use rapidfuzz::distance::levenshtein::BatchComparator;

use crate::compile::{Check, CheckFile, Part};
use crate::syntax::Kind;

const WINDOW: usize = 4096;
const WORST_SCORE: f64 = 50.0;

/// LLVM makes no guess if the window times the pattern's length exceeds this.
const AREA_LIMIT: usize = 4096 * 2048;

/// Returns the offset in `text` of the possible intended match. `None` if that is the start of
/// `text`, or nothing comes close.
pub(super) fn nearest(file: &CheckFile<'_>, check: &Check<'_>, text: &[u8]) -> Option<usize> {
    let (example, window) = (example(file, check), text.len().min(WINDOW));
    if window * example.len() > AREA_LIMIT {
        return None;
    }
    let comparator = BatchComparator::new(example.iter().copied());
    let (mut best, mut best_score) = (0, WORST_SCORE);
    let mut lines = 0;
    // Moving on by a byte gains at most two edits, which rules out most places unseen.
    let mut at_least: usize = 0;
    for (offset, &byte) in text[..window].iter().enumerate() {
        lines += usize::from(byte == b'\n');
        let score = |distance: usize| distance as f64 + lines as f64 / 100.0;
        at_least = at_least.saturating_sub(2);
        if byte != b' ' && byte != b'\t' && score(at_least) < best_score {
            let there = &text[offset..text.len().min(offset + example.len())];
            let there = &there[..memchr::memchr(b'\n', there).unwrap_or(there.len())];
            at_least = example.len() - there.len();
            if score(at_least) < best_score {
                at_least = comparator.distance(there.iter().copied());
            }
            if score(at_least) < best_score {
                (best, best_score) = (offset, score(at_least));
            }
        }
        if byte == b'\n' {
            at_least = 0;
        }
    }
    (best > 0).then_some(best)
}

/// The pattern as one regex, without its substitutions.
fn example(file: &CheckFile<'_>, check: &Check<'_>) -> Vec<u8> {
    if check.kind == Kind::Empty {
        return b"(\n$)".into();
    }
    if check.is_plain_text() {
        return file.text(&check.pattern).into();
    }
    let mut regex = Vec::new();
    for part in file.parts(check) {
        match part {
            Part::Text(span) => {
                for &byte in file.text(span) {
                    regex.extend(b"()^$|*+?.[]\\{}\0".contains(&byte).then_some(b'\\'));
                    regex.push(byte);
                }
            }
            Part::Regex { regex: id, grouped } => {
                regex.extend(grouped.then_some(b'('));
                regex.extend(&file.regexes[*id].source);
                regex.extend(grouped.then_some(b')'));
            }
            Part::Capture(_) => regex.push(b'('),
            Part::EndCapture => regex.push(b')'),
            Part::Backref(group @ ..=9) => regex.extend(format!("\\{group}").bytes()),
            Part::Backref(group) => regex.extend(format!("\\g{{{group}}}").bytes()),
            Part::Substitution(_) => {}
        }
    }
    if !file.options.covers_line(check.kind) {
        return regex;
    }
    let margin: &[u8] = if file.options.strict_whitespace {
        b""
    } else {
        b" *"
    };
    [b"^", margin, &regex, margin, b"$"].concat()
}
