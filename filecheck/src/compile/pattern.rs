//! Compiles the pieces of a pattern into parts, with names resolved and regexes parsed.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::numeric::NumericBlock;
use super::variables::{Variables, leading_name};
use super::{Diagnostic, Rejection};
use crate::number::{Expression, Format};
use crate::regex::{BACKREF_LIMIT, Regex, SIZE_LIMIT};
use crate::syntax::{Piece, PieceError, pieces};

/// The highest group that LLVM 22 can refer back to.
const OLD_BACKREF_LIMIT: usize = 9;

fn too_many_backrefs(at: usize, limit: usize) -> Diagnostic {
    Diagnostic::new(
        at,
        format!("Can't back-reference more than {limit} variables"),
    )
}

/// One part of a compiled pattern. Regexes and variables are indices into the tables of the
/// [`super::CheckFile`].
#[derive(Debug)]
pub(crate) enum Part {
    Text(Range<usize>),
    /// A regex. If `grouped`, it takes up a group number.
    Regex {
        regex: usize,
        grouped: bool,
    },
    /// The next parts, up to [`Part::EndCapture`], define this variable.
    Capture(usize),
    EndCapture,
    /// A use of what this group captured earlier on the same line.
    Backref(usize),
    Substitution(Substitution),
}

/// Text that isn't known until just before the search.
#[derive(Debug)]
pub(crate) enum Substitution {
    /// A string variable, which the script names at `at`.
    Text {
        variable: usize,
        at: usize,
    },
    Number(Box<Computed>),
}

#[derive(Debug)]
pub(crate) struct Computed {
    pub span: Range<usize>,
    pub format: Format,
    pub expression: Expression,
}

/// Compiles patterns one after another into shared tables.
#[derive(Default)]
pub(super) struct PatternCompiler<'a> {
    pub parts: Vec<Part>,
    pub regexes: Vec<Regex>,
    pub variables: Variables<'a>,
    pub refusal_of_22: Option<Diagnostic>,
    text: &'a [u8],
    ignore_case: bool,
    /// The index of each regex by its source, since generated tests repeat a handful thousands of
    /// times.
    regex_ids: FxHashMap<Box<[u8]>, usize>,
    /// Of the current pattern: its groups so far, the size of its regexes, and its string captures.
    groups: usize,
    size: usize,
    captures: FxHashMap<usize, usize>,
}

impl<'a> PatternCompiler<'a> {
    pub fn new(text: &'a [u8], ignore_case: bool) -> Self {
        Self {
            text,
            ignore_case,
            ..Self::default()
        }
    }

    /// Appends the parts of the pattern at `span`.
    pub fn compile(&mut self, span: Range<usize>, line: Option<usize>) -> Result<(), Rejection> {
        (self.groups, self.size) = (0, 0);
        self.captures.clear();
        // LLVM parenthesises a regex if a `|` comes anywhere after its start. That shows in the
        // numbering of groups.
        let mut last_bar = None;
        for piece in pieces(self.text, span.clone()) {
            match piece? {
                Piece::Text(text) => self.parts.push(Part::Text(text)),
                Piece::Regex(regex) => {
                    let bar =
                        *last_bar.get_or_insert_with(|| self.text[span.clone()].rfind_byte(b'|'));
                    let grouped = bar.is_some_and(|bar| span.start + bar >= regex.start);
                    self.regex(&self.text[regex.clone()], regex.start, grouped)?;
                }
                Piece::Capture { name, regex } => self.capture(name, regex)?,
                Piece::Use(name) => self.use_of(name, line)?,
                Piece::Numeric(block) => {
                    let parsed =
                        NumericBlock::parse(self.text, block.clone(), line, &mut self.variables);
                    self.number(parsed.map_err(Rejection::spaced)?, block)?;
                }
            }
        }
        Ok(())
    }

