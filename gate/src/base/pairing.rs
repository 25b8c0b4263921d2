//! Works out what became of each test that the base had.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use rayon::prelude::*;
use rlit_lit::Host;
use rlit_lit::config::Config;
use rlit_lit::script::{Script, SubstitutionCache};

use super::revision::Revision;
use super::suites::{Standing, Suites, changed_configs, looks_like_test};
use super::{Base, Before, Pair, Scope, renames};
use crate::lint;
use crate::paths::{real, resolved};

impl Base {
    /// Reads the base revision `name` and pairs its tests with the present ones. If `name` has
    /// moved on since this branch left it, the base is the commit where they parted.
    pub fn read(name: &str, scope: Scope, host: &Host) -> Result<Self, crate::Error> {
        let named = scope
            .paths
            .iter()
            .map(|path| resolved(&host.absolute(path)));
        let sources = Vec::from_iter(scope.suites.iter().flat_map(Suites::sources));
        // A path in a build tree stands for its sources, and may be in some other repository.
        let is_in_build_tree = |path: &PathBuf| {
            let roots = scope.suites.iter().flat_map(|suites| suites.roots);
            let mut builds = roots.filter(|root| root.config_folder != root.source_root);
            builds.any(|root| {
                resolved(&root.config_folder.join(&root.path_in_suite)).starts_with(path)
            })
        };
        let roots =
            BTreeSet::from_iter(named.filter(|path| !is_in_build_tree(path)).chain(sources));
        let roots = Vec::from_iter(roots);
        let is_in_scope = |path: &Path| {
            path.ancestors().any(|folder| {
                roots
                    .binary_search_by(|root| root.as_path().cmp(folder))
                    .is_ok()
            })
        };

        let mut revision = Revision::read(name, &roots, host)?;
        revision.load(is_in_scope)?;
        let prefix = scope
            .suites
            .and_then(|suites| suites.options.config_prefix.as_deref());
        let present = scope.tests.par_iter().chain(scope.unselected);
        let present: BTreeSet<PathBuf> = present.map(|test| real(&test.path)).collect();
        let has_python = scope.tests.iter().any(|test| test.config.python.is_some());
        let may_be_module = |path: &Path| has_python && path.exists() && !present.contains(path);
        let mut base = Self {
            configs: changed_configs(&revision, prefix.unwrap_or("lit"), may_be_module),
            unread: revision.absent.clone(),
            revision,
            before: HashMap::new(),
            pairs: BTreeMap::new(),
            added: Vec::new(),
            deleted: Vec::new(),
            unfound: Vec::new(),
            config_error: None,
            substitutions: SubstitutionCache::default(),
        };
        if scope.suites.is_none() {
            let governs = |config: &&PathBuf| {
                is_in_scope(config)
                    || roots
                        .iter()
                        .any(|root| root.starts_with(config.with_file_name("")))
            };
            base.unread
                .extend(base.configs.keys().filter(governs).cloned());
        }

        // With the same configs, a file that is still there is a test now if it was one then.
        let files = match scope.suites.is_some() && !base.configs.is_empty() {
            true => Vec::from_iter(base.revision.files().filter(|path| is_in_scope(path))),
            false => Vec::from_iter(
                base.revision
                    .changed()
                    .filter(|path| is_in_scope(path) && !present.contains(*path)),
            ),
        };
        let (standings, config_error) = base.old_standings(&files, scope, &roots, host);
        let old = BTreeMap::from_iter(files.into_iter().cloned().zip(standings));
        base.config_error = config_error;
        let moves = base.follow(&old, &present, scope, &roots, host)?;
        base.pair(&old, &moves, scope);
        Ok(base)
    }

