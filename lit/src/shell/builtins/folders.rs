//! `mkdir` and `rm`.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::getopt::Arguments;
use crate::shell::{Shell, Word, files};

pub fn mkdir(shell: &Shell, words: &[Word]) -> Result<Vec<String>, String> {
    let words = expand(shell, words);
    let (arguments, paths) = parse("mkdir", shell, &words, "p", &[])?;
    let create = |path: &Path| match arguments.has(b'p') {
        true => fs::create_dir_all(path),
        false if path.is_dir() => Ok(()),
        false => fs::create_dir(path),
    };
    let problems = paths
        .iter()
        .filter_map(|path| Some(failed("mkdir", &create(path).err()?, path)));
    Ok(problems.collect())
}

pub fn rm(shell: &Shell, words: &[Word]) -> Result<Vec<String>, String> {
    let words = expand(shell, words);
    let (arguments, paths) = parse("rm", shell, &words, "frR", &[("recursive", b'r')])?;
    let problem = |path: &PathBuf| {
        let removed = match path.symlink_metadata().map(|metadata| metadata.is_dir()) {
            Ok(true) if arguments.has(b'r') || arguments.has(b'R') => fs::remove_dir_all(path),
            Ok(true) => return Some(format!("{} is a directory", path.display())),
            _ => fs::remove_file(path),
        };
        let error = removed.err()?;
        let is_missing = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        (!(is_missing && arguments.has(b'f'))).then(|| failed("rm", &error, path))
    };
    Ok(paths.iter().filter_map(problem).collect())
}

fn expand(shell: &Shell, words: &[Word]) -> Vec<OsString> {
    words
        .iter()
        .flat_map(|word| files::expand(word, &shell.cwd))
        .collect()
}

fn parse<'w>(
    name: &str,
    shell: &Shell,
    words: &'w [OsString],
    short: &str,
    long: &[(&str, u8)],
) -> Result<(Arguments<'w>, Vec<PathBuf>), String> {
    let arguments = Arguments::parse(words, short, long)
        .map_err(|error| format!("Unsupported: '{name}':  {error}"))?;
    if arguments.operands.is_empty() {
        return Err(format!("Error: '{name}' is missing an operand"));
    }
    let paths = arguments
        .operands
        .iter()
        .map(|&operand| match operand.is_empty() {
            // Joined to the current folder, an empty word would name it.
            true => PathBuf::new(),
            false => shell.cwd.join(operand).components().collect(),
        });
    let paths = paths.collect();
    Ok((arguments, paths))
}

fn failed(name: &str, error: &io::Error, path: &Path) -> String {
    format!("'{name}' command failed, {}", files::describe(error, path))
}
