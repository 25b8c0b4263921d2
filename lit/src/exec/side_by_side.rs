//! Runs a test's lines in order, but lets neighbouring independent ones overlap.
//!
//! The thread that runs the test takes such lines from the front, so it reaches the first failure
//! no later than lit would. Idle threads of its pool take them too, the slowest first. Nothing
//! overlaps while there are other tests to run.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use super::Options;
use crate::analysis::{RunLine, may_read_unnamed_output};
use crate::shell::{CommandList, Reason, Shell, Stop, Trace};

/// The time limit for the extra lines, those after a failure, which lit never runs and which must
/// not hang the test. Together they get this long, plus, for each line of the batch,
/// `EXTRA_TIME_FACTOR` times what the test has taken so far.
const MIN_EXTRA_TIME: Duration = Duration::from_secs(10);
const EXTRA_TIME_FACTOR: u32 = 3;

thread_local! {
    /// Whether this thread is in the middle of a test. If so it must not help with another test's
    /// lines, since its own test's time-out is running.
    static IS_BUSY: Cell<bool> = const { Cell::new(false) };
}

/// A line for the internal shell.
pub struct Step<'a> {
    pub line: &'a RunLine,
    pub commands: &'a CommandList,
    /// Its place among the lines known to be slow, the slowest first.
    pub slow_rank: Option<usize>,
}

impl Step<'_> {
    fn is_independent(&self) -> bool {
        self.line.is_independent()
    }

    fn run(&self, shell: &mut Shell) -> Trace {
        shell.run_line(&self.line.protected, self.commands)
    }
}

/// Runs `steps`, and returns the trace of each line that ran. Every line before the first failure
/// has one.
pub fn run(mut shell: Shell, steps: &[Step], options: &Options) -> Vec<Option<Trace>> {
    let keep_going = options.keep_going;
    let is_excused =
        |trace: &Trace| keep_going && options.past_failed_checks && trace.only_checks_failed();
    let start = Instant::now();
    let mut traces = Vec::with_capacity(steps.len());
    // Two lines that write the same unnamed file must keep their order for the one that reads it.
    let last_reader = (0..steps.len()).rfind(|&index| {
        may_read_unnamed_output(
            steps[index].line,
            steps[..index].iter().map(|step| step.line),
        )
    });
    let (in_order, rest) = steps.split_at(last_reader.unwrap_or(0));
    let overlapping = rest.chunk_by(|a, b| a.is_independent() && b.is_independent());
    for group in in_order.chunks(1).chain(overlapping) {
        let first = traces.len();
        match group {
            [step] => traces.push(Some(step.run(&mut shell))),
            _ => traces.extend(Batch::new(&shell, group.iter(), start, keep_going).run(false)),
        }
        let mut latest = traces[first..].iter().flatten();
        if latest.any(|trace| trace.has_failed() && !is_excused(trace)) {
            break;
        }
    }
    if keep_going && traces.len() < steps.len() {
        // What follows a `cd` or an `export` that may not have taken place can't be trusted.
        let keeps_shell = |step: &&Step| !step.line.effects.changes_shell;
        let from_failed = steps[traces.len() - 1..].iter();
        let trusted = from_failed.take_while(keeps_shell).skip(1);
        let independent = trusted.clone().filter(|step| step.is_independent());
        let mut extra = Batch::new(&shell, independent, start, true)
            .run(true)
            .into_iter();
        traces.extend(trusted.map(|step| step.is_independent().then(|| extra.next()?).flatten()));
    }
    traces
}

/// A group of independent lines that may run at once. None of them changes the shell.
struct Batch<'a> {
    shell: &'a Shell<'a>,
    lines: Vec<Line<'a>>,
    /// When the test started.
    start: Instant,
    keep_going: bool,
    /// The index of the first extra line: one after a failure, which lit would not reach.
    first_extra: AtomicUsize,
}

struct Line<'a> {
    step: &'a Step<'a>,
    stop: Arc<Stop>,
    is_taken: AtomicBool,
    trace: OnceLock<Trace>,
}

/// A callback that marks the lines from the given index on as extra.
type MarkExtra<'a> = &'a (dyn Fn(usize) + Sync);

