//! `--watch`: runs every test, and from then on the ones that a change touches.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Error;
use super::driver::{Driver, Exit};
use super::watch::Watch;
use rlit_gate::text::count;

#[derive(Default)]
struct History {
    /// The files of the tests that have run since they last changed.
    settled: HashSet<PathBuf>,
    /// The names of the tests that failed when they last ran.
    failing: HashSet<String>,
    /// The files of the tests whose program is being linked.
    waiting: HashSet<PathBuf>,
}

impl Driver<'_> {
    pub(super) fn watch(&mut self) -> Result<Exit, Error> {
        let host = self.host;
        let mut watch = Watch::new(&host.executable);
        let built = || {
            host.executable
                .metadata()
                .and_then(|file| file.modified())
                .ok()
        };
        let first_built = built();
        let mut history = History::default();
        self.round(&watch, &mut history)?;
        loop {
            let changes = watch.wait(|| self.signals.received().is_some());
            if let Some(signal) = self.signals.received() {
                return Ok(Exit::Status(128 + signal as u8));
            }
            if built().is_some() && built() != first_built {
                return Ok(Exit::Restart);
            }
            let is_settled = |test: &PathBuf| !changes.has_config && !changes.tests.contains(test);
            history.settled.retain(is_settled);
            history.waiting = changes.waiting;
            // A config that is being edited may not load for a while.
            if let Err(error) = self.round(&watch, &mut history) {
                self.print_error(&error);
            }
        }
    }

    fn round(
        &mut self,
        watch: &Watch,
        History {
            settled,
            failing,
            waiting,
        }: &mut History,
    ) -> Result<(), Error> {
        let run = &self.options.run;
        for path in &run.paths {
            watch.add_tree(&self.host.absolute(path));
        }
        let Some(mut work) = self.plan()? else {
            return Ok(());
        };
        let jobs = &mut work.plan.jobs;
        let names: HashSet<String> = jobs.iter().map(|job| job.test.name()).collect();
        failing.retain(|name| names.contains(name));
        let config_prefix = run.config_prefix.as_deref().unwrap_or("lit");
        watch.add_tests(jobs.iter().map(|job| &job.test), config_prefix);
        let is_due = |source: &PathBuf| !settled.contains(source) && !waiting.contains(source);
        jobs.retain(|job| is_due(&job.test.source_path()));
        if jobs.is_empty() {
            return Ok(());
        }
        jobs.sort_by_cached_key(|job| !failing.contains(&job.test.name()));
        for job in jobs {
            failing.remove(&job.test.name());
            settled.insert(job.test.source_path());
        }
        let tests = self.run(work, Some(watch))?.report.tests;
        failing.extend(
            tests
                .into_iter()
                .filter(|test| test.failed)
                .map(|test| test.name),
        );
        if self.signals.received().is_none() {
            let failing = count(failing.len(), "failing test");
            self.print(format_args!(
                "\nWatching for changes, with {failing}. Ctrl-C ends it.\n\n"
            ));
        }
        Ok(())
    }
}
