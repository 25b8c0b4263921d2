//! Runs git.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};
use std::thread;

use bstr::ByteSlice;
use rlit_lit::Host;

/// git sets these for its hooks. They would make any folder the top of one particular repository.
const LOCATING_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--base: cannot run git: {0}")]
    Start(#[from] io::Error),
    #[error("--base: `git {command}` failed: {message}")]
    Git { command: String, message: String },
    #[error("--base: git has no commit `{0}` (a shallow clone may have to fetch it first)")]
    Revision(String),
    #[error(
        "--base: this shallow clone doesn't reach the commit where HEAD parted from `{0}`; deepen \
         it with `git fetch --deepen=100` or `git fetch --unshallow` (in actions/checkout, \
         `fetch-depth: 0`)"
    )]
    Shallow(String),
    #[error("--base: HEAD and `{0}` have no commit in common")]
    Unrelated(String),
    #[error("--base: the submodule {} lacks the base's commit; run `git fetch origin {commit}` in it", path.display())]
    Submodule { path: PathBuf, commit: String },
}

#[derive(Clone)]
pub struct Repository {
    pub top: PathBuf,
    /// The settings that locate it, if no `.git` does.
    variables: Vec<(&'static str, PathBuf)>,
}

impl Repository {
    pub fn at(top: &Path) -> Self {
        Self {
            top: top.to_owned(),
            variables: Vec::new(),
        }
    }

    /// The repository whose revisions the user means for `folder`. That of a submodule is meant
    /// unless the command is given in the project around it.
    pub fn around(folder: &Path, host: &Host) -> Result<Self, Error> {
        let found = match Self::at(folder).path("--show-toplevel") {
            Ok(top) => Self::at(&top),
            Err(error) => {
                let value = |name| Some((name, host.absolute(host.var(name)?.as_ref())));
                let variables =
                    Vec::from_iter(["GIT_DIR", "GIT_WORK_TREE"].into_iter().filter_map(value));
                let given = Self {
                    variables,
                    ..Self::at(&host.cwd)
                };
                let top = given
                    .path("--show-toplevel")
                    .ok()
                    .filter(|top| folder.starts_with(top));
                return Ok(Self {
                    top: top.ok_or(error)?,
                    ..given
                });
            }
        };
        let mut outer = found.clone();
        while !host.cwd.starts_with(&outer.top) {
            outer = Self::at(&outer.path("--show-superproject-working-tree")?);
            if outer.top.as_os_str().is_empty() {
                return Ok(found);
            }
        }
        Ok(outer)
    }

    fn path(&self, question: &str) -> Result<PathBuf, Error> {
        let answer = self.git(&["rev-parse", question], b"")?;
        Ok(OsStr::from_bytes(answer.strip_suffix(b"\n").unwrap_or(&answer)).into())
    }

    fn word(&self, arguments: &[&str]) -> Option<String> {
        Some(
            self.git(arguments, b"")
                .ok()?
                .trim_ascii()
                .to_str_lossy()
                .into(),
        )
    }

    pub fn commit(&self, name: &str) -> Option<String> {
        self.word(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
    }

    /// What `name` gained after this commit is not something that the working tree has lost.
    pub fn fork_point(&self, name: &str) -> Result<String, Error> {
        let commit = self
            .commit(name)
            .ok_or_else(|| Error::Revision(name.into()))?;
        self.word(&["merge-base", &commit, "HEAD"]).ok_or_else(|| {
            match self
                .word(&["rev-parse", "--is-shallow-repository"])
                .as_deref()
            {
                Some("true") => Error::Shallow(name.into()),
                _ => Error::Unrelated(name.into()),
            }
        })
    }

    /// The names of the untracked files under `roots`, and directly in the folders above them.
    pub fn untracked(&self, roots: &[PathBuf]) -> Result<Vec<u8>, Error> {
        /// Beyond so many, a command line could get too long.
        const MOST_PATTERNS: usize = 200;
        let mut patterns = BTreeSet::new();
        for root in roots {
            let Ok(root) = root.strip_prefix(&self.top) else {
                patterns.extend(self.top.starts_with(root).then(|| ".".to_owned()));
                continue;
            };
            patterns.insert(format!(":(literal)./{}", root.display()));
            patterns.extend(
                root.ancestors()
                    .skip(1)
                    .map(|folder| format!(":(glob){}", folder.join("*").display())),
            );
        }
        let mut arguments = vec!["ls-files", "-z", "--others", "--exclude-standard", "--"];
        arguments.extend(
            patterns
                .iter()
                .map(String::as_str)
                .filter(|_| patterns.len() <= MOST_PATTERNS),
        );
        self.git(&arguments, b"")
    }

    /// The contents of the objects with these ids.
    pub fn contents(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>, Error> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let request = String::from_iter(ids.iter().flat_map(|id| [id, "\n"]));
        let answer = self.git(&["cat-file", "--batch=%(objectsize)"], request.as_bytes())?;
        // Each is `SIZE<newline>CONTENTS<newline>`.
        let mut rest = &answer[..];
        let mut next = || {
            let (size, after) = rest.split_once_str("\n")?;
            let (contents, after) = after.split_at_checked(size.to_str().ok()?.parse().ok()?)?;
            rest = after.get(1..)?;
            Some(contents.to_vec())
        };
        let missing = |id: &str| Error::Git {
            command: "cat-file".into(),
            message: format!("the object {id} is missing"),
        };
        ids.iter()
            .map(|id| next().ok_or_else(|| missing(id)))
            .collect()
    }

    pub fn git(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
        let mut command = Command::new("git");
        for name in LOCATING_VARIABLES {
            command.env_remove(name);
        }
        let mut child = (command.current_dir(&self.top).args(arguments))
            .envs(self.variables.iter().cloned())
            .env("GIT_OPTIONAL_LOCKS", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        let output = thread::scope(|scope| {
            // If git stops reading, its exit status says why.
            let write = |mut stdin: ChildStdin| {
                thread::Builder::new().spawn_scoped(scope, move || stdin.write_all(input))
            };
            let _writer = stdin.map(write).transpose()?;
            child.wait_with_output()
        })?;
        if !output.status.success() {
            return Err(Error::Git {
                command: arguments.join(" "),
                message: output.stderr.trim_ascii().to_str_lossy().into(),
            });
        }
        Ok(output.stdout)
    }
}
