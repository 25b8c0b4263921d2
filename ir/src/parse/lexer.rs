//! Splits LLVM IR into tokens, with one token of look-ahead.
//!
//! The input is bytes, since comments and strings need not be UTF-8. Most of a test file is
//! comments, so those are skipped a line at a time.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use super::Index;
use crate::error::{Error, Location, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A keyword, a type name or a number.
    Word,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `#0`
    AttributeGroup,
    /// `!name`, or a lone `!`.
    Metadata,
    String,
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without a sigil, quotes or a label's colon.
    pub text: &'a [u8],
    pub location: Location,
    /// The token as it is written.
    spelling: &'a [u8],
    offset: usize,
}

impl<'a> Token<'a> {
    /// Whether this is the keyword or punctuation `text`.
    pub fn is(&self, text: &str) -> bool {
        self.spelling == text.as_bytes()
    }

    /// The value that `table` gives this keyword.
    pub fn lookup<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|row| self.is(row.0)).map(|row| row.1)
    }

    pub fn is_any(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is(keyword))
    }

    pub fn string(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.text)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.location, message)
    }

    /// Refuses this token, which is a `what` outside the subset.
    pub fn unsupported(&self, what: &'static str) -> Error {
        self.error(format!("{what} {self} is not supported"))
            .about(what)
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::End => f.write_str("the end of the file"),
            _ => f.write_str(&quoted(self.spelling)),
        }
    }
}

/// Source text for a message: in quotes, on one line, and cut if it is long.
fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let shown = text[..text.len().min(SHOWN)].escape_ascii().to_string();
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("'{}{more}'", shown.replace("\\\"", "\""))
}

