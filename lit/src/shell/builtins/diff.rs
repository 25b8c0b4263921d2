//! `diff [-bruw] [-U N] [-I REGEX] [--strip-trailing-cr] A B`, as lit has it: a context diff
//! unless a unified one is asked for, and exit status 1 for an error too.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;
use fancy_regex::Regex;
use rlit_tool::Invocation;
use rlit_tool::files::descriptor_named;

use super::getopt::Arguments;
use super::hunks::{self, Side, Style};
use crate::script::python;
use crate::shell::files;

const STRIP_TRAILING_CR: u8 = 0;

pub fn run(mut call: Invocation) -> u8 {
    super::finish(diff(&mut call), call.stderr)
}

fn diff(call: &mut Invocation) -> Result<u8, String> {
    let arguments = Arguments::parse(
        &call.args[1..],
        "wbuI:U:r",
        &[("strip-trailing-cr", STRIP_TRAILING_CR)],
    );
    let arguments = arguments.map_err(|error| format!("Unsupported: 'diff': {error}"))?;
    let rules = Rules::new(&arguments)?;
    let &[old, new] = arguments.operands.as_slice() else {
        return Err("Error: missing or extra operand".to_owned());
    };
    let [old, new] = [old, new].map(|name| match Path::new(name) {
        path if name == "-" || path.is_absolute() => path.to_owned(),
        path if descriptor_named(&call.cwd.join(path)).is_some() => call.cwd.join(path),
        path => files::real_path(&call.cwd.join(path)),
    });
    let mut comparison = Comparison {
        rules,
        call,
        report: Vec::new(),
    };
    if !arguments.has(b'r') {
        comparison.files(&old, &new)?;
    } else if arguments.operands.contains(&OsStr::new("-")) {
        return Err("Error: cannot recursively compare '-'".to_owned());
    } else {
        comparison.trees(&old, &new)?;
    }
    let report = comparison.report;
    call.stdout
        .write_all(&report)
        .map_err(|error| format!("diff: {error}"))?;
    Ok((!report.is_empty()).into())
}

/// Which differences count, and how they are shown.
struct Rules {
    style: Style,
    context: usize,
    strip_trailing_cr: bool,
    /// What each run of white space within a line becomes.
    space: Option<&'static str>,
    ignored_lines: Option<Regex>,
}

impl Rules {
    fn new(arguments: &Arguments) -> Result<Self, String> {
        let context = arguments.value(b'U').map(OsStr::to_string_lossy);
        let context = context.map(|text| {
            text.parse()
                .map_err(|_| format!("Error: invalid '-U' argument: {text}"))
        });
        let ignored = arguments
            .value(b'I')
            .map(|pattern| python::regex(&format!(r"\A(?:{})", pattern.display())));
        Ok(Self {
            style: if arguments.has(b'u') || context.is_some() {
                Style::Unified
            } else {
                Style::Context
            },
            context: context.unwrap_or(Ok(3))?,
            strip_trailing_cr: arguments.has(STRIP_TRAILING_CR),
            space: arguments
                .has(b'w')
                .then_some("")
                .or(arguments.has(b'b').then_some(" ")),
            ignored_lines: ignored.transpose()?,
        })
    }

    fn lines<'t>(&self, text: &'t str) -> Vec<Cow<'t, [u8]>> {
        let is_ignored = |line: &str| {
            // To Python, `$` also matches before a final line feed.
            let matches = |regex: &Regex, text: &str| regex.is_match(text).unwrap_or(false);
            self.ignored_lines.as_ref().is_some_and(|regex| {
                matches(regex, line) || matches(regex, line.trim_end_matches('\n'))
            })
        };
        let normalise = |line: &'t str| match (self.space, line.strip_suffix("\r\n")) {
            (Some(space), _) => (line.split_whitespace().collect::<Vec<_>>().join(space) + "\n")
                .into_bytes()
                .into(),
            (None, Some(start)) if self.strip_trailing_cr => {
                [start, "\n"].concat().into_bytes().into()
            }
            _ => line.as_bytes().into(),
        };
        text.split_inclusive('\n')
            .filter(|line| !is_ignored(line))
            .map(normalise)
            .collect()
    }
}

struct Comparison<'c, 'i> {
    rules: Rules,
    call: &'c mut Invocation<'i>,
    /// Empty as long as there is no difference.
    report: Vec<u8>,
}

impl Comparison<'_, '_> {
    fn files(&mut self, old: &Path, new: &Path) -> Result<(), String> {
        let mut read = |path: &Path| self.call.read(path).map_err(|error| failed(&error, path));
        let (old_bytes, new_bytes) = (read(old)?, read(new)?);
        if old_bytes == new_bytes {
            return Ok(());
        }
        let rules = &self.rules;
        if let (Ok(old_text), Ok(new_text)) =
            (str::from_utf8(&old_bytes), str::from_utf8(&new_bytes))
        {
            let sides = [(old, old_text), (new, new_text)].map(|(name, text)| Side {
                name,
                lines: rules.lines(text),
            });
            self.report
                .extend(hunks::format(&sides, rules.style, rules.context));
        } else {
            // Files that aren't text are compared as they are, whatever the options.
            let sides = [(old, &old_bytes), (new, &new_bytes)].map(|(name, bytes)| Side {
                name,
                lines: bytes.lines_with_terminator().map(Cow::Borrowed).collect(),
            });
            for chunk in hunks::format(&sides, Style::Unified, rules.context).utf8_chunks() {
                self.report
                    .extend(chunk.valid().bytes().chain(chunk.invalid().escape_ascii()));
            }
        }
        Ok(())
    }

    fn trees(&mut self, old: &Path, new: &Path) -> Result<(), String> {
        match (old.is_dir(), new.is_dir()) {
            (false, false) => return self.files(old, new),
            (true, true) => {}
            _ => {
                let (old_kind, new_kind) = (kind(old)?, kind(new)?);
                self.say(format!(
                    "File {} is a {old_kind} while file {} is a {new_kind}",
                    old.display(),
                    new.display()
                ));
                return Ok(());
            }
        }
        let (old_names, new_names) = (names(old)?, names(new)?);
        for name in old_names.union(&new_names) {
            match (old_names.contains(name), new_names.contains(name)) {
                (true, true) => self.trees(&old.join(name), &new.join(name))?,
                (in_old, _) => self.say(format!(
                    "Only in {}: {}",
                    if in_old { old } else { new }.display(),
                    name.display()
                )),
            }
        }
        Ok(())
    }

    fn say(&mut self, line: String) {
        self.report.extend(line.bytes().chain([b'\n']));
    }
}

fn kind(path: &Path) -> Result<&'static str, String> {
    Ok(
        match path.metadata().map_err(|error| failed(&error, path))? {
            metadata if metadata.is_dir() => "directory",
            metadata if metadata.len() == 0 => "regular empty file",
            _ => "regular file",
        },
    )
}

fn names(folder: &Path) -> Result<BTreeSet<OsString>, String> {
    let names = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    names.map_err(|error| failed(&error, folder))
}

fn failed(error: &io::Error, path: &Path) -> String {
    format!(
        "Error: 'diff' command failed, {}",
        files::describe(error, path)
    )
}
