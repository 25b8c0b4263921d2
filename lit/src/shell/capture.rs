//! Where output goes that no process reads: into a bounded log, or into a spool for later.

use std::borrow::Cow;
use std::io::{self, Read, Seek, Write};

use tempfile::SpooledTempFile;

/// A command's output, kept for the log. If it is too long, only its start and end are kept.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    bytes: Vec<u8>,
    /// How many bytes to keep at each end.
    keep: usize,
    /// How many bytes were dropped after the first `keep`.
    cut: u64,
}

impl Capture {
    pub(crate) fn new(keep: usize) -> Self {
        Self {
            keep,
            ..Self::default()
        }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() / 3 > self.keep {
            let middle = self.keep..self.bytes.len() - self.keep;
            self.cut += self.bytes.drain(middle).len() as u64;
        }
    }

    /// How many bytes were written, kept or not.
    pub fn written(&self) -> u64 {
        self.bytes.len() as u64 + self.cut
    }

    pub fn is_blank(&self) -> bool {
        self.cut == 0 && self.bytes.trim_ascii().is_empty()
    }

    /// What was kept, with a mark where something was cut.
    pub fn text(&self) -> Cow<'_, str> {
        if self.cut == 0 {
            return String::from_utf8_lossy(&self.bytes);
        }
        let (start, end) = self.bytes.split_at(self.keep);
        let [start, end] = [start, end].map(String::from_utf8_lossy);
        Cow::Owned(format!("{start}\n[... {} bytes cut ...]\n{end}", self.cut))
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // One huge write must not be held whole, even for a moment.
        let bytes = &bytes[..bytes.len().min(1 << 16)];
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A spool moves from memory to a nameless temporary file at this size.
const SPOOL_IN_MEMORY: usize = 8 << 20;
/// Keeps a runaway command from filling the disk.
const MAX_SPOOL: u64 = 4 << 30;

/// A buffer that holds one command's whole output for the next to read. It replaces the pipe before
/// or after an in-process tool.
pub struct Spool {
    file: SpooledTempFile,
    length: u64,
}

impl Spool {
    pub fn new() -> Self {
        Self {
            file: SpooledTempFile::new(SPOOL_IN_MEMORY),
            length: 0,
        }
    }

    /// Ends writing and starts reading.
    pub fn rewind(&mut self) -> io::Result<()> {
        self.file.rewind()
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// A copy of everything. Reading then starts afresh.
    pub fn contents(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes)?;
        self.rewind()?;
        Ok(bytes)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.length > MAX_SPOOL {
            let message = format!("more than {} GiB of output to pass on", MAX_SPOOL >> 30);
            return Err(io::Error::other(message));
        }
        let count = self.file.write(bytes)?;
        self.length += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }

    fn read_to_end(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        self.file.read_to_end(buffer)
    }
}
