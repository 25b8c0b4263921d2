//! Why a test was left as it was.

use std::fmt;

/// A reason that a user can act on. The caller knows the file and names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line of the test, from 1.
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self {
            line: None,
            message,
        }
    }

    pub(crate) fn at(line: usize, message: impl fmt::Display) -> Self {
        let line = Some(line);
        Self {
            line,
            ..Self::new(message)
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<rlit_lit::script::Error> for Error {
    fn from(error: rlit_lit::script::Error) -> Self {
        Self::at(error.line, error.message)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}
