//! What the formats that lay out a whole file by themselves share with the others: new prefixes,
//! the NOTE line, the stubs of unused prefixes, and verification.

use std::collections::BTreeSet;

use super::new_prefixes::{self, Need, NewPrefix};
use super::sharing::{Prefix, Sharing};
use super::{Scope, Update, notes, splice, verify};
use crate::block::Check;
use crate::test::existing::Role;
use crate::test::note;
use crate::{Error, Output, Test};

/// A line of the new test.
#[derive(Clone)]
pub(crate) enum Line<'a> {
    /// The old line with this index.
    Old(usize),
    /// The old line with this index, indented by two columns if it has any indent.
    Reindented(usize),
    New(&'a str),
    Check(&'a str, Check<'a>),
}

/// The prefixes of the new test.
pub(crate) struct Draft<'a> {
    test: &'a Test<'a>,
    /// In the order in which the RUN lines name them.
    pub prefixes: Vec<Prefix>,
    added: Vec<NewPrefix>,
}

impl<'a> Draft<'a> {
    /// Adds prefixes until `needs` finds no RUN line that lacks one.
    pub fn new(test: &'a Test<'a>, needs: impl Fn(&[Prefix]) -> Vec<Need>) -> Self {
        let runs = Vec::from_iter(0..test.runs.len());
        let (Sharing { prefixes, .. }, added) =
            new_prefixes::until_enough(test, &runs, |sharing| needs(&sharing.prefixes));
        Self {
            test,
            prefixes,
            added,
        }
    }

    /// The text of the test: a NOTE line, `lines`, and a stub for each prefix with no check.
    pub fn write(&self, lines: &[Line]) -> Result<Vec<u8>, Error> {
        let test = self.test;
        let mut writer = test.source.writer();
        let run_lines = new_prefixes::edited_run_lines(test, &writer, &self.added)?;
        let mut unused = BTreeSet::from_iter(self.prefixes.iter().map(|prefix| &*prefix.name));
        writer.push(&[&test.format.note(test)]);
        for line in lines {
            match *line {
                Line::Old(index) | Line::Reindented(index) => {
                    let old = run_lines
                        .get(&index)
                        .map_or(writer.old(index), Vec::as_slice);
                    let code = old.trim_ascii_start();
                    match line {
                        Line::Reindented(_) if code.len() < old.len() => {
                            writer.replace(index, &[b"  ", code]);
                        }
                        _ => writer.replace(index, &[old]),
                    }
                    for check in &test.existing.lines[test.existing.within(&(index..index + 1))] {
                        unused.remove(&*test.existing.prefixes[check.prefix]);
                    }
                }
                Line::New(text) => writer.push(&[text]),
                Line::Check(prefix, ref check) => {
                    writer.push(&[test.leader, " ", prefix, check.tail.trim_ascii_end()]);
                    unused.remove(prefix);
                }
            }
        }
        splice::write_stubs(test, &mut writer, &unused);
        Ok(writer.finish())
    }

    /// The update to `text`, if that passes FileCheck with `outputs`.
    pub fn finish(self, text: Vec<u8>, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        verify(self.test, outputs, &text, &self.added, scope).map_err(|refusal| refusal.error)?;
        let notes = notes::about_file(self.test, &self.prefixes, &self.added)?;
        Ok(Update { text, notes })
    }
}

/// The indices of the lines that stay: all but the NOTE line, generated checks and stubs. In a new
/// test, every check under a generated prefix goes.
pub(crate) fn kept_lines(test: &Test) -> Vec<usize> {
    let mut stays = vec![true; test.source.len()];
    for line in &test.existing.lines {
        stays[line.index] = line.role == Role::HandWritten && !test.is_new;
    }
    for (index, line) in test.source.lines().enumerate() {
        let is_note = note::is_note(line) || (index == 0 && !test.is_new);
        let is_after_stubs = test.existing.stubs_note.is_some_and(|note| index >= note);
        let is_filler = line.is_empty() || test.existing.stubs_note == Some(index);
        stays[index] &= !(is_note || (is_after_stubs && is_filler));
    }
    (0..stays.len()).filter(|&index| stays[index]).collect()
}
