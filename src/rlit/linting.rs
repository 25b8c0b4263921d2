//! `--lint`, and the gate's use of the lint.

use std::path::PathBuf;

use rlit_lit::run::Runner;
use rlit_lit::{Diagnostic, Error as RunError, discovery, session};

use super::Error;
use super::driver::{Driver, Ending};
use rlit_gate::base::Base;
use rlit_gate::lint::{self, File, Finding};
use rlit_gate::paths::show;
use rlit_gate::report::Report;
use rlit_gate::text::{count, gather};

impl Driver<'_> {
    pub(super) fn lint_only(&mut self) -> Result<Ending, Error> {
        let files = self.files_to_lint()?;
        let runner = Runner::new(files.len(), &self.options.run, self.signals)?;
        let (findings, _) = self.lint(&files, &runner)?;
        for finding in &findings {
            self.print(format_args!("{finding}\n\n"));
        }
        let all = count(files.len(), "file");
        let flawed = gather(&findings, |finding| &finding.path).len();
        self.print(match findings.len() {
            0 => format!("No findings in {all}\n"),
            found => format!("{} in {flawed} of {all}\n", count(found, "finding")),
        });
        let report = Report {
            passed: findings.is_empty(),
            findings,
            ..Report::default()
        };
        let status = if report.passed { 0 } else { session::FAILURE };
        Ok(Ending { status, report })
    }

    /// The findings in order of path, and the revision that they are relative to.
    pub(super) fn lint(
        &self,
        files: &[File],
        runner: &Runner,
    ) -> Result<(Vec<Finding>, Option<Base>), Error> {
        let paths: Vec<&PathBuf> = files.iter().map(|file| &file.path).collect();
        let base = self
            .options
            .modes
            .base
            .as_ref()
            .map(|revision| Base::read(revision, &paths));
        let (base, host) = (base.transpose().map_err(rlit_gate::Error::from)?, self.host);
        let mut findings =
            runner.install(|| lint::lint(files, base.as_ref(), &|path| show(host, path)))?;
        findings.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((findings, base))
    }

    /// The tests that a run would find. Where that can't be known, every file that could be one.
    fn files_to_lint(&mut self) -> Result<Vec<File>, Error> {
        let run = &self.options.run;
        match discovery::discover(run, self.host) {
            Ok(found) if found.diagnostics.is_empty() && !found.tests.is_empty() => {
                return Ok(self
                    .session
                    .select(found.tests)?
                    .iter()
                    .flat_map(lint::files)
                    .collect());
            }
            // Some path is in no suite.
            Ok(_) => {}
            Err(
                RunError::Python(_) | RunError::NoLitPackage { .. } | RunError::ConfigErrors(_),
            ) => {
                let note = "the suite's Python config doesn't load, so the lint reads every file";
                self.session.console.diagnose(&Diagnostic::note(note));
            }
            Err(error) => return Err(error.into()),
        }
        let files = lint::walk(&run.paths)?;
        if files.is_empty() {
            Err(RunError::NoTests.into())
        } else {
            Ok(files)
        }
    }
}
