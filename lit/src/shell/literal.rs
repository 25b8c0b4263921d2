//! Text that neither substitution nor the shell may interpret, such as the path behind `%s`.
//!
//! Substitutions rewrite a line as a string, so a path can't travel beside it as a token. Instead
//! each byte that could mean something is swapped for a private-use character, which the lexer
//! takes as part of a word and swaps back. Bytes that aren't UTF-8 travel the same way.

use std::borrow::Cow;

/// The character that stands for byte 0. The 256 from here on are the last in Unicode.
const FIRST_STAND_IN: u32 = 0x10_FF00;
/// The UTF-8 form of every stand-in starts with this.
const STAND_IN_LEAD_BYTE: u8 = 0xF4;

/// A `%` that starts no substitution.
pub const PERCENT: &str = "\u{10FF25}";

/// Encodes `bytes` so that substitution and the shell leave them as one unchanged word.
pub fn protect(bytes: &[u8]) -> Cow<'_, str> {
    encode(bytes, |c| {
        c.is_whitespace() || "|&;<>'\"\\*?[]%$`(){}#".contains(c)
    })
}

/// Encodes a test's text without losing bytes that aren't UTF-8. Special characters keep their
/// meaning.
pub fn from_source(bytes: &[u8]) -> Cow<'_, str> {
    encode(bytes, |_| false)
}

fn encode(bytes: &[u8], is_special: impl Fn(char) -> bool) -> Cow<'_, str> {
    let needs_stand_in = |c: char| is_special(c) || byte_of(c).is_some();
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(needs_stand_in)
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if needs_stand_in(c) {
                text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(stand_in));
            } else {
                text.push(c);
            }
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    Cow::Owned(text)
}

/// The bytes that `text` stands for.
pub fn restore(text: &str) -> Cow<'_, [u8]> {
    if !text.as_bytes().contains(&STAND_IN_LEAD_BYTE) {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match byte_of(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(bytes)
}

/// Decodes `text` for display. Bytes that aren't UTF-8 become replacement characters.
pub fn display(text: &str) -> Cow<'_, str> {
    match restore(text) {
        Cow::Borrowed(_) => Cow::Borrowed(text),
        Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
    }
}

fn stand_in(byte: u8) -> char {
    char::from_u32(FIRST_STAND_IN + u32::from(byte)).expect("a private-use character")
}

/// The byte that `c` stands for, if it is a stand-in.
pub fn byte_of(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(FIRST_STAND_IN)?).ok()
}
