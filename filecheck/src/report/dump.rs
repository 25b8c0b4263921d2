//! Prints the annotated input.
//!
//! The lines to show are worked out first, so the time taken depends on what is printed and not on
//! the size of the input.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};

use super::Sources;
use super::annotation::{Annotation, Shape, annotate};
use super::paint::{Painter, Style};
use super::source::Source;
use crate::matcher::{Event, Outcome};
use crate::options::{Dump, DumpFilter, ReportOptions, Verbosity};
use crate::release::Release;

const DEFAULT_CONTEXT: u32 = 5;

/// The height of an ellipsis. Lines that take no more rows than this are shown and not elided.
const ELLIPSIS_ROWS: usize = 3;

pub(crate) struct Dumper<'a> {
    input: &'a Source<'a>,
    options: &'a ReportOptions,
    annotations: Vec<Annotation<'a>>,
    /// The annotations that start after the current line, last first.
    upcoming: Vec<usize>,
    /// The annotations on the current line.
    active: BTreeSet<usize>,
    label_width: usize,
    release: Release,
}

impl<'a> Dumper<'a> {
    pub fn new(
        sources: &'a Sources<'a>,
        events: &'a [Event<'_>],
        options: &'a ReportOptions,
    ) -> Self {
        let annotations = annotate(sources, events);
        let mut upcoming: Vec<usize> = (0..annotations.len()).collect();
        upcoming.sort_by_key(|&index| annotations[index].range.start);
        upcoming.reverse();
        let digits = sources.input.line_count().to_string().len();
        let labels = annotations.iter().map(|annotation| annotation.label.len());
        Self {
            input: &sources.input,
            options,
            label_width: (labels.fold(digits, usize::max) + 3)
                .max(options.dump_label_width as usize),
            release: sources.release,
            annotations,
            upcoming,
            active: BTreeSet::new(),
        }
    }

    pub fn print(mut self, out: &mut Painter<'_>) -> io::Result<()> {
        out.write_all(b"Input was:\n<<<<<<\n")?;
        // It shows nothing, but LLVM writes it.
        out.paint(Style::Bold, "")?;
        let ends = self
            .annotations
            .iter()
            .map(|annotation| *annotation.lines.end());
        let last_line = ends.fold(self.input.line_count(), usize::max);
        let mut next = 1;
        for shown in self.shown_lines(last_line) {
            self.elide(out, next..*shown.start())?;
            for line in next.max(*shown.start())..=*shown.end() {
                self.move_to(line);
                self.print_line(out, line, &self.active)?;
                next = line + 1;
            }
        }
        self.elide(out, next..last_line + 1)?;
        out.write_all(b">>>>>>\n")
    }

    /// The lines that the filter picks, with their context, in order of their start.
    fn shown_lines(&self, last_line: usize) -> Vec<RangeInclusive<usize>> {
        let filter = self.options.dump_filter.unwrap_or(match self.options.dump {
            Some(Dump::Always) => DumpFilter::All,
            _ => DumpFilter::Error,
        });
        if filter == DumpFilter::All {
            return vec![1..=last_line];
        }
        let context = self.options.dump_context.unwrap_or(DEFAULT_CONTEXT) as usize;
        let in_order = self
            .upcoming
            .iter()
            .rev()
            .map(|&index| &self.annotations[index]);
        let picked = in_order.filter(|a| filter != DumpFilter::Error || a.outcome.is_failure());
        let with_context = |annotation: &Annotation<'_>| {
            let (first, last) = annotation.lines.clone().into_inner();
            let last = if filter == DumpFilter::AnnotationFull {
                last
            } else {
                first
            };
            first.saturating_sub(context).max(1)..=last.saturating_add(context).min(last_line)
        };
        picked.map(with_context).collect()
    }

    fn move_to(&mut self, line: usize) {
        let lines = |index: usize| &self.annotations[index].lines;
        self.active.retain(|&index| lines(index).contains(&line));
        while let Some(index) = self.upcoming.pop_if(|index| *lines(*index).start() <= line) {
            self.active
                .extend(lines(index).contains(&line).then_some(index));
        }
    }

    fn elide(&mut self, out: &mut Painter<'_>, lines: Range<usize>) -> io::Result<()> {
        let mut rows = lines.len();
        let mut few = Vec::new();
        for line in lines.take(ELLIPSIS_ROWS) {
            self.move_to(line);
            rows += self.active.len();
            few.push((line, self.active.clone()));
        }
        if rows <= ELLIPSIS_ROWS {
            return few
                .iter()
                .try_for_each(|(line, active)| self.print_line(out, *line, active));
        }
        for _ in 0..ELLIPSIS_ROWS {
            out.paint(
                self.margin_style(),
                format_args!("{:>1$}", '.', self.label_width),
            )?;
            writeln!(out)?;
        }
        Ok(())
    }

    fn margin_style(&self) -> Style {
        match self.release {
            Release::UpTo22 => Style::Gray,
            Release::Later => Style::BrightGray,
        }
    }

    fn print_line(
        &self,
        out: &mut Painter<'_>,
        line: usize,
        active: &BTreeSet<usize>,
    ) -> io::Result<()> {
        let text = self.input.line(line);
        let annotations = active.iter().map(|&index| &self.annotations[index]);
        out.paint(
            self.margin_style(),
            format_args!("{line:>0$}: ", self.label_width),
        )?;
        out.set(Style::Bold)?;
        // The newline shows as a space, so that there is something to mark.
        let mut shown = text.to_vec();
        if let Some(newline @ b'\n') = shown.last_mut() {
            *newline = b' ';
        }
        if out.colored && self.options.verbosity() >= Verbosity::Matches {
            let found = annotations
                .clone()
                .filter(|a| matches!(a.outcome, Outcome::Found));
            highlight_unmatched(
                out,
                &shown,
                found.map(|a| self.columns(a, line, text.len())),
            )?;
        } else {
            if self.release == Release::Later {
                out.set(Style::Plain)?;
            }
            out.write_all(&shown)?;
        }
        out.set(Style::Plain)?;
        writeln!(out)?;
        annotations
            .into_iter()
            .try_for_each(|a| self.print_marks(out, a, line, text.len()))
    }

    /// The columns that `annotation` marks on `line`. There is always at least one.
    fn columns(&self, annotation: &Annotation<'_>, line: usize, width: usize) -> Range<usize> {
        let Annotation { range, lines, .. } = annotation;
        let start = if line == *lines.start() {
            self.input.column_of(range.start)
        } else {
            0
        };
        let ends_here = line == *lines.end() && annotation.ends_on_last_line;
        let end = if ends_here {
            self.input.column_of(range.end)
        } else {
            width
        };
        start..end.max(start + 1)
    }

    fn print_marks(
        &self,
        out: &mut Painter<'_>,
        annotation: &Annotation<'_>,
        line: usize,
        width: usize,
    ) -> io::Result<()> {
        let Annotation {
            label,
            marker,
            lines,
            ..
        } = annotation;
        let columns = self.columns(annotation, line, width);
        let is_first_line = line == *lines.start();
        // The row starts one column before the text, where a brace may stand.
        let mut marks = vec![b' '; columns.start + 1];
        match marker.shape {
            Shape::Underline(lead) => {
                marks.push(if is_first_line { lead } else { b'~' });
                marks.resize(columns.end + 1, b'~');
            }
            Shape::Braces { opens, closes } => {
                if opens {
                    marks[columns.start] = b'{';
                }
                if closes {
                    marks.resize(marks.len() + annotation.range.len(), b' ');
                    marks.push(b'}');
                }
            }
        }
        if is_first_line && !marker.note.is_empty() {
            let text_end = width + 1 + usize::from(self.release == Release::Later);
            marks.resize(marks.len().max(text_end) + 1, b' ');
            marks.extend(marker.note.bytes());
        }
        marks.push(b'\n');
        out.set(marker.style)?;
        write!(out, "{label:0$} ", self.label_width)?;
        out.write_all(&marks)?;
        out.set(Style::Plain)
    }
}

fn highlight_unmatched(
    out: &mut Painter<'_>,
    text: &[u8],
    matches: impl Iterator<Item = Range<usize>>,
) -> io::Result<()> {
    let mut matched = vec![false; text.len() + 1];
    matches.for_each(|columns| matched[columns].fill(true));
    out.set(Style::OnCyan)?;
    let mut was_matched = false;
    for (&byte, is_matched) in text.iter().zip(matched) {
        if is_matched != std::mem::replace(&mut was_matched, is_matched) {
            out.set(if is_matched {
                Style::Plain
            } else {
                Style::OnCyan
            })?;
        }
        out.write_all(&[byte])?;
    }
    Ok(())
}
