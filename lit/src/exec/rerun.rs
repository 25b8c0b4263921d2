//! Runs some of a test's lines a second time, to see whether they print the same.

use super::{Executor, LineResult, Options};
use crate::analysis::with_dependencies;
use crate::shell::Stop;
use crate::test::Test;

/// A test that has run, and can run again.
#[derive(Clone, Copy)]
pub struct Rerun<'a> {
    pub executor: &'a Executor,
    pub test: &'a Test,
    pub stop: &'a Stop,
}

impl Rerun<'_> {
    /// Runs the lines of `first` that have these `numbers`, and those that they depend on, with
    /// another address layout. FileCheck's input is kept and not checked.
    pub fn lines(&self, first: &[LineResult], numbers: &[usize]) -> Vec<LineResult> {
        // The second run has the whole time-out too.
        let traces = first.iter().flat_map(|result| &result.trace);
        self.stop.add_wait(traces.map(|trace| trace.elapsed).sum());
        let lines = Vec::from_iter(first.iter().map(|result| result.line.clone()));
        let needed = with_dependencies(&lines, |line| numbers.contains(&line.number));
        let options = Options {
            skip_checks: true,
            other_layout: true,
            ..Options::default()
        };
        let needed = needed.into_iter().cloned().collect();
        (self.executor)
            .run_lines(self.test, needed, &options, self.stop)
            .lines
    }
}
