//! Enforces time-outs and `--max-time`, reports slow tests, and ends a run early when asked.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::{Event, Signals, Stopped};
use crate::lock;
use crate::options::Options;
use crate::shell::{Reason, Stop};
use crate::test::Test;

const TICK: Duration = Duration::from_millis(20);

const DEFAULT_SLOW_AFTER: Duration = Duration::from_secs(30);

/// Extra time for a test that Python runs. Its format enforces the time-out itself, with a better
/// log.
const PYTHON_GRACE: Duration = Duration::from_secs(2);

pub struct Watchdog<'a> {
    signals: &'a Signals,
    /// What each worker is running.
    slots: Vec<Mutex<Option<Running<'a>>>>,
    max_time: Option<Duration>,
    slow_after: Duration,
    stopped: OnceLock<Stopped>,
    dismissed: Mutex<bool>,
    on_dismissal: Condvar,
}

struct Running<'a> {
    test: &'a Test,
    start: Instant,
    stop: Arc<Stop>,
    next_notice: Duration,
}

impl<'a> Watchdog<'a> {
    pub fn new(workers: usize, options: &Options, signals: &'a Signals) -> Self {
        let max_time = options.execution.max_time;
        Self {
            signals,
            slots: (0..workers).map(|_| Mutex::default()).collect(),
            max_time: max_time.map(|seconds| Duration::from_secs(seconds.into())),
            slow_after: options.slow_after.unwrap_or(DEFAULT_SLOW_AFTER),
            stopped: OnceLock::new(),
            dismissed: Mutex::new(false),
            on_dismissal: Condvar::new(),
        }
    }

    /// Starts a test's clock, unless the run has been stopped.
    pub fn begin(&self, worker: usize, test: &'a Test) -> Option<Arc<Stop>> {
        self.look_for_signal();
        // With the slot locked, `stop_run` has either been seen here or will see this test.
        let mut slot = lock(&self.slots[worker]);
        let running = self.stopped().is_none().then(|| Running {
            test,
            start: Instant::now(),
            stop: Arc::default(),
            next_notice: self.slow_after,
        })?;
        Some(slot.insert(running).stop.clone())
    }

    pub fn end(&self, worker: usize) {
        *lock(&self.slots[worker]) = None;
    }

    /// Kills the tests that are running, and lets no more begin.
    pub fn stop_run(&self, why: Stopped) {
        if self.stopped.set(why).is_ok() {
            self.for_each_running(|running| running.stop.fire(Reason::Interrupt));
        }
    }

    fn look_for_signal(&self) {
        if let Some(signal) = self.signals.received() {
            self.stop_run(Stopped::Signal(signal));
        }
    }

    /// Why the run was stopped, if it was. A signal takes precedence over an earlier reason.
    pub fn stopped(&self) -> Option<Stopped> {
        let signal = self.signals.received().map(Stopped::Signal);
        signal.or(self.stopped.get().copied())
    }

    /// The watchdog's thread. Returns once dismissed.
    pub fn watch<T>(&self, events: &SyncSender<Event<'a, T>>) {
        let start = Instant::now();
        while !self.wait_for_dismissal(TICK) {
            self.look_for_signal();
            if self.max_time.is_some_and(|limit| start.elapsed() >= limit) {
                self.stop_run(Stopped::MaxTime);
            }
            self.for_each_running(|running| self.check(running, events));
        }
    }

    pub fn dismiss(&self) {
        *lock(&self.dismissed) = true;
        self.on_dismissal.notify_all();
    }

    /// Waits at most `limit`, and says whether the workers are done.
    pub fn wait_for_dismissal(&self, limit: Duration) -> bool {
        let dismissed = lock(&self.dismissed);
        let waited = (self.on_dismissal).wait_timeout_while(dismissed, limit, |done| !*done);
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }

    fn check<T>(&self, running: &mut Running<'a>, events: &SyncSender<Event<'a, T>>) {
        let Running {
            test,
            start,
            ref stop,
            ..
        } = *running;
        let elapsed = start.elapsed();
        let grace = if test.is_native() {
            Duration::ZERO
        } else {
            PYTHON_GRACE
        };
        if let Some(limit) = test.config.timeout
            && elapsed >= limit + grace + stop.waited()
            && !stop.is_fired()
        {
            stop.fire(Reason::Timeout(limit));
        }
        if !self.slow_after.is_zero() && elapsed >= running.next_notice {
            running.next_notice = running.next_notice.saturating_add(self.slow_after);
            // A notice is not worth waiting for.
            let _ = events.try_send(Event::Slow { test, elapsed });
        }
    }

    fn for_each_running(&self, mut visit: impl FnMut(&mut Running<'a>)) {
        for slot in &self.slots {
            lock(slot).iter_mut().for_each(&mut visit);
        }
    }
}
