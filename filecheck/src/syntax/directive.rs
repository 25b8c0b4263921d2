//! Recognises directives: a prefix at the start of a word, a suffix, modifiers and a colon.

use std::ops::Range;

use super::prefixes::Prefixes;

/// What a directive asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Plain,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    /// `-COUNT-n`, with n at least 1.
    Count(u32),
    /// A comment prefix and its colon, which hide the rest of the line.
    Comment,
}

impl Kind {
    /// The suffixes other than `COUNT-n`, without their hyphen.
    pub const SUFFIXES: [(&str, Kind); 6] = [
        ("NEXT", Kind::Next),
        ("SAME", Kind::Same),
        ("EMPTY", Kind::Empty),
        ("NOT", Kind::Not),
        ("DAG", Kind::Dag),
        ("LABEL", Kind::Label),
    ];

    /// The suffix as messages name it, such as `NEXT` or `COUNT`.
    pub fn suffix(self) -> Option<&'static str> {
        match self {
            Kind::Count(2..) => Some("COUNT"),
            _ => Self::SUFFIXES.iter().find(|s| s.1 == self).map(|s| s.0),
        }
    }
}

/// A well-formed directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive<'a> {
    pub prefix: &'a str,
    /// The prefix's position among the check prefixes; `None` for a comment.
    pub prefix_index: Option<usize>,
    pub kind: Kind,
    /// Whether it has the `{LITERAL}` modifier.
    pub literal: bool,
    /// Counted from 1.
    pub line: usize,
    /// From the prefix up to and including the colon.
    pub head: Range<usize>,
    /// The rest of the line, without the blanks around it.
    pub pattern: Range<usize>,
    /// Where the line ends: at a `\n`, a `\r` or the end of the text.
    pub line_end: usize,
}

/// A near miss that FileCheck refuses. Other near misses are not directives at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed<'a> {
    pub prefix: &'a str,
    pub problem: Problem,
    /// Counted from 1.
    pub line: usize,
    /// From the prefix up to where reading stopped.
    pub head: Range<usize>,
}

/// Why a directive is [`Malformed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// An underscore for the hyphen, as in `CHECK_NEXT:`.
    Misspelled,
    /// `NOT` joined to another suffix, as in `CHECK-NEXT-NOT:`.
    NotCombination,
    /// `COUNT-` without a number from 1 to 2^31 - 1 and a colon.
    BadCount,
}

/// Whether `byte` can be part of a prefix. A prefix that follows such a byte starts no directive.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// What follows a check prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suffix {
    pub kind: Result<Kind, Problem>,
    pub literal: bool,
    /// The number of bytes read, which includes a well-formed directive's colon.
    pub len: usize,
}

impl Suffix {
    /// Reads the text just after a check prefix. `None` means that FileCheck sees no directive.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (kind, rest) = match text {
            [b'-' | b'_', rest @ ..] => named_kind(rest)?,
            _ => (Ok(Kind::Plain), text),
        };
        let (literal, rest) = match kind {
            Ok(_) => modifiers(rest)?,
            Err(_) => (false, rest),
        };
        let misspelled = text[0] == b'_';
        Some(Self {
            kind: if misspelled {
                Err(Problem::Misspelled)
            } else {
                kind
            },
            literal,
            len: text.len() - rest.len(),
        })
    }
}

fn named_kind(text: &[u8]) -> Option<(Result<Kind, Problem>, &[u8])> {
    if let Some(rest) = text.strip_prefix(b"COUNT-") {
        return Some(count(rest));
    }
    let (first, rest) = suffix_name(text)?;
    let joined = rest.strip_prefix(b"-").and_then(suffix_name);
    if let Some((second, [b':', ..])) = joined
        && (first == Kind::Not) != (second == Kind::Not)
        && ![first, second].contains(&Kind::Label)
    {
        return Some((Err(Problem::NotCombination), text));
    }
    Some((Ok(first), rest))
}

