//! Errors that end a run, and diagnostics that don't.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

/// Something that keeps tests from being found, run or reported.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("{}:{line}: {cause}", path.display())]
    Toml {
        path: PathBuf,
        line: usize,
        cause: String,
    },
    /// A Python config raised an exception or called `lit_config.fatal`.
    #[error("{0}")]
    Python(String),
    #[error(
        "{} needs Python and its `lit` package, and rlit found none:\n{tried}\
         Install it with `pip install lit`, or name it with --lit PATH",
        config.display()
    )]
    NoLitPackage { config: PathBuf, tried: String },
    /// A Python config in the sources has no build, or more than one.
    #[error("{0}")]
    Build(String),
    #[error("{0} errors, exiting.")]
    ConfigErrors(usize),
    #[error("did not discover any tests for provided path(s)")]
    NoTests,
    #[error("{}: no such test or folder. Use '--allow-empty-runs' to run the others.", .0.display())]
    NoSuchPath(PathBuf),
    #[error(
        "filter did not match any tests (of {0} discovered).  \
         Use '--allow-empty-runs' to suppress this error."
    )]
    NoTestsMatch(usize),
    #[error("cannot start worker threads: {0}; try a lower -j")]
    Threads(String),
}

impl Error {
    /// Whether the error is that a Python config does not load. Its tests can still be read.
    pub fn is_unloaded_config(&self) -> bool {
        matches!(
            self,
            Self::Python(_) | Self::NoLitPackage { .. } | Self::Build(_) | Self::ConfigErrors(_)
        )
    }

    /// For `map_err`: names the file that an operation failed on.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// How much a diagnostic matters, the gravest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    #[default]
    Note,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub level: Level,
    pub message: String,
}

impl Diagnostic {
    pub fn warning(message: impl Into<String>) -> Self {
        Self {
            level: Level::Warning,
            message: message.into(),
        }
    }

    pub fn note(message: impl Into<String>) -> Self {
        Self {
            level: Level::Note,
            message: message.into(),
        }
    }
}

/// `; did you mean ...?` for the known word nearest to a misspelled one, or nothing.
pub(crate) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known
        .into_iter()
        .map(|k| (strsim::jaro_winkler(word, k), k));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, nearest)) if score > 0.7 => format!("; did you mean `{nearest}`?"),
        _ => String::new(),
    }
}
