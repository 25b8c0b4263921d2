//! Replaces a test's file, all at once or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rlit_lit::guard::Unfinished;

use crate::Error;

/// Gives the file at `path` the contents `new`, provided that it still has the contents `old`, or
/// has the new ones already, as after an update through another link.
///
/// A symbolic link stays, and its target changes. The permissions stay, and so does the owner where
/// the system allows that. After an error the file is as it was.
pub fn save(path: &Path, old: &[u8], new: &[u8]) -> Result<(), Error> {
    let cannot = |error| Error::new(format!("cannot write the file: {error}"));
    let target = fs::canonicalize(path).map_err(cannot)?;
    let metadata = fs::metadata(&target).map_err(cannot)?;
    let folder = target.parent().unwrap_or(&target);
    // The leading dot hides it from a run of the suite.
    let temporary = tempfile::Builder::new()
        .prefix(".update-checks-")
        .tempfile_in(folder);
    let mut temporary = temporary.map_err(cannot)?;
    let _guarded = Unfinished::new(temporary.path());
    temporary.as_file_mut().write_all(new).map_err(cannot)?;
    // Only root may give a file away; for others it is theirs now, as after most editors.
    let _ = fchown(
        temporary.as_file(),
        Some(metadata.uid()),
        Some(metadata.gid()),
    );
    temporary
        .as_file()
        .set_permissions(metadata.permissions())
        .map_err(cannot)?;
    // A network file system may report a full disk only now.
    temporary.as_file().sync_data().map_err(cannot)?;
    // The file itself is replaced, so updaters take turns by locking its folder. Some network file
    // systems have no locks, and there the comparison alone must do.
    let _turn = File::open(folder).inspect(|folder| _ = folder.lock());
    let now = fs::read(&target).map_err(cannot)?;
    if now == new {
        return Ok(());
    } else if now != old {
        return Err(Error::new(
            "the file was edited while the compiler ran; run again",
        ));
    }
    temporary
        .persist(&target)
        .map_err(|failure| cannot(failure.error))?;
    Ok(())
}
