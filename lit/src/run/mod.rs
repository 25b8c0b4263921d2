//! Runs the planned tests on a pool of threads, and reports what happens as [`Event`]s.
//!
//! Each thread of the pool takes tests from one queue until that is empty, and then helps with the
//! RUN lines of the tests still running. A watchdog thread keeps all the clocks and looks for
//! signals. The calling thread only consumes events, so a slow reader of the output delays no
//! time-out.

mod queue;
mod signals;
mod watchdog;

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

pub use signals::Signals;

use crate::cli::Options;
use crate::exec::{self, Executor, Outcome};
use crate::result::{ResultCode, TestResult};
use crate::select::Job;
use crate::shell::{Reason, Stop};
use crate::test::Test;
use crate::{Error, Host, python};
use queue::Queue;
use watchdog::Watchdog;

/// Events are consumed in batches this far apart, so that no test pays for waking a thread.
const BATCH_INTERVAL: Duration = Duration::from_millis(10);

/// Workers wait when this many events do, which bounds the memory that logs take.
const MAX_PENDING_EVENTS: usize = 512;

/// In-process compilers recurse as deeply as they would on a process's main thread.
const STACK_SIZE: usize = 16 << 20;

/// Threads beyond one a test can only take RUN lines, and few tests have more than this.
const MAX_THREADS_PER_TEST: usize = 32;

/// Lets a caller take part in a run. All but `event` are called on worker threads.
pub trait Hooks: Sync {
    /// How to run a test's RUN lines.
    fn options(&self, _test: &Test) -> exec::Options<'_> {
        exec::Options::default()
    }

    /// Sees a test's outcome before any reporter does, and may change it. A test that Python ran
    /// has a result and no lines.
    fn finished(&self, _test: &Test, _outcome: &mut Outcome) {}

    /// Under `--update-tests`, whether a test of a Python suite that still fails is handed to
    /// lit's own updaters.
    fn leave_to_suite(&self, _test: &Test) -> bool {
        true
    }

    fn event(&self, _event: &Event<'_>) {}
}

/// A plain run.
impl Hooks for () {}

#[derive(Debug)]
pub enum Event<'a> {
    /// A test is still running.
    Slow { test: &'a Test, elapsed: Duration },
    Finished {
        /// The job's place in the plan.
        index: usize,
        job: &'a Job,
        result: TestResult,
        timing: Timing,
        /// See [`Outcome::slow_lines`].
        slow_lines: Vec<usize>,
    },
    /// No more events are waiting, so it is time to show those so far.
    Pause,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub start: SystemTime,
    pub elapsed: Duration,
    /// The number of the thread that ran the test.
    pub worker: usize,
}

/// Why a run ended with tests left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    Signal(i32),
    MaxFailures,
    MaxTime,
}

/// What the threads of one run share.
pub(crate) struct Run<'a> {
    jobs: &'a [Job],
    options: &'a Options,
    hooks: &'a dyn Hooks,
    executor: Executor,
    pool: rayon::ThreadPool,
    queue: Queue<'a>,
    watchdog: Watchdog<'a>,
    failures: AtomicU32,
}

impl<'a> Run<'a> {
    pub fn new(
        jobs: &'a [Job],
        options: &'a Options,
        host: &Host,
        hooks: &'a dyn Hooks,
        signals: &'a Signals,
    ) -> Result<Self, Error> {
        let threads = options
            .workers()
            .min(jobs.len().max(1) * MAX_THREADS_PER_TEST);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        let pool = pool.stack_size(STACK_SIZE).build();
        Ok(Self {
            jobs,
            options,
            hooks,
            executor: Executor::new(settings(options, host)?),
            pool: pool.map_err(|cause| Error::Threads(cause.to_string()))?,
            queue: Queue::new(jobs),
            watchdog: Watchdog::new(threads, options, signals),
            failures: AtomicU32::new(0),
        })
    }

