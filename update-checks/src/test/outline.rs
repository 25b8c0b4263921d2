//! Finds a test's functions, and the place in each where its checks go.

use std::ops::Range;

use crate::text::{is_digit, is_name, is_word, span, token};

/// A function in the test's source. Positions are line indices, from 0.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub name: String,
    /// From its `define` or `name:` line through its last line.
    pub lines: Range<usize>,
    /// The comments and blank lines at its start, among which the checks go.
    pub head: Range<usize>,
    /// It is MIR with one basic block, so the checks go inside the block and leave out its label.
    pub is_single_block: bool,
    /// It follows a function that lacks the usual last line, so LLVM's scripts overlook it.
    pub is_overlooked: bool,
}

#[derive(Default)]
pub(crate) struct Outline {
    pub sites: Vec<Site>,
    /// The YAML documents of a MIR file.
    pub documents: Vec<Range<usize>>,
    /// Whether the last site is still open.
    is_open: bool,
}

/// Lines with their indices.
pub(super) trait Lines<'a>: Iterator<Item = (usize, &'a str)> {}
impl<'a, T: Iterator<Item = (usize, &'a str)>> Lines<'a> for T {}

impl Outline {
    /// The outline of a file of IR functions.
    pub(super) fn of_ir<'a>(lines: impl Lines<'a>) -> Self {
        let mut outline = Self::default();
        for (index, line) in lines {
            let line = line.trim_ascii_start();
            match defined_name(line) {
                Some(name) => outline.open(name, index),
                None => outline.extend(index, line.is_empty() || line.starts_with(';')),
            }
            outline.is_open &= line != "}";
        }
        outline
    }

    /// The outline of a file of MIR documents, or of IR functions that are compiled to MIR.
    pub(super) fn of_mir<'a>(lines: impl Lines<'a>) -> Self {
        let mut outline = Self::default();
        let mut document = None::<Document>;
        for (index, line) in lines {
            let trimmed = line.trim_ascii_start();
            if let Some(open) = &mut document {
                open.read(&mut outline, index, trimmed);
                outline.documents.last_mut().expect("it is open").end = index + 1;
                if trimmed == "..." {
                    (document, outline.is_open) = (None, false);
                }
            } else if line.trim_end_matches(['|', ' ']) == "---" {
                document = Some(Document::default());
                outline.documents.push(index..index + 1);
            } else if let Some(name) = defined_name(trimmed) {
                outline.open(name, index);
            } else {
                let line = line.trim_start_matches(' ');
                outline.extend(index, line.is_empty() || line.starts_with(';'));
                outline.is_open &= trimmed != "}";
            }
        }
        outline
    }

    fn open(&mut self, name: &str, index: usize) {
        self.sites.push(Site {
            name: name.to_owned(),
            lines: index..index + 1,
            head: index + 1..index + 1,
            is_single_block: false,
            is_overlooked: self.is_open,
        });
        self.is_open = true;
    }

    /// Adds a line to the open function, if there is one.
    fn extend(&mut self, index: usize, may_be_in_head: bool) {
        if let Some(site) = self.sites.last_mut().filter(|_| self.is_open) {
            if may_be_in_head && site.head.end == site.lines.end {
                site.head.end = index + 1;
            }
            site.lines.end = index + 1;
        }
    }
}

/// Progress through one YAML document.
#[derive(Default)]
struct Document {
    /// The function that it names, until its `body:` line.
    named: Option<(String, usize)>,
    blocks: usize,
}

impl Document {
    fn read(&mut self, outline: &mut Outline, index: usize, line: &str) {
        let value = |key| line.strip_prefix(key).map(str::trim_ascii_start);
        if let Some((name, _)) = value("name:").and_then(|rest| token(rest, is_mir_name)) {
            self.named.get_or_insert((name.to_owned(), index));
        } else if value("body:").is_some_and(|rest| rest.starts_with('|'))
            && let Some((name, start)) = self.named.take()
        {
            if let Some(previous) = outline.sites.last_mut() {
                previous.lines.end = previous.lines.end.min(start);
            }
            outline.open(&name, index);
            outline.sites.last_mut().expect("it is open").lines.start = start;
            self.blocks = 0;
            return;
        }
        outline.extend(index, is_block_preamble(line));
        if is_block_label(line)
            && let Some(site) = outline.sites.last_mut().filter(|_| outline.is_open)
        {
            self.blocks += 1;
            site.is_single_block = self.blocks == 1;
            if self.blocks > 1 {
                site.head.end = site.head.start;
            }
        }
    }
}

/// The name in an IR function's first line.
fn defined_name(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("define")?.strip_prefix([' ', '\t'])?;
    let (_, rest) = rest.split_once('@')?;
    let (name, rest) = token(rest.strip_prefix('"').unwrap_or(rest), is_name)?;
    let rest = rest.strip_prefix('"').unwrap_or(rest);
    rest.trim_ascii_start().starts_with('(').then_some(name)
}

pub(crate) fn is_mir_name(byte: u8) -> bool {
    is_word(byte) || byte == b'.' || byte == b'-'
}

fn is_block_label(line: &str) -> bool {
    let number = line
        .strip_prefix("bb.")
        .and_then(|rest| token(rest, is_digit));
    number.is_some() && line.ends_with(':')
}

/// Whether `line` can precede a block's first instruction, as `liveins:` does.
fn is_block_preamble(line: &str) -> bool {
    let (key, rest) = span(line, |byte| byte.is_ascii_lowercase());
    let is_key = !key.is_empty() && (rest == ":" || rest.starts_with(": "));
    line.is_empty() || line.starts_with(';') || is_key || is_block_label(line)
}
