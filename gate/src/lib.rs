//! What rlit adds to a run of lit tests for someone who changes a back end: the failure digest,
//! `--update-tests`, `--prefix`, `--watch`, the lint and the CI gate.
//!
//! [`main`] drives the runner. While tests run, `inspect` hands each one's outcome to `diagnose`,
//! which uses `generated` (the updater's comparison) and `failure`. `verdict` gathers that and the
//! findings of `lint` into one `Report`, which the terminal and `publish` then show.

mod advice;
mod base;
mod calls;
mod diagnose;
mod driver;
mod failure;
mod generated;
mod inspect;
mod lint;
mod options;
mod paths;
mod prefix;
mod publish;
mod report;
mod verdict;
mod watch;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use driver::{Exit, main};
pub use options::{Modes, Options};

/// Something that keeps a run from starting, or its reports from being written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Run(#[from] rlit_lit::Error),
    #[error(transparent)]
    Base(#[from] base::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("no RUN line uses the prefix {prefix}; the prefixes are: {known}")]
    UnknownPrefix { prefix: String, known: String },
    #[error("cannot watch for changes: {0}")]
    Watch(#[from] notify::Error),
}

impl Error {
    /// For `map_err`: names the file that an operation failed on.
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File {
            path: path.into(),
            cause,
        }
    }
}

/// A panic fails one test, and the others go on.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
