//! Decides whether one word is a typo of another.

/// Whether `word` is `right` but for case and one slip, or two in a long word. Words of three
/// letters are near too many others, so there the letters must all be the right ones.
pub fn is_near(word: &str, right: &str) -> bool {
    slips(word, right).is_some()
}

pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates
        .into_iter()
        .filter_map(|right| Some((slips(word, right)?, right)));
    scored.min().map(|(_, right)| right)
}

fn slips(word: &str, right: &str) -> Option<usize> {
    let most = if right.len() >= 12 { 2 } else { 1 };
    if word.len().abs_diff(right.len()) > most {
        return None;
    }
    let (word, right) = (word.to_ascii_uppercase(), right.to_ascii_uppercase());
    let has_all_of = |a: &str, b: &str| b.chars().all(|letter| a.contains(letter));
    if right.len() <= 3 && !(has_all_of(&word, &right) && has_all_of(&right, &word)) {
        return None;
    }
    Some(strsim::osa_distance(&word, &right)).filter(|&distance| distance <= most)
}

/// Whether two names have the same digits. Those that don't, such as `GFX9` and `GFX8`, are
/// different names and no typo.
pub fn same_digits(a: &str, b: &str) -> bool {
    let digits = |name: &'_ str| name.bytes().filter(u8::is_ascii_digit).collect::<Vec<_>>();
    digits(a) == digits(b)
}
