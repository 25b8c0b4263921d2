//! Decides whether checks say exactly what a compiler printed.
//!
//! FileCheck is content with part of a line, and with any lines between two plain checks. Here the
//! output is scrubbed as it would be for new checks, and must then pair up with the old ones line
//! for line, directive for directive. A variable stands for one whole value, so neither its name nor
//! whether an older generator spelled the value out makes a difference.

use rlit_filecheck::syntax::{Kind, Piece, pieces};
use rustc_hash::FxHashMap;

use crate::block::{Block, Check};
use crate::format::{Dialect, Place, Printed};
use crate::names::{Counters, Namer};
use crate::text::{BLANKS, is_digit, is_name, is_number, token, without_trailing_digits};

/// What a variable's regex may start with: the sigils, and what generators put before them.
const LEADS: [&str; 6] = ["label %", "%", "!", "#", "@", "0x"];

/// The values that variables have had so far, under one RUN line.
#[derive(Default)]
pub(crate) struct Bindings {
    values: FxHashMap<String, String>,
    /// The variable of each local value in the current block.
    names: FxHashMap<String, String>,
    /// Whether a global's variable must carry its present number, as in new checks.
    needs_numbers: bool,
}

impl Bindings {
    /// Bindings for old checks that are to stand among new ones, and so must name globals as those
    /// do.
    pub fn beside_new_checks() -> Self {
        Self {
            needs_numbers: true,
            ..Self::default()
        }
    }

    /// Whether `expected` says exactly what `function` is.
    pub fn says(
        &mut self,
        expected: &Block,
        function: &Printed,
        dialect: &dyn Dialect,
        place: Place,
    ) -> bool {
        let mut counters = Counters::default();
        let has_loose_body = function.text(true) != function.body;
        [false, true][..=usize::from(has_loose_body)]
            .iter()
            .any(|&is_loose| {
                let mut namer = Namer::new(place.test.settings(), &mut counters);
                namer.is_literal = true;
                let literal = dialect.block(function, Place { is_loose, ..place }, &mut namer);
                self.names.clear();
                self.all_match(&expected.checks, &literal.checks)
            })
    }

    fn all_match(&mut self, expected: &[Check], literal: &[Check]) -> bool {
        let mut lines = expected.chunk_by(|_, next| next.kind == Kind::Same);
        let all_match = literal.iter().all(|actual| {
            let Some(parts) = lines.next().filter(|parts| parts[0].kind == actual.kind) else {
                return false;
            };
            let mut patterns = parts.iter().map(Check::pattern);
            let rest =
                patterns.try_fold(actual.pattern(), |rest, pattern| self.strip(pattern, rest));
            // Checks that are kept among new ones must be as the scripts write them.
            rest.is_some_and(|rest| rest.is_empty() || !self.needs_numbers && is_comment(rest))
        });
        all_match && lines.next().is_none()
    }

    /// Whether `pattern` says exactly what the line `actual` is.
    pub fn matches(&mut self, pattern: &str, actual: &str) -> bool {
        self.strip(pattern, actual) == Some("")
    }

