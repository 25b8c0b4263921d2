//! Joins the check file and the command line's patterns into one text.
//!
//! A single offset then locates anything, whichever of them it came from.

use std::ops::Range;

use crate::canonical::canonicalize;
use crate::options::Options;

const IMPLICIT_OPENING: &[u8] = b"-implicit-check-not='";

pub(crate) struct Script {
    pub text: Vec<u8>,
    /// The check file comes first, and ends here.
    pub file_end: usize,
    /// Each `-D`, with a numeric one rewritten as `#NAME:EXPRESSION`.
    pub(super) definitions: Vec<Range<usize>>,
    pub(super) implicit_patterns: Vec<Range<usize>>,
    /// The made-up files that messages about the command line quote.
    annexes: Vec<(&'static str, Range<usize>)>,
}

impl Script {
    pub fn new(mut check_file: Vec<u8>, options: &Options) -> Self {
        canonicalize(&mut check_file, options.strict_whitespace);
        let mut script = Self {
            file_end: check_file.len(),
            text: check_file,
            definitions: Vec::new(),
            implicit_patterns: Vec::new(),
            annexes: Vec::new(),
        };
        if !options.defines.is_empty() {
            script.annex("Global defines", |script| {
                for (number, define) in (1..).zip(&options.defines) {
                    script.push_definition(number, define);
                }
            });
        }
        for pattern in &options.implicit_check_not {
            script.annex("command line", |script| {
                script.push(IMPLICIT_OPENING);
                let pattern = script.push(pattern);
                script.implicit_patterns.push(pattern);
                script.push(b"'");
            });
        }
        script
    }

    /// The name and span of the made-up file that `offset` is in, unless it is in the check file.
    pub fn annex_at(&self, offset: usize) -> Option<&(&'static str, Range<usize>)> {
        let started = self
            .annexes
            .partition_point(|(_, span)| span.start <= offset);
        self.annexes[..started].last()
    }

    /// Which `--implicit-check-not` has its pattern at `offset`, counting from 1.
    pub fn implicit_number(&self, offset: usize) -> Option<usize> {
        let index = self
            .implicit_patterns
            .binary_search_by_key(&offset, |span| span.start);
        Some(index.ok()? + 1)
    }

    fn annex(&mut self, name: &'static str, write: impl FnOnce(&mut Self)) {
        let start = self.push(b"\n").end;
        write(self);
        self.annexes.push((name, start..self.text.len()));
    }

    fn push_definition(&mut self, number: usize, define: &[u8]) {
        self.push(format!("Global define #{number}: ").as_bytes());
        let mut definition = self.push(define);
        if let (Some(b'#'), Some(equals)) = (define.first(), memchr::memchr(b'=', define)) {
            self.push(b" (parsed as: [[");
            definition = self.push(define);
            self.text[definition.start + equals] = b':';
            self.push(b"]])");
        }
        self.push(b"\n");
        self.definitions.push(definition);
    }

    fn push(&mut self, text: &[u8]) -> Range<usize> {
        self.text.extend_from_slice(text);
        self.text.len() - text.len()..self.text.len()
    }
}
