//! Keeps tests' logs until the report files are written.
//!
//! In memory they would outweigh everything else, so they go to a temporary file.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::{Error, Host};

/// The stored logs of a run. The default value stores nothing, for a run that writes no report.
#[derive(Default)]
pub struct Logs {
    file: Option<File>,
    len: u64,
}

/// The position of one log in the temporary file.
#[derive(Clone, Copy, Debug)]
pub struct LogSpan {
    offset: u64,
    len: usize,
}

impl Logs {
    pub fn create(host: &Host) -> Result<Self, Error> {
        let folder = host.temp_folder();
        let file = tempfile::tempfile_in(&folder).map_err(Error::at(&folder))?;
        Ok(Self {
            file: Some(file),
            len: 0,
        })
    }

    /// Stores a log. Returns `None` if that fails, which does not stop the run.
    pub fn keep(&mut self, log: &str) -> Option<LogSpan> {
        let (offset, len) = (self.len, log.len());
        self.file
            .as_ref()?
            .write_all_at(log.as_bytes(), offset)
            .ok()?;
        self.len += len as u64;
        Some(LogSpan { offset, len })
    }

    pub fn read(&self, span: Option<LogSpan>) -> String {
        let text = self.file.as_ref().zip(span).and_then(|(file, span)| {
            let mut bytes = vec![0; span.len];
            file.read_exact_at(&mut bytes, span.offset).ok()?;
            String::from_utf8(bytes).ok()
        });
        text.unwrap_or_else(|| "(rlit could not keep this log in the temporary folder)".into())
    }
}
