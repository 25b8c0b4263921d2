//! A test's lines, and a writer that copies them byte for byte.
//!
//! Analysis reads a lossy UTF-8 view. Lines that stay are copied from the original bytes, with
//! their own line ends, so nothing that the view cannot show is lost.

use std::borrow::Cow;
use std::ops::Range;

use crate::Error;
use crate::text::lines_with_offsets;

pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM).unwrap_or(bytes)
}

#[derive(Clone)]
pub(crate) struct Source<'a> {
    bytes: &'a [u8],
    text: Cow<'a, str>,
    /// Each line's place in `text`, without trailing white space.
    lines: Vec<Range<usize>>,
}

impl<'a> Source<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let text = lossy(without_bom(bytes));
        let lines = lines_with_offsets(&text);
        let lines = lines.map(|(start, line)| start..start + line.trim_ascii_end().len());
        let lines = lines.collect();
        let source = Self { bytes, text, lines };
        let first = source.lines().next().unwrap_or_default();
        let cause = if first.contains('\0') {
            "the file holds NUL bytes; if it is UTF-16, save it as UTF-8"
        } else if first.contains('\r') {
            "lines end in a lone carriage return; save the file with LF or CRLF line ends"
        } else {
            return Ok(source);
        };
        Err(Error::at(1, cause))
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// The line at `index`, counted from 0, without trailing white space.
    pub fn line(&self, index: usize) -> &str {
        &self.text[self.span(index)]
    }

    pub fn span(&self, index: usize) -> Range<usize> {
        self.lines[index].clone()
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|span| &self.text[span.clone()])
    }

    /// The indices of the lines that contain `needle`, once for each occurrence.
    pub fn lines_containing(&self, needle: &'static str) -> impl Iterator<Item = usize> {
        let found = memchr::memmem::find_iter(self.text.as_bytes(), needle);
        found.map(|offset| self.lines.partition_point(|line| line.start <= offset) - 1)
    }

    pub fn writer(&self) -> Writer<'a> {
        let body = without_bom(self.bytes);
        let lines: Vec<_> = body.split_inclusive(|&byte| byte == b'\n').collect();
        let with_cr = lines.iter().filter(|line| line.ends_with(b"\r\n")).count();
        let mut bytes = Vec::with_capacity(self.bytes.len() + self.bytes.len() / 8);
        bytes.extend(&self.bytes[..self.bytes.len() - body.len()]);
        let line_end = line_end(2 * with_cr > lines.len());
        Writer {
            lines,
            line_end,
            bytes,
        }
    }
}

/// Decodes `bytes` lossily. It tries `from_utf8` first, which is several times faster on valid
/// text.
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

fn line_end(with_cr: bool) -> &'static [u8] {
    if with_cr { b"\r\n" } else { b"\n" }
}

/// Builds the new file from old lines and new ones. Like LLVM's scripts, it drops trailing blanks.
pub(crate) struct Writer<'a> {
    lines: Vec<&'a [u8]>,
    /// The file's usual line end, which new lines get.
    line_end: &'static [u8],
    bytes: Vec<u8>,
}

impl<'a> Writer<'a> {
    /// An old line's bytes.
    pub fn old(&self, index: usize) -> &'a [u8] {
        self.lines[index].trim_ascii_end()
    }

    /// Writes `parts` in the place of an old line, with that line's end.
    pub fn replace(&mut self, index: usize, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.bytes.extend(*part));
        self.bytes.extend(match self.lines[index] {
            [.., b'\n'] => line_end(self.lines[index].ends_with(b"\r\n")),
            _ => self.line_end,
        });
    }

    /// Writes a new line.
    pub fn push(&mut self, parts: &[&str]) {
        for part in parts {
            self.bytes.extend(part.as_bytes());
        }
        self.bytes.extend(self.line_end);
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }
}
