//! What the rlit programs share: in-process calls, LLVM-style options and triples.

pub mod files;
mod invocation;
mod options;
pub mod text;
pub mod triple;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use invocation::{Invocation, Tool, run_as_process};
pub use options::{parse_options, with_double_dashes};

/// Locks `mutex` even after a panic, which fails one test while the others go on.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