#[derive(Clone)]
pub struct Lexer<'a> {
    /// Where to look up named types and metadata. Only the wide subset is read with one.
    pub index: Option<&'a Index<'a>>,
    source: &'a [u8],
    offset: usize,
    line: u32,
    line_start: usize,
    /// Where the last token that was taken ends.
    taken_end: usize,
    /// The next token to be taken.
    pub ahead: Token<'a>,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8]) -> Result<Self> {
        Self::at(without_bom(source), 1)
    }

    /// Reads `source`, which starts at the start of line number `line`.
    pub fn at(source: &'a [u8], line: u32) -> Result<Self> {
        let mut lexer = Lexer {
            index: None,
            source,
            offset: 0,
            line,
            line_start: 0,
            taken_end: 0,
            ahead: Token {
                kind: Kind::End,
                text: b"",
                location: Location::START,
                spelling: b"",
                offset: 0,
            },
        };
        lexer.take()?;
        Ok(lexer)
    }

    pub fn is_wide(&self) -> bool {
        self.index.is_some()
    }

    /// The value that `table` gives the next token, or else `wide_table` in the wide subset.
    pub fn lookup<T: Copy>(&self, table: &[(&str, T)], wide_table: &[(&str, T)]) -> Option<T> {
        let wide = || self.ahead.lookup(wide_table).filter(|_| self.is_wide());
        self.ahead.lookup(table).or_else(wide)
    }

    pub fn take(&mut self) -> Result<Token<'a>> {
        self.taken_end = self.offset;
        let next = self.scan()?;
        Ok(std::mem::replace(&mut self.ahead, next))
    }

    /// Takes the next token if it is the keyword or punctuation `text`.
    pub fn accept(&mut self, text: &str) -> Result<bool> {
        let found = self.ahead.is(text);
        if found {
            self.take()?;
        }
        Ok(found)
    }

    pub fn accept_kind(&mut self, kind: Kind) -> Result<Option<Token<'a>>> {
        (self.ahead.kind == kind).then(|| self.take()).transpose()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text)? {
            Ok(())
        } else {
            Err(self.expected(&format!("'{text}'")))
        }
    }

    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        self.accept_kind(kind)?.ok_or_else(|| self.expected(what))
    }

    pub fn expected(&self, what: &str) -> Error {
        self.ahead
            .error(format!("expected {what}, found {}", self.ahead))
    }

    /// Takes an unsigned decimal number, which the message calls `what`.
    pub fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let number = decimal(self.ahead.spelling).ok_or_else(|| self.expected(what))?;
        self.take()?;
        Ok(number)
    }

    /// Whether a list has another item. Takes the comma before it, or else `close`.
    pub fn at_list_item(&mut self, close: &str, is_first: bool) -> Result<bool> {
        if self.accept(close)? {
            return Ok(false);
        }
        if !is_first && !self.accept(",")? {
            return Err(self.expected(&format!("',' or '{close}'")));
        }
        Ok(true)
    }

    /// Takes one token, or a whole bracketed group if the token opens one.
    pub fn skip_group(&mut self) -> Result<()> {
        let open = self.ahead;
        let mut depth = 0usize;
        loop {
            match self.take()?.spelling {
                b"(" | b"[" | b"{" | b"<" => depth += 1,
                b")" | b"]" | b"}" | b">" => depth = depth.saturating_sub(1),
                b"" if depth > 0 => return Err(open.error(format!("{open} is never closed"))),
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Goes back, so that `token` is the next one again.
    pub fn rewind(&mut self, token: Token<'a>) {
        self.ahead = token;
        self.offset = token.offset + token.spelling.len();
        self.line = token.location.line;
        self.line_start = token.offset + 1 - token.location.column as usize;
    }

    /// The source from `first` to the last token taken, quoted for a message.
    pub fn quote_from(&self, first: Token<'_>) -> String {
        quoted(&self.source[first.offset..self.taken_end])
    }

    fn rest(&self) -> &'a [u8] {
        &self.source[self.offset..]
    }

    fn location(&self) -> Location {
        Location {
            line: self.line,
            column: (self.offset - self.line_start + 1) as u32,
        }
    }

    /// Moves past `length` bytes that may hold line ends.
    fn advance_over_lines(&mut self, length: usize) {
        for end in memchr::memchr_iter(b'\n', &self.rest()[..length]) {
            self.line += 1;
            self.line_start = self.offset + end + 1;
        }
        self.offset += length;
    }

    fn skip_blanks(&mut self) -> Result<()> {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => self.offset += 1,
                [b'\n', ..] => self.advance_over_lines(1),
                rest @ [b';', ..] => {
                    self.offset += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                }
                [b'/', b'*', comment @ ..] => {
                    let length = memchr::memmem::find(comment, b"*/")
                        .ok_or_else(|| Error::new(self.location(), "'/*' is never closed"))?;
                    self.advance_over_lines(length + 4);
                }
                _ => return Ok(()),
            }
        }
    }

    fn scan(&mut self) -> Result<Token<'a>> {
        self.skip_blanks()?;
        let (offset, location) = (self.offset, self.location());
        let (kind, text) = match self.rest().first() {
            None => (Kind::End, self.rest()),
            Some(b'%') => (Kind::Local, self.after_sigil()?),
            Some(b'@') => (Kind::Global, self.after_sigil()?),
            Some(b'#') => (Kind::AttributeGroup, self.after_sigil()?),
            Some(b'!') => (Kind::Metadata, self.after_sigil()?),
            Some(&first) if first == b'"' || is_name_byte(first) => {
                let text = self.name()?;
                let is_label = self.rest().starts_with(b":");
                self.offset += usize::from(is_label);
                match first {
                    _ if is_label => (Kind::Label, text),
                    b'"' => (Kind::String, text),
                    _ => (Kind::Word, text),
                }
            }
            Some(first) if first.is_ascii_punctuation() => {
                self.offset += 1;
                (Kind::Punctuation, &self.source[offset..self.offset])
            }
            Some(first) => {
                let message = format!(
                    "unexpected byte {first:#04x}: the input must be LLVM IR as UTF-8 text"
                );
                return Err(Error::new(location, message));
            }
        };
        let spelling = &self.source[offset..self.offset];
        Ok(Token {
            kind,
            text,
            location,
            spelling,
            offset,
        })
    }

    fn after_sigil(&mut self) -> Result<&'a [u8]> {
        self.offset += 1;
        self.name()
    }

    /// A run of name characters, or anything in quotes.
    fn name(&mut self) -> Result<&'a [u8]> {
        if let [b'"', string @ ..] = self.rest() {
            let length = memchr::memchr(b'"', string)
                .ok_or_else(|| Error::new(self.location(), "this string is never closed"))?;
            self.advance_over_lines(length + 2);
            return Ok(&string[..length]);
        }
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| is_name_byte(byte)).count();
        self.offset += length;
        Ok(&rest[..length])
    }
}

pub fn without_bom(source: &[u8]) -> &[u8] {
    source.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-' | b'+')
}

/// The number that `digits` spell, if it fits.
pub fn decimal<T: FromStr>(digits: &[u8]) -> Option<T> {
    digits.first().filter(|first| first.is_ascii_digit())?;
    str::from_utf8(digits).ok()?.parse().ok()
}
