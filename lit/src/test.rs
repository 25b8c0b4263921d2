//! One test, and the paths that belong to it.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::config::{Config, Group, Suite};
use crate::python::ListedTest;

/// The folder, beside a test's place in the exec tree, that holds its scratch files.
pub const OUTPUT_DIR: &str = "Output";

/// Whether a file or folder of this name may be a test or hold one, where no config says. By lit's
/// conventions, hidden files, scratch files and tests' inputs are not tests.
pub fn may_hold_tests(name: &OsStr) -> bool {
    !(name.as_encoded_bytes().starts_with(b".") || name == "Inputs" || name == OUTPUT_DIR)
}

/// A test that discovery found. It is small, since a run holds all of them at once.
#[derive(Clone, Debug)]
pub struct Test {
    pub suite: Arc<Suite>,
    /// The settings of the test's directory.
    pub config: Arc<Config>,
    /// Relative to the suite's roots.
    pub path_in_suite: PathBuf,
    pub marks: Marks,
    /// Set if a Python format made this test, which then need not be a file.
    pub(crate) listed: Option<Box<ListedTest>>,
}

/// Overrides from the command line for a test's `XFAIL:` and `UNSUPPORTED:` lines.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Marks {
    /// Expected to fail, as with `XFAIL: *`.
    pub xfail: bool,
    /// Not expected to fail, whatever else says so.
    pub xfail_not: bool,
    /// Excluded if it is expected to fail.
    pub exclude_xfail: bool,
    /// Unsupported, as with `UNSUPPORTED: true`.
    pub unsupported: bool,
    /// Neither `unsupported` nor the test's `UNSUPPORTED:` lines count.
    pub unsupported_not: bool,
}

impl Test {
    pub fn new(suite: Arc<Suite>, config: Arc<Config>, path_in_suite: PathBuf) -> Self {
        Self {
            suite,
            config,
            path_in_suite,
            marks: Marks::default(),
            listed: None,
        }
    }

    /// A file in no suite, at an absolute path. Its commands run in its own folder.
    pub fn standalone(path: &Path, config: Config) -> Self {
        let folder = path.parent().unwrap_or(path);
        let config = Arc::new(config);
        let suite = Suite {
            name: folder.display().to_string(),
            source_root: folder.to_owned(),
            exec_root: folder.to_owned(),
            config_file: PathBuf::new(),
            config: config.clone(),
        };
        let name = path.file_name().unwrap_or_default();
        Self::new(Arc::new(suite), config, name.into())
    }

    /// Whether this is a file of RUN lines that rlit runs itself, and not through Python.
    pub fn is_native(&self) -> bool {
        self.listed.is_none() && self.config.is_native()
    }

    /// Whether this stands for several GoogleTest cases, which replace it once it has run.
    pub(crate) fn is_shard(&self) -> bool {
        self.listed.as_ref().is_some_and(|listed| listed.is_shard)
    }

    pub(crate) fn parallelism_group(&self) -> Option<&Group> {
        match &self.listed {
            Some(listed) => listed.group.as_ref(),
            None => self.config.parallelism_group.as_ref(),
        }
    }

    /// The name in reports, such as `LLVM :: CodeGen/AMDGPU/mul.ll`.
    pub fn name(&self) -> String {
        format!("{} :: {}", self.suite.name, self.path_in_suite.display())
    }

    pub(crate) fn is_in_suite_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.suite, &other.suite)
    }

    /// Orders tests by suite and then by path. Suites of one name stay apart.
    pub(crate) fn cmp_by_suite(&self, other: &Self) -> Ordering {
        let [a, b] =
            [self, other].map(|t| (&t.suite.name, Arc::as_ptr(&t.suite), &t.path_in_suite));
        a.cmp(&b)
    }

    /// The test's file: `%s`.
    pub fn source_path(&self) -> PathBuf {
        match &self.listed {
            Some(listed) => listed.file.clone(),
            None => self.suite.source_root.join(&self.path_in_suite),
        }
    }

    /// The folder in which the test's commands start. It may not exist yet.
    pub fn exec_dir(&self) -> PathBuf {
        let mut path = self.suite.exec_root.join(&self.path_in_suite);
        path.pop();
        path
    }

    /// The folder of the test's scratch files. It may not exist yet.
    pub fn output_dir(&self) -> PathBuf {
        // A TOML suite's default exec root holds nothing else, and needs no second such folder.
        match self.config.python.is_none() && self.suite.exec_root.ends_with(OUTPUT_DIR) {
            true => self.exec_dir(),
            false => self.exec_dir().join(OUTPUT_DIR),
        }
    }

    /// The stem of the test's scratch files: `%t` is this with `.tmp` added.
    pub fn temp_base(&self) -> PathBuf {
        let name = self.path_in_suite.file_name().map(Path::new);
        self.output_dir().join(name.unwrap_or(&self.path_in_suite))
    }
}
