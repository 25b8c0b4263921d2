//! Finds the plain function definitions of a C-like source, without preprocessing it.

use rustc_hash::FxHashMap;

use crate::Test;
use crate::text::{is_word, span};

/// Words that are followed by a parenthesis in a declaration, and don't name its function.
const SPECIFIERS: [&str; 8] = [
    "alignas", "asm", "decltype", "noexcept", "operator", "requires", "throw", "typeof",
];

/// The line index and name of each function that is defined once, and outside any braces.
pub(super) fn definitions<'t>(test: &'t Test) -> Vec<(usize, &'t str)> {
    let (mut found, mut depth) = (Vec::new(), 0usize);
    // The names that precede a parenthesis in this declaration.
    let (mut names, mut previous) = (Vec::new(), (0, ""));
    for (index, token) in tokens(test) {
        match token {
            "(" if depth == 0 && previous.1.bytes().all(is_word) => names.push(previous),
            "{" if depth == 0 => found.extend(function_among(&names)),
            // An initialiser or a qualified name, which the empty name rules out.
            "=" | ":" if depth == 0 => names.insert(0, (index, "")),
            _ => {}
        }
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && [";", "}"].contains(&token) {
            names.clear();
        }
        previous = (index, token);
    }
    let mut counts = FxHashMap::<&str, usize>::default();
    found
        .iter()
        .for_each(|(_, name)| *counts.entry(name).or_default() += 1);
    found.retain(|&(index, name)| counts[name] == 1 && !test.settings_at(index).disable);
    found
}

/// Which of the names that precede a parenthesis in a declaration is that of its function.
fn function_among<'t>(names: &[(usize, &'t str)]) -> Option<(usize, &'t str)> {
    let is_usual = |name: &str| {
        let is_macro = !name.bytes().any(|byte| byte.is_ascii_lowercase());
        name.is_empty() || !(name.starts_with("__") || is_macro || SPECIFIERS.contains(&name))
    };
    names
        .iter()
        .copied()
        .find(|(_, name)| is_usual(name))
        .filter(|(_, name)| !name.is_empty())
}

/// The words and punctuation of the code, each with its line's index. Comments, literals and
/// preprocessor lines are left out.
fn tokens<'t>(test: &'t Test) -> Vec<(usize, &'t str)> {
    let (mut tokens, mut is_in_comment, mut is_in_directive) = (Vec::new(), false, false);
    for (index, line) in test.source.lines().enumerate() {
        let mut rest = line.trim_ascii_start();
        let is_directive = is_in_directive || (rest.starts_with('#') && !is_in_comment);
        is_in_directive = is_directive && line.ends_with('\\');
        while let Some(first) = rest.chars().next() {
            if is_in_comment {
                let end = rest.split_once("*/");
                (is_in_comment, rest) = (end.is_none(), end.map_or("", |(_, after)| after));
            } else if rest.starts_with("//") {
                break;
            } else if let Some(after) = rest.strip_prefix("/*") {
                (is_in_comment, rest) = (true, after);
            } else if first == '"' || first == '\'' {
                rest = after_literal(&rest[1..], first);
            } else {
                let (token, after) =
                    rest.split_at(span(rest, is_word).0.len().max(first.len_utf8()));
                tokens.extend((!is_directive).then_some((index, token)));
                rest = after;
            }
            rest = rest.trim_ascii_start();
        }
    }
    tokens
}

/// What follows the first `quote` in `text` that no backslash escapes.
fn after_literal(text: &str, quote: char) -> &str {
    let mut chars = text.chars();
    while let Some(next) = chars.next().filter(|&next| next != quote) {
        if next == '\\' {
            chars.next();
        }
    }
    chars.as_str()
}
