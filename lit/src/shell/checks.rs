//! Finds the input of a FileCheck call, to copy it for the caller or to see that it is too large to
//! hold in memory.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rlit_filecheck::CommandLine;
use rlit_tool::files::descriptor_named;

use super::capture::Spool;
use super::stage::Stage;

/// Past this size, an input is not kept, and goes to the suite's FileCheck if it has one.
const MAX_IN_MEMORY: u64 = 32 << 20;

pub enum Input<'a> {
    File(PathBuf),
    Piped(&'a mut Spool),
    Empty,
}

impl<'a> Input<'a> {
    pub fn of(stage: &Stage, cwd: &Path, piped: Option<&'a mut Spool>) -> Self {
        let command_line = CommandLine::parse(&stage.args[1..]).ok();
        let named = command_line.and_then(|line| line.input_file);
        let named = named
            .filter(|name| name != Path::new("-") && descriptor_named(&cwd.join(name)) != Some(0));
        match (named, &stage.streams.stdin, piped) {
            (Some(name), ..) => Self::File(cwd.join(name)),
            (_, Some((_, path)), _) => Self::File(path.clone()),
            (.., Some(spool)) => Self::Piped(spool),
            _ => Self::Empty,
        }
    }

    pub fn is_huge(&self) -> bool {
        match self {
            Self::File(path) => path.metadata().is_ok_and(|file| file.len() > MAX_IN_MEMORY),
            Self::Piped(spool) => spool.length() > MAX_IN_MEMORY,
            Self::Empty => false,
        }
    }

    /// Copies the input, unless it is huge or reading would use it up.
    pub fn copy(self) -> io::Result<Option<Vec<u8>>> {
        Ok(match self {
            _ if self.is_huge() => None,
            Self::File(path) => path.is_file().then(|| fs::read(path).ok()).flatten(),
            Self::Piped(spool) => Some(spool.contents()?),
            Self::Empty => Some(Vec::new()),
        })
    }
}
