//! Decides whether forks of a tool would behave as spawned processes do.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use object::elf::{FileHeader64, SHT_DYNSYM};
use object::read::elf::{FileHeader, Sym};
use object::{NativeEndian, ReadCache};
use rustix::fs::Mode;
use rustix::process::{Resource, getrlimit};

use super::Cold;

/// The resource limits that rule out warm tools. A fork would have more or less of each left than a
/// spawned process, which has paid for its own start and holds no server. The limit on file size
/// would also apply to the server's own file.
const UNEQUAL_LIMITS: [(Resource, &str); 4] = [
    (Resource::As, "address space"),
    (Resource::Data, "data size"),
    (Resource::Cpu, "CPU time"),
    (Resource::Fsize, "file size"),
];

/// Fails if this process has a resource limit that a fork can't honour alike.
pub fn check_limits() -> Result<(), Cold> {
    let is_set = |(resource, _): &&(Resource, &str)| getrlimit(*resource).current.is_some();
    match UNEQUAL_LIMITS.iter().find(is_set) {
        Some((_, name)) => Err(Cold::because(format!("its {name} is limited"))),
        None => Ok(()),
    }
}

/// Fails if a variable rules out a warm process: a loader setting, which would clash with ours, or
/// `LLVM_PROFILE_FILE`, which the coverage runtime reads before `main`.
pub fn check_environment(variables: &[(&OsStr, &OsStr)]) -> Result<(), Cold> {
    let needs_spawn = |name: &&OsStr| {
        (name.as_bytes().starts_with(b"LD_") && *name != "LD_LIBRARY_PATH")
            || *name == "LLVM_PROFILE_FILE"
    };
    match variables.iter().map(|(name, _)| *name).find(needs_spawn) {
        Some(name) => Err(Cold::because(format!("{} is set", name.display()))),
        None => Ok(()),
    }
}

/// Fails unless the server will stop `program` before `main`, so that it never runs unasked.
pub fn check_file(program: &Path) -> Result<(), Cold> {
    let file = File::open(program)?;
    let is_privileged = Mode::from_raw_mode(file.metadata()?.mode())
        .intersects(Mode::SUID | Mode::SGID)
        || rustix::fs::fgetxattr(&file, "security.capability", &mut [0u8; 0]).is_ok();
    if is_privileged {
        return Err(Cold::because("it gains privileges when it starts"));
    }
    match starts_through_glibc(&ReadCache::new(file)) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Cold::because("it is not linked to a shared glibc")),
        Err(_) => Err(Cold::because("it is a script, or not a 64-bit ELF file")),
    }
}

/// Whether the program imports the function that the server replaces.
fn starts_through_glibc(file: &ReadCache<File>) -> object::Result<bool> {
    let sections = FileHeader64::<NativeEndian>::parse(file)?.sections(NativeEndian, file)?;
    let symbols = sections.symbols(NativeEndian, file, SHT_DYNSYM)?;
    Ok(symbols.iter().any(|symbol| {
        symbol.is_undefined(NativeEndian)
            && symbols.symbol_name(NativeEndian, symbol) == Ok(b"__libc_start_main")
    }))
}

/// Fails if a process that has reached `main` has something that its forks would share or lose.
pub fn check_process(process: u32) -> Result<(), Cold> {
    let about = PathBuf::from(format!("/proc/{process}"));
    let reason = if fs::read_dir(about.join("task"))?.count() != 1 {
        "starts a thread"
    } else if has_own_descriptors(&about)? {
        "opens a file"
    } else if has_shared_memory(&about)? {
        "maps shared memory"
    } else {
        return Ok(());
    };
    Err(Cold::because(format!("it {reason} before main")))
}

/// Whether it has opened a file. Descriptors from rlit don't count: a spawned tool gets them too.
fn has_own_descriptors(about: &Path) -> io::Result<bool> {
    for entry in fs::read_dir(about.join("fd"))? {
        let entry = entry?;
        let number = entry.file_name();
        let inherited = fs::read_link(Path::new("/proc/self/fd").join(&number)).ok();
        let is_standard = ["0", "1", "2"].iter().any(|standard| number == *standard);
        if !is_standard && inherited != Some(fs::read_link(entry.path())?) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_shared_memory(about: &Path) -> io::Result<bool> {
    let maps = fs::read(about.join("maps"))?;
    let mut permissions = maps
        .split(|&byte| byte == b'\n')
        .filter_map(|line| line.split(|&byte| byte == b' ').nth(1));
    Ok(permissions.any(|bits| matches!(bits, [_, b'w', _, b's'])))
}
