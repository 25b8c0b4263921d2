//! One test, and the paths that belong to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::{Config, Suite};

/// The folder, beside a test's place in the exec tree, that holds its scratch files.
pub const OUTPUT_DIR: &str = "Output";

/// A test that discovery found. It is small, since a run holds all of them at once.
#[derive(Clone, Debug)]
pub struct Test {
    pub suite: Arc<Suite>,
    /// The settings of the test's directory.
    pub config: Arc<Config>,
    /// Relative to the suite's roots.
    pub path_in_suite: PathBuf,
    pub marks: Marks,
}

/// What the command line says about a test, over what the test says about itself.
#[derive(Clone, Copy, Debug, Default)]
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
        }
    }

    /// The name in reports, such as `LLVM :: CodeGen/AMDGPU/mul.ll`.
    pub fn name(&self) -> String {
        format!("{} :: {}", self.suite.name, self.path_in_suite.display())
    }

    /// The test's file: `%s`.
    pub fn source_path(&self) -> PathBuf {
        self.suite.source_root.join(&self.path_in_suite)
    }

    /// The folder in which the test's commands start. It may not exist yet.
    pub fn exec_dir(&self) -> PathBuf {
        let mut path = self.suite.exec_root.join(&self.path_in_suite);
        path.pop();
        path
    }

    /// The stem of the test's scratch files: `%t` is this with `.tmp` added.
    pub fn temp_base(&self) -> PathBuf {
        let name = self.path_in_suite.file_name().map(Path::new);
        let output = self.exec_dir().join(OUTPUT_DIR);
        output.join(name.unwrap_or(&self.path_in_suite))
    }
}
