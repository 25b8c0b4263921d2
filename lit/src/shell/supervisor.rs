//! Starts neighbouring processes of a pipeline and sees them to their end, in one `poll` loop.
//!
//! Commands are known by their index in the whole pipeline.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

use super::capture::Spool;
use super::negation::{Negations, crash_message};
use super::pipe::{Pipe, Sink};
use super::pipeline::{Failure, Links, plumbing};
use super::process::{Child, Request};
use super::redirect::Output;
use super::results::Abort;
use super::stage::Stage;
use super::{Program, Shell, files, kill};
use crate::warm::Footprint;

/// How long a background process may keep a command's output open after the command has ended.
const LEAK_GRACE: Duration = Duration::from_secs(2);
/// How often to poll deadlines, and processes that have no exit descriptor.
const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 5_000_000,
};
/// How many unread bytes a writer such as `yes` may write after its reader has ended, before it
/// gets `SIGPIPE`.
const MAX_UNREAD: u64 = 1 << 30;
const PIPE_CAPACITY: usize = 64 << 10;

pub struct Supervisor<'a> {
    shell: &'a Shell<'a>,
    links: Links<'a>,
    running: Vec<Running<'a>>,
    pipes: Vec<Pipe>,
    /// What an in-process tool wrote, on its way to the first process.
    feed: Option<(BufReader<Spool>, PipeWriter)>,
    leaks: Vec<String>,
}

struct Running<'a> {
    command: usize,
    negations: &'a Negations,
    child: Child,
    started: Instant,
    /// Its standard error, if a crash is to be announced there.
    crash_report: Option<OwnedFd>,
}

impl<'a> Supervisor<'a> {
    /// Runs `stages`, fills in their results, and returns the commands that leaked a process.
    pub fn run(
        shell: &'a Shell,
        stages: &'a [Stage],
        links: Links<'a>,
    ) -> Result<Vec<String>, Failure> {
        let commands = links.start..links.start + stages.len();
        let failed = plumbing(commands.start);
        let mut supervisor = Self {
            shell,
            links,
            running: Vec::new(),
            pipes: Vec::new(),
            feed: None,
            leaks: Vec::new(),
        };
        supervisor.start_feed().map_err(failed)?;
        for (command, stage) in commands.clone().zip(stages) {
            let Program::File(program) = &stage.program else {
                unreachable!("in-process tools run apart from processes");
            };
            let stdio = supervisor.descriptors(command, stage, command + 1 == commands.end);
            let started = stdio.and_then(|stdio| supervisor.start(command, stage, program, stdio));
            started.map_err(|error| (command, cannot_start(program, &shell.cwd, &error)))?;
        }
        supervisor.watch().map_err(failed)?;
        Ok(std::mem::take(&mut supervisor.leaks))
    }

    fn start_feed(&mut self) -> io::Result<()> {
        if let Some(input) = self.links.input.take() {
            let writer = self.pipe(self.links.start - 1, Sink::Unread)?;
            ioctl_fionbio(&writer, true)?;
            self.feed = Some((BufReader::with_capacity(PIPE_CAPACITY, input), writer));
        }
        Ok(())
    }

    fn descriptors(
        &mut self,
        command: usize,
        stage: &Stage,
        is_last: bool,
    ) -> io::Result<[OwnedFd; 3]> {
        let streams = &stage.streams;
        let is_input = |pipe: &&mut Pipe| pipe.sink == Sink::Unread && pipe.writer + 1 == command;
        let stdin = match (&streams.stdin, self.pipes.iter_mut().find(is_input)) {
            (Some((file, _)), _) => file.try_clone()?.into(),
            (None, Some(pipe)) => pipe.lend(command)?,
            (None, None) => File::open("/dev/null")?.into(),
        };
        let onward = match (is_last, &self.links.output) {
            (false, _) => Sink::Unread,
            (true, Some(_)) => Sink::Spool,
            (true, None) => Sink::Stdout,
        };
        let mut open = |output: &Output| match output {
            Output::Pipe => self.pipe(command, onward).map(OwnedFd::from),
            Output::Log => self.pipe(command, Sink::Stderr).map(OwnedFd::from),
            Output::File(file) => file.try_clone().map(OwnedFd::from),
        };
        let stdout = open(&streams.stdout)?;
        let stderr = match (&streams.stdout, &streams.stderr) {
            (Output::Pipe, Output::Pipe) => stdout.try_clone()?,
            (_, stderr) => open(stderr)?,
        };
        Ok([stdin, stdout, stderr])
    }

    fn pipe(&mut self, command: usize, sink: Sink) -> io::Result<PipeWriter> {
        let (pipe, writer) = Pipe::new(command, sink)?;
        self.pipes.push(pipe);
        Ok(writer)
    }

    fn start(
        &mut self,
        command: usize,
        stage: &'a Stage,
        program: &Path,
        stdio: [OwnedFd; 3],
    ) -> io::Result<()> {
        let expects_crash = stage.negations.expects_crash();
        let crash_report = expects_crash.then(|| stdio[2].try_clone()).transpose()?;
        let started = Instant::now();
        let (child, launch) = self.shell.context.launcher.start(Request {
            program,
            args: &stage.args,
            env: &stage.env,
            cwd: &self.shell.cwd,
            stdio,
            limits: &stage.limits,
            stop: self.shell.context.stop,
        })?;
        self.shell.context.stop.watch(child.pid);
        self.links.results[command].program = Some(program.to_owned());
        self.links.results[command].launch = launch;
        self.running.push(Running {
            command,
            negations: &stage.negations,
            child,
            started,
            crash_report,
        });
        Ok(())
    }

