//! Spares each fork most of its page faults, which are a large part of a short compiler run.
//!
//! Every step here is only a speed-up: where the kernel declines one, the tool runs without it. The
//! heap is left alone: any change to how it grows would hide some of the tool's memory bugs.

use core::ffi::c_void;
use core::ptr::null_mut;

use crate::glibc::{self, Segment};

const HUGE_PAGE: usize = 2 << 20;

/// After how many forks each kind of segment moves to huge pages: about as many as repay the copy.
/// A run touches much of the code but little of the constant data.
const MOVES: [(usize, u32); 2] = [(64, glibc::PF_R | glibc::PF_X), (2048, glibc::PF_R)];

/// Replaces the tool's large read-only mappings with copies on huge pages, once that is worth it.
///
/// A fork inherits no page tables for mapped files, so it would fault in each piece of the compiler
/// again. The copies are inherited, a few entries for the whole of LLVM.
pub fn adapt_to_use(forks_so_far: usize) {
    let Some(&(_, flags)) = MOVES.iter().find(|(forks, _)| *forks == forks_so_far) else {
        return;
    };
    glibc::for_each_object(|object| {
        // SAFETY: the loader gives the number of segments with their address.
        let segments =
            unsafe { core::slice::from_raw_parts(object.segments, object.segment_count.into()) };
        for segment in segments {
            if segment.kind == glibc::PT_LOAD && segment.flags == flags {
                // SAFETY: the segment is mapped and never written.
                unsafe { move_segment(object.base, segment) };
            }
        }
    });
}

unsafe fn move_segment(base: usize, segment: &Segment) {
    let start = (base + segment.address).next_multiple_of(HUGE_PAGE);
    let end = (base + segment.address + segment.file_size) / HUGE_PAGE * HUGE_PAGE;
    if end <= start {
        return;
    }
    let (original, length) = (start as *mut c_void, end - start);
    let protection = match segment.flags & glibc::PF_X {
        0 => glibc::PROT_READ,
        _ => glibc::PROT_READ | glibc::PROT_EXEC,
    };
    // SAFETY: the copy has the same bytes, and `mremap` puts it in place in one step.
    unsafe {
        let Some(copy) = map_huge_pages(length) else {
            return;
        };
        copy.copy_from_nonoverlapping(original, length);
        if glibc::mprotect(copy, length, protection) != 0
            || glibc::mremap(copy, length, length, glibc::MREMAP_TO_ADDRESS, original) != original
        {
            glibc::munmap(copy, length);
        }
    }
}

fn map_huge_pages(length: usize) -> Option<*mut c_void> {
    let (protection, flags) = (
        glibc::PROT_READ | glibc::PROT_WRITE,
        glibc::MAP_PRIVATE_ANONYMOUS,
    );
    // SAFETY: a new mapping, with room to align it.
    unsafe {
        let mapping = glibc::mmap(null_mut(), length + HUGE_PAGE, protection, flags, -1, 0);
        if mapping == glibc::MAP_FAILED {
            return None;
        }
        let aligned = mapping.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        glibc::madvise(aligned, length, glibc::MADV_HUGEPAGE);
        Some(aligned)
    }
}