    /// Returns when every process that a test started is gone.
    pub fn execute(&self, mut consume: impl FnMut(Event<'a>)) -> Option<Stopped> {
        let (events, pending) = mpsc::sync_channel(MAX_PENDING_EVENTS);
        thread::scope(|scope| {
            scope.spawn(|| self.watchdog.watch(&events));
            scope.spawn(|| {
                self.pool
                    .broadcast(|thread| self.work(thread.index(), &events));
                self.watchdog.dismiss();
            });
            // Owned here, so that a panic in a consumer releases the workers that wait to send.
            let pending = pending;
            let mut over = false;
            while !over {
                over = self.watchdog.wait_for_dismissal(BATCH_INTERVAL);
                for event in pending.try_iter().chain([Event::Pause]) {
                    self.hooks.event(&event);
                    consume(event);
                }
            }
        });
        self.watchdog.stopped()
    }

    fn work(&self, worker: usize, events: &SyncSender<Event<'a>>) {
        let mut last = None;
        while let Some(index) = self.queue.next(last) {
            last = Some(index);
            let job = &self.jobs[index];
            let Some(stop) = self.watchdog.begin(worker, &job.test) else {
                return;
            };
            let (start, clock) = (SystemTime::now(), Instant::now());
            let outcome = self.run_guarded(job, &stop);
            let elapsed = clock.elapsed().saturating_sub(stop.waited());
            self.watchdog.end(worker);
            if let Some(outcome) = outcome {
                let (slow_lines, result) = (outcome.slow_lines(), outcome.result);
                self.count(&result);
                let timing = Timing {
                    start,
                    elapsed,
                    worker,
                };
                let _ = events.send(Event::Finished {
                    index,
                    job,
                    result,
                    timing,
                    slow_lines,
                });
            }
        }
    }

    /// A fault of rlit's own leaves one test unresolved, and the run goes on.
    fn run_guarded(&self, job: &Job, stop: &Stop) -> Option<Outcome> {
        panic::catch_unwind(AssertUnwindSafe(|| self.run(job, stop))).unwrap_or_else(|_| {
            let log = "rlit panicked while running this test; see its standard error";
            Some(TestResult::new(ResultCode::Unresolved, log).into())
        })
    }

    /// Returns nothing if the test was interrupted.
    fn run(&self, Job { test, last_run }: &Job, stop: &Stop) -> Option<Outcome> {
        let options = exec::Options {
            slow_lines: &last_run.slow_lines,
            ..self.hooks.options(test)
        };
        let python = test.config.python.as_ref();
        let mut outcome = match python.filter(|_| !test.is_native()) {
            Some(python) => python::run(test, python, stop).into(),
            None => self.executor.run(test, &options, stop),
        };
        // Ctrl-C reaches Python at once, and a test that it ended has not failed.
        self.watchdog.look_for_signal();
        let interrupted = || stop.reason() == Some(Reason::Interrupt);
        if interrupted() {
            return None;
        }
        self.hooks.finished(test, &mut outcome);
        if let Some(python) = python.filter(|_| self.wants_updaters(test, &outcome.result)) {
            outcome.result = python::run(test, python, stop);
        }
        (!interrupted()).then_some(outcome)
    }

    fn wants_updaters(&self, test: &Test, result: &TestResult) -> bool {
        self.options.execution.update_tests
            && result.code == ResultCode::Fail
            && test.is_native()
            && self.hooks.leave_to_suite(test)
    }

    fn count(&self, result: &TestResult) {
        if result.code.is_failure() {
            let failures = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
            if self.options.execution.max_failures == Some(failures) {
                self.watchdog.stop_run(Stopped::MaxFailures);
            }
        }
    }
}

/// The executor's settings that the command line asks for.
pub fn settings(options: &Options, host: &Host) -> Result<exec::Settings, Error> {
    let defaults = exec::Settings::default();
    let output_limit = options.param("output_limit").map(|limit| {
        let invalid = |_| Error::Usage(format!("output_limit is not a number of bytes: '{limit}'"));
        limit.parse().map_err(invalid)
    });
    Ok(exec::Settings {
        in_process: host.tools.clone(),
        own_filecheck: options.execution.external_filecheck,
        no_execute: options.execution.no_execute,
        warm: !options.execution.no_warm,
        valgrind: options.execution.valgrind(),
        output_limit: output_limit.transpose()?.unwrap_or(defaults.output_limit),
    })
}
