//! Directives that are well formed and still don't check what they seem to.

use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;
use rlit_filecheck::syntax::{Directive, Kind, Piece, pieces};

use super::finding::{Flaw, Rule};
use super::heads::Head;
use super::source::{Source, is_suffix};

/// Escapes from other regex dialects, with FileCheck's way to say each.
const ESCAPES: [(u8, &str); 10] = [
    (b'd', "write `[0-9]`, or `0-9` inside brackets"),
    (b'D', "write `[^0-9]`"),
    (b's', "write `[[:space:]]`, or `[:space:]` inside brackets"),
    (b'S', "write `[^[:space:]]`"),
    (
        b'w',
        "write `[[:alnum:]_]`, or `[:alnum:]_` inside brackets",
    ),
    (b'W', "write `[^[:alnum:]_]`"),
    (
        b'b',
        "match what stands beside the word, such as a space or `$`",
    ),
    (b'n', "write `[[:space:]]`, or start a `-NEXT` line"),
    (b'r', "write `[[:space:]]`"),
    (b't', "write a space, which matches a tab too"),
];

pub fn letter_escapes(source: &Source) -> Vec<Flaw> {
    let text = source.text;
    if memchr::memchr(b'\\', text).is_none() {
        return Vec::new();
    }
    let calls = source.usage.calls.iter().filter(|call| !call.is_python);
    let prefixes: HashSet<&str> = calls
        .flat_map(|call| &call.prefixes)
        .map(String::as_str)
        .collect();
    let flaws = source
        .checks()
        .filter(|check| !check.literal && prefixes.contains(check.prefix))
        .filter_map(|check| {
            let mut regexes = pieces(text, check.pattern.clone()).filter_map(|piece| match piece {
                Ok(Piece::Regex(regex) | Piece::Capture { regex, .. }) => Some(regex),
                _ => None,
            });
            let (at, fix) = regexes.find_map(|regex| first_escape(text, regex))?;
            let letter = char::from(text[at + 1]);
            Some(Flaw {
                rule: Rule::LetterEscape,
                span: at..at + 2,
                message: format!(
                    "in FileCheck's regexes, `\\{letter}` matches the letter `{letter}`"
                ),
                fix: fix.into(),
                subjects: vec![text[check.pattern.clone()].as_bstr().to_string()],
            })
        });
    flaws.collect()
}

fn first_escape(text: &[u8], regex: Range<usize>) -> Option<(usize, &'static str)> {
    let mut bytes = regex.clone().zip(&text[regex]);
    loop {
        let (at, _) = bytes.find(|(_, byte)| **byte == b'\\')?;
        let (_, letter) = bytes.next()?;
        // FileCheck turns tabs into spaces, so `[ \t]` works by its space.
        if *letter == b't' && (text[..at].ends_with(b"[ ") || text[at + 2..].starts_with(b" ]")) {
            continue;
        }
        if let Some((_, fix)) = ESCAPES.iter().find(|(escape, _)| escape == letter) {
            return Some((at, fix));
        }
    }
}

/// Finds prefixes that read as another prefix with a suffix. With the prefixes `G` and `G-DAG`, a
/// `G-DAG:` line belongs to both.
pub fn prefix_clashes(source: &Source) -> Vec<Flaw> {
    let prefixes = &source.usage.prefixes;
    let clashes = prefixes.iter().filter_map(|long| {
        let short = prefixes.iter().find(|short| {
            let tail = long.strip_prefix(short.as_str()).filter(|tail| !tail.is_empty());
            tail.is_some_and(is_suffix)
        })?;
        let check = source.checks().find(|check| check.prefix == long && check.kind == Kind::Plain)?;
        Some(Flaw {
            rule: Rule::PrefixClash,
            span: check.head.clone(),
            message: format!(
                "`{long}:` is both a plain check of the prefix `{long}` and a `{}` check of `{short}`",
                &long[short.len()..]
            ),
            fix: format!("rename the prefix `{long}`, or take it off the RUN line if `{short}` was meant"),
            subjects: vec![long.clone()],
        })
    });
    clashes.collect()
}

/// Finds directives that a longer prefix hides. FileCheck takes the longest prefix that fits, so
/// beside `G-D` it sees no `G-DAG:` at all.
pub fn hidden_suffixes(source: &Source, heads: &[Head]) -> Vec<Flaw> {
    let passed_over = heads
        .iter()
        .filter(|head| head.rest.starts_with(b":") && source.usage.is_directive(head.word));
    let flaws = passed_over.filter_map(|head| {
        let long = source.usage.calls.iter().find_map(|call| {
            let fitting = call
                .prefixes
                .iter()
                .filter(|prefix| head.word.starts_with(prefix.as_str()));
            let long = fitting.clone().max_by_key(|prefix| prefix.len())?;
            let is_meant = |prefix: &String| is_suffix(&head.word[prefix.len()..]);
            (!is_meant(long) && fitting.clone().any(is_meant)).then_some(long)
        })?;
        Some(Flaw {
            rule: Rule::PrefixClash,
            span: head.span(1),
            message: format!(
                "FileCheck takes `{}:` to start with the prefix `{long}`, and passes over it",
                head.word
            ),
            fix: format!("rename the prefix `{long}`"),
            subjects: vec![head.word.into()],
        })
    });
    flaws.collect()
}

/// RUN lines whose every check is the `{{.*}}` that the update scripts give an unused prefix.
pub fn stub_only_runs(source: &Source) -> Vec<Flaw> {
    let is_stub = |check: &&Directive| {
        check.kind == Kind::Plain && &source.text[check.pattern.clone()] == b"{{.*}}"
    };
    let stubbed: HashSet<&str> = source
        .checks()
        .filter(is_stub)
        .map(|check| check.prefix)
        .collect();
    if stubbed.is_empty() {
        return Vec::new();
    }
    let real: HashSet<&str> = source
        .checks()
        .filter(|c| !is_stub(c))
        .map(|check| check.prefix)
        .collect();
    let calls = source.usage.calls.iter().filter(|call| {
        let has = |set: &HashSet<&str>| {
            call.prefixes
                .iter()
                .any(|prefix| set.contains(prefix.as_str()))
        };
        // `NOCRASH: {{.*}}` says that no more is wanted.
        let is_meant = call.prefixes.iter().any(|prefix| prefix.contains("CRASH"));
        call.reads_this_file
            && !is_meant
            && !call.has_implicit_checks
            && has(&stubbed)
            && !has(&real)
    });
    let flaws = calls.map(|call| {
        let prefixes = call.prefixes.join(",");
        Flaw {
            rule: Rule::StubOnly,
            span: call.span.clone(),
            message: format!("FileCheck checks nothing here: all that `{prefixes}` has is `{{{{.*}}}}`"),
            fix: "give it checks (`update-checks --fill` generates them), or take FileCheck off the line".into(),
            subjects: vec![prefixes],
        }
    });
    flaws.collect()
}
