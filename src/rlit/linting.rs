//! `--lint`, and what it shares with the gate: the lint and the comparison with a base.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rlit_gate::base::{Base, Scope, Suites};
use rlit_gate::lint::{self, File, Finding};
use rlit_gate::paths::{is_file, resolved, show};
use rlit_gate::report::Report;
use rlit_gate::text::{clip, count, gather};
use rlit_lit::discovery::{self, Root};
use rlit_lit::run::Runner;
use rlit_lit::select::Plan;
use rlit_lit::{Diagnostic, session};

use super::Error;
use super::driver::{Driver, Ending};

/// How many notes of each kind the terminal gets, and how long each may be.
const MOST_NOTES: usize = 10;
const NOTE_WIDTH: usize = 300;

/// The files to lint.
#[derive(Default)]
pub struct Files {
    pub tests: Vec<File>,
    /// Those that a filter or a shard leaves out.
    unselected: Vec<File>,
    /// Whether they all come with the config of their suite.
    has_configs: bool,
    /// The paths and suites in which there is no test to read.
    empty: Vec<PathBuf>,
}

impl Files {
    /// Every file under `paths` that could be a test, with no config.
    pub fn walk(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut files = Self::default();
        for path in paths {
            files.tests.extend(lint::walk(path)?);
        }
        Ok(files)
    }

    pub fn of(plan: &Plan) -> Self {
        Self {
            tests: lint::files(plan.jobs.iter().map(|job| &job.test)),
            unselected: lint::files(&plan.excluded),
            has_configs: true,
            empty: Vec::new(),
        }
    }
}

