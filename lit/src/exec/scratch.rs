//! Creates a test's `Output` folder, and keeps two runs of one test from sharing `%t`.
//!
//! The second run waits for the first. Giving it another folder would change `%t`, which tests
//! print and match.

use std::fs::{self, File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use crate::shell::Stop;
use crate::test::Test;

const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// How much of the file system a test's lines can touch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    /// They only need a working directory.
    WorkingDir,
    OutputDir,
    /// They use the test's own scratch files.
    Lock,
}

/// Holds the lock on a test's scratch files, if it needs one.
pub struct Scratch {
    _lock: Option<File>,
}

impl Scratch {
    pub fn claim(test: &Test, needs: Needs, stop: &Stop) -> io::Result<Self> {
        if needs > Needs::WorkingDir {
            fs::create_dir_all(test.output_dir())?;
        } else if test.suite.exec_root != test.suite.source_root {
            fs::create_dir_all(test.exec_dir())?;
        }
        if needs < Needs::Lock {
            return Ok(Self { _lock: None });
        }
        // Where files can't be locked, tests still run, as they do in lit.
        let file = File::create(test.temp_base().with_added_extension("lock")).ok();
        let is_taken = |file: &File| matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        while file.as_ref().is_some_and(is_taken) && !stop.is_fired() {
            let start = Instant::now();
            std::thread::sleep(RETRY_INTERVAL);
            stop.add_wait(start.elapsed());
        }
        Ok(Self { _lock: file })
    }
}
