//! The two Python notations that lit exposes: regular expressions, and strings in messages.

use fancy_regex::Regex;

/// Compiles a pattern written for Python's `re`.
pub fn regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(&translate(pattern))
        .map_err(|error| format!("invalid regular expression {}: {error}", repr(pattern)))
}

/// Respells what means one thing to Python and another to `fancy_regex`.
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
