//! The texts that FileCheck works on: their canonical form, and the lines that offsets are on.

use std::cell::OnceCell;
use std::ops::Range;

/// Turns CRLF into LF and, unless `strict_whitespace`, each run of spaces and tabs into one space.
pub(crate) fn canonicalize(text: &mut Vec<u8>, strict_whitespace: bool) {
    const CHUNK: usize = 16;
    // Whether a byte is dropped or changed depends only on the byte after it. The operators don't
    // short-circuit, so that whole chunks compile to vector instructions.
    let is_blank = |byte: u8| !strict_whitespace & ((byte == b' ') | (byte == b'\t'));
    let is_dropped =
        |byte, next| (is_blank(byte) & is_blank(next)) | ((byte == b'\r') & (next == b'\n'));
    let changed = |byte| if is_blank(byte) { b' ' } else { byte };

    let len = text.len();
    text.resize(len + CHUNK, 0);
    let mut kept = 0;
    for start in (0..len).step_by(CHUNK) {
        let window: [u8; CHUNK + 1] = *text[start..].first_chunk().expect("the text is padded");
        let bytes: [u8; CHUNK] = std::array::from_fn(|i| changed(window[i]));
        let dropped: [bool; CHUNK] = std::array::from_fn(|i| is_dropped(window[i], window[i + 1]));
        let out = &mut text[kept..kept + CHUNK];
        if dropped == [false; CHUNK] {
            out.copy_from_slice(&bytes);
            kept += CHUNK;
        } else {
            let mut count = 0;
            for (byte, dropped) in bytes.into_iter().zip(dropped) {
                out[count % CHUNK] = byte;
                count += usize::from(!dropped);
            }
            kept += count;
        }
    }
    text.truncate(kept - (len.next_multiple_of(CHUNK) - len));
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
