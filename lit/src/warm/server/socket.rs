//! The server's end of the [protocol](crate::protocol). It never touches the tool's heap.

use core::ffi::{CStr, c_int};
use core::ptr::null_mut;

use crate::glibc::{self, Buffer, Message, Rights};
use crate::protocol::{DESCRIPTORS, FORK, GREETING, Header, MESSAGE_LIMIT, REAP};

const SOCKET: c_int = 0;

/// Holds the latest message. A fork's environment stays here for as long as it runs.
static mut MESSAGE: [u8; MESSAGE_LIMIT] = [0; MESSAGE_LIMIT];

pub enum Request {
    Fork(Run),
    Reap(c_int),
}

/// What one fork is to run with.
pub struct Run {
    pub argument_count: usize,
    pub strings: &'static mut [u8],
    pub descriptors: [c_int; DESCRIPTORS],
}

pub fn greet() {
    // SAFETY: no request has been received yet, so nothing else refers to the buffer.
    let message = unsafe { core::slice::from_raw_parts_mut(message_start(), MESSAGE_LIMIT) };
    let mut length = 0;
    let mut append = |bytes: &[u8]| {
        message[length..length + bytes.len()].copy_from_slice(bytes);
        length += bytes.len();
    };
    append(GREETING);
    // SAFETY: the loader's paths are NUL-terminated.
    glibc::for_each_object(|object| {
        append(unsafe { CStr::from_ptr(object.path) }.to_bytes_with_nul())
    });
    send(&message[..length]);
}

pub fn answer(value: c_int) {
    send(&value.to_ne_bytes());
}

/// The next request, or `None` when rlit has gone.
///
/// # Safety
///
/// The strings of the previous request are overwritten, so they must be out of use.
pub unsafe fn receive() -> Option<Request> {
    let mut header = Header::default();
    let mut buffers = [
        Buffer {
            start: header.as_mut_ptr().cast(),
            length: size_of_val(&header),
        },
        Buffer {
            start: message_start(),
            length: MESSAGE_LIMIT,
        },
    ];
    let mut rights = Rights {
        length: 0,
        level: 0,
        kind: 0,
        descriptors: [-1; DESCRIPTORS],
    };
    let mut message = Message {
        name: null_mut(),
        name_length: 0,
        buffers: buffers.as_mut_ptr(),
        buffer_count: buffers.len(),
        control: (&raw mut rights).cast(),
        control_length: size_of_val(&rights),
        flags: 0,
    };
    // SAFETY: each pointer in `message` is valid for the length beside it.
    let received = unsafe { glibc::recvmsg(SOCKET, &mut message, 0) };
    let length = usize::try_from(received)
        .ok()?
        .checked_sub(size_of_val(&header))?;
    match header {
        [FORK, argument_count] if !rights.descriptors.contains(&-1) => {
            Some(Request::Fork(Run {
                argument_count: usize::try_from(argument_count).ok()?,
                // SAFETY: the caller has let go of the previous request.
                strings: unsafe { core::slice::from_raw_parts_mut(message_start(), length) },
                descriptors: rights.descriptors,
            }))
        }
        [REAP, fork] => Some(Request::Reap(fork)),
        _ => None,
    }
}

fn message_start() -> *mut u8 {
    (&raw mut MESSAGE).cast()
}

/// A failure means that rlit has gone, which the next `receive` finds out.
fn send(bytes: &[u8]) {
    // SAFETY: the pointer and length are those of a slice.
    unsafe { glibc::send(SOCKET, bytes.as_ptr(), bytes.len(), glibc::MSG_NOSIGNAL) };
}
