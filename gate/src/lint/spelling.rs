//! Directives that FileCheck passes over because they are spelled wrongly.

use bstr::ByteSlice;
use rlit_filecheck::syntax::{Kind, Malformed, Problem};

use super::finding::{Flaw, Rule};
use super::heads::Head;
use super::near::{is_near, nearest};
use super::source::{Source, is_suffix};

/// How far into the rest of a line a directive that was split in two can reach.
const LONGEST_TAIL: usize = 16;

/// The flaw in `head`, if it is one of the test's own directives but for its spelling.
pub fn misspelled(source: &Source, head: &Head) -> Option<Flaw> {
    if head.rest.starts_with(b":") && source.usage.is_directive(head.word) {
        return None;
    }
    let (more, right) = source.usage.prefixes.iter().rev().find_map(|prefix| {
        let tail = head.word.strip_prefix(prefix.as_str())?;
        let (more, suffix) = wrong_suffix(tail, head).or_else(|| wrong_colon(tail, head))?;
        Some((more, format!("{prefix}{suffix}")))
    })?;
    Some(flaw(source, head.span(more), &right))
}

pub fn flaw(source: &Source, span: std::ops::Range<usize>, right: &str) -> Flaw {
    let wrong = source.text[span.clone()].as_bstr();
    Flaw {
        rule: Rule::MisspelledDirective,
        message: format!("`{wrong}` is no directive of this test, so the line checks nothing"),
        fix: format!("write `{right}`"),
        subjects: vec![wrong.to_string()],
        span,
    }
}

/// FileCheck refuses these, but only when the test runs, which an unsupported one doesn't.
pub fn malformed(source: &Source, directive: &Malformed) -> Flaw {
    let fix = match directive.problem {
        Problem::Misspelled => "write `-` between the prefix and the suffix",
        Problem::NotCombination => "keep one suffix, since `NOT` combines with no other",
        Problem::BadCount => "write a count of at least 1, as in `-COUNT-2:`",
    };
    let word = source.text[directive.head.start..]
        .lines()
        .next()
        .unwrap_or_default();
    let word = word.fields().next().unwrap_or_default();
    Flaw {
        message: format!(
            "`{}` is not a directive, and FileCheck refuses it",
            word.as_bstr()
        ),
        fix: fix.into(),
        ..flaw(
            source,
            directive.head.start..directive.head.start + word.len(),
            "",
        )
    }
}

/// `-NXET:`, `NEXT:`, ` -NEXT:`, `-DAG-SAME:`, `{LITERL}:` and the like. Returns how many bytes
/// after the word belong to the directive, and what should follow the prefix.
fn wrong_suffix(tail: &str, head: &Head) -> Option<(usize, String)> {
    let colon = head.rest[..head.rest.len().min(LONGEST_TAIL)].find_byte(b':')?;
    let written = format!("{tail}{}", head.rest[..colon].to_str().ok()?);
    let (name, modifier) = written.split_at(written.find(['{', '(', '[']).unwrap_or(written.len()));
    let literal = match modifier.trim_matches(|c: char| !c.is_ascii_alphabetic()) {
        _ if modifier.is_empty() => "",
        word if is_near(word, "LITERAL") => "{LITERAL}",
        _ => return None,
    };
    let name = name.trim_matches(['-', '_', ' ', '\t', '.', '=']);
    // `ARM same: ...` may well be a sentence.
    let is_split = colon > 0 && modifier.is_empty() && !name.is_empty();
    if is_split && name.contains(|c: char| c.is_ascii_lowercase()) {
        return None;
    }
    Some((colon + 1, format!("{}{literal}:", right_suffix(name)?)))
}

/// The suffix that `name` was meant to be, with its hyphen.
fn right_suffix(name: &str) -> Option<String> {
    let suffixes = || Kind::SUFFIXES.iter().map(|(name, _)| *name);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if name.is_empty() {
        Some(String::new())
    } else if is_near(stem.trim_end_matches(['-', '_', ' ', '=']), "COUNT") {
        let number = Some(&name[stem.len()..]).filter(|digits| !digits.is_empty());
        Some(format!("-COUNT-{}", number.unwrap_or("<n>")))
    } else if let Some((first, second)) = name.split_once('-')
        && [first, second]
            .iter()
            .all(|part| suffixes().any(|suffix| suffix == *part))
    {
        Some(format!("-{first}"))
    } else {
        Some(format!("-{}", nearest(name, suffixes())?))
    }
}

/// A directive whose colon is missing, or is a semicolon.
fn wrong_colon(tail: &str, head: &Head) -> Option<(usize, String)> {
    let more = match head.rest {
        [b';', ..] => 1,
        [] if tail == "-EMPTY" => 0,
        [b' ' | b'\t', ..] => 0,
        _ => return None,
    };
    // A bare prefix is often the name of a subtarget, and starts sentences and headings.
    let looks_like_output = head.among_checks && head.rest.find_byteset("%$,_=").is_some();
    let is_check = !tail.is_empty() || more == 1 || looks_like_output || head.has_pattern_syntax();
    (is_suffix(tail) && is_check && !head.is_prose()).then(|| (more, format!("{tail}:")))
}
