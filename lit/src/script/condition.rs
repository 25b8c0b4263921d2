//! Boolean expressions over features, such as `linux && !target={{arm.*}}`.

use std::collections::BTreeSet;

use super::{MAX_NESTING, python};

/// Evaluates `expression`. The names in `features`, and `true`, are true; all others are false.
pub fn evaluate(expression: &str, features: &BTreeSet<String>) -> Result<bool, String> {
    evaluate_with(expression, &|name| is_available(name, features))
}

pub(super) fn check_syntax(expression: &str) -> Result<(), String> {
    evaluate_with(expression, &|_| Ok(false)).map(drop)
}

/// The operands of `expression`, as they are written, up to the first text that is no token.
pub fn feature_names(mut expression: &str) -> impl Iterator<Item = &str> {
    let tokens = std::iter::from_fn(move || take_token(&mut expression).ok()?);
    tokens.filter(|token| !OPERATORS.contains(token))
}

type Lookup<'a> = &'a dyn Fn(&str) -> Result<bool, String>;

fn evaluate_with(expression: &str, lookup: Lookup) -> Result<bool, String> {
    let mut parser = Parser {
        rest: expression,
        token: None,
        lookup,
    };
    (parser.whole())
        .map_err(|cause| format!("{cause}\nin expression: {}", python::repr(expression)))
}

fn is_available(name: &str, features: &BTreeSet<String>) -> Result<bool, String> {
    if !name.contains("{{") {
        return Ok(name == "true" || features.contains(name));
    }
    let (mut pattern, mut rest) = (String::new(), name);
    while let Some(start) = rest.find("{{") {
        let end = start + regex_length(&rest[start..]).expect("the lexer closed each regex");
        let regex = &rest[start + 2..end - 2];
        pattern += &format!("{}(?:{regex})", regex::escape(&rest[..start]));
        rest = &rest[end..];
    }
    let regex = python::regex(&format!(r"\A{pattern}{}\Z", regex::escape(rest)))?;
    let mut all = features.iter().map(String::as_str).chain(["true"]);
    Ok(all.any(|feature| regex.is_match(feature).unwrap_or(false)))
}

const OPERATORS: [&str; 5] = ["(", ")", "&&", "||", "!"];

fn take_token<'a>(rest: &mut &'a str) -> Result<Option<&'a str>, String> {
    let text = rest.trim_start();
    if text.is_empty() {
        return Ok(None);
    }
    let operator = OPERATORS.iter().find(|&op| text.starts_with(op));
    let length = operator.map_or_else(|| operand_length(text), |op| op.len());
    if length == 0 {
        return Err(format!("couldn't parse text: {}", python::repr(text)));
    }
    *rest = &text[length..];
    Ok(Some(&text[..length]))
}

fn operand_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
        match regex_length(rest) {
            Some(length) => rest = &rest[length..],
            None => return text.len() - rest.len(),
        }
    }
}

/// The length of the `{{regex}}` that `text` starts with. The regex is never empty.
fn regex_length(text: &str) -> Option<usize> {
    let mut inside = text.strip_prefix("{{")?.chars();
    inside.next()?;
    let (_, after) = inside.as_str().split_once("}}")?;
    Some(text.len() - after.len())
}

/// A parser that evaluates as it goes. It never short-circuits, so an error is found whatever the
/// features are.
struct Parser<'a> {
    rest: &'a str,
    token: Option<&'a str>,
    lookup: Lookup<'a>,
}

impl Parser<'_> {
    fn whole(&mut self) -> Result<bool, String> {
        self.advance()?;
        let value = self.any(0)?;
        match self.token {
            None => Ok(value),
            Some(_) => Err(self.expected("<end of expression>")),
        }
    }

    fn any(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.all(depth)?;
        while self.accept("||")? {
            value |= self.all(depth)?;
        }
        Ok(value)
    }

    fn all(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.operand(depth)?;
        while self.accept("&&")? {
            value &= self.operand(depth)?;
        }
        Ok(value)
    }

    fn operand(&mut self, depth: usize) -> Result<bool, String> {
        if depth > MAX_NESTING {
            return Err(format!("nested more than {MAX_NESTING} deep"));
        }
        if self.accept("!")? {
            return Ok(!self.operand(depth + 1)?);
        }
        if self.accept("(")? {
            let value = self.any(depth + 1)?;
            return if self.accept(")")? {
                Ok(value)
            } else {
                Err(self.expected("')'"))
            };
        }
        let name = self.token.filter(|token| !OPERATORS.contains(token));
        let name = name.ok_or_else(|| self.expected("'!', '(', '{{', or identifier"))?;
        self.advance()?;
        (self.lookup)(name)
    }

    fn accept(&mut self, operator: &str) -> Result<bool, String> {
        let is_next = self.token == Some(operator);
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    fn advance(&mut self) -> Result<(), String> {
        self.token = take_token(&mut self.rest)?;
        Ok(())
    }

    fn expected(&self, what: &str) -> String {
        let have = self
            .token
            .map_or("<end of expression>".to_owned(), python::repr);
        format!("expected: {what}\nhave: {have}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(expression: &str) -> Result<bool, String> {
        evaluate(
            expression,
            &["a", "c++17", "target=x86_64-linux"]
                .map(String::from)
                .into(),
        )
    }

    #[test]
    fn operators_and_regexes() {
        for holds in [
            "true",
            "a || b && b",
            "!(a && b)",
            "c++17",
            "target={{x86|arm}}_64{{.*}}",
        ] {
            assert_eq!(value(holds), Ok(true), "{holds}");
        }
        for fails in ["b", "(a || b) && b", "!!b", "target={{x86}}", "c+{{17}}"] {
            assert_eq!(value(fails), Ok(false), "{fails}");
        }
    }

    #[test]
    fn faults_are_named_even_where_the_value_is_known() {
        for (expression, start) in [
            ("a || b#", "couldn't parse text: '#'"),
            ("(a", "expected: ')'\nhave: <end of expression>"),
            ("a || {{(}}", "invalid regular expression"),
            (&"(".repeat(100_000), "nested more than 100 deep"),
        ] {
            assert!(value(expression).unwrap_err().starts_with(start), "{start}");
        }
    }
}
