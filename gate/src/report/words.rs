//! Small pieces of wording that the renderings share.

use std::borrow::Cow;

/// Text that is safe on one line of a terminal or a log: invalid UTF-8 and control characters,
/// escape sequences among them, become visible symbols.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    const CONTROL_PICTURES: u32 = 0x2400;
    let visible = |c: char| match c {
        '\t' => ' ',
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + u32::from(c)).unwrap_or(c),
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    let text = String::from_utf8_lossy(bytes.as_ref());
    text.chars().map(visible).collect()
}

/// `1 test`, `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most `width` characters of `text`.
pub fn clip(text: &str, width: usize) -> Cow<'_, str> {
    if text.chars().nth(width).is_none() {
        return text.into();
    }
    let kept: String = text.chars().take(width.saturating_sub(3)).collect();
    format!("{kept}...").into()
}

/// `a, b and 7 more`.
pub fn some_of<Item: AsRef<str>>(items: &[Item], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_and_stray_bytes_become_symbols() {
        assert_eq!(printable(b"a\x1b[2J\n\tb\xff"), "a␛[2J␊ b\u{fffd}");
    }

    #[test]
    fn long_text_and_long_lists_are_cut() {
        assert_eq!(clip("éééééé", 6), "éééééé");
        assert_eq!(clip("ééééééé", 6), "ééé...");
        assert_eq!(some_of(&["a", "b", "c"], 2), "a, b and 1 more");
    }
}
