//! A socket that carries a line of JSON each way at a time.

use std::io::{self, BufRead, BufReader, IoSlice, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::de::DeserializeOwned;

use super::Request;

/// rlit's end of the socket to Python. Errors are messages for the user, from Python or about the
/// connection.
#[derive(Debug)]
pub struct Channel(BufReader<UnixStream>);

impl Channel {
    /// Returns our end and Python's.
    pub fn pair() -> Result<(Self, OwnedFd), String> {
        let (ours, theirs) = UnixStream::pair().map_err(|cause| cause.to_string())?;
        Ok((Self(BufReader::new(ours)), theirs.into()))
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request<'_>) -> Result<T, String> {
        let mut line = serde_json::to_vec(request).map_err(|cause| cause.to_string())?;
        line.push(b'\n');
        self.send(&line)?;
        self.receive()
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.0.get_mut().write_all(bytes).map_err(ended)
    }

    pub fn send_descriptor(&mut self, descriptor: OwnedFd) -> Result<(), String> {
        let descriptors = [descriptor.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        let byte = [IoSlice::new(b"\n")];
        let sent = sendmsg(self.0.get_ref(), &byte, &mut control, SendFlags::empty());
        sent.map(drop).map_err(|cause| ended(cause.into()))
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        let mut line = String::new();
        if self.0.read_line(&mut line).map_err(ended)? == 0 {
            return Err(ended(io::ErrorKind::UnexpectedEof.into()));
        }
        serde_json::from_str(&line).unwrap_or_else(|cause| {
            Err(format!(
                "a Python config has a setting of the wrong type: {cause}"
            ))
        })
    }

    pub fn close(&self) {
        let _ = self.0.get_ref().shutdown(Shutdown::Both);
    }
}

fn ended(cause: io::Error) -> String {
    format!("Python ended without an answer ({cause})")
}
