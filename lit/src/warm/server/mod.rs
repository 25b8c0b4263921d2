//! The library that is preloaded into a tool to keep it warm. `build.rs` compiles it on its own.
//!
//! It takes the place of `__libc_start_main` and gives glibc [`serve`] as the program's `main`. By
//! then the loader and every static initialiser have run. `serve` answers rlit on the socket that
//! is its standard input, and only its forks go on to the real `main`.

#![no_std]

mod arguments;
mod forks;
mod glibc;
mod memory;
#[path = "../protocol.rs"]
mod protocol;
mod socket;

use core::ffi::{c_char, c_int, c_void};
use core::mem::transmute;
use core::sync::atomic::{AtomicPtr, Ordering};

use arguments::Arguments;
use forks::{Forked, Forks};
use socket::Request;

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Hook = *mut c_void;
type Start = unsafe extern "C" fn(Main, c_int, Strings, Hook, Hook, Hook, Hook) -> c_int;

static REAL_MAIN: AtomicPtr<c_void> = AtomicPtr::new(core::ptr::null_mut());

/// # Safety
///
/// Only a program's entry code may call this, with the arguments meant for glibc.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __libc_start_main(
    main: Hook,
    argc: c_int,
    argv: Strings,
    init: Hook,
    fini: Hook,
    loader_fini: Hook,
    stack_end: Hook,
) -> c_int {
    REAL_MAIN.store(main, Ordering::Relaxed);
    // SAFETY: the next definition is glibc's, which has this signature.
    unsafe {
        let start = glibc::dlsym(glibc::RTLD_NEXT, c"__libc_start_main".as_ptr());
        transmute::<Hook, Start>(start)(serve, argc, argv, init, fini, loader_fini, stack_end)
    }
}

unsafe extern "C" fn serve(argc: c_int, argv: Strings, _environment: Strings) -> c_int {
    if is_sanitized() {
        glibc::_exit(1);
    }
    // SAFETY: these are the arguments of `main`.
    let arguments = unsafe { Arguments::new(argc, argv) };
    let mut forks = Forks::new();
    let mut served = 0;
    memory::prepare_heap();
    socket::greet();
    loop {
        // SAFETY: the previous request is no longer in use, and there is one thread.
        match unsafe { socket::receive() } {
            Some(Request::Fork(run)) => match forks.fork(&run) {
                Forked::Parent(answer) => {
                    socket::answer(answer);
                    served += 1;
                    memory::adapt_to_use(served);
                }
                // SAFETY: `REAL_MAIN` holds `main`, and it gets what a new process would give it.
                Forked::Child => unsafe {
                    let argc = arguments.install(run.argument_count, run.strings);
                    let main = transmute::<Hook, Main>(REAL_MAIN.load(Ordering::Relaxed));
                    *glibc::__errno_location() = 0;
                    return main(argc, argv, glibc::environ);
                },
            },
            Some(Request::Reap(fork)) => socket::answer(forks.reap(fork)),
            None => {
                forks.kill_all();
                glibc::_exit(0);
            }
        }
    }
}

/// A sanitizer's runtime keeps state of its own that is set up for one process.
fn is_sanitized() -> bool {
    let symbol = c"__sanitizer_set_report_path";
    // SAFETY: the name is NUL-terminated.
    !unsafe { glibc::dlsym(glibc::RTLD_DEFAULT, symbol.as_ptr()) }.is_null()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    glibc::abort()
}
