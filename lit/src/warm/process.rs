//! One warm process, as rlit sees it: starting it, vetting it, and asking it for forks.

use std::ffi::OsStr;
use std::fs;
use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    self, AddressFamily, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, Shutdown,
    SocketFlags, SocketType,
};
use rustix::process::{Pid, Signal};

use super::protocol::{DESCRIPTORS, GREETING, Header, MESSAGE_LIMIT, MOST_VARIABLES, REFUSAL};
use super::{Cold, Request, plan, vetting};
use crate::shell::Reason;

/// The process is started with these arguments, which make room for the real ones.
const PLACEHOLDER: &str = "--rlit-warm-process-placeholder";
const PLACEHOLDERS: usize = 128;

/// A tool that takes longer than this to reach `main` is spawned instead.
const START_LIMIT: Duration = Duration::from_secs(5);

/// How often to look whether an answer is still worth waiting for.
const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 100_000_000,
};

/// When the loader looks up the functions that a tool calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    /// Once for all forks, unless one is missing or `dlopen` can't be kept lazy.
    Now,
    /// On the first call in each fork.
    Lazy,
}

/// A tool that has stopped just before `main`. It exits when the socket closes.
#[derive(Debug)]
pub struct WarmProcess {
    child: Child,
    socket: OwnedFd,
}

impl WarmProcess {
    /// Starts the tool with `server` preloaded, and with the probes of `plan`. Also returns the
    /// paths of the libraries it loaded.
    pub fn start(
        request: &Request,
        server: &Path,
        plan: Option<&Path>,
        binding: Binding,
    ) -> Result<(Self, Vec<PathBuf>), Cold> {
        let started = Instant::now();
        let gives_up = || {
            let timed_out = matches!(request.stop.reason(), Some(Reason::Timeout(_)));
            timed_out || started.elapsed() > START_LIMIT
        };
        let attempt = |binding| -> Result<_, Cold> {
            let process = Self::spawn(request, server, plan, binding)?;
            let libraries = process.read_greeting(gives_up)?;
            Ok((process, libraries))
        };
        let (process, mut libraries) = match attempt(binding) {
            Err(_) if binding == Binding::Now && !gives_up() => attempt(Binding::Lazy)?,
            result => result?,
        };
        libraries.retain(|library| library != server);
        vetting::check_process(process.child.id())?;
        crate::limits::restore_for(Pid::from_child(&process.child));
        Ok((process, libraries))
    }

    fn spawn(
        request: &Request,
        server: &Path,
        plan: Option<&Path>,
        binding: Binding,
    ) -> Result<Self, Cold> {
        let (socket, theirs) = socket_pair()?;
        // With the socket as all three streams, anything printed before `main` spoils the greeting.
        let child = Command::new(request.program)
            .arg0(&request.args[0])
            .args([PLACEHOLDER; PLACEHOLDERS])
            .env_clear()
            .envs(request.shared_variables())
            .env("LD_PRELOAD", server)
            .envs((binding == Binding::Now).then_some(("LD_BIND_NOW", "1")))
            .env_remove(plan::VARIABLE)
            .envs(plan.map(|path| (plan::VARIABLE, path)))
            .current_dir(request.cwd)
            .stdin(theirs.try_clone()?)
            .stdout(theirs.try_clone()?)
            .stderr(theirs)
            .process_group(0)
            .spawn()?;
        Ok(Self { child, socket })
    }

    fn read_greeting(&self, gives_up: impl Fn() -> bool) -> Result<Vec<PathBuf>, Cold> {
        let mut message = vec![0; MESSAGE_LIMIT];
        let length = self.receive(&self.socket, &mut message, gives_up)?;
        let message = &message[..length];
        if let Some(paths) = message.strip_prefix(GREETING) {
            // The program itself has no path.
            let paths = paths.split_str("\0").filter(|path| !path.is_empty());
            return Ok(paths.map(|path| OsStr::from_bytes(path).into()).collect());
        }
        Err(match message.strip_prefix(REFUSAL) {
            Some(reason) => Cold::because(reason.to_str_lossy().into_owned()),
            None if message.is_empty() => Cold::because("it did not reach main"),
            None => Cold::because("it prints before main"),
        })
    }

