//! Reads a command line as lit's internal shell does.
//!
//! That shell is small: no variables, no subshells, no comments. Its departures from POSIX are
//! kept, since tests were written against them: a backslash at the start of a word is an ordinary
//! character, and in double quotes it escapes little.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::literal;
use super::syntax::{Command, CommandList, Pipeline, Redirect, Runs, Word};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error("a command is missing before '{0}'")]
    MissingCommandBefore(&'static str),
    #[error("a command is missing after '{0}'")]
    MissingCommandAfter(&'static str),
    #[error("a file name is missing after '{0}'")]
    MissingTarget(&'static str),
    #[error("a {0} is never closed")]
    UnclosedQuote(char),
    #[error("nothing follows the last backslash")]
    EscapeAtEnd,
    #[error("the internal shell has no {0}")]
    Unsupported(&'static str),
}

/// Longest first, so that the first to match is the right one.
const OPERATORS: [&str; 12] = [
    "||", "&&", "&>", ">&", ">>", "<&", "<<", "|", "&", ";", ">", "<",
];

/// Parses `line`, in which substitutions have been made.
pub fn parse(line: &str) -> Result<CommandList, SyntaxError> {
    let mut lexer = Lexer { rest: line };
    let mut list = CommandList::default();
    let mut before = None;
    while let Some((command, after)) = lexer.command()? {
        match (before, list.pipelines.last_mut()) {
            (Some("|"), Some(pipeline)) => pipeline.commands.push(command),
            _ => list.pipelines.push(Pipeline {
                runs: match before {
                    Some("&&") => Runs::OnSuccess,
                    Some("||") => Runs::OnFailure,
                    _ => Runs::Always,
                },
                commands: vec![command],
            }),
        }
        before = after;
    }
    before.map_or(Ok(list), |op| Err(SyntaxError::MissingCommandAfter(op)))
}

enum Token {
    Word(Word),
    /// An operator that ends a command.
    Separator(&'static str),
    Redirect(Option<u32>, &'static str),
}

struct Lexer<'a> {
    rest: &'a str,
}

impl Lexer<'_> {
    /// The next command and the operator that ends it.
    fn command(&mut self) -> Result<Option<(Command, Option<&'static str>)>, SyntaxError> {
        let mut command = match self.token()? {
            None => return Ok(None),
            Some(Token::Word(word)) => Command {
                words: vec![word],
                redirects: Vec::new(),
            },
            Some(Token::Separator(operator) | Token::Redirect(_, operator)) => {
                return Err(SyntaxError::MissingCommandBefore(operator));
            }
        };
        while let Some(token) = self.token()? {
            match token {
                Token::Word(word) => command.words.push(word),
                Token::Separator(operator) => return Ok(Some((command, Some(operator)))),
                Token::Redirect(descriptor, operator) => {
                    let Some(Token::Word(target)) = self.token()? else {
                        return Err(SyntaxError::MissingTarget(operator));
                    };
                    command.redirects.push(Redirect {
                        descriptor,
                        operator,
                        target,
                    });
                }
            }
        }
        Ok(Some((command, None)))
    }

    fn token(&mut self) -> Result<Option<Token>, SyntaxError> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() {
            return Ok(None);
        }
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (number, after_number) = self.rest.split_at(digits);
        let descriptor = number.parse().ok();
        let descriptor = descriptor.filter(|_| after_number.starts_with(['<', '>']));
        if descriptor.is_some() {
            self.rest = after_number;
        }
        let Some(operator) = OPERATORS.into_iter().find(|op| self.rest.starts_with(op)) else {
            return Ok(Some(Token::Word(self.word()?)));
        };
        self.rest = &self.rest[operator.len()..];
        match operator {
            "&" => Err(SyntaxError::Unsupported("background jobs ('&')")),
            "<<" => Err(SyntaxError::Unsupported("here-documents ('<<')")),
            "|" | "||" | "&&" | ";" => Ok(Some(Token::Separator(operator))),
            _ => Ok(Some(Token::Redirect(descriptor, operator))),
        }
    }

    fn word(&mut self) -> Result<Word, SyntaxError> {
        // What was quoted is protected, so the wildcards left in `text` are the live ones.
        let mut text = String::from_iter(self.take_if(|c| c == '\\'));
        loop {
            let is_special = |c: char| matches!(c, '\'' | '"' | '\\') || ends_word(c);
            let plain = self.rest.find(is_special).unwrap_or(self.rest.len());
            text.push_str(&self.rest[..plain]);
            self.rest = &self.rest[plain..];
            match self.take_if(|c| !ends_word(c)) {
                None => return Ok(finish_word(text)),
                Some('\\') => push_quoted(&mut text, self.take(SyntaxError::EscapeAtEnd)?),
                Some(quote) => self.quoted(quote, &mut text)?,
            }
        }
    }

    fn quoted(&mut self, quote: char, text: &mut String) -> Result<(), SyntaxError> {
        loop {
            let c = self.take(SyntaxError::UnclosedQuote(quote))?;
            if c == quote {
                return Ok(());
            }
            let is_escape = c == '\\' && quote == '"';
            let escaped = self.take_if(|next| is_escape && matches!(next, '"' | '\\' | '$'));
            push_quoted(text, escaped.unwrap_or(c));
        }
    }

    fn take(&mut self, at_end: SyntaxError) -> Result<char, SyntaxError> {
        self.take_if(|_| true).ok_or(at_end)
    }

    fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let c = self.rest.chars().next().filter(|&c| wanted(c))?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }
}

fn ends_word(c: char) -> bool {
    matches!(c, '|' | '&' | ';' | '<' | '>') || c.is_whitespace()
}

fn push_quoted(text: &mut String, c: char) {
    match c {
        '*' | '?' | '[' | ']' => text.push_str(&literal::protect(&[c as u8])),
        _ => text.push(c),
    }
}

fn finish_word(text: String) -> Word {
    let bytes = literal::restore(&text).into_owned();
    Word {
        text: OsString::from_vec(bytes),
        glob: text.contains(['*', '?']).then_some(text),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        let list = parse(line).unwrap();
        let words = list.commands().flat_map(|command| &command.words);
        words.map(|word| word.text.clone()).collect()
    }

    #[test]
    fn quotes_and_escapes_follow_lit() {
        assert_eq!(
            words(r#"a 'b c'd "e\"\\\$\n" '\' """#),
            ["a", "b cd", r#"e"\$\n"#, "\\", ""]
        );
        assert_eq!(words(r"a\ b \c \"), ["a b", r"\c", "\\"]);
    }

    #[test]
    fn operators_need_no_spaces() {
        let list = parse("a|b 2>&1 c2>d&&e;f||g").unwrap();
        let shape: Vec<_> = list
            .pipelines
            .iter()
            .map(|p| (p.runs, p.commands.len()))
            .collect();
        use Runs::*;
        assert_eq!(
            shape,
            [(Always, 2), (OnSuccess, 1), (Always, 1), (OnFailure, 1)]
        );
        let redirects = list.pipelines[0].commands[1].redirects.iter();
        let redirects: Vec<_> = redirects.map(|r| (r.descriptor, r.operator)).collect();
        assert_eq!(redirects, [(Some(2), ">&"), (None, ">")]);
    }

    #[test]
    fn only_wildcards_outside_quotes_make_a_glob() {
        let list = parse(r"a* 'b*' c\? 'd*'?").unwrap();
        let globs = list.pipelines[0].commands[0]
            .words
            .iter()
            .map(|w| w.glob.is_some());
        assert!(globs.eq([true, false, false, true]));
    }

    #[test]
    fn errors_name_their_cause() {
        for (line, message) in [
            ("a &&", "a command is missing after '&&'"),
            ("a | | b", "a command is missing before '|'"),
            ("a > | b", "a file name is missing after '>'"),
            ("a 'b | c", "a ' is never closed"),
            (r"a b\", "nothing follows the last backslash"),
            ("a & b", "the internal shell has no background jobs ('&')"),
            ("a <<E", "the internal shell has no here-documents ('<<')"),
        ] {
            assert_eq!(parse(line).unwrap_err().to_string(), message);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_protected_path_is_one_word_in_any_quotes(
            path in prop::collection::vec(any::<u8>(), 1..30),
            quote in "['\"]?",
        ) {
            let line = format!("{quote}{}{quote}", literal::protect(&path));
            let word = Word { text: OsString::from_vec(path), glob: None };
            prop_assert_eq!(&parse(&line).unwrap().pipelines[0].commands[0].words, &[word]);
        }

        #[test]
        fn no_line_panics(line in "[a2é '\"\\\\|&;<>*]{0,12}") {
            let _ = parse(&line);
        }
    }
}
