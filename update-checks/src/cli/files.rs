//! Turns the paths on the command line into the files to update.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rlit_lit::test::may_hold_tests;
use walkdir::WalkDir;

use crate::test::source::without_bom;
use crate::{Error, Origin, conflicts};

/// How many bytes of a file are read to find the script that its NOTE line names.
const HEAD_LENGTH: u64 = 512;

pub(super) struct Found {
    /// As the user would write it.
    pub path: PathBuf,
    /// The user named it, and not just a folder around it.
    pub is_named: bool,
    pub size: u64,
}

#[derive(Default)]
pub(super) struct Search {
    /// By real path, so that no file is updated twice.
    found: BTreeMap<PathBuf, Found>,
    pub failures: Vec<(PathBuf, Error)>,
    /// By script, how many tests in the folders have a format that update-checks lacks.
    pub foreign: BTreeMap<String, usize>,
}

impl Search {
    pub fn new(paths: &[PathBuf]) -> Self {
        let mut search = Self::default();
        for path in paths {
            match path.as_os_str().as_bytes().strip_prefix(b"@") {
                Some(list) => search.attempt(as_path(list), Self::add_list),
                None => search.attempt(path, Self::add_path),
            }
        }
        search
    }

    /// Takes the files, largest first, so that no large one is left to run alone at the end.
    pub fn take_files(&mut self) -> Vec<Found> {
        let mut files: Vec<Found> = std::mem::take(&mut self.found).into_values().collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.size));
        files
    }

    fn attempt(&mut self, path: &Path, add: fn(&mut Self, &Path) -> io::Result<()>) {
        if let Err(error) = add(self, path) {
            self.failures.push((path.to_owned(), error.into()));
        }
    }

    fn add_list(&mut self, list: &Path) -> io::Result<()> {
        let text = fs::read(list)?;
        let lines = without_bom(&text)
            .split(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii);
        for line in lines.filter(|line| !line.is_empty()) {
            self.attempt(as_path(line), Self::add_path);
        }
        Ok(())
    }

    fn add_path(&mut self, path: &Path) -> io::Result<()> {
        if !path.is_dir() {
            return self.add_file(path, true);
        }
        for entry in WalkDir::new(path)
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || may_hold_tests(entry.file_name()))
        {
            match entry {
                Ok(entry) if entry.path().is_file() => {
                    self.attempt(entry.path(), Self::add_if_generated)
                }
                Ok(_) => {}
                Err(error) => self.failures.push((path.to_owned(), Error::new(error))),
            }
        }
        Ok(())
    }

    fn add_if_generated(&mut self, path: &Path) -> io::Result<()> {
        let mut head = Vec::with_capacity(HEAD_LENGTH as usize);
        File::open(path)?.take(HEAD_LENGTH).read_to_end(&mut head)?;
        match Origin::of(conflicts::without_first_marker(&head)) {
            Origin::Generated(_) => return self.add_file(path, false),
            Origin::Foreign(script) => *self.foreign.entry(script).or_default() += 1,
            Origin::HandWritten | Origin::Protected => {}
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, is_named: bool) -> io::Result<()> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let (real, path, size) = (path.canonicalize()?, path.to_owned(), metadata.len());
        let found = self.found.entry(real).or_insert(Found {
            path,
            is_named,
            size,
        });
        found.is_named |= is_named;
        Ok(())
    }
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(std::ffi::OsStr::from_bytes(bytes))
}