impl<'a> Batch<'a> {
    fn new(
        shell: &'a Shell,
        steps: impl Iterator<Item = &'a Step<'a>>,
        start: Instant,
        keep_going: bool,
    ) -> Self {
        let line = |step| Line {
            step,
            stop: shell.context.stop.branch(),
            is_taken: AtomicBool::new(false),
            trace: OnceLock::new(),
        };
        let lines: Vec<_> = steps.map(line).collect();
        Self {
            shell,
            start,
            keep_going,
            first_extra: lines.len().into(),
            lines,
        }
    }

    fn run(self, follows_failure: bool) -> Vec<Option<Trace>> {
        thread::scope(|threads| {
            // Dropped when every line has ended, which lets the timer go.
            let timer = OnceLock::new();
            let mark_extra = |first: usize| {
                if self.first_extra.fetch_min(first, Ordering::Relaxed) <= first {
                    return;
                }
                if self.keep_going {
                    timer.get_or_init(|| self.start_timer(threads));
                } else {
                    self.stop_extra_lines();
                }
            };
            if follows_failure {
                mark_extra(0);
            }
            self.share_out(&mark_extra);
        });
        let first_extra = self.first_extra.into_inner();
        let completed = |(index, line): (usize, Line)| {
            let counts =
                |trace: &Trace| index < first_extra || (self.keep_going && !trace.was_stopped());
            line.trace.into_inner().filter(counts)
        };
        self.lines.into_iter().enumerate().map(completed).collect()
    }

    /// Runs the lines here, and on each thread of the pool that is or becomes idle.
    fn share_out(&self, mark_extra: MarkExtra) {
        let in_order = 0..self.lines.len();
        let is_in_pool = rayon::current_thread_index().is_some();
        if !(is_in_pool && self.shell.context.config.side_by_side.enabled) {
            return self.take(in_order, mark_extra);
        }
        let mut slowest_first: Vec<_> = in_order.clone().collect();
        slowest_first.sort_by_key(|&index| self.lines[index].step.slow_rank.unwrap_or(usize::MAX));
        let help = |_: &rayon::Scope| {
            if !IS_BUSY.get() {
                self.take(slowest_first.iter().copied(), mark_extra);
            }
        };
        let was_busy = IS_BUSY.replace(true);
        rayon::in_place_scope(|scope| {
            let helpers = 1..rayon::current_num_threads().min(self.lines.len());
            helpers.for_each(|_| scope.spawn(help));
            self.take(in_order.clone(), mark_extra);
            // Waiting here, not in rayon, leaves other tests' offers of work for idle threads.
            in_order.for_each(|index| self.finish(index, mark_extra));
        });
        IS_BUSY.set(was_busy);
    }

    /// Runs those of `indices` that no other thread has taken.
    fn take(&self, indices: impl Iterator<Item = usize>, mark_extra: MarkExtra) {
        let is_free = |&index: &usize| !self.lines[index].is_taken.swap(true, Ordering::Relaxed);
        indices
            .filter(is_free)
            .for_each(|index| self.finish(index, mark_extra));
    }

    /// Runs a line, or waits for the thread that is running it.
    fn finish(&self, index: usize, mark_extra: MarkExtra) {
        let line = &self.lines[index];
        let trace = line.trace.get_or_init(|| {
            let mut shell = self.shell.clone();
            shell.context.stop = &line.stop;
            line.step.run(&mut shell)
        });
        if trace.has_failed() {
            mark_extra(index + 1);
        }
    }

    /// Stops the extra lines when their time is up, unless the result is dropped first.
    fn start_timer<'s>(&'s self, threads: &'s thread::Scope<'s, '_>) -> mpsc::Sender<()> {
        let (sender, receiver) = mpsc::channel();
        let each = self.start.elapsed() * EXTRA_TIME_FACTOR;
        let patience = MIN_EXTRA_TIME + each * self.lines.len() as u32;
        let timer = thread::Builder::new().spawn_scoped(threads, move || {
            // A line that was still running may fail later, and make more lines extra.
            while receiver.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
                self.stop_extra_lines();
            }
        });
        if timer.is_err() {
            self.stop_extra_lines();
        }
        sender
    }

    fn stop_extra_lines(&self) {
        for line in &self.lines[self.first_extra.load(Ordering::Relaxed)..] {
            line.stop.fire(Reason::Interrupt);
        }
    }
}
