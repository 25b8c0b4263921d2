//! The job runner: does a [`Task`] for each test on a pool of threads, and reports [`Event`]s.
//!
//! Each thread of the pool takes tests from one queue until that is empty, and then helps with the
//! RUN lines of the tests still running. A watchdog thread keeps all the clocks and looks for
//! signals. The calling thread only consumes events, so a slow reader of the output delays no
//! time-out.

mod queue;
mod signals;
mod testing;
mod watchdog;

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

pub use signals::Signals;
pub(crate) use testing::Testing;
pub use testing::{Hooks, Tested};

use crate::exec;
use crate::options::Options;
use crate::select::Job;
use crate::shell::Stop;
use crate::test::Test;
use crate::{Error, Host, limits};
use queue::Queue;
use watchdog::Watchdog;

/// Events are consumed in batches this far apart, so that no test pays for waking a thread.
const BATCH_INTERVAL: Duration = Duration::from_millis(10);

/// Workers block once this many events are queued, which bounds the memory that logs take.
const MAX_PENDING_EVENTS: usize = 512;

/// In-process compilers recurse as deeply as they would on a process's main thread.
const STACK_SIZE: usize = 16 << 20;

/// Caps the pool for a run of few tests. A spare thread can only take a RUN line, and few tests
/// have more lines than this.
const MAX_THREADS_PER_TEST: usize = 32;

/// What is done with each test, such as running it or updating its checks.
pub trait Task: Sync {
    type Output: Send;

    /// Does job number `index`, until `stop` is fired. Returns nothing if it was interrupted.
    fn run(&self, index: usize, job: &Job, stop: &Stop) -> Option<Self::Output>;

    /// The output of a job that panicked. Such a fault fails one test, and the run goes on.
    fn after_panic() -> Self::Output;

    /// Whether an output counts towards `--max-failures`.
    fn has_failed(output: &Self::Output) -> bool;
}

#[derive(Debug)]
pub enum Event<'a, Output = Tested> {
    /// A test is still running.
    Slow { test: &'a Test, elapsed: Duration },
    Finished {
        /// The job's place in the plan.
        index: usize,
        job: &'a Job,
        output: Output,
        timing: Timing,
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

/// The worker threads of a run, as many as `-j` allows.
pub struct Runner<'a> {
    options: &'a Options,
    signals: &'a Signals,
    pool: rayon::ThreadPool,
    /// The watchdog's thread.
    clock: rayon::ThreadPool,
}

impl<'a> Runner<'a> {
    /// Starts the threads for so many tests.
    pub fn new(tests: usize, options: &'a Options, signals: &'a Signals) -> Result<Self, Error> {
        let start = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
            let pool = pool.stack_size(STACK_SIZE).build();
            pool.map_err(|cause| Error::Threads(cause.to_string()))
        };
        let clock = start(1)?;
        let threads = options.workers().min(tests.max(1) * MAX_THREADS_PER_TEST);
        limits::make_room_for(threads);
        Ok(Self {
            options,
            signals,
            pool: start(threads)?,
            clock,
        })
    }

    /// Calls `work`, whose parallel iterators then use these threads and no others.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Does `task` for each job, within the tests' time-outs and parallelism groups. Returns when
    /// every process that a test started is gone, and says why if it left jobs undone.
    pub fn run<'j, T: Task>(
        &self,
        jobs: &'j [Job],
        task: &T,
        mut consume: impl FnMut(Event<'j, T::Output>),
    ) -> Option<Stopped>
    where
        'a: 'j,
    {
        let _caught = self.signals.catch();
        let threads = self.pool.current_num_threads();
        let watchdog = Watchdog::new(threads, self.options, self.signals);
        let (queue, failures) = (Queue::new(jobs), AtomicU32::new(0));
        let (events, pending) = mpsc::sync_channel(MAX_PENDING_EVENTS);
        let work = |worker: usize| {
            let mut last = None;
            while let Some(index) = queue.next(last)
                && let Some(stop) = watchdog.begin(worker, &jobs[index].test)
            {
                last = Some(index);
                let finished = run_job(task, index, &jobs[index], worker, &stop);
                watchdog.end(worker);
                if let Some(Event::Finished { output, .. }) = &finished
                    && T::has_failed(output)
                    && self.options.execution.max_failures
                        == Some(failures.fetch_add(1, Ordering::Relaxed) + 1)
                {
                    watchdog.stop_run(Stopped::MaxFailures);
                }
                let _ = finished.map(|event| events.send(event));
            }
        };
        let busy = AtomicUsize::new(threads);
        let work_and_leave = |_: &rayon::Scope, thread: rayon::BroadcastContext| {
            work(thread.index());
            if busy.fetch_sub(1, Ordering::AcqRel) == 1 {
                watchdog.dismiss();
            }
        };
        let consume_all = || {
            // Owned here, so that a panic in a consumer releases the workers that wait to send.
            let pending = pending;
            let mut over = false;
            while !over {
                over = watchdog.wait_for_dismissal(BATCH_INTERVAL);
                pending
                    .try_iter()
                    .chain([Event::Pause])
                    .for_each(&mut consume);
            }
        };
        self.clock.in_place_scope(|clock| {
            clock.spawn(|_| watchdog.watch(&events));
            self.pool.in_place_scope(|workers| {
                workers.spawn_broadcast(work_and_leave);
                consume_all();
            });
        });
        watchdog.stopped()
    }
}

/// Does one job and times it. There is no event if it was interrupted.
fn run_job<'j, T: Task>(
    task: &T,
    index: usize,
    job: &'j Job,
    worker: usize,
    stop: &Stop,
) -> Option<Event<'j, T::Output>> {
    let (start, clock) = (SystemTime::now(), Instant::now());
    let output = panic::catch_unwind(AssertUnwindSafe(|| task.run(index, job, stop)));
    let timing = Timing {
        start,
        elapsed: clock.elapsed().saturating_sub(stop.waited()),
        worker,
    };
    Some(Event::Finished {
        index,
        job,
        output: output.unwrap_or_else(|_| Some(T::after_panic()))?,
        timing,
    })
}

/// The executor's settings that the command line asks for.
pub fn settings(options: &Options, host: &Host) -> Result<exec::Settings, Error> {
    let defaults = exec::Settings::default();
    let output_limit = options.param("output_limit").map(|limit| {
        let invalid = |_| {
            Error::Usage(format!(
                "output_limit is not a number of characters: '{limit}'"
            ))
        };
        limit.parse().map_err(invalid)
    });
    Ok(exec::Settings {
        in_process: host.tools.clone(),
        no_execute: options.execution.no_execute,
        warm: !options.execution.no_warm,
        valgrind: options.execution.valgrind(),
        output_limit: output_limit.transpose()?.unwrap_or(defaults.output_limit),
    })
}
