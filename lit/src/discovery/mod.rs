//! From paths to tests: find each path's suite, load its configs, and search its folders.

mod loader;
mod resolve;
mod search;

use std::path::{Path, PathBuf};

use crate::config::toml;
use crate::error::{Diagnostic, Error};
use crate::options::Options;
use crate::{Host, test::Test};
use loader::Loader;
use search::{Found, Search};

pub struct Discovery {
    pub tests: Vec<Test>,
    pub diagnostics: Vec<Diagnostic>,
    /// How many warnings Python configs gave. They print their own.
    pub python_warnings: usize,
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
    resolve::resolve(search.loader, search.found)
}

/// Each of `files` as a test of the suite that encloses it, whatever that suite's suffixes and
/// excludes say: `None` for a file in no suite, an error if its suite's config does not load.
pub fn enclosing(
    files: &[PathBuf],
    options: &Options,
    host: &Host,
) -> Vec<Result<Option<Test>, Error>> {
    let mut loader = Loader::new(options, host);
    let mut found = Vec::new();
    let mut locate = |file: &PathBuf| {
        let Some((suite, path)) = loader.enclosing_suite(&host.absolute(file))? else {
            return Ok(false);
        };
        let scope = loader.scope_at(suite, path.parent().unwrap_or(&path))?;
        found.push(Found::file(scope, &path));
        Ok(true)
    };
    let located: Vec<Result<bool, Error>> = files.iter().map(&mut locate).collect();
    let mut tests = resolve::resolve(loader, found).map(|found| found.tests.into_iter());
    let test = |in_suite: Result<bool, Error>| match in_suite? {
        true => Ok(tests.as_mut().map_err(|error| error.clone())?.next()),
        false => Ok(None),
    };
    located.into_iter().map(test).collect()
}

/// A file in no suite as a test, with the settings of an empty `lit.toml` beside it.
pub fn standalone(file: &Path, options: &Options, host: &Host) -> Test {
    let mut config = toml::defaults(options, host);
    resolve::apply_options(&mut config, options);
    Test::standalone(&host.absolute(file), config)
}
