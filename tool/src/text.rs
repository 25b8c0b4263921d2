//! Wording that the programs' messages share.

/// A number with its noun, as in `1 test` and `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Lists the first `most` items, as in `a, b and 7 more`.
pub fn some_of<Item: AsRef<str>>(items: &[Item], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}