    /// Classifies `files` under the base's configs. If those fail to load, it guesses, and returns
    /// their error too.
    fn old_standings(
        &self,
        files: &[&PathBuf],
        scope: Scope,
        roots: &[PathBuf],
        host: &Host,
    ) -> (Vec<Standing>, Option<String>) {
        let host = Host {
            replaced_configs: self.configs.clone(),
            ..host.clone()
        };
        let (mut standings, error) = match scope.suites.map(|suites| suites.classify(files, &host))
        {
            Some(Ok(standings)) => (standings, None),
            failed => (
                Vec::new(),
                failed.and_then(Result::err).map(|error| error.to_string()),
            ),
        };
        let is_guess = standings.is_empty();
        standings.resize(files.len(), Standing::default());
        for (file, standing) in files.iter().zip(&mut standings) {
            // The config of a folder that is gone can't be loaded.
            let lost_config = |config: &PathBuf| {
                config
                    .parent()
                    .is_some_and(|folder| file.starts_with(folder) && !folder.exists())
            };
            // A link that is gone may have led to a folder of tests.
            standing.is_test |=
                self.revision.was_link(file) && !file.exists() && file.extension().is_none();
            if is_guess || self.configs.keys().any(lost_config) {
                let text = self.revision.text(file).unwrap_or_default();
                standing.is_test |= looks_like_test(file, roots, &text);
            }
        }
        (standings, error)
    }

    /// Sorts the old tests that are not among the present ones into deleted, moved and not found.
    /// Returns the old paths of the present tests that have moved.
    fn follow(
        &mut self,
        old: &BTreeMap<PathBuf, Standing>,
        present: &BTreeSet<PathBuf>,
        scope: Scope,
        roots: &[PathBuf],
        host: &Host,
    ) -> Result<BTreeMap<PathBuf, PathBuf>, crate::Error> {
        let missing = old
            .iter()
            .filter(|(path, standing)| standing.is_test && !present.contains(*path));
        let (stayed, gone): (Vec<_>, Vec<_>) = missing
            .map(|(path, _)| path)
            .partition(|path| path.exists());
        let mut elsewhere =
            Vec::from_iter(stayed.into_iter().map(|path| (path.clone(), path.clone())));
        let mut moves = BTreeMap::new();
        if !gone.is_empty() {
            let new_tests = present.iter().filter(|path| !self.revision.has(path));
            let added = BTreeSet::from_iter(self.revision.added.iter().chain(new_tests));
            let added = Vec::from_iter(
                added
                    .into_iter()
                    .filter_map(|path| Some((path, fs::read(path).ok()?))),
            );
            let gone = Vec::from_iter(
                gone.into_iter()
                    .map(|path| (path, self.revision.text(path).unwrap_or_default())),
            );
            let [from, to] = [&gone, &added].map(|files| {
                Vec::from_iter(
                    files
                        .iter()
                        .map(|(path, text)| renames::File { path, text }),
                )
            });
            for (file, successor) in from.iter().zip(renames::successors(&from, &to)) {
                let old_path = file.path.to_owned();
                match successor.map(|place| to[place].path.to_owned()) {
                    Some(path) if scope.suites.is_none() && !self.has_files_like(&path, roots) => {
                        self.unfound.push((old_path, path));
                    }
                    Some(path) if present.contains(&path) => _ = moves.insert(path, old_path),
                    Some(path) => elsewhere.push((old_path, path)),
                    None => self.deleted.push(old_path),
                }
            }
        }

        // Such a file may be a test still, outside the paths that were named.
        let paths = Vec::from_iter(elsewhere.iter().map(|(_, path)| path));
        let standings = scope
            .suites
            .and_then(|suites| suites.classify(&paths, host).ok());
        for (place, (old_path, path)) in elsewhere.into_iter().enumerate() {
            let text = fs::read(&path).map_err(crate::Error::at(&path))?;
            let standing = standings.as_ref().map_or_else(
                || Standing {
                    is_test: scope.suites.is_none() && looks_like_test(&path, roots, &text),
                    config: None,
                },
                |standings| standings[place].clone(),
            );
            if !standing.is_test {
                self.unfound.push((old_path, path));
            } else if old_path != path {
                let configs = old[&old_path].config.clone().zip(standing.config);
                self.add(path, old_path, configs.map(Into::into), true);
            }
        }
        Ok(moves)
    }

