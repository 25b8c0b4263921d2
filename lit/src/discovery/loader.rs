//! Finds the config files that govern a folder, and loads each of them once.
//!
//! While the search goes on, a Python config has only the settings that the search needs, since a
//! later local config can still change the rest. `resolve.rs` completes them at the end.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::build;
use crate::Host;
use crate::config::{Config, toml};
use crate::error::{Diagnostic, Error};
use crate::options::Options;
use crate::python::{self, Helper, Request, SuiteReply};
use crate::test::OUTPUT_DIR;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Toml,
    Python,
}

/// The endings, after `lit.`, of the name of a suite's root config. The first that exists is used.
const ROOT_FILES: &[(&str, Language)] = &[
    ("site.cfg.py", Language::Python),
    ("site.cfg", Language::Python),
    ("toml", Language::Toml),
    ("cfg.py", Language::Python),
    ("cfg", Language::Python),
];

const LOCAL_FILES: &[(&str, Language)] = &[
    ("local.toml", Language::Toml),
    ("local.cfg.py", Language::Python),
    ("local.cfg", Language::Python),
];

/// All that may follow `lit.` in the name of a config.
pub fn config_suffixes() -> impl Iterator<Item = &'static str> {
    ROOT_FILES.iter().chain(LOCAL_FILES).map(|file| file.0)
}

/// An index into [`Loader::suites`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SuiteId(pub usize);

/// An index into [`Loader::scopes`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(pub usize);

pub struct LoadedSuite {
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub config_file: PathBuf,
    pub scope: ScopeId,
}

/// The folders that one config file governs.
pub struct Scope {
    pub suite: SuiteId,
    pub config: Config,
    /// For a Python config, its id in the helper process.
    pub python: Option<usize>,
    /// The config's test format lists the tests here, so they can't be found by suffix.
    pub lists_tests: bool,
}

pub struct Loader<'a> {
    pub options: &'a Options,
    pub host: &'a Host,
    pub suites: Vec<LoadedSuite>,
    pub scopes: Vec<Scope>,
    pub helper: Option<Arc<Helper>>,
    pub diagnostics: Vec<Diagnostic>,
    /// By the real path of the config's folder. A config that failed is not tried again.
    suites_by_folder: HashMap<PathBuf, Result<SuiteId, Error>>,
    enclosing_by_folder: HashMap<PathBuf, Option<(SuiteId, PathBuf)>>,
    scopes_by_folder: HashMap<(SuiteId, PathBuf), ScopeId>,
}

impl<'a> Loader<'a> {
    pub fn new(options: &'a Options, host: &'a Host) -> Self {
        Self {
            options,
            host,
            suites: Vec::new(),
            scopes: Vec::new(),
            helper: None,
            diagnostics: Vec::new(),
            suites_by_folder: HashMap::new(),
            enclosing_by_folder: HashMap::new(),
            scopes_by_folder: HashMap::new(),
        }
    }

    pub fn suite(&self, id: SuiteId) -> &LoadedSuite {
        &self.suites[id.0]
    }

