//! Finds the keywords in a test file and joins their continuation lines.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{Error, condition};
use crate::shell::literal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    XFail,
    AllowRetries,
    End,
}

/// In the order of [`Keyword`].
const KEYWORDS: [(Keyword, &str); 8] = [
    (Keyword::Run, "RUN:"),
    (Keyword::Define, "DEFINE:"),
    (Keyword::Redefine, "REDEFINE:"),
    (Keyword::Requires, "REQUIRES:"),
    (Keyword::Unsupported, "UNSUPPORTED:"),
    (Keyword::XFail, "XFAIL:"),
    (Keyword::AllowRetries, "ALLOW_RETRIES:"),
    (Keyword::End, "END."),
];

static KEYWORD_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(KEYWORDS.map(|(_, spelling)| spelling))
        .expect("a few short keywords")
});

impl Keyword {
    /// Whether it takes a list of feature expressions.
    pub fn is_condition(self) -> bool {
        matches!(self, Self::Requires | Self::Unsupported | Self::XFail)
    }

    fn is_step(self) -> bool {
        matches!(self, Self::Run | Self::Define | Self::Redefine)
    }
}

impl fmt::Display for Keyword {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(KEYWORDS[*self as usize].1)
    }
}

/// A keyword and its text, with continuation lines.
#[derive(Clone, Debug)]
pub struct Directive {
    pub keyword: Keyword,
    /// The numbers of its first and last lines, from 1.
    pub line: usize,
    pub last_line: usize,
    /// For each of its lines, the file's bytes from after the keyword to before the line end.
    pub spans: Vec<Range<usize>>,
    /// The lines joined and `%(line)` replaced, but no other substitution made.
    pub text: String,
}

/// The directives of a test file, in order, up to `END.`.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub directives: Vec<Directive>,
    /// The number after `ALLOW_RETRIES:`.
    pub retries: Option<u32>,
}

impl Script {
    /// Parses the directives of a test file. A file with no RUN line is not an error here.
    pub fn parse(source: &[u8]) -> Result<Self, Error> {
        let mut script = Self::default();
        for (keyword, line, span) in keyword_lines(source) {
            let text = literal::from_source(&source[span.clone()]);
            match keyword {
                Keyword::End if text.trim().is_empty() => break,
                Keyword::End => {}
                _ => script
                    .add(keyword, line, span, &text)
                    .map_err(|cause| Error::in_directive(keyword, line, &cause))?,
            }
        }
        script.check_complete()?;
        Ok(script)
    }

    /// The directives with `keyword`.
    pub fn all(&self, keyword: Keyword) -> impl Iterator<Item = &Directive> {
        self.directives.iter().filter(move |d| d.keyword == keyword)
    }

    /// The features that `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:` name.
    pub fn used_features(&self) -> BTreeSet<&str> {
        let lists = self.directives.iter().filter(|d| d.keyword.is_condition());
        let expressions = lists.flat_map(Directive::expressions);
        expressions.flat_map(condition::feature_names).collect()
    }

    fn add(
        &mut self,
        keyword: Keyword,
        line: usize,
        span: Range<usize>,
        text: &str,
    ) -> Result<(), String> {
        let text = match keyword.is_step() {
            true => with_line_numbers(text, line),
            false => Cow::Borrowed(text),
        };
        // RUN, DEFINE and REDEFINE continue only in the next directive of those three kinds. A
        // feature list continues in the next one with its keyword.
        let is_related =
            |d: &Directive| d.keyword == keyword || (d.keyword.is_step() && keyword.is_step());
        let previous = self.directives.iter_mut().rev().find(|d| is_related(d));
        let directive = match previous.filter(|d| d.keyword == keyword && d.is_open()) {
            Some(open) => {
                open.continue_with(&text)?;
                open.last_line = line;
                open.spans.push(span);
                open
            }
            None => self.directives.push_mut(Directive {
                keyword,
                line,
                last_line: line,
                spans: vec![span],
                text: text.trim_end().to_owned(),
            }),
        };
        match keyword {
            Keyword::AllowRetries => {
                let error =
                    |_| format!("INTEGER parser requires the input to be an integer (got {text})");
                self.retries = Some(text.trim().parse().map_err(error)?);
                Ok(())
            }
            Keyword::Run => Ok(()),
            _ if directive.is_open() => Ok(()),
            Keyword::Define | Keyword::Redefine => directive.definition().map(drop),
            _ => (directive.expressions().filter(|&e| e != "*"))
                .try_for_each(condition::check_syntax),
        }
    }

    fn check_complete(&self) -> Result<(), Error> {
        let (directive, message) = if let Some(open) = self.directives.iter().find(|d| d.is_open())
        {
            let (keyword, location) = (open.keyword, open.location());
            let what = if keyword.is_step() {
                "directive"
            } else {
                "lines"
            };
            (
                open,
                format!("Test has unterminated '{keyword}' {what} (with '\\') {location}"),
            )
        } else if let Some(second) = self.all(Keyword::AllowRetries).nth(1) {
            (
                second,
                "Test has more than one ALLOW_RETRIES lines".to_owned(),
            )
        } else {
            return Ok(());
        };
        let line = directive.line;
        Err(Error { line, message })
    }
}

impl Directive {
    /// The comma-separated items of `REQUIRES:`, `UNSUPPORTED:` or `XFAIL:`.
    pub fn expressions(&self) -> impl Iterator<Item = &str> {
        self.text
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
    }

