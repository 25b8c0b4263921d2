//! The files of an earlier git revision, and which of them differ from the working tree.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use bstr::ByteSlice;
use rlit_lit::Host;

use crate::paths::real;

/// git sets these for its hooks. They would make any folder the top of one particular repository.
const LOCATING_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
];
const SUBMODULE_MODE: &[u8] = b"160000";
const LINK_MODE: &[u8] = b"120000";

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

/// All paths are absolute, with no symbolic link among their folders.
#[derive(Default)]
pub struct Revision {
    repositories: Vec<Repository>,
    files: HashSet<PathBuf>,
    /// Those of `files` that are gone or may have another text now.
    changed: BTreeMap<PathBuf, Blob>,
    /// The files that only the working tree has, unless git ignores them.
    pub added: BTreeSet<PathBuf>,
    /// The submodules whose files can't be compared, since they are not checked out.
    pub absent: Vec<PathBuf>,
    loaded: HashMap<PathBuf, Vec<u8>>,
}

struct Blob {
    /// A place in [`Revision::repositories`].
    repository: usize,
    id: String,
    is_link: bool,
}

#[derive(Clone)]
struct Repository {
    top: PathBuf,
    /// The settings that locate it, if no `.git` does.
    variables: Vec<(&'static str, PathBuf)>,
}

impl Revision {
    /// Reads the repositories that hold `roots`, at the commit where each parted from `name`.
    pub fn read(name: &str, roots: &[PathBuf], host: &Host) -> Result<Self, Error> {
        let mut revision = Self::default();
        let (mut seen, mut failure) = (HashSet::new(), None);
        for folder in roots
            .iter()
            .filter_map(|root| root.ancestors().find(|path| path.is_dir()))
        {
            if !seen.insert(folder.ancestors().find(|path| path.join(".git").exists())) {
                continue;
            }
            match Repository::around(folder, host) {
                Ok(found)
                    if revision
                        .repositories
                        .iter()
                        .any(|known| known.top == found.top) => {}
                Ok(found) => revision.add(&found.fork_point(name)?, found, roots)?,
                // A suite of unit tests lies in the build tree.
                Err(error) => failure = Some(error),
            }
        }
        match failure {
            Some(error) if revision.repositories.is_empty() => Err(error),
            _ => Ok(revision),
        }
    }

    fn add(
        &mut self,
        commit: &str,
        repository: Repository,
        roots: &[PathBuf],
    ) -> Result<(), Error> {
        let (index, top) = (self.repositories.len(), &repository.top);
        self.repositories.push(repository.clone());
        let path = |name: &[u8]| top.join(OsStr::from_bytes(name));
        #[rustfmt::skip]
        let diff = ["diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=all", commit, "--"];
        let diff = repository.git(&diff, b"")?;
        let mut fields = diff.split_str("\0");
        // Each entry is `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`, and then the path.
        while let Some((entry, name)) = fields.next().zip(fields.next()) {
            match Vec::from_iter(entry[1..].fields())[..] {
                [.., b"A"] => _ = self.added.insert(path(name)),
                [mode, _, id, ..] if mode != SUBMODULE_MODE => {
                    let blob = Blob {
                        repository: index,
                        id: id.to_str_lossy().into(),
                        is_link: mode == LINK_MODE,
                    };
                    self.changed.insert(path(name), blob);
                }
                _ => {}
            }
        }
        self.added.extend(
            repository
                .untracked(roots)?
                .split_str("\0")
                .filter(|name| !name.is_empty())
                .map(path),
        );

        let tree = repository.git(&["ls-tree", "-r", "-z", commit], b"")?;
        // Each entry is `MODE TYPE ID<tab>PATH`.
        for (entry, name) in tree
            .split_str("\0")
            .filter_map(|entry| entry.split_once_str("\t"))
        {
            let path = path(name);
            if !entry.starts_with(SUBMODULE_MODE) {
                self.files.insert(path);
            } else if roots
                .iter()
                .any(|root| root.starts_with(&path) || path.starts_with(root))
            {
                let commit = entry.fields().last().unwrap_or_default().to_str_lossy();
                self.add_submodule(path, &commit, roots)?;
            }
        }
        self.added.retain(|path| !self.files.contains(path));
        Ok(())
    }

