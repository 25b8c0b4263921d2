//! Prints what the matcher found, in LLVM's format, which editors and other tests parse.

mod annotation;
mod dump;
mod legend;
mod paint;
mod snippet;
mod source;

use std::io::{self, Write};
use std::ops::Range;

pub(crate) use dump::Dumper;
pub(crate) use paint::Painter;
pub(crate) use source::Source;

use crate::compile::{Check, Diagnostic, Rejection, Script};
use crate::matcher::{self, Event, Outcome, line_breaks};
use crate::release::Release;
use crate::syntax::Kind;
use snippet::Severity::{self, Error, Note, Remark};

/// The texts that messages point into.
pub(crate) struct Sources<'a> {
    pub script: &'a Script,
    pub check_file: Source<'a>,
    pub input: Source<'a>,
    /// Where messages about the end of the input point in the check file.
    pub end: usize,
    /// The release of LLVM whose messages to imitate.
    pub release: Release,
}

impl<'a> Sources<'a> {
    /// Creates the sources with an empty input, which is read only once the check file has
    /// compiled.
    pub fn new(script: &'a Script, name: &'a str) -> Self {
        Self {
            script,
            check_file: Source::new(name, &script.text[..script.file_end]),
            input: Source::new("", b""),
            end: 0,
            release: Release::Later,
        }
    }

    /// The line of the check file that a script offset is on, unless it is on the command line.
    pub fn check_line(&self, offset: usize) -> Option<usize> {
        (offset <= self.script.file_end).then(|| self.check_file.line_of(offset))
    }

    fn offset_of(&self, event: &Event<'_>) -> usize {
        event.check.map_or(self.end, |check| check.pattern.start)
    }

    fn notes_of<'e>(
        &self,
        event: &'e Event<'_>,
    ) -> impl Iterator<Item = &'e matcher::Note> + use<'e> {
        let attempted = event
            .attempted
            .as_ref()
            .filter(|_| self.release == Release::Later);
        event.notes.iter().chain(attempted)
    }

    /// The first message about `event`, without its location.
    pub fn headline(&self, event: &Event<'_>) -> String {
        match (&event.outcome, event.check) {
            (Outcome::Invalid(errors), _) => errors[0].message.clone(),
            (&Outcome::WrongLine { previous }, Some(check)) => {
                let gap = &self.input.text[previous..event.range.start];
                let problem = match (check.kind, line_breaks(gap).next()) {
                    (Kind::Same, _) => "is not on the same line as the previous match",
                    (_, None) => "is on the same line as previous match",
                    (_, Some(_)) => "is not on the line after the previous match",
                };
                format!("{}: {problem}", check.name_without_modifiers())
            }
            _ => search_result(event),
        }
    }
}

fn search_result(event: &Event<'_>) -> String {
    let name = event.check.map_or("implicit EOF".into(), Check::name);
    let result = match event.outcome {
        Outcome::Missing => "expected string not found",
        Outcome::Absent => "excluded string not found",
        Outcome::Excluded => "excluded string found",
        _ => "expected string found",
    };
    match event.check.map_or(1, Check::count) {
        1 => format!("{name}: {result} in input"),
        count => format!("{name}: {result} in input ({} out of {count})", event.nth),
    }
}

pub(crate) struct Reporter<'a, 'w> {
    pub sources: &'a Sources<'a>,
    pub out: &'a mut Painter<'w>,
}

impl Reporter<'_, '_> {
    pub fn rejection(&mut self, rejection: &Rejection) -> io::Result<()> {
        for diagnostic in &rejection.diagnostics {
            self.diagnostic(diagnostic)?;
            if rejection.spaced && diagnostic.at.is_some() {
                writeln!(self.out)?;
            }
        }
        Ok(())
    }

    /// Prints failures, and also the other events if `remarks`.
    pub fn events(&mut self, events: &[Event<'_>], remarks: bool) -> io::Result<()> {
        let mut shown = events
            .iter()
            .filter(|event| remarks || event.outcome.is_failure());
        shown.try_for_each(|event| self.event(event, remarks))
    }

    fn event(&mut self, event: &Event<'_>, remarks: bool) -> io::Result<()> {
        match &event.outcome {
            Outcome::Found => self.found(event, Remark),
            Outcome::Excluded => self.found(event, Error),
            Outcome::Absent => self.not_found(event, Remark),
            Outcome::Missing => self.not_found(event, Error),
            Outcome::Discarded(earlier) => {
                self.found(event, Remark)?;
                self.note(
                    earlier.clone(),
                    "match discarded, overlaps earlier DAG match here",
                )
            }
            Outcome::WrongLine { previous } => {
                if remarks {
                    self.found(event, Remark)?;
                }
                self.wrong_line(event, *previous)
            }
            Outcome::Invalid(errors) => {
                errors.iter().try_for_each(|error| self.diagnostic(error))?;
                self.notes(event)
            }
        }
    }

    fn found(&mut self, event: &Event<'_>, severity: Severity) -> io::Result<()> {
        self.in_script(
            self.sources.offset_of(event),
            severity,
            &search_result(event),
        )?;
        self.note(event.range.clone(), "found here")?;
        self.notes(event)
    }

    fn not_found(&mut self, event: &Event<'_>, severity: Severity) -> io::Result<()> {
        self.in_script(
            self.sources.offset_of(event),
            severity,
            &search_result(event),
        )?;
        self.note_at(event.range.start, "scanning from here")?;
        self.notes(event)
    }

    fn wrong_line(&mut self, event: &Event<'_>, previous: usize) -> io::Result<()> {
        self.in_script(
            self.sources.offset_of(event),
            Error,
            &self.sources.headline(event),
        )?;
        self.note_at(event.range.start, "'next' match was here")?;
        self.note_at(previous, "previous match ended here")?;
        let skipped = line_breaks(&self.sources.input.text[previous..event.range.start]).next();
        match skipped {
            Some(offset) if event.check.is_some_and(|check| check.kind != Kind::Same) => self
                .note_at(
                    previous + offset,
                    "non-matching line after previous match is here",
                ),
            _ => Ok(()),
        }
    }

    fn notes(&mut self, event: &Event<'_>) -> io::Result<()> {
        for note in self.sources.notes_of(event) {
            self.note(event.place_of(note), &note.text)?;
        }
        event.intended.map_or(Ok(()), |at| {
            self.note_at(at, "possible intended match here")
        })
    }

    fn note(&mut self, span: Range<usize>, text: &str) -> io::Result<()> {
        self.out.snippet(&self.sources.input, span, Note, text)
    }

    fn note_at(&mut self, offset: usize, text: &str) -> io::Result<()> {
        self.note(offset..offset, text)
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic) -> io::Result<()> {
        match diagnostic.at {
            Some(at) => self.in_script(at, Error, &diagnostic.message),
            None => writeln!(self.out, "{}", diagnostic.message),
        }
    }

    fn in_script(&mut self, at: usize, severity: Severity, text: &str) -> io::Result<()> {
        let Sources {
            script, check_file, ..
        } = self.sources;
        let Some((name, span)) = script.annex_at(at) else {
            return self.out.snippet(check_file, at..at, severity, text);
        };
        let (annex, at) = (
            Source::new(name, &script.text[span.clone()]),
            at - span.start,
        );
        self.out.snippet(&annex, at..at, severity, text)
    }
}
