//! Which files are tests, and with which settings, now and at the base.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rlit_lit::config::Config;
use rlit_lit::discovery::{self, Root};
use rlit_lit::options::Options;
use rlit_lit::script::{Keyword, Script};
use rlit_lit::{Error, Host};

use super::revision::Revision;
use crate::paths::resolved;
use rlit_lit::test::may_hold_tests;

/// The suites that a run has loaded.
#[derive(Clone, Copy)]
pub struct Suites<'a> {
    pub roots: &'a [Root],
    pub options: &'a Options,
}

/// What a file is to the suite around it.
#[derive(Clone, Default)]
pub struct Standing {
    pub is_test: bool,
    pub config: Option<Arc<Config>>,
}

impl Suites<'_> {
    /// Classifies each of `files` under the configs that `host` reads.
    pub fn classify(&self, files: &[&PathBuf], host: &Host) -> Result<Vec<Standing>, Error> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let folders = self
            .roots
            .iter()
            .map(|root| (resolved(&root.source_root), &root.config_folder));
        let folders = BTreeMap::from_iter(folders);
        // A suite is loaded by way of its root config, which may be in a build tree.
        let way_to = |file: &&PathBuf| {
            let mut suites = file
                .ancestors()
                .filter_map(|root| Some((folders.get(root)?, root)));
            let way =
                suites.find_map(|(folder, root)| Some(folder.join(file.strip_prefix(root).ok()?)));
            way.unwrap_or_else(|| file.to_path_buf())
        };
        let tests = discovery::classify(
            &Vec::from_iter(files.iter().map(way_to)),
            self.options,
            host,
        )?;
        let standing = |found: Option<(rlit_lit::test::Test, bool)>| Standing {
            is_test: found.as_ref().is_some_and(|(_, is_test)| *is_test),
            config: found.map(|(test, _)| test.config),
        };
        Ok(tests.into_iter().map(standing).collect())
    }

    pub fn sources(&self) -> impl Iterator<Item = PathBuf> {
        self.roots.iter().map(|root| resolved(&root.source()))
    }
}

/// Whether a file is a test by its place and its text, for when no config can say.
pub fn looks_like_test(path: &Path, roots: &[PathBuf], text: &[u8]) -> bool {
    let below_root = roots.iter().find_map(|root| path.strip_prefix(root).ok());
    let mut names = below_root
        .map_or(path.file_name().unwrap_or_default().as_ref(), |path| path)
        .iter();
    let has_run_lines =
        || Script::parse(text).map_or(true, |script| script.all(Keyword::Run).next().is_some());
    names.all(may_hold_tests) && text.contains_str("RUN:") && has_run_lines()
}

/// Whether a file's name is that of a config, such as `lit.local.cfg` or `lit.common.cfg.py`.
fn is_config(path: &Path, prefix: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_own = name
        .strip_prefix(prefix)
        .is_some_and(|rest| rest.starts_with('.'));
    is_own
        && [".toml", ".cfg", ".cfg.py"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// The config files that differ from the revision's, and the modules that they may import, each
/// with its text there.
pub fn changed_configs(
    revision: &Revision,
    prefix: &str,
    may_be_module: impl Fn(&Path) -> bool,
) -> BTreeMap<PathBuf, Option<String>> {
    // A site config that git doesn't have is a product of the build, and no part of the change.
    let is_site = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().contains_str(".site."))
    };
    let added = revision
        .added
        .iter()
        .filter(|path| is_config(path, prefix) && !is_site(path));
    let is_module =
        |path: &Path| path.extension().is_some_and(|end| end == "py") && may_be_module(path);
    let changed = revision
        .changed()
        .filter(|path| is_config(path, prefix) || is_module(path));
    let old_text = |path: &PathBuf| Some(revision.text(path)?.to_str_lossy().into_owned());
    changed
        .chain(added)
        .map(|path| (path.clone(), old_text(path)))
        .collect()
}
