//! Divides a test into the units that are skipped or run as one, and finds the files that each reads.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::hash;
use super::reasons::Reason;
use crate::analysis::{RunLine, with_dependencies};
use crate::shell::{Word, Wrapper};
use crate::test::Test;

const INCLUDES: &str = "an input includes other files";

/// A line that stands alone, or all the lines of a test that pass files to one another.
#[derive(Debug)]
pub struct Unit {
    /// Indices into the test's lines.
    pub lines: Vec<usize>,
    /// The files that it reads and has not written itself.
    pub inputs: BTreeSet<PathBuf>,
}

/// The units of a test, or why what its lines depend on can't be known.
pub fn divide(test: &Test, lines: &[RunLine]) -> Result<Vec<Unit>, Reason> {
    if test.config.external_shell {
        return Err(Reason::ExternalShell);
    }
    lines.iter().try_for_each(|line| check_known(test, line))?;
    let is_linked = |line: &RunLine| line.number == 0 || !line.is_independent();
    let linked = with_dependencies(lines, is_linked);
    let is_in_group = |&index: &usize| linked.iter().any(|&l| std::ptr::eq(l, &lines[index]));
    let (group, single): (Vec<_>, Vec<_>) = (0..lines.len()).partition(is_in_group);
    let units = single.into_iter().map(|index| vec![index]).chain([group]);
    let unit = |indices: Vec<usize>| Unit {
        inputs: inputs(test, indices.iter().map(|&index| &lines[index])),
        lines: indices,
    };
    Ok(units.filter(|lines| !lines.is_empty()).map(unit).collect())
}

fn check_known(test: &Test, line: &RunLine) -> Result<(), Reason> {
    let effects = &line.effects;
    let scratch = test.temp_base().with_added_extension("tmp");
    let is_scratch = |file: &PathBuf| {
        let bytes = file.as_os_str().as_encoded_bytes();
        bytes.starts_with(scratch.as_os_str().as_encoded_bytes()) && !bytes.contains_str("/..")
    };
    let mut redirects = line.tool_calls().flat_map(|call| &call.command.redirects);
    let mut wrappers = line.tool_calls().flat_map(|call| call.call.wrappers);
    let doubt = if effects.is_unknown || effects.changes_shell {
        return Err(Reason::UnknownEffects);
    } else if effects.follows_references {
        "the test runs a tool that opens files which its input names"
    } else if names_other_files(line.protected.as_bytes()) {
        INCLUDES
    } else if !effects.writes.iter().all(is_scratch) {
        "the test writes a file other than %t"
    } else if redirects.any(|redirect| redirect.operator.ends_with(">>")) {
        "the test appends to a file"
    } else if wrappers.any(|w| matches!(w, Wrapper::Env(words) if words.iter().any(moves_programs)))
    {
        "the test changes where programs or libraries are found"
    } else {
        return Ok(());
    };
    Err(Reason::Doubt(doubt))
}

/// Whether an argument of `env` may change which files a command is loaded from.
fn moves_programs(argument: &Word) -> bool {
    let starts = ["-", "PATH=", "LD_"];
    (starts.iter()).any(|start| argument.bytes().starts_with(start.as_bytes()))
}

fn inputs<'a>(test: &Test, lines: impl Iterator<Item = &'a RunLine>) -> BTreeSet<PathBuf> {
    let (folder, mut written, mut inputs) = (test.exec_dir(), BTreeSet::new(), BTreeSet::new());
    for line in lines {
        written.extend(&line.effects.writes);
        let unwritten = line
            .effects
            .reads
            .iter()
            .filter(|file| !written.iter().any(|written| file.starts_with(written)));
        inputs.extend(unwritten.map(|file| folder.join(file)));
    }
    inputs
}

/// Hashes the contents of files, each of them once.
#[derive(Default)]
pub struct Contents(HashMap<PathBuf, Result<Option<u64>, Reason>>);

impl Contents {
    /// A hash of what `files` hold, and of which are missing.
    pub fn hash(&mut self, files: &BTreeSet<PathBuf>) -> Result<u64, Reason> {
        files.iter().try_fold(0, |sum, file| {
            let contents = self
                .0
                .entry(file.clone())
                .or_insert_with(|| hash_file(file));
            Ok(hash((sum, contents.clone()?)))
        })
    }
}

fn hash_file(path: &Path) -> Result<Option<u64>, Reason> {
    let unreadable = Reason::Doubt("an input is not a plain file that can be read");
    let bytes = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(file) if file.is_file() => fs::read(path).map_err(|_| unreadable)?,
        _ => return Err(unreadable),
    };
    if names_other_files(&bytes) {
        return Err(Reason::Doubt(INCLUDES));
    }
    Ok(Some(xxh3_64(&bytes)))
}

/// Whether this is a thin archive, or has assembly that includes a file, as inline assembly may.
fn names_other_files(bytes: &[u8]) -> bool {
    let has_directive = |start: &str| {
        let mut rests = bytes.find_iter(start).map(|at| &bytes[at + start.len()..]);
        rests.any(|rest| {
            let word = rest.get(..4).unwrap_or_default();
            word.eq_ignore_ascii_case(b"lude") || word.to_ascii_lowercase().starts_with(b"bin")
        })
    };
    bytes.starts_with(b"!<thin>") || has_directive(".inc") || has_directive(".INC")
}
