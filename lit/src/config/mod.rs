//! A suite's settings, as read from `lit.toml` or a Python config.
//!
//! Nothing after this stage knows which kind of file a setting came from.

pub(crate) mod environment;
pub(crate) mod toml;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use crate::guard::TempFolder;
use crate::python::PythonConfig;

/// The version of lit whose behaviour and formats rlit has.
pub const LIT_VERSION: [u32; 3] = [23, 1, 8];

/// A tree of tests with one root config.
#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// The absolute folder that holds the tests.
    pub source_root: PathBuf,
    /// The absolute folder under which tests run and write, laid out like the sources.
    pub exec_root: PathBuf,
    /// The root config's file.
    pub config_file: PathBuf,
    /// The root config, before any local one.
    pub config: Arc<Config>,
}

/// The settings of one directory. Directories with no local config share their parent's.
#[derive(Clone, Debug)]
pub struct Config {
    /// A file is a test if its name ends in one of these.
    pub suffixes: Vec<String>,
    /// Names of files and folders that hold no test.
    pub excludes: BTreeSet<String>,
    /// Tests are run only when named, never found by a search.
    pub standalone_tests: bool,
    /// If set, no test here can run, and this is the reason.
    pub unsupported: Option<String>,
    pub features: Arc<BTreeSet<String>>,
    /// If not empty, only tests that require one of these run.
    pub limit_to_features: BTreeSet<String>,
    /// Applied in order, before the built-in ones. Directories that change none share one list.
    pub substitutions: Arc<[Substitution]>,
    /// How many more times substitutions are applied to their own results.
    pub recursive_expansion_limit: Option<u32>,
    /// The whole environment of a test's commands.
    pub environment: Arc<Environment>,
    /// Maps a command name to its program: an absolute path, or a name that is looked up among the
    /// in-process tools and on PATH.
    pub tools: BTreeMap<String, PathBuf>,
    /// A pipeline fails when any of its commands does.
    pub pipefail: bool,
    /// RUN lines go to bash, not to the internal shell.
    pub external_shell: bool,
    /// Commands that run before each test's RUN lines.
    pub preamble: Vec<String>,
    /// How often a failed test runs again, unless it has an `ALLOW_RETRIES:` line.
    pub retries: u32,
    pub timeout: Option<Duration>,
    /// Whether independent RUN lines run at once, and the tools known to write no file.
    pub side_by_side: ToolSet,
    /// Whether tools are forked from a warm process, and the further ones for which that is safe.
    pub warm: ToolSet,
    /// Start the suite's FileCheck, `count` and `split-file`, even if they are LLVM's.
    pub external_filecheck: bool,
    pub parallelism_group: Option<Group>,
    /// Each RUN line gets a profile file of its own.
    pub per_test_coverage: bool,
    /// The release of lit that the suite is written for: that of the package that loaded it.
    pub lit_release: u32,
    /// Where these settings came from, if from Python.
    pub python: Option<PythonConfig>,
    /// The folder that `TMPDIR` names. It is removed with the last config that uses it.
    pub temp_dir: Option<Arc<TempFolder>>,
}

impl Config {
    /// Whether RUN lines alone decide a test's result, and no Python code of the suite's own.
    pub fn is_native(&self) -> bool {
        self.python.as_ref().is_none_or(|python| python.native)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            suffixes: Vec::new(),
            excludes: BTreeSet::new(),
            standalone_tests: false,
            unsupported: None,
            features: Arc::default(),
            limit_to_features: BTreeSet::new(),
            substitutions: Arc::default(),
            recursive_expansion_limit: None,
            environment: Arc::default(),
            tools: BTreeMap::new(),
            pipefail: true,
            external_shell: false,
            preamble: Vec::new(),
            retries: 0,
            timeout: None,
            side_by_side: ToolSet::default(),
            warm: ToolSet::default(),
            external_filecheck: false,
            parallelism_group: None,
            per_test_coverage: false,
            lit_release: LIT_VERSION[0],
            python: None,
            temp_dir: None,
        }
    }
}

pub type Environment = BTreeMap<OsString, OsString>;

/// Text in a RUN line, and what replaces it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Substitution {
    pub pattern: String,
    pub replacement: String,
    pub syntax: Syntax,
}

/// How a [`Substitution`] is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    /// Both sides are plain text, as in `lit.toml`.
    Literal,
    /// The pattern is a Python regular expression; the replacement is plain text.
    Regex,
    /// As `Regex`, and the replacement is a template of `re.sub`, which may refer to groups.
    Template,
}

/// A speed-up that applies to a built-in list of tools, which a suite can extend or turn off.
#[derive(Clone, Debug)]
pub struct ToolSet {
    pub enabled: bool,
    /// File names of programs, beyond the built-in list.
    pub extra: BTreeSet<String>,
}

impl Default for ToolSet {
    fn default() -> Self {
        Self {
            enabled: true,
            extra: BTreeSet::new(),
        }
    }
}

/// Reads the names for [`ToolSet::extra`], and refuses one that no program's file could have.
pub(crate) fn tool_names<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeSet<String>, D::Error> {
    let names = BTreeSet::<String>::deserialize(input)?;
    let is_wrong = |name: &&String| name.is_empty() || name.contains(['/', ' ', ',', '*', '%']);
    match names.iter().find(is_wrong) {
        Some(name) => Err(serde::de::Error::custom(format!(
            "{name:?} is not the file name of one program, such as \"my-opt\""
        ))),
        None => Ok(names),
    }
}

/// A parallelism group: at most `limit` of its tests run at once.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub name: String,
    pub limit: std::num::NonZeroUsize,
}
