//! The verdicts of a whole run.
//!
//! Logs would outweigh everything else, so they are kept only if a report file needs them, and
//! then in a temporary file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use super::ReportFiles;
use crate::result::{Details, ResultCode, TestResult};
use crate::run::{Stopped, Timing};
use crate::test::Test;

pub struct Results {
    /// One for each test found, whether it ran or not.
    pub records: Vec<Record>,
    pub elapsed: Duration,
    /// Why the run ended early.
    pub stopped: Option<Stopped>,
    pub(crate) files: ReportFiles,
    pub(crate) logs: Logs,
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
    log: LogSpan,
}

impl Verdict {
    pub(crate) fn not_run(code: ResultCode) -> Self {
        Self {
            code,
            timing: None,
            missing_features: Box::default(),
            details: None,
            log: LogSpan::default(),
        }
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

    pub fn has_failures(&self) -> bool {
        self.records.iter().any(|r| r.verdict.code.is_failure())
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
            verdict: self.logs.keep(result, timing),
            selected: true,
        });
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct LogSpan {
    offset: u64,
    len: usize,
}

pub(crate) struct Logs {
    /// Absent if nothing will read the logs.
    file: Option<File>,
    len: u64,
}

impl Logs {
    pub fn new(file: Option<File>) -> Self {
        Self { file, len: 0 }
    }

    pub fn keep(&mut self, result: TestResult, timing: Option<Timing>) -> Verdict {
        let mut log = LogSpan::default();
        if let Some(file) = &self.file {
            (log.offset, log.len) = (self.len, result.output.len());
            // If this fails, so will reading the log back.
            let written = file.write_all_at(result.output.as_bytes(), self.len);
            match written {
                Ok(()) => self.len += log.len as u64,
                Err(_) => log.offset = u64::MAX,
            }
        }
        Verdict {
            code: result.code,
            timing,
            missing_features: result.missing_features.into(),
            details: result.details,
            log,
        }
    }

    pub fn read(&self, verdict: &Verdict) -> String {
        let mut bytes = vec![0; verdict.log.len];
        let read = |file: &File| file.read_exact_at(&mut bytes, verdict.log.offset);
        let text = (self.file.as_ref().map_or(Ok(()), read))
            .and_then(|()| String::from_utf8(bytes).map_err(io::Error::other));
        text.unwrap_or_else(|_| "(rlit could not keep this log in the temporary folder)".into())
    }
}
