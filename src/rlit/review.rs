//! `--review`: shows what a change did to the tests, from their checks alone.
//!
//! It loads no config and starts no tool but git, so it needs no build and is safe on anyone's
//! commit.

use rayon::prelude::*;
use rlit_gate::generated;
use rlit_gate::lint;
use rlit_gate::report::digest::Digest;
use rlit_gate::report::{self, Report};
use rlit_gate::wrong_code::{self, Verdicts};
use rlit_lit::run::Runner;
use rlit_lit::session;

use super::Error;
use super::driver::{Driver, Ending};
use super::linting::Files;

impl Driver<'_> {
    pub(super) fn review(&mut self) -> Result<Ending, Error> {
        let (options, host) = (self.options, self.host);
        let files = Files::walk(&options.run.paths)?;
        let runner = Runner::new(files.tests.len(), &options.run, self.signals)?;
        let base = self.read_base(&files, &runner)?;
        let base = base.expect("--review requires --base");
        let compare = |file: &lint::File| {
            let name = host.relative(&file.path);
            generated::updated_since(&base, &name.to_string_lossy(), &file.path, host)
        };
        let mut report = Report {
            updated: runner.install(|| files.tests.par_iter().filter_map(compare).collect()),
            ..self.empty_report()
        };
        report::sort(&mut report.updated);
        let emulate =
            |file: &lint::File| Verdicts::of_checks(&file.path, base.of(&file.path), options, host);
        let verdicts = runner.install(|| files.tests.par_iter().filter_map(emulate).collect());
        wrong_code::add(&mut report, verdicts, options);
        self.add_coverage(&mut report, Some(&base), &runner);
        report.passed = report.findings.is_empty();

        self.print(Digest::of_updates(&report));
        self.print_findings(&report, true);
        self.print_coverage(&report);
        for note in &report.notes {
            self.print(format_args!("\n{note}\n"));
        }
        self.print(format_args!(
            "\nReview {}: {}\n",
            report.title().to_lowercase(),
            report.headline()
        ));
        self.publish(&mut report)?;
        let status = if report.passed { 0 } else { session::FAILURE };
        Ok(Ending { status, report })
    }
}
