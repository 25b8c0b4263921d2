//! `--show-suites`, `--show-tests` and `--show-used-features`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};

use crate::Error;
use crate::script::Script;
use crate::test::Test;

/// Lists each suite with its settings. `tests` must be sorted by [`Test::cmp_by_suite`].
pub fn suites(tests: &[Test], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "-- Test Suites --")?;
    for tests in tests.chunk_by(Test::is_in_suite_of) {
        let suite = &tests[0].suite;
        let features: Vec<&str> = suite.config.features.iter().map(String::as_str).collect();
        let mut substitutions: Vec<_> = suite.config.substitutions.iter().collect();
        substitutions.sort_by_key(|s| (&s.pattern, &s.replacement));
        let rows = substitutions
            .iter()
            .map(|s| format!("{} => {}", s.pattern, s.replacement));
        let heading = "    Available Substitutions: ";
        let rows = rows
            .collect::<Vec<_>>()
            .join(&format!("\n{:1$}", "", heading.len()));
        writeln!(out, "  {} - {} tests", suite.name, tests.len())?;
        writeln!(out, "    Source Root: {}", suite.source_root.display())?;
        writeln!(out, "    Exec Root  : {}", suite.exec_root.display())?;
        writeln!(out, "    Available Features: {}", features.join(" "))?;
        writeln!(out, "{heading}{rows}")?;
    }
    Ok(())
}

pub fn tests(tests: &[Test], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "-- Available Tests --")?;
    (tests.iter()).try_for_each(|test| writeln!(out, "  {}", test.name()))
}

/// The features in all tests' REQUIRES, UNSUPPORTED and XFAIL lines, on one line.
pub fn used_features(tests: &[Test]) -> Result<String, Error> {
    let mut features = BTreeSet::new();
    for test in tests.iter().filter(|test| !test.is_shard()) {
        let path = test.source_path();
        let text = fs::read(&path).map_err(Error::at(&path))?;
        let script =
            Script::parse(&text).map_err(|cause| Error::at(&path)(io::Error::other(cause)))?;
        features.extend(script.used_features().into_iter().map(str::to_owned));
    }
    Ok(Vec::from_iter(features).join(" "))
}
