//! Finds and kills a test's processes. Those that have left their group are found through `/proc`,
//! so only on Linux.

use std::fs;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process};

use super::environment::TEST_NAME_VARIABLE;

/// Kills `leader`, its descendants, and the groups that they lead. `leader` must not have been
/// reaped yet.
pub fn family(leader: Pid) {
    // Descendants can be found only while their parents live, so list them all first.
    let mut family = vec![leader];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        family.extend(children(parent));
        next += 1;
    }
    for member in family {
        // Either fails only if there is nothing to kill.
        let _ = kill_process_group(member, Signal::KILL);
        let _ = kill_process(member, Signal::KILL);
    }
}

/// Kills what is left of a group whose leader has been waited for.
pub fn leftovers(group: Pid) {
    // If a process with this id exists, the id has been reused and the group is gone.
    if test_kill_process(group).is_err() {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Kills the processes that a test started and that can still write to `pipe`.
pub fn writers(pipe: impl AsFd) {
    let Ok(inode) = rustix::fs::fstat(pipe).map(|status| status.st_ino) else {
        return;
    };
    let name = PathBuf::from(format!("pipe:[{inode}]"));
    let is_writing_end = |link: PathBuf| {
        let is_writable = |status: fs::Metadata| status.permissions().mode() & 0o200 != 0;
        link.read_link().is_ok_and(|target| target == name)
            && link.symlink_metadata().is_ok_and(is_writable)
    };
    // A descriptor can be sent to a server that is none of ours, such as a shared ssh connection.
    let is_of_test = |process: &Path| {
        fs::read(process.join("environ")).is_ok_and(|text| text.contains_str(TEST_NAME_VARIABLE))
    };
    for process in entries("/proc") {
        if let Some(pid) = process
            .file_name()
            .and_then(|name| parse_pid(name.to_str()?))
            && pid != rustix::process::getpid()
            && entries(process.join("fd")).any(is_writing_end)
            && is_of_test(&process)
        {
            family(pid);
        }
    }
}

fn children(parent: Pid) -> Vec<Pid> {
    let threads = entries(format!("/proc/{}/task", parent.as_raw_nonzero()));
    let lists = threads.filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
    let numbers = lists.collect::<Vec<_>>().join(" ");
    numbers.split_whitespace().filter_map(parse_pid).collect()
}

/// The paths in `folder`. There are none if it can't be read, as when its process has just ended.
fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}
