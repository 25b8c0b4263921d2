//! The texts that FileCheck works on: their canonical form, and the lines that offsets are on.

use std::cell::OnceCell;
use std::ops::Range;

/// Turns CRLF into LF and, unless `strict_whitespace`, each run of spaces and tabs into one space.
///
/// On a large input this is most of the work, so it takes a word of eight bytes at a time.
pub(crate) fn canonicalize(text: &mut Vec<u8>, strict_whitespace: bool) {
    let has_returns = memchr::memchr(b'\r', text).is_some();
    if strict_whitespace && !has_returns {
        return;
    }
    if !strict_whitespace && let Some(first_tab) = memchr::memchr(b'\t', text) {
        for byte in &mut text[first_tab..] {
            *byte = if *byte == b'\t' { b' ' } else { *byte };
        }
    }
    let len = text.len();
    text.resize(len + WORD, 0);
    let text_mut = &mut text[..];
    let mut kept = 0;
    for start in (0..len).step_by(WORD) {
        let load = |at: usize| u64::from_le_bytes(*text_mut[at..].first_chunk().expect("padded"));
        let (mut word, next) = (load(start), load(start + 1));
        let pairs = |a: u8, b: u8| zero_bytes((word ^ splat(a)) | (next ^ splat(b)));
        let mut dropped = if strict_whitespace { 0 } else { pairs(b' ', b' ') };
        if has_returns {
            dropped |= pairs(b'\r', b'\n');
        }
        let mut count = WORD;
        while dropped != 0 {
            let below = (1 << (dropped.ilog2() - 7)) - 1;
            word = (word & below) | ((word >> 8) & !below);
            dropped &= below;
            count -= 1;
        }
        text_mut[kept..kept + WORD].copy_from_slice(&word.to_le_bytes());
        kept += count;
    }
    text.truncate(kept - (len.next_multiple_of(WORD) - len));
}

const WORD: usize = size_of::<u64>();

fn splat(byte: u8) -> u64 {
    u64::from_le_bytes([byte; WORD])
}

/// The top bit of each byte of `word` that is zero.
fn zero_bytes(word: u64) -> u64 {
    !(((word & splat(0x7f)) + splat(0x7f)) | word | splat(0x7f))
}

/// A named text that messages point into.
pub(crate) struct Source<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
    newlines: OnceCell<Vec<usize>>,
}

impl<'a> Source<'a> {
    pub fn new(name: &'a str, text: &'a [u8]) -> Self {
        let newlines = OnceCell::new();
        Self {
            name,
            text,
            newlines,
        }
    }

    fn newlines(&self) -> &[usize] {
        self.newlines
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text).collect())
    }

    /// The number of the line that `offset` is on, from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.newlines().partition_point(|&newline| newline < offset) + 1
    }

    pub fn line_count(&self) -> usize {
        self.text
            .len()
            .checked_sub(1)
            .map_or(0, |last| self.line_of(last))
    }

    /// The line with this number, and its newline.
    pub fn line(&self, number: usize) -> &'a [u8] {
        let end_of = |line: usize| match line.checked_sub(1) {
            None => 0,
            Some(index) => self
                .newlines()
                .get(index)
                .map_or(self.text.len(), |at| at + 1),
        };
        &self.text[end_of(number - 1)..end_of(number)]
    }

    /// The number of bytes before `offset` on its line. As in LLVM, a lone CR restarts the count,
    /// though it starts no numbered line.
    pub fn column_of(&self, offset: usize) -> usize {
        let before = &self.text[..offset];
        offset - memchr::memrchr2(b'\n', b'\r', before).map_or(0, |at| at + 1)
    }

    /// What a message shows of the line around `offset`.
    pub fn excerpt(&self, offset: usize) -> Range<usize> {
        let after = &self.text[offset..];
        let len = memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len());
        offset - self.column_of(offset)..offset + len
    }
}
