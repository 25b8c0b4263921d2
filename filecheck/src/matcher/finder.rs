//! Searches for one check's pattern: substitutes its variables and stores its captures.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use bstr::ByteSlice;

use super::event::Note;
use crate::compile::{Check, CheckFile, Computed, Diagnostic, Part, Value};
use crate::haystack::Haystack;
use crate::number::Fault;
use crate::regex::{Halt, Look, Program, Searcher, Subject};
use crate::syntax::Kind;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Needle<'a> {
    Text(&'a [u8]),
    Program(Box<Program>),
}

pub(super) struct Finder<'a> {
    pub haystack: Haystack<'a>,
    /// The last pattern to be prepared, unless it needed no program.
    program: Program,
    file: &'a CheckFile<'a>,
    stop: &'a AtomicBool,
    searcher: Searcher,
    /// The variables that the program captures, each with its slot.
    captures: Vec<(usize, usize)>,
    values: Vec<Option<Value<'a>>>,
    /// The variables that have a value and no `$`.
    locals: Vec<usize>,
}

impl<'a> Finder<'a> {
    pub fn new(file: &'a CheckFile<'a>, input: &'a [u8], stop: &'a AtomicBool) -> Self {
        let mut finder = Self {
            haystack: Haystack::new(input, file.options.ignore_case),
            program: Program::default(),
            file,
            stop,
            searcher: Searcher::default(),
            captures: Vec::new(),
            values: vec![None; file.variables.len()],
            locals: Vec::new(),
        };
        for (id, variable) in file.variables.iter().enumerate() {
            finder.set(id, variable.initial.clone());
        }
        finder
    }

    fn set(&mut self, id: usize, value: Option<Value<'a>>) {
        let is_new = self.values[id].is_none() && value.is_some();
        if is_new && !self.file.variables[id].name.starts_with('$') {
            self.locals.push(id);
        }
        self.values[id] = value;
    }

    pub fn forget_locals(&mut self) {
        self.locals.drain(..).for_each(|id| self.values[id] = None);
    }

    /// Whether a match of `check` can change what it searches for next.
    pub fn feeds_itself(&self, check: &Check<'_>) -> bool {
        let parts = self.file.parts(check);
        parts.iter().any(Part::is_substitution)
            && parts.iter().any(|part| matches!(part, Part::Capture(_)))
    }

