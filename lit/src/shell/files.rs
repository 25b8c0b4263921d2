//! Turning words into paths.

use std::path::{Component, Path, PathBuf};

/// `path` with its symbolic links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut components = path.components();
        match components.next_back() {
            Some(Component::Normal(name)) => real_path(components.as_path()).join(name),
            Some(Component::ParentDir) => {
                let mut parent = real_path(components.as_path());
                parent.pop();
                parent
            }
            _ => path.to_owned(),
        }
    })
}
