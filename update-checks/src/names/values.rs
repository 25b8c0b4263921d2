//! Finds the values in a line of output whose names or numbers the checks should not depend on.

use std::ops::Range;

use crate::Settings;
use crate::text::{is_digit, is_name, span, token};

/// A kind of value, and how it is written.
#[derive(Debug)]
pub(crate) struct ValueKind {
    /// What a variable's name starts with, if the value has only a number.
    pub stem: &'static str,
    /// Values with the same text are the same value if their kinds have the same space.
    pub space: char,
    /// The text before the value itself. `*` stands for any metadata key.
    lead: &'static str,
    pub shape: Shape,
    /// It counts only where a search starts: at the start of the line, or right after a value.
    is_anchored: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Name,
    /// A name, followed by a colon.
    Label,
    Symbol,
    Number,
    /// `!` and a number.
    Node,
    /// A number that changes with every LLVM build, so its variable is numbered by appearance.
    Opcode,
    /// An address in the compiler's memory. Its variable is also numbered by appearance.
    Address,
}

impl ValueKind {
    /// Whether its variables last for one function.
    pub fn is_local(&self) -> bool {
        self.space == '%'
    }
}

impl Shape {
    /// The regex that defines a variable.
    pub fn regex(self) -> &'static str {
        match self {
            Self::Name | Self::Label => ".*",
            Self::Symbol => r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#,
            Self::Number | Self::Opcode => "[0-9]+",
            Self::Node => "![0-9]+",
            Self::Address => "0x[0-9a-f]+",
        }
    }

    /// The length of the value that `text` starts with.
    fn length(self, text: &str) -> Option<usize> {
        let (_, rest) = match self {
            Self::Name | Self::Label => token(text, is_name),
            Self::Symbol => token(text, |byte| is_name(byte) || b"\"\\".contains(&byte)),
            Self::Number | Self::Opcode => token(text, is_digit),
            Self::Node => token(text.strip_prefix('!')?, is_digit),
            Self::Address => token(text.strip_prefix("0x")?, |b| {
                is_digit(b) || (b'a'..=b'f').contains(&b)
            }),
        }?;
        Some(text.len() - rest.len())
    }
}

const fn kind(stem: &'static str, space: char, lead: &'static str, shape: Shape) -> ValueKind {
    ValueKind {
        stem,
        space,
        lead,
        shape,
        is_anchored: false,
    }
}

const fn anchored(kind: ValueKind) -> ValueKind {
    ValueKind {
        is_anchored: true,
        ..kind
    }
}

const fn node(stem: &'static str, lead: &'static str) -> ValueKind {
    kind(stem, '!', lead, Shape::Node)
}

/// The kinds of value in an IR function. The first row that matches wins. The first two are new in
/// version 5.
const IN_FUNCTIONS: &[ValueKind] = &[
    kind("BB", '%', "label %", Shape::Name),
    anchored(kind("BB", '%', "", Shape::Label)),
    kind("TMP", '%', "%", Shape::Name),
    kind("ATTR", '#', "#", Shape::Number),
    kind("GLOB", '@', "@", Shape::Number),
    anchored(kind("GLOBNAMED", '@', "@", Shape::Symbol)),
    node("DBG", "!dbg "),
    node("DIASSIGNID", "!DIAssignID "),
    node("PROF", "!prof "),
    node("TBAA", "!tbaa "),
    node("TBAA_STRUCT", "!tbaa.struct "),
    node("RNG", "!range "),
    node("LOOP", "!llvm.loop "),
    node("ACC_GRP", "!llvm.access.group "),
    anchored(node("META", "")),
    node("META", "*"),
    node("META", " "),
    node("META", ","),
    node("META", "("),
];

const IN_GLOBALS: &[ValueKind] = &[
    kind("ATTR", '#', "attributes #", Shape::Number),
    kind("GLOB", '@', "@", Shape::Number),
    node("META", ""),
];

const IN_ASSEMBLY: &[ValueKind] = &[
    kind("MCINST", 'I', "<MCInst #", Shape::Opcode),
    kind("MCREG", 'R', "<MCOperand Reg:", Shape::Opcode),
];

const IN_ANALYSES: &[ValueKind] = &[kind("GRP", 'G', "", Shape::Address)];

/// Whether an unnamed value could get the variable `name`.
pub(super) fn is_reserved(name: &str) -> bool {
    let stem = crate::text::without_trailing_digits(name);
    stem != name && IN_FUNCTIONS.iter().any(|kind| kind.stem == stem)
}

