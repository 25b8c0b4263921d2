//! Turns a check file into a list of checks, or says what is wrong with it.
//!
//! All of it is compiled before any input is read, so a bad pattern is an error even where an
//! earlier check would have failed.

mod defines;
mod expression;
mod numeric;
mod pattern;
mod script;
mod variables;

use std::ops::Range;

use bstr::ByteSlice;

pub(crate) use pattern::{Computed, Part, Substitution};
pub(crate) use script::Script;
pub(crate) use variables::{Value, Variable};

use crate::options::Options;
use crate::regex::Regex;
use crate::syntax::{Directive, Kind, Malformed, Prefixes, Problem, trim_blanks};
use pattern::PatternCompiler;

/// An error, with its offset in the [`Script`] if it has one.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub at: Option<usize>,
    pub message: String,
}

impl Diagnostic {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            at: Some(at),
            message,
        }
    }

    pub fn bare(message: String) -> Self {
        Self { at: None, message }
    }
}

/// The errors that keep the input from being checked, and the exit status for them.
#[derive(Debug)]
pub(crate) struct Rejection {
    pub diagnostics: Vec<Diagnostic>,
    /// Whether LLVM prints an empty line after each that has a location.
    pub spaced: bool,
    pub status: u8,
}

impl Rejection {
    fn of(diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            diagnostics,
            spaced: false,
            status: 2,
        }
    }

    fn spaced(self) -> Self {
        Self {
            spaced: true,
            ..self
        }
    }
}

impl From<Diagnostic> for Rejection {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::of(vec![diagnostic])
    }
}

/// One directive, or one `--implicit-check-not`.
#[derive(Debug)]
pub(crate) struct Check<'a> {
    pub prefix: &'a str,
    pub kind: Kind,
    pub literal: bool,
    pub pattern: Range<usize>,
    /// A range of [`CheckFile::parts`], which is empty if the pattern is plain text.
    parts: Range<usize>,
}

impl Check<'_> {
    /// What messages call it, such as `CHECK-NEXT{LITERAL}`.
    pub fn name(&self) -> String {
        let modifiers = if self.literal { "{LITERAL}" } else { "" };
        self.name_without_modifiers() + modifiers
    }

    pub fn name_without_modifiers(&self) -> String {
        match self.kind.suffix() {
            Some(suffix) => format!("{}-{suffix}", self.prefix),
            None => self.prefix.to_owned(),
        }
    }

    pub fn count(&self) -> u32 {
        match self.kind {
            Kind::Count(count) => count,
            _ => 1,
        }
    }

    pub fn is_plain_text(&self) -> bool {
        self.parts.is_empty() && self.kind != Kind::Empty
    }

    /// Whether it must match after the check before it, unlike a DAG or a NOT.
    pub fn is_ordered(&self) -> bool {
        !matches!(self.kind, Kind::Dag | Kind::Not)
    }
}

pub(crate) struct CheckFile<'a> {
    pub script: &'a Script,
    pub options: &'a Options,
    pub checks: Vec<Check<'a>>,
    pub implicit_nots: Vec<Check<'a>>,
    pub regexes: Vec<Regex>,
    pub variables: Vec<Variable<'a>>,
    /// The end of the last directive, where messages about the end of the input point.
    pub end: usize,
    /// Why LLVM 22 would refuse the file, if it would.
    pub refusal_of_22: Option<Diagnostic>,
    parts: Vec<Part>,
}

impl<'a> CheckFile<'a> {
    pub fn compile(script: &'a Script, options: &'a Options) -> Result<Self, Rejection> {
        let mut compiler = Compiler {
            text: &script.text,
            options,
            patterns: PatternCompiler::new(&script.text, options.ignore_case),
        };
        defines::define_all(script, &options.defines, &mut compiler.patterns.variables)?;
        let prefixes = Prefixes::new(&options.check_prefixes, &options.comment_prefixes)
            .map_err(|error| Diagnostic::bare(format!("error: {error}")))?;
        let implicit = script
            .implicit_patterns
            .iter()
            .map(|span| compiler.implicit_not(span.clone()));
        let implicit_nots = implicit.collect::<Result<_, _>>()?;

        let mut checks = Vec::new();
        let mut used = vec![false; options.check_prefixes.len().max(1)];
        let (mut end, mut anchored) = (0, false);
        for directive in prefixes.scan(&script.text[..script.file_end]) {
            let directive = directive.map_err(|malformed| compiler.complain(&malformed))?;
            end = directive.line_end;
            if let Some(index) = directive.prefix_index {
                used[index] = true;
                let check = compiler.directive(&directive, anchored)?;
                anchored |= check.is_ordered();
                checks.push(check);
            }
        }
        require_use(&prefixes, &used, options)?;

        let PatternCompiler {
            parts,
            regexes,
            variables,
            refusal_of_22,
            ..
        } = compiler.patterns;
        let variables = variables.all;
        Ok(Self {
            script,
            options,
            checks,
            implicit_nots,
            regexes,
            variables,
            end,
            refusal_of_22,
            parts,
        })
    }

    pub fn parts(&self, check: &Check<'_>) -> &[Part] {
        &self.parts[check.parts.clone()]
    }

