//! Walks a suite's folders for tests. One walk serves TOML and Python suites alike.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Root;
use super::loader::{Loader, ScopeId, SuiteId};
use crate::Error;
use crate::config::Config;
use crate::python::{self, Request, TestReply};
use crate::test::OUTPUT_DIR;

const NEVER_SEARCHED: [&str; 3] = [OUTPUT_DIR, ".git", ".svn"];

/// A test whose config is not yet complete.
pub struct Found {
    pub scope: ScopeId,
    pub path: PathBuf,
    pub listed: Option<Box<TestReply>>,
}

impl Found {
    pub fn file(scope: ScopeId, path: &Path) -> Self {
        Self {
            scope,
            path: path.to_owned(),
            listed: None,
        }
    }
}

pub struct Search<'a> {
    pub loader: Loader<'a>,
    pub found: Vec<Found>,
    pub roots: Vec<Root>,
    /// The suites being walked, outermost first. A folder that leads back to one is passed over.
    open: Vec<SuiteId>,
}

impl<'a> Search<'a> {
    pub fn new(loader: Loader<'a>) -> Self {
        Self {
            loader,
            found: Vec::new(),
            roots: Vec::new(),
            open: Vec::new(),
        }
    }

    /// Adds the tests that one command-line path means. Returns whether the path exists.
    pub fn add_input(&mut self, input: &Path) -> Result<bool, Error> {
        let before = self.found.len();
        let absolute = self.loader.host.absolute(input);
        let places = match self.loader.enclosing_suite(&absolute)? {
            Some(place) => vec![place],
            None => self.suites_just_below(&absolute)?,
        };
        let mut exists = absolute.exists();
        for (suite, path) in &places {
            exists |= self.add_path(*suite, path)?;
        }
        let input = input.display();
        if places.is_empty() {
            (self.loader).warn(format!("unable to find test suite for '{input}'"));
        }
        if self.found.len() == before {
            let hint = match places.first() {
                _ if !exists => Some(" (no such file or folder)".into()),
                Some((suite, path)) => self.suffix_hint(*suite, path),
                None => None,
            };
            (self.loader).warn(format!(
                "input '{input}' contained no tests{}",
                hint.unwrap_or_default()
            ));
        }
        Ok(exists)
    }

    /// A hint for a warning that names the suffixes of tests at `path`.
    fn suffix_hint(&mut self, suite: SuiteId, path: &Path) -> Option<String> {
        let id = self.loader.scope_at(suite, path).ok()?;
        let scope = Some(self.loader.scope(id)).filter(|scope| !scope.lists_tests)?;
        Some(format!(
            " (its config has suffixes = {:?})",
            scope.config.suffixes
        ))
    }

