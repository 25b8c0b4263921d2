//! Files as a tool sees them. Inside the runner, `/dev/stdin` and the like must lead to the tool's
//! own streams, not to the runner's.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::Invocation;

/// The most symbolic links that Linux follows.
pub const MOST_LINKS: usize = 40;

impl Invocation<'_> {
    /// Opens a file to read. A regular file is read only up to its current length, so that
    /// `cat a >> a` ends.
    pub fn open(&mut self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        match self.descriptor_named(path) {
            None => Ok(Box::new(current_contents(File::open(self.cwd.join(path))?))),
            Some(0) => Ok(Box::new(&mut *self.stdin)),
            Some(_) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    /// Reads a whole file. `-` is standard input.
    pub fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        if path != "-" && self.descriptor_named(path).is_none() {
            return fs::read(self.cwd.join(path));
        }
        let mut contents = Vec::with_capacity(1 << 16);
        match path == "-" {
            true => self.stdin.read_to_end(&mut contents)?,
            false => self.open(path)?.read_to_end(&mut contents)?,
        };
        Ok(contents)
    }

    /// Writes a whole file.
    pub fn write(&mut self, path: &Path, contents: &[u8]) -> io::Result<()> {
        match self.descriptor_named(path) {
            None => fs::write(self.cwd.join(path), contents),
            Some(1) => self.stdout.write_all(contents),
            Some(2) => self.stderr.write_all(contents),
            Some(_) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn descriptor_named(&self, path: &Path) -> Option<u32> {
        let is_whole_process = self.cwd.as_os_str().is_empty();
        (!is_whole_process).then(|| descriptor_named(&self.cwd.join(path)))?
    }
}

/// The number of the descriptor that `path` leads to, as `/dev/stdin` and `/dev/fd/0` lead to 0.
pub fn descriptor_named(path: &Path) -> Option<u32> {
    let is_table = |folder: &Path| {
        let tables = ["/dev/fd", "/proc/thread-self/fd"].map(fs::canonicalize);
        let folder = folder.canonicalize();
        folder.is_ok_and(|folder| tables.iter().flatten().any(|table| *table == folder))
    };
    let follow = |link: &_| Some(Path::parent(link)?.join(fs::read_link(link).ok()?));
    let links = std::iter::successors(Some(path.to_owned()), |link| follow(link.as_path()));
    links.take(MOST_LINKS).find_map(|path| {
        let number = path.file_name()?.to_str()?.parse().ok()?;
        is_table(path.parent()?).then_some(number)
    })
}

/// Returns a reader that stops at the file's current length.
pub fn current_contents(file: File) -> impl Read {
    // Devices, pipes and the files in `/proc` give their length as 0.
    let metadata = file.metadata().ok();
    let sized = metadata.filter(|data| data.is_file() && data.len() > 0);
    file.take(sized.map_or(u64::MAX, |data| data.len()))
}
