//! Check lines, apart from the prefix that they stand under.

use std::borrow::Cow;

use rlit_filecheck::syntax::Kind;

use crate::Format;

/// One check line.
#[derive(Clone, Debug)]
pub struct Check<'a> {
    pub kind: Kind,
    /// Everything after the prefix, such as `-NEXT:    s_endpgm`.
    pub(crate) tail: Cow<'a, str>,
}

impl Check<'_> {
    /// The padding that lines a plain directive's pattern up with those of `-NEXT:` lines.
    pub(crate) const PLAIN_PADDING: &'static str = "       ";

    pub(crate) fn new(kind: Kind, padding: &str, pattern: &str) -> Self {
        let (dash, suffix) = kind.suffix().map_or(("", ""), |suffix| ("-", suffix));
        let tail = [dash, suffix, ":", padding, pattern].concat().into();
        Self { kind, tail }
    }

    /// What follows the colon, without the blanks around it.
    pub fn pattern(&self) -> &str {
        self.padded_pattern().trim_ascii()
    }

    /// What follows the prefix, such as `-NEXT:    s_endpgm`.
    pub fn after_prefix(&self) -> &str {
        &self.tail
    }

    pub(crate) fn padded_pattern(&self) -> &str {
        self.tail.split_once(':').map_or("", |(_, pattern)| pattern)
    }

    /// Whether it can be the first line of a generated block.
    pub(crate) fn opens_block(&self) -> bool {
        self.kind == Kind::Label || self.pattern().starts_with("Function Attrs:")
    }

    /// Whether several blanks follow the colon, as generators write them and few people do.
    pub(crate) fn is_padded(&self) -> bool {
        self.padded_pattern().starts_with("  ")
    }

    /// Whether the two ask the same of FileCheck.
    pub(crate) fn is_like(&self, other: &Check) -> bool {
        let (ours, theirs) = (self.pattern(), other.pattern());
        let words = str::split_ascii_whitespace;
        self.kind == other.kind && (ours == theirs || words(ours).eq(words(theirs)))
    }
}

/// The checks of one function, starting with its label.
#[derive(Clone, Debug, Default)]
pub struct Block<'a> {
    /// What precedes the prefix on each line, such as `  ; `.
    pub(crate) lead: Cow<'a, str>,
    pub checks: Vec<Check<'a>>,
}

impl Block<'_> {
    pub(crate) fn new(format: Format, indent: usize) -> Self {
        let lead = format!("{:indent$}{} ", "", format.check_leader()).into();
        let checks = Vec::new();
        Self { lead, checks }
    }

    pub(crate) fn push(&mut self, kind: Kind, padding: &str, pattern: &str) {
        self.checks.push(Check::new(kind, padding, pattern));
    }

    /// The checks that follow the function's label and signature.
    pub fn body(&self) -> &[Check<'_>] {
        let label = self.checks.iter().position(|c| c.kind == Kind::Label);
        let rest = &self.checks[label.map_or(0, |index| index + 1)..];
        &rest[rest.iter().take_while(|c| c.kind == Kind::Same).count()..]
    }

    /// The indexes of the checks that match a line each, but lack a generator's padding.
    pub(crate) fn unpadded(&self) -> Vec<usize> {
        let is_unpadded = |check: &Check| {
            matches!(check.kind, Kind::Plain | Kind::Next)
                && !check.opens_block()
                && !check.is_padded()
        };
        (0..self.checks.len())
            .filter(|&place| is_unpadded(&self.checks[place]))
            .collect()
    }

    pub(crate) fn label(&self) -> Option<&str> {
        let label = self.checks.iter().find(|check| check.kind == Kind::Label);
        label.map(Check::pattern)
    }

    /// Whether the two ask the same of FileCheck.
    pub fn is_like(&self, other: &Block) -> bool {
        let mut pairs = self.checks.iter().zip(&other.checks);
        self.checks.len() == other.checks.len() && pairs.all(|(a, b)| a.is_like(b))
    }
}
