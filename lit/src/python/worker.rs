//! Runs one test in a fork of the helper.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};

use super::{Channel, PythonConfig, Request, State, components};
use crate::config::environment::temp_variables;
use crate::result::{CustomCode, Details, Metric, Part, ResultCode, TestResult};
use crate::shell::{Reason, Stop};
use crate::test::{Marks, Test};

#[derive(Serialize)]
pub struct Job<'a> {
    directory: usize,
    path: Vec<String>,
    listed: Option<usize>,
    exec_root: &'a Path,
    environment: BTreeMap<&'a str, &'a Path>,
    marks: Marks,
    finished: Vec<i32>,
}

/// A `lit.Test.Result`.
#[derive(Deserialize)]
struct Report {
    code: CustomCode,
    output: String,
    elapsed: Option<f64>,
    attempts: u32,
    max_attempts: u32,
    updates: Vec<String>,
    metrics: BTreeMap<String, Metric>,
    micro_results: BTreeMap<String, Report>,
    #[serde(default)]
    missing_features: Vec<String>,
    cases: Option<Vec<(String, Report)>>,
}

/// Runs `test`, whose config is `python`, through lit's own classes.
pub fn run(test: &Test, python: &PythonConfig, stop: &Stop) -> TestResult {
    let forked = fork(test, python, &mut python.helper.state());
    let report = forked.and_then(|(mut channel, pid)| {
        stop.watch(pid);
        let report = channel.receive::<Report>();
        stop.forget(pid);
        // Nothing that the test started may outlive it.
        let _ = kill_process_group(pid, Signal::KILL);
        let mut state = python.helper.state();
        state.finished_workers.push(pid.as_raw_nonzero().get());
        report
    });
    match (report, stop.reason(), test.config.timeout) {
        (Ok(report), ..) => report.into(),
        (Err(_), Some(Reason::Timeout(_)), Some(limit)) => {
            let log = format!("Reached timeout of {} seconds", limit.as_secs());
            TestResult::new(ResultCode::Timeout, log)
        }
        (Err(cause), ..) => TestResult::new(ResultCode::Unresolved, cause),
    }
}

/// Returns the channel on which the worker will report, and its process group.
fn fork(test: &Test, python: &PythonConfig, state: &mut State) -> Result<(Channel, Pid), String> {
    if !state.worker_loaded {
        let source = include_str!("worker.py");
        state.channel.ask::<()>(&Request::LoadWorker { source })?;
        state.worker_loaded = true;
    }
    let temp_dir = test.config.temp_dir.iter();
    let job = Job {
        directory: python.directory,
        path: components(&test.path_in_suite),
        listed: test.listed.as_ref().map(|listed| listed.id),
        exec_root: &test.suite.exec_root,
        environment: temp_dir
            .flat_map(|dir| temp_variables(dir.path()))
            .collect(),
        marks: test.marks,
        finished: std::mem::take(&mut state.finished_workers),
    };
    let (channel, theirs) = Channel::pair()?;
    state.channel.ask::<()>(&Request::ForkWorker { job })?;
    state.channel.send_descriptor(theirs)?;
    let pid = Pid::from_raw(state.channel.receive()?).ok_or("Python did not fork")?;
    Ok((channel, pid))
}

impl From<Report> for TestResult {
    fn from(report: Report) -> Self {
        let details = Details {
            metrics: report.metrics,
            micro_results: report.micro_results.into_iter().map(part).collect(),
            cases: (report.cases).map(|cases| cases.into_iter().map(part).collect()),
            updates: report.updates,
        };
        Self {
            attempts: report.attempts,
            max_attempts: report.max_attempts,
            missing_features: report.missing_features,
            details: Some(Box::new(details)),
            ..Self::new(report.code.into(), report.output)
        }
    }
}

fn part((name, report): (String, Report)) -> Part {
    Part {
        name,
        elapsed: (report.elapsed).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        result: report.into(),
    }
}