    /// The name and value of `DEFINE:` or `REDEFINE:`.
    pub fn definition(&self) -> Result<(&str, &str), String> {
        let parts = self.text.split_once('=');
        let (name, value) = parts.ok_or("Substitution's definition does not contain '='")?;
        let name = name.trim();
        let inner = name
            .strip_prefix("%{")
            .and_then(|rest| rest.strip_suffix('}'));
        let is_well_formed = inner.is_some_and(|inner| {
            inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && inner
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        });
        if !is_well_formed {
            return Err(format!(
                "Substitution name '{name}' is malformed as it must start with '%{{', it must end \
                 with '}}', and the rest must start with a letter or underscore and contain only \
                 alphanumeric characters, hyphens, underscores, and colons"
            ));
        }
        Ok((name, value.trim()))
    }

    pub(super) fn location(&self) -> String {
        match (self.line, self.last_line) {
            (first, last) if first == last => format!("at line {first}"),
            (first, last) => format!("from line {first} to {last}"),
        }
    }

    fn is_open(&self) -> bool {
        self.text.ends_with('\\')
    }

    fn continue_with(&mut self, text: &str) -> Result<(), String> {
        self.text.pop();
        match self.keyword {
            Keyword::Run => self.text.push_str(text.trim_end()),
            Keyword::Define | Keyword::Redefine => {
                if text.trim().is_empty() {
                    return Err("Substitution's continuation is empty".to_owned());
                }
                self.text.truncate(self.text.trim_end().len());
                self.text.extend([" ", text.trim()]);
            }
            _ => self.text.push_str(text.trim()),
        }
        Ok(())
    }
}

/// The first keyword of each line, the line's number, and the span of what follows the keyword.
fn keyword_lines(source: &[u8]) -> impl Iterator<Item = (Keyword, usize, Range<usize>)> {
    let has_line_feeds = source.trim_ascii_end().contains(&b'\n');
    let line_end = if has_line_feeds { b'\n' } else { b'\r' };
    let (mut position, mut line) = (0, 1);
    std::iter::from_fn(move || {
        let found = KEYWORD_FINDER.find(&source[position..])?;
        let start = position + found.end();
        line += memchr::memchr_iter(line_end, &source[position..start]).count();
        let length = memchr::memchr2(b'\n', b'\r', &source[start..]);
        position = length.map_or(source.len(), |length| start + length);
        Some((
            KEYWORDS[found.pattern().as_usize()].0,
            line,
            start..position,
        ))
    })
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, line: usize) -> Cow<'_, str> {
    const OPENING: &str = "%(line";
    let Some((before, rest)) = text.split_once(OPENING) else {
        return Cow::Borrowed(text);
    };
    let mut result = before.to_owned();
    for piece in rest.split(OPENING) {
        let closed = piece.split_once(')');
        match closed.and_then(|(offset, after)| Some((line_offset(offset)?, after))) {
            Some((offset, after)) => result.extend([&(line as i64 + offset).to_string(), after]),
            None => result.extend([OPENING, piece]),
        }
    }
    Cow::Owned(result)
}

fn line_offset(text: &str) -> Option<i64> {
    if text.is_empty() {
        return Some(0);
    }
    let (sign, digits) = text.trim_start().split_at_checked(1)?;
    let size = i64::from(digits.trim_start().parse::<u32>().ok()?);
    match sign {
        "+" => Some(size),
        "-" => Some(-size),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(source: &str) -> Vec<(usize, String)> {
        let script = Script::parse(source.as_bytes()).unwrap();
        script
            .all(Keyword::Run)
            .map(|run| (run.line, run.text.clone()))
            .collect()
    }

    #[test]
    fn every_kind_of_line_end_gives_the_same_lines() {
        let source = "\u{feff}; RUN: a \\ \n; RUN: b\ntext\n; RUN: c %(line) %(line - 1) %(lines)";
        for line_end in ["\n", "\r\n", "\r"] {
            assert_eq!(
                runs(&source.replace('\n', line_end)),
                [(1, " a  b".into()), (4, " c 4 3 %(lines)".into())]
            );
        }
    }

    #[test]
    fn spans_hold_the_text_after_each_keyword() {
        let source = b"; RUN: a \\\r\n; RUN: b\r\n";
        let script = Script::parse(source).unwrap();
        assert_eq!(script.directives[0].spans, [6..10, 18..20]);
    }

    #[test]
    fn only_a_bare_end_stops_the_scan() {
        let source = "RUN: a\nEND. RUN: hidden\nRUN: b\nEND.\nRUN: c";
        assert_eq!(runs(source), [(1, " a".into()), (3, " b".into())]);
    }

    #[test]
    fn lists_continue_across_other_directives() {
        let script = Script::parse(b"XFAIL: *, a && \\\nRUN: x\nXFAIL: !b{{.*}}").unwrap();
        assert!(
            script.directives[0]
                .expressions()
                .eq(["*", "a && !b{{.*}}"])
        );
        assert!(script.used_features().into_iter().eq(["a", "b{{.*}}"]));
    }

    #[test]
    fn faults_name_their_line() {
        for (source, line, start) in [
            (
                "\nRUN: a \\\nDEFINE: %{a} = b",
                2,
                "Test has unterminated 'RUN:'",
            ),
            ("\n\nREQUIRES: a b", 3, "expected: <end of expression>"),
            ("DEFINE: %a = b", 1, "Substitution name '%a' is malformed"),
            ("ALLOW_RETRIES: x", 1, "INTEGER parser requires"),
            (
                "ALLOW_RETRIES: 1\nALLOW_RETRIES: 1",
                2,
                "Test has more than one",
            ),
        ] {
            let error = Script::parse(source.as_bytes()).unwrap_err();
            assert_eq!(error.line, line);
            assert!(error.message.starts_with(start), "{error}");
        }
    }
}
