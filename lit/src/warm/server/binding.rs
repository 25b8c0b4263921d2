//! Keeps `dlopen` lazy in a tool that was started with `LD_BIND_NOW`.
//!
//! With that variable the loader binds the tool's functions once, where each fork would bind
//! thousands again. But it would also refuse a plugin that mentions a missing function and never
//! calls it, which a spawned tool loads. glibc has no call to undo that, only a private flag.

use core::ffi::c_int;

use crate::glibc;

/// Neighbouring fields of the loader's settings, as `LD_BIND_NOW` leaves them: `_dl_clktck`,
/// `_dl_verbose`, `_dl_debug_fd`, `_dl_lazy` and `_dl_bind_not`.
const FIELDS: [c_int; 5] = [100, 0, 2, 0, 0];
const LAZY: usize = 3;

/// Turns lazy binding back on. Returns false if this glibc is laid out differently; rlit then
/// starts the tool without `LD_BIND_NOW`.
pub fn restore_laziness() -> bool {
    // SAFETY: the names are NUL-terminated, and the settings are several times this large. The
    // write goes through the kernel because their page is read-only.
    unsafe {
        if glibc::getenv(c"LD_BIND_NOW".as_ptr()).is_null() {
            return true;
        }
        let settings = glibc::dlsym(glibc::RTLD_NEXT, c"_rtld_global_ro".as_ptr());
        let Some(words) = settings.cast::<[c_int; 32]>().as_ref().copied() else {
            return false;
        };
        let Some(start) = words.windows(FIELDS.len()).position(|run| run == FIELDS) else {
            return false;
        };
        let flag = settings.cast::<c_int>().add(start + LAZY);
        let memory = glibc::open(c"/proc/self/mem".as_ptr(), glibc::O_WRONLY);
        glibc::pwrite(
            memory,
            core::ptr::from_ref::<c_int>(&1).cast(),
            size_of::<c_int>(),
            flag.addr() as i64,
        );
        glibc::close(memory);
        flag.read_volatile() == 1
    }
}
