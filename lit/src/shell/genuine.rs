//! Tells LLVM's FileCheck, `count`, `split-file` and `not` from other programs of those names.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;

use bstr::ByteSlice;

use crate::lock;

/// Strings that identify a program, which contains all of them in every release. rlit's own
/// FileCheck has them too.
pub type Messages = &'static [&'static str];

pub const FILECHECK: Messages = &["FileCheck error: '", "FileCheck command line: "];
pub const COUNT: Messages = &["usage: %s <expected line count>", "%s: error reading stdin"];
pub const SPLIT_FILE: Messages = &["split-file Options", "no part separator was found"];
pub const NOT: Messages = &["unable to find `", "LLVM_DISABLE_CRASH_REPORT"];

/// How much of a file to search. Text constants come before debug information.
const SEARCHED_BYTES: u64 = 64 << 20;

/// A file's device, inode, size and time of change.
type Version = (u64, u64, u64, i64, i64);

static KNOWN: Mutex<BTreeMap<(Version, Messages), bool>> = Mutex::new(BTreeMap::new());

/// Whether `file` is a compiled program that has all of `messages`.
pub fn is_genuine(file: &Path, messages: Messages) -> bool {
    let Ok(data) = fs::metadata(file) else {
        return false;
    };
    let version = (
        data.dev(),
        data.ino(),
        data.len(),
        data.ctime(),
        data.ctime_nsec(),
    );
    let mut known = lock(&KNOWN);
    *known.entry((version, messages)).or_insert_with(|| {
        let is_executable = data.mode() & 0o111 != 0;
        is_executable && has_messages(file, messages).unwrap_or(false)
    })
}

fn has_messages(file: &Path, messages: Messages) -> io::Result<bool> {
    let mut contents = Vec::new();
    (File::open(file)?.take(SEARCHED_BYTES)).read_to_end(&mut contents)?;
    // ELF, Mach-O and a universal Mach-O file.
    let magic_numbers = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    let is_compiled = magic_numbers
        .iter()
        .any(|magic| contents.starts_with(*magic));
    Ok(is_compiled && messages.iter().all(|text| contents.contains_str(text)))
}
