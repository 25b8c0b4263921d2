//! A test whose source is LLVM IR: where its functions are, and what the scripts tidy in them.

use super::symbol;
use crate::Test;
use crate::test::outline::{Outline, Site};
use crate::update::{Edit, delete_lines};

pub(super) fn outline(test: &Test) -> Outline {
    let mut outline = Outline::default();
    for (index, line) in test.enabled_lines() {
        let line = line.trim_ascii_start();
        match defined_name(line) {
            Some(name) => outline.open(&name, index),
            None => outline.extend(index, line.is_empty() || line.starts_with(';')),
        }
        outline.is_open &= line != "}";
    }
    outline
}

/// The name in an IR function's first line.
pub(super) fn defined_name(line: &str) -> Option<String> {
    let rest = line.strip_prefix("define")?.strip_prefix([' ', '\t'])?;
    let (name, rest) = symbol::parse(rest.split_once('@')?.1)?;
    rest.trim_ascii_start().starts_with('(').then_some(name)
}

/// Deletes the blank lines above the checks, and the separators below their start.
pub(super) fn tidy_function(test: &Test, site: &Site, edits: &mut [Edit]) {
    let start = test.format.insertion_point(test, site, edits);
    for (index, edit) in (site.head.start..).zip(&mut edits[site.head.start..start]) {
        *edit = match test.source.line(index) {
            "" => Edit::Delete,
            _ => Edit::Keep,
        };
    }
    let separators = [test.format.check_leader(), &test.section_mark()];
    delete_lines(test, start..site.lines.end, &separators, edits);
}
