//! Decides whether forks of a started tool would behave as fresh processes do.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// Fails, with the reason, unless the process is `program` itself and shares nothing with its forks.
pub fn vet(process: u32, program: &Path) -> io::Result<()> {
    let about = PathBuf::from(format!("/proc/{process}"));
    let reason = if fs::read_link(about.join("exe"))? != fs::canonicalize(program)? {
        "is a script"
    } else if fs::read_dir(about.join("task"))?.count() != 1 {
        "starts a thread before main"
    } else if has_own_descriptors(&about)? {
        "opens a file before main"
    } else if has_shared_memory(&about)? {
        "maps shared memory before main"
    } else {
        return Ok(());
    };
    Err(io::Error::other(format!("the tool {reason}")))
}

/// Those that it inherited from rlit don't count, since a spawned tool gets them too.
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
