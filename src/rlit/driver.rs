//! Runs the tests, with the steps that modes such as `--gate` add before and after.

use std::fmt::Display;
use std::io::Write;
use std::sync::Mutex;

use anstream::adapter::strip_str;
use rayon::prelude::*;
use rlit_lit::run::{Runner, Signals};
use rlit_lit::select::{Job, Plan};
use rlit_lit::{Host, Session, session};

use super::Error;
use super::inspect::Inspector;
use super::linting::Files;
use super::prefix::Selection;
use super::publish::{self, Step};
use super::watch::Watch;
use rlit_gate::lint::Rule;
use rlit_gate::paths::show;
use rlit_gate::redact::Redactor;
use rlit_gate::report::Report;
use rlit_gate::report::digest::{self, Digest};
use rlit_gate::text::count;
use rlit_gate::{Options, generated, verdict};

/// The most findings that a run prints. The rest are left to the reports and to `--lint`.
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
    // Running only some of a test's lines says nothing of the whole test's time or verdict.
    run.execution.skip_test_time_recording |= !modes.prefixes.is_empty();
    run.selection.allow_empty_runs &= !modes.gate;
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

pub struct Driver<'a> {
    pub options: &'a Options,
    pub host: &'a Host,
    pub signals: &'a Signals,
    pub session: Session<'a>,
}

/// The tests to run, and which of their lines.
pub struct Work<'a> {
    pub plan: Plan,
    selection: Option<Selection>,
    runner: Runner<'a>,
}

/// The exit status and report of a run or a lint.
pub struct Ending {
    pub status: u8,
    pub report: Report,
}

impl<'a> Driver<'a> {
    fn once(&mut self) -> Result<u8, Error> {
        publish::clear(self.options)?;
        let modes = &self.options.modes;
        let step = (modes.gate || modes.lint || modes.review)
            .then(|| Step::start(self.host, &mut self.session.console));
        let ending = if modes.lint {
            self.lint_only().map(Some)
        } else if modes.review {
            self.review().map(Some)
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

    /// Selects the tests and lines to run, and starts the worker threads.
    ///
    /// Returns `None` after a listing such as `--show-tests`, or if no test is left and that is not
    /// an error.
    pub fn plan(&mut self) -> Result<Option<Work<'a>>, Error> {
        let modes = &self.options.modes;
        let Some(mut plan) = self.session.plan()? else {
            return Ok(None);
        };
        if self.options.needs_all_output() {
            generated::use_internal_shell(&mut plan);
        }
        let runner = Runner::new(plan.jobs.len(), &self.options.run, self.signals)?;
        let select = || runner.install(|| Selection::new(&modes.prefixes, &mut plan));
        let selection = (!modes.prefixes.is_empty()).then(select);
        let selection = selection.transpose()?;
        Ok(Some(Work {
            plan,
            selection,
            runner,
        }))
    }

    pub fn run(
        &mut self,
        Work {
            plan,
            selection,
            runner,
        }: Work,
        watch: Option<&Watch>,
    ) -> Result<Ending, Error> {
        let (options, host, modes) = (self.options, self.host, &self.options.modes);
        let mut report = self.empty_report();
        report
            .incomplete
            .extend(selection.as_ref().map(|selection| selection.note.clone()));
        let mut base = None;
        if modes.gate {
            let files = Files::of(&plan);
            base = self.read_base(&files, &runner)?;
            report.findings = self.lint(&files, base.as_ref(), &runner)?;
        }
        if let Some(base) = &base {
            let compare = |Job { test, .. }: &Job| {
                generated::updated_since(base, &test.name(), &test.source_path(), host)
            };
            report.updated = runner.install(|| plan.jobs.par_iter().filter_map(compare).collect());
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
        let mut results = self.session.run(plan, &runner, &inspector, self.signals)?;
        verdict::add_observations(&mut report, inspector.into_observations(), options);
        self.add_coverage(&mut report, base.as_ref(), &runner);
        verdict::complete(&mut report, &results, options, host);
        // In any other mode, wrong code is found only in a test that fails anyway.
        if modes.gate || modes.emulate {
            verdict::add_findings(&mut results, &report.findings, host);
        }
        self.print_report(&report);
        if modes.report_dir.is_some() {
            results.rewrite_logs(|log| Redactor::new(&options.run.params, host).text(log));
        }

        let mut status = self.session.finish(&results)?;
        if modes.gate && !report.passed {
            status = status.max(session::FAILURE);
        }
        self.publish(&mut report)?;
        Ok(Ending { status, report })
    }

    /// Creates a report with no results, filled in only from the options.
    pub fn empty_report(&self) -> Report {
        let modes = &self.options.modes;
        Report {
            base: modes.base.clone(),
            is_review: modes.review,
            has_page: modes.report_dir.is_some(),
            ..Report::default()
        }
    }

    /// Redacts the report and, with `--report-dir`, writes its files.
    pub fn publish(&mut self, report: &mut Report) -> Result<(), Error> {
        Redactor::new(&self.options.run.params, self.host).report(report);
        if let Some(folder) = &self.options.modes.report_dir {
            publish::write(folder, report, self.options.run.reports.xunit.as_deref())?;
            let page = show(self.host, &folder.join(publish::PAGE));
            self.print(format_args!("Report: {page}\n"));
        }
        Ok(())
    }

    /// Prints the first findings. If `follows_digest`, wrong code is left out, since the digest has
    /// shown it.
    pub fn print_findings(&mut self, report: &Report, follows_digest: bool) {
        let findings = report.findings.iter();
        let findings =
            Vec::from_iter(findings.filter(|it| !follows_digest || it.rule != Rule::WrongCode));
        for finding in findings.iter().take(MOST_FINDINGS) {
            self.print(format_args!("\n{finding}\n"));
        }
        if let rest @ 1.. = findings.len().saturating_sub(MOST_FINDINGS) {
            let all = if report.has_page || report.is_review {
                report.page_hint()
            } else {
                "--lint"
            };
            self.print(format_args!(
                "\n... and {}. {all} shows them all.\n",
                count(rest, "more finding")
            ));
        }
    }

    fn print_report(&mut self, report: &Report) {
        let modes = &self.options.modes;
        if self.options.shows_digest() {
            self.print(Digest::of_failures(report));
        }
        self.print_findings(report, self.options.shows_digest());
        self.print(digest::of_untouched(report));
        self.print_coverage(report);
        for patch in &report.patches {
            self.session.console.print(|out| out.write_all(patch));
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
    pub fn print(&mut self, text: impl Display) {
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

    pub fn print_error(&mut self, error: &Error) {
        let console = &mut self.session.console;
        match error {
            Error::Run(error) => console.error(error),
            _ => console.say(&format!("{}: error: {error}", self.host.program)),
        }
    }
}
