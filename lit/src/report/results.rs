//! The verdicts of a whole run.

use std::iter::zip;
use std::time::{Duration, Instant};

use super::ReportFiles;
use super::logs::{LogSpan, Logs};
use crate::history::LastRun;
use crate::options::Options;
use crate::result::{Details, ResultCode, TestResult};
use crate::run::{Event, Stopped, Tested, Timing};
use crate::select::Plan;
use crate::test::Test;
use crate::{Error, Host, affected};

pub struct Results {
    /// One for each test found, whether it ran or not.
    pub records: Vec<Record>,
    pub elapsed: Duration,
    /// Why the run ended early.
    pub stopped: Option<Stopped>,
    /// What `--affected` skipped, if it was given.
    pub affected: Option<affected::Summary>,
    pub(super) files: ReportFiles,
    pub(super) logs: Logs,
}

#[derive(Debug)]
pub struct Record {
    pub test: Test,
    pub verdict: Verdict,
    /// Whether it was in the plan. A shard's reports leave out the other tests.
    pub selected: bool,
}

/// A [`TestResult`] without its log.
#[derive(Debug)]
pub struct Verdict {
    pub code: ResultCode,
    /// Absent if the test did not run.
    pub timing: Option<Timing>,
    pub(super) missing_features: Box<[String]>,
    pub(super) details: Option<Box<Details>>,
    pub(super) log: Option<LogSpan>,
    /// Its entry for the history, if it ran.
    last_run: Option<LastRun>,
}

impl Verdict {
    fn new(result: TestResult, timing: Option<Timing>, logs: &mut Logs) -> Self {
        Self {
            code: result.code,
            timing,
            missing_features: result.missing_features.into(),
            details: result.details,
            log: logs.keep(&result.output),
            last_run: None,
        }
    }

    fn not_run(code: ResultCode) -> Self {
        Self::new(TestResult::new(code, ""), None, &mut Logs::default())
    }

    pub fn elapsed(&self) -> Duration {
        self.timing.map_or(Duration::ZERO, |timing| timing.elapsed)
    }
}

impl Results {
    /// Adds a result that came from no run, such as a finding of the lint.
    pub fn add(&mut self, test: Test, result: TestResult) {
        self.add_timed(test, result, None);
    }

    /// Changes the logs that the report files will have.
    pub fn rewrite_logs(&mut self, rewrite: impl Fn(&str) -> String) {
        for Record { verdict, .. } in self.records.iter_mut().filter(|r| r.verdict.log.is_some()) {
            verdict.log = self.logs.keep(&rewrite(&self.logs.read(verdict.log)));
        }
    }

    pub fn has_failures(&self) -> bool {
        self.records.iter().any(|r| r.verdict.code.is_failure())
    }

    /// The history entries of the tests that ran.
    pub(crate) fn last_runs(&self) -> impl Iterator<Item = (&Test, LastRun)> {
        let records = self.records.iter();
        records.filter_map(|record| Some((&record.test, record.verdict.last_run.clone()?)))
    }

    /// Replaces each GoogleTest shard by its cases, and drops the shards that were not selected.
    pub(crate) fn expand_shards(&mut self) {
        let shards: Vec<_> = self.records.extract_if(.., |r| r.test.is_shard()).collect();
        for mut shard in shards.into_iter().filter(|shard| shard.selected) {
            let details = shard.verdict.details.as_mut();
            let Some(cases) = details.and_then(|details| details.cases.take()) else {
                self.records.push(shard);
                continue;
            };
            let mut timing = shard.verdict.timing;
            for case in cases {
                let mut test = shard.test.clone();
                test.path_in_suite = case.name.into();
                if let Some(timing) = &mut timing {
                    timing.elapsed = case.elapsed.unwrap_or_default();
                }
                self.add_timed(test, case.result, timing);
                if let Some(timing) = &mut timing {
                    timing.start += timing.elapsed;
                }
            }
        }
    }

    fn add_timed(&mut self, test: Test, result: TestResult, timing: Option<Timing>) {
        self.records.push(Record {
            test,
            verdict: Verdict::new(result, timing, &mut self.logs),
            selected: true,
        });
    }
}

/// Gathers [`Results`] from events.
pub(crate) struct Recorder {
    /// One for each job.
    verdicts: Vec<Verdict>,
    files: ReportFiles,
    logs: Logs,
    start: Instant,
}

impl Recorder {
    pub fn start(plan: &Plan, options: &Options, host: &Host) -> Result<Self, Error> {
        let files = ReportFiles::create(options, host)?;
        let skipped = |_| Verdict::not_run(ResultCode::Skipped);
        Ok(Self {
            verdicts: plan.jobs.iter().map(skipped).collect(),
            logs: if files.is_empty() {
                Logs::default()
            } else {
                Logs::create(host)?
            },
            files,
            start: Instant::now(),
        })
    }

    pub fn note(&mut self, event: Event<'_>) {
        if let Event::Finished {
            index,
            job,
            output:
                Tested {
                    result,
                    slow_lines,
                    is_partial,
                },
            timing,
        } = event
        {
            let mut last_run = job.last_run.clone();
            last_run.failed = result.code.is_failure();
            if !is_partial {
                last_run.seconds = timing.elapsed.as_secs_f64();
                last_run.slow_lines = slow_lines.into();
            }
            self.verdicts[index] = Verdict {
                last_run: (result.code != ResultCode::Excluded).then_some(last_run),
                ..Verdict::new(result, Some(timing), &mut self.logs)
            };
        }
    }

    pub fn finish(self, plan: Plan, stopped: Option<Stopped>) -> Results {
        let record = |test, verdict, selected| Record {
            test,
            verdict,
            selected,
        };
        let selected =
            zip(plan.jobs, self.verdicts).map(|(job, verdict)| record(job.test, verdict, true));
        let excluded = |test| record(test, Verdict::not_run(ResultCode::Excluded), false);
        Results {
            records: selected
                .chain(plan.excluded.into_iter().map(excluded))
                .collect(),
            elapsed: self.start.elapsed(),
            stopped,
            affected: None,
            files: self.files,
            logs: self.logs,
        }
    }
}
