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
    source.usage.prefixes.iter().rev().find_map(|prefix| {
        let (written, tail) = head.word.split_at_checked(prefix.len())?;
        // In another case, a word on its own may be a label or start a sentence. See `unused`.
        if written != prefix
            && (!written.eq_ignore_ascii_case(prefix) || !tail.starts_with(['-', '_']))
        {
            return None;
        }
        if let Some(fix) = counted_suffix(prefix, tail).filter(|_| head.rest.starts_with(b":")) {
            return Some(Flaw {
                fix,
                ..flaw(source, head.span(1), "")
            });
        }
        let (more, suffix) = wrong_suffix(tail, head).or_else(|| wrong_colon(tail, head))?;
        let is_sentence = written != prefix
            && (head.is_prose() && more == 0 || head.rest.len() <= 1 && suffix != "-EMPTY:");
        (!is_sentence).then(|| flaw(source, head.span(more), &format!("{prefix}{suffix}")))
    })
}

/// The advice for a count that is joined to another suffix, as in `-NEXT-COUNT-3`.
fn counted_suffix(prefix: &str, tail: &str) -> Option<String> {
    let tail = tail.to_ascii_uppercase();
    let (before, after) = tail.split_once("-COUNT-")?;
    let (count, after) = after.split_at(after.find('-').unwrap_or(after.len()));
    let suffix = [before, after].concat();
    let count: u32 = count
        .parse()
        .ok()
        .filter(|_| !suffix.is_empty() && is_suffix(&suffix))?;
    Some(format!(
        "`COUNT` combines with no other suffix: write `{prefix}{suffix}:` {count} times, or \
         `{prefix}-COUNT-{count}:`, which allows other lines between the matches"
    ))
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

/// The flaw for a directive that FileCheck refuses. It does so only when the test runs, which an
/// unsupported one doesn't.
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
    let tail = word[directive.prefix.len()..].to_str_lossy();
    let fix = counted_suffix(directive.prefix, tail.trim_end_matches(':')).unwrap_or(fix.into());
    Flaw {
        message: format!(
            "`{}` is not a directive, and FileCheck refuses it",
            word.as_bstr()
        ),
        fix,
        ..flaw(
            source,
            directive.head.start..directive.head.start + word.len(),
            "",
        )
    }
}

/// Recognises a wrong suffix: `-NXET:`, `NEXT:`, ` -NEXT:`, `-DAG-SAME:`, `{LITERL}:` and the like.
/// Returns how many bytes after the word belong to the directive, and what should follow the
/// prefix.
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
    let is_heading = colon > 0 && written.trim().is_empty() && !head.in_comment && head.is_prose();
    if is_heading || is_split && name.contains(|c: char| c.is_ascii_lowercase()) {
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

/// A directive whose colon is missing, or is some other mark.
fn wrong_colon(tail: &str, head: &Head) -> Option<(usize, String)> {
    const WIDE_COLON: &[u8] = "\u{ff1a}".as_bytes();
    let tail = tail.to_ascii_uppercase();
    let is_bare = tail.is_empty();
    let more = match head.rest {
        [b';', ..] => 1,
        rest if rest.starts_with(WIDE_COLON) => WIDE_COLON.len(),
        [
            b'.' | b',' | b'=' | b'>' | b'"' | b'\'' | b'|',
            b' ' | b'\t',
            ..,
        ] if !is_bare => 1,
        [] if tail == "-EMPTY" => 0,
        [b' ' | b'\t', ..] => 0,
        [b'%' | b'@' | b'$', ..] | [b'{', b'{', ..] | [b'[', b'[', ..] if !is_bare => 0,
        _ => return None,
    };
    // A bare prefix is often the name of a subtarget, and starts sentences and headings.
    let has_operands = head.rest.find_byteset("%$,_=").is_some();
    let is_check =
        !is_bare || more > 0 || head.among_checks && has_operands || head.has_pattern_syntax();
    // `and` and `not` are opcodes too, but a sentence about a directive is longer.
    let is_prose = head.is_prose()
        && (is_bare
            || head.rest.fields().count() > 2 && !head.among_checks
            || !has_operands && head.rest.fields().count() > 2);
    (is_suffix(&tail) && is_check && !is_prose).then(|| (more, format!("{tail}:")))
}
