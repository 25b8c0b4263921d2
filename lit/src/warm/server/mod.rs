//! The library that is preloaded into a tool to keep it warm. `build.rs` compiles it on its own.
//!
//! It takes the place of `__libc_start_main` and gives glibc [`serve`] as the program's `main`. By
//! then the loader and every static initialiser have run. `serve` answers rlit on the socket that
//! is its standard input, and only its forks go on to the real `main`.
//!
//! Nothing here may allocate: a fork must find the heap exactly as a spawned process would.

#![no_std]

mod arguments;
mod binding;
mod fork;
mod glibc;
mod memory;
#[path = "../plan.rs"]
mod plan;
mod probes;
#[path = "../protocol.rs"]
mod protocol;
mod socket;

use core::ffi::{c_char, c_int, c_void};
use core::mem::transmute;
use core::sync::atomic::{AtomicPtr, Ordering};

use arguments::Arguments;
use fork::Thread;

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
    if has_sanitizer() {
        socket::refuse("it has a sanitizer");
    }
    if !binding::restore_laziness() {
        socket::refuse("its loader's settings were not found");
    }
    let Some(thread) = Thread::current() else {
        socket::refuse("the kernel lacks PR_GET_TID_ADDRESS");
    };
    // SAFETY: these are the arguments of `main`.
    let arguments = unsafe { Arguments::new(argc, argv) };
    let mut served = 0;
    socket::greet();
    loop {
        // SAFETY: the previous request is no longer in use, and there is one thread.
        let Some(run) = (unsafe { socket::receive() }) else {
            continue;
        };
        if thread.fork(&run) {
            // SAFETY: `REAL_MAIN` holds `main`, and it gets what a new process would give it.
            unsafe {
                let argc = arguments.install(run.argument_count, run.strings);
                let main = transmute::<Hook, Main>(REAL_MAIN.load(Ordering::Relaxed));
                *glibc::__errno_location() = 0;
                return main(argc, argv, glibc::environ);
            }
        }
        served += 1;
        memory::adapt_to_use(served);
    }
}

// A weak reference, which is null without a sanitizer. A `dlsym` that fails would allocate.
core::arch::global_asm!(
    ".weak __sanitizer_set_report_path",
    ".pushsection .data.rel.ro, \"aw\"",
    ".balign 8",
    ".globl RLIT_SANITIZER",
    ".hidden RLIT_SANITIZER",
    "RLIT_SANITIZER: .quad __sanitizer_set_report_path",
    ".popsection",
);

/// Whether the tool has a sanitizer, whose runtime state is set up for one process only.
fn has_sanitizer() -> bool {
    unsafe extern "C" {
        safe static RLIT_SANITIZER: usize;
    }
    RLIT_SANITIZER != 0
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    glibc::abort()
}