    /// Whether the base had a file with the extension of `path`, which is then likely a test
    /// suffix.
    fn has_files_like(&self, path: &Path, roots: &[PathBuf]) -> bool {
        let mut files = self
            .revision
            .files()
            .filter(|file| file.extension() == path.extension());
        files.any(|file| roots.iter().any(|root| file.starts_with(root)))
    }

    /// Finds the old version of each of the present tests.
    fn pair(
        &mut self,
        old: &BTreeMap<PathBuf, Standing>,
        moves: &BTreeMap<PathBuf, PathBuf>,
        scope: Scope,
    ) {
        let names = self.revision.changed().filter_map(|path| path.file_name());
        let names = HashSet::from_iter(names.map(OsStr::as_encoded_bytes));
        let found = scope.tests.par_iter().map(|test| {
            let path = real(&test.path);
            let old_path = moves
                .get(&path)
                .cloned()
                .or_else(|| self.revision.has(&path).then_some(path));
            let standing = old_path.as_ref().and_then(|path| old.get(path));
            let old_config = standing
                .and_then(|standing| standing.config.clone())
                .unwrap_or(test.config.clone());
            let is_affected = !Arc::ptr_eq(&old_config, &test.config) || mentions_any(test, &names);
            (
                old_path,
                standing.is_some_and(|standing| !standing.is_test),
                old_config,
                is_affected,
            )
        });
        let found: Vec<_> = found.collect();
        for (test, (old_path, was_no_test, old_config, is_affected)) in
            scope.tests.iter().zip(found)
        {
            // With no config, any file is listed as a test.
            if (old_path.is_none() || was_no_test)
                && (scope.suites.is_some() || test.has_run_lines())
            {
                self.added.push(test.path.clone());
            }
            if let Some(old_path) = old_path {
                let configs = scope.suites.map(|_| [old_config, test.config.clone()]);
                self.add(test.path.clone(), old_path, configs, is_affected);
            }
        }
    }

    fn add(
        &mut self,
        path: PathBuf,
        old_path: PathBuf,
        configs: Option<[Arc<Config>; 2]>,
        is_affected: bool,
    ) {
        let is_changed = self.revision.is_changed(&old_path);
        let text = is_changed.then(|| self.revision.text(&old_path)).flatten();
        let had_run_lines = text.as_ref().is_none_or(|text| text.contains_str("RUN:"));
        let text = text.filter(|text| fs::read(&path).ok().as_ref() != Some(text));
        self.before
            .insert(path.clone(), text.map_or(Before::Same, Before::Different));
        if (is_changed || is_affected) && (configs.is_some() || had_run_lines) {
            let pair = Pair {
                old_path,
                configs,
                comparison: OnceLock::new(),
            };
            self.pairs.insert(path, pair);
        }
    }
}

/// Whether a test's commands may name one of these files, as to take checks from it.
fn mentions_any(test: &lint::File, names: &HashSet<&[u8]>) -> bool {
    let has_name = |text: &[u8]| {
        text.split(|byte| b" \t/=@'\"<|;".contains(byte))
            .any(|word| names.contains(word))
    };
    let in_script = || {
        let script = fs::read(&test.path)
            .ok()
            .and_then(|text| Script::parse(&text).ok());
        script.is_some_and(|script| {
            script
                .directives
                .iter()
                .any(|it| has_name(it.text.as_bytes()))
        })
    };
    let (config, mut tools) = (&test.config, test.config.tools.values());
    !names.is_empty()
        && (config
            .substitutions
            .iter()
            .any(|rule| has_name(rule.replacement.as_bytes()))
            || tools.any(|tool| has_name(tool.as_os_str().as_encoded_bytes()))
            || in_script())
}