    pub fn substitutions(
        &self,
        check: &Check<'_>,
    ) -> impl Iterator<Item = &Substitution> + use<'_> {
        self.parts(check).iter().filter_map(|part| match part {
            Part::Substitution(substitution) => Some(substitution),
            _ => None,
        })
    }

    /// Whether `check` both defines and uses variables, so that a match may change what it searches
    /// for next.
    pub fn feeds_itself(&self, check: &Check<'_>) -> bool {
        let captures = |part: &Part| matches!(part, Part::Capture(_));
        self.substitutions(check).next().is_some() && self.parts(check).iter().any(captures)
    }

    pub fn text(&self, span: &Range<usize>) -> &'a [u8] {
        &self.script.text[span.clone()]
    }
}

struct Compiler<'a> {
    text: &'a [u8],
    options: &'a Options,
    patterns: PatternCompiler<'a>,
}

impl<'a> Compiler<'a> {
    fn keeps_blanks(&self) -> bool {
        self.options.strict_whitespace && self.options.match_full_lines
    }

    fn implicit_not(&mut self, mut pattern: Range<usize>) -> Result<Check<'a>, Rejection> {
        if !self.keeps_blanks() {
            let trimmed = trim_blanks(self.text, pattern.clone());
            pattern.end = if trimmed.is_empty() {
                pattern.start
            } else {
                trimmed.end
            };
        }
        let (prefix, kind) = ("IMPLICIT-CHECK", Kind::Not);
        self.with_parts(
            Check {
                prefix,
                kind,
                literal: false,
                pattern,
                parts: 0..0,
            },
            None,
        )
    }

    /// Compiles one directive. `anchored` is whether an ordered check has come before it.
    fn directive(
        &mut self,
        directive: &Directive<'a>,
        anchored: bool,
    ) -> Result<Check<'a>, Rejection> {
        let &Directive {
            prefix,
            kind,
            literal,
            ..
        } = directive;
        let pattern = match self.keeps_blanks() {
            true => directive.head.end..directive.line_end,
            false => directive.pattern.clone(),
        };
        let check = Check {
            prefix,
            kind,
            literal,
            pattern,
            parts: 0..0,
        };
        let check = self.with_parts(check, Some(directive.line))?;

        let involves_variable = |part: &Part| match part {
            Part::Capture(id) => self.patterns.variables.all[*id].is_string,
            _ => matches!(part, Part::Substitution(_)),
        };
        let message = match kind {
            Kind::Label
                if self.patterns.parts[check.parts.clone()]
                    .iter()
                    .any(involves_variable) =>
            {
                format!("found '{prefix}-LABEL:' with variable definition or use")
            }
            Kind::Next | Kind::Same | Kind::Empty if !anchored => {
                let name = check.name_without_modifiers();
                format!("found '{name}' without previous '{prefix}: line")
            }
            _ => return Ok(check),
        };
        Err(Diagnostic::new(directive.head.start, message).into())
    }

    fn with_parts(
        &mut self,
        mut check: Check<'a>,
        line: Option<usize>,
    ) -> Result<Check<'a>, Rejection> {
        let (prefix, pattern) = (check.prefix, check.pattern.clone());
        if pattern.is_empty() != (check.kind == Kind::Empty) {
            let what = match check.kind {
                Kind::Empty => "non-empty check string for empty check",
                _ => "empty check string",
            };
            let message = format!("found {what} with prefix '{prefix}:'");
            return Err(Diagnostic::new(pattern.start, message).into());
        }
        if check.literal {
            return Ok(check);
        }
        let first = self.patterns.parts.len();
        self.patterns.compile(pattern, line)?;
        let parts = &mut self.patterns.parts;
        if matches!(parts[first..], [Part::Text(_)]) && !self.options.covers_line(check.kind) {
            parts.pop();
        }
        check.parts = first..parts.len();
        Ok(check)
    }

    fn complain(&self, malformed: &Malformed<'_>) -> Diagnostic {
        let Malformed { prefix, head, .. } = malformed;
        match malformed.problem {
            Problem::Misspelled => {
                let written = self.text[head.clone()].as_bstr();
                Diagnostic::new(head.start, format!("misspelled directive '{written}'"))
            }
            Problem::NotCombination => Diagnostic::new(
                head.end,
                format!("unsupported -NOT combo on prefix '{prefix}'"),
            ),
            Problem::BadCount => Diagnostic::new(
                head.end,
                format!("invalid count in -COUNT specification on prefix '{prefix}'"),
            ),
        }
    }
}

/// Fails if a check prefix is unused and the options don't allow that. It is likely a typo, which
/// would make a test check nothing.
fn require_use(
    prefixes: &Prefixes<'_>,
    used: &[bool],
    options: &Options,
) -> Result<(), Diagnostic> {
    let only_implicit = options.check_prefixes.is_empty() && !options.implicit_check_not.is_empty();
    let tolerated = options.allow_unused_prefixes && used.contains(&true);
    if only_implicit || tolerated || !used.contains(&false) {
        return Ok(());
    }
    let unused = prefixes.check_prefixes().filter(|&(index, _)| !used[index]);
    let names: Vec<_> = unused.map(|(_, name)| format!("'{name}:'")).collect();
    let plural = if names.len() > 1 { "es" } else { "" };
    let names = names.join(", ");
    Err(Diagnostic::bare(format!(
        "error: no check strings found with prefix{plural} {names}"
    )))
}