    /// The pattern of `check`, if the haystack can be searched for it as it stands.
    fn bare_text(&self, check: &Check<'_>) -> Option<&'a [u8]> {
        let is_bare = check.is_plain_text() && !self.file.options.ignore_case;
        is_bare.then(|| self.file.text(&check.pattern))
    }

    /// Some text that every match of the prepared `check` holds.
    pub fn required_text(&self, check: &Check<'_>) -> Option<&[u8]> {
        self.bare_text(check)
            .or_else(|| Some(self.program.longest_literal()?.1))
    }

    /// Equal for prepared checks that find the same matches.
    pub fn needle(&self, check: &Check<'_>) -> Needle<'a> {
        self.bare_text(check).map_or_else(
            || Needle::Program(self.program.clone().into()),
            Needle::Text,
        )
    }

    /// Builds the program for `check` from the variables as they are now.
    pub fn prepare(&mut self, check: &Check<'_>) -> Result<(), Vec<Diagnostic>> {
        let (file, options) = (self.file, self.file.options);
        self.captures.clear();
        if self.bare_text(check).is_some() {
            return Ok(());
        }
        let parts = file.parts(check);
        let numbered = |part: &Part| matches!(part, Part::Regex { regex, .. } if file.regexes[*regex].has_backrefs);
        self.program
            .reset(options.ignore_case, parts.iter().any(numbered));
        if check.kind == Kind::Empty {
            self.program.literal(b"\n");
            self.program.look(Look::LineEnd);
        } else if check.is_plain_text() {
            self.program.literal(file.text(&check.pattern));
        } else if options.covers_line(check.kind) {
            self.program.look(Look::LineStart);
            self.add_margin();
            self.add_parts(parts)?;
            self.add_margin();
            self.program.look(Look::LineEnd);
        } else {
            self.add_parts(parts)?;
        }
        Ok(())
    }

    fn add_margin(&mut self) {
        if !self.file.options.strict_whitespace {
            self.program.any_spaces();
        }
    }

    fn add_parts(&mut self, parts: &[Part]) -> Result<(), Vec<Diagnostic>> {
        let mut errors = Vec::new();
        let mut open = None;
        for part in parts {
            match *part {
                Part::Text(ref span) => self.program.literal(self.file.text(span)),
                Part::Regex { regex, grouped } => {
                    self.program.regex(&self.file.regexes[regex], grouped)
                }
                Part::Capture(variable) => {
                    let group = open.insert(self.program.open_capture());
                    self.captures.push((variable, group.slot));
                }
                Part::EndCapture => self.program.close(open.take().expect("captures pair up")),
                Part::Backref(group) => self.program.backref(group),
                Part::Use { variable, at } => match self.values[variable] {
                    Some(Value::Text(text)) => self.program.literal(text),
                    _ => errors.push(self.undefined(variable, at)),
                },
                Part::Number(ref computed) => match self.compute(computed) {
                    Ok(text) => self.program.literal(text.as_bytes()),
                    Err(faults) => {
                        errors.extend(faults.iter().map(|f| self.describe(*f, computed)))
                    }
                },
            }
        }
        if errors.is_empty() {
            Ok(())
        } else {
            Err(errors)
        }
    }

    fn compute(&self, computed: &Computed) -> Result<String, Vec<Fault>> {
        let value = computed
            .expression
            .evaluate(|id| self.values[id].as_ref()?.number())?;
        computed
            .format
            .write(&value)
            .ok_or_else(|| vec![Fault::Overflow])
    }

    fn undefined(&self, id: usize, at: usize) -> Diagnostic {
        Diagnostic::new(
            at,
            format!("undefined variable: {}", self.file.variables[id].name),
        )
    }

    fn describe(&self, fault: Fault, computed: &Computed) -> Diagnostic {
        match fault {
            Fault::Undefined(id, at) => self.undefined(id, at),
            Fault::Overflow => Diagnostic::new(
                computed.span.start,
                "unable to substitute variable or numeric expression: overflow error",
            ),
        }
    }

    /// Searches for `check`, which must be the one last prepared.
    pub fn find(
        &mut self,
        check: &Check<'_>,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, Halt> {
        if let Some(text) = self.bare_text(check) {
            return Ok(self
                .haystack
                .find(text, range)
                .map(|at| at..at + text.len()));
        }
        let subject = Subject {
            haystack: &self.haystack,
            range,
            stop: self.stop,
        };
        let Some(mut found) = self.searcher.find(&self.program, &subject)? else {
            return Ok(None);
        };
        for index in 0..self.captures.len() {
            let (id, slot) = self.captures[index];
            let text = &self.haystack.original()[self.searcher.captured(slot)];
            let variable = &self.file.variables[id];
            let value = match variable.format {
                Some(format) if !variable.is_string => format.read(text).map(Value::Number),
                _ => Some(Value::Text(text)),
            };
            self.set(id, value);
        }
        // The newline before an empty line belongs to the gap, as it does for CHECK-NEXT.
        found.start += usize::from(check.kind == Kind::Empty);
        Ok(Some(found))
    }

    /// A note for each substitution that has a value now.
    pub fn substitution_notes(&self, check: &Check<'_>) -> impl Iterator<Item = Note> {
        self.file.parts(check).iter().filter_map(|part| {
            let (name, value) = match part {
                Part::Use { variable, .. } => match self.values[*variable] {
                    Some(Value::Text(text)) => {
                        (self.file.variables[*variable].name.as_bytes(), quote(text))
                    }
                    _ => return None,
                },
                Part::Number(computed) => (
                    self.file.text(&computed.span),
                    quote(self.compute(computed).ok()?.as_bytes()),
                ),
                _ => return None,
            };
            let text = format!("with \"{}\" equal to {value}", escape(name));
            Some(Note { text, range: None })
        })
    }

    /// A note for each variable that the last match defined, in the order of the input.
    pub fn capture_notes(&self) -> impl Iterator<Item = Note> {
        let variables = &self.file.variables;
        // Of two definitions on one line, the later counts.
        let mut captures: Vec<_> = self.captures.iter().rev().copied().collect();
        captures.sort_by_key(|&(id, _)| (!variables[id].is_string, variables[id].name));
        captures.dedup_by_key(|&mut (id, _)| id);
        captures.sort_by_key(|&(_, slot)| self.searcher.captured(slot).start);
        captures.into_iter().map(|(id, slot)| Note {
            text: format!("captured var \"{}\"", variables[id].name),
            range: Some(self.searcher.captured(slot)),
        })
    }
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') && byte != b'"'
}

/// Backslashes alone don't call for escaping, which keeps Windows paths readable.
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
