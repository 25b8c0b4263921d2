//! What a run remembers for the next: each test's time and verdict, and its slowest RUN lines.
//!
//! Both files have a line for each test: a value, a space, and the test's path in the suite. They
//! are only hints, so a damaged line is dropped.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::Error;
use crate::config::Suite;
use crate::guard::Unfinished;
use crate::test::Test;

/// The file of test times in seconds, negative after a failure. lit reads and writes it too.
const TIMES: &str = ".lit_test_times.txt";

/// The file of slow RUN lines, as comma-separated line numbers. Few tests have any.
const SLOW_LINES: &str = "Output/.slow_lines.txt";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LastRun {
    pub seconds: f64,
    pub failed: bool,
    /// The RUN lines worth starting early, the slowest first.
    pub slow_lines: Box<[usize]>,
}

/// One suite's files, as read.
pub struct History {
    times: Vec<u8>,
    slow_lines: Vec<u8>,
}

impl History {
    pub fn read(suite: &Suite) -> Self {
        let read = |root: &Path, name| fs::read(root.join(name));
        // A source tree may ship times for builds that have none yet.
        let times = read(&suite.exec_root, TIMES).or_else(|_| read(&suite.source_root, TIMES));
        Self {
            times: times.unwrap_or_default(),
            slow_lines: read(&suite.exec_root, SLOW_LINES).unwrap_or_default(),
        }
    }

    /// Each test's last run, by its path in the suite.
    pub fn last_runs(&self) -> HashMap<&OsStr, LastRun> {
        let run = |time: f64| LastRun {
            seconds: time.abs(),
            failed: time < 0.0,
            ..LastRun::default()
        };
        let times = rows(&self.times).filter_map(|(path, time)| Some((path, run(seconds(time)?))));
        let mut runs: HashMap<_, _> = times.collect();
        for (path, numbers) in rows(&self.slow_lines) {
            if let Some(run) = runs.get_mut(path) {
                run.slow_lines = numbers.split(',').filter_map(|n| n.parse().ok()).collect();
            }
        }
        runs
    }
}

/// Saves each run in its suite's history. Returns the errors for those that could not be saved.
pub fn record_all<'a>(runs: impl Iterator<Item = (&'a Test, LastRun)>) -> Vec<Error> {
    let mut suites = HashMap::new();
    for (test, run) in runs {
        let entry = suites.entry(Arc::as_ptr(&test.suite));
        let (_, runs) = entry.or_insert((&test.suite, Vec::new()));
        runs.push((test.path_in_suite.as_os_str(), run));
    }
    let results = suites.values().map(|(suite, runs)| record(suite, runs));
    results.filter_map(Result::err).collect()
}

/// Merges `runs` into the suite's files, replacing each file atomically.
fn record(suite: &Suite, runs: &[(&OsStr, LastRun)]) -> Result<(), Error> {
    let root = &suite.exec_root;
    let folder =
        (fs::create_dir_all(root).and_then(|()| File::open(root))).map_err(Error::at(root))?;
    // The lock keeps a simultaneous run's times from being lost. Not every file system has locks.
    let _ = folder.lock();
    let old = History::read(suite);
    let times = rows(&old.times).filter(|(_, time)| seconds(time).is_some());
    replace(&root.join(TIMES), |out| {
        merge(times, runs, signed_time, out)
    })?;
    if old.slow_lines.is_empty() && runs.iter().all(|(_, run)| run.slow_lines.is_empty()) {
        return Ok(());
    }
    replace(&root.join(SLOW_LINES), |out| {
        merge(rows(&old.slow_lines), runs, line_numbers, out)
    })
}

fn rows(text: &[u8]) -> impl Iterator<Item = (&OsStr, &str)> {
    text.lines().filter_map(|line| {
        let (value, path) = line.split_once_str(" ")?;
        Some((OsStr::from_bytes(path), value.to_str().ok()?))
    })
}

fn seconds(text: &str) -> Option<f64> {
    text.parse().ok().filter(|time: &f64| time.is_finite())
}

fn signed_time(run: &LastRun) -> String {
    // Zero would lose its sign.
    let seconds = run.seconds.max(1e-6);
    format!("{:.6}", if run.failed { -seconds } else { seconds })
}

fn line_numbers(run: &LastRun) -> String {
    let numbers: Vec<String> = run.slow_lines.iter().map(usize::to_string).collect();
    numbers.join(",")
}

/// Writes the old rows, in their order and brought up to date, and then the new ones.
fn merge<'a>(
    old: impl Iterator<Item = (&'a OsStr, &'a str)>,
    runs: &[(&OsStr, LastRun)],
    value: fn(&LastRun) -> String,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut write = |path: &OsStr, value: &str| match path.as_bytes() {
        path if value.is_empty() || path.contains(&b'\n') => Ok(()),
        path => out.write_all(&[value.as_bytes(), b" ", path, b"\n"].concat()),
    };
    let mut new: HashMap<&OsStr, &LastRun> = runs.iter().map(|(path, run)| (*path, run)).collect();
    for (path, kept) in old {
        write(path, new.remove(path).map(value).as_deref().unwrap_or(kept))?;
    }
    let mut added = runs.iter().filter_map(|(path, _)| new.remove_entry(path));
    added.try_for_each(|(path, run)| write(path, &value(run)))
}

/// Writes a file in one step, so that a reader sees either the old one or the new one.
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let attempt = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let temp = builder
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        let _guarded = Unfinished::new(temp.path());
        let mut out = BufWriter::new(temp);
        write(&mut out)?;
        out.into_inner()?.persist(path)?;
        Ok(())
    };
    attempt().map_err(Error::at(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(seconds: f64, failed: bool, slow_lines: &[usize]) -> LastRun {
        let slow_lines = slow_lines.into();
        LastRun {
            seconds,
            failed,
            slow_lines,
        }
    }

    fn suite(root: &Path) -> Suite {
        Suite {
            name: String::new(),
            source_root: root.to_owned(),
            exec_root: root.to_owned(),
            config_file: root.to_owned(),
            config: Default::default(),
        }
    }

    #[test]
    fn recording_keeps_order_and_other_tests_and_drops_damage() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(TIMES);
        fs::write(
            &file,
            b"2e0 b.ll\r\n\xff\0\nnan x\nword y\n-1.5 my test.ll\n3 a.ll",
        )
        .unwrap();
        let (new, b) = (run(0.0, true, &[]), run(0.25, false, &[]));
        let runs = [("new.ll".as_ref(), new), ("b.ll".as_ref(), b)];
        record(&suite(folder.path()), &runs).unwrap();
        let expected = "0.250000 b.ll\n-1.5 my test.ll\n3 a.ll\n-0.000001 new.ll\n";
        assert_eq!(fs::read_to_string(file).unwrap(), expected);
    }

    #[test]
    fn the_latest_run_is_read_back() {
        let folder = tempfile::tempdir().unwrap();
        let (suite, path) = (suite(folder.path()), OsStr::new("a b.ll"));
        for latest in [run(2.5, true, &[7, 3]), run(0.5, false, &[])] {
            record(&suite, &[(path, latest.clone())]).unwrap();
            assert_eq!(History::read(&suite).last_runs()[path], latest);
        }
    }
}
