//! Cleans up if this process dies: kills the process groups that it started, and removes its
//! temporary folders and unfinished reports.
//!
//! A small shell waits for a pipe that only this process holds open, and then works through a list
//! in a file. Until then it never wakes. So not even `kill -9` leaves anything behind.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock};

use rustix::process::Pid;
use tempfile::TempDir;

use crate::lock;

/// The list is the shell's standard output: absolute paths, groups, and an empty line. The paths
/// come first so that they stay in place while groups come and go.
const SCRIPT: &str = r#"
read nothing
while IFS= read -r entry && [ "$entry" ]; do
    case $entry in /*) set -- "$@" "$entry";; *) kill -KILL "-$entry";; esac
done <&1
[ $# = 0 ] || PATH=/bin:/usr/bin:$PATH rm -rf -- "$@"
"#;

/// The process's one guard, started when first needed. `None` if it could not be started.
static GUARD: OnceLock<Option<Mutex<Guard>>> = OnceLock::new();

struct Guard {
    paths: Vec<PathBuf>,
    groups: Vec<Pid>,
    list: File,
    shell: Child,
}

impl Guard {
    fn start() -> io::Result<Self> {
        let list = tempfile::tempfile()?;
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .stdin(Stdio::piped())
            .stdout(list.try_clone()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self {
            paths: Vec::new(),
            groups: Vec::new(),
            list,
            shell,
        })
    }

    fn write_list(&self) -> io::Result<()> {
        let mut text = Vec::new();
        for path in &self.paths {
            text.extend([path.as_os_str().as_bytes(), b"\n"].concat());
        }
        for group in &self.groups {
            writeln!(text, "{group}")?;
        }
        text.push(b'\n');
        self.list.write_all_at(&text, 0)
    }
}

fn change(change: impl FnOnce(&mut Guard)) {
    if let Some(guard) = GUARD.get_or_init(|| Guard::start().ok().map(Mutex::new)) {
        let mut guard = lock(guard);
        change(&mut guard);
        let _ = guard.write_list();
    }
}

/// Registers the process group of `leader`, to be killed if this process dies.
pub(crate) fn watch(leader: Pid) {
    change(|guard| guard.groups.push(leader));
}

/// Undoes [`watch`].
pub(crate) fn forget(leader: Pid) {
    change(|guard| guard.groups.retain(|&group| group != leader));
}

/// Cleans up now and then calls `die`. Other threads that would start anything wait meanwhile.
pub(crate) fn clean_up_and(die: impl FnOnce()) {
    let mut guard = GUARD.get().and_then(Option::as_ref).map(lock);
    if let Some(guard) = &mut guard {
        // This closes the pipe first.
        let _ = guard.shell.wait();
    }
    die();
}

/// A guard that has a file or folder removed if the process dies before the guard is dropped.
#[derive(Debug)]
pub struct Unfinished(PathBuf);

impl Unfinished {
    /// Guards what the caller has just created at `path`. A link or a device, such as
    /// `/dev/stdout`, is never removed.
    pub fn new(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_default();
        let is_own = (path.symlink_metadata()).is_ok_and(|data| data.is_file() || data.is_dir());
        if is_own && !path.as_os_str().as_bytes().contains(&b'\n') {
            change(|guard| guard.paths.push(path.clone()));
        }
        Self(path)
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        change(|guard| guard.paths.retain(|path| *path != self.0));
    }
}

/// A private folder that is removed when this is dropped, or when the process dies.
#[derive(Debug)]
pub struct TempFolder {
    folder: TempDir,
    _guarded: Unfinished,
}

impl TempFolder {
    pub fn new(prefix: &str, parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(prefix)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        let _guarded = Unfinished::new(folder.path());
        Ok(Self { folder, _guarded })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
