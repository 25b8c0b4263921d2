//! Chooses between the behaviour of LLVM 22 and that of later releases.
//!
//! They differ in how many back-references a line may have and in how a failure is drawn, and
//! LLVM's tests of each demand their own. So FileCheck follows the program that it stands in for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::SystemTime;
use std::{env, fs};

use bstr::ByteSlice;
use rlit_tool::{Invocation, lock};

/// Holds the major version of LLVM to follow, whatever is installed.
const VERSION_VARIABLE: &str = "FILECHECK_LLVM_VERSION";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Release {
    UpTo22,
    Later,
}

/// Where to look for the FileCheck that this one replaces.
#[derive(Clone, Copy)]
pub(crate) enum Original {
    /// At the path by which a RUN line calls it, if it gives a path.
    Named,
    OnPath,
}

impl Release {
    /// Finds the release to follow. This may start programs, so call it only when the answer
    /// matters.
    pub fn of(original: Original, invocation: &Invocation<'_>) -> Self {
        let programs: Vec<PathBuf> = match original {
            Original::Named => (invocation.args.iter().take(1).map(PathBuf::from))
                .filter(|program| program.components().count() > 1)
                .collect(),
            Original::OnPath => env::split_paths(&(invocation.env)("PATH").unwrap_or_default())
                .map(|folder| folder.join("FileCheck"))
                .collect(),
        };
        let chosen = (invocation.env)(VERSION_VARIABLE);
        let major = chosen.and_then(|text| leading_number(text.as_encoded_bytes()));
        let mut programs = programs.iter().map(|program| invocation.cwd.join(program));
        match major.or_else(|| programs.find_map(llvm_version)) {
            Some(..=22) => Self::UpTo22,
            _ => Self::Later,
        }
    }
}

/// The major version of `program`, if it is one of LLVM's. Each build of it is asked only once, since
/// a run of a suite may have thousands of failing calls.
fn llvm_version(program: PathBuf) -> Option<u32> {
    type Build = (PathBuf, u64, SystemTime);
    static KNOWN: Mutex<BTreeMap<Build, Option<u32>>> = Mutex::new(BTreeMap::new());
    let file = fs::metadata(&program).ok()?;
    let build = (program.clone(), file.len(), file.modified().ok()?);
    if let Some(&version) = lock(&KNOWN).get(&build) {
        return version;
    }
    let printed = ask_version(&program)?;
    let version = printed
        .split_once_str("LLVM version ")
        .and_then(|(_, rest)| leading_number(rest));
    lock(&KNOWN).insert(build, version);
    version
}

fn ask_version(program: &Path) -> Option<Vec<u8>> {
    let mut command = Command::new(program);
    command.arg("--version").env_remove("FILECHECK_OPTS");
    Some(command.stdin(Stdio::null()).output().ok()?.stdout)
}

fn leading_number(text: &[u8]) -> Option<u32> {
    let digits = text.split(|byte| !byte.is_ascii_digit()).next()?;
    digits.to_str().ok()?.parse().ok()
}
