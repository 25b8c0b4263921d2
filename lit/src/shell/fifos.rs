//! Unblocks a stopped test that is waiting to open a named pipe.
//!
//! Opening one blocks until its other end is opened. A process that waits so can be killed, but a
//! redirection or an in-process tool waits on a thread of ours. Opening both ends lets it go on.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Weak;
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};

use super::Command;

const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// The words of a running pipeline, any of which may name a FIFO. They are examined only if the
/// test is stopped.
#[derive(Debug)]
pub struct Mentioned {
    cwd: PathBuf,
    words: Vec<OsString>,
}

impl Mentioned {
    pub fn new(commands: &[Command], cwd: &Path) -> Self {
        let arguments = commands.iter().flat_map(|command| &command.words[1..]);
        let redirects = commands.iter().flat_map(|command| &command.redirects);
        let words = arguments.chain(redirects.map(|redirect| &redirect.target));
        Self {
            cwd: cwd.to_owned(),
            words: words.map(|word| word.text.clone()).collect(),
        }
    }

    fn fifos(&self) -> Vec<PathBuf> {
        let names = self.words.iter().filter_map(|word| match word.as_bytes() {
            option @ [b'-', ..] => option.splitn(2, |&byte| byte == b'=').nth(1),
            operand => Some(operand),
        });
        let paths = names.map(|name| self.cwd.join(OsStr::from_bytes(name)));
        paths
            .filter(|path| path.metadata().is_ok_and(|file| file.file_type().is_fifo()))
            .collect()
    }
}

/// Opens and closes the named pipes that a pipeline mentions, until that pipeline has ended.
pub fn release(pipeline: Weak<Mentioned>) {
    let fifos = pipeline.upgrade().map(|mentioned| mentioned.fifos());
    let Some(fifos) = fifos.filter(|fifos| !fifos.is_empty()) else {
        return;
    };
    // Without a thread, nothing can be done for the test.
    let _ = thread::Builder::new().spawn(move || {
        while pipeline.strong_count() > 0 {
            for fifo in &fifos {
                let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
                drop(rustix::fs::open(fifo, flags, Mode::empty()));
            }
            thread::sleep(RETRY_INTERVAL);
        }
    });
}
