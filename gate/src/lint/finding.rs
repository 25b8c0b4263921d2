//! The rules, and what they find.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use bstr::ByteSlice;
pub use rlit_update_checks::Allowances;
use rlit_update_checks::emulate::WRONG_CODE;
use serde::{Serialize, Serializer};

use crate::text::printable;

/// What an `rlit-allow` comment calls generated checks that are loose on purpose.
pub const INEXACT: &str = "inexact-checks";
/// How much of a long line is kept on each side of a finding.
const MARGIN: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rule {
    MisspelledDirective,
    UnusedPrefix,
    MisspelledKeyword,
    LostContinuation,
    LetterEscape,
    PrefixClash,
    StubOnly,
    UncheckedFunction,
    UnknownFeature,
    UnverifiedDiagnostic,
    LostChecks,
    WrongCode,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Rule::MisspelledDirective => "misspelled-directive",
            Rule::UnusedPrefix => "unused-prefix",
            Rule::MisspelledKeyword => "misspelled-keyword",
            Rule::LostContinuation => "lost-continuation",
            Rule::LetterEscape => "letter-escape",
            Rule::PrefixClash => "prefix-clash",
            Rule::StubOnly => "stub-only",
            Rule::UncheckedFunction => "unchecked-function",
            Rule::UnknownFeature => "unknown-feature",
            Rule::UnverifiedDiagnostic => "unverified-diagnostic",
            Rule::LostChecks => "lost-checks",
            Rule::WrongCode => WRONG_CODE,
        }
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What a rule reports, before it is placed in a file.
#[derive(Debug)]
pub struct Flaw {
    pub rule: Rule,
    /// Bytes of the file. Only the part on the first line is shown.
    pub span: Range<usize>,
    pub message: String,
    pub fix: String,
    /// What the flaw is about, in words that survive edits elsewhere in the file. A flaw is old
    /// if the base revision had all of these.
    pub subjects: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: Rule,
    pub path: String,
    pub line: usize,
    pub message: String,
    pub fix: String,
    /// The line, or as much of it as is worth showing.
    pub source: String,
    /// The offending bytes of `source`.
    pub span: Range<usize>,
    #[serde(skip)]
    pub subjects: Vec<String>,
}

/// The bytes of each line, without its `\n`.
pub fn line_spans(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let ends = memchr::memchr_iter(b'\n', text).chain([text.len()]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end))
}

pub fn line_start(text: &[u8], offset: usize) -> usize {
    text[..offset].rfind_byte(b'\n').map_or(0, |end| end + 1)
}

/// Where a function's name stands on the line that defines it.
pub fn name_in(text: &[u8], line: Range<usize>, name: &str) -> Option<Range<usize>> {
    let within = &text[line.clone()];
    let global = within.find(format!("@{name}")).map(|at| at + 1);
    let start = line.start + global.or_else(|| within.rfind(name))?;
    Some(start..start + name.len())
}

/// Puts the flaws of one file in order and gives each its line.
pub fn place(path: &str, text: &[u8], mut flaws: Vec<Flaw>) -> Vec<Finding> {
    flaws.sort_by_key(|flaw| flaw.span.start);
    let (mut line, mut counted) = (1, 0);
    let findings = flaws.into_iter().map(|flaw| {
        let start = flaw.span.start;
        line += memchr::memchr_iter(b'\n', &text[counted..start]).count();
        counted = start;
        let before = &text[line_start(text, start).max(start.saturating_sub(MARGIN))..start];
        let rest = text[start..].lines().next().unwrap_or_default();
        let (culprit, after) = rest.split_at(flaw.span.len().min(rest.len()).min(2 * MARGIN));
        let after = &after[..after.len().min(MARGIN)];
        let [before, culprit, after] = [before, culprit, after].map(printable);
        Finding {
            rule: flaw.rule,
            path: path.into(),
            line,
            message: Vec::from_iter(flaw.message.split('\n').map(printable)).join("\n"),
            fix: printable(flaw.fix),
            span: before.len()..before.len() + culprit.len(),
            source: before + &culprit + &after,
            subjects: flaw.subjects,
        }
    });
    findings.collect()
}

impl Finding {
    pub fn message_in_one_line(&self) -> String {
        self.message.replace('\n', "; ")
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }
}

/// Displays with colours, as a compiler would.
impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let snippet = Snippet::source(&self.source)
            .path(&self.path)
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(self.span.clone()));
        let title = Level::ERROR
            .primary_title(&self.message)
            .id(self.rule.name());
        let group = title
            .element(snippet)
            .element(Level::HELP.message(&self.fix));
        f.write_str(&Renderer::styled().render(&[group]))
    }
}
