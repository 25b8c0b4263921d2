//! Runs a test's lines in order, but lets neighbouring independent ones overlap.
//!
//! The thread that runs the test takes such lines from the front, one after another. Idle threads
//! of its pool do the same, so nothing overlaps while there are other tests to run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use crate::shell::{self, CommandList, Reason, Shell, Stop, Trace};

/// lit never runs the lines after a failure, so they must not hang the test. Together they get
/// this long, and for each of them a multiple of the time that the test has taken so far.
const MIN_EXTRA_TIME: Duration = Duration::from_secs(10);
const EXTRA_TIME_FACTOR: u32 = 3;

/// A line for the internal shell.
pub struct Step<'a> {
    pub commands: &'a CommandList,
    pub is_independent: bool,
}

/// Each line's trace, as far as lines ran. None before the first failure is missing.
pub fn run(mut shell: Shell, steps: &[Step], keep_going: bool) -> Vec<Option<Trace>> {
    let start = Instant::now();
    let mut traces = Vec::with_capacity(steps.len());
    for group in steps.chunk_by(|a, b| a.is_independent && b.is_independent) {
        let first = traces.len();
        match group {
            [step] => traces.push(Some(shell.run(step.commands))),
            _ => traces.extend(Batch::new(&shell, group.iter(), start).run(keep_going, None)),
        }
        if traces[first..]
            .iter()
            .flatten()
            .any(|trace| trace.status != 0)
        {
            break;
        }
    }
    if keep_going && traces.len() < steps.len() {
        // What follows a `cd` or an `export` that may not have taken place can't be trusted.
        let keeps_shell = |step: &&Step| !step.commands.commands().any(shell::changes_shell);
        let trusted = steps[traces.len() - 1..]
            .iter()
            .take_while(keeps_shell)
            .skip(1);
        let batch = Batch::new(
            &shell,
            trusted.clone().filter(|step| step.is_independent),
            start,
        );
        let mut extra = batch.run(true, Some(0)).into_iter();
        traces.extend(trusted.map(|step| step.is_independent.then(|| extra.next()?).flatten()));
    }
    traces
}

/// Independent lines, which leave the shell as it is.
struct Batch<'a> {
    shell: &'a Shell<'a>,
    lines: Vec<Line<'a>>,
    /// When the test started.
    start: Instant,
    /// The first line that no thread has taken.
    next: AtomicUsize,
    /// The first line that a run in order would not reach.
    first_extra: AtomicUsize,
}

struct Line<'a> {
    commands: &'a CommandList,
    stop: Arc<Stop>,
    trace: OnceLock<Trace>,
}

impl<'a> Batch<'a> {
    fn new(shell: &'a Shell, steps: impl Iterator<Item = &'a Step<'a>>, start: Instant) -> Self {
        let line = |step: &Step<'a>| Line {
            commands: step.commands,
            stop: shell.context.stop.branch(),
            trace: OnceLock::new(),
        };
        let lines: Vec<_> = steps.map(line).collect();
        Self {
            shell,
            start,
            next: 0.into(),
            first_extra: lines.len().into(),
            lines,
        }
    }

    /// `first_extra` is `Some(0)` if an earlier line has failed.
    fn run(self, keep_going: bool, first_extra: Option<usize>) -> Vec<Option<Trace>> {
        thread::scope(|threads| {
            // Dropped when every line has ended, which lets the timer go.
            let timer = OnceLock::new();
            let mark_extra = |first: usize| {
                self.first_extra.fetch_min(first, Ordering::Relaxed);
                if !keep_going {
                    self.stop_extra_lines();
                } else if first < self.lines.len() {
                    timer.get_or_init(|| self.start_timer(threads));
                }
            };
            first_extra.map(mark_extra);
            self.share_out(&|| self.take_lines(&mark_extra));
        });
        let completed = |(index, line): (usize, Line)| {
            let is_extra = index >= self.first_extra.load(Ordering::Relaxed);
            line.trace
                .into_inner()
                .filter(|trace| !is_extra || (keep_going && !trace.was_stopped()))
        };
        self.lines.into_iter().enumerate().map(completed).collect()
    }

    /// Runs `work` here, and on each thread of the pool that is or becomes idle.
    fn share_out(&self, work: &(dyn Fn() + Sync)) {
        if !self.shell.context.config.side_by_side.enabled
            || rayon::current_thread_index().is_none()
        {
            return work();
        }
        rayon::in_place_scope(|scope| {
            for _ in 1..rayon::current_num_threads().min(self.lines.len()) {
                scope.spawn(|_| work());
            }
            work();
        });
    }

    fn take_lines(&self, mark_extra: &dyn Fn(usize)) {
        loop {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(line) = self.lines.get(index) else {
                return;
            };
            let mut shell = self.shell.clone();
            shell.context.stop = &line.stop;
            if line.trace.get_or_init(|| shell.run(line.commands)).status != 0
                && index < self.first_extra.load(Ordering::Relaxed)
            {
                mark_extra(index + 1);
            }
        }
    }

    /// Stops the extra lines when their time is up, unless the result is dropped first.
    fn start_timer<'s>(&'s self, threads: &'s thread::Scope<'s, '_>) -> mpsc::Sender<()> {
        let (sender, receiver) = mpsc::channel();
        let patience =
            MIN_EXTRA_TIME + self.start.elapsed() * EXTRA_TIME_FACTOR * self.lines.len() as u32;
        threads.spawn(move || {
            // A line that was still running may fail later, and make more lines extra.
            while receiver.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
                self.stop_extra_lines();
            }
        });
        sender
    }

    fn stop_extra_lines(&self) {
        let extra = &self.lines[self.first_extra.load(Ordering::Relaxed)..];
        extra
            .iter()
            .for_each(|line| line.stop.fire(Reason::Interrupt));
    }
}
