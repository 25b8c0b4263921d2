//! The part of glibc's interface that the server uses, as x86-64 and AArch64 Linux define it.
//!
//! The server is compiled on its own, without Cargo, so it can't use the `libc` crate.

use core::ffi::{c_char, c_int, c_long, c_void};

pub const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;
pub const O_WRONLY: c_int = 1;
pub const EINTR: c_int = 4;
pub const PR_GET_TID_ADDRESS: c_int = 40;
pub const CLONE_PARENT: c_long = 0x8000;
pub const CLONE_CHILD_CLEARTID: c_long = 0x20_0000;
pub const CLONE_CHILD_SETTID: c_long = 0x100_0000;
pub const SYS_CLONE: c_long = by_target(56, 220);
pub const SYS_SET_ROBUST_LIST: c_long = by_target(273, 99);
pub const SYS_GET_ROBUST_LIST: c_long = by_target(274, 100);
pub const MSG_NOSIGNAL: c_int = 0x4000;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const PROT_EXEC: c_int = 4;
pub const O_RDONLY: c_int = 0;
pub const SEEK_END: c_int = 2;
pub const MAP_SHARED: c_int = 1;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_FIXED: c_int = 0x10;
pub const MAP_POPULATE: c_int = 0x8000;
pub const MAP_FIXED_NOREPLACE: c_int = 0x10_0000;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub const MAP_FAILED: *mut c_void = -1isize as *mut c_void;
pub const MREMAP_TO_ADDRESS: c_int = 3;
pub const MADV_HUGEPAGE: c_int = 14;
pub const PT_LOAD: u32 = 1;
pub const PF_X: u32 = 1;
pub const PF_R: u32 = 4;

const fn by_target(x86_64: c_long, aarch64: c_long) -> c_long {
    if cfg!(target_arch = "x86_64") {
        x86_64
    } else {
        aarch64
    }
}

/// `struct iovec`
#[repr(C)]
pub struct Buffer {
    pub start: *mut u8,
    pub length: usize,
}

/// `struct msghdr`
#[repr(C)]
pub struct Message {
    pub name: *mut c_void,
    pub name_length: u32,
    pub buffers: *mut Buffer,
    pub buffer_count: usize,
    pub control: *mut c_void,
    pub control_length: usize,
    pub flags: c_int,
}

/// `struct cmsghdr`, followed by the descriptors of `SCM_RIGHTS`.
#[repr(C)]
pub struct Rights<const COUNT: usize> {
    pub length: usize,
    pub level: c_int,
    pub kind: c_int,
    pub descriptors: [c_int; COUNT],
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct LoadedObject {
    pub base: usize,
    pub path: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
}

/// `Elf64_Phdr`
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub file_offset: usize,
    pub address: usize,
    pub physical_address: usize,
    pub file_size: usize,
    pub memory_size: usize,
    pub alignment: usize,
}

type Visitor = unsafe extern "C" fn(*const LoadedObject, usize, *mut c_void) -> c_int;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    pub static mut environ: *mut *mut c_char;

    pub safe fn _exit(status: c_int) -> !;
    pub safe fn abort() -> !;
    pub safe fn getpid() -> c_int;
    pub safe fn setpgid(process: c_int, group: c_int) -> c_int;
    pub safe fn fchdir(directory: c_int) -> c_int;
    pub safe fn dup2(from: c_int, to: c_int) -> c_int;
    pub safe fn close(descriptor: c_int) -> c_int;
    pub safe fn lseek(descriptor: c_int, offset: i64, whence: c_int) -> i64;
    pub safe fn __errno_location() -> *mut c_int;

    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn getenv(name: *const c_char) -> *const c_char;
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn pwrite(descriptor: c_int, bytes: *const c_void, length: usize, offset: i64) -> isize;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn send(socket: c_int, bytes: *const u8, length: usize, flags: c_int) -> isize;
    pub fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dl_iterate_phdr(visitor: Visitor, data: *mut c_void) -> c_int;
    pub fn madvise(start: *mut c_void, length: usize, advice: c_int) -> c_int;
    pub fn mprotect(start: *mut c_void, length: usize, protection: c_int) -> c_int;
    pub fn munmap(start: *mut c_void, length: usize) -> c_int;
    pub fn mremap(old: *mut c_void, old_size: usize, size: usize, flags: c_int, ...)
    -> *mut c_void;
    pub fn mmap(
        start: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        descriptor: c_int,
        offset: i64,
    ) -> *mut c_void;
}

/// Visits the program and each library that the loader has mapped.
pub fn for_each_object<Visit: FnMut(&LoadedObject)>(mut visit: Visit) {
    unsafe extern "C" fn call<Visit: FnMut(&LoadedObject)>(
        object: *const LoadedObject,
        _size: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: glibc passes a valid object and the pointer given below.
        unsafe { (*visit.cast::<Visit>())(&*object) };
        0
    }
    // SAFETY: `visit` outlives the call.
    unsafe { dl_iterate_phdr(call::<Visit>, (&raw mut visit).cast()) };
}
