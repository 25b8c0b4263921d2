//! Loads a Python config in the sources through the site config of its build, where it needs one.

use std::path::{Path, PathBuf};

use super::build::{self, Build};
use super::loader::{LoadedSuite, Loader, SuiteId};
use crate::error::{Diagnostic, Error};

/// What Python says when a config reads something that only a site config sets.
const MISSING_SETTING: [&str; 2] = [
    "AttributeError: 'TestingConfig' object has no attribute",
    "AttributeError: 'NoneType' object has no attribute",
];

impl Loader<'_> {
    /// Loads the Python suite whose root config is `config`.
    pub(super) fn load_through_build(
        &mut self,
        id: SuiteId,
        config: PathBuf,
    ) -> Result<LoadedSuite, Error> {
        if build::is_site_config(&config) {
            return self.load_python_suite(id, config);
        }
        let has_template = build::has_template(&config);
        let build = match self.chosen_build(&config) {
            None if has_template => self.only_build(&config)?,
            chosen => chosen,
        };
        if let Some(build) = build {
            return self.load_build(id, build);
        }
        let error = match self.load_python_suite(id, config.clone()) {
            Err(error) if error.is_unloaded_config() => error,
            loaded => return loaded,
        };
        if let Some(build) = self.only_build(&config)? {
            // The build may have its own lit package, which takes a new helper.
            if self.scopes.iter().all(|scope| scope.python.is_none()) {
                self.helper = None;
            }
            return self.load_build(id, build);
        }
        let cause = error.to_string();
        if !has_template && !MISSING_SETTING.iter().any(|text| cause.contains(text)) {
            return Err(error);
        }
        let remedy = match &self.options.build {
            Some(folder) => format!("{} is not a build of it", folder.display()),
            None => "no build is in or beside its checkout; name one with --build FOLDER".into(),
        };
        Err(Error::Build(format!(
            "{} needs the site config that a build generates, and {remedy}.\n\
             Without one: {cause}",
            self.host.relative(&config).display()
        )))
    }

    /// The build of `config` that the user named.
    fn chosen_build(&self, config: &Path) -> Option<Build> {
        match (&self.options.build, &self.options.lit) {
            (Some(folder), _) => build::in_folder(&self.host.absolute(folder), config),
            (None, lit) => build::of_launcher(&self.host.absolute(lit.as_ref()?), config),
        }
    }

    /// Searches for the build of `config`, unless the user named one. Finding several is an error.
    fn only_build(&self, config: &Path) -> Result<Option<Build>, Error> {
        if self.options.build.is_some() {
            return Ok(None);
        }
        let mut builds = build::find(config, self.host);
        if builds.len() <= 1 {
            return Ok(builds.pop());
        }
        let show = |path: &Path| self.host.relative(path).display().to_string();
        let list = builds
            .iter()
            .map(|build| format!("\n  {}", show(&build.folder)));
        Err(Error::Build(format!(
            "{} has several builds; choose one with --build FOLDER or RLIT_BUILD:{}",
            show(config),
            String::from_iter(list)
        )))
    }

    fn load_build(&mut self, id: SuiteId, build: Build) -> Result<LoadedSuite, Error> {
        let folder = self.host.relative(&build.folder).join(".");
        let note = format!(
            "using the build in {}",
            folder.components().as_path().display()
        );
        if self.diagnostics.iter().all(|said| said.message != note) {
            self.diagnostics.push(Diagnostic::note(note));
        }
        self.load_python_suite(id, build.site_config)
    }
}
