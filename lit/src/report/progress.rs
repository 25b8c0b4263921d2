//! The progress bar: redrawn on a terminal, and a growing ruler anywhere else.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::Host;
use crate::options::Options;
use crate::select::Job;

const RULER: &str = " 0.. 10.. 20.. 30.. 40.. 50.. 60.. 70.. 80.. 90.. ";

const DEFAULT_INTERVAL: Duration = Duration::from_millis(100);

pub enum Progress {
    Hidden,
    Ruler {
        /// How many columns of it are on the current line, if it has been started there.
        drawn: Option<usize>,
    },
    Bar {
        bar: ProgressBar,
        interval: Duration,
        /// When it is next to be drawn, if a test has finished since it last was.
        due: Option<Instant>,

        /// The part of the expected time that belongs to finished tests, in microseconds.
        position: u64,
    },
}

impl Progress {
    pub fn new(jobs: &[Job], options: &Options, host: &Host) -> Self {
        if !options.verbosity.progress_bar.unwrap_or(host.terminal) {
            return Self::Hidden;
        }
        if !host.terminal {
            return Self::Ruler { drawn: None };
        }
        let total = jobs.iter().map(weight).fold(0, u64::saturating_add);
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::stdout());
        let template = "{percent:>3}% [{wide_bar:.green}] {msg}, about {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        Self::Bar {
            bar: bar.with_style(style.progress_chars("=-")),
            interval: options.min_output_interval.unwrap_or(DEFAULT_INTERVAL),
            due: Some(Instant::now()),
            position: 0,
        }
    }

    pub fn advance(&mut self, job: &Job) {
        if let Self::Bar {
            position,
            due,
            interval,
            ..
        } = self
        {
            *due = due.or(Instant::now().checked_add(*interval));
            *position = position.saturating_add(weight(job));
        }
    }

    /// Brings the ruler up to date. It is part of the text, so its place among the lines matters.
    pub fn extend_ruler(&mut self, done: usize, total: usize, text: &mut String) {
        let Self::Ruler { drawn } = self else {
            return;
        };
        let columns = RULER.len() * done / total;
        match drawn.replace(columns) {
            Some(before) => text.push_str(&RULER[before..columns]),
            None => text.extend(["Testing: ", &RULER[..columns]]),
        }
    }

    /// Ends the ruler's current line, so that other text can follow.
    pub fn end_line(&mut self, text: &mut String) {
        if let Self::Ruler { drawn } = self {
            text.extend(drawn.take().map(|_| '\n'));
        }
    }

    /// Runs `print` with the bar out of its way.
    pub fn hide_during<T>(&self, print: impl FnOnce() -> T) -> T {
        match self {
            Self::Bar { bar, .. } => bar.suspend(print),
            _ => print(),
        }
    }

    pub fn redraw(&mut self, status: impl FnOnce() -> String) {
        if let Self::Bar {
            bar, due, position, ..
        } = self
            && due.take_if(|due| *due <= Instant::now()).is_some()
        {
            bar.set_message(status());
            bar.set_position(*position);
            bar.force_draw();
        }
    }

    pub fn finish(&mut self, text: &mut String) {
        self.end_line(text);
        if let Self::Bar { bar, .. } = std::mem::replace(self, Self::Hidden) {
            bar.finish_and_clear();
        }
    }
}

/// A job's share of the bar: its expected time in microseconds. The longest tests run first, so a
/// count of tests would say little about the time left.
fn weight(job: &Job) -> u64 {
    (job.last_run.seconds * 1e6) as u64
}