    fn watch(&mut self) -> io::Result<()> {
        let mut buffer = Vec::with_capacity(PIPE_CAPACITY);
        while !(self.running.is_empty() && self.pipes.is_empty()) {
            let events = self.wait_for_events()?;
            let (of_pipes, of_children) = events.split_at(self.pipes.len());
            for (index, &event) in of_pipes.iter().enumerate() {
                self.pipes[index].receive(event, &mut buffer)?;
                self.deliver(index, &buffer)?;
                self.check_for_leak(index);
            }
            self.pipes.retain(|pipe| !pipe.is_finished());
            for index in (0..self.running.len()).rev() {
                if !of_children[index].is_empty() || self.running[index].child.has_ended_unseen()? {
                    self.reap(index)?;
                }
            }
            self.feed()?;
        }
        Ok(())
    }

    /// What has happened to each pipe, then to each process.
    fn wait_for_events(&self) -> io::Result<Vec<PollFlags>> {
        let exits = self
            .running
            .iter()
            .map(|r| r.child.exit.as_ref().map(AsFd::as_fd));
        let needs_tick = exits.clone().any(|exit| exit.is_none())
            || self.pipes.iter().any(|pipe| pipe.deadline().is_some());
        let feed = self.feed.as_ref().map(|(_, writer)| writer.as_fd());
        let interests: Vec<_> = (self.pipes.iter().map(Pipe::interest))
            .chain(exits.map(|exit| exit.zip(Some(PollFlags::IN))))
            .chain([feed.zip(Some(PollFlags::OUT))])
            .collect();
        let to_poll = |&(descriptor, flags)| PollFd::from_borrowed_fd(descriptor, flags);
        let mut polled: Vec<_> = interests.iter().flatten().map(to_poll).collect();
        rustix::io::retry_on_intr(|| poll(&mut polled, needs_tick.then_some(&TICK)))?;
        let mut polled = polled.iter().map(PollFd::revents);
        let events = interests
            .iter()
            .map(|interest| interest.and_then(|_| polled.next()));
        Ok(events
            .map(|event| event.unwrap_or(PollFlags::empty()))
            .collect())
    }

    fn deliver(&mut self, index: usize, bytes: &[u8]) -> io::Result<()> {
        let pipe = &mut self.pipes[index];
        let result = &mut self.links.results[pipe.writer];
        match (pipe.sink, &mut self.links.output) {
            (Sink::Spool, Some(spool)) => spool.write_all(bytes)?,
            (Sink::Stderr, _) => result.stderr.push(bytes),
            _ => result.stdout.push(bytes),
        }
        if pipe.sink == Sink::Unread && result.stdout.written() > MAX_UNREAD {
            pipe.finish();
        }
        Ok(())
    }

    fn check_for_leak(&mut self, index: usize) {
        let pipe = &mut self.pipes[index];
        let is_stopped = self.shell.context.stop.is_fired();
        if pipe
            .deadline()
            .is_some_and(|deadline| is_stopped || Instant::now() >= deadline)
        {
            pipe.kill_holders();
            let command = &self.links.results[pipe.writer].command;
            if !is_stopped && !self.leaks.contains(command) {
                self.leaks.push(command.clone());
            }
        }
    }

    fn reap(&mut self, index: usize) -> io::Result<()> {
        let mut ended = self.running.remove(index);
        let flags = ended.child.flags.take();
        let (context, group) = (&self.shell.context, ended.child.pid);
        let status = ended.child.wait();
        context.stop.leader_ended(group);
        let status = status?;
        self.links.results[ended.command].footprint =
            flags.and_then(|flags| Footprint::read(flags, status).ok());
        self.links.results[ended.command].elapsed = ended.started.elapsed();
        self.links.results[ended.command].status = ended.negations.apply(status);
        if let Some(stderr) = ended.crash_report.filter(|_| status < 0) {
            // The message is dropped rather than wait on a full pipe, which only this loop empties.
            ioctl_fionbio(&stderr, true)?;
            let _ = rustix::io::write(&stderr, crash_message(-status).as_bytes());
        }
        let allowed = context.config.timeout.unwrap_or(Duration::MAX);
        let deadline = Instant::now() + LEAK_GRACE.min(allowed / 4);
        for pipe in &mut self.pipes {
            pipe.command_ended(ended.command, group, deadline);
        }
        Ok(())
    }

    /// Writes as much to the first process as its pipe takes now.
    fn feed(&mut self) -> io::Result<()> {
        while let Some((input, writer)) = &mut self.feed {
            match rustix::io::write(&*writer, input.fill_buf()?) {
                Err(Errno::AGAIN) => break,
                Ok(0) | Err(Errno::PIPE) => self.feed = None,
                written => input.consume(written?),
            }
        }
        Ok(())
    }
}

/// After an error, no process is left behind.
impl Drop for Supervisor<'_> {
    fn drop(&mut self) {
        for Running { child, .. } in self.running.drain(..) {
            kill::family(child.pid);
            self.shell.context.stop.forget(child.pid);
            let _ = child.wait();
        }
    }
}

fn cannot_start(program: &Path, cwd: &Path, error: &io::Error) -> Abort {
    let culprit = if cwd.is_dir() { program } else { cwd };
    let (program, cause) = (program.display(), files::describe(error, culprit));
    Abort::Failed(format!(
        "Could not create process ({program}) due to {cause}"
    ))
}