    pub fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }

    pub fn warn(&mut self, message: String) {
        self.diagnostics.push(Diagnostic::warning(message));
    }

    /// Finds the nearest suite at or above an absolute path, and the path within it. The path need
    /// not exist: one in a build tree stands for a test in the sources.
    pub fn enclosing_suite(&mut self, path: &Path) -> Result<Option<(SuiteId, PathBuf)>, Error> {
        if let Some(known) = self.enclosing_by_folder.get(path) {
            return Ok(known.clone());
        }
        let is_folder = path.is_dir();
        let own = if is_folder {
            self.suite_at(path)?
        } else {
            None
        };
        let found = match (own, path.parent().zip(path.file_name())) {
            (Some(suite), _) => Some((suite, PathBuf::new())),
            (None, Some((parent, name))) => {
                (self.enclosing_suite(parent)?).map(|(suite, within)| (suite, within.join(name)))
            }
            (None, None) => None,
        };
        if is_folder {
            self.enclosing_by_folder
                .insert(path.to_owned(), found.clone());
        }
        Ok(found)
    }

    /// The suite whose root config is in `folder`.
    pub fn suite_at(&mut self, folder: &Path) -> Result<Option<SuiteId>, Error> {
        let Some((file, language)) = self.files(folder, ROOT_FILES).next() else {
            return Ok(None);
        };
        let real = folder.canonicalize().map_err(Error::at(folder))?;
        if let Some(known) = self.suites_by_folder.get(&real) {
            return known.clone().map(Some);
        }
        let id = SuiteId(self.suites.len());
        let loaded = match language {
            Language::Toml => self.load_toml_suite(id, file, &real),
            Language::Python => self.load_through_build(id, file),
        };
        let loaded = loaded.map(|suite| self.suites.push(suite)).map(|()| id);
        self.suites_by_folder.insert(real, loaded.clone());
        loaded.map(Some)
    }

    /// The scope of a folder, given by its path in the suite.
    pub fn scope_at(&mut self, suite: SuiteId, folder: &Path) -> Result<ScopeId, Error> {
        let key = (suite, folder.to_owned());
        if let Some(&known) = self.scopes_by_folder.get(&key) {
            return Ok(known);
        }
        let parent = match folder.parent() {
            Some(parent) => self.scope_at(suite, parent)?,
            None => self.suite(suite).scope,
        };
        let scope = self.load_local(parent, folder)?.unwrap_or(parent);
        self.scopes_by_folder.insert(key, scope);
        Ok(scope)
    }

    /// Sends a request to the Python helper. Panics unless a Python config has been loaded.
    pub fn ask<T: serde::de::DeserializeOwned>(&self, request: &Request<'_>) -> Result<T, Error> {
        let helper = self.helper.as_ref().expect("a Python config was loaded");
        helper.ask(request)
    }

    fn files(
        &self,
        folder: &Path,
        endings: &[(&str, Language)],
    ) -> impl Iterator<Item = (PathBuf, Language)> {
        let prefix = self.options.config_prefix.as_deref().unwrap_or("lit");
        let files = (endings.iter())
            .map(move |&(ending, language)| (folder.join(format!("{prefix}.{ending}")), language));
        files.filter(|(file, _)| match self.host.replaced_config(file) {
            Some(text) => text.is_some(),
            None => file.exists(),
        })
    }

    fn load_toml_suite(
        &mut self,
        id: SuiteId,
        config_file: PathBuf,
        root: &Path,
    ) -> Result<LoadedSuite, Error> {
        let file = toml::File::read(&config_file, true, self.host)?;
        let (name, exec_root) = (file.suite_name(), file.exec_root());
        let defaults = toml::defaults(self.options, self.host);
        let config = file.apply(&defaults, self.options, self.host);
        Ok(LoadedSuite {
            name,
            source_root: root.to_owned(),
            exec_root: exec_root.map_or(root.join(OUTPUT_DIR), |path| self.host.absolute(&path)),
            config_file,
            scope: self.add_toml_scope(id, config),
        })
    }

    /// Loads a Python config directly, without looking for its build.
    pub(super) fn load_python_suite(
        &mut self,
        id: SuiteId,
        config_file: PathBuf,
    ) -> Result<LoadedSuite, Error> {
        if self.helper.is_none() {
            let is_site = build::is_site_config(&config_file);
            let launcher = is_site
                .then(|| build::launcher_above(&config_file))
                .flatten();
            let helper = Helper::start(&config_file, launcher, self.options, self.host)?;
            self.helper = Some(Arc::new(helper));
        }
        let path = config_file.parent().unwrap_or(&config_file);
        let reply: SuiteReply = self.ask(&Request::Suite { path })?;
        Ok(LoadedSuite {
            name: reply.name,
            source_root: reply.source_root,
            exec_root: reply.exec_root,
            config_file,
            scope: self.add_python_scope(id, reply.directory),
        })
    }

    fn load_local(&mut self, parent: ScopeId, folder: &Path) -> Result<Option<ScopeId>, Error> {
        let &Scope { suite, python, .. } = self.scope(parent);
        let source = self.suite(suite).source_root.join(folder);
        let files: Vec<_> = self.files(&source, LOCAL_FILES).collect();
        let language = python.map_or(Language::Toml, |_| Language::Python);
        let Some((file, _)) = files.iter().find(|file| file.1 == language) else {
            // Passing over it could run tests that it excludes, or miss those that it adds.
            return files.first().map_or(Ok(None), |(file, _)| {
                let root = self.suite(suite).config_file.display();
                let cause = format!("a local config must be in the language of {root}");
                Err(Error::File {
                    path: file.clone(),
                    cause,
                })
            });
        };
        Ok(Some(match python {
            Some(parent) => {
                let path = python::components(folder);
                let directory = self.ask(&Request::Local { parent, path })?;
                self.add_python_scope(suite, directory)
            }
            None => {
                let file = toml::File::read(file, false, self.host)?;
                let config = file.apply(&self.scope(parent).config, self.options, self.host);
                self.add_toml_scope(suite, config)
            }
        }))
    }

    fn add_toml_scope(&mut self, suite: SuiteId, config: Config) -> ScopeId {
        self.add_scope(Scope {
            suite,
            config,
            python: None,
            lists_tests: false,
        })
    }

    fn add_python_scope(&mut self, suite: SuiteId, directory: python::Directory) -> ScopeId {
        let config = Config {
            suffixes: directory.suffixes,
            excludes: directory.excludes,
            standalone_tests: directory.standalone_tests,
            ..Config::default()
        };
        self.add_scope(Scope {
            suite,
            config,
            python: Some(directory.id),
            lists_tests: directory.lists_tests,
        })
    }

    fn add_scope(&mut self, scope: Scope) -> ScopeId {
        self.scopes.push(scope);
        ScopeId(self.scopes.len() - 1)
    }
}
