//! Gives each variable a number, so that matching looks up no names.

use std::ops::Range;

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::Diagnostic;
use crate::number::Format;

#[derive(Debug)]
pub(crate) struct Variable<'a> {
    pub name: &'a str,
    /// Set once the name has been defined or used as a number.
    pub format: Option<Format>,
    /// Its value from the command line.
    pub initial: Option<Value<'a>>,
    /// The line that first mentioned it as a number, if that was a definition.
    pub(super) first_defined_on: Option<usize>,
    pub is_string: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Value<'a> {
    Text(&'a [u8]),
    Number(BigInt),
}

impl Value<'_> {
    pub fn number(&self) -> Option<&BigInt> {
        match self {
            Value::Number(number) => Some(number),
            Value::Text(_) => None,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Variables<'a> {
    pub all: Vec<Variable<'a>>,
    ids: FxHashMap<&'a str, usize>,
}

impl<'a> Variables<'a> {
    pub fn id(&mut self, name: &'a str) -> usize {
        *self.ids.entry(name).or_insert_with(|| {
            self.all.push(Variable {
                name,
                format: None,
                initial: None,
                first_defined_on: None,
                is_string: false,
            });
            self.all.len() - 1
        })
    }

    pub fn define_string(&mut self, name: &'a str, at: usize) -> Result<usize, Diagnostic> {
        let id = self.id(name);
        if self.all[id].format.is_some() {
            let message = format!("numeric variable with name '{name}' already exists");
            return Err(Diagnostic::new(at, message));
        }
        self.all[id].is_string = true;
        Ok(id)
    }
}

/// The name that `span` starts with, which may have a leading `$` or `@`.
pub(super) fn leading_name(text: &[u8], span: Range<usize>) -> Result<&str, Diagnostic> {
    let text = &text[span.clone()];
    let sigil = usize::from(matches!(text, [b'$' | b'@', ..]));
    let problem = match (text, text.get(sigil)) {
        (_, Some(b'a'..=b'z' | b'A'..=b'Z' | b'_')) => {
            let rest = text[sigil..].iter();
            let len = sigil
                + rest
                    .take_while(|&&b| b.is_ascii_alphanumeric() || b == b'_')
                    .count();
            return Ok(str::from_utf8(&text[..len]).expect("names are ASCII"));
        }
        (_, Some(_)) => return Err(Diagnostic::new(span.start, "invalid variable name")),
        (b"$", None) => "empty global variable name",
        (b"@", None) => "empty pseudo variable name",
        (_, None) => "empty variable name",
    };
    Err(Diagnostic::new(span.end, problem))
}
