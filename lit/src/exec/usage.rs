//! Counts how often each tool ran, for how long, and whether it was warm.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::record::Record;
use crate::analysis::RunLine;
use crate::config::Config;
use crate::lock;
use crate::shell::{Cold, CommandResult, Launch};
use crate::test::Test;

/// The commands of a run so far.
#[derive(Debug, Default)]
pub struct Usage(Mutex<BTreeMap<(PathBuf, Launch), ToolUse>>);

/// The runs of one tool that were started in one way.
#[derive(Clone, Debug)]
pub struct ToolUse {
    /// Its file, or the name that it was called by.
    pub program: PathBuf,
    pub launch: Launch,
    pub runs: u32,
    /// Each run's time from start to end, added up. Zero for the commands of an external shell.
    pub time: Duration,
    pub quickest: Duration,
    /// The config of the first test that ran it.
    pub config: Arc<Config>,
}

impl Usage {
    pub(super) fn add(&self, test: &Test, lines: &[RunLine], record: &Record) {
        let mut tools = lock(&self.0);
        let mut count = |program: PathBuf, launch: Launch, time| {
            let tool = tools
                .entry((program, launch))
                .or_insert_with_key(|key| ToolUse {
                    program: key.0.clone(),
                    launch: key.1.clone(),
                    runs: 0,
                    time: Duration::ZERO,
                    quickest: time,
                    config: test.config.clone(),
                });
            tool.runs += 1;
            tool.time += time;
            tool.quickest = tool.quickest.min(time);
        };
        let program = |result: &CommandResult| match &result.launch {
            Launch::InProcess { name, .. } => Some(name.into()),
            _ => result.program.clone(),
        };
        match record {
            Record::Internal(traces) => {
                for result in traces.iter().flatten().flat_map(|trace| &trace.commands) {
                    if let Some(program) = program(result) {
                        count(program, result.launch.clone(), result.elapsed);
                    }
                }
            }
            Record::External(trace) => {
                let launch = || Launch::Spawned(Cold::ExternalShell);
                for shell in trace.commands.iter().filter_map(program) {
                    count(shell, launch(), trace.elapsed);
                }
                // Only after a success is it known that all lines ran.
                let lists = lines.iter().flat_map(|line| &line.commands);
                for command in lists
                    .flat_map(|list| list.commands())
                    .filter(|_| !trace.has_failed())
                {
                    if let Some(name) = command.call().words.first() {
                        count(name.text.clone().into(), launch(), Duration::ZERO);
                    }
                }
            }
        }
    }

    /// Every tool that ran, sorted by total time, the longest first.
    pub fn tools(&self) -> Vec<ToolUse> {
        let tools = lock(&self.0);
        let mut tools = Vec::from_iter(tools.values().cloned());
        tools.sort_by_key(|tool| std::cmp::Reverse((tool.time, tool.runs)));
        tools
    }
}
