//! Starts processes. Every program that a test runs comes through here.
//!
//! No code runs between fork and exec, so the standard library uses `posix_spawn`, whose cost does
//! not grow with rlit's memory. Each process leads a new process group.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::time::Duration;

use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, waitid, waitpid};

use super::environment::Environment;
use super::{Launch, Stop};
use crate::config::ToolSet;
use crate::limits;
use crate::warm::{self, Cold};

/// Linux's program for setting limits, which unlike `sh` can limit a file's size to the byte.
const PRLIMIT: &str = "/usr/bin/prlimit";

const TUNABLES: &str = "GLIBC_TUNABLES";

/// Without its caches of freed blocks, glibc's allocator hands out other addresses, in another
/// order. Address randomisation alone moves the heap as a whole, and may be turned off.
const OTHER_HEAP_LAYOUT: &str = "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0";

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
    pub stop: &'a Stop,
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
#[derive(Debug)]
pub struct Launcher<'a> {
    /// `None` if warm tools are turned off.
    pub pool: Option<&'a warm::Pool>,
    pub warm_tools: &'a ToolSet,
    /// See [`crate::exec::Options::other_layout`].
    pub other_layout: bool,
    /// The programs that `--affected` traces.
    pub probes: &'a [(&'a Path, &'a warm::Probes)],
}

impl Launcher<'_> {
    /// Starts the program, as a fork of a warm process if it can.
    pub fn start(&self, request: Request) -> io::Result<(Child, Launch)> {
        // A warm process serves only one environment, so this also leads to another of those.
        let other = self.other_layout.then(|| with_other_heap(request.env));
        let request = Request {
            env: other.as_ref().unwrap_or(request.env),
            ..request
        };
        let (pid, flags, launch) = match self.fork(&request) {
            Ok(fork) => (fork.pid, fork.flags, Launch::Warm),
            Err(reason) => (self.spawn(request)?, None, Launch::Spawned(reason)),
        };
        let exit = exit_descriptor(pid);
        Ok((Child { pid, exit, flags }, launch))
    }

    fn fork(&self, request: &Request) -> Result<warm::Fork, Cold> {
        let pool = self.pool.ok_or(Cold::TurnedOff)?;
        warm::check_listed(request.program, self.warm_tools)?;
        if !request.limits.is_empty() {
            return Err(Cold::because("it runs under ulimit, umask or not --crash"));
        }
        // In the order in which a spawned process has them.
        let mut env: Vec<_> = request.env.iter().collect();
        env.sort_by_key(|(name, _)| *name);
        let traced = self
            .probes
            .iter()
            .find(|(path, _)| *path == request.program);
        pool.fork(&warm::Request {
            probes: traced.map(|&(_, probes)| probes),
            program: request.program,
            args: request.args,
            env: &env,
            cwd: request.cwd,
            stdio: request.stdio.each_ref().map(AsFd::as_fd),
            stop: request.stop,
        })
    }

    fn spawn(&self, request: Request) -> io::Result<Pid> {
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
        let pid = Pid::from_child(&spawn_patiently(&mut command, request.stop)?);
        if !request.limits.resources.contains_key(&'n') {
            limits::restore_for(pid);
        }
        Ok(pid)
    }
}

fn with_other_heap<'a>(env: &Environment<'a>) -> Environment<'a> {
    let own = env.get(TUNABLES).into_iter();
    let settings: Vec<_> = own.chain([OTHER_HEAP_LAYOUT.as_ref()]).collect();
    let mut env = env.clone();
    env.set(TUNABLES, settings.join(":".as_ref()));
    env
}

/// Spawns `command`, retrying for a while after two temporary errors. A script that a test has just
/// written may still be open for writing in a process that another thread is starting; and other
/// tests may have used up the limit on processes.
fn spawn_patiently(command: &mut Command, stop: &Stop) -> io::Result<process::Child> {
    use io::ErrorKind::{ExecutableFileBusy, WouldBlock};
    for pause in (0..10).map(|attempt| Duration::from_millis(2 << attempt)) {
        match command.spawn() {
            Err(error)
                if matches!(error.kind(), ExecutableFileBusy | WouldBlock) && !stop.is_fired() =>
            {
                std::thread::sleep(pause);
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

/// A running process, spawned or forked. To kill it, signal the group with its `pid`.
pub struct Child {
    pub pid: Pid,
    /// Becomes readable when the process ends. Not every system has such a thing.
    pub exit: Option<OwnedFd>,
    /// See [`warm::Fork::flags`].
    pub flags: Option<std::fs::File>,
}

impl Child {
    /// Whether it has ended, and has no exit descriptor to say so.
    pub fn has_ended_unseen(&self) -> io::Result<bool> {
        let look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(self.exit.is_none() && waitid(WaitId::Pid(self.pid), look)?.is_some())
    }

    /// Waits for its end. Returns the exit code, or minus the number of the signal.
    pub fn wait(self) -> io::Result<i32> {
        let ended = rustix::io::retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()))?;
        let (_, status) = ended.ok_or(io::ErrorKind::NotFound)?;
        let signal = status.terminating_signal().unwrap_or_default();
        Ok(status.exit_status().unwrap_or(-signal))
    }
}
