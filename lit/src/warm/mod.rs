//! Warm tools: a compiler is started once, stopped just before `main`, and forked for each run.
//!
//! Loading LLVM and running its static initialisers is a third of the time of a typical RUN line.
//! The `server` library is preloaded into the tool and does the forking; all `unsafe` code is there.
//! This side starts it, vets it and matches requests to it. Whenever anything is in doubt the answer
//! is `None`, and the caller spawns the tool in the ordinary way.

// Compiled by `build.rs`. It is named here so that rustfmt finds it.
#[cfg(false)]
mod server;

cfg_select! {
    warm_tools => {
        mod pool;
        mod process;
        mod protocol;
        mod sources;
        mod vetting;
        pub use pool::Pool;
        pub use process::Fork;
    }
    _ => {
        mod unsupported;
        pub use unsupported::{Fork, Pool};
    }
}

use std::ffi::{OsStr, OsString};
use std::os::fd::BorrowedFd;
use std::path::Path;

use crate::config::ToolSet;
use crate::shell::without_version;

/// LLVM's tests give the same verdicts whether these are warm or cold.
#[rustfmt::skip]
const VERIFIED_TOOLS: [&str; 20] = [
    "llc", "opt", "llvm-as", "llvm-bcanalyzer", "llvm-dis", "llvm-dwarfdump", "llvm-link",
    "llvm-lto", "llvm-lto2", "llvm-mc", "llvm-mca", "llvm-nm", "llvm-objcopy", "llvm-objdump",
    "llvm-profdata", "llvm-readelf", "llvm-readobj", "llvm-tblgen", "obj2yaml", "yaml2obj",
];

/// Whether a config lets `program` be kept warm.
pub fn is_allowed(program: &Path, tools: &ToolSet) -> bool {
    let name = program.file_name().unwrap_or_default();
    let is_listed = |name: &str| VERIFIED_TOOLS.contains(&name) || tools.extra.contains(name);
    tools.enabled
        && [name, without_version(name)]
            .iter()
            .any(|name| name.to_str().is_some_and(is_listed))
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
}
