//! The files that a warm process was loaded from, checked before each fork so that a rebuilt
//! tool is never served from the old one.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::time::{ClockId, clock_gettime};

use super::Request;

/// Seconds and nanoseconds, on the clock that file systems use.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Moment(i64, i64);

impl Moment {
    pub fn now() -> Self {
        let now = clock_gettime(ClockId::RealtimeCoarse);
        Self(now.tv_sec, now.tv_nsec)
    }
}

/// A file's identity and change time. It differs after any change, even one that keeps the size and
/// modification time.
#[derive(Debug, PartialEq)]
struct Stamp {
    device: u64,
    inode: u64,
    changed: Moment,
}

/// Each path that the loader used or would try first, and what was there.
#[derive(Debug)]
pub struct Sources(Vec<(PathBuf, Option<Stamp>)>);

impl Sources {
    pub fn of(request: &Request, libraries: Vec<PathBuf>) -> Self {
        let search_path = request
            .env
            .iter()
            .find(|(name, _)| *name == "LD_LIBRARY_PATH");
        let folders = search_path
            .into_iter()
            .flat_map(|(_, value)| std::env::split_paths(value));
        let mut paths = vec![request.program.to_owned()];
        for folder in folders {
            let names = libraries.iter().filter_map(|library| library.file_name());
            paths.extend(names.map(|name| folder.join(name)));
        }
        paths.extend(libraries);
        let stamps: Vec<_> = paths.iter().map(|path| stamp(request.cwd, path)).collect();
        Self(paths.into_iter().zip(stamps).collect())
    }

    /// Whether all are older than `moment`. A newer one may have changed since it was loaded.
    pub fn predate(&self, moment: Moment) -> bool {
        let mut stamps = self.0.iter().filter_map(|(_, stamp)| stamp.as_ref());
        stamps.all(|stamp| stamp.changed < moment)
    }

    /// Whether a tool started in `cwd` now would load the very same files.
    pub fn are_unchanged(&self, cwd: &Path) -> bool {
        self.0.iter().all(|(path, then)| stamp(cwd, path) == *then)
    }
}

fn stamp(cwd: &Path, path: &Path) -> Option<Stamp> {
    let file = fs::metadata(cwd.join(path)).ok()?;
    Some(Stamp {
        device: file.dev(),
        inode: file.ino(),
        changed: Moment(file.ctime(), file.ctime_nsec()),
    })
}
