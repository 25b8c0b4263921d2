//! Turning words into paths.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

use super::results::Abort;
use super::{Word, literal};
use crate::script::python;

const READFILE: &str = "%{readfile:";

/// The words with each `%{readfile:PATH}` replaced by the file's contents.
pub fn read_files<'a>(words: &'a [Word], cwd: &Path) -> Result<Cow<'a, [Word]>, Abort> {
    let mut result = Cow::Borrowed(words);
    for (index, word) in words.iter().enumerate() {
        let (mut text, mut rest) = (Vec::new(), word.bytes());
        while let Some((before, name, after)) = split_readfile(rest) {
            let path = cwd.join(OsStr::from_bytes(name));
            let contents = fs::read(&path).map_err(|error| {
                let problem = match error.kind() {
                    io::ErrorKind::NotFound => format!("does not exist: {}", path.display()),
                    _ => format!("cannot be read: {}", describe(&error, &path)),
                };
                Abort::Failed(format!("File specified in readfile substitution {problem}"))
            })?;
            text.extend([before, &contents.replace("\r\n", "\n")].concat());
            rest = after;
        }
        if rest.len() < word.bytes().len() {
            let text = OsString::from_vec([&text, rest].concat());
            result.to_mut()[index] = Word { text, glob: None };
        }
    }
    Ok(result)
}

/// The text before the first `%{readfile:PATH}`, the path, and the text after.
pub fn split_readfile(text: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let percent = text.find_byte(b'%')?;
    let start = percent + text[percent..].find(READFILE)?;
    let (name, after) = text[start + READFILE.len()..].split_once_str("}")?;
    Some((&text[..start], name, after))
}

/// The files that `word` matches, sorted and absolute; or else the word itself.
pub fn expand(word: &Word, cwd: &Path) -> Vec<OsString> {
    let matches = word.glob.as_ref().map(|pattern| matching(pattern, cwd));
    matches
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| vec![word.text.clone()])
}

/// Finds the files that match `pattern`. It goes a component at a time, so that those without a
/// wildcard can hold any bytes.
fn matching(pattern: &str, cwd: &Path) -> Vec<OsString> {
    let mut paths = vec![if pattern.starts_with('/') {
        "/".into()
    } else {
        cwd.to_owned()
    }];
    for component in pattern.split('/') {
        if !component.contains(['*', '?', '[']) {
            let name = literal::restore(component);
            paths
                .iter_mut()
                .for_each(|path| path.push(OsStr::from_bytes(&name)));
        } else if let Ok(wildcard) = glob::Pattern::new(&glob_syntax(component)) {
            let entries = paths.iter().flat_map(fs::read_dir).flatten().flatten();
            let matches = |name: &str| {
                wildcard.matches(name) && (component.starts_with('.') || !name.starts_with('.'))
            };
            let entries = entries.filter(|entry| matches(&entry.file_name().to_string_lossy()));
            paths = entries.map(|entry| entry.path()).collect();
        } else {
            return Vec::new();
        }
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    let mut names: Vec<_> = paths.into_iter().map(PathBuf::into_os_string).collect();
    names.sort();
    names
}

fn glob_syntax(component: &str) -> String {
    let mut pattern = String::new();
    for c in component.chars() {
        match literal::byte_of(c) {
            Some(byte @ (b'*' | b'?' | b'[' | b']')) => pattern.extend(['[', byte.into(), ']']),
            // To lit, `**` is no more than `*`.
            _ if c == '*' && pattern.ends_with('*') => {}
            _ => pattern.push(c),
        }
    }
    literal::display(&pattern).into_owned()
}

/// Formats a file error as lit's builtins do, since tests match the text.
pub fn describe(error: &io::Error, name: impl AsRef<OsStr>) -> String {
    let name = python::repr(&name.as_ref().to_string_lossy());
    let text = error.to_string();
    match (error.raw_os_error(), text.split_once(" (os error")) {
        (Some(number), Some((cause, _))) => format!("[Errno {number}] {cause}: {name}"),
        _ => format!("{text}: {name}"),
    }
}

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
