//! The two Python notations that lit exposes: regular expressions, and strings in messages.

use fancy_regex::Regex;

/// Compiles a pattern written for Python's `re`.
pub fn regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(&translate(pattern))
        .map_err(|error| format!("invalid regular expression {}: {error}", repr(pattern)))
}

/// Whether `pattern` has only syntax that Python and `fancy_regex` are known to read alike.
pub fn is_portable(pattern: &str) -> bool {
    const GROUPS: [&str; 5] = ["?:", "?=", "?!", "?<=", "?<!"];
    let mut chars = pattern.chars();
    let mut in_set = false;
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        let is_alike = match (c, in_set) {
            ('\\', _) => chars.next().is_some_and(|escaped| {
                escaped.is_ascii_punctuation()
                    || " dDsSwWtn".contains(escaped)
                    || (!in_set && "bBZ".contains(escaped))
            }),
            ('[', false) => {
                in_set = true;
                !rest.trim_start_matches('^').starts_with(']')
            }
            (_, true) => {
                in_set = c != ']';
                !(c == '-' && rest.starts_with('-'))
            }
            ('(', _) => !rest.starts_with('?') || GROUPS.iter().any(|g| rest.starts_with(g)),
            // A repeated group may match nothing, and `a*+` depends on Python's version.
            (')' | '*' | '+' | '?', _) => !rest.starts_with(['*', '+']),
            // As in `%{name}`, where it is no count.
            ('{', _) => rest.starts_with(|c: char| c.is_ascii_alphabetic() || "_/".contains(c)),
            _ => true,
        };
        if !is_alike {
            return false;
        }
    }
    true
}

/// Rewrites the syntax that Python and `fancy_regex` read differently into `fancy_regex`'s.
pub fn translate(pattern: &str) -> String {
    let mut result = String::with_capacity(pattern.len());
    let mut chars = pattern.chars().peekable();
    let mut in_class = false;
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some('Z') => result.push_str(r"\z"),
                Some(plain @ ('<' | '>')) => result.push(plain),
                other => result.extend([c].into_iter().chain(other)),
            },
            '[' | '&' | '~' if in_class => result.extend(['\\', c]),
            '[' => {
                in_class = true;
                result.push(c);
                result.extend(chars.next_if_eq(&'^'));
                result.extend(chars.next_if_eq(&']').map(|_| r"\]"));
            }
            _ => {
                in_class &= c != ']';
                result.push(c);
            }
        }
    }
    result
}

/// `text` in quotes, as Python prints it.
pub fn repr(text: &str) -> String {
    let text = crate::shell::literal::display(text).replace('\\', r"\\");
    if text.contains('\'') && !text.contains('"') {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"\'"))
    }
}