/// One occurrence of a value.
#[derive(Clone, Debug)]
pub(crate) struct Value<'t> {
    pub kind: &'static ValueKind,
    pub lead: &'t str,
    pub text: &'t str,
    pub trail: &'t str,
    /// The place of all three in the line.
    pub span: Range<usize>,
}

/// The kinds of value that one kind of text holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Values {
    Ir { names_blocks: bool },
    IrGlobals,
    Assembly,
    Analysis,
}

impl Values {
    pub fn ir(settings: &Settings) -> Self {
        let names_blocks = settings.version() >= 5;
        Self::Ir { names_blocks }
    }

    fn kinds(self) -> &'static [ValueKind] {
        match self {
            Self::Ir { names_blocks: true } => IN_FUNCTIONS,
            Self::Ir {
                names_blocks: false,
            } => &IN_FUNCTIONS[2..],
            Self::IrGlobals => IN_GLOBALS,
            Self::Assembly => IN_ASSEMBLY,
            Self::Analysis => IN_ANALYSES,
        }
    }

    /// A quick test of whether a value that is not anchored can start `text`.
    fn may_start(self, text: &[u8]) -> bool {
        match self {
            Self::Ir { .. } => matches!(
                text,
                [b'%' | b'#' | b'@' | b'!', ..] | [b'l', b'a', ..] | [b' ' | b',' | b'(', b'!', ..]
            ),
            Self::IrGlobals => matches!(text, [b'@' | b'!', ..] | [b'a', b't', ..]),
            Self::Assembly => matches!(text, [b'<', b'M', ..]),
            Self::Analysis => matches!(text, [b'0', b'x', ..]),
        }
    }

    /// Whether what surrounds a value sets it apart.
    fn is_delimited(self, before: &str, after: &str) -> bool {
        let ends_with_any =
            |marks: &str| after.is_empty() || after.starts_with(|c| marks.contains(c));
        match self {
            Self::Ir { .. } | Self::IrGlobals => ends_with_any(", \t()}]"),
            Self::Assembly => {
                ends_with_any("> \t") && before.trim_ascii_end().ends_with(['#', '/'])
            }
            Self::Analysis => after.starts_with(':') || after.starts_with("):"),
        }
    }

    pub fn find_all(self, line: &str) -> Vec<Value<'_>> {
        let (mut values, mut anchor, mut at) = (Vec::new(), 0, 0);
        while at < line.len() {
            let is_candidate = at == anchor || self.may_start(&line.as_bytes()[at..]);
            let mut kinds = self
                .kinds()
                .iter()
                .filter(|kind| !kind.is_anchored || at == anchor);
            if is_candidate && let Some(value) = kinds.find_map(|kind| self.read(kind, line, at)) {
                // The delimiter belongs to this value, and cannot lead the next.
                anchor = value.span.end + 1;
                at = anchor;
                values.push(value);
            } else {
                at += 1;
            }
        }
        values
    }

    fn read<'t>(self, kind: &'static ValueKind, line: &'t str, at: usize) -> Option<Value<'t>> {
        let (before, from_lead) = line.split_at_checked(at)?;
        let from_text = match kind.lead {
            "*" => {
                let is_key = |byte: u8| byte.is_ascii_lowercase() || byte == b'.';
                token(from_lead.strip_prefix('!')?, is_key)?
                    .1
                    .strip_prefix(' ')?
            }
            lead => from_lead.strip_prefix(lead)?,
        };
        let (text, rest) = from_text.split_at(kind.shape.length(from_text)?);
        let trail = if kind.shape == Shape::Label { ":" } else { "" };
        let after = rest.strip_prefix(trail)?;
        self.is_delimited(before, after).then(|| Value {
            kind,
            lead: &from_lead[..from_lead.len() - from_text.len()],
            text,
            trail,
            span: at..line.len() - after.len(),
        })
    }

    /// `line` without the local values whose names `is_dropped` picks.
    pub fn without_locals(self, line: &str, is_dropped: impl Fn(&str) -> bool) -> String {
        let mut result = line.to_owned();
        for value in self.find_all(line).into_iter().rev() {
            if value.kind.is_local() && is_dropped(value.text) {
                result.replace_range(value.span, "");
            }
        }
        result
    }
}

/// The metadata nodes that `text` mentions, as in `!12`.
pub(crate) fn nodes(text: &str) -> impl Iterator<Item = &str> {
    memchr::memchr_iter(b'!', text.as_bytes()).filter_map(|start| {
        let digits = span(&text[start + 1..], is_digit).0.len();
        (digits > 0).then(|| &text[start..=start + digits])
    })
}
