//! Resolves the merge conflicts that regenerating makes moot.

use std::path::Path;

use crate::{Error, Reading, Test};

const OPENING: &[u8] = b"<<<<<<<";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Agreed,
    Ours,
    Base,
    Theirs,
}

/// A line that is no marker: its number from 1, the part that it is in, and its bytes.
type Line<'a> = (usize, Part, &'a [u8]);

pub(crate) fn without_first_marker(text: &[u8]) -> &[u8] {
    let end = memchr::memchr(b'\n', text).filter(|_| text.starts_with(OPENING));
    end.map_or(text, |end| &text[end + 1..])
}

/// `text` with our side of each conflict, or `None` if it has no conflict. Both sides must hold only
/// generated lines.
pub fn resolve_conflicts(
    path: &Path,
    text: &[u8],
    reading: Reading,
) -> Result<Option<Vec<u8>>, Error> {
    let mut openings = memchr::memmem::find_iter(text, OPENING);
    if !openings.any(|at| at == 0 || text[at - 1] == b'\n') {
        return Ok(None);
    }
    let lines = split(text)?;
    let ours = side(path, &lines, Part::Ours, reading)?;
    side(path, &lines, Part::Theirs, reading)?;
    Ok(Some(ours))
}

fn split(text: &[u8]) -> Result<Vec<Line<'_>>, Error> {
    let (mut lines, mut part, mut opened_at) = (Vec::new(), Part::Agreed, 0);
    for (number, line) in (1..).zip(text.split_inclusive(|&byte| byte == b'\n')) {
        match (part, line.get(..OPENING.len()).unwrap_or_default()) {
            (Part::Agreed, OPENING) => (part, opened_at) = (Part::Ours, number),
            (Part::Ours, b"|||||||") => part = Part::Base,
            (Part::Ours | Part::Base, b"=======") => part = Part::Theirs,
            (Part::Theirs, b">>>>>>>") => part = Part::Agreed,
            _ => lines.push((number, part, line)),
        }
    }
    match part {
        Part::Agreed => Ok(lines),
        _ => Err(Error::at(opened_at, "this merge conflict has no end")),
    }
}

/// The text with one side of each conflict.
fn side(path: &Path, lines: &[Line], side: Part, reading: Reading) -> Result<Vec<u8>, Error> {
    let lines: Vec<&Line> = lines
        .iter()
        .filter(|line| [Part::Agreed, side].contains(&line.1))
        .collect();
    let text: Vec<u8> = lines.iter().flat_map(|line| line.2).copied().collect();
    let test = Test::read(path, &text, reading).map_err(|error| Error {
        line: error.line.and_then(|line| Some(lines.get(line - 1)?.0)),
        ..error
    })?;
    let by_hand =
        |(index, line): &(usize, &&Line)| line.1 == side && !test.is_generated_line(*index);
    match lines.iter().enumerate().find(by_hand) {
        Some((_, line)) => Err(Error::at(
            line.0,
            "this line is in a merge conflict and is not a generated check; resolve the conflict by hand",
        )),
        None => Ok(text),
    }
}
