//! Kills the tests' processes if rlit itself is killed.
//!
//! They lead groups of their own, so not even a `kill -9` of rlit's whole group reaches them. A
//! small shell therefore waits for a pipe that only rlit's end closes, and then kills the groups
//! that a file lists. Until then it never wakes.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustix::process::Pid;

/// The list is the shell's standard output. It ends at the first empty line.
const SCRIPT: &str =
    r#"read nothing; while read group && [ "$group" ]; do kill -KILL "-$group"; done <&1"#;

/// One for the process, since it is the death of the process that it guards against. Tests run
/// without it on a system that can't start it.
static GUARD: LazyLock<Option<Mutex<Guard>>> =
    LazyLock::new(|| Guard::start().ok().map(Mutex::new));

struct Guard {
    groups: Vec<Pid>,
    list: File,
    _lifeline: PipeWriter,
}

impl Guard {
    fn start() -> io::Result<Self> {
        let (list, (reader, writer)) = (tempfile::tempfile()?, io::pipe()?);
        Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .stdin(reader)
            .stdout(list.try_clone()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self {
            groups: Vec::new(),
            list,
            _lifeline: writer,
        })
    }
}

pub fn watch(leader: Pid) {
    change_groups(|groups| groups.push(leader));
}

pub fn forget(leader: Pid) {
    change_groups(|groups| groups.retain(|&group| group != leader));
}

fn change_groups(change: impl FnOnce(&mut Vec<Pid>)) {
    let Some(guard) = &*GUARD else { return };
    let mut guard = guard.lock().unwrap_or_else(PoisonError::into_inner);
    change(&mut guard.groups);
    let lines = guard.groups.iter().map(|group| format!("{group}\n"));
    let text = lines.collect::<String>() + "\n";
    let _ = guard.list.write_all_at(text.as_bytes(), 0);
}
