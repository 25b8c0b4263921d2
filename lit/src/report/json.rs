//! The three JSON reports: lit's own, ResultDB's and the time trace.
//!
//! Entries are serialised one at a time, so only one log is in memory. Fields are declared in
//! alphabetical order, which is lit's.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::files::Report;
use crate::config::LIT_VERSION;
use crate::result::{Details, ResultCode};

/// A test, or one of its micro-results.
struct Entry<'a> {
    name: String,
    code: &'a ResultCode,
    output: String,
    start: Option<SystemTime>,
    elapsed: Option<Duration>,
    details: Option<&'a Details>,
    is_micro: bool,
}

/// For each test that was neither excluded nor skipped, its micro-results and then its own entry.
fn entries<'a>(report: &'a Report<'a>) -> impl Iterator<Item = Vec<Entry<'a>>> {
    let records = report.records.iter();
    let ran =
        records.filter(|r| !matches!(r.verdict.code, ResultCode::Excluded | ResultCode::Skipped));
    ran.map(|record| {
        let (name, verdict) = (record.test.name(), &record.verdict);
        let start = verdict.timing.map(|timing| timing.start);
        let parts = verdict.details.iter().flat_map(|d| &d.micro_results);
        let micro = parts.map(|part| Entry {
            name: format!("{name}:{}", part.name),
            code: &part.result.code,
            output: part.result.output.clone(),
            start,
            elapsed: part.elapsed,
            details: part.result.details.as_deref(),
            is_micro: true,
        });
        let mut entries: Vec<_> = micro.collect();
        entries.push(Entry {
            name,
            code: &verdict.code,
            output: report.logs.read(verdict.log),
            start,
            elapsed: verdict.timing.map(|timing| timing.elapsed),
            details: verdict.details.as_deref(),
            is_micro: false,
        });
        entries
    })
}

pub fn write_results(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Test<'a> {
        code: &'a str,
        elapsed: Option<f64>,
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        metrics: BTreeMap<&'a str, &'a Value>,
        name: String,
        output: String,
    }
    let tests = entries(report).flatten().map(|entry| {
        let metrics = entry.details.iter().flat_map(|details| &details.metrics);
        Test {
            code: entry.code.name(),
            elapsed: entry.elapsed.map(|elapsed| elapsed.as_secs_f64()),
            metrics: metrics
                .map(|(name, metric)| (&**name, &metric.data))
                .collect(),
            name: entry.name,
            output: entry.output,
        }
    });
    write_run(report, tests, out)
}

pub fn write_resultdb(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    const ARTIFACT: &str = "artifact-content-in-request";
    let tests = entries(report).flat_map(|mut entries| {
        // Here the test comes before its micro-results. One without a time takes the test's.
        entries.rotate_right(1);
        let whole = entries[0].elapsed;
        entries.into_iter().map(move |entry| {
            let start = entry
                .start
                .and_then(|start| jiff::Timestamp::try_from(start).ok());
            let seconds = entry.elapsed.or(whole).unwrap_or_default().as_secs_f64();
            json!({
                "artifacts": {ARTIFACT: {"contents": BASE64_STANDARD.encode(entry.output)}},
                "duration": format!("{seconds:.9}s"),
                "expected": !entry.code.is_failure(),
                "start_time": format!("{:.6}", start.unwrap_or_default()),
                "status": resultdb_status(entry.code),
                "summary_html": format!("<p><text-artifact artifact-id=\"{ARTIFACT}\"></p>"),
                "testId": entry.name + if entry.is_micro { "microres" } else { "" },
            })
        })
    });
    write_run(report, tests, out)
}

fn resultdb_status(code: &ResultCode) -> &'static str {
    use ResultCode::*;
    match code {
        Pass | XPass | FlakyPass | Fixed => "PASS",
        Fail | XFail => "FAIL",
        Unsupported | Unaffected | Skipped | Excluded => "SKIP",
        Unresolved | Timeout => "ABORT",
        Custom(code) if code.is_failure => "FAIL",
        Custom(_) => "PASS",
    }
}

pub fn write_time_trace(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let records = report.records.iter();
    let timed = (records.filter(|record| record.verdict.code != ResultCode::Unsupported))
        .filter_map(|record| Some((&record.test, record.verdict.timing?)));
    let first = timed.clone().map(|(_, timing)| timing.start).min();
    let events = timed.map(|(test, timing)| {
        let start = first.and_then(|first| timing.start.duration_since(first).ok());
        json!({
            "dur": timing.elapsed.as_micros(),
            "name": test.name(),
            "ph": "X",
            "pid": timing.worker + 1,
            "tid": 1,
            "ts": start.unwrap_or_default().as_micros(),
        })
    });
    write_pretty(&BTreeMap::from([("traceEvents", Stream::new(events))]), out)
}

fn write_run(
    report: &Report<'_>,
    tests: impl Iterator<Item: Serialize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Run<Tests> {
        __version__: [u32; 3],
        elapsed: f64,
        tests: Tests,
    }
    let run = Run {
        __version__: LIT_VERSION,
        elapsed: report.elapsed.as_secs_f64(),
        tests: Stream::new(tests),
    };
    write_pretty(&run, out)
}

fn write_pretty(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Serialises an iterator as an array, without collecting it.
struct Stream<I>(RefCell<I>);

impl<I> Stream<I> {
    fn new(items: I) -> Self {
        Self(RefCell::new(items))
    }
}

impl<I: Iterator<Item: Serialize>> Serialize for Stream<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}
