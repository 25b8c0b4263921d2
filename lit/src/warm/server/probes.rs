//! Sets the probes that `--affected` has [planned](crate::plan), and lets rlit see each fork's flags.
//!
//! The library asks the loader to initialise it first, so the probes also see the tool's static
//! initialisers. Every fork starts with the flags that those have set. Without a plan, nothing here
//! does anything.

use core::ffi::{CStr, c_int, c_void};
use core::ptr::{null_mut, with_exposed_provenance_mut};

use crate::glibc::{self, LoadedObject, Segment};
use crate::plan::{File, JUMP_SIZE, PAGE, Patch, VARIABLE};
use crate::{Strings, socket};

const MOST_FILES: usize = 1024;

/// How many addresses are tried for an area, and how far apart they are. A jump reaches 2 GiB.
const ATTEMPTS: usize = 1024;
const STEP: usize = 1 << 20;

/// Where to look next, as an offset from the file's start, if there is no room below it, as for a
/// program at a fixed address. The heap seldom reaches this far.
const FAR_ABOVE: usize = 0x7f00_0000;

/// The start and length of each file's flags.
static mut FLAGS: [(*mut c_void, usize); MOST_FILES] = [(null_mut(), 0); MOST_FILES];

#[used]
#[unsafe(link_section = ".init_array")]
static INITIALISER: unsafe extern "C" fn(c_int, Strings, Strings) = initialise;

unsafe extern "C" fn initialise(_argc: c_int, _argv: Strings, environment: Strings) {
    // SAFETY: glibc passes the environment, and no code of the tool is running.
    unsafe {
        if let Some(path) = plan_path(environment)
            && set_all(path).is_none()
        {
            socket::refuse("its probes could not be set");
        }
    }
}

unsafe fn plan_path(environment: Strings) -> Option<&'static CStr> {
    // SAFETY: the list ends with a null, and each string with a NUL.
    let variables = (0..).map(|index| unsafe { *environment.add(index) });
    let mut variables = variables.take_while(|variable| !variable.is_null());
    variables.find_map(|variable| {
        let variable = unsafe { CStr::from_ptr(variable) }.to_bytes_with_nul();
        let value = variable.strip_prefix(VARIABLE.as_bytes())?;
        CStr::from_bytes_with_nul(value.strip_prefix(b"=")?).ok()
    })
}

unsafe fn set_all(path: &CStr) -> Option<()> {
    // SAFETY: the plan is mapped while it is read, and nothing else uses `FLAGS` yet.
    unsafe {
        let descriptor = glibc::open(path.as_ptr(), glibc::O_RDONLY);
        let length = usize::try_from(glibc::lseek(descriptor, 0, glibc::SEEK_END)).ok()?;
        let (protection, flags) = (glibc::PROT_READ, glibc::MAP_PRIVATE);
        let start = mapped(glibc::mmap(
            null_mut(),
            length,
            protection,
            flags,
            descriptor,
            0,
        ))?;
        glibc::close(descriptor);
        let mut plan = core::slice::from_raw_parts(start.cast::<u8>(), length);
        let mut slots = (0..MOST_FILES).map(|index| &raw mut FLAGS[index]);
        while !plan.is_empty() {
            let file = File::read(&mut plan)?;
            // glibc sets `environ` as it is initialised. A library may then have run unseen.
            if !file.path.is_empty() && !glibc::environ.is_null() {
                return None;
            }
            let mut area = None;
            glibc::for_each_object(|object| {
                if area.is_none() && CStr::from_ptr(object.path).to_bytes() == file.path {
                    area = Some(set(&file, object));
                }
            });
            *slots.next()? = (area??, file.flag_bytes);
        }
        glibc::munmap(start, length);
    }
    Some(())
}

