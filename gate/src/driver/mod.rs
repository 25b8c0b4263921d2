//! The `rlit` command: a run of the tests, with whatever the modes add before and after it.

mod linting;
mod watching;

use std::fmt::Display;
use std::io::Write;
use std::mem;
use std::sync::Mutex;

use anstream::adapter::strip_str;
use rlit_lit::run::Signals;
use rlit_lit::select::Plan;
use rlit_lit::{Host, Session, session};

use crate::inspect::Inspector;
use crate::paths::show;
use crate::prefix::Selection;
use crate::publish::{self, Step};
use crate::report::digest::Digest;
use crate::report::{Report, count};
use crate::watch::Watch;
use crate::{Error, Options, generated, lint, lock, verdict};

/// The gate leaves further findings to its reports and to `--lint`.
const MOST_FINDINGS: usize = 20;

pub enum Exit {
    Status(u8),
    /// `--watch` saw this program change, and with it the tools inside it.
    Restart,
}

/// Does all that `options` ask for.
pub fn main(
    mut options: Options,
    host: &Host,
    signals: &Signals,
    out: &mut dyn Write,
    err: &mut dyn Write,
) -> Exit {
    let Options { run, modes } = &mut options;
    modes.no_digest |= host.poses_as_lit();
    if let Some(folder) = &modes.report_dir {
        run.reports
            .xunit
            .get_or_insert_with(|| folder.join(publish::JUNIT));
    }
    // A part of a test says nothing of the time or the verdict of the whole.
    run.execution.skip_test_time_recording |= !modes.prefixes.is_empty();
    let options = &options;
    let session = Session::new(&options.run, host, out, err);
    let mut driver = Driver {
        options,
        host,
        signals,
        session,
    };
    let exit = if options.modes.watch {
        driver.watch()
    } else {
        driver.once().map(Exit::Status)
    };
    exit.unwrap_or_else(|error| {
        driver.print_error(&error);
        Exit::Status(session::ERROR)
    })
}

struct Driver<'a> {
    options: &'a Options,
    host: &'a Host,
    signals: &'a Signals,
    session: Session<'a>,
}

/// The tests to run, and which of their lines.
struct Work {
    plan: Plan,
    selection: Option<Selection>,
}

/// What came of a run or of a lint.
struct Ending {
    status: u8,
    report: Report,
}

impl Driver<'_> {
    fn once(&mut self) -> Result<u8, Error> {
        let modes = &self.options.modes;
        let step =
            (modes.gate || modes.lint).then(|| Step::start(self.host, &mut self.session.console));
        let ending = if modes.lint {
            self.lint_only().map(Some)
        } else {
            self.plan()
                .and_then(|work| work.map(|work| self.run(work, None)).transpose())
        };
        if let Some(step) = step.flatten() {
            let report = ending.iter().flatten().next().map(|ending| &ending.report);
            step.finish(self.host, &mut self.session.console, report)?;
        }
        Ok(ending?.map_or(0, |ending| ending.status))
    }

    /// There is no work if the options ask only for a listing, or rightly leave no test.
    fn plan(&mut self) -> Result<Option<Work>, Error> {
        let modes = &self.options.modes;
        if let Some(folder) = modes.report_dir.as_ref().filter(|_| !modes.watch) {
            publish::clear(folder)?;
        }
        let Some(mut plan) = self.session.plan()? else {
            return Ok(None);
        };
        if self.options.needs_all_output() {
            generated::use_internal_shell(&mut plan);
        }
        let selection =
            (!modes.prefixes.is_empty()).then(|| Selection::new(&modes.prefixes, &mut plan));
        let selection = selection.transpose()?;
        Ok(Some(Work { plan, selection }))
    }

    fn run(
        &mut self,
        Work { plan, selection }: Work,
        watch: Option<&Watch>,
    ) -> Result<Ending, Error> {
        let (options, host, modes) = (self.options, self.host, &self.options.modes);
        let mut report = Report {
            base: modes.base.clone(),
            ..Report::default()
        };
        report
            .incomplete
            .extend(selection.as_ref().map(|selection| selection.note.clone()));
        let mut base = None;
        if modes.gate {
            (report.findings, base) = self.lint(&lint::files(&plan))?;
        }
        if let Some(base) = &base {
            report.updated = generated::updated_since(base, &plan, host);
            report.notes.extend(
                base.deleted
                    .iter()
                    .map(|path| format!("Deleted: {}", show(host, path))),
            );
        }

        // An interrupted run still gets its reports.
        let _caught = self.signals.catch();
        let inspector = Inspector {
            options,
            host,
            selection: selection.as_ref(),
            base: base.as_ref(),
            watch,
            observations: Mutex::default(),
            started: Mutex::default(),
        };
        let mut results = self.session.run(plan, &inspector, self.signals)?;
        verdict::add_observations(&mut report, mem::take(&mut lock(&inspector.observations)));
        verdict::complete(&mut report, &results, options, host);
        verdict::add_findings(&mut results, &report.findings, host);
        self.print_report(&report);

        let mut status = self.session.finish(&results)?;
        if modes.gate && !report.passed {
            status = status.max(session::FAILURE);
        }
        if let Some(folder) = &modes.report_dir {
            publish::write(folder, &report, options.run.reports.xunit.as_deref())?;
            self.print(format_args!(
                "Report: {}\n",
                show(host, &folder.join(publish::PAGE))
            ));
        }
        Ok(Ending { status, report })
    }

    fn print_report(&mut self, report: &Report) {
        let modes = &self.options.modes;
        if self.options.shows_digest() {
            self.print(Digest(report));
        }
        for finding in report.findings.iter().take(MOST_FINDINGS) {
            self.print(format_args!("\n{finding}\n"));
        }
        if let rest @ 1.. = report.findings.len().saturating_sub(MOST_FINDINGS) {
            self.print(format_args!(
                "\n... and {}. --lint shows them all.\n",
                count(rest, "more finding")
            ));
        }
        let mut lines = report.notes.clone();
        // lit's own warnings cover the other ways in which a plain run can be incomplete.
        if modes.gate || !modes.prefixes.is_empty() {
            lines.extend(
                report
                    .incomplete
                    .iter()
                    .map(|reason| format!("Partial run: {reason}")),
            );
        }
        if modes.gate {
            lines.extend(report.since_base());
            lines.push(format!(
                "Gate {}: {}",
                report.title().to_lowercase(),
                report.headline()
            ));
        }
        if !lines.is_empty() {
            self.print(format_args!("\n{}\n", lines.join("\n")));
        }
    }

    /// Prints text that may have colours in it.
    fn print(&mut self, text: impl Display) {
        let text = text.to_string();
        let text = if self.host.color {
            text
        } else {
            strip_str(&text).to_string()
        };
        self.session
            .console
            .print(|out| out.write_all(text.as_bytes()));
    }

    fn print_error(&mut self, error: &Error) {
        let console = &mut self.session.console;
        match error {
            Error::Run(error) => console.error(error),
            _ => console.say(&format!("{}: error: {error}", self.host.program)),
        }
    }
}