    fn add_submodule(
        &mut self,
        path: PathBuf,
        commit: &str,
        roots: &[PathBuf],
    ) -> Result<(), Error> {
        if !path.join(".git").exists() {
            self.absent.push(path);
            return Ok(());
        }
        let submodule = Repository::at(&path);
        if submodule.commit(commit).is_none() {
            let commit = commit.into();
            return Err(Error::Submodule { path, commit });
        }
        self.add(commit, submodule, roots)
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.contains(path)
    }

    /// Whether git knows the file, at the revision or now.
    pub fn knows(&self, path: &Path) -> bool {
        self.has(path) || self.added.contains(path)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter()
    }

    /// The revision's files that are gone or may have another text now, in order.
    pub fn changed(&self) -> impl Iterator<Item = &PathBuf> {
        self.changed.keys()
    }

    /// Whether reading `path` may give something else than it did.
    pub fn is_changed(&self, path: &Path) -> bool {
        let is_changed_link = || {
            path.is_symlink()
                && path
                    .canonicalize()
                    .is_ok_and(|target| self.changed.contains_key(&target))
        };
        self.changed.contains_key(path) || is_changed_link()
    }

    /// Fetches the changed files that `is_wanted` accepts all at once, for [`Self::text`].
    pub fn load(&mut self, is_wanted: impl Fn(&Path) -> bool) -> Result<(), Error> {
        for (index, repository) in self.repositories.iter().enumerate() {
            let wanted = self
                .changed
                .iter()
                .filter(|(path, blob)| blob.repository == index && is_wanted(path));
            let (paths, blobs): (Vec<_>, Vec<_>) = wanted.unzip();
            self.loaded
                .extend(paths.into_iter().cloned().zip(repository.contents(&blobs)?));
        }
        Ok(())
    }

    /// What reading `path` gave at the revision, if the file was there.
    pub fn text(&self, path: &Path) -> Option<Vec<u8>> {
        const MOST_LINKS: usize = 40;
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let target = match self.changed.get(&path) {
                Some(blob) => {
                    let fetch = || {
                        self.repositories[blob.repository]
                            .contents(&[blob])
                            .ok()?
                            .pop()
                    };
                    let text = self.loaded.get(&path).cloned().or_else(fetch)?;
                    if !blob.is_link {
                        return Some(text);
                    }
                    OsStr::from_bytes(&text).into()
                }
                None if !self.has(&path) => return None,
                None => match fs::read_link(&path) {
                    Ok(target) => target,
                    Err(_) => return fs::read(path).ok(),
                },
            };
            path = real(&path.with_file_name(target));
        }
        None
    }
}

impl Repository {
    fn at(top: &Path) -> Self {
        Self {
            top: top.to_owned(),
            variables: Vec::new(),
        }
    }

    /// The repository whose revisions the user means for `folder`. That of a submodule is meant
    /// unless the command is given in the project around it.
    fn around(folder: &Path, host: &Host) -> Result<Self, Error> {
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

    fn commit(&self, name: &str) -> Option<String> {
        self.word(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
    }

    /// What `name` gained after this commit is not something that the working tree has lost.
    fn fork_point(&self, name: &str) -> Result<String, Error> {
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
    fn untracked(&self, roots: &[PathBuf]) -> Result<Vec<u8>, Error> {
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

    fn contents(&self, blobs: &[&Blob]) -> Result<Vec<Vec<u8>>, Error> {
        if blobs.is_empty() {
            return Ok(Vec::new());
        }
        let request = String::from_iter(blobs.iter().flat_map(|blob| [&blob.id, "\n"]));
        let answer = self.git(&["cat-file", "--batch=%(objectsize)"], request.as_bytes())?;
        // Each is `SIZE<newline>CONTENTS<newline>`.
        let mut rest = &answer[..];
        let mut next = || {
            let (size, after) = rest.split_once_str("\n")?;
            let (contents, after) = after.split_at_checked(size.to_str().ok()?.parse().ok()?)?;
            rest = after.get(1..)?;
            Some(contents.to_vec())
        };
        let missing = |blob: &Blob| Error::Git {
            command: "cat-file".into(),
            message: format!("the object {} is missing", blob.id),
        };
        blobs
            .iter()
            .map(|blob| next().ok_or_else(|| missing(blob)))
            .collect()
    }

    fn git(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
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
            let _writer = stdin.map(|mut stdin| scope.spawn(move || stdin.write_all(input)));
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
