//! Starts processes. Every program that a test runs comes through here.
//!
//! No code runs between fork and exec, so the standard library uses `posix_spawn`, whose cost does
//! not grow with rlit's memory. Each process leads a new process group.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::Pid;

use super::environment::Environment;
use crate::config::ToolSet;
use crate::warm;

/// Linux's program for setting limits, which unlike `sh` can limit a file's size to the byte.
const PRLIMIT: &str = "/usr/bin/prlimit";

/// Everything that a process is started with.
pub struct Request<'a> {
    /// Absolute.
    pub program: &'a Path,
    /// Starting with the program's name as the test wrote it.
    pub args: &'a [OsString],
    pub env: &'a Environment<'a>,
    pub cwd: &'a Path,
    /// Standard input, output and error.
    pub stdio: [OwnedFd; 3],
    pub limits: &'a Limits,
}

/// What `ulimit` and `umask` have changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// By the letter of `ulimit`'s option. The units are `sh`'s, but for `f`, which lit counts in
    /// bytes. `None` is unlimited.
    pub resources: BTreeMap<char, Option<u64>>,
    pub umask: Option<u32>,
}

impl Limits {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// A script that applies the limits and then becomes the program in its arguments.
    fn script(&self) -> String {
        let (mut script, mut launcher) = (String::new(), String::new());
        for (&option, &limit) in &self.resources {
            match (option, limit) {
                (_, None) => script += &format!("ulimit -{option} unlimited && "),
                ('f', Some(bytes)) if Path::new(PRLIMIT).exists() => {
                    launcher = format!("{PRLIMIT} --fsize={bytes} --")
                }
                ('f', Some(bytes)) => script += &format!("ulimit -f {} && ", bytes / 512),
                (_, Some(limit)) => script += &format!("ulimit -{option} {limit} && "),
            }
        }
        script.extend(self.umask.map(|mask| format!("umask {mask:o} && ")));
        format!(r#"{script}exec {launcher} "$0" "$@""#)
    }
}

/// Starts the processes of one attempt at a test.
#[derive(Debug, Default)]
pub struct Launcher<'a> {
    /// `None` for a cold attempt.
    warm: Option<(&'a warm::Pool, &'a ToolSet)>,
    used_warm: AtomicBool,
}

impl<'a> Launcher<'a> {
    /// A launcher that forks `tools` from the pool's warm processes where it can.
    pub fn warm(pool: &'a warm::Pool, tools: &'a ToolSet) -> Self {
        Self {
            warm: Some((pool, tools)),
            used_warm: AtomicBool::new(false),
        }
    }

    pub fn used_warm(&self) -> bool {
        self.used_warm.load(Ordering::Relaxed)
    }

    fn fork(&self, request: &Request) -> Option<warm::Fork> {
        let (pool, tools) = self.warm?;
        if !request.limits.is_empty() || !warm::is_allowed(request.program, tools) {
            return None;
        }
        pool.fork(&warm::Request {
            program: request.program,
            args: request.args,
            env: &request.env.iter().collect::<Vec<_>>(),
            cwd: request.cwd,
            stdio: request.stdio.each_ref().map(AsFd::as_fd),
        })
    }

    pub fn spawn(&self, request: Request) -> io::Result<Child> {
        if let Some(fork) = self.fork(&request) {
            self.used_warm.store(true, Ordering::Relaxed);
            return Ok(Child::Forked(fork));
        }
        let mut command = if request.limits.is_empty() {
            let mut command = Command::new(request.program);
            command.arg0(&request.args[0]);
            command
        } else {
            let mut command = Command::new("/bin/sh");
            command
                .arg("-c")
                .arg(request.limits.script())
                .arg(request.program);
            command
        };
        let [stdin, stdout, stderr] = request.stdio;
        command
            .args(&request.args[1..])
            .env_clear()
            .envs(request.env.iter());
        command.current_dir(request.cwd).process_group(0);
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        let process = spawn_when_not_busy(&mut command)?;
        let exit = exit_descriptor(Pid::from_child(&process));
        Ok(Child::Spawned { process, exit })
    }
}

/// A script that a test has just written may still be open for writing in a process that another
/// thread is starting. That passes within moments.
fn spawn_when_not_busy(command: &mut Command) -> io::Result<process::Child> {
    for _ in 0..100 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
    command.spawn()
}

#[cfg(target_os = "linux")]
fn exit_descriptor(pid: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_descriptor(_: Pid) -> Option<OwnedFd> {
    None
}

/// A running process. To kill it, signal the group with its [`Child::pid`].
pub enum Child {
    Spawned {
        process: process::Child,
        exit: Option<OwnedFd>,
    },
    Forked(warm::Fork),
}

impl Child {
    pub fn pid(&self) -> Pid {
        match self {
            Self::Spawned { process, .. } => Pid::from_child(process),
            Self::Forked(fork) => fork.pid(),
        }
    }

    /// Becomes readable when the process ends. Not every system has such a thing.
    pub fn exit_descriptor(&self) -> Option<BorrowedFd<'_>> {
        match self {
            Self::Spawned { exit, .. } => exit.as_ref().map(AsFd::as_fd),
            Self::Forked(fork) => Some(fork.as_fd()),
        }
    }

    /// Whether it has ended, and has no exit descriptor to say so.
    pub fn has_ended_unseen(&mut self) -> io::Result<bool> {
        match self {
            Self::Spawned {
                process,
                exit: None,
            } => Ok(process.try_wait()?.is_some()),
            _ => Ok(false),
        }
    }

    pub fn wait(&mut self) -> io::Result<process::ExitStatus> {
        match self {
            Self::Spawned { process, .. } => process.wait(),
            Self::Forked(fork) => fork.wait(),
        }
    }
}

/// The exit code, or minus the number of the signal.
pub fn status_code(status: process::ExitStatus) -> i32 {
    status
        .code()
        .unwrap_or_else(|| -status.signal().unwrap_or_default())
}
