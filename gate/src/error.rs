//! What keeps the gate from reading its tests or its base.

use std::io;
use std::path::{Path, PathBuf};

use crate::base;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Base(#[from] base::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

impl Error {
    /// For `map_err`: names the file that an operation failed on.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File {
            path: path.into(),
            cause,
        }
    }
}
