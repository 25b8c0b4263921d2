//! Checks whose prefix no RUN line uses.
//!
//! Any word can be a prefix, so `NOTE:` looks just like `GFX8:`. A word counts as a prefix only on
//! evidence: a suffix such as `-NEXT`, pattern syntax after it, or kinship with a prefix in use.

use std::collections::HashSet;

use bstr::ByteSlice;
use rlit_filecheck::syntax::{Kind, Suffix};

use super::finding::{Flaw, Rule};
use super::heads::Head;
use super::near::{nearest, same_digits};
use super::source::Source;
use super::spelling;
use crate::text::{count, gather};

/// Words that mark a prefix as switched off on purpose.
const SWITCHED_OFF: [&str; 9] = [
    "FIXME", "TODO", "DISABLE", "DONT", "IGNORE", "SKIP", "XFAIL", "BUG", "SHOULD",
];
/// Words of lit, of FileCheck and of the update scripts.
const RESERVED: [&str; 9] = [
    "RUN",
    "COM",
    "NOTE",
    "DEFINE",
    "REDEFINE",
    "REQUIRES",
    "UNSUPPORTED",
    "ALLOW_RETRIES",
    "UTC_ARGS",
];
/// The most lines on which a prefix can be taken for a typo. On more, it was meant as written.
const MOST_SLIPS: usize = 2;
/// Prefixes that many tests have, and that an `X` switches off even where no RUN line has them.
const CUSTOMARY: [&str; 4] = ["CHECK", "ALL", "FUNC", "GCN"];

/// A line that would be a directive if `prefix` were in use.
struct Idle<'a> {
    head: Head<'a>,
    prefix: &'a str,
    kind: Kind,
    /// The length of what follows the prefix, with the colon.
    suffix_len: usize,
}

/// Finds the unused prefixes that stand before a suffix somewhere. `GCN-SAFE:` beside
/// `GCN-SAFE-NEXT:` is one of these, and so no typo for `GCN-SAME:`.
pub fn idle_prefixes<'a>(source: &Source, heads: &[Head<'a>]) -> HashSet<&'a str> {
    let idle = heads.iter().filter_map(|head| read(source.text, head));
    let idle =
        idle.filter(|idle| idle.kind != Kind::Plain && !source.usage.is_directive(idle.prefix));
    idle.map(|idle| idle.prefix).collect()
}

pub fn unused_prefixes(source: &Source, heads: &[Head]) -> Vec<Flaw> {
    let used = || source.usage.prefixes.iter().map(String::as_str);
    let idle = heads.iter().filter_map(|head| read(source.text, head));
    let mut flaws = Vec::new();
    for (prefix, lines) in gather(idle, |idle| idle.prefix) {
        let is_live = used().any(|used| used == prefix) || source.usage.mentions(prefix);
        if is_live || RESERVED.contains(&prefix) || is_switched_off(source, prefix) {
            continue;
        }
        // `C_HECK` on one line is a slip, and on many a way to switch them off.
        let is_broken_up = |used: &str| used == prefix.replace('_', "");
        if lines.len() > MOST_SLIPS && prefix.contains('_') && used().any(is_broken_up) {
            continue;
        }
        let meant = nearest(prefix, used().filter(|used| same_digits(prefix, used)));
        match meant.filter(|_| lines.len() <= MOST_SLIPS) {
            Some(meant) => flaws.extend(lines.iter().filter_map(|idle| slip(source, idle, meant))),
            None if source.usage.is_complete && is_prefix(source, prefix, &lines) => {
                flaws.push(unused(prefix, &lines));
            }
            None => {}
        }
    }
    flaws
}

fn read<'a>(text: &[u8], &head: &Head<'a>) -> Option<Idle<'a>> {
    if !matches!(head.rest, [b':' | b'{', ..]) || head.rest.starts_with(b"::") {
        return None;
    }
    let hyphens = head.word.match_indices('-').map(|(at, _)| at);
    hyphens.chain([head.word.len()]).find_map(|end| {
        let suffix = Suffix::parse(&text[head.start + end..])?;
        let (prefix, kind) = (&head.word[..end], suffix.kind.ok()?);
        Some(Idle {
            head,
            prefix,
            kind,
            suffix_len: suffix.len,
        })
    })
}

/// Whether `prefix` was switched off on purpose, as in `FIXME-GFX9`, `XGFX9` or `CHECKX`.
fn is_switched_off(source: &Source, prefix: &str) -> bool {
    let upper = prefix.to_ascii_uppercase();
    let plain = prefix.trim_matches(['X', 'x', '-', '_']);
    let is_live = |name: &str| {
        CUSTOMARY.contains(&name) || source.usage.prefixes.iter().any(|used| used == name)
    };
    SWITCHED_OFF.iter().any(|mark| upper.contains(mark))
        || (plain != prefix && (plain.is_empty() || is_live(plain)))
}

fn is_prefix(source: &Source, prefix: &str, lines: &[Idle]) -> bool {
    let family = |name: &'_ str| {
        name.split(|c: char| !c.is_ascii_alphabetic())
            .next()
            .map(String::from)
    };
    let is_akin = |used: &str| family(used) == family(prefix);
    let has_kin = is_akin("CHECK") || source.usage.prefixes.iter().any(|used| is_akin(used));
    let is_capitals = !prefix.contains(|c: char| c.is_ascii_lowercase());
    lines.iter().any(|Idle { head, kind, .. }| {
        let has_pattern = head.rest.len() > 1 && !head.is_prose();
        *kind != Kind::Plain
            || (has_kin
                && has_pattern
                && (head.in_comment || head.among_checks || prefix == "CHECK"))
            || (is_capitals
                && head.in_comment
                && head.has_pattern_syntax()
                && !head.rest.contains_str("expected-"))
    })
}

fn slip(source: &Source, idle: &Idle, meant: &str) -> Option<Flaw> {
    let Idle { head, prefix, .. } = idle;
    // `Check: the result is zero` is a sentence, and a bare `check:` is a label.
    if idle.kind == Kind::Plain
        && (head.is_prose() || head.rest.len() == 1 || !head.in_comment && !head.among_checks)
    {
        return None;
    }
    let span = head.start..head.start + prefix.len() + idle.suffix_len;
    let suffix = source.text[span.start + prefix.len()..span.end].as_bstr();
    let fix = format!("write `{meant}{suffix}`, or add `{prefix}` to a RUN line");
    Some(Flaw {
        fix,
        ..spelling::flaw(source, span, "")
    })
}

fn unused(prefix: &str, lines: &[Idle]) -> Flaw {
    let start = lines[0].head.start;
    Flaw {
        rule: Rule::UnusedPrefix,
        span: start..start + prefix.len(),
        message: format!(
            "no RUN line uses the prefix `{prefix}`, which is on {}",
            count(lines.len(), "check")
        ),
        fix: format!("add `{prefix}` to a RUN line's `--check-prefixes`, or delete its checks"),
        subjects: vec![prefix.into()],
    }
}
