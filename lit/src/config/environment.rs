//! The environment that tests start from. As in lit, few of the user's variables reach them.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::Environment;
use crate::Host;

const PASSED: &str = "\
    PATH HOME TERM LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD SOURCE_DATE_EPOCH SSH_AUTH_SOCK \
    TMPDIR TMP TEMP TEMPDIR FILECHECK_OPTS CLANG LLDB LLVM_PROFILE_FILE QEMU_CPU QEMU_LD_PREFIX \
    LLVM_SYMBOLIZER_PATH ASAN_SYMBOLIZER_PATH HWASAN_SYMBOLIZER_PATH LSAN_SYMBOLIZER_PATH \
    MSAN_SYMBOLIZER_PATH TSAN_SYMBOLIZER_PATH UBSAN_SYMBOLIZER_PATH \
    ASAN_OPTIONS HWASAN_OPTIONS LSAN_OPTIONS MSAN_OPTIONS RTSAN_OPTIONS TSAN_OPTIONS UBSAN_OPTIONS";

pub fn initial(host: &Host) -> Environment {
    let mut environment = Environment::from([("LLVM_DISABLE_CRASH_REPORT".into(), "1".into())]);
    environment.extend(passed(host, PASSED.split(' ')));
    environment
}

/// Those of the variables `names` that the user has set.
pub fn passed<'a>(
    host: &Host,
    names: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = (OsString, OsString)> {
    names.filter_map(|name| Some((name.into(), host.var(name)?.into())))
}

pub fn prepend_to_path(environment: &mut Environment, folders: impl Iterator<Item = PathBuf>) {
    let mut parts: Vec<OsString> = folders.map(PathBuf::into_os_string).collect();
    parts.extend(environment.remove(OsStr::new("PATH")));
    environment.insert("PATH".into(), parts.join(OsStr::new(":")));
}

/// The variables that send programs' temporary files to `folder`.
pub fn temp_variables(folder: &Path) -> impl Iterator<Item = (&'static str, &Path)> {
    let names = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"];
    names.into_iter().map(move |name| (name, folder))
}
