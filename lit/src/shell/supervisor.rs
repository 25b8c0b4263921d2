//! Starts neighbouring processes of a pipeline and sees them to their end, in one `poll` loop.
//!
//! The loop keeps the reading end of every pipe, even one between two processes. As in lit, a
//! writer is therefore not killed by `SIGPIPE` when its reader ends early: the rest goes to the
//! log. A pipe that stays open after its writer has ended is held by a leaked process.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{Pid, test_kill_process_group};

use super::capture::Spool;
use super::negation::crash_message;
use super::pipeline::{Failure, Links};
use super::process::{Child, Request, status_code};
use super::redirect::Output;
use super::results::Abort;
use super::stage::Stage;
use super::stop::kill_family;
use super::{CommandResult, Program, Shell};

/// How long a background process may keep a command's output open after the command has ended.
const LEAK_GRACE: Duration = Duration::from_secs(2);
/// How often to look at what no descriptor announces.
const TICK: Duration = Duration::from_millis(5);
/// After this much output that its reader has left, a writer such as `yes` gets its `SIGPIPE`.
const MAX_UNREAD: u64 = 1 << 30;
const PIPE_CAPACITY: usize = 64 << 10;

pub struct Supervisor<'a> {
    shell: &'a Shell<'a>,
    /// For the whole pipeline. Commands are known by their index here.
    results: &'a mut [CommandResult],
    output: Option<&'a mut Spool>,
    running: Vec<Running>,
    pipes: Vec<Pipe>,
    /// What an in-process tool wrote, on its way to the first process.
    feed: Option<(BufReader<Spool>, PipeWriter)>,
    leaks: Vec<String>,
}

struct Running {
    command: usize,
    child: Child,
    /// Its standard error, if a crash is to be announced there.
    crash_report: Option<OwnedFd>,
}

struct Pipe {
    reader: PipeReader,
    /// The command that writes to it.
    writer: usize,
    sink: Sink,
    /// The process that reads it; the loop takes over when that has ended.
    consumer: Option<usize>,
    state: PipeState,
}

#[derive(Clone, Copy, PartialEq)]
enum Sink {
    Stdout,
    Stderr,
    Spool,
    /// The writer's log, for what the next command leaves.
    Unread,
}

#[derive(Clone, Copy, PartialEq)]
enum PipeState {
    Open,
    /// Its writer, the leader of `group`, has ended.
    Closing {
        group: Pid,
        deadline: Instant,
    },
    /// Nothing more will be written to it.
    Closed,
    /// Nothing more will be read from it.
    Finished,
}

impl<'a> Supervisor<'a> {
    /// Runs `stages`, fills in their `results`, and returns the commands that leaked a process.
    pub fn run(
        shell: &'a Shell,
        stages: &[Stage],
        links: Links<'a>,
        results: &'a mut [CommandResult],
    ) -> Result<Vec<String>, Failure> {
        let mut supervisor = Self {
            shell,
            results,
            output: links.output,
            running: Vec::new(),
            pipes: Vec::new(),
            feed: None,
            leaks: Vec::new(),
        };
        let start = links.start;
        let failed = |error| {
            (
                start,
                Abort::Failed(format!("cannot pass output on: {error}")),
            )
        };
        if let Some(input) = links.input {
            let writer = supervisor.pipe(start - 1, Sink::Unread).map_err(failed)?;
            ioctl_fionbio(&writer, true)
                .map_err(io::Error::from)
                .map_err(failed)?;
            supervisor.feed = Some((BufReader::with_capacity(PIPE_CAPACITY, input), writer));
        }
        for (command, stage) in (start..).zip(stages) {
            supervisor.start(command, stage, command + 1 == start + stages.len())?;
        }
        supervisor.watch().map_err(failed)?;
        Ok(std::mem::take(&mut supervisor.leaks))
    }

    fn start(&mut self, command: usize, stage: &Stage, is_last: bool) -> Result<(), Failure> {
        let Program::File(program) = &stage.program else {
            unreachable!("in-process tools run apart from processes");
        };
        self.results[command].program = Some(program.clone());
        let shell = self.shell;
        let started = self.descriptors(command, stage, is_last).and_then(|stdio| {
            let crash_report = stage
                .negations
                .expects_crash()
                .then(|| stdio[2].try_clone())
                .transpose()?;
            let child = shell.context.launcher.spawn(Request {
                program,
                args: &stage.args,
                env: &stage.env,
                cwd: &shell.cwd,
                stdio,
                limits: &stage.limits,
            })?;
            Ok(Running {
                command,
                child,
                crash_report,
            })
        });
        let running = started.map_err(|error| {
            let culprit = if shell.cwd.is_dir() {
                program
            } else {
                &shell.cwd
            };
            let cause = super::files::describe(&error, culprit);
            let message = format!(
                "Could not create process ({}) due to {cause}",
                program.display()
            );
            (command, Abort::Failed(message))
        })?;
        shell.context.stop.watch(running.child.pid());
        self.running.push(running);
        Ok(())
    }

