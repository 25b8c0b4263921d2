//! Where tools can't be kept warm, every request is spawned.

use std::convert::Infallible;
use std::io;
use std::os::fd::BorrowedFd;
use std::process::ExitStatus;

use rustix::process::Pid;

use super::Request;

#[derive(Debug, Default)]
pub struct Pool {}

impl Pool {
    pub fn fork(&self, _: &Request) -> Option<Fork> {
        None
    }
}

pub struct Fork(Infallible);

impl Fork {
    pub fn pid(&self) -> Pid {
        match self.0 {}
    }

    pub fn as_fd(&self) -> BorrowedFd<'_> {
        match self.0 {}
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        match self.0 {}
    }
}