/// Sets the probes of one file, and returns its area.
unsafe fn set(file: &File, object: &LoadedObject) -> Option<*mut c_void> {
    // SAFETY: the area is new, and each patch is checked to lie in the file's code.
    unsafe {
        let segments = core::slice::from_raw_parts(object.segments, object.segment_count.into());
        let segments = segments.iter().filter(|s| s.kind == glibc::PT_LOAD);
        let length = (file.flag_bytes + file.thunks.len()).next_multiple_of(PAGE);
        let start = object.base + segments.clone().next()?.address;
        let area = map_below(start, length).or_else(|| map_below(start + FAR_ABOVE, length))?;
        let offset = i32::try_from(object.base.wrapping_sub(area.addr()) as isize).ok()?;
        let bytes = core::slice::from_raw_parts_mut(area.cast::<u8>(), length);
        bytes[file.flag_bytes..][..file.thunks.len()].copy_from_slice(file.thunks);
        for &position in file.distances {
            let distance = bytes[u32::from_le_bytes(position) as usize..].first_chunk_mut()?;
            *distance = (i32::from_le_bytes(*distance).checked_add(offset)?).to_le_bytes();
        }
        let thunks = area.byte_add(file.flag_bytes);
        protect(thunks.addr(), length - file.flag_bytes, glibc::PROT_EXEC)?;
        let mut patched = 0;
        for segment in segments.filter(|s| s.flags == glibc::PF_R | glibc::PF_X) {
            patched += patch_segment(file, object.base, segment, offset)?;
        }
        (patched == file.patches.len()).then_some(area)
    }
}

/// Applies the patches that lie in `segment`, and counts them. The area is `offset` below `base`.
unsafe fn patch_segment(file: &File, base: usize, segment: &Segment, offset: i32) -> Option<usize> {
    let (start, mut patched) = (base + segment.address, 0);
    // SAFETY: the segment is mapped, and none of its code is running.
    unsafe {
        protect(start, segment.file_size, glibc::PROT_WRITE)?;
        let code = with_exposed_provenance_mut::<u8>(start);
        let code = core::slice::from_raw_parts_mut(code, segment.file_size);
        for patch in file.patches.iter().map(Patch::from_bytes) {
            let place = (patch.function as usize).checked_sub(segment.address);
            let Some(bytes) = place.and_then(|place| code.get_mut(place..)?.first_chunk_mut())
            else {
                continue;
            };
            if *bytes != patch.original {
                return None;
            }
            let end = i64::from(offset) + i64::from(patch.function) + JUMP_SIZE as i64;
            let [a, b, c, d] = (i32::try_from(i64::from(patch.thunk) - end).ok()?).to_le_bytes();
            *bytes = [0xe9, a, b, c, d];
            patched += 1;
        }
        protect(start, segment.file_size, glibc::PROT_EXEC)?;
    }
    Some(patched)
}

/// Makes the pages that hold a range readable, and gives them one more `permission`.
unsafe fn protect(start: usize, length: usize, permission: c_int) -> Option<()> {
    let page = with_exposed_provenance_mut(start - start % PAGE);
    // SAFETY: the caller owns the range.
    let status =
        unsafe { glibc::mprotect(page, length + start % PAGE, glibc::PROT_READ | permission) };
    (status == 0).then_some(())
}

/// Maps `length` bytes of zeros at the first free place below `address`.
fn map_below(address: usize, length: usize) -> Option<*mut c_void> {
    let protection = glibc::PROT_READ | glibc::PROT_WRITE;
    let flags = glibc::MAP_PRIVATE_ANONYMOUS | glibc::MAP_FIXED_NOREPLACE;
    let highest = (address - address % PAGE).checked_sub(length)?;
    let places = (0..ATTEMPTS).map_while(|attempt| highest.checked_sub(attempt * STEP));
    // SAFETY: this never replaces a mapping.
    (places.map(with_exposed_provenance_mut))
        .find_map(|place| mapped(unsafe { glibc::mmap(place, length, protection, flags, -1, 0) }))
}

fn mapped(result: *mut c_void) -> Option<*mut c_void> {
    (result != glibc::MAP_FAILED).then_some(result)
}

/// Moves a new fork's flags into the file `descriptor`, where rlit finds them even after a crash.
pub fn share_flags(descriptor: c_int) -> bool {
    let protection = glibc::PROT_READ | glibc::PROT_WRITE;
    let flags = glibc::MAP_SHARED | glibc::MAP_FIXED | glibc::MAP_POPULATE;
    // SAFETY: `FLAGS` no longer changes, and each mapping is replaced by one with the same bytes.
    let areas = (0..MOST_FILES).map(|index| unsafe { FLAGS[index] });
    let mut offset = 0;
    (areas.take_while(|&(_, length)| length > 0)).all(|(start, length)| unsafe {
        let is_shared = glibc::pwrite(descriptor, start, length, offset) == length as isize
            && glibc::mmap(start, length, protection, flags, descriptor, offset) == start;
        offset += length as i64;
        is_shared
    })
}