fn suffix_name(text: &[u8]) -> Option<(Kind, &[u8])> {
    let mut suffixes = Kind::SUFFIXES.iter();
    suffixes.find_map(|&(name, kind)| Some((kind, text.strip_prefix(name.as_bytes())?)))
}

fn count(text: &[u8]) -> (Result<Kind, Problem>, &[u8]) {
    let sign = usize::from(text.starts_with(b"-"));
    let digits = text[sign..].iter().take_while(|b| b.is_ascii_digit());
    let (number, rest) = text.split_at(sign + digits.count());
    match (String::from_utf8_lossy(number).parse::<i64>(), rest) {
        (Ok(n @ 1..=0x7fff_ffff), [b':' | b'{', ..]) => (Ok(Kind::Count(n as u32)), rest),
        (Ok(_), _) => (Err(Problem::BadCount), rest),
        (Err(_), _) => (Err(Problem::BadCount), text),
    }
}

/// Reads `:` or `{LITERAL}:`.
fn modifiers(text: &[u8]) -> Option<(bool, &[u8])> {
    if let Some(rest) = text.strip_prefix(b":") {
        return Some((false, rest));
    }
    let mut rest = text.strip_prefix(b"{")?;
    loop {
        rest = rest.trim_ascii_start().strip_prefix(b"LITERAL")?;
        match rest.trim_ascii_start() {
            [b',', more @ ..] => rest = more,
            end => return Some((true, end.strip_prefix(b"}:")?)),
        }
    }
}

/// The iterator that [`Prefixes::scan`] returns. A line holds at most one directive.
#[derive(Clone, Debug)]
pub struct Directives<'a, 't> {
    prefixes: &'t Prefixes<'a>,
    text: &'t [u8],
    position: usize,
    /// The line that `position` is on.
    line: usize,
}

impl<'a, 't> Directives<'a, 't> {
    pub(super) fn new(prefixes: &'t Prefixes<'a>, text: &'t [u8]) -> Self {
        Self {
            prefixes,
            text,
            position: 0,
            line: 1,
        }
    }

    /// The directive at `start`, if there is one.
    fn read(&mut self, start: usize) -> Option<Result<Directive<'a>, Malformed<'a>>> {
        let text = self.text;
        let prefix = self.prefixes.longest(&text[start..])?;
        let after = start + prefix.name.len();
        let suffix = match prefix.index {
            Some(_) => Suffix::parse(&text[after..])?,
            None => text[after..].starts_with(b":").then_some(Suffix {
                kind: Ok(Kind::Comment),
                literal: false,
                len: 1,
            })?,
        };
        let head = start..after + suffix.len;
        let rest = &text[head.end..];
        let line_end = head.end + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.line += memchr::memchr_iter(b'\n', &text[self.position..head.end]).count();
        self.position = line_end;
        Some(match suffix.kind {
            Ok(kind) => Ok(Directive {
                prefix: prefix.name,
                prefix_index: prefix.index,
                kind,
                literal: suffix.literal,
                line: self.line,
                pattern: trim_blanks(text, head.end..line_end),
                head,
                line_end,
            }),
            Err(problem) => Err(Malformed {
                prefix: prefix.name,
                problem,
                line: self.line,
                head,
            }),
        })
    }
}

impl<'a> Iterator for Directives<'a, '_> {
    type Item = Result<Directive<'a>, Malformed<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let text = self.text;
        let mut from = self.position;
        while let Some(offset) = self.prefixes.find_candidate(&text[from..]) {
            let start = from + offset;
            if (start == 0 || !is_word_byte(text[start - 1]))
                && let Some(directive) = self.read(start)
            {
                return Some(directive);
            }
            from = start
                + text[start..]
                    .iter()
                    .take_while(|&&b| is_word_byte(b))
                    .count();
        }
        None
    }
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// `span` without the spaces and tabs at its ends.
pub(crate) fn trim_blanks(text: &[u8], mut span: Range<usize>) -> Range<usize> {
    while !span.is_empty() && is_blank(text[span.start]) {
        span.start += 1;
    }
    while !span.is_empty() && is_blank(text[span.end - 1]) {
        span.end -= 1;
    }
    span
}
