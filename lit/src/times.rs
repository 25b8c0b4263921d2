//! `.lit_test_times.txt`: how long each test took when it last ran, negative if it failed.
//!
//! lit reads and writes the same file. It is only a hint, so a damaged line is dropped.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::config::Suite;

const FILE_NAME: &str = ".lit_test_times.txt";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LastRun {
    pub seconds: f64,
    pub failed: bool,
}

/// One suite's file, as read.
pub struct Times(Vec<u8>);

impl Times {
    /// A source tree may ship times for builds that have none yet.
    pub fn read(suite: &Suite) -> Self {
        let roots = [&suite.exec_root, &suite.source_root];
        let text = roots
            .iter()
            .find_map(|root| fs::read(root.join(FILE_NAME)).ok());
        Self(text.unwrap_or_default())
    }

    /// Each test's path in the suite, and its last run.
    pub fn entries(&self) -> impl Iterator<Item = (&OsStr, LastRun)> {
        self.0.lines().filter_map(|line| {
            let (time, path) = line.split_once_str(" ")?;
            let time: f64 = time.to_str().ok()?.parse().ok()?;
            let run = LastRun {
                seconds: time.abs(),
                failed: time < 0.0,
            };
            time.is_finite().then_some((OsStr::from_bytes(path), run))
        })
    }
}

/// Where `suite`'s times are saved.
pub fn path(suite: &Suite) -> PathBuf {
    suite.exec_root.join(FILE_NAME)
}

/// Merges `runs` into the suite's file, which a reader sees either whole and old or whole and new.
pub fn record(suite: &Suite, runs: &[(&OsStr, LastRun)]) -> io::Result<()> {
    fs::create_dir_all(&suite.exec_root)?;
    // The lock keeps a simultaneous run's times from being lost. Not every file system has locks.
    let folder = File::open(&suite.exec_root)?;
    let _ = folder.lock();
    let temp = tempfile::Builder::new()
        .prefix(FILE_NAME)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(&suite.exec_root)?;
    let mut out = BufWriter::new(temp);
    merge(&Times::read(suite), runs, &mut out)?;
    out.into_inner()?.persist(path(suite))?;
    Ok(())
}

fn merge(old: &Times, runs: &[(&OsStr, LastRun)], out: &mut impl Write) -> io::Result<()> {
    let mut new: HashMap<&OsStr, LastRun> = runs.iter().copied().collect();
    for (path, run) in old.entries() {
        write_line(path.as_ref(), new.remove(path).unwrap_or(run), out)?;
    }
    let mut added = runs.iter().filter_map(|(path, _)| new.remove_entry(path));
    added.try_for_each(|(path, run)| write_line(path.as_ref(), run, out))
}

fn write_line(path: &Path, run: LastRun, out: &mut impl Write) -> io::Result<()> {
    let path = path.as_os_str().as_bytes();
    if path.contains(&b'\n') {
        return Ok(());
    }
    let sign = if run.failed { "-" } else { "" };
    // Zero would lose its sign.
    write!(out, "{sign}{:.6} ", run.seconds.max(1e-6))?;
    out.write_all(path)?;
    out.write_all(b"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_keeps_order_and_other_tests_and_drops_damage() {
        let old = Times(b"2e0 b.ll\r\n\xff\0\nnan x\nword y\n-1.5 my test.ll\n3 a.ll".to_vec());
        let run = |seconds, failed| LastRun { seconds, failed };
        let runs = [
            ("new.ll".as_ref(), run(0.0, true)),
            ("b.ll".as_ref(), run(0.25, false)),
        ];
        let mut out = Vec::new();
        merge(&old, &runs, &mut out).unwrap();
        let expected = "0.250000 b.ll\n-1.500000 my test.ll\n3.000000 a.ll\n-0.000001 new.ll\n";
        assert_eq!(out.as_bstr(), expected);
    }
}
