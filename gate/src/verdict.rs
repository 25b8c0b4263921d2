//! Makes a report of a finished run, and decides whether the gate passes.

use std::collections::{HashMap, HashSet};

use rlit_lit::Host;
use rlit_lit::report::{Record, Results};
use rlit_lit::result::{ResultCode, TestResult};
use rlit_lit::run::Stopped;
use rlit_lit::test::Test;

use crate::inspect::Observed;
use crate::lint::Finding;
use crate::paths::show;
use crate::report::{Report, Verdict, count, gather, printable};
use crate::{Options, advice};

/// Fills in all of `report` that comes from the run.
pub fn complete(
    report: &mut Report,
    observed: Observed,
    results: &Results,
    options: &Options,
    host: &Host,
) {
    // The digest does without these, and a suite can have very many.
    if options.modes.gate || options.modes.watch || options.modes.report_dir.is_some() {
        report.tests = results.records.iter().map(verdict).collect();
        report.tests.sort_by(|a, b| a.name.cmp(&b.name));
    }
    let failed = results
        .records
        .iter()
        .filter(|record| record.verdict.code.is_failure());
    let mut failed: Vec<&Test> = failed.map(|record| &record.test).collect();
    failed.sort_by_cached_key(|test| test.name());

    report.stale = observed.stale;
    report.stale.sort_by(|a, b| a.path.cmp(&b.path));
    // A suite's own updater may have mended a test since its error was noted.
    let names: HashSet<String> = failed.iter().map(|test| printable(test.name())).collect();
    report.errors = observed.errors;
    report
        .errors
        .retain(|error| !options.updates() || names.contains(&error.test));
    report.errors.sort_by(|a, b| a.test.cmp(&b.test));

    report.rerun = advice::rerun(options, host, &failed);
    let stale: HashSet<&String> = report.stale.iter().map(|grid| &grid.test).collect();
    failed.retain(|test| !options.updates() && stale.contains(&printable(test.name())));
    report.update = advice::update(options, host, &failed);

    let scripts = gather(&observed.foreign, |script| *script).into_iter();
    let notes = scripts.map(|(script, tests)| {
        format!(
            "{} from {script}: checked by FileCheck only",
            count(tests.len(), "test")
        )
    });
    report.notes.extend(notes);
    report.notes.extend(observed.updates);
    report.notes.sort();
    report.incomplete.extend(gaps(results, options));
    report.passed =
        !results.has_failures() && report.findings.is_empty() && report.incomplete.is_empty();
}

fn verdict(record: &Record) -> Verdict {
    let code = &record.verdict.code;
    Verdict {
        name: printable(record.test.name()),
        code: code.name().into(),
        failed: code.is_failure(),
        ran: has_run(record),
        seconds: record.verdict.elapsed().as_secs_f64(),
    }
}

fn has_run(record: &Record) -> bool {
    !matches!(
        record.verdict.code,
        ResultCode::Excluded | ResultCode::Skipped | ResultCode::Unsupported
    )
}

/// Why the run doesn't cover what it was asked to. Filters and shards only change what that is.
fn gaps(results: &Results, options: &Options) -> Option<String> {
    let records = || results.records.iter();
    let skipped = records()
        .filter(|record| record.verdict.code == ResultCode::Skipped)
        .count();
    let selected = records().filter(|record| record.selected).count();
    let is_cut = |most: u32| selected == most as usize && selected < results.records.len();
    let cause = match results.stopped {
        Some(Stopped::Signal(_)) => "it was interrupted",
        Some(Stopped::MaxFailures) if skipped > 0 => "it reached --max-failures",
        Some(Stopped::MaxTime) if skipped > 0 => "it reached --max-time",
        _ if options.run.selection.max_tests.is_some_and(is_cut) => {
            return Some("--max-tests left tests out".into());
        }
        _ if options.run.selection.num_shards.is_none() && !records().any(has_run) => {
            return Some("no test ran".into());
        }
        _ => return None,
    };
    Some(format!("{cause}, with {} left", count(skipped, "test")))
}

/// Adds a failed test case for each file that has findings, so that JUnit's readers see them.
pub fn add_findings(results: &mut Results, findings: &[Finding], host: &Host) {
    if findings.is_empty() {
        return;
    }
    let mut by_path: HashMap<_, _> = gather(findings, |finding| &finding.path)
        .into_iter()
        .collect();
    let cases = results.records.iter().filter_map(|Record { test, .. }| {
        let findings = by_path.remove(&show(host, &test.source_path()))?;
        let log = findings.iter().map(|f| {
            format!(
                "{}: {} [{}]\n  {}\n",
                f.place(),
                f.message,
                f.rule.name(),
                f.fix
            )
        });
        let mut case = test.clone();
        case.path_in_suite.as_mut_os_string().push(" (lint)");
        Some((
            case,
            TestResult::new(ResultCode::Fail, String::from_iter(log)),
        ))
    });
    for (case, result) in Vec::from_iter(cases) {
        results.add(case, result);
    }
}
