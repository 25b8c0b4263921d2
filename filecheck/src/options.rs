//! What to check, and how to report it.

use crate::syntax::Kind;

/// The options that decide a verdict. Each field is the command-line option of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Empty means `CHECK`.
    pub check_prefixes: Vec<String>,
    /// Empty means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    pub implicit_check_not: Vec<Vec<u8>>,
    /// The text after each `-D`: `NAME=VALUE` or `#NAME=EXPRESSION`.
    pub defines: Vec<Vec<u8>>,
    pub allow_deprecated_dag_overlap: bool,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub enable_var_scope: bool,
    pub ignore_case: bool,
    pub match_full_lines: bool,
    pub strict_whitespace: bool,
}

impl Options {
    /// The check prefixes, or the default one.
    pub fn prefixes(&self) -> Vec<String> {
        match &self.check_prefixes[..] {
            [] => vec!["CHECK".into()],
            prefixes => prefixes.to_vec(),
        }
    }

    /// Whether a pattern of this kind must match a whole line.
    pub(crate) fn covers_line(&self, kind: Kind) -> bool {
        self.match_full_lines && kind != Kind::Not
    }
}

/// Which searches are reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    Failures,
    Matches,
    Everything,
}

/// The options that only change what the program prints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ReportOptions {
    pub verbose: bool,
    pub very_verbose: bool,
    pub color: Option<bool>,
    pub dump: Option<Dump>,
    pub dump_filter: Option<DumpFilter>,
    pub dump_context: Option<u32>,
    pub dump_label_width: u32,
}

impl ReportOptions {
    pub fn verbosity(&self) -> Verbosity {
        match (self.very_verbose, self.verbose) {
            (true, _) => Verbosity::Everything,
            (false, true) => Verbosity::Matches,
            (false, false) => Verbosity::Failures,
        }
    }
}

/// When to print the annotated input. Of several, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dump {
    Never,
    Fail,
    Always,
    Help,
}

/// Which lines the annotated input shows. Of several, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DumpFilter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}
