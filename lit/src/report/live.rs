//! What is printed while tests run: lit's header, result lines and logs.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};

use super::STARS;
use super::progress::Progress;
use crate::Host;
use crate::console::Console;
use crate::options::{Options, Shown, Verbosity};
use crate::result::{Details, Metric, ResultCode, TestResult};
use crate::run::Event;
use crate::select::Plan;
use crate::test::Test;

/// Pending text is printed once it exceeds this many bytes, even if more events are waiting.
const MAX_PENDING_TEXT: usize = 64 << 10;

pub struct Live<'a> {
    verbosity: &'a Verbosity,
    color: bool,
    progress: Progress,
    /// For standard output, and not yet written.
    text: String,
    total: usize,
    done: usize,
    failed: usize,
}

impl<'a> Live<'a> {
    pub fn start(plan: &Plan, options: &'a Options, host: &Host) -> Self {
        let total = plan.jobs.len();
        let mut live = Self {
            verbosity: &options.verbosity,
            color: host.color,
            progress: Progress::new(&plan.jobs, options, host),
            text: String::new(),
            total,
            done: 0,
            failed: 0,
        };
        if live.verbosity.results != Shown::Off || live.verbosity.progress_bar == Some(true) {
            let of = match plan.discovered() {
                discovered if discovered == total => String::new(),
                discovered => format!(" of {discovered}"),
            };
            let workers = options.workers().min(total);
            live.text += &format!("-- Testing: {total}{of} tests, {workers} workers --\n");
        }
        live.progress.extend_ruler(0, total, &mut live.text);
        live
    }

    pub fn show(&mut self, event: &Event<'_>, console: &mut Console<'_>) {
        match event {
            Event::Finished { job, output, .. } => {
                let result = &output.result;
                self.done += 1;
                self.failed += usize::from(result.code.is_failure());
                self.progress.advance(job);
                let is_skipped = result.code == ResultCode::Unaffected;
                if self.verbosity.results.includes(result) && !is_skipped {
                    self.progress.end_line(&mut self.text);
                    self.write_result(&job.test, result);
                }
                for warning in &result.warnings {
                    let warning = format!("{}: {warning}", job.test.name());
                    self.interject(console, |console| console.always_warn(&warning));
                }
                self.progress
                    .extend_ruler(self.done, self.total, &mut self.text);
                if self.text.len() > MAX_PENDING_TEXT {
                    self.flush(console);
                }
            }
            Event::Slow { test, elapsed } => {
                let notice = format!("SLOW: {} (running for {}s)", test.name(), elapsed.as_secs());
                self.interject(console, |console| console.say(&notice));
            }
            Event::Pause => {
                self.flush(console);
                let (done, total, failed) = (self.done, self.total, self.failed);
                self.progress
                    .redraw(|| format!("{done} of {total}, {failed} failed"));
            }
        }
    }

    pub fn finish(mut self, console: &mut Console<'_>) {
        self.progress.finish(&mut self.text);
        self.flush(console);
    }

    fn flush(&mut self, console: &mut Console<'_>) {
        if !self.text.is_empty() {
            (self.progress)
                .hide_during(|| console.print(|out| out.write_all(self.text.as_bytes())));
            self.text.clear();
        }
    }

    /// Lets `say` write to standard error, on a line of its own and after all that came before.
    fn interject(&mut self, console: &mut Console<'_>, say: impl FnOnce(&mut Console<'_>)) {
        self.progress.end_line(&mut self.text);
        self.flush(console);
        self.progress.hide_during(|| say(console));
    }

    fn write_result(&mut self, test: &Test, result: &TestResult) {
        let (out, name, code) = (&mut self.text, test.name(), &result.code);
        let style = if self.color {
            style(code)
        } else {
            Style::new()
        };
        *out += &format!(
            "{style}{}{style:#}: {name} ({} of {}",
            code.name(),
            self.done,
            self.total
        );
        if result.attempts > 1 {
            *out += &format!(", {} of {} attempts", result.attempts, result.max_attempts);
        }
        out.push_str(")\n");
        let mut sections = Vec::new();
        if self.verbosity.logs.includes(result) {
            let banner = match code.is_failure() {
                true => format!("{STARS} TEST '{name}' FAILED {STARS}\n"),
                false => String::new(),
            };
            sections.push(format!("{banner}{}\n", result.output));
        }
        if let Some(details) = &result.details {
            let more = [
                updates(details, result),
                metrics(details, &name),
                micro_results(details),
            ];
            sections.extend(more.into_iter().filter(|section| !section.is_empty()));
        }
        if !sections.is_empty() {
            *out += &format!("{}{STARS}\n", sections.join("**********\n"));
        }
    }
}

fn style(code: &ResultCode) -> Style {
    match code {
        code if code.is_failure() => AnsiColor::Red.on_default().bold(),
        ResultCode::Pass | ResultCode::XFail | ResultCode::Fixed => AnsiColor::Green.on_default(),
        _ => AnsiColor::Yellow.on_default(),
    }
}

fn updates(details: &Details, result: &TestResult) -> String {
    let said = (1..)
        .zip(&details.updates)
        .filter(|(_, text)| !text.is_empty());
    said.map(|(attempt, text)| match result.attempts {
        1 => format!("{text}\n"),
        _ => format!("[Attempt {attempt}]\n{text}\n"),
    })
    .collect()
}

fn metrics(details: &Details, name: &str) -> String {
    match metric_lines(&details.metrics, "", " ") {
        lines if lines.is_empty() => lines,
        lines => format!("********** TEST '{name}' RESULTS **********\n{lines}"),
    }
}

fn micro_results(details: &Details) -> String {
    let sections = details.micro_results.iter().map(|part| {
        let details = part.result.details.as_ref();
        let lines = details.map(|details| metric_lines(&details.metrics, "    ", "  "));
        format!(
            "*** MICRO-TEST: {}\n{}",
            part.name,
            lines.unwrap_or_default()
        )
    });
    sections.collect()
}

fn metric_lines(metrics: &BTreeMap<String, Metric>, indent: &str, gap: &str) -> String {
    let lines =
        (metrics.iter()).map(|(name, metric)| format!("{indent}{name}:{gap}{} \n", metric.text));
    lines.collect()
}
