//! Compares the tests with those of an earlier git revision.
//!
//! [`Base::read`] works out what became of each test that the revision had (`pairing`): `revision`
//! gives the files, `suites` says which were tests, and `renames` follows those that moved.
//! [`Base::compare`] then holds the inventories of a test's two versions against each other, best
//! once it has run, and [`Base::finish`] turns the results into findings and notes (`coverage`).

mod coverage;
mod git;
mod pairing;
mod renames;
mod revision;
mod suites;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rlit_lit::config::Config;
use rlit_lit::script::SubstitutionCache;
use rlit_update_checks::Output;
use rlit_update_checks::inventory::{Comparison, Context, Inventory};

pub use coverage::{Coverage, CoverageKind, CoverageNote};
pub use git::Error;
pub use suites::Suites;

use crate::lint::{self, Allowances, INEXACT, line_spans, with_line_feeds};
use crate::paths::real;
use revision::Revision;

/// A test's file at the base.
pub enum Before {
    Same,
    Different(Vec<u8>),
}

/// What to compare.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The files and folders that the user named.
    pub paths: &'a [PathBuf],
    /// The tests under them.
    pub tests: &'a [lint::File],
    /// Tests that are there too, and that a filter or a shard leaves to another run.
    pub unselected: &'a [lint::File],
    /// Without them, only the texts of the tests are compared.
    pub suites: Option<Suites<'a>>,
}

pub struct Base {
    revision: Revision,
    /// The tests that the revision had too, by their present paths.
    before: HashMap<PathBuf, Before>,
    /// Those of them that may check something else now.
    pairs: BTreeMap<PathBuf, Pair>,
    added: Vec<PathBuf>,
    deleted: Vec<PathBuf>,
    /// The old and present paths of files that are still there, but are no tests any more.
    unfound: Vec<(PathBuf, PathBuf)>,
    /// The config files that have changed, with their old texts.
    configs: BTreeMap<PathBuf, Option<String>>,
    /// Why the old configs don't load.
    config_error: Option<String>,
    /// Changed configs and absent submodules, whose effect is not known.
    unread: Vec<PathBuf>,
    substitutions: SubstitutionCache,
}

/// The two versions of a test.
struct Pair {
    old_path: PathBuf,
    /// The old settings and the present ones.
    configs: Option<[Arc<Config>; 2]>,
    comparison: OnceLock<Comparison>,
}

impl Base {
    /// `None` for a test that is new.
    pub fn of(&self, test: &Path) -> Option<&Before> {
        self.before.get(test)
    }

    /// Whether a test of the revision may check something else now.
    pub fn has_changed(&self, test: &Path) -> bool {
        self.pairs.contains_key(test)
    }

    /// Compares the versions of a test that has run, given what its RUN lines printed.
    pub fn compare(&self, test: &Path, outputs: &[Output]) {
        if let Some(pair) = self.pairs.get(test) {
            self.comparison(test, pair, outputs);
        }
    }

    fn comparison<'p>(&self, path: &Path, pair: &'p Pair, outputs: &[Output]) -> &'p Comparison {
        pair.comparison.get_or_init(|| {
            let new = fs::read(path).unwrap_or_default();
            let old = match &self.before[path] {
                Before::Different(old) => old,
                Before::Same => &new,
            };
            let (old, new) = (with_line_feeds(old), with_line_feeds(&new));
            // Both versions are read as if at the present path.
            let read_old = |file: &Path| {
                let beside = file
                    .strip_prefix(path.with_file_name(""))
                    .map(|name| pair.old_path.with_file_name(name));
                self.revision
                    .text(&real(&beside.unwrap_or(file.to_owned())))
            };
            let read_new = |file: &Path| {
                self.revision
                    .knows(&real(file))
                    .then(|| fs::read(file).ok())?
            };
            let [old_config, config] = pair
                .configs
                .as_ref()
                .map_or([None; 2], |configs| configs.each_ref().map(Some));
            let old = self.inventory(path, &old, old_config, &read_old);
            old.compare(&self.inventory(path, &new, config, &read_new), outputs)
        })
    }

    fn inventory<'t>(
        &self,
        path: &Path,
        text: &'t [u8],
        config: Option<&Arc<Config>>,
        read: &dyn Fn(&Path) -> Option<Vec<u8>>,
    ) -> Inventory<'t> {
        let substitutions = config.map(|config| self.substitutions.get(config));
        let (allowances, lines) = (Allowances::new(text), Vec::from_iter(line_spans(text)));
        let is_loose = |line: usize| {
            lines
                .get(line.wrapping_sub(1))
                .is_some_and(|line| allowances.allow(INEXACT, line.start))
        };
        let context = Context {
            config: config.map(|config| &**config).zip(substitutions.as_deref()),
            read,
            is_loose: &is_loose,
        };
        Inventory::new(path, text, &context)
    }
}
