//! The tests as they were at an earlier git revision.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use bstr::ByteSlice;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--base: cannot run git: {0}")]
    Start(#[from] io::Error),
    #[error("--base: `git {command}` failed: {message}")]
    Git { command: String, message: String },
    #[error("--base: git has no commit `{0}` (a shallow clone may have to fetch it first)")]
    Revision(String),
}

pub enum Before {
    Same,
    Different(Vec<u8>),
}

pub struct Base {
    /// The files that the revision had, under the paths that they have now.
    files: HashMap<PathBuf, Before>,
    /// The files that it had beside those, with the same extensions, and that are gone.
    pub deleted: Vec<PathBuf>,
}

impl Base {
    /// Reads `files`, which are absolute and in one repository. If `revision` has moved on since
    /// this branch left it, what counts is the commit where they parted.
    pub fn read(revision: &str, files: &[&PathBuf]) -> Result<Self, Error> {
        let folder = files
            .first()
            .and_then(|file| file.parent())
            .unwrap_or(Path::new("."));
        let root = git(folder, &["rev-parse", "--show-toplevel"], b"")?;
        let root = Path::new(OsStr::from_bytes(root.trim_ascii_end()));
        let commit = fork_point(root, revision)?;
        let tree = git(root, &["ls-tree", "-r", "-z", &commit], b"")?;
        let blobs: HashMap<&[u8], &[u8]> = tree.split_str("\0").filter_map(tree_entry).collect();
        let diff = git(
            root,
            &[
                "diff",
                "--name-status",
                "-z",
                "--find-renames",
                &commit,
                "--",
            ],
            b"",
        )?;
        let changed = changed_paths(&diff);

        let mut base = HashMap::new();
        let (mut different, mut request) = (Vec::new(), Vec::new());
        let real_files: Vec<PathBuf> = files
            .iter()
            .map(|&file| fs::canonicalize(file).unwrap_or(file.clone()))
            .collect();
        for (&file, real) in files.iter().zip(&real_files) {
            let path = real
                .strip_prefix(root)
                .unwrap_or(real)
                .as_os_str()
                .as_bytes();
            let old_path = changed.get(path).copied();
            match (old_path, blobs.get(old_path.unwrap_or(path))) {
                (_, None) => {}
                (None, Some(_)) => drop(base.insert(file.clone(), Before::Same)),
                (Some(_), Some(blob)) => {
                    different.push(file.clone());
                    request.extend(blob.iter().chain(b"\n"));
                }
            }
        }
        let contents = git(root, &["cat-file", "--batch=%(objectsize)"], &request)?;
        for (file, text) in different.into_iter().zip(blob_contents(&contents)) {
            base.insert(file, Before::Different(text.to_vec()));
        }
        let kind = |path: &Path| {
            (
                path.parent().map(Path::to_owned),
                path.extension().map(OsStr::to_owned),
            )
        };
        let kinds: HashSet<_> = real_files.iter().map(|file| kind(file)).collect();
        let changed = changed
            .keys()
            .map(|path| root.join(OsStr::from_bytes(path)));
        let mut deleted =
            Vec::from_iter(changed.filter(|path| kinds.contains(&kind(path)) && !path.exists()));
        deleted.sort();
        Ok(Self {
            files: base,
            deleted,
        })
    }

    /// `None` for a file that is new.
    pub fn of(&self, file: &Path) -> Option<&Before> {
        self.files.get(file)
    }
}

fn fork_point(root: &Path, revision: &str) -> Result<String, Error> {
    let commit = |arguments: &[&str]| {
        Some(
            git(root, arguments, b"")
                .ok()?
                .trim_ascii()
                .to_str_lossy()
                .into_owned(),
        )
    };
    let named = commit(&[
        "rev-parse",
        "--verify",
        "--end-of-options",
        &format!("{revision}^{{commit}}"),
    ]);
    let named = named.ok_or_else(|| Error::Revision(revision.into()))?;
    // A shallow clone may not reach back to where the two parted.
    Ok(commit(&["merge-base", &named, "HEAD"]).unwrap_or(named))
}

/// The path and the id in `MODE TYPE ID<tab>PATH`.
fn tree_entry(entry: &[u8]) -> Option<(&[u8], &[u8])> {
    let (fields, path) = entry.split_once_str("\t")?;
    Some((path, fields.fields().nth(2)?))
}

/// Each changed file's present path, with its path at the revision.
fn changed_paths(diff: &[u8]) -> HashMap<&[u8], &[u8]> {
    let mut fields = diff.split_str("\0");
    let entries = std::iter::from_fn(|| {
        let (status, old) = (fields.next()?, fields.next()?);
        let has_two_paths = matches!(status, [b'R' | b'C', ..]);
        Some((if has_two_paths { fields.next()? } else { old }, old))
    });
    entries.collect()
}

/// The contents in a series of `SIZE<newline>CONTENTS<newline>`.
fn blob_contents(mut batch: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (size, rest) = batch.split_once_str("\n")?;
        let (contents, rest) = rest.split_at_checked(size.to_str().ok()?.parse().ok()?)?;
        batch = rest.get(1..)?;
        Some(contents)
    })
}

fn git(folder: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
    let mut child = Command::new("git")
        .current_dir(folder)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let stdin = child.stdin.take();
    let output = thread::scope(|scope| {
        // If git stops reading, its exit status says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })?;
    if !output.status.success() {
        let message = output.stderr.trim_ascii().to_str_lossy().into_owned();
        return Err(Error::Git {
            command: arguments.join(" "),
            message,
        });
    }
    Ok(output.stdout)
}
