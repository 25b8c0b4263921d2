//! Fits a run into the system's limits on open files, processes and address space.

use std::fs;
use std::sync::OnceLock;

use rustix::process::{Pid, Resource, Rlimit, geteuid, getrlimit, setrlimit};

/// The open files that a worker needs for a usual pipeline: pipes, process handles and its share of
/// warm tools.
const FILES_PER_WORKER: u64 = 18;
const OTHER_FILES: u64 = 48;

/// A worker's thread, and the processes of a usual pipeline.
const TASKS_PER_WORKER: u64 = 5;
const OTHER_TASKS: u64 = 16;

/// A worker's stack, and the address space that glibc reserves for a thread's heap.
const BYTES_PER_WORKER: u64 = 96 << 20;
const OTHER_BYTES: u64 = 384 << 20;

/// The limit on open files as rlit found it, and as it raised it.
static RAISED: OnceLock<(Rlimit, Rlimit)> = OnceLock::new();

/// How many of the `wanted` workers the hard limits leave room for. At least one.
pub fn usable_workers(wanted: usize) -> usize {
    let files = getrlimit(Resource::Nofile).maximum;
    let of_user = (getrlimit(Resource::Nproc).current).filter(|_| !geteuid().is_root());
    let of_container = fs::read_to_string("/sys/fs/cgroup/pids.max").ok();
    let of_container = of_container.and_then(|text| text.trim().parse().ok());
    let room = |limit: Option<u64>, other, each| Some(limit?.saturating_sub(other) / each);
    let rooms = [
        room(files, OTHER_FILES, FILES_PER_WORKER),
        room(
            getrlimit(Resource::As).current,
            OTHER_BYTES,
            BYTES_PER_WORKER,
        ),
        room(of_user, OTHER_TASKS, TASKS_PER_WORKER),
        room(of_container, OTHER_TASKS, TASKS_PER_WORKER),
    ];
    (rooms.into_iter().flatten())
        .fold(wanted as u64, u64::min)
        .max(1) as usize
}

/// Raises this process's soft limit on open files, if it is too low for so many workers.
pub fn make_room_for(workers: usize) {
    let found = getrlimit(Resource::Nofile);
    let needed = OTHER_FILES + FILES_PER_WORKER * workers as u64;
    let raised = Rlimit {
        current: Some(needed.min(found.maximum.unwrap_or(u64::MAX))),
        ..found
    };
    if found.current.is_some()
        && found.current < raised.current
        && setrlimit(Resource::Nofile, raised).is_ok()
    {
        RAISED.get_or_init(|| (found, raised));
    }
}

/// Gives a process that has just started the limit on open files that rlit found.
#[cfg(target_os = "linux")]
pub fn restore_for(process: Pid) {
    let set = |limit| rustix::process::prlimit(Some(process), Resource::Nofile, limit);
    if let Some(&(found, raised)) = RAISED.get()
        && let Ok(its_own) = set(found)
        && its_own != raised
    {
        // The process has already set a limit of its own, so put that back.
        let _ = set(its_own);
    }
}

#[cfg(not(target_os = "linux"))]
pub fn restore_for(_: Pid) {}
