//! Ends a search: completes each config, applies the command line to it, and makes the tests.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Discovery;
use super::loader::{LoadedSuite, Loader, Scope};
use super::search::Found;
use crate::Host;
use crate::config::environment::temp_variables;
use crate::config::toml::time_limit;
use crate::config::{Config, Environment, Suite};
use crate::error::{Diagnostic, Error, suggestion};
use crate::guard::TempFolder;
use crate::options::Options;
use crate::python::{Loaded, Request};
use crate::test::Test;

/// Parameters that lit or CMake defines, which any suite may be given.
const STANDARD_PARAMS: [&str; 4] = [
    "build_config",
    "build_mode",
    "output_limit",
    "use_normalized_slashes",
];

pub fn resolve(mut loader: Loader<'_>, found: Vec<Found>) -> Result<Discovery, Error> {
    let (options, host) = (loader.options, loader.host);
    let python = finish_python(&mut loader)?;
    let mut finisher = Finisher::new(options, host)?;
    let complete = |scope: Scope| {
        let config = match (&python, &loader.helper, scope.python) {
            (Some(python), Some(helper), Some(id)) => python.complete(scope.config, helper, id),
            _ => scope.config,
        };
        (scope.suite, Arc::new(finisher.finish(config)))
    };
    let scopes: Vec<_> = loader.scopes.into_iter().map(complete).collect();
    let exec_root = (options.execution.exec_root.as_deref()).map(|path| host.absolute(path));
    let suites = loader.suites.into_iter().map(|suite| Suite {
        exec_root: relocated(&suite, exec_root.as_deref()),
        config: scopes[suite.scope.0].1.clone(),
        name: suite.name,
        source_root: suite.source_root,
        config_file: suite.config_file,
    });
    let suites: Vec<_> = suites.map(Arc::new).collect();
    let tests = found.into_iter().map(|found| {
        let (suite, config) = &scopes[found.scope.0];
        let listed = python.as_ref().zip(found.listed);
        Test {
            listed: listed.map(|(python, test)| Box::new(python.listed_test(*test))),
            ..Test::new(suites[suite.0].clone(), config.clone(), found.path)
        }
    });
    Ok(Discovery {
        tests: tests.collect(),
        roots: Vec::new(),
        diagnostics: loader.diagnostics,
        python_warnings: python.map_or(0, |python| python.warnings),
    })
}

fn finish_python(loader: &mut Loader<'_>) -> Result<Option<Loaded>, Error> {
    if loader.helper.is_none() {
        return Ok(None);
    }
    let loaded: Loaded = loader.ask(&Request::Finish {})?;
    if loaded.errors > 0 {
        return Err(Error::ConfigErrors(loaded.errors));
    }
    if let Some(seconds) = loader
        .options
        .execution
        .timeout
        .filter(|_| loaded.timeout_overridden)
    {
        let message =
            format!("--timeout overrides the suite's. Forcing timeout to be {seconds} seconds");
        loader.diagnostics.push(Diagnostic::note(message));
    }
    Ok(Some(loaded))
}

/// Refuses a `-D` that nothing reads. A typo in `-Dllc=...` would otherwise test the wrong
/// compiler.
pub fn check_params(loader: &Loader<'_>) -> Result<(), Error> {
    if loader.helper.is_some() || loader.suites.is_empty() {
        return Ok(());
    }
    let tools = loader.scopes.iter().flat_map(|s| s.config.tools.keys());
    let known: BTreeSet<&str> = tools.map(String::as_str).chain(STANDARD_PARAMS).collect();
    let mut names = loader.options.params.iter().map(|(name, _)| name.as_str());
    names
        .find(|name| !known.contains(name))
        .map_or(Ok(()), |name| {
            let hint = suggestion(name, known);
            let message = format!("-D{name}: no config names a tool `{name}` in its [tools]{hint}");
            Err(Error::Usage(message))
        })
}

/// The suite's exec root. Under `--exec-root`, that is its usual path, repeated below the given
/// folder.
fn relocated(suite: &LoadedSuite, exec_root: Option<&Path>) -> PathBuf {
    let own = &suite.exec_root;
    match exec_root {
        Some(root) if !own.starts_with(root) => root.join(own.strip_prefix("/").unwrap_or(own)),
        _ => own.clone(),
    }
}

/// Applies the command-line options that override a config.
pub fn apply_options(config: &mut Config, options: &Options) {
    let execution = &options.execution;
    config.timeout = execution.timeout.map_or(config.timeout, time_limit);
    config.per_test_coverage |= execution.per_test_coverage;
    config.external_filecheck |= execution.external_filecheck;
    config.side_by_side.enabled &= !execution.no_side_by_side;
}

/// Applies the run's options and temporary folder to each config.
struct Finisher<'a> {
    options: &'a Options,
    temp_dir: Option<Arc<TempFolder>>,
    /// Each environment with the temporary folder added. Equal ones end up shared.
    environments: HashMap<Arc<Environment>, Arc<Environment>>,
}

impl<'a> Finisher<'a> {
    fn new(options: &'a Options, host: &Host) -> Result<Self, Error> {
        let parent = host.temp_folder();
        let create = || TempFolder::new("lit-tmp-", &parent).map(Arc::new);
        let preserved = host
            .environment
            .contains_key(OsStr::new("LIT_PRESERVES_TMP"));
        Ok(Self {
            options,
            temp_dir: (!preserved)
                .then(create)
                .transpose()
                .map_err(Error::at(&parent))?,
            environments: HashMap::new(),
        })
    }

    fn finish(&mut self, mut config: Config) -> Config {
        apply_options(&mut config, self.options);
        // A group limits the use of a resource, which concurrent lines would multiply.
        config.side_by_side.enabled &= config.parallelism_group.is_none();
        if let Some(temp_dir) = &self.temp_dir {
            let entry = self.environments.entry(config.environment);
            let shared = entry.or_insert_with_key(|original| {
                let mut environment = Environment::clone(original);
                environment
                    .extend(temp_variables(temp_dir.path()).map(|(k, v)| (k.into(), v.into())));
                Arc::new(environment)
            });
            config.environment = shared.clone();
            config.temp_dir = Some(temp_dir.clone());
        }
        config
    }
}