impl Driver<'_> {
    pub(super) fn lint_only(&mut self) -> Result<Ending, Error> {
        let files = self.files_to_lint()?;
        let runner = Runner::new(files.tests.len(), &self.options.run, self.signals)?;
        let base = self.read_base(&files, &runner)?;
        let findings = self.lint(&files, base.as_ref(), &runner)?;
        let empty = files
            .empty
            .iter()
            .map(|path| format!("no test was read in {}", show(self.host, path)));
        let mut report = Report {
            findings,
            incomplete: empty.collect(),
            ..self.empty_report()
        };
        self.add_coverage(&mut report, base.as_ref(), &runner);
        report.passed = report.findings.is_empty() && report.incomplete.is_empty();

        for finding in &report.findings {
            self.print(format_args!("{finding}\n\n"));
        }
        self.print_coverage(&report);
        let all = count(files.tests.len(), "file");
        let flawed = gather(&report.findings, |finding| &finding.path).len();
        match report.findings.len() {
            0 if !report.passed => {}
            0 => self.print(format_args!("No findings in {all}\n")),
            found => self.print(format_args!(
                "{} in {flawed} of {all}\n",
                count(found, "finding")
            )),
        }
        for reason in &report.incomplete {
            self.print(format_args!("The lint is incomplete: {reason}\n"));
        }
        self.publish(&mut report)?;
        let status = if report.passed { 0 } else { session::FAILURE };
        Ok(Ending { status, report })
    }

    /// Lints `files`, and returns the findings in order of path. With a `base`, only new ones
    /// count.
    pub(super) fn lint(
        &self,
        files: &Files,
        base: Option<&Base>,
        runner: &Runner,
    ) -> Result<Vec<Finding>, Error> {
        let host = self.host;
        let mut findings =
            runner.install(|| lint::lint(&files.tests, base, &|path| show(host, path)))?;
        findings.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(findings)
    }

    /// Reads the tests of the revision that `--base` names, if it is given.
    pub(super) fn read_base(&self, files: &Files, runner: &Runner) -> Result<Option<Base>, Error> {
        let (options, host) = (self.options, self.host);
        let suites = Suites {
            roots: &self.session.roots,
            options: &options.run,
        };
        let scope = Scope {
            paths: &options.run.paths,
            tests: &files.tests,
            unselected: &files.unselected,
            suites: files.has_configs.then_some(suites),
        };
        let read = |name: &String| runner.install(|| Base::read(name, scope, host));
        Ok(options.modes.base.as_ref().map(read).transpose()?)
    }

    /// Adds what the tests have lost and gained since `base`.
    pub(super) fn add_coverage(&self, report: &mut Report, base: Option<&Base>, runner: &Runner) {
        let host = self.host;
        if let Some(base) = base {
            let coverage = runner.install(|| base.finish(host));
            report.coverage = coverage.notes;
            // A function that has lost its checks needs no second finding for having none.
            let places = HashSet::<_>::from_iter(coverage.findings.iter().map(Finding::place));
            let is_repeated = |it: &Finding| {
                it.rule == lint::Rule::UncheckedFunction && places.contains(&it.place())
            };
            report.findings.retain(|finding| !is_repeated(finding));
            report.findings.splice(..0, coverage.findings);
        }
    }

    pub(super) fn print_coverage(&mut self, report: &Report) {
        if !report.coverage.is_empty() {
            self.print("\n");
        }
        for (heading, notes) in report.coverage_by_heading() {
            for note in notes.iter().take(MOST_NOTES) {
                self.print(format_args!(
                    "{heading}: {}\n",
                    clip(&note.to_string(), NOTE_WIDTH)
                ));
            }
            if let rest @ 1.. = notes.len().saturating_sub(MOST_NOTES) {
                self.print(format_args!("{heading}: {rest} more\n"));
            }
        }
    }

    /// Finds the files to lint: the tests that a run would find or, where that can't be known,
    /// every file that could be a test.
    fn files_to_lint(&mut self) -> Result<Files, Error> {
        let (run, host) = (&self.options.run, self.host);
        let mut files = Files::default();
        let mut outside = Vec::from_iter(run.paths.iter().cloned());
        match discovery::discover(run, host) {
            Ok(mut found)
                if !found.tests.is_empty()
                    || found.roots.iter().any(|root| root.source().is_dir()) =>
            {
                let tests = found.tests.iter().filter(|test| is_file(test));
                let tests = Vec::from_iter(tests.map(|test| test.source_path()));
                let holders =
                    HashSet::<&Path>::from_iter(tests.iter().flat_map(|test| test.ancestors()));
                let has_tests = |root: &Root| holders.contains(root.source().as_path());
                // A file that is named is read even if it is no test.
                found
                    .roots
                    .retain(|root| has_tests(root) || root.source().is_dir());

                let places = found
                    .roots
                    .iter()
                    .flat_map(|root| [root.source(), root.config_folder.join(&root.path_in_suite)]);
                let places = Vec::from_iter(places.map(|place| resolved(&place)));
                let searched =
                    HashSet::<&Path>::from_iter(places.iter().flat_map(|place| place.ancestors()));
                outside.retain(|path| !searched.contains(&*resolved(&host.absolute(path))));
                // A suite of unit tests has no files, and needs none as long as another suite has.
                let empty = found
                    .roots
                    .iter()
                    .filter(|root| !has_tests(root) && (root.has_files || tests.is_empty()));
                let empty = empty.map(Root::source).collect();
                for diagnostic in found.diagnostics.iter().filter(|_| outside.is_empty()) {
                    self.session.console.diagnose(diagnostic);
                }
                self.session.roots = found.roots;
                let plan = (!found.tests.is_empty()).then(|| self.session.select(found.tests));
                files = plan
                    .transpose()?
                    .flatten()
                    .as_ref()
                    .map(Files::of)
                    .unwrap_or_default();
                files.empty = empty;
            }
            Ok(_) => {}
            Err(error) if error.is_unloaded_config() => {
                let note = "the suite's Python config doesn't load, so the lint reads every file";
                self.session.console.diagnose(&Diagnostic::note(note));
            }
            Err(error) => return Err(error.into()),
        }
        for path in outside {
            let found = lint::walk(&path)?;
            let is_needed = path.is_dir() || run.paths.len() == 1;
            if is_needed && !found.iter().any(File::has_run_lines) {
                files.empty.push(path);
            }
            files.tests.extend(found);
            files.has_configs = false;
        }
        Ok(files)
    }
}
