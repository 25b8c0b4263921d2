//! What is printed when the tests are done: the lists of failures, and the count for each verdict.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Results, STARS, histogram};
use crate::Host;
use crate::options::Options;
use crate::result::ResultCode;
use crate::test::Test;

type Groups<'a> = BTreeMap<&'a ResultCode, Vec<&'a Test>>;

pub fn write(
    results: &Results,
    options: &Options,
    host: &Host,
    out: &mut dyn Write,
) -> io::Result<()> {
    if let Some(slowest) = options.time_tests {
        histogram::write(&results.records, slowest as usize, out)?;
    }
    let mut groups = Groups::new();
    for record in &results.records {
        groups
            .entry(&record.verdict.code)
            .or_default()
            .push(&record.test);
    }
    for (code, tests) in &mut groups {
        if code.is_failure() || options.verbosity.listed.contains(code) {
            tests.sort_by_cached_key(|test| test.name());
            let base = options.relative_paths.then_some(host);
            write_list(code, tests, base, out)?;
        }
    }
    if options.verbosity.terse_summary {
        groups.retain(|code, _| code.is_failure());
    } else {
        if let Some(summary) = &results.affected {
            write!(out, "\n{summary}")?;
        }
        writeln!(out, "\nTesting Time: {:.2}s", results.elapsed.as_secs_f64())?;
    }
    write_counts(&groups, results.records.len(), out)
}

fn write_list(
    code: &ResultCode,
    tests: &[&Test],
    base: Option<&Host>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{STARS}\n{} Tests ({}):", code.label(), tests.len())?;
    for test in tests {
        match base {
            Some(base) => writeln!(out, "  {}", base.relative(&test.source_path()).display())?,
            None => writeln!(out, "  {}", test.name())?,
        }
    }
    writeln!(out)
}

fn write_counts(groups: &Groups<'_>, total: usize, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\nTotal Discovered Tests: {total}")?;
    let labels = groups.keys().map(|code| code.label().chars().count());
    let counts = groups.values().map(|tests| tests.len().to_string().len());
    let (label_width, count_width) = (labels.max().unwrap_or(0), counts.max().unwrap_or(0));
    for (code, tests) in groups {
        let (label, count) = (code.label(), tests.len());
        let percent = count as f64 / total as f64 * 100.0;
        writeln!(
            out,
            "  {label:label_width$}: {count:count_width$} ({percent:.2}%)"
        )?;
    }
    Ok(())
}
