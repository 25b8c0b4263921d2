//! Helpers for wording and grouping, which the lint and the reports share.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

pub use rlit_tool::text::{count, some_of};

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

/// Marks `code` as such in plain text.
pub fn backticks(code: &str) -> String {
    format!("`{code}`")
}

/// At most `width` characters of `text`.
pub fn clip(text: &str, width: usize) -> Cow<'_, str> {
    if text.chars().nth(width).is_none() {
        return text.into();
    }
    let kept: String = text.chars().take(width.saturating_sub(3)).collect();
    format!("{kept}...").into()
}

/// Groups by key, largest group first and otherwise in order of appearance.
pub fn gather<Item, Key: Hash + Eq>(
    items: impl IntoIterator<Item = Item>,
    key: impl Fn(&Item) -> Key,
) -> Vec<(Key, Vec<Item>)> {
    let mut groups: HashMap<Key, (usize, Vec<Item>)> = HashMap::new();
    for (index, item) in items.into_iter().enumerate() {
        groups
            .entry(key(&item))
            .or_insert((index, Vec::new()))
            .1
            .push(item);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, (first, members))| (Reverse(members.len()), *first));
    groups
        .into_iter()
        .map(|(key, (_, members))| (key, members))
        .collect()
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