    /// Starts the request in a fork. After an error the command has not run, and never will.
    pub fn fork(&self, request: &Request, flags: Option<&fs::File>) -> Result<Pid, Cold> {
        let strings = encode(request).ok_or(Cold::because("its command is too long"))?;
        let (reply, theirs) = socket_pair()?;
        self.send(request, &strings, theirs, flags)?;
        let mut pid = [0; 4];
        self.receive(&reply, &mut pid, || request.stop.is_fired())?;
        Pid::from_raw(i32::from_ne_bytes(pid))
            .ok_or(Cold::because("its warm process did not answer"))
    }

    fn send(
        &self,
        request: &Request,
        strings: &[u8],
        reply: OwnedFd,
        probe_flags: Option<&fs::File>,
    ) -> Result<usize, Errno> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let directory = rustix::fs::open(request.cwd, flags, Mode::empty())?;
        let [stdin, stdout, stderr] = request.stdio;
        let (directory, reply) = (directory.as_fd(), reply.as_fd());
        let probe_flags = probe_flags.map_or(directory, AsFd::as_fd);
        let descriptors: [_; DESCRIPTORS] = [stdin, stdout, stderr, directory, reply, probe_flags];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
        let mut rights = SendAncillaryBuffer::new(&mut space);
        rights.push(SendAncillaryMessage::ScmRights(&descriptors));
        let header = (request.args.len() as Header - 1).to_ne_bytes();
        let message = [IoSlice::new(&header), IoSlice::new(strings)];
        let flags = SendFlags::NOSIGNAL | SendFlags::DONTWAIT;
        net::sendmsg(&self.socket, &message, &mut rights, flags)
    }

    /// Waits for a message on `socket`, and returns its length. 0 means that the socket is closed,
    /// so no message can arrive later.
    fn receive(
        &self,
        socket: &OwnedFd,
        message: &mut [u8],
        gives_up: impl Fn() -> bool,
    ) -> Result<usize, Errno> {
        while poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&TICK)) != Ok(1) {
            // A stopped process, as under a debugger, would hold on to the pipes of its queued
            // requests.
            let is_stopped = self.is_stopped();
            if is_stopped {
                self.kill();
            }
            if is_stopped || gives_up() {
                net::shutdown(socket, Shutdown::Read)?;
            }
        }
        retry_on_intr(|| net::recv(socket, &mut *message, RecvFlags::empty()))
            .map(|(length, _)| length)
    }

    fn is_stopped(&self) -> bool {
        let status = self.status();
        status.contains_str("\nState:\tT") || status.contains_str("\nState:\tt")
    }

    fn status(&self) -> Vec<u8> {
        fs::read(format!("/proc/{}/status", self.child.id())).unwrap_or_default()
    }

    /// Kills the warm process. Its forks have groups of their own, and go on.
    fn kill(&self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::KILL);
    }
}

impl Drop for WarmProcess {
    fn drop(&mut self) {
        self.kill();
        // A debugger must reap it first, and may never do so.
        if self.status().contains_str("\nTracerPid:\t0\n") {
            let _ = self.child.wait();
        }
    }
}

fn socket_pair() -> Result<(OwnedFd, OwnedFd), Errno> {
    let (family, kind) = (AddressFamily::UNIX, SocketType::SEQPACKET);
    net::socketpair(family, kind, SocketFlags::CLOEXEC, None)
}

/// The arguments and environment as the server reads them, or `None` if it has no room for them.
fn encode(request: &Request) -> Option<Vec<u8>> {
    let arguments = &request.args[1..];
    let mut strings = Vec::new();
    for argument in arguments {
        strings.extend(argument.as_bytes());
        strings.push(0);
    }
    let arguments_fit =
        arguments.len() <= PLACEHOLDERS && strings.len() <= PLACEHOLDERS * PLACEHOLDER.len();
    for (name, value) in request.env {
        strings.extend([name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat());
    }
    let terminators = memchr::memchr_iter(0, &strings).count();
    let fits = arguments_fit
        && request.env.len() <= MOST_VARIABLES
        && strings.len() <= MESSAGE_LIMIT
        && terminators == arguments.len() + request.env.len();
    fits.then_some(strings)
}
