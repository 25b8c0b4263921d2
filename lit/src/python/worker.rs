//! Runs tests in forks of the helper. There are as many as are ever needed at once.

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

#[derive(Debug, Default)]
pub struct Workers {
    source_sent: bool,
    idle: Vec<Worker>,
    /// Process ids that rlit no longer uses, so that the helper may reap them.
    ended: Vec<i32>,
}

#[derive(Debug)]
struct Worker {
    channel: Channel,
    /// The worker leads a process group, which holds every process that its tests start.
    pid: Pid,
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = kill_process_group(self.pid, Signal::KILL);
    }
}

impl Workers {
    fn take(&mut self, helper: &mut Channel) -> Result<Worker, String> {
        if let Some(worker) = self.idle.pop() {
            return Ok(worker);
        }
        if !self.source_sent {
            let source = include_str!("worker.py");
            helper.ask::<()>(&Request::LoadWorker { source })?;
            self.source_sent = true;
        }
        let (mut channel, theirs) = Channel::pair()?;
        let ended = std::mem::take(&mut self.ended);
        helper.ask::<()>(&Request::ForkWorker { ended })?;
        helper.send_descriptor(theirs)?;
        let pid = Pid::from_raw(helper.receive()?).ok_or("Python did not fork")?;
        channel.receive::<()>()?;
        Ok(Worker { channel, pid })
    }

    fn give_back(&mut self, worker: Worker, reusable: bool) {
        match reusable {
            true => self.idle.push(worker),
            false => self.ended.push(worker.pid.as_raw_nonzero().get()),
        }
    }
}

/// Runs `test`, whose config is `python`, through lit's own classes.
pub fn run(test: &Test, python: &PythonConfig, stop: &Stop) -> TestResult {
    match (ask_worker(test, python, stop), stop.reason()) {
        (Ok(result), _) => result,
        (Err(_), Some(Reason::Timeout(limit))) => {
            let log = format!("Reached timeout of {} seconds", limit.as_secs());
            TestResult::new(ResultCode::Timeout, log)
        }
        (Err(cause), _) => TestResult::new(ResultCode::Unresolved, cause),
    }
}

fn ask_worker(test: &Test, python: &PythonConfig, stop: &Stop) -> Result<TestResult, String> {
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
    };
    let mut worker = {
        let State { channel, workers } = &mut *python.helper.state();
        workers.take(channel)?
    };
    stop.watch(worker.pid);
    let report = worker.channel.ask::<Report>(&Request::Run { job });
    stop.forget(worker.pid);
    let result = report.map(TestResult::from);
    // After a time-out, the group still has the children of the process that lit killed.
    let ended_well = result.as_ref().is_ok_and(|r| r.code != ResultCode::Timeout);
    let workers = &mut python.helper.state().workers;
    workers.give_back(worker, ended_well && !stop.is_fired());
    result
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
