//! Ends a test from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use rustix::process::{Pid, Signal, test_kill_process_group};

use super::fifos::{self, Mentioned};
use super::kill;
use crate::guard;
use crate::lock;

/// The exit status of a command that was stopped.
pub const KILLED: i32 = -Signal::KILL.as_raw();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The test has run for as long as it may.
    Timeout(Duration),
    /// Its result is no longer wanted.
    Interrupt,
}

/// The handle by which a time-out or an interrupt ends one test. Making one costs no system call.
#[derive(Debug, Default)]
pub struct Stop {
    flag: AtomicBool,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    reason: Option<Reason>,
    /// The running processes, each of which leads a group.
    groups: Vec<Pid>,
    /// The groups that had members left when their leaders ended.
    leftovers: Vec<Pid>,
    branches: Vec<Arc<Stop>>,
    /// The running pipeline's words, which may name a FIFO that it is blocked on.
    mentioned: Weak<Mentioned>,
    waited: Duration,
}

impl Stop {
    /// Kills the test's processes, now and from now on, and tells its in-process tools to end.
    pub fn fire(&self, reason: Reason) {
        let mut state = self.state();
        state.reason.get_or_insert(reason);
        self.flag.store(true, Ordering::Relaxed);
        state.groups.iter().copied().for_each(kill::family);
        state.leftovers.drain(..).for_each(kill::leftovers);
        fifos::release(std::mem::take(&mut state.mentioned));
        state.branches.iter().for_each(|branch| branch.fire(reason));
    }

    /// Why it was first fired.
    pub fn reason(&self) -> Option<Reason> {
        self.state().reason
    }

    pub fn is_fired(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    /// The time that does not count towards the test's time-out, such as waiting for another run to
    /// finish with its scratch files, or a failed attempt that was retried.
    pub fn waited(&self) -> Duration {
        self.state().waited
    }

    pub fn add_wait(&self, time: Duration) {
        self.state().waited += time;
    }

    pub(crate) fn flag(&self) -> &AtomicBool {
        &self.flag
    }

    /// Makes firing, or the death of rlit, kill the process group that `leader` leads.
    pub(crate) fn watch(&self, leader: Pid) {
        guard::watch(leader);
        let mut state = self.state();
        state.groups.push(leader);
        if state.reason.is_some() {
            kill::family(leader);
        }
    }

    /// Makes firing release the named pipes among `mentioned`, for as long as that lives.
    pub(super) fn watch_files(&self, mentioned: &Arc<Mentioned>) {
        self.state().mentioned = Arc::downgrade(mentioned);
    }

    /// Undoes [`Self::watch`], before the number can pass to another process.
    pub(crate) fn forget(&self, leader: Pid) {
        guard::forget(leader);
        self.state().groups.retain(|&group| group != leader);
    }

    /// Like [`Self::forget`], but lets the rest of the group run on for later lines, until the test
    /// ends.
    pub(super) fn leader_ended(&self, leader: Pid) {
        self.forget(leader);
        if test_kill_process_group(leader).is_ok() {
            self.state().leftovers.push(leader);
        }
    }

    /// A handle that fires with this one, and can also be fired alone.
    pub(crate) fn branch(&self) -> Arc<Stop> {
        let branch = Arc::new(Stop::default());
        let mut state = self.state();
        if let Some(reason) = state.reason {
            branch.fire(reason);
        }
        state.branches.push(Arc::clone(&branch));
        branch
    }

    /// Kills what the test's commands have left running in the background.
    pub(crate) fn clean_up(&self) {
        let mut state = self.state();
        state.leftovers.drain(..).for_each(kill::leftovers);
        state
            .branches
            .drain(..)
            .for_each(|branch| branch.clean_up());
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}
