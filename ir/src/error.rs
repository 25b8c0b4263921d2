//! The error type of the reader and of refllc: a message and the place in the input that caused it.

/// A place in the input. Lines and columns count from 1, and columns count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u32,
}

impl Location {
    /// Stands for the whole input, in errors that no single line causes.
    pub const START: Location = Location { line: 1, column: 1 };
}

/// Why the input was refused. Displays as `line:col: error: message`, to follow `file:`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: error: {message}", location.line, location.column)]
pub struct Error {
    pub location: Location,
    pub message: String,
    /// The kind of construct that is not supported, such as "inline assembly", for summaries.
    pub construct: Option<&'static str>,
}

impl Error {
    pub fn new(location: Location, message: impl Into<String>) -> Error {
        Error {
            location,
            message: message.into(),
            construct: None,
        }
    }

    #[must_use]
    pub fn about(mut self, construct: &'static str) -> Error {
        self.construct = Some(construct);
        self
    }
}

pub type Result<T> = std::result::Result<T, Error>;
