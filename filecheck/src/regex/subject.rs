//! The stretch of input that one search looks at.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::parse::Look;
use crate::haystack::Haystack;

pub(crate) struct Subject<'a> {
    pub haystack: &'a Haystack<'a>,
    /// The part of the haystack to search. Its ends count as the ends of lines, so `^` matches
    /// where the previous match ended.
    pub range: Range<usize>,
    /// Ends the search when set.
    pub stop: &'a AtomicBool,
}

impl<'a> Subject<'a> {
    /// The haystack up to the end of the range, so that positions in both are the same.
    pub(super) fn text(&self) -> &'a [u8] {
        &self.haystack.folded()[..self.range.end]
    }

    pub(super) fn line_end(&self, position: usize) -> usize {
        self.haystack.line_end(position).min(self.range.end)
    }

    pub(super) fn sees(&self, look: Look, position: usize) -> bool {
        let before = self.text()[self.range.start..position].last();
        let after = self.text().get(position);
        match look {
            Look::LineStart => before.is_none_or(|&byte| byte == b'\n'),
            Look::LineEnd => after.is_none_or(|&byte| byte == b'\n'),
            Look::WordStart => !is_word(before) && is_word(after),
            Look::WordEnd => is_word(before) && !is_word(after),
        }
    }
}

fn is_word(byte: Option<&u8>) -> bool {
    byte.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
