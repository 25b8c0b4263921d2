//! Searches for one check's pattern: substitutes its variables and stores its captures.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::event::Note;
use super::values::Values;
use crate::compile::{Check, CheckFile, Diagnostic, Part};
use crate::haystack::Haystack;
use crate::regex::{Halt, Look, Program, Searcher, Subject};
use crate::syntax::Kind;

/// What a prepared check searches for.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Needle<'a> {
    Text(&'a [u8]),
    Program(Box<Program>),
}

pub(super) struct Finder<'a> {
    pub haystack: Haystack<'a>,
    pub values: Values<'a>,
    /// The last pattern to be prepared, unless it needed no program.
    program: Program,
    file: &'a CheckFile<'a>,
    stop: &'a AtomicBool,
    searcher: Searcher,
    /// The variables that the program captures, each with its slot.
    captures: Vec<(usize, usize)>,
}

impl<'a> Finder<'a> {
    pub fn new(file: &'a CheckFile<'a>, input: &'a [u8], stop: &'a AtomicBool) -> Self {
        Self {
            haystack: Haystack::new(input, file.options.ignore_case),
            values: Values::new(file),
            program: Program::default(),
            file,
            stop,
            searcher: Searcher::default(),
            captures: Vec::new(),
        }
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

    /// What the prepared `check` searches for. Checks with equal needles find the same matches.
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
        let numbered_groups = parts.iter().any(|part| match part {
            Part::Regex { regex, .. } => file.regexes[*regex].has_backrefs,
            _ => false,
        });
        self.program.reset(options.ignore_case, numbered_groups);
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
                Part::Substitution(ref substitution) => match self.values.text_of(substitution) {
                    Ok(text) => self.program.literal(&text),
                    Err(more) => errors.extend(more),
                },
            }
        }
        if errors.is_empty() {
            Ok(())
        } else {
            Err(errors)
        }
    }

    /// Searches for `check`, which must be the one last prepared.
    pub fn find(
        &mut self,
        check: &Check<'_>,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, Halt> {
        if let Some(text) = self.bare_text(check) {
            let start = self.haystack.find(text, range);
            return Ok(start.map(|start| start..start + text.len()));
        }
        let subject = Subject {
            haystack: &self.haystack,
            range,
            stop: self.stop,
        };
        let Some(mut found) = self.searcher.find(&self.program, &subject)? else {
            return Ok(None);
        };
        for &(id, slot) in &self.captures {
            let text = &self.haystack.original()[self.searcher.captured(slot)];
            self.values.capture(id, text);
        }
        // The newline before an empty line belongs to the gap, as it does for CHECK-NEXT.
        found.start += usize::from(check.kind == Kind::Empty);
        Ok(Some(found))
    }

    /// A note for each substitution that has a value now.
    pub fn substitution_notes(&self, check: &Check<'_>) -> impl Iterator<Item = Note> {
        let texts = self
            .file
            .substitutions(check)
            .filter_map(|s| self.values.explain(s));
        texts.map(|text| Note { text, range: None })
    }

    /// A note that names the variables which the last search tried to define, if there are any.
    pub fn attempt_note(&self) -> Option<Note> {
        let variables = self
            .captures
            .iter()
            .map(|&(id, _)| &self.file.variables[id]);
        let names: BTreeSet<_> = variables.map(|v| (!v.is_string, v.name)).collect();
        let names: Vec<String> = names
            .iter()
            .map(|(_, name)| format!("\"{name}\""))
            .collect();
        let text = format!(
            "pattern attempts to capture variables: {}",
            names.join(", ")
        );
        (!names.is_empty()).then_some(Note { text, range: None })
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
