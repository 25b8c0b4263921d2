//! `expected-error` comments in a test that never asks its tool to verify them.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::finding::{Flaw, Rule, line_start};
use super::source::{Source, Usage};
use crate::text::count;

const PREFIX: &str = "expected";
const KINDS: [&str; 4] = ["-error", "-warning", "-remark", "-note"];

/// Finds `expected-` comments that nothing verifies. It gives one flaw for the whole test.
pub fn unverified(source: &Source) -> Option<Flaw> {
    let text = source.text;
    let mut comments = text.find_iter(PREFIX).filter_map(|start| {
        let rest = &text[start + PREFIX.len()..];
        let kind = KINDS
            .iter()
            .find(|kind| rest.starts_with(kind.as_bytes()))?;
        let before = text[line_start(text, start)..start].trim_ascii_end();
        let starts_comment =
            (before.ends_with(b"//") || before.ends_with(b"/*")) && !before.ends_with(b"\"//");
        (starts_comment && rest.lines().next()?.contains_str("{{"))
            .then(|| start..start + PREFIX.len() + kind.len())
    });
    let span = comments.next()?;
    if !source.usage.is_complete || verifies(source.usage) {
        return None;
    }
    Some(Flaw {
        rule: Rule::UnverifiedDiagnostic,
        message: format!(
            "no RUN line verifies `{PREFIX}-` comments, of which the test has {}",
            count(1 + comments.count(), "line")
        ),
        fix: "pass `-verify` to clang or `-verify-diagnostics` to an MLIR tool, or delete the comments".into(),
        subjects: vec![PREFIX.into()],
        span,
    })
}

fn verifies(usage: &Usage) -> bool {
    let mut words = usage.words.iter().flat_map(|word| word.split_whitespace());
    words.any(may_verify)
}

/// The other files whose comments a test verifies along with its own.
pub fn verified_files(usage: &Usage) -> impl Iterator<Item = (PathBuf, Vec<String>)> {
    let words = usage.words.iter().filter(|word| word.contains('/'));
    let words = verifies(usage).then_some(words).into_iter().flatten();
    let paths = words
        .flat_map(|word| word.split(['=', ',', ' ', '{', '}']))
        .filter(|part| part.starts_with('/'));
    paths.map(|path| (path.into(), vec![PREFIX.into()]))
}

fn may_verify(word: &str) -> bool {
    // A substitution is left as it is if the config is not loaded. clang's own add no `-verify`.
    let is_unknown = word.starts_with('%') && !word.starts_with("%clang");
    let option = word
        .strip_prefix('-')
        .map(|option| option.trim_start_matches('-'));
    is_unknown
        || match option.and_then(|option| option.strip_prefix("verify")) {
            Some(rest) => match rest.strip_prefix('=') {
                Some(prefixes) => prefixes.split(',').any(|prefix| prefix == PREFIX),
                None => rest.is_empty() || rest.starts_with("-diagnostic"),
            },
            None => word.starts_with('@'),
        }
}
