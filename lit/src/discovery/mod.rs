//! From paths to tests: find each path's suite, load its configs, and search its folders.

mod build;
mod loader;
mod resolve;
mod search;
mod site;

use std::path::{Path, PathBuf};

use crate::config::toml;
use crate::error::{Diagnostic, Error};
use crate::options::Options;
use crate::{Host, test::Test};
use loader::Loader;
pub use loader::config_suffixes;
use search::Search;

pub struct Discovery {
    pub tests: Vec<Test>,
    pub roots: Vec<Root>,
    pub diagnostics: Vec<Diagnostic>,
    /// How many warnings Python configs gave. They print their own.
    pub python_warnings: usize,
}

/// A file or folder that was searched: one that the command line names, or a suite nested in it.
#[derive(Clone, Debug)]
pub struct Root {
    pub path_in_suite: PathBuf,
    pub source_root: PathBuf,
    /// The folder of the suite's root config, which may be in a build tree.
    pub config_folder: PathBuf,
    /// Whether its suite finds tests by file suffix. A suite of unit tests doesn't.
    pub has_files: bool,
}

impl Root {
    pub fn source(&self) -> PathBuf {
        self.source_root.join(&self.path_in_suite)
    }
}

/// Finds the tests under `options.paths`.
pub fn discover(options: &Options, host: &Host) -> Result<Discovery, Error> {
    let mut search = Search::new(Loader::new(options, host));
    let mut missing = None;
    for input in &options.paths {
        if !search.add_input(input)? {
            missing.get_or_insert(input);
        }
    }
    // Otherwise the tests that were found would pass on behalf of a misspelled one.
    if let Some(path) = missing
        && !search.found.is_empty()
        && !options.selection.allow_empty_runs
    {
        return Err(Error::NoSuchPath(path.clone()));
    }
    resolve::check_params(&search.loader)?;
    Ok(Discovery {
        roots: search.roots,
        ..resolve::resolve(search.loader, search.found)?
    })
}

/// Makes each of `files` a test of its enclosing suite, and says whether a search of that suite
/// would find it. The files need not exist. A file in no suite gives `None`.
pub fn classify(
    files: &[PathBuf],
    options: &Options,
    host: &Host,
) -> Result<Vec<Option<(Test, bool)>>, Error> {
    let mut search = Search::new(Loader::new(options, host));
    let verdicts = files.iter().map(|file| search.add_any_file(file));
    let verdicts: Vec<Option<bool>> = verdicts.collect::<Result<_, _>>()?;
    let mut tests = resolve::resolve(search.loader, search.found)?
        .tests
        .into_iter();
    let test =
        |is_found: Option<bool>| is_found.and_then(|is_found| Some((tests.next()?, is_found)));
    Ok(verdicts.into_iter().map(test).collect())
}

/// Makes each of `files` a test of its enclosing suite, whatever that suite's suffixes and excludes
/// say. Gives `None` for a file in no suite, and an error if its suite's config does not load.
pub fn enclosing(
    files: &[PathBuf],
    options: &Options,
    host: &Host,
) -> Vec<Result<Option<Test>, Error>> {
    let mut search = Search::new(Loader::new(options, host));
    let locate = |file: &PathBuf| Ok(search.add_any_file(file)?.is_some());
    let located: Vec<Result<bool, Error>> = files.iter().map(locate).collect();
    let mut tests =
        resolve::resolve(search.loader, search.found).map(|found| found.tests.into_iter());
    let test = |in_suite: Result<bool, Error>| match in_suite? {
        true => Ok(tests.as_mut().map_err(|error| error.clone())?.next()),
        false => Ok(None),
    };
    located.into_iter().map(test).collect()
}

/// Makes a test of a file that is in no suite, as if an empty `lit.toml` were beside it.
pub fn standalone(file: &Path, options: &Options, host: &Host) -> Test {
    let mut config = toml::defaults(options, host);
    resolve::apply_options(&mut config, options);
    Test::standalone(&host.absolute(file), config)
}
