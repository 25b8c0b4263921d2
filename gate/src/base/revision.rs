//! The files of an earlier git revision, and which of them differ from the working tree.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rlit_lit::Host;
use rlit_tool::files::MOST_LINKS;

use super::git::{Error, Repository};
use crate::paths::real;

const SUBMODULE_MODE: &[u8] = b"160000";
const LINK_MODE: &[u8] = b"120000";

/// A git revision's files. All paths are absolute, with no symbolic link among their folders.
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
    /// An index into [`Revision::repositories`].
    repository: usize,
    id: String,
    is_link: bool,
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

    /// Whether a changed file was a symbolic link.
    pub fn was_link(&self, path: &Path) -> bool {
        self.changed.get(path).is_some_and(|blob| blob.is_link)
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
            let (paths, ids): (Vec<_>, Vec<_>) =
                wanted.map(|(path, blob)| (path, &*blob.id)).unzip();
            self.loaded
                .extend(paths.into_iter().cloned().zip(repository.contents(&ids)?));
        }
        Ok(())
    }

    /// What reading `path` gave at the revision, if the file was there.
    pub fn text(&self, path: &Path) -> Option<Vec<u8>> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let target = match self.changed.get(&path) {
                Some(blob) => {
                    let fetch = || {
                        self.repositories[blob.repository]
                            .contents(&[&blob.id])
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
