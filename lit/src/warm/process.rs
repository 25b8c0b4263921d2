//! One warm process, as rlit sees it: starting it, vetting it, and asking it for forks.

use std::ffi::OsStr;

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::net::sockopt::{self, Timeout};
use rustix::net::{
    self, AddressFamily, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    SocketFlags, SocketType,
};
use rustix::process::{Pid, PidfdFlags, Signal};

use super::protocol::{DESCRIPTORS, FORK, GREETING, Header, MESSAGE_LIMIT, MOST_VARIABLES, REAP};
use super::{Request, vetting};

/// The process is started with these arguments, which make room for the real ones. Should it reach
/// `main` after all, as a static binary does, it rejects them and exits.
const PLACEHOLDER: &str = "--rlit-warm-process-placeholder";
const PLACEHOLDERS: usize = 128;

/// A compiler frees small blocks by the thousand, and glibc keeps only seven of a size for quick
/// reuse. The suite's own setting of the variable replaces this.
const MALLOC_SETTINGS: &str = "glibc.malloc.tcache_count=65535";

/// A tool that takes longer than this to reach `main` is spawned instead.
const START_LIMIT: Duration = Duration::from_secs(5);

/// A tool that has stopped just before `main`.
#[derive(Debug)]
pub struct WarmProcess {
    child: Child,
    /// Locked from a request to its answer.
    socket: Mutex<OwnedFd>,
}

impl WarmProcess {
    /// Starts the tool with `server` preloaded. Also returns the paths of the libraries it loaded.
    pub fn start(request: &Request, server: &Path) -> io::Result<(Self, Vec<PathBuf>)> {
        let (ours, theirs) = net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        // With the socket as all three streams, anything printed before `main` spoils the greeting.
        let child = Command::new(request.program)
            .arg0(&request.args[0])
            .args([PLACEHOLDER; PLACEHOLDERS])
            .env_clear()
            .env("GLIBC_TUNABLES", MALLOC_SETTINGS)
            .envs(request.shared_variables())
            .env("LD_PRELOAD", server)
            // Symbols are then looked up once, not in every fork.
            .env("LD_BIND_NOW", "1")
            .current_dir(request.cwd)
            .stdin(theirs.try_clone()?)
            .stdout(theirs.try_clone()?)
            .stderr(theirs)
            .process_group(0)
            .spawn()?;
        let libraries = read_greeting(&ours);
        let process = Self {
            child,
            socket: Mutex::new(ours),
        };
        let mut libraries = libraries?;
        libraries.retain(|library| library != server);
        vetting::vet(process.child.id(), request.program)?;
        // Without this call, which needs Linux 5.3, the end of a fork could not be awaited.
        rustix::process::pidfd_open(Pid::from_child(&process.child), PidfdFlags::empty())?;
        Ok((process, libraries))
    }

    /// `None` when the request is too large for the server, or the fork failed.
    pub fn fork(self: Arc<Self>, request: &Request) -> Option<Fork> {
        let strings = encode(request)?;
        let directory = rustix::fs::open(
            request.cwd,
            OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC,
            Mode::empty(),
        )
        .ok()?;
        // Reserved now, so that a fork never starts when no descriptor is left to watch it with.
        let spare = directory.try_clone().ok()?;
        let [stdin, stdout, stderr] = request.stdio;
        let descriptors: [_; DESCRIPTORS] = [stdin, stdout, stderr, directory.as_fd()];
        let header = [FORK, request.args.len() as i32 - 1];
        let pid = Pid::from_raw(self.ask(header, &strings, &descriptors).ok()?)?;
        drop((spare, directory));
        let exit = rustix::process::pidfd_open(pid, PidfdFlags::empty()).ok()?;
        Some(Fork {
            process: self,
            pid,
            exit,
            status: None,
        })
    }

    fn ask(&self, header: Header, strings: &[u8], descriptors: &[BorrowedFd]) -> io::Result<i32> {
        let header = header.map(i32::to_ne_bytes);
        let message = [IoSlice::new(header.as_flattened()), IoSlice::new(strings)];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
        let mut rights = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() {
            rights.push(SendAncillaryMessage::ScmRights(descriptors));
        }
        let socket = self.socket.lock().unwrap_or_else(PoisonError::into_inner);
        rustix::io::retry_on_intr(|| {
            net::sendmsg(&*socket, &message, &mut rights, SendFlags::NOSIGNAL)
        })?;
        let mut answer = [0; 4];
        let (length, _) =
            rustix::io::retry_on_intr(|| net::recv(&*socket, &mut answer, RecvFlags::empty()))?;
        let answer = i32::from_ne_bytes(answer);
        if length != size_of_val(&answer) || answer < 0 {
            return Err(io::Error::other("the warm process failed"));
        }
        Ok(answer)
    }
}

impl Drop for WarmProcess {
    fn drop(&mut self) {
        // Each fork holds a reference, so none is left running.
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

/// A run of a warm tool. Like a child process, it keeps its process ID until it is waited for.
pub struct Fork {
    process: Arc<WarmProcess>,
    pid: Pid,
    exit: OwnedFd,
    status: Option<ExitStatus>,
}

impl Fork {
    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        // The warm process serves no one else while it waits, so it is asked only after the exit.
        let mut exit = [rustix::event::PollFd::new(
            &self.exit,
            rustix::event::PollFlags::IN,
        )];
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut exit, None))?;
        let status = self.process.ask([REAP, self.pid.as_raw_pid()], &[], &[])?;
        Ok(*self.status.insert(ExitStatus::from_raw(status)))
    }
}

/// Readable once the fork has exited.
impl AsFd for Fork {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.exit.as_fd()
    }
}

impl Drop for Fork {
    fn drop(&mut self) {
        if self.status.is_none() {
            let _ = rustix::process::pidfd_send_signal(&self.exit, Signal::KILL);
            let _ = self.wait();
        }
    }
}

fn read_greeting(socket: &OwnedFd) -> io::Result<Vec<PathBuf>> {
    let mut message = vec![0; MESSAGE_LIMIT];
    sockopt::set_socket_timeout(socket, Timeout::Recv, Some(START_LIMIT))?;
    let (length, _) =
        rustix::io::retry_on_intr(|| net::recv(socket, &mut message, RecvFlags::empty()))?;
    sockopt::set_socket_timeout(socket, Timeout::Recv, None)?;
    let paths = message[..length]
        .strip_prefix(GREETING)
        .ok_or_else(|| io::Error::other("the tool did not stop before main"))?;
    // The program itself and the kernel's own library have no path.
    let libraries = paths
        .split(|&byte| byte == 0)
        .filter(|path| !path.is_empty());
    Ok(libraries
        .map(|path| OsStr::from_bytes(path).into())
        .collect())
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
