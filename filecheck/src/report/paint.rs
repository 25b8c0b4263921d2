//! Writes text with the same colour sequences as LLVM, byte for byte, since tests match them.

use std::io::{self, BufWriter, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Bold,
    Gray,
    BrightGray,
    Red,
    Green,
    Blue,
    Magenta,
    Cyan,
    OnCyan,
}

impl Style {
    fn sequence(self) -> &'static str {
        match self {
            Style::Plain => "\x1b[0m",
            Style::Bold => "\x1b[1m",
            Style::Gray => "\x1b[0;1;30m",
            Style::BrightGray => "\x1b[0;1;90m",
            Style::Red => "\x1b[0;1;31m",
            Style::Green => "\x1b[0;1;32m",
            Style::Blue => "\x1b[0;1;34m",
            Style::Magenta => "\x1b[0;1;35m",
            Style::Cyan => "\x1b[0;1;36m",
            Style::OnCyan => "\x1b[0;1;46m",
        }
    }
}

pub(crate) struct Painter<'a> {
    out: BufWriter<&'a mut dyn Write>,
    pub(super) colored: bool,
}

impl<'a> Painter<'a> {
    pub fn new(out: &'a mut dyn Write, colored: bool) -> Self {
        let out = BufWriter::with_capacity(1 << 16, out);
        Self { out, colored }
    }

    pub(super) fn set(&mut self, style: Style) -> io::Result<()> {
        let sequence = if self.colored { style.sequence() } else { "" };
        self.write_all(sequence.as_bytes())
    }

    pub(super) fn paint(&mut self, style: Style, text: impl std::fmt::Display) -> io::Result<()> {
        self.set(style)?;
        write!(self, "{text}")?;
        self.set(Style::Plain)
    }
}

impl Write for Painter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
