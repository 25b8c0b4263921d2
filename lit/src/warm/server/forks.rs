//! The life of the forks: each stays a zombie until rlit asks for its status, so rlit can signal
//! it and its group without racing against the reuse of its process ID.

use core::ffi::c_int;

use crate::glibc;
use crate::socket::Run;

/// Past this many forks at once, rlit is told to spawn.
const MOST_FORKS: usize = 1024;
const FAILED: c_int = -1;
const UNUSED: c_int = 0;

/// The forks that have not been reaped.
pub struct Forks([c_int; MOST_FORKS]);

pub enum Forked {
    /// The answer for rlit.
    Parent(c_int),
    Child,
}

impl Forks {
    pub fn new() -> Self {
        Self([UNUSED; MOST_FORKS])
    }

    pub fn fork(&mut self, run: &Run) -> Forked {
        let forked = match self.0.iter_mut().find(|slot| **slot == UNUSED) {
            Some(slot) => fork_into(slot, run),
            None => Forked::Parent(FAILED),
        };
        for descriptor in run.descriptors {
            glibc::close(descriptor);
        }
        forked
    }

    pub fn reap(&mut self, fork: c_int) -> c_int {
        let mut status = FAILED;
        if let Some(slot) = self.0.iter_mut().find(|slot| **slot == fork) {
            *slot = UNUSED;
            glibc::waitpid(fork, &mut status, 0);
        }
        status
    }

    /// Kills each fork's group, and with it whatever the fork has started.
    pub fn kill_all(&self) {
        for &fork in self.0.iter().filter(|&&fork| fork != UNUSED) {
            glibc::kill(-fork, glibc::SIGKILL);
        }
    }
}

fn fork_into(slot: &mut c_int, run: &Run) -> Forked {
    let server = glibc::getpid();
    // SAFETY: rlit sends no request to a process with more than one thread.
    let fork = unsafe { glibc::fork() };
    if fork == 0 {
        if !enter(run, server) {
            glibc::kill(glibc::getpid(), glibc::SIGKILL);
        }
        return Forked::Child;
    }
    if fork < 0 {
        return Forked::Parent(FAILED);
    }
    // Both sides set the group, so that it holds whichever runs first.
    glibc::setpgid(fork, fork);
    *slot = fork;
    Forked::Parent(fork)
}

/// Gives a new fork the run's surroundings. Its copies of rlit's socket are among those replaced.
fn enter(run: &Run, server: c_int) -> bool {
    let [streams @ .., directory] = run.descriptors;
    glibc::die_with_parent();
    glibc::getppid() == server
        && glibc::setpgid(0, 0) == 0
        && glibc::fchdir(directory) == 0
        && (0..)
            .zip(streams)
            .all(|(number, stream)| glibc::dup2(stream, number) == number)
}
