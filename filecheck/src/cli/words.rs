//! Gathers a command line's words from `FILECHECK_OPTS`, the arguments and `@files`.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use bstr::ByteSlice;

/// The most response files that are read, nested ones included. In a cycle, the last `@FILE` is
/// left as an ordinary word.
const RESPONSE_FILE_LIMIT: usize = 1000;

pub(super) fn gather<'a>(
    args: &'a [OsString],
    env: &dyn Fn(&str) -> Option<OsString>,
    cwd: &Path,
) -> Vec<Cow<'a, OsStr>> {
    let from_env = env("FILECHECK_OPTS").unwrap_or_default();
    let mut words = split(from_env.as_encoded_bytes());
    words.extend(args.iter().skip(1).map(Cow::from));

    let (mut index, mut files) = (0, 0);
    while let Some(word) = words.get(index) {
        if let Some(name) = word.as_encoded_bytes().strip_prefix(b"@")
            && files < RESPONSE_FILE_LIMIT
            && let Ok(text) = fs::read(cwd.join(name.to_path_lossy()))
        {
            let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
            words.splice(index..=index, split(text));
            files += 1;
        } else {
            index += 1;
        }
    }
    words
}

/// Splits at white space. Unlike in a shell, a backslash escapes within either kind of quotes.
fn split(text: &[u8]) -> Vec<Cow<'static, OsStr>> {
    let mut words = vec![Vec::new()];
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        let last = words.len() - 1;
        match (byte, quote) {
            (b'\\', _) => words[last].push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(closer)) if byte == closer => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(Vec::new()),
            _ => words[last].push(byte),
        }
    }
    let words = words.iter().filter(|word| !word.is_empty());
    words
        .map(|word| Cow::Owned(word.to_os_str_lossy().into_owned()))
        .collect()
}
