//! Python configs and Python test formats.
//!
//! One Python process, `helper.py`, lives as long as the configs that it loaded. It evaluates them
//! with the user's own `lit` package and sends back plain settings. A test that only Python can
//! run goes to a fork of that process (`worker.rs`).

mod channel;
mod protocol;
mod start;
mod worker;

use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::{Arc, Mutex, MutexGuard};

use rustix::process::Pid;
use serde::de::DeserializeOwned;

pub(crate) use protocol::{Directory, Loaded, Request, SuiteReply, TestReply};
pub use start::cmake_launcher;
pub(crate) use worker::run;

use crate::config::Group;
use crate::lock;
use crate::{Error, guard};
use channel::Channel;
use worker::Workers;

/// A handle on the Python object that a [`Config`](crate::config::Config) was read from.
#[derive(Clone, Debug)]
pub struct PythonConfig {
    helper: Arc<Helper>,
    directory: usize,
    /// Whether the format is plain ShTest, which rlit runs itself.
    pub(crate) native: bool,
}

impl PythonConfig {
    /// Calls Python's `re.sub`.
    pub(crate) fn substitute(
        &self,
        pattern: &str,
        template: &str,
        line: &str,
    ) -> Result<String, String> {
        let request = Request::Substitute {
            pattern,
            template,
            line,
        };
        self.helper.talk(|channel| channel.ask(&request))
    }
}

/// A test object that a Python format made.
#[derive(Clone, Debug)]
pub(crate) struct ListedTest {
    pub id: usize,
    pub file: PathBuf,
    pub group: Option<Group>,
    pub is_shard: bool,
}

/// The running `helper.py`.
#[derive(Debug)]
pub(crate) struct Helper {
    process: Child,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    channel: Channel,
    workers: Workers,
}

impl Helper {
    pub fn ask<T: DeserializeOwned>(&self, request: &Request<'_>) -> Result<T, Error> {
        self.talk(|channel| channel.ask(request))
            .map_err(Error::Python)
    }

    /// Runs `exchange` with the helper, which is killed if rlit dies meanwhile, since a config may
    /// take any time. An idle helper ends by itself, and runs the configs' exit handlers.
    fn talk<T>(&self, exchange: impl FnOnce(&mut Channel) -> T) -> T {
        let (group, mut state) = (Pid::from_child(&self.process), self.state());
        guard::watch(group);
        let answer = exchange(&mut state.channel);
        guard::forget(group);
        answer
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.state().workers = Workers::default();
        self.state().channel.close();
        // The configs' exit handlers run now.
        let _ = self.process.wait();
    }
}

/// A path in a suite as lit spells it: a list of names.
pub(crate) fn components(path: &Path) -> Vec<String> {
    let names = path.iter().map(|name| name.to_string_lossy().into_owned());
    names.collect()
}
