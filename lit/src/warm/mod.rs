//! Warm tools: a compiler is started once, stopped just before `main`, and forked for each run.
//!
//! Loading LLVM and running its static initialisers is a third of the time of a typical RUN line.
//! The `server` library is preloaded into the tool and does the forking; all `unsafe` code is there.
//! This side starts it, vets it and matches requests to it. Whenever anything is in doubt the answer
//! is a [`Cold`], and the caller spawns the tool in the ordinary way.

// Compiled by `build.rs`. It is named here so that rustfmt finds it.
#[cfg(false)]
mod server;

pub mod plan;

#[cfg(warm_tools)]
mod pool;
#[cfg(warm_tools)]
mod process;
#[cfg(warm_tools)]
mod protocol;
#[cfg(warm_tools)]
mod sources;
#[cfg(warm_tools)]
mod vetting;

#[cfg(warm_tools)]
pub use pool::Pool;

/// Where tools can't be kept warm, every request is spawned.
#[cfg(not(warm_tools))]
#[derive(Debug, Default)]
pub struct Pool {}

#[cfg(not(warm_tools))]
impl Pool {
    pub fn fork(&self, _: &Request) -> Result<Fork, Cold> {
        Err(Cold::because("this build of rlit can't keep tools warm"))
    }

    fn reach_main(&self, request: &Request) -> Result<impl Sized, Cold> {
        self.fork(request)
    }
}

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use crate::config::{Environment, ToolSet};
use crate::shell::{Stop, without_version};

/// The tools that are warm by default. The tests of LLVM, clang, MLIR and lld give the same
/// verdicts whether these are warm or cold.
#[rustfmt::skip]
const VERIFIED_TOOLS: &[&str] = &[
    "llc", "opt", "llvm-ar", "llvm-as", "llvm-bcanalyzer", "llvm-cxxfilt", "llvm-dis",
    "llvm-dwarfdump", "llvm-lib", "llvm-link", "llvm-lto", "llvm-lto2", "llvm-mc", "llvm-mca",
    "llvm-nm", "llvm-objcopy", "llvm-objdump", "llvm-otool", "llvm-pdbutil", "llvm-profdata",
    "llvm-readelf", "llvm-readobj", "obj2yaml", "yaml2obj",
    "c-index-test", "clang", "clang++", "clang-cl", "clang-cpp", "clang-offload-bundler",
    "clang-scan-deps",
    "lld", "ld.lld", "ld64.lld", "lld-link", "wasm-ld",
    "mlir-opt", "mlir-pdll", "mlir-translate",
    "clang-tblgen", "llvm-tblgen", "mlir-tblgen",
];

/// Why a tool was spawned, and not forked from a warm process.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Cold {
    #[error("warm tools are turned off")]
    TurnedOff,
    #[error("it is not listed as a warm tool")]
    NotListed,
    #[error("the test runs in the external shell")]
    ExternalShell,
    #[error("{0}")]
    Other(Cow<'static, str>),
}

impl Cold {
    pub(crate) fn because(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::Other(reason.into())
    }
}

impl From<std::io::Error> for Cold {
    fn from(error: std::io::Error) -> Self {
        Self::because(format!("its warm process failed: {error}"))
    }
}

impl From<rustix::io::Errno> for Cold {
    fn from(error: rustix::io::Errno) -> Self {
        std::io::Error::from(error).into()
    }
}

/// Fails unless a config lets `program` be kept warm.
pub fn check_listed(program: &Path, tools: &ToolSet) -> Result<(), Cold> {
    let name = program.file_name().unwrap_or_default();
    let is_listed = |name: &OsStr| {
        name.to_str()
            .is_some_and(|name| VERIFIED_TOOLS.contains(&name) || tools.extra.contains(name))
    };
    if !tools.enabled {
        Err(Cold::TurnedOff)
    } else if is_listed(name) || is_listed(without_version(name)) {
        Ok(())
    } else {
        Err(Cold::NotListed)
    }
}

/// How long `program` takes to reach `main`, which it does not enter. `None` if it can't be warm.
pub fn time_to_main(program: &Path, environment: &Environment) -> Option<Duration> {
    let env = Vec::from_iter(environment.iter().map(|(name, value)| (&**name, &**value)));
    let (unused, pool, start) = (std::io::stdin(), Pool::default(), Instant::now());
    let request = Request {
        program,
        args: &[program.into()],
        env: &env,
        cwd: "/".as_ref(),
        stdio: [unused.as_fd(); 3],
        stop: &Stop::default(),
        probes: None,
    };
    pool.reach_main(&request).ok().map(|_| start.elapsed())
}

/// One run of a tool, in a new process group, with the limits and umask of this process.
#[cfg_attr(not(warm_tools), expect(dead_code))]
pub struct Request<'a> {
    pub program: &'a Path,
    /// Starts with the program's name.
    pub args: &'a [OsString],
    pub env: &'a [(&'a OsStr, &'a OsStr)],
    pub cwd: &'a Path,
    pub stdio: [BorrowedFd<'a>; 3],
    /// Ends the wait for a warm process that is slow to answer.
    pub stop: &'a Stop,
    pub probes: Option<&'a Probes>,
}

/// A run that has started.
pub struct Fork {
    pub pid: Pid,
    /// The probes' flags, if there are probes: one byte for each, which the run sets when it enters
    /// the function.
    pub flags: Option<File>,
}

/// The probes that `--affected` wants in a tool.
#[derive(Debug)]
#[cfg_attr(not(warm_tools), expect(dead_code))]
pub struct Probes {
    /// Identifies the plan.
    pub id: u64,
    /// See [`plan`].
    pub plan: Vec<u8>,
}

/// Which functions a run of a tool entered.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The numbers of the flags that are set.
    pub(crate) flags: Vec<u32>,
    /// The process did not exit with 0, or with the 1 of an ordinary error.
    pub(crate) has_crashed: bool,
}

impl Footprint {
    /// Reads the [`Fork::flags`] of a process that has ended with `status`.
    pub(crate) fn read(mut file: File, status: i32) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let flags = memchr::memchr_iter(1, &bytes).map(|flag| flag as u32);
        Ok(Self {
            flags: flags.collect(),
            has_crashed: !matches!(status, 0 | 1),
        })
    }
}