    /// The suites whose roots are directly inside `folder`, which is itself in no suite.
    fn suites_just_below(&mut self, folder: &Path) -> Result<Vec<(SuiteId, PathBuf)>, Error> {
        let mut suites = Vec::new();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let suite = self.loader.suite_at(&entry.path())?;
            suites.extend(suite.map(|suite| (suite, PathBuf::new())));
        }
        Ok(suites)
    }

    /// Adds the tests at `path` in `suite`. Returns whether the path exists among its sources.
    fn add_path(&mut self, suite: SuiteId, path: &Path) -> Result<bool, Error> {
        let loaded = self.loader.suite(suite);
        let scope = self.loader.scope(loaded.scope);
        let root = Root {
            path_in_suite: path.to_owned(),
            source_root: loaded.source_root.clone(),
            config_folder: loaded.config_file.with_file_name(""),
            has_files: !scope.lists_tests && !scope.config.suffixes.is_empty(),
        };
        match root.source().metadata() {
            Ok(metadata) if metadata.is_dir() => self.walk(suite, path)?,
            Ok(_) => self.add_named_file(suite, path)?,
            Err(_) => return Ok(false),
        }
        self.roots.push(root);
        Ok(true)
    }

    /// Adds a file as a test, whatever its name. Returns whether a walk would add it, or `None` if
    /// it is in no suite.
    pub fn add_any_file(&mut self, file: &Path) -> Result<Option<bool>, Error> {
        let Some((suite, path)) = self
            .loader
            .enclosing_suite(&self.loader.host.absolute(file))?
        else {
            return Ok(None);
        };
        let id = self
            .loader
            .scope_at(suite, path.parent().unwrap_or(&path))?;
        let config = &self.loader.scope(id).config;
        let mut is_found =
            !config.standalone_tests && is_test(path.file_name().unwrap_or_default(), config);
        for (folder, parent) in path.ancestors().skip(1).zip(path.ancestors().skip(2)) {
            let parent = self.loader.scope_at(suite, parent)?;
            is_found &= !self.is_passed_over(suite, parent, folder)
                && !self.loader.scope(parent).config.standalone_tests;
        }
        self.found.push(Found::file(id, &path));
        Ok(Some(is_found))
    }

    fn add_named_file(&mut self, suite: SuiteId, path: &Path) -> Result<(), Error> {
        let id = self.loader.scope_at(suite, path.parent().unwrap_or(path))?;
        let scope = self.loader.scope(id);
        if scope.lists_tests {
            return self.ask_format(id, path, false);
        }
        let name = path.file_name().unwrap_or_default();
        if scope.config.standalone_tests || is_test(name, &scope.config) {
            self.found.push(Found::file(id, path));
        }
        Ok(())
    }

    fn walk(&mut self, suite: SuiteId, start: &Path) -> Result<(), Error> {
        self.open.push(suite);
        let root = self.loader.suite(suite).source_root.clone();
        // The scope of each folder from `start` down to the current entry's.
        let mut scopes: Vec<ScopeId> = Vec::new();
        let mut entries = WalkDir::new(root.join(start))
            .follow_links(true)
            .into_iter();
        while let Some(entry) = entries.next() {
            let (source, depth, is_folder) = match &entry {
                Ok(entry) => (entry.path(), entry.depth(), entry.file_type().is_dir()),
                Err(error) if error.loop_ancestor().is_some() => continue,
                // A broken link with a test's name is a test that cannot be read.
                Err(error) => match error.path() {
                    Some(path) if path.is_symlink() && !path.exists() => {
                        (path, error.depth(), false)
                    }
                    path => return Err(unreadable(path.unwrap_or(&root), error)),
                },
            };
            let path = source.strip_prefix(&root).unwrap_or(source);
            scopes.truncate(depth);
            if !is_folder {
                self.add_file_in(scopes[depth - 1], path);
            } else if let Some(scope) = self.enter(suite, scopes.last().copied(), path)? {
                scopes.push(scope);
            } else {
                entries.skip_current_dir();
            }
        }
        self.open.pop();
        Ok(())
    }

    fn add_file_in(&mut self, id: ScopeId, path: &Path) {
        let scope = self.loader.scope(id);
        if !scope.lists_tests && is_test(path.file_name().unwrap_or_default(), &scope.config) {
            self.found.push(Found::file(id, path));
        }
    }

    /// Returns the folder's scope if the walk is to go into it.
    fn enter(
        &mut self,
        suite: SuiteId,
        parent: Option<ScopeId>,
        path: &Path,
    ) -> Result<Option<ScopeId>, Error> {
        if let Some(parent) = parent
            && (self.is_passed_over(suite, parent, path) || self.add_nested_suite(suite, path)?)
        {
            return Ok(None);
        }
        let id = self.loader.scope_at(suite, path)?;
        let scope = self.loader.scope(id);
        if scope.config.standalone_tests {
            if !scope.config.suffixes.is_empty() || !scope.config.excludes.is_empty() {
                let message =
                    "standalone_tests set in LIT config but suffixes or excludes are also set";
                self.loader.warn(message.into());
            }
            return Ok(None);
        }
        if scope.lists_tests {
            self.ask_format(id, path, true)?;
        }
        Ok(Some(id))
    }

    fn is_passed_over(&self, suite: SuiteId, parent: ScopeId, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let suite = self.loader.suite(suite);
        let scope = self.loader.scope(parent);
        NEVER_SEARCHED.contains(&&*name)
            || scope.config.excludes.contains(&*name)
            || (scope.python.is_none() && suite.source_root.join(path) == suite.exec_root)
    }

    /// If a folder is a suite of its own, in the build tree or the sources, adds its tests.
    fn add_nested_suite(&mut self, outer: SuiteId, path: &Path) -> Result<bool, Error> {
        let outer = self.loader.suite(outer);
        let source = outer.source_root.join(path);
        // A TOML suite's exec tree holds what its tests wrote, and no configs.
        let has_build_tree = self.loader.scope(outer.scope).python.is_some();
        let in_build_tree = match has_build_tree.then(|| outer.exec_root.join(path)) {
            Some(exec) if exec != source => self.loader.suite_at(&exec)?,
            _ => None,
        };
        let nested = match in_build_tree {
            None => self.loader.suite_at(&source)?,
            found => found,
        };
        if let Some(suite) = nested.filter(|suite| !self.open.contains(suite)) {
            let before = self.found.len();
            self.add_path(suite, Path::new(""))?;
            if self.found.len() == before {
                let name = &self.loader.suite(suite).name;
                (self.loader).warn(format!("test suite '{name}' contained no tests"));
            }
        }
        Ok(nested.is_some())
    }

    fn ask_format(&mut self, scope: ScopeId, path: &Path, is_folder: bool) -> Result<(), Error> {
        let Some(directory) = self.loader.scope(scope).python else {
            return Ok(());
        };
        let path = python::components(path);
        let request = Request::ListTests {
            directory,
            path,
            is_folder,
        };
        let tests: Vec<TestReply> = self.loader.ask(&request)?;
        self.found.extend(tests.into_iter().map(|test| Found {
            scope,
            path: test.path.clone(),
            listed: Some(Box::new(test)),
        }));
        Ok(())
    }
}

fn is_test(name: &OsStr, config: &Config) -> bool {
    let name = name.to_string_lossy();
    !name.starts_with('.')
        && config.suffixes.iter().any(|suffix| name.ends_with(suffix))
        && !config.excludes.contains(&*name)
}

fn unreadable(path: &Path, error: &walkdir::Error) -> Error {
    let cause = error
        .io_error()
        .map_or(error.to_string(), ToString::to_string);
    Error::File {
        path: path.to_owned(),
        cause,
    }
}
