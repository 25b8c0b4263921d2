//! The task of running a test for its verdict.

use super::{Signals, Task};
use crate::affected::Affected;
use crate::exec::{self, Executor, Outcome, Rerun};
use crate::options::Options;
use crate::python;
use crate::result::{ResultCode, TestResult};
use crate::select::Job;
use crate::shell::{Reason, Stop};
use crate::test::Test;

/// Callbacks through which a caller takes part in a run. All are called on worker threads.
pub trait Hooks: Sync {
    /// How to run a test's RUN lines.
    fn options(&self, test: &Test) -> exec::Options<'_>;

    /// Sees a test's outcome before any reporter does, and may change it. A test that Python ran
    /// has a result and no lines.
    fn finished(&self, test: &Test, outcome: &mut Outcome, rerun: Rerun);

    /// Under `--update-tests`, whether a test of a Python suite that still fails is handed to
    /// lit's own updaters.
    fn leave_to_suite(&self, test: &Test) -> bool;
}

/// The output of running one test, as the reporters get it.
#[derive(Debug)]
pub struct Tested {
    pub result: TestResult,
    /// See [`Outcome::slow_lines`].
    pub slow_lines: Vec<usize>,
    /// `--affected` skipped some of it, so its time says nothing of the whole test's.
    pub is_partial: bool,
}

pub(crate) struct Testing<'a> {
    pub options: &'a Options,
    pub hooks: &'a dyn Hooks,
    pub signals: &'a Signals,
    pub executor: Executor,
    pub affected: Option<&'a Affected>,
}

impl Task for Testing<'_> {
    type Output = Tested;

    fn run(&self, _: usize, Job { test, last_run }: &Job, stop: &Stop) -> Option<Tested> {
        let options = exec::Options {
            slow_lines: &last_run.slow_lines,
            affected: self.affected,
            failed_last_time: last_run.failed,
            ..self.hooks.options(test)
        };
        let python = test.config.python.as_ref();
        let mut outcome = match python.filter(|_| !test.is_native()) {
            Some(python) => python::run(test, python, stop).into(),
            None => self.executor.run(test, &options, stop),
        };
        // Ctrl-C reaches Python before the watchdog, and a test that it ended has not failed.
        let interrupted =
            || stop.reason() == Some(Reason::Interrupt) || self.signals.received().is_some();
        if interrupted() {
            return None;
        }
        let executor = &self.executor;
        self.hooks.finished(
            test,
            &mut outcome,
            Rerun {
                executor,
                test,
                stop,
            },
        );
        if let Some(selection) = &outcome.selection {
            selection.note(test, &outcome);
        }
        if let Some(python) = python.filter(|_| self.wants_updaters(test, &outcome.result)) {
            outcome.result = python::run(test, python, stop);
        }
        (!interrupted()).then(|| Tested {
            slow_lines: outcome.slow_lines(),
            is_partial: outcome.selection.is_some_and(|s| s.skips_any()),
            result: outcome.result,
        })
    }

    fn after_panic() -> Tested {
        let log = "rlit panicked while running this test; see its standard error";
        Tested {
            result: TestResult::new(ResultCode::Unresolved, log),
            slow_lines: Vec::new(),
            is_partial: false,
        }
    }

    fn has_failed(tested: &Tested) -> bool {
        tested.result.code.is_failure()
    }
}

impl Testing<'_> {
    fn wants_updaters(&self, test: &Test, result: &TestResult) -> bool {
        self.options.execution.update_tests
            && result.code == ResultCode::Fail
            && test.is_native()
            && self.hooks.leave_to_suite(test)
    }
}
