//! Finds the words that stand where a directive would, on lines that hold none.

use std::ops::Range;

use bstr::ByteSlice;
use rlit_filecheck::syntax::is_word_byte;

use super::source::Source;

/// What comments start with, in the languages that tests are written in.
const LEADERS: &[u8] = b";#/@!*";

/// Words that sentences have and compiler output seldom does.
const ENGLISH: &[&str] = &[
    "a", "above", "after", "also", "an", "and", "are", "as", "be", "because", "before", "below",
    "but", "by", "can", "cannot", "case", "cases", "check", "checks", "could", "do", "does",
    "doesn't", "don't", "for", "from", "has", "have", "here", "if", "in", "is", "it", "line",
    "lines", "must", "need", "needs", "no", "not", "of", "on", "only", "requires", "should",
    "supports", "test", "tests", "that", "the", "there", "these", "this", "to", "use", "uses",
    "we", "when", "which", "will", "with", "without", "would",
];

/// The first word of a comment, or of a line.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub word: &'a str,
    pub start: usize,
    /// What follows the word on its line.
    pub rest: &'a [u8],
    pub in_comment: bool,
    /// Whether the line above or below holds a check.
    pub among_checks: bool,
}

impl Head<'_> {
    /// The word and `more` bytes after it.
    pub fn span(&self, more: usize) -> Range<usize> {
        self.start..self.start + self.word.len() + more
    }

    /// Whether the rest of the line reads like a sentence.
    pub fn is_prose(&self) -> bool {
        !self.has_pattern_syntax() && !self.rest.contains(&b'%') && has_english(self.rest)
    }

    pub fn has_pattern_syntax(&self) -> bool {
        self.rest.contains_str("{{") || self.rest.contains_str("[[")
    }
}

/// Whether `text` has one of the words that sentences have.
pub fn has_english(text: &[u8]) -> bool {
    text.fields().any(|word| {
        let word = word.trim_with(|c| c.is_ascii_punctuation() && c != '-');
        (ENGLISH.iter()).any(|english| word.eq_ignore_ascii_case(english.as_bytes()))
    })
}

pub fn heads<'a>(source: &Source<'a>) -> Vec<Head<'a>> {
    let text = source.text;
    let mut heads = Vec::new();
    let mut gap = 0;
    let mut after_check = false;
    let directives = source.directives.iter().map(Some).chain([None]);
    for directive in directives {
        let end = directive.map_or(text.len(), |directive| directive.head.start);
        let before_check = directive.is_some_and(|directive| directive.prefix_index.is_some());
        // What follows the last line end shares its line with the directive.
        let line_ends = memchr::memchr_iter(b'\n', &text[gap..end]).map(|at| gap + at);
        let mut line_ends = line_ends
            .chain(directive.is_none().then_some(end))
            .peekable();
        let mut start = gap;
        while let Some(line_end) = line_ends.next() {
            let among_checks = after_check || (before_check && line_ends.peek().is_none());
            heads.extend(head(text, start..line_end, among_checks));
            // The first piece is the empty remainder of the previous directive's line.
            after_check &= start == gap;
            start = line_end + 1;
        }
        gap = directive.map_or(end, |directive| directive.line_end);
        after_check = before_check;
    }
    heads
}

fn head(text: &[u8], line: Range<usize>, among_checks: bool) -> Option<Head<'_>> {
    let whole = text[line.clone()].trim_ascii_end();
    let end = line.start + whole.len();
    let code = whole
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(whole)
        .trim_ascii_start();
    let first = *code.first()?;
    let comment = match first {
        _ if LEADERS.contains(&first) => Some(code),
        b'A'..=b'Z' => None,
        // A file may have no comments, and then its checks start their lines.
        b'a'..=b'z' if among_checks && trailing_comment(code).is_none() => None,
        _ => Some(trailing_comment(code)?),
    };
    let is_filler = |byte: &&u8| LEADERS.contains(byte) || byte.is_ascii_whitespace();
    let from = comment.unwrap_or(code);
    let from = &from[from.iter().take_while(is_filler).count()..];
    let (word, rest) = from.split_at(from.iter().take_while(|&&byte| is_word_byte(byte)).count());
    word.first()
        .is_some_and(u8::is_ascii_alphabetic)
        .then_some(Head {
            word: word.to_str().ok()?,
            start: end - from.len(),
            rest,
            in_comment: comment.is_some(),
            among_checks,
        })
}

fn trailing_comment(code: &[u8]) -> Option<&[u8]> {
    let mut comments = memchr::memchr3_iter(b';', b'#', b'/', code).map(|at| &code[at..]);
    comments.find(|comment| matches!(comment, [b';' | b'#', b' ', ..] | [b'/', b'/', ..]))
}
