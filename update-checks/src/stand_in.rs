//! A copy of a test for its tools to read, where the file itself will not do.

use std::io::{self, Write};

use rlit_lit::guard::Unfinished;
use rlit_lit::test::Test;
use tempfile::NamedTempFile;

/// A hidden file beside a test, so that `%S` means the same. The file is deleted when this is
/// dropped, or when the process dies.
pub struct StandIn {
    /// The test, with this file for its source.
    pub test: Test,
    _file: NamedTempFile,
    _guarded: Unfinished,
}

impl StandIn {
    pub fn new(test: &Test, text: &[u8]) -> io::Result<Self> {
        let source = test.source_path();
        let mut file = tempfile::Builder::new()
            .prefix(".update-checks-")
            .suffix(source.file_name().unwrap_or_default())
            .tempfile_in(source.parent().unwrap_or(&source))?;
        let _guarded = Unfinished::new(file.path());
        file.write_all(text)?;
        let mut test = test.clone();
        (test.path_in_suite).set_file_name(file.path().file_name().unwrap_or_default());
        Ok(Self {
            test,
            _file: file,
            _guarded,
        })
    }
}
