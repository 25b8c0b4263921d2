//! Gives a fork its arguments and environment.
//!
//! The arguments overwrite the placeholders that the server was started with. So `ps`,
//! `/proc/self/cmdline` and a runtime that saved `argv` before `main` all see the real ones.

use core::ffi::{CStr, c_int};
use core::ptr::null_mut;

use crate::protocol::MOST_VARIABLES;
use crate::{Strings, glibc};

static mut ENVIRONMENT: [*mut u8; MOST_VARIABLES + 1] = [null_mut(); MOST_VARIABLES + 1];

/// The server's own `argv`, and the memory that holds its placeholders.
pub struct Arguments {
    pointers: &'static mut [*mut u8],
    text: &'static mut [u8],
}

impl Arguments {
    /// # Safety
    ///
    /// `argc` and `argv` are those of `main`, with at least one placeholder after the program name.
    pub unsafe fn new(argc: c_int, argv: Strings) -> Self {
        // SAFETY: the kernel puts the strings one after another, and a null after the pointers.
        unsafe {
            let count = argc as usize - 1;
            let pointers =
                core::slice::from_raw_parts_mut(argv.add(1).cast::<*mut u8>(), count + 1);
            let (first, last) = (pointers[0], pointers[count - 1]);
            let length = last.addr() - first.addr() + CStr::from_ptr(last.cast()).count_bytes() + 1;
            let text = core::slice::from_raw_parts_mut(first, length);
            Self { pointers, text }
        }
    }

    /// Installs `count` arguments and then the environment from `strings`. Returns `argc`.
    ///
    /// # Safety
    ///
    /// There is one thread.
    pub unsafe fn install(self, count: usize, strings: &'static mut [u8]) -> c_int {
        let length = strings
            .split_inclusive(is_nul)
            .take(count)
            .map(<[u8]>::len)
            .sum();
        let (arguments, variables) = strings.split_at_mut(length);
        self.text.fill(0);
        self.text[..length].copy_from_slice(arguments);
        point_at(&mut self.text[..length], self.pointers);
        // SAFETY: nothing else uses `ENVIRONMENT`, and no thread is reading `environ`.
        unsafe {
            let environment = (&raw mut ENVIRONMENT).cast();
            point_at(
                variables,
                core::slice::from_raw_parts_mut(environment, MOST_VARIABLES + 1),
            );
            glibc::environ = environment.cast();
        }
        count as c_int + 1
    }
}

/// Fills `pointers` with the start of each string and a final null. rlit has checked that they fit.
fn point_at(strings: &mut [u8], pointers: &mut [*mut u8]) {
    let starts = strings.split_inclusive_mut(is_nul).map(<[u8]>::as_mut_ptr);
    for (index, start) in starts.chain([null_mut()]).enumerate() {
        pointers[index] = start;
    }
}

fn is_nul(byte: &u8) -> bool {
    *byte == 0
}
