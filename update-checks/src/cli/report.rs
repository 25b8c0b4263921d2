//! Everything that update-checks prints: a line for each file as it finishes, and a summary.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::files::Found;
use super::job::{Remarks, Verdict};
use super::options::Options;
use crate::emulate::{Counts, Emulation, WrongFunction};
use crate::text::{counted, listed};
use crate::{Error, unified_diff};

/// Prints the results and counts them. Errors in writing are ignored, except in a diff: the files
/// and the exit status matter more than the messages.
pub(super) struct Report<'a> {
    options: &'a Options,
    has_color: bool,
    out: &'a mut dyn Write,
    err: &'a mut dyn Write,
    bar: ProgressBar,
    compilers: BTreeSet<String>,
    pub changed: usize,
    pub up_to_date: usize,
    pub failed: usize,
    /// Whether any function is wrong, also in a file that was not to be written anyway.
    pub has_wrong_code: bool,
    left_for_wrong_code: usize,
    emulated: Counts,
    /// The first file that the options left out, and why.
    pub first_skipped: Option<(std::path::PathBuf, Error)>,
    skipped: usize,
}

impl<'a> Report<'a> {
    pub fn new(
        options: &'a Options,
        has_color: bool,
        out: &'a mut dyn Write,
        err: &'a mut dyn Write,
    ) -> Self {
        Self {
            options,
            has_color,
            out,
            err,
            bar: ProgressBar::hidden(),
            compilers: BTreeSet::new(),
            changed: 0,
            up_to_date: 0,
            failed: 0,
            has_wrong_code: false,
            left_for_wrong_code: 0,
            emulated: Counts::default(),
            first_skipped: None,
            skipped: 0,
        }
    }

    /// Shows a progress bar. It counts bytes, since the large files come first.
    pub fn show_progress(&mut self, total_size: u64) {
        let style = ProgressStyle::with_template(
            "{percent:>3}% [{wide_bar:.green}] {msg}, about {eta} left",
        );
        let style = style.expect("the template is valid").progress_chars("=-");
        self.bar = ProgressBar::with_draw_target(Some(total_size), ProgressDrawTarget::stdout())
            .with_style(style);
    }

    pub fn note(&mut self, message: &str) {
        _ = self
            .bar
            .suspend(|| writeln!(self.err, "update-checks: note: {message}"));
    }

    pub fn error(&mut self, path: &Path, error: &Error) {
        self.failed += 1;
        let line = error
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        _ = self.bar.suspend(|| {
            writeln!(
                self.err,
                "{}{line}: error: {}",
                path.display(),
                error.message
            )
        });
    }

    pub fn finished(&mut self, file: &Found, verdict: Verdict, remarks: Remarks) {
        let path = file.path.display();
        self.compilers.extend(remarks.compilers);
        let has_failed = matches!(verdict, Verdict::Failed(_) | Verdict::WrongCode);
        let is_changed = matches!(verdict, Verdict::Changed { .. });
        let mut text = Vec::new();
        match verdict {
            Verdict::UpToDate => {
                self.up_to_date += 1;
                if self.options.verbose {
                    _ = writeln!(text, "up to date: {path}");
                }
            }
            Verdict::Changed { old, new } => {
                self.changed += 1;
                _ = writeln!(text, "{}: {path}", self.word_for_changed());
                if self.options.diff {
                    text.extend(unified_diff(&file.path, &old, &new, self.has_color));
                }
            }
            Verdict::WrongCode => self.left_for_wrong_code += 1,
            Verdict::Skipped(reason) => {
                self.skipped += 1;
                self.first_skipped
                    .get_or_insert((file.path.clone(), reason));
            }
            Verdict::Failed(error) => self.error(&file.path, &error),
        }
        if !text.is_empty() {
            let written = self
                .bar
                .suspend(|| self.out.write_all(&text).and_then(|()| self.out.flush()));
            // The reader of a closed pipe has all that it wants.
            if let Err(cause) = written
                && self.options.diff
                && is_changed
                && cause.kind() != ErrorKind::BrokenPipe
            {
                self.error(
                    &file.path,
                    &Error::new(format!("cannot write the diff: {cause}")),
                );
                self.changed -= 1;
            }
        }
        self.emulation(&file.path, &remarks.emulation);
        for note in remarks.notes.iter().filter(|_| !has_failed) {
            _ = self
                .bar
                .suspend(|| writeln!(self.err, "{path}: note: {note}"));
        }
        self.bar.set_message(self.counts());
        self.bar.inc(file.size);
    }

    fn emulation(&mut self, path: &Path, emulation: &Emulation) {
        const SHOWN: usize = 5;
        self.emulated += emulation.counts();
        let (path, mut wrong) = (path.display(), emulation.wrong_functions());
        let mut text = String::new();
        for function in wrong.by_ref().take(SHOWN) {
            let message = function.to_string().replace('\n', "\n  ");
            text += &format!("{path}:{}: error: {message}\n", function.first.line);
        }
        let rest: Vec<&str> = wrong.map(|it| it.first.function.as_str()).collect();
        if !rest.is_empty() {
            text += &format!("{path}: error: wrong code also for {}\n", listed(&rest));
        }
        self.has_wrong_code |= !text.is_empty();
        _ = self.bar.suspend(|| self.err.write_all(text.as_bytes()));
    }

    fn word_for_changed(&self) -> &'static str {
        if self.options.writes() {
            "updated"
        } else {
            "stale"
        }
    }

    fn counts(&self) -> String {
        let counts = [
            (self.changed, self.word_for_changed()),
            (self.up_to_date, "up to date"),
            (self.skipped, "skipped"),
            (self.left_for_wrong_code, "left alone for wrong code"),
            (self.failed, "left alone after an error"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        counts
            .map(|(count, word)| format!("{count} {word}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn summarise(&mut self, is_interrupted: bool) {
        self.bar.finish_and_clear();
        if self.has_wrong_code {
            self.note(WrongFunction::ADVICE);
        }
        for compiler in &self.compilers {
            _ = writeln!(self.out, "{compiler}");
        }
        if self.emulated.total() > 0 {
            _ = writeln!(self.out, "{}", self.emulated.summary("changed function"));
        }
        let left_alone = self.failed + self.left_for_wrong_code;
        let total = self.changed + self.up_to_date + self.skipped + left_alone;
        let after = if is_interrupted {
            "interrupted after "
        } else {
            ""
        };
        let colon = if total > 0 { ": " } else { "" };
        _ = writeln!(
            self.out,
            "{after}{}{colon}{}",
            counted(total, "test"),
            self.counts()
        );
        _ = self.out.flush();
    }
}
