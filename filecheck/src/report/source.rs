//! A named text that messages point into, and the lines that its offsets are on.

use std::cell::OnceCell;
use std::ops::Range;

use bstr::ByteSlice;

/// Lines are counted once for each block of this size, which is quick and takes little memory.
const BLOCK: usize = 512;

pub(crate) struct Source<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
    newlines_before_block: OnceCell<Vec<usize>>,
}

fn count_newlines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

impl<'a> Source<'a> {
    pub fn new(name: &'a str, text: &'a [u8]) -> Self {
        Self {
            name,
            text,
            newlines_before_block: OnceCell::new(),
        }
    }

    fn newlines_before_block(&self) -> &[usize] {
        self.newlines_before_block.get_or_init(|| {
            let totals = self.text.chunks(BLOCK).scan(0, |total, block| {
                *total += count_newlines(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        })
    }

    /// The number of the line that `offset` is on, from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        let block = offset / BLOCK;
        self.newlines_before_block()[block] + count_newlines(&self.text[block * BLOCK..offset]) + 1
    }

    pub fn line_count(&self) -> usize {
        self.text
            .len()
            .checked_sub(1)
            .map_or(0, |last| self.line_of(last))
    }

    /// The line with this number, and its newline. Past the last line, it is empty.
    pub fn line(&self, number: usize) -> &'a [u8] {
        let counts = self.newlines_before_block();
        let block = counts
            .partition_point(|&count| count < number - 1)
            .saturating_sub(1);
        let mut lines = self
            .text
            .get(block * BLOCK..)
            .unwrap_or_default()
            .lines_with_terminator();
        lines.nth(number - 1 - counts[block]).unwrap_or_default()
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