    /// What is left of `actual` after the part that `pattern` stands for.
    fn strip<'t>(&mut self, pattern: &str, actual: &'t str) -> Option<&'t str> {
        let actual = actual.trim_start_matches(BLANKS);
        if let Some(rest) = actual.strip_prefix(pattern) {
            return Some(rest);
        }
        pieces(pattern.as_bytes(), 0..pattern.len()).try_fold(actual, |rest, piece| {
            let before = &actual[..actual.len() - rest.len()];
            match piece.ok()? {
                Piece::Text(text) => strip_words(&pattern[text], rest),
                Piece::Regex(regex) => strip_words(&pattern[regex.start - 2..regex.end + 2], rest),
                Piece::Numeric(body) => (rest.strip_prefix(&pattern[body.start - 3..body.end + 2]))
                    .or_else(|| {
                        token(rest, is_digit)
                            .filter(|_| before.ends_with(['#', ':']))
                            .map(|t| t.1)
                    }),
                Piece::Capture { name, regex } => {
                    let (name, regex) = (&pattern[name], &pattern[regex]);
                    let value = captured(regex, before, rest)?;
                    let is_well_named = regex == ".*" || self.is_well_named(name, value);
                    (is_well_named && self.define(name, value)).then(|| &rest[value.len()..])
                }
                Piece::Use(name) => match self.values.get(&pattern[name.clone()]) {
                    Some(value) => rest.strip_prefix(value.as_str()),
                    // Its definition is in checks that did not match, or are not being compared.
                    None => {
                        let (_, after) = token(rest.trim_start_matches(['!', '#', '%']), is_name)?;
                        self.is_well_named(&pattern[name], &rest[..rest.len() - after.len()])
                            .then_some(after)
                    }
                },
            }
        })
    }

    /// Whether `name` will do for `value`, which may be a global's number.
    fn is_well_named(&self, name: &str, value: &str) -> bool {
        let number = value.trim_start_matches('!');
        !self.needs_numbers
            || !is_number(number)
            || name[without_trailing_digits(name).len()..] == *number
    }

    /// Binds the variable `name` to `value`. Returns false if the value has another variable
    /// already, so that this check fails to tie the two.
    fn define(&mut self, name: &str, value: &str) -> bool {
        self.values.insert(name.to_owned(), value.to_owned());
        !value.starts_with('%')
            || self
                .names
                .entry(value.to_owned())
                .or_insert_with(|| name.to_owned())
                == name
    }
}

/// Whether the rest of a line is a remark after it. A `#` with no blank after it starts a number.
pub(crate) fn is_comment(rest: &str) -> bool {
    let leaders = [";", "//", "# ", "## ", "@ ", "! "];
    let remark = rest.strip_prefix(BLANKS).map(str::trim_ascii_start);
    remark.is_some_and(|remark| leaders.iter().any(|leader| remark.starts_with(leader)))
}

/// The value at the start of `rest`, if `regex` is one that a generator writes for it.
fn captured<'t>(regex: &str, before: &str, rest: &'t str) -> Option<&'t str> {
    let lead = LEADS
        .into_iter()
        .find(|lead| regex.starts_with(lead))
        .unwrap_or_default();
    let trail = if regex.ends_with(':') { ":" } else { "" };
    let class = if regex.ends_with("[0-9]+") {
        is_digit
    } else {
        is_name
    };
    let (_, after) = token(rest.strip_prefix(lead)?, class)?;
    let is_value = !lead.is_empty() || before.ends_with(['%', '#', '@']) || after.starts_with(':');
    let after = after.strip_prefix(trail).filter(|_| is_value)?;
    Some(&rest[..rest.len() - after.len()])
}

/// As `strip_prefix`, where any run of blanks equals any other.
fn strip_words<'t>(mut text: &str, mut rest: &'t str) -> Option<&'t str> {
    while let Some((word, after)) = text.split_once(BLANKS) {
        rest = rest
            .strip_prefix(word)?
            .strip_prefix(BLANKS)?
            .trim_start_matches(BLANKS);
        text = after.trim_start_matches(BLANKS);
    }
    rest.strip_prefix(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_match(pairs: &[(&str, &str)]) -> bool {
        let mut bindings = Bindings::default();
        pairs
            .iter()
            .all(|(pattern, actual)| bindings.matches(pattern, actual))
    }

    #[test]
    fn the_whole_line_must_match() {
        assert!(all_match(&[("v_mov  v0, v1", "v_mov v0, v1")]));
        assert!(!all_match(&[("v_mov v0, v1", "v_mov v0, v17")]));
        assert!(!all_match(&[("mov v0, v1", "v_mov v0, v1")]));
        assert!(!all_match(&[("v_mov v0, {{.*}}", "v_mov v0, v1")]));
    }

    #[test]
    fn a_variable_stands_for_one_value() {
        let definition = (
            "[[A:%.*]] = call @f() #[[ATTR0:[0-9]+]]",
            "%x = call @f() #3",
        );
        assert!(all_match(&[definition, ("ret [[A]]", "ret %x")]));
        assert!(!all_match(&[definition, ("ret [[A]]", "ret %x1")]));
        assert!(!all_match(&[definition, ("ret [[B:%.*]]", "ret %x")]));
        assert!(!all_match(&[("ret [[A:%.*]]", "ret %x, !dbg !1")]));
        assert!(!all_match(&[("ret i8 [[A:.*]]", "ret i8 42")]));
    }
}
