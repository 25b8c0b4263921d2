//! The reading end of a pipe that a command writes to.
//!
//! We keep it even when the pipe joins two processes. As in lit, a writer is therefore not killed
//! by `SIGPIPE` when its reader ends early: the rest goes to the log. It also shows when a pipe
//! stays open after its writer has ended, which means that a leaked process holds it.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Instant;

use rustix::buffer::spare_capacity;
use rustix::event::PollFlags;
use rustix::process::Pid;

use super::kill;

pub struct Pipe {
    reader: PipeReader,
    /// The command that writes to it.
    pub writer: usize,
    pub sink: Sink,
    /// The running command that reads the pipe. If there is none, rlit reads it.
    consumer: Option<usize>,
    state: State,
}

/// Where the bytes that rlit reads from a pipe go.
#[derive(Clone, Copy, PartialEq)]
pub enum Sink {
    Stdout,
    Stderr,
    Spool,
    /// The writer's log, which gets whatever the next command leaves unread.
    Unread,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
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

impl Pipe {
    pub fn new(writer: usize, sink: Sink) -> io::Result<(Self, PipeWriter)> {
        let (reader, writing_end) = io::pipe()?;
        let pipe = Self {
            reader,
            writer,
            sink,
            consumer: None,
            state: State::Open,
        };
        Ok((pipe, writing_end))
    }

    /// Returns a reading end for `command`. rlit doesn't read the pipe until that command ends.
    pub fn lend(&mut self, command: usize) -> io::Result<OwnedFd> {
        self.consumer = Some(command);
        Ok(self.reader.try_clone()?.into())
    }

    /// Records that `command`, the leader of `group`, has ended. If it is the writer, the pipe has
    /// until `deadline` to close.
    pub fn command_ended(&mut self, command: usize, group: Pid, deadline: Instant) {
        self.consumer.take_if(|consumer| *consumer == command);
        if self.writer == command && self.state == State::Open {
            self.state = State::Closing { group, deadline };
        }
    }

    /// What to poll for.
    pub fn interest(&self) -> Option<(BorrowedFd<'_>, PollFlags)> {
        match self.consumer {
            None => Some((self.reader.as_fd(), PollFlags::IN)),
            Some(_) => self
                .deadline()
                .map(|_| (self.reader.as_fd(), PollFlags::HUP)),
        }
    }

    /// Handles a poll event, and reads any bytes that are meant for rlit into `buffer`.
    pub fn receive(&mut self, event: PollFlags, buffer: &mut Vec<u8>) -> io::Result<()> {
        buffer.clear();
        if event.contains(PollFlags::IN) {
            rustix::io::read(&self.reader, spare_capacity(buffer))?;
        }
        if event.contains(PollFlags::HUP) {
            self.state = State::Closed;
        }
        if !event.is_empty() && buffer.is_empty() && self.consumer.is_none() {
            self.finish();
        }
        Ok(())
    }

    /// When to give up on it, if it has outlived its writer.
    pub fn deadline(&self) -> Option<Instant> {
        match self.state {
            State::Closing { deadline, .. } => Some(deadline),
            _ => None,
        }
    }

    /// Kills whatever keeps it open now that its writer has ended.
    pub fn kill_holders(&mut self) {
        if let State::Closing { group, .. } = self.state {
            kill::leftovers(group);
            kill::writers(&self.reader);
            self.finish();
        }
    }

    pub fn finish(&mut self) {
        self.state = State::Finished;
    }

    pub fn is_finished(&self) -> bool {
        self.state == State::Finished
    }
}