    fn regex(&mut self, source: &[u8], at: usize, grouped: bool) -> Result<(), Diagnostic> {
        let regex = match self.regex_ids.get(source) {
            Some(&known) => known,
            None => {
                let invalid = |error| Diagnostic::new(at, format!("invalid regex: {error}"));
                self.regexes
                    .push(Regex::parse(source, self.ignore_case).map_err(invalid)?);
                self.regex_ids.insert(source.into(), self.regexes.len() - 1);
                self.regexes.len() - 1
            }
        };
        self.groups += usize::from(grouped) + self.regexes[regex].groups;
        self.size += self.regexes[regex].size;
        if self.size > SIZE_LIMIT {
            let message = format!("invalid regex: larger than the limit of {SIZE_LIMIT} steps");
            return Err(Diagnostic::new(at, message));
        }
        self.parts.push(Part::Regex { regex, grouped });
        Ok(())
    }

    /// The name that `span` starts with.
    fn name(&self, span: Range<usize>, block_end: usize) -> Result<&'a str, Rejection> {
        if let Some(blank) = self.text[span.clone()]
            .iter()
            .position(|b| b" \t".contains(b))
        {
            return Err(Diagnostic::new(span.start + blank, "unexpected whitespace").into());
        }
        leading_name(self.text, span.start..block_end)
            .map_err(|error| Rejection::from(error).spaced())
    }

    fn capture(&mut self, span: Range<usize>, regex: Range<usize>) -> Result<(), Rejection> {
        let name = self.name(span.clone(), regex.end)?;
        if name.starts_with('@') || name.len() != span.len() {
            return Err(
                Diagnostic::new(span.start, "invalid name in string variable definition").into(),
            );
        }
        let variable = self.variables.define_string(name, span.start)?;
        self.open_capture(variable);
        self.captures.insert(variable, self.groups);
        if !regex.is_empty() {
            self.regex(&self.text[regex.clone()], regex.start, false)?;
        }
        self.parts.push(Part::EndCapture);
        Ok(())
    }

    fn open_capture(&mut self, variable: usize) {
        self.groups += 1;
        self.parts.push(Part::Capture(variable));
    }

    fn use_of(&mut self, span: Range<usize>, line: Option<usize>) -> Result<(), Rejection> {
        let (name, at) = (self.name(span.clone(), span.end)?, span.start);
        if name.starts_with('@') {
            let parsed =
                NumericBlock::parse_line_offset(self.text, span.clone(), line, &mut self.variables);
            return Ok(self.number(parsed.map_err(Rejection::spaced)?, span)?);
        }
        if name.len() != span.len() {
            return Err(Diagnostic::new(at, "invalid name in string variable use").into());
        }
        let variable = self.variables.id(name);
        self.parts.push(match self.captures.get(&variable) {
            None => Part::Substitution(Substitution::Text { variable, at }),
            Some(&group @ ..=BACKREF_LIMIT) => {
                if group > OLD_BACKREF_LIMIT {
                    self.refusal_of_22
                        .get_or_insert_with(|| too_many_backrefs(at, OLD_BACKREF_LIMIT));
                }
                Part::Backref(group)
            }
            Some(_) => return Err(too_many_backrefs(at, BACKREF_LIMIT).into()),
        });
        Ok(())
    }

    fn number(&mut self, block: NumericBlock, span: Range<usize>) -> Result<(), Diagnostic> {
        let NumericBlock {
            format,
            defines,
            expression,
        } = block;
        if let Some(variable) = defines {
            self.open_capture(variable);
        }
        match expression {
            Some(expression) => {
                let computed = Box::new(Computed {
                    span,
                    format,
                    expression,
                });
                self.parts
                    .push(Part::Substitution(Substitution::Number(computed)));
            }
            None => self.regex(format.wildcard().as_bytes(), span.start, false)?,
        }
        self.parts.extend(defines.map(|_| Part::EndCapture));
        Ok(())
    }
}

impl From<PieceError> for Rejection {
    fn from(error: PieceError) -> Self {
        let mut rejection = Self::from(Diagnostic::new(error.offset(), error.to_string()));
        // LLVM exits with 1 for this one error.
        if let PieceError::StrayBracket(_) = error {
            rejection.status = 1;
        }
        rejection
    }
}
