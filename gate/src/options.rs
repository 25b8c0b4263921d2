//! What a run of `rlit` is asked to do: the runner's options, and the modes built on top of it.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Options {
    pub run: rlit_lit::options::Options,
    pub modes: Modes,
}

/// Each field stands for the command-line option of that name.
#[derive(Clone, Debug, Default)]
pub struct Modes {
    pub prefixes: Vec<String>,
    pub functions: Vec<String>,
    pub diff: bool,
    pub watch: bool,
    pub lint: bool,
    pub exact: bool,
    pub emulate: bool,
    pub gate: bool,
    pub review: bool,
    pub base: Option<String>,
    pub report_dir: Option<PathBuf>,
    pub no_digest: bool,
    /// The test paths as they were typed, with `@FILE` for those that a file lists.
    pub typed_paths: Vec<PathBuf>,
}

impl Options {
    pub fn shows_digest(&self) -> bool {
        !self.modes.no_digest && !self.run.verbosity.quiet
    }

    /// Whether anything will show what went wrong in a failed test.
    pub fn inspects(&self) -> bool {
        self.shows_digest() || self.needs_all_output() || self.modes.report_dir.is_some()
    }

    /// Whether generated tests are compared with the compiler's output even if they pass.
    pub fn is_exact(&self) -> bool {
        self.modes.exact || self.modes.gate
    }

    /// Whether a test that passes is looked at too.
    pub fn inspects_passes(&self) -> bool {
        self.is_exact() || self.modes.emulate
    }

    /// Whether every RUN line of a generated test must run, and its output be kept.
    pub fn needs_all_output(&self) -> bool {
        self.inspects_passes() || self.updates()
    }

    /// Whether an update may leave a test failing, because it writes only a part or nothing.
    pub fn updates_in_part(&self) -> bool {
        self.modes.diff || !self.modes.functions.is_empty()
    }

    pub fn updates(&self) -> bool {
        self.run.execution.update_tests
    }
}
