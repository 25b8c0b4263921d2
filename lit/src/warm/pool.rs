//! The warm processes of one run, and the choice of which requests they serve.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use rustix::fs::{MemfdFlags, memfd_create};

use super::process::{Binding, WarmProcess};
use super::sources::{Moment, Sources};
use super::{Cold, Fork, Request, vetting};
use crate::lock;
use crate::shell::TEST_NAME_VARIABLE;

const SERVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/warm_server.so"));

/// How many threads form a team, which has warm processes of its own. A process makes its forks one
/// at a time, and a short run lasts about as long as twelve forks.
const TEAM_SIZE: usize = 8;

/// The most warm processes in a team. Past this, the least recently used one ends.
const MOST_PROCESSES: usize = 16;

const CHANGED: &str = "it or a library of it has changed since the run began";

/// Starts warm processes as they are needed, and ends them when it is dropped.
#[derive(Debug)]
pub struct Pool {
    created: Moment,
    server: OnceLock<Result<MemoryFile, Cold>>,
    /// By team, most recently used first.
    slots: Mutex<BTreeMap<usize, Vec<Arc<Slot>>>>,
}

/// The key of a warm process: everything, apart from its files, that can affect a tool before
/// `main`.
#[derive(Debug)]
struct Identity {
    program: PathBuf,
    name: OsString,
    variables: Vec<(OsString, OsString)>,
    probes: Option<u64>,
}

#[derive(Debug)]
struct Slot {
    identity: Identity,
    warm: OnceLock<Result<(WarmProcess, Sources), Cold>>,
}

impl Default for Pool {
    fn default() -> Self {
        Self {
            created: Moment::now(),
            server: OnceLock::new(),
            slots: Mutex::default(),
        }
    }
}

impl Pool {
    /// Starts the request in a fork, which is a child of this process. After an error the command
    /// has not run.
    pub fn fork(&self, request: &Request) -> Result<Fork, Cold> {
        vetting::check_environment(request.env)?;
        let slot = self.slot_for(request);
        let warm = slot.warm.get_or_init(|| self.start(request, Binding::Now));
        let (process, sources) = warm.as_ref().map_err(Cold::clone)?;
        if !sources.are_unchanged(request.cwd) {
            return Err(Cold::because(CHANGED));
        }
        let flags = request.probes.map(|_| MemoryFile::empty("rlit-flags"));
        let flags = flags.transpose()?;
        let pid = process.fork(request, flags.as_ref())?;
        Ok(Fork { pid, flags })
    }

    /// Starts the program as a spawn would, and stops it before `main`.
    pub(super) fn reach_main(&self, request: &Request) -> Result<impl Sized, Cold> {
        vetting::check_environment(request.env)?;
        self.start(request, Binding::Lazy)
    }

    fn slot_for(&self, request: &Request) -> Arc<Slot> {
        let team = rayon::current_thread_index().unwrap_or(0) / TEAM_SIZE;
        let mut teams = lock(&self.slots);
        let slots = teams.entry(team).or_default();
        let slot = match slots.iter().position(|slot| slot.identity.matches(request)) {
            Some(index) => slots.remove(index),
            None => Arc::new(Slot {
                identity: Identity::of(request),
                warm: OnceLock::new(),
            }),
        };
        slots.insert(0, Arc::clone(&slot));
        slots.truncate(MOST_PROCESSES);
        slot
    }

    /// Starts a warm process, unless its files have changed since the run began. A test may copy a
    /// tool and then overwrite the copy.
    fn start(&self, request: &Request, binding: Binding) -> Result<(WarmProcess, Sources), Cold> {
        vetting::check_limits()?;
        vetting::check_file(request.program)?;
        let server = self
            .server
            .get_or_init(|| Ok(MemoryFile::new("rlit-warm-server", SERVER)?));
        let server = server.as_ref().map_err(Cold::clone)?;
        let plan = request
            .probes
            .map(|p| MemoryFile::new("rlit-probes", &p.plan));
        let plan = plan.transpose()?;
        let plan_path = plan.as_ref().map(|plan| plan.path.as_path());
        let (process, libraries) = WarmProcess::start(request, &server.path, plan_path, binding)?;
        let sources = Sources::of(request, libraries);
        if !sources.predate(self.created) {
            return Err(Cold::because(CHANGED));
        }
        Ok((process, sources))
    }
}

impl Request<'_> {
    /// The environment without the one variable that changes for every test. A fork gets that too.
    pub(super) fn shared_variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.env
            .iter()
            .copied()
            .filter(|(name, _)| *name != TEST_NAME_VARIABLE)
    }
}

impl Identity {
    fn of(request: &Request) -> Self {
        let variables = request
            .shared_variables()
            .map(|(name, value)| (name.into(), value.into()));
        Self {
            program: request.program.into(),
            name: request.args[0].clone(),
            variables: variables.collect(),
            probes: request.probes.map(|probes| probes.id),
        }
    }

    fn matches(&self, request: &Request) -> bool {
        let variables = self
            .variables
            .iter()
            .map(|(name, value)| (&**name, &**value));
        self.program == request.program
            && self.name == request.args[0]
            && self.probes == request.probes.map(|probes| probes.id)
            && variables.eq(request.shared_variables())
    }
}

/// A file in memory, which only this user's processes can open.
#[derive(Debug)]
struct MemoryFile {
    _file: File,
    path: PathBuf,
}

impl MemoryFile {
    fn empty(name: &str) -> io::Result<File> {
        Ok(memfd_create(name, MemfdFlags::CLOEXEC)?.into())
    }

    fn new(name: &str, contents: &[u8]) -> io::Result<Self> {
        let mut file = Self::empty(name)?;
        file.write_all(contents)?;
        let path = fs::canonicalize("/proc/self/fd")?.join(file.as_raw_fd().to_string());
        Ok(Self { _file: file, path })
    }
}
