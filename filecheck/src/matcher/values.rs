//! The current values of variables, and the text that they put into patterns.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::compile::{CheckFile, Computed, Diagnostic, Substitution, Value};
use crate::number::Fault;

pub(super) struct Values<'a> {
    file: &'a CheckFile<'a>,
    values: Vec<Option<Value<'a>>>,
    /// The variables that have a value and no `$`.
    locals: Vec<usize>,
}

impl<'a> Values<'a> {
    pub fn new(file: &'a CheckFile<'a>) -> Self {
        let values = vec![None; file.variables.len()];
        let mut this = Self {
            file,
            values,
            locals: Vec::new(),
        };
        for (id, variable) in file.variables.iter().enumerate() {
            this.set(id, variable.initial.clone());
        }
        this
    }

    fn set(&mut self, id: usize, value: Option<Value<'a>>) {
        let is_new = self.values[id].is_none() && value.is_some();
        if is_new && !self.file.variables[id].name.starts_with('$') {
            self.locals.push(id);
        }
        self.values[id] = value;
    }

    /// Gives a variable the text that its definition matched.
    pub fn capture(&mut self, id: usize, text: &'a [u8]) {
        let variable = &self.file.variables[id];
        let value = match variable.format {
            Some(format) if !variable.is_string => format.read(text).map(Value::Number),
            _ => Some(Value::Text(text)),
        };
        self.set(id, value);
    }

    pub fn forget_locals(&mut self) {
        self.locals.drain(..).for_each(|id| self.values[id] = None);
    }

    pub fn text_of(&self, substitution: &Substitution) -> Result<Cow<'a, [u8]>, Vec<Diagnostic>> {
        match *substitution {
            Substitution::Text { variable, at } => match self.values[variable] {
                Some(Value::Text(text)) => Ok(text.into()),
                _ => Err(vec![self.describe(Fault::Undefined(variable, at), at)]),
            },
            Substitution::Number(ref computed) => self.compute(computed).map_err(|faults| {
                let describe = |fault| self.describe(fault, computed.span.start);
                faults.into_iter().map(describe).collect()
            }),
        }
    }

    fn compute(&self, computed: &Computed) -> Result<Cow<'a, [u8]>, Vec<Fault>> {
        let Computed {
            expression, format, ..
        } = computed;
        let value = expression.evaluate(|id| self.values[id].as_ref()?.number())?;
        let text = format.write(&value).ok_or_else(|| vec![Fault::Overflow])?;
        Ok(text.into_bytes().into())
    }

    fn describe(&self, fault: Fault, block: usize) -> Diagnostic {
        let message = fault.message(|id| self.file.variables[id].name);
        match fault {
            Fault::Undefined(_, at) => Diagnostic::new(at, message),
            Fault::Overflow => {
                let context = "unable to substitute variable or numeric expression";
                Diagnostic::new(block, format!("{context}: {message}"))
            }
        }
    }

    /// Says what `substitution` stands for now, if anything.
    pub fn explain(&self, substitution: &Substitution) -> Option<String> {
        let written = match substitution {
            Substitution::Text { variable, .. } => self.file.variables[*variable].name.as_bytes(),
            Substitution::Number(computed) => self.file.text(&computed.span),
        };
        let value = quote(&self.text_of(substitution).ok()?);
        Some(format!("with \"{}\" equal to {value}", escape(written)))
    }
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') && byte != b'"'
}

/// Quotes a value for a note, escaped if necessary. Backslashes alone don't need escaping, which
/// keeps Windows paths readable.
fn quote(value: &[u8]) -> String {
    if value.iter().copied().all(is_printable) {
        format!("\"{}\"", value.as_bstr())
    } else {
        format!("\"{}\" (escaped value)", escape(value))
    }
}

fn escape(text: &[u8]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for &byte in text {
        match byte {
            b'\\' | b'\t' | b'\n' | b'"' => escaped.extend(byte.escape_ascii().map(char::from)),
            _ if is_printable(byte) => escaped.push(char::from(byte)),
            _ => escaped += &format!("\\{byte:03o}"),
        }
    }
    escaped
}