    fn descriptors(
        &mut self,
        command: usize,
        stage: &Stage,
        is_last: bool,
    ) -> io::Result<[OwnedFd; 3]> {
        let streams = &stage.streams;
        let from_previous =
            |pipe: &&mut Pipe| pipe.sink == Sink::Unread && pipe.writer + 1 == command;
        let stdin = match (&streams.stdin, self.pipes.iter_mut().find(from_previous)) {
            (Some((file, _)), _) => file.try_clone()?.into(),
            (None, Some(pipe)) => {
                pipe.consumer = Some(command);
                pipe.reader.try_clone()?.into()
            }
            (None, None) => File::open("/dev/null")?.into(),
        };
        let onward = match (is_last, &self.output) {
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
        let (reader, writer) = io::pipe()?;
        self.pipes.push(Pipe {
            reader,
            writer: command,
            sink,
            consumer: None,
            state: PipeState::Open,
        });
        Ok(writer)
    }

    fn watch(&mut self) -> io::Result<()> {
        let mut buffer = Vec::with_capacity(PIPE_CAPACITY);
        while !(self.running.is_empty() && self.pipes.is_empty()) {
            let events = self.wait_for_events()?;
            let (of_pipes, of_children) = events.split_at(self.pipes.len());
            for (index, &event) in of_pipes.iter().enumerate() {
                self.tend_pipe(index, event, &mut buffer)?;
            }
            self.pipes.retain(|pipe| pipe.state != PipeState::Finished);
            for index in (0..self.running.len()).rev() {
                let child = &mut self.running[index].child;
                if !of_children[index].is_empty()
                    || (child.exit_descriptor().is_none() && child.has_ended()?)
                {
                    self.reap(index)?;
                }
            }
            self.feed()?;
        }
        Ok(())
    }

    /// What has happened to each pipe, then to each process.
    fn wait_for_events(&self) -> io::Result<Vec<PollFlags>> {
        let pipes = self
            .pipes
            .iter()
            .map(|pipe| match (pipe.consumer, pipe.state) {
                (None, _) => Some((pipe.reader.as_fd(), PollFlags::IN)),
                (Some(_), PipeState::Closing { .. }) => Some((pipe.reader.as_fd(), PollFlags::HUP)),
                (Some(_), _) => None,
            });
        let exits = self
            .running
            .iter()
            .map(|r| Some((r.child.exit_descriptor()?, PollFlags::IN)));
        let feed = self
            .feed
            .as_ref()
            .map(|(_, writer)| (writer.as_fd(), PollFlags::OUT));
        let wanted: Vec<_> = pipes.chain(exits).chain([feed]).collect();
        let polled = wanted
            .iter()
            .flatten()
            .map(|&(fd, flags)| PollFd::from_borrowed_fd(fd, flags));
        let mut polled: Vec<_> = polled.collect();
        let needs_tick = self
            .running
            .iter()
            .any(|r| r.child.exit_descriptor().is_none())
            || self
                .pipes
                .iter()
                .any(|pipe| matches!(pipe.state, PipeState::Closing { .. }));
        let tick = Timespec::try_from(TICK).ok().filter(|_| needs_tick);
        rustix::io::retry_on_intr(|| poll(&mut polled, tick.as_ref()))?;
        let mut events = polled.iter().map(PollFd::revents);
        let event = |wanted: &Option<_>| {
            wanted
                .and_then(|_| events.next())
                .unwrap_or(PollFlags::empty())
        };
        Ok(wanted.iter().map(event).collect())
    }

    fn tend_pipe(
        &mut self,
        index: usize,
        event: PollFlags,
        buffer: &mut Vec<u8>,
    ) -> io::Result<()> {
        let pipe = &mut self.pipes[index];
        let result = &mut self.results[pipe.writer];
        if event.contains(PollFlags::HUP) {
            pipe.state = PipeState::Closed;
        }
        if pipe.consumer.is_none() && !event.is_empty() {
            buffer.clear();
            if event.contains(PollFlags::IN) {
                rustix::io::read(&pipe.reader, rustix::buffer::spare_capacity(buffer))?;
            }
            match (pipe.sink, &mut self.output) {
                (Sink::Spool, Some(spool)) => spool.write_all(buffer)?,
                (Sink::Stderr, _) => result.stderr.push(buffer),
                _ => result.stdout.push(buffer),
            }
            if buffer.is_empty()
                || (pipe.sink == Sink::Unread && result.stdout.written() > MAX_UNREAD)
            {
                pipe.state = PipeState::Finished;
            }
        }
        let is_stopped = self.shell.context.stop.is_fired();
        if let PipeState::Closing { group, deadline } = pipe.state
            && (is_stopped || Instant::now() >= deadline)
        {
            kill_family(group);
            pipe.state = PipeState::Finished;
            if !is_stopped && !self.leaks.contains(&result.command) {
                self.leaks.push(result.command.clone());
            }
        }
        Ok(())
    }

    fn reap(&mut self, index: usize) -> io::Result<()> {
        let Running {
            command,
            mut child,
            crash_report,
        } = self.running.remove(index);
        let context = &self.shell.context;
        let group = child.pid();
        let status = status_code(child.wait()?);
        self.results[command].status = status;
        // What is left of the group may serve later lines, and is killed when the test ends.
        if test_kill_process_group(group).is_err() {
            context.stop.forget(group);
        }
        if let Some(stderr) = crash_report.filter(|_| status < 0) {
            // The message is dropped rather than wait on a full pipe, which only this loop empties.
            let _ = ioctl_fionbio(&stderr, true)
                .and_then(|()| rustix::io::write(&stderr, crash_message(-status).as_bytes()));
        }
        let grace = context
            .config
            .timeout
            .map_or(LEAK_GRACE, |limit| LEAK_GRACE.min(limit / 4));
        for pipe in &mut self.pipes {
            pipe.consumer.take_if(|consumer| *consumer == command);
            if pipe.writer == command && pipe.state == PipeState::Open {
                pipe.state = PipeState::Closing {
                    group,
                    deadline: Instant::now() + grace,
                };
            }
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
        for Running { child, .. } in &mut self.running {
            kill_family(child.pid());
            self.shell.context.stop.forget(child.pid());
            let _ = child.wait();
        }
    }
}
