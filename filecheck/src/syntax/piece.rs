//! Splits a pattern into plain text, `{{regexes}}` and `[[variables]]`.

use std::ops::Range;

/// One part of a pattern. Spans leave out the brackets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(Range<usize>),
    /// `{{regex}}`
    Regex(Range<usize>),
    /// `[[name:regex]]`
    Capture {
        name: Range<usize>,
        regex: Range<usize>,
    },
    /// `[[name]]`, or the old form `[[@LINE+1]]`.
    Use(Range<usize>),
    /// `[[#expression]]`; the span starts after the `#`.
    Numeric(Range<usize>),
}

/// Brackets that don't pair up, with the offset of the culprit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PieceError {
    #[error("found start of regex string with no end '}}}}'")]
    UnclosedRegex(usize),
    #[error("Invalid substitution block, no ]] found")]
    UnclosedBlock(usize),
    #[error("missing closing \"]\" for regex variable")]
    StrayBracket(usize),
}

impl PieceError {
    pub fn offset(self) -> usize {
        let (Self::UnclosedRegex(at) | Self::UnclosedBlock(at) | Self::StrayBracket(at)) = self;
        at
    }
}

/// The pieces of the pattern at `pattern` in `text`. An error is the last item.
pub fn pieces(text: &[u8], pattern: Range<usize>) -> Pieces<'_> {
    Pieces {
        text: &text[..pattern.end],
        position: pattern.start,
    }
}

/// The iterator that [`pieces`] returns.
#[derive(Clone, Debug)]
pub struct Pieces<'a> {
    text: &'a [u8],
    position: usize,
}

impl Pieces<'_> {
    /// The next opening pair. Of three or more square brackets, only the last two open a block.
    fn next_opening(&self) -> Option<usize> {
        let found = memchr::memchr2_iter(b'{', b'[', &self.text[self.position..]);
        let mut starts = found.map(|offset| self.position + offset);
        starts.find(|&at| opens(&self.text[at..]))
    }

    fn regex(&mut self, open: usize) -> Result<Piece, PieceError> {
        let body = &self.text[open + 2..];
        let len = body.windows(2).position(|pair| pair == b"}}");
        let end = open + 2 + len.ok_or(PieceError::UnclosedRegex(open))?;
        self.position = end + 2;
        Ok(Piece::Regex(open + 2..end))
    }

    fn block(&mut self, open: usize) -> Result<Piece, PieceError> {
        let (start, end) = (open + 2, self.block_end(open)?);
        self.position = end + 2;
        let body = &self.text[start..end];
        if body.starts_with(b"#") {
            return Ok(Piece::Numeric(start + 1..end));
        }
        Ok(match body.iter().position(|&byte| byte == b':') {
            Some(colon) => Piece::Capture {
                name: start..start + colon,
                regex: start + colon + 1..end,
            },
            None => Piece::Use(start..end),
        })
    }

    fn block_end(&self, open: usize) -> Result<usize, PieceError> {
        let (mut at, mut depth) = (open + 2, 0_usize);
        while let Some(&byte) = self.text.get(at) {
            match byte {
                b'\\' => at += 1,
                b'[' => depth += 1,
                b']' if depth > 0 => depth -= 1,
                b']' if self.text.get(at + 1) == Some(&b']') => return Ok(at),
                b']' => return Err(PieceError::StrayBracket(at)),
                _ => {}
            }
            at += 1;
        }
        Err(PieceError::UnclosedBlock(open))
    }
}

fn opens(text: &[u8]) -> bool {
    text.starts_with(b"{{") || (text.starts_with(b"[[") && !text.starts_with(b"[[["))
}

impl Iterator for Pieces<'_> {
    type Item = Result<Piece, PieceError>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.position;
        let piece = match &self.text[start..] {
            [] => return None,
            [b'{', b'{', ..] => self.regex(start),
            rest if opens(rest) => self.block(start),
            _ => {
                self.position = self.next_opening().unwrap_or(self.text.len());
                Ok(Piece::Text(start..self.position))
            }
        };
        if piece.is_err() {
            self.position = self.text.len();
        }
        Some(piece)
    }
}
