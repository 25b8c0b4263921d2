//! Prints one message: `file:line:column: error: text`, the line, and a caret under it.

use std::io::{self, Write};
use std::ops::Range;

use super::paint::{Painter, Style};
use super::source::Source;

const TAB_STOP: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Severity {
    Error,
    Remark,
    Note,
}

impl Painter<'_> {
    /// Prints a message with its source line: a caret at the start of `span`, and `~` under the
    /// rest of it on that line.
    pub(super) fn snippet(
        &mut self,
        source: &Source<'_>,
        span: Range<usize>,
        severity: Severity,
        message: &str,
    ) -> io::Result<()> {
        let excerpt = source.excerpt(span.start);
        let (line, column) = (source.line_of(span.start), span.start - excerpt.start);
        self.paint(
            Style::Bold,
            format_args!("{}:{line}:{}: ", source.name, column + 1),
        )?;
        match severity {
            Severity::Error => self.paint(Style::Red, "error: "),
            Severity::Remark => self.paint(Style::Blue, "remark: "),
            Severity::Note => self.paint(Style::Gray, "note: "),
        }?;
        self.paint(Style::Bold, format_args!("{message}\n"))?;

        let text = &source.text[excerpt.clone()];
        self.expand_tabs(text, text)?;
        // With other bytes, we can't know which column the terminal shows them in.
        if text.is_ascii() {
            let mut marks = vec![b' '; column];
            marks.push(b'^');
            marks.resize(
                marks.len().max(span.end.min(excerpt.end) - excerpt.start),
                b'~',
            );
            self.set(Style::Green)?;
            self.expand_tabs(&marks, text)?;
            self.set(Style::Plain)?;
        }
        Ok(())
    }

    /// Writes `line`, widening each byte whose column has a tab in `guide`.
    fn expand_tabs(&mut self, line: &[u8], guide: &[u8]) -> io::Result<()> {
        let (mut written, mut column) = (0, 0);
        for tab in memchr::memchr_iter(b'\t', guide).take_while(|&tab| tab < line.len()) {
            self.write_all(&line[written..tab])?;
            column += tab - written;
            let width = TAB_STOP - column % TAB_STOP;
            let fill = if line[tab] == b'\t' { b' ' } else { line[tab] };
            self.write_all(&[fill; TAB_STOP][..width])?;
            (written, column) = (tab + 1, column + width);
        }
        self.write_all(&line[written..])?;
        self.write_all(b"\n")
    }
}
