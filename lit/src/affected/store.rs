//! The files that hold notes. One that is damaged, half-written or from another rlit is not used.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::hash;
use super::reasons::Reason;
use crate::config::Suite;
use crate::test::OUTPUT_DIR;
use crate::{Error, history};

/// Each file starts with this, then the stamp of the rlit that wrote it, then a checksum.
const FORMAT: &[u8] = b"rlit notes, format 1\n";

/// Reads and writes the notes of one build of rlit.
#[derive(Clone, Copy, Debug)]
pub struct Store {
    /// Changes with rlit's own file, which has FileCheck and refllc in it.
    pub rlit: u64,
}

impl Store {
    /// The place in `suite` for the file of this `kind` about `subject`.
    pub fn path(suite: &Suite, kind: &str, subject: impl std::hash::Hash) -> PathBuf {
        let folder = suite.exec_root.join(OUTPUT_DIR).join(".affected");
        folder.join(format!("{:016x}.{kind}", hash(subject)))
    }

    pub fn read<T: DeserializeOwned>(self, path: &Path) -> Result<T, Reason> {
        let bytes = fs::read(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Reason::NoNotes,
            _ => Reason::DamagedNotes,
        })?;
        let parts = || {
            let (rlit, rest) = bytes.strip_prefix(FORMAT)?.split_first_chunk()?;
            let (checksum, body) = rest.split_first_chunk()?;
            (*checksum == xxh3_64(body).to_le_bytes()).then_some((*rlit, body))
        };
        let (rlit, body) = parts().ok_or(Reason::DamagedNotes)?;
        if rlit != self.rlit.to_le_bytes() {
            return Err(Reason::Rlit);
        }
        postcard::from_bytes(body).map_err(|_| Reason::DamagedNotes)
    }

    /// Replaces the file in one step, so that of two runs at once the later one wins.
    pub fn write(self, path: &Path, value: &impl Serialize) -> Result<(), Error> {
        history::replace(path, |out| {
            let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
            let (rlit, checksum) = (self.rlit.to_le_bytes(), xxh3_64(&body).to_le_bytes());
            ([FORMAT, &rlit, &checksum, &body].iter()).try_for_each(|part| out.write_all(part))
        })
    }
}
