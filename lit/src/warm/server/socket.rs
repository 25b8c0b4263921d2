//! The server's end of the [protocol](crate::protocol). It never touches the tool's heap.

use core::ffi::{CStr, c_int};
use core::ptr::null_mut;

use crate::glibc::{self, Buffer, Message, Rights};
use crate::protocol::{DESCRIPTORS, GREETING, Header, MESSAGE_LIMIT, REFUSAL};

const SOCKET: c_int = 0;

/// Holds the latest message. A fork's environment stays here for as long as it runs.
static mut MESSAGE: [u8; MESSAGE_LIMIT] = [0; MESSAGE_LIMIT];

/// What one fork is to run with.
pub struct Run {
    pub argument_count: usize,
    pub strings: &'static mut [u8],
    pub descriptors: [c_int; DESCRIPTORS],
}

/// Tells rlit that the tool is ready, and which files it has loaded.
pub fn greet() {
    announce(|append| {
        append(GREETING);
        // SAFETY: the loader's paths are NUL-terminated.
        glibc::for_each_object(|object| {
            append(unsafe { CStr::from_ptr(object.path) }.to_bytes_with_nul())
        });
    });
}

/// Tells rlit why the tool must be spawned, and exits.
pub fn refuse(reason: &str) -> ! {
    announce(|append| {
        append(REFUSAL);
        append(reason.as_bytes());
    });
    glibc::_exit(1)
}

/// Sends the first message, which `write` puts together.
fn announce(write: impl FnOnce(&mut dyn FnMut(&[u8]))) {
    // SAFETY: no request has been received yet, so nothing else refers to the buffer.
    let message = unsafe { core::slice::from_raw_parts_mut(message_start(), MESSAGE_LIMIT) };
    let mut length = 0;
    write(&mut |bytes| {
        message[length..length + bytes.len()].copy_from_slice(bytes);
        length += bytes.len();
    });
    // A failure means that rlit has gone, which `receive` finds out.
    send(SOCKET, &message[..length]);
}

/// Waits for a request, and exits if rlit has gone. `None` after a signal, or if the request's
/// descriptors did not all fit: rlit then gets no reply, and spawns the command.
///
/// # Safety
///
/// The strings of the previous request are overwritten, so they must be out of use.
pub unsafe fn receive() -> Option<Run> {
    let mut header = Header::default();
    let mut buffers = [
        Buffer {
            start: (&raw mut header).cast(),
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
    // SAFETY: glibc gives the address of this thread's `errno`.
    if received < 0 && unsafe { *glibc::__errno_location() } == glibc::EINTR {
        return None;
    }
    if received <= 0 {
        glibc::_exit(0);
    }
    if rights.descriptors.contains(&-1) {
        close_all(rights.descriptors);
        return None;
    }
    let length = received as usize - size_of_val(&header);
    Some(Run {
        argument_count: header as usize,
        // SAFETY: the caller has let go of the previous request.
        strings: unsafe { core::slice::from_raw_parts_mut(message_start(), length) },
        descriptors: rights.descriptors,
    })
}

pub fn close_all(descriptors: [c_int; DESCRIPTORS]) {
    for descriptor in descriptors {
        glibc::close(descriptor);
    }
}

fn message_start() -> *mut u8 {
    (&raw mut MESSAGE).cast()
}

/// Sends one message, and returns whether that worked.
pub fn send(socket: c_int, bytes: &[u8]) -> bool {
    // SAFETY: the pointer and length are those of a slice.
    unsafe { glibc::send(socket, bytes.as_ptr(), bytes.len(), glibc::MSG_NOSIGNAL) > 0 }
}
