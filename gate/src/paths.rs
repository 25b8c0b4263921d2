//! How files are named to the user, and where output is saved for them.

use std::fs;
use std::path::{Path, PathBuf};

use rlit_lit::Host;
use rlit_lit::shell::Check;
use rlit_lit::test::Test;

use crate::text::printable;

/// Formats `path` for the user: relative to the current folder, unless it is shorter as given.
pub fn show(host: &Host, path: &Path) -> String {
    let relative = host.relative(&host.absolute(path));
    let shorter = [relative.as_path(), path]
        .into_iter()
        .min_by_key(|path| path.as_os_str().len());
    printable(shorter.unwrap_or(path).as_os_str().as_encoded_bytes())
}

/// Whether the test is a file of its own, and not one of the cases in a program.
pub fn is_file(test: &Test) -> bool {
    let path = test.source_path();
    test.is_native() || path.ends_with(&test.path_in_suite) && path.is_file()
}

/// Saves what FileCheck read on a RUN line among the test's scratch files, and returns the path. An
/// error in saving gives `None`, since the failure that is being reported matters more.
pub fn save_input(test: &Test, host: &Host, line: usize, check: &Check) -> Option<String> {
    let path = test
        .temp_base()
        .with_added_extension(format!("line{line}.out"));
    fs::create_dir_all(path.parent()?).ok()?;
    fs::write(&path, check.input.as_ref()?).ok()?;
    Some(show(host, &path))
}

/// `path` with no symbolic link among its folders, as git names it. It need not exist.
pub fn real(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => folder
            .canonicalize()
            .unwrap_or_else(|_| real(folder))
            .join(name),
        None => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
    }
}

/// As [`real`], but a link to a folder is followed too.
pub fn resolved(path: &Path) -> PathBuf {
    let folder = path.canonicalize().ok().filter(|path| path.is_dir());
    folder.unwrap_or_else(|| real(path))
}
