//! Makes a fork that is rlit's own child, so that rlit waits for it and kills it like any other.
//!
//! glibc's `fork` can't choose the parent, and would run the tool's fork handlers, which a spawned
//! process never does. So this calls the kernel, and repeats the two things glibc does for a thread.

use core::ffi::{c_int, c_long};
use core::ptr::null_mut;

use crate::socket::{self, Run};
use crate::{glibc, probes};

/// The addresses of glibc's data for the process's only thread.
pub struct Thread {
    id: *mut c_int,
    robust_list: *mut u8,
    robust_list_size: usize,
}

impl Thread {
    /// Asks the kernel for them. `None` if it can't tell.
    pub fn current() -> Option<Self> {
        let mut thread = Self {
            id: null_mut(),
            robust_list: null_mut(),
            robust_list_size: 0,
        };
        // SAFETY: the kernel writes one word through each pointer, and `id` is then glibc's own.
        let is_known = unsafe {
            glibc::prctl(glibc::PR_GET_TID_ADDRESS, &raw mut thread.id) == 0
                && !thread.id.is_null()
                && *thread.id == glibc::getpid()
                && glibc::syscall(
                    glibc::SYS_GET_ROBUST_LIST,
                    0 as c_long,
                    &raw mut thread.robust_list,
                    &raw mut thread.robust_list_size,
                ) == 0
        };
        is_known.then_some(thread)
    }

    /// Forks for `run`. Returns true in the fork, which is then ready to call `main`.
    pub fn fork(&self, run: &Run) -> bool {
        let flags = glibc::CLONE_PARENT | glibc::CLONE_CHILD_SETTID | glibc::CLONE_CHILD_CLEARTID;
        let unused: c_long = 0;
        // SAFETY: there is one thread, and it holds no lock. x86-64 takes the place for the new ID
        // as the fourth argument and AArch64 as the fifth; each ignores the other.
        let is_fork = unsafe {
            glibc::syscall(glibc::SYS_CLONE, flags, unused, unused, self.id, self.id) == 0
        };
        if is_fork {
            // SAFETY: this is the list that the thread had before.
            unsafe {
                let (list, size) = (self.robust_list, self.robust_list_size);
                glibc::syscall(glibc::SYS_SET_ROBUST_LIST, list, size);
            }
            if !enter(run) {
                glibc::_exit(1);
            }
        }
        socket::close_all(run.descriptors);
        is_fork
    }
}

/// Gives a new fork the run's surroundings, and tells rlit. The new streams replace rlit's socket.
fn enter(run: &Run) -> bool {
    let [streams @ .., directory, reply, flags] = run.descriptors;
    glibc::setpgid(0, 0) == 0
        && glibc::fchdir(directory) == 0
        && (0..)
            .zip(streams)
            .all(|(number, stream)| glibc::dup2(stream, number) == number)
        && probes::share_flags(flags)
        && socket::send(reply, &glibc::getpid().to_ne_bytes())
}
