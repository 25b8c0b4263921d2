//! The code that joins the other crates: the `rlit` program, and the man pages of all four
//! programs.

mod help;
pub mod rlit;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even after a panic, which fails one test while the others go on.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
