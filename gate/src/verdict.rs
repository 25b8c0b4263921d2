//! Makes a report of a finished run, and decides whether the gate passes.

use std::collections::{BTreeMap, HashMap};

use rlit_lit::Host;
use rlit_lit::report::{Record, Results};
use rlit_lit::result::{ResultCode, TestResult};
use rlit_lit::run::Stopped;
use rlit_lit::select::passes_filters;
use rlit_lit::test::Test;

use crate::diagnose::Observation;
use crate::lint::Finding;
use crate::paths::show;
use crate::report::{Report, Verdict, sort};
use crate::text::{count, gather, printable};
use crate::{Options, advice, wrong_code};

/// Files the observations in `report` and sorts its lists, since tests finish in any order.
pub fn add_observations(report: &mut Report, observations: Vec<Observation>, options: &Options) {
    let (mut scripts, mut emulated) = (Vec::new(), Vec::new());
    for observation in observations {
        match observation {
            Observation::Stale(grid) => report.stale.push(grid),
            Observation::Untouched(test) => report.untouched.push(test),
            Observation::Error(error) => report.errors.push(error),
            Observation::Update(note) => report.notes.push(note),
            Observation::LeftAlone { note, path, text } => {
                // Only a test that we can't regenerate goes to the suite's updater.
                let has_changed = !rlit_update_checks::can_regenerate(&path, &text)
                    && std::fs::read(path).is_ok_and(|now| now != text);
                report.notes.extend((!has_changed).then_some(note));
            }
            Observation::Patch(patch) => report.patches.push(patch),
            Observation::Foreign(script) => scripts.push(script),
            Observation::Emulated(verdicts) => emulated.push(verdicts),
        }
    }
    for (script, tests) in gather(&scripts, |script| *script) {
        let tests = count(tests.len(), "test");
        report
            .notes
            .push(format!("{tests} from {script}: checked by FileCheck only"));
    }
    sort(&mut report.stale);
    report.patches.sort();
    report.untouched.sort();
    report
        .stale
        .sort_by_key(|grid| report.untouched.binary_search(&grid.test).is_ok());
    sort(&mut report.updated);
    report.errors.sort_by(|a, b| a.test.cmp(&b.test));
    report.notes.sort();
    wrong_code::add(report, emulated, options);
}

/// Adds the tests' verdicts, the commands to try next, and the verdict on the whole.
pub fn complete(report: &mut Report, results: &Results, options: &Options, host: &Host) {
    let (records, modes) = (&results.records, &options.modes);
    // Only these modes need the tests' verdicts, and a suite can have very many.
    if modes.gate || modes.watch || modes.report_dir.is_some() {
        report.tests = records.iter().map(verdict).collect();
        report.tests.sort_by(|a, b| a.name.cmp(&b.name));
        let unaffected = records.iter().filter(|record| is_unaffected(record));
        report.unaffected = results.affected.is_some().then(|| unaffected.count());
    }
    let failed = records
        .iter()
        .filter(|record| record.verdict.code.is_failure());
    let failed: BTreeMap<String, &Test> = failed
        .map(|Record { test, .. }| (printable(test.name()), test))
        .collect();
    report.rerun = advice::rerun(options, host, &Vec::from_iter(failed.values().copied()));
    if options.updates() {
        // The suite's own updater may have mended a test since its error was noted.
        report
            .errors
            .retain(|error| failed.contains_key(&error.test));
    } else {
        let (own, untouched) = report.split_stale();
        [report.update, report.mend] = [own, untouched].map(|grids| {
            let tests = grids
                .iter()
                .filter_map(|grid| failed.get(&grid.test).copied());
            advice::update(options, host, &Vec::from_iter(tests))
        });
    }
    report.incomplete.extend(gaps(results, options));
    report.passed = failed.is_empty() && report.findings.is_empty() && report.incomplete.is_empty();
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

fn is_unaffected(record: &Record) -> bool {
    record.verdict.code == ResultCode::Unaffected
}

fn has_run(record: &Record) -> bool {
    !matches!(
        record.verdict.code,
        ResultCode::Excluded
            | ResultCode::Skipped
            | ResultCode::Unsupported
            | ResultCode::Unaffected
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
    let selection = &options.run.selection;
    let runs_in_another_shard = |Record { test, selected, .. }: &Record| {
        selection.num_shards.is_some()
            && !selected
            && passes_filters(test, selection)
            && test.is_supported()
    };
    let cause = match results.stopped {
        Some(Stopped::Signal(_)) => "it was interrupted",
        Some(Stopped::MaxFailures) if skipped > 0 => "it reached --max-failures",
        Some(Stopped::MaxTime) if skipped > 0 => "it reached --max-time",
        _ if options.run.selection.max_tests.is_some_and(is_cut) => {
            return Some("--max-tests left tests out".into());
        }
        _ if !records().any(|r| has_run(r) || is_unaffected(r) || runs_in_another_shard(r)) => {
            return Some("no test ran".into());
        }
        _ => return None,
    };
    Some(format!("{cause}, with {} left", count(skipped, "test")))
}

/// Adds a failed test case for each file that has findings, so that JUnit's readers see them.
pub fn add_findings(results: &mut Results, findings: &[Finding], host: &Host) {
    let Some(first) = results.records.first().filter(|_| !findings.is_empty()) else {
        return;
    };
    let tests = results
        .records
        .iter()
        .map(|Record { test, .. }| (show(host, &test.source_path()), test));
    let tests: HashMap<_, _> = tests.collect();
    let cases = gather(findings, |finding| &finding.path)
        .into_iter()
        .map(|(path, findings)| {
            let log = findings.iter().map(|f| {
                format!(
                    "{}: {} [{}]\n  {}\n",
                    f.place(),
                    f.message,
                    f.rule.name(),
                    f.fix
                )
            });
            // A config, or a file that is no test any more, has no case of its own to stand beside.
            let mut case = match tests.get(path) {
                Some(&test) => test.clone(),
                None => {
                    let Test { suite, config, .. } = &first.test;
                    Test::new(
                        suite.clone(),
                        config.clone(),
                        host.relative(&host.absolute(path.as_ref())),
                    )
                }
            };
            case.path_in_suite.as_mut_os_string().push(" (lint)");
            (
                case,
                TestResult::new(ResultCode::Fail, String::from_iter(log)),
            )
        });
    for (case, result) in Vec::from_iter(cases) {
        results.add(case, result);
    }
}
