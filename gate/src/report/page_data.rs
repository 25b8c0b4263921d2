//! The changes as data for the page's script, which draws only the rows and the diff on show.
//!
//! Each distinct line of code is stored once, and a diff is one string of line numbers. So even tens
//! of thousands of changes are quick to load.

use std::collections::HashMap;
use std::fmt::Write;
use std::ptr;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::change::Change;
use super::grid::{ColumnState, Grid};
use super::groups::Group;
use super::overview::sort_of;
use crate::classify::Difference;
use crate::text::backticks;

#[derive(Default, Serialize)]
pub struct PageData<'a> {
    lines: Vec<&'a str>,
    /// Rows with blanks between. A row is `N` for a line that stays, or `OLD>NEW` with one or both
    /// numbers; `!` follows if it is part of an edit.
    diffs: Vec<String>,
    /// The names of the classes and the edits, by which changes can be filtered.
    tags: Vec<String>,
    tests: Vec<Test<'a>>,
    #[serde(skip)]
    numbers: Numbers<'a>,
}

#[derive(Default)]
struct Numbers<'a> {
    lines: FxHashMap<&'a str, usize>,
    diffs: FxHashMap<*const Difference, usize>,
    tags: HashMap<String, usize>,
}

#[derive(Serialize)]
struct Test<'a> {
    section: usize,
    path: &'a str,
    about: String,
    /// The subtarget, the prefix, the RUN line's number, an empty cell's mark, and whether it is broken.
    columns: Vec<(&'a str, &'a str, usize, &'static str, bool)>,
    /// Each function and its changes.
    rows: Vec<(&'a str, Vec<Cell>)>,
}

/// The column, the diff, the line in the test, the mark, its colour, the description and the tags.
#[derive(Serialize)]
struct Cell(
    usize,
    usize,
    usize,
    String,
    &'static str,
    String,
    Vec<usize>,
);

impl<'a> PageData<'a> {
    /// The number of the tag called `name`.
    pub fn tag(&mut self, name: String) -> usize {
        *self.numbers.tags.entry(name).or_insert_with_key(|name| {
            self.tags.push(name.clone());
            self.tags.len() - 1
        })
    }

    pub fn tag_of(&mut self, group: &Group) -> usize {
        self.tag(group.title(&backticks))
    }

    pub fn add(&mut self, section: usize, grid: &'a Grid) {
        let columns = grid.columns.iter().map(|it| {
            let is_broken = it.state == ColumnState::Broken;
            (&*it.target, &*it.prefix, it.line, it.blank(), is_broken)
        });
        let rows = grid.rows().into_iter().map(|row| {
            let cells = row.cells.into_iter().flatten();
            (
                row.function,
                cells.map(|change| self.cell(change)).collect(),
            )
        });
        let remark = grid
            .missed_by_filecheck()
            .map(|remark| format!(". {remark}"));
        let test = Test {
            section,
            path: &grid.path,
            about: grid.describe() + &remark.unwrap_or_default(),
            columns: columns.collect(),
            rows: rows.collect(),
        };
        self.tests.push(test);
    }

    fn cell(&mut self, change: &'a Change) -> Cell {
        let edits = change.class().map_or(&[][..], |_| &change.difference.edits);
        let edits = edits.iter().map(|(edit, _)| edit.title(&backticks));
        let tags = [sort_of(change).into()].into_iter().chain(edits);
        let tags = tags.map(|name| self.tag(name)).collect();
        let diff = self.diff(&change.difference);
        Cell(
            change.column,
            diff,
            change.line,
            change.mark(),
            change.outcome().name(),
            change.describe(),
            tags,
        )
    }

    fn diff(&mut self, difference: &'a Difference) -> usize {
        let number =
            *(self.numbers.diffs.entry(ptr::from_ref(difference))).or_insert(self.diffs.len());
        if number < self.diffs.len() {
            return number;
        }
        let Difference { diff, edits, .. } = difference;
        let mut is_edited = vec![false; diff.rows.len()];
        for &row in edits.iter().flat_map(|(_, rows)| rows) {
            is_edited[row] = true;
        }
        let mut text = String::new();
        for (&row, is_edited) in diff.rows.iter().zip(is_edited) {
            let (old, new) = diff.lines(row);
            self.push_line(&mut text, old);
            if old != new {
                text.push('>');
                self.push_line(&mut text, new);
            }
            text.push_str(if is_edited { "! " } else { " " });
        }
        text.pop();
        self.diffs.push(text);
        number
    }

    fn push_line(&mut self, text: &mut String, line: Option<&'a str>) {
        if let Some(line) = line {
            let number = self.numbers.lines.entry(line).or_insert_with(|| {
                self.lines.push(line);
                self.lines.len() - 1
            });
            write!(text, "{number}").expect("a string takes any text");
        }
    }

    /// JSON in which nothing can end the element that holds it.
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string(self).expect("plain data");
        json.replace('<', "\\u003c")
    }
}
