//! The two streams that a run writes to.
//!
//! Errors in writing are ignored. If the reader has gone, the tests still run to their end, and
//! the reports and the exit status still tell the truth.

use std::io::{self, BufWriter, Write};

use crate::error::{Diagnostic, Error, Level};

pub struct Console<'a> {
    pub(crate) out: &'a mut dyn Write,
    pub(crate) err: &'a mut dyn Write,
    pub(crate) program: &'a str,
    pub(crate) level: Level,
    /// How many warnings there have been, shown or not.
    pub(crate) warnings: usize,
}

impl Console<'_> {
    /// Writes to standard output.
    pub fn print(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let mut out = BufWriter::new(&mut *self.out);
        let _ = write(&mut out).and_then(|()| out.flush());
    }

    /// Writes a line to standard error.
    pub fn say(&mut self, line: &str) {
        let _ = self.err.write_all(format!("{line}\n").as_bytes());
    }

    pub fn diagnose(&mut self, Diagnostic { level, message }: &Diagnostic) {
        self.warnings += usize::from(*level == Level::Warning);
        let kind = match level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "note",
        };
        if *level <= self.level {
            self.say(&format!("{}: {kind}: {message}", self.program));
        }
    }

    /// Prints a warning, even under `-q`.
    pub fn always_warn(&mut self, message: &str) {
        self.warnings += 1;
        self.say(&format!("{}: warning: {message}", self.program));
    }

    pub fn error(&mut self, error: &Error) {
        match error {
            // The message already has a location and the word "fatal".
            Error::Python(message) => self.say(&format!("{}: {message}", self.program)),
            error => self.say(&format!("{}: error: {error}", self.program)),
        }
    }
}
