//! `split-file [--leading-lines] FILE FOLDER`: writes each part of a file to a file of its own.
//!
//! A part starts after a line such as `;--- name` or `//--- name`.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;
use rlit_tool::Invocation;

struct Options<'a> {
    input: &'a OsStr,
    folder: &'a OsStr,
    /// Pad each part with empty lines, so that its line numbers are those of the whole file.
    leading_lines: bool,
}

struct Part<'a> {
    name: &'a [u8],
    /// The number of the line that names it.
    line: usize,
    text: Vec<u8>,
}

pub fn understands(args: &[OsString]) -> bool {
    options(args).is_some()
}

pub fn run(mut call: Invocation) -> u8 {
    super::finish(split_file(&mut call), call.stderr)
}

fn options(args: &[OsString]) -> Option<Options<'_>> {
    let is_option = |word: &&OsString| word.len() > 1 && word.as_bytes().starts_with(b"-");
    let (options, operands): (Vec<_>, Vec<_>) = args[1..].iter().partition(is_option);
    let &[input, folder] = operands.as_slice() else {
        return None;
    };
    let is_known = |&word: &&OsString| word == "--leading-lines" || word == "--no-leading-lines";
    (options.iter().all(is_known) && !folder.is_empty()).then(|| Options {
        input,
        folder,
        leading_lines: options.iter().any(|&word| word == "--leading-lines"),
    })
}

fn split_file(call: &mut Invocation) -> Result<u8, String> {
    let options = options(call.args).ok_or("usage: split-file [--leading-lines] FILE FOLDER")?;
    let about =
        |name: &OsStr, error: io::Error| format!("split-file: error: {}: {error}", name.display());
    let source = call
        .read(options.input.as_ref())
        .map_err(|error| about(options.input, error))?;
    let parts =
        parts(&source).map_err(|problem| format!("{}:{problem}", options.input.display()))?;
    let folder = call.cwd.join(options.folder);
    if folder.is_file() {
        fs::remove_file(&folder).map_err(|error| about(options.folder, error))?;
    }
    let first_line = source.lines_with_terminator().next().unwrap_or_default();
    let line_end = if first_line.ends_with(b"\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    for part in parts {
        let path = folder.join(OsStr::from_bytes(part.name.trim_start_with(|c| c == '/')));
        let padding = line_end.repeat(if options.leading_lines { part.line } else { 0 });
        write(&path, &[padding.as_bytes(), &part.text].concat())
            .map_err(|error| about(path.as_ref(), error))?;
    }
    Ok(0)
}

fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, contents)
}

/// Splits `source` into its parts. An error starts with its line number, if it has one.
fn parts(source: &[u8]) -> Result<Vec<Part<'_>>, String> {
    let mut parts: Vec<Part> = Vec::new();
    let mut names = HashSet::new();
    for (line, text) in (1..).zip(source.lines_with_terminator()) {
        let after_comment = text.strip_prefix(b"//").unwrap_or(&text[1..]);
        let Some(name) = after_comment.strip_prefix(b"--- ") else {
            parts
                .last_mut()
                .into_iter()
                .for_each(|part| part.text.extend(text));
            continue;
        };
        let name = name.lines().next().unwrap_or_default();
        if name.is_empty() {
            return Err(format!("{line}: error: empty part name"));
        } else if name != name.trim_ascii() {
            return Err(format!(
                "{line}: error: part name cannot have leading or trailing space"
            ));
        } else if !names.insert(name) {
            return Err(format!(
                "{line}: error: '{}' occurs more than once",
                text.trim_ascii_end().as_bstr()
            ));
        }
        parts.push(Part {
            name,
            line,
            text: Vec::new(),
        });
    }
    if parts.is_empty() {
        return Err(" error: no part separator was found".to_owned());
    }
    Ok(parts)
}
