//! Whether one FileCheck pattern asks for all that another does.

use std::borrow::Cow;

use bstr::ByteSlice;
use rlit_filecheck::Options;
use rlit_filecheck::syntax::{Piece, pieces};

/// A placeholder for text that is not known. Only a wildcard such as `.*` matches it.
const UNKNOWN: &str = "\x01";
const WILDCARDS: [&str; 2] = [".*", ".+"];

#[derive(Clone, Debug)]
pub(super) struct Pattern<'a> {
    pub text: Cow<'a, str>,
    /// Brackets in it mean themselves.
    pub is_literal: bool,
}

/// A part of a pattern, apart from the names of variables and the width of blanks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Token<'a> {
    Character(char),
    Regex(&'a str),
    /// The value of a variable.
    Use,
}

impl Pattern<'_> {
    pub fn all(texts: &[Vec<u8>]) -> Vec<Pattern<'_>> {
        let pattern = |text| Pattern {
            text: String::from_utf8_lossy(text),
            is_literal: false,
        };
        texts.iter().map(|text| pattern(text)).collect()
    }

    pub fn into_owned(self) -> Pattern<'static> {
        Pattern {
            text: self.text.into_owned().into(),
            is_literal: self.is_literal,
        }
    }

    pub fn tokens(&self) -> Vec<Token<'_>> {
        let text = &*self.text;
        let whole = Piece::Text(0..text.len());
        let parsed = (!self.is_literal).then(|| pieces(text.as_bytes(), 0..text.len()).collect());
        let mut tokens = Vec::new();
        for piece in parsed.and_then(Result::ok).unwrap_or_else(|| vec![whole]) {
            match piece {
                Piece::Text(span) => {
                    let characters = text[span].chars().map(|c| if c == '\t' { ' ' } else { c });
                    tokens.extend(characters.map(Token::Character));
                }
                Piece::Regex(regex) | Piece::Capture { regex, .. } => {
                    tokens.push(Token::Regex(&text[regex]));
                }
                Piece::Numeric(span)
                    if span.is_empty() || text[span.clone()].trim_end().ends_with([':', ',']) =>
                {
                    tokens.push(Token::Regex("-?[0-9a-fA-Fx]+"));
                }
                Piece::Use(_) | Piece::Numeric(_) => tokens.push(Token::Use),
            }
        }
        tokens.dedup_by(|a, b| a == b && *a == Token::Character(' '));
        tokens
    }

    /// Whether a line that matches this pattern is sure to match `other`.
    pub fn implies(&self, other: &Pattern) -> bool {
        let (ours, theirs) = (self.tokens(), other.tokens());
        let fits = |(ours, theirs): (&Token, &Token)| {
            ours == theirs || matches!((ours, theirs), (Token::Use, Token::Regex(_)))
        };
        if theirs.is_empty() {
            return ours.is_empty();
        }
        let mut parts = ours.windows(theirs.len());
        parts.any(|part| part.iter().zip(&theirs).all(fits))
            || (theirs
                .iter()
                .any(|token| !matches!(token, Token::Character(_)))
                && other.is_in(sample(&ours).as_bytes()))
    }

    /// Whether this is `old` with parts left out or left open. A word that is only cut short, as
    /// from `v17` to `v1`, may well be another word.
    pub fn loosens(&self, old: &Pattern) -> bool {
        let regexes = |pattern: &Pattern| {
            pattern
                .tokens()
                .iter()
                .filter(|token| matches!(token, Token::Regex(_)))
                .count()
        };
        let words = |pattern: &Pattern| pattern.text.split_whitespace().count();
        old.implies(self) && (regexes(self) > regexes(old) || words(self) < words(old))
    }

    /// How many of its regexes match any text.
    pub fn wildcards(&self) -> usize {
        WILDCARDS
            .iter()
            .map(|any| self.text.matches(&format!("{{{{{any}}}}}")).count())
            .sum()
    }

    /// Whether some line of `text` matches, with any values for the variables.
    pub fn is_in(&self, text: &[u8]) -> bool {
        self.is_in_lines(1, text)
    }

    /// As [`Self::is_in`], for `count` matches.
    pub fn is_in_lines(&self, count: usize, text: &[u8]) -> bool {
        let mut check = format!("CHECK-COUNT-{count}: ");
        for token in self.tokens() {
            match token {
                Token::Character(bracket @ ('[' | '{')) => check += &format!("{{{{\\{bracket}}}}}"),
                Token::Character(character) => check.push(character),
                Token::Regex(regex) => check += &format!("{{{{({regex})}}}}"),
                Token::Use => check += &format!("{{{{[^{UNKNOWN}[:space:]]+}}}}"),
            }
        }
        rlit_filecheck::check(check.as_bytes(), text, &Options::default()).is_ok()
    }

    /// Its longest word that is not the name of a value, in lower case.
    pub fn key_word(&self) -> Option<String> {
        let character = |token| match token {
            Token::Character(character) => character.to_ascii_lowercase(),
            _ => ' ',
        };
        let text = String::from_iter(self.tokens().into_iter().map(character));
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.%!#".contains(c));
        let words = words
            .filter(|word| !word.starts_with(['%', '!', '#']))
            .flat_map(|word| word.split('.'));
        let words = words.filter(|word| word.as_bytes().find_not_byteset("0123456789").is_some());
        words.max_by_key(|word| word.len()).map(str::to_owned)
    }
}

/// A line that has only what every match of `tokens` has.
fn sample(tokens: &[Token]) -> String {
    let edge = |token: Option<&Token>, anchor| match token {
        Some(Token::Regex(regex)) if *regex == anchor => "",
        _ => UNKNOWN,
    };
    let mut line = String::from(edge(tokens.first(), "^"));
    for token in tokens {
        match token {
            Token::Character(character) => line.push(*character),
            Token::Regex("^" | "$") => {}
            Token::Regex(_) => line += UNKNOWN,
            Token::Use => line.push('0'),
        }
    }
    line + edge(tokens.last(), "$")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn implies(ours: &str, theirs: &str) -> bool {
        let texts = [ours, theirs].map(Vec::from);
        let patterns = Pattern::all(&texts);
        patterns[0].implies(&patterns[1])
    }

    #[test]
    fn a_tighter_pattern_implies_a_looser_one_and_not_the_reverse() {
        for (tight, loose) in [
            ("v_mul v0, v1", "v_mul"),
            ("v_mul v0, v1", "v_mul v{{[0-9]+}}, v1"),
            ("v_mul v[0:1], v{{[0-9]+}}", "v_mul v[0:1], {{.*}}"),
            ("add [[A]], 1", "add {{v[0-9]+}}, 1"),
            ("add [[A]], 1", "add [[B:.*]], 1"),
            ("{{^}}f:", "f:"),
            ("ret{{$}}", "ret"),
        ] {
            assert!(implies(tight, loose), "{tight} should imply {loose}");
            assert!(!implies(loose, tight), "{loose} should not imply {tight}");
        }
    }

    #[test]
    fn names_of_variables_and_runs_of_blanks_make_no_difference() {
        let (a, b) = ("[[A:%.*]] =  add\t[[X]]", "[[B:%.*]] = add [[Y]]");
        assert!(implies(a, b) && implies(b, a));
    }
}
