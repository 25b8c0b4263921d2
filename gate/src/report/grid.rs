//! One test's changes, as a grid of functions by RUN line.

use serde::Serialize;

use super::change::{Change, Kind};
use crate::text::{count, some_of};

/// The meaning of each mark, keyed by how the mark starts.
pub const LEGEND: [(&[&str], &str); 8] = [
    (&["WRONG"], "WRONG: the code doesn't do what its IR does"),
    (&["+", "-"], "+N, -N: instructions gained, lost"),
    (&["~"], "~: changed, same count"),
    (&["="], "=: only renamed or reordered"),
    (&["new"], "new: has no checks"),
    (&["gone"], "gone: not printed"),
    (&["error"], "error: the compiler failed"),
    (&["?"], "?: not run"),
];

#[derive(Debug, Serialize)]
pub struct Grid {
    pub test: String,
    pub path: String,
    /// How many functions the test has, changed or not.
    pub functions: usize,
    #[serde(rename = "run_lines")]
    pub columns: Vec<Column>,
    /// Whether the changes come from a run, and not from two versions of the checks.
    #[serde(skip)]
    pub has_run: bool,
    /// A function's changes are adjacent.
    pub changes: Vec<Change>,
}

/// One RUN line.
#[derive(Debug, Clone, Serialize)]
pub struct Column {
    pub line: usize,
    /// The value of `-mcpu`, or failing that whatever else names the configuration.
    pub target: String,
    /// The FileCheck prefix that best tells this RUN line from the others.
    pub prefix: String,
    pub state: ColumnState,
    /// The file that holds the compiler's output.
    pub saved: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnState {
    /// FileCheck accepted the output, which doesn't mean that it is unchanged.
    Passed,
    Failed,
    /// The compiler failed, so there is nothing to compare.
    Broken,
    NotRun,
}

impl Column {
    /// The target and the prefix, as in `gfx1100 (GFX11-TRUE16)`.
    pub fn name(&self) -> String {
        format!("{} ({})", self.target, self.prefix)
    }

    /// Sorts gfx900 before gfx1010, and both after older names such as tahiti.
    pub fn order(&self) -> (usize, &str) {
        (
            self.target.strip_prefix("gfx").map_or(0, str::len),
            &self.target,
        )
    }

    /// What stands in a cell that holds no change.
    pub fn blank(&self) -> &'static str {
        match self.state {
            ColumnState::Passed | ColumnState::Failed => ".",
            ColumnState::Broken => "error",
            ColumnState::NotRun => "?",
        }
    }
}

/// A changed function, with its change under each RUN line.
pub struct Row<'a> {
    pub function: &'a str,
    pub cells: Vec<Option<&'a Change>>,
}

impl Grid {
    /// The changed functions, by [rank](Change::rank) and otherwise in the test's order.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut functions: Vec<&[Change]> = self
            .changes
            .chunk_by(|a, b| a.function == b.function)
            .collect();
        functions.sort_by_cached_key(|changes| changes.iter().map(Change::rank).min());
        let rows = functions.into_iter().map(|changes| {
            let mut cells = vec![None; self.columns.len()];
            for change in changes {
                cells[change.column] = Some(change);
            }
            let function = &changes[0].function;
            Row { function, cells }
        });
        rows.collect()
    }

    pub fn changed_functions(&self) -> impl Iterator<Item = &str> {
        let functions = self.changes.chunk_by(|a, b| a.function == b.function);
        functions.map(|changes| &*changes[0].function)
    }

    pub fn has_changes_in(&self, column: usize) -> bool {
        self.changes.iter().any(|change| change.column == column)
    }

    /// Whether a diff shows why FileCheck failed on the RUN line at `line`.
    pub fn explains(&self, line: usize) -> bool {
        let mut changes = self.changes.iter();
        changes.any(|change| change.kind != Kind::New && self.columns[change.column].line == line)
    }

    /// Names the RUN lines whose output differs from the checks although FileCheck accepts it.
    pub fn missed_by_filecheck(&self) -> Option<String> {
        let columns = self.columns.iter().enumerate();
        let missed: Vec<String> = columns
            .filter(|(index, c)| c.state == ColumnState::Passed && self.has_changes_in(*index))
            .map(|(_, column)| column.name())
            .collect();
        (self.has_run && !missed.is_empty()).then(|| {
            format!(
                "FileCheck alone accepts the output on {}.",
                some_of(&missed, 3)
            )
        })
    }

    /// Sums up the grid, as in `38 changes in 6 of 23 functions, under 8 of 8 RUN lines`.
    pub fn describe(&self) -> String {
        let columns = (0..self.columns.len()).filter(|&column| self.has_changes_in(column));
        format!(
            "{} in {} of {}, under {} of {}",
            count(self.changes.len(), "change"),
            self.changed_functions().count(),
            count(self.functions, "function"),
            columns.count(),
            count(self.columns.len(), "RUN line"),
        )
    }
}

/// Sorts tests by the [rank](Change::rank) of their most important change.
pub fn sort(grids: &mut [Grid]) {
    grids.sort_by_cached_key(|grid| {
        (
            grid.changes.iter().map(Change::rank).min(),
            grid.path.clone(),
        )
    });
}

/// A change together with where it is.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub grid: &'a Grid,
    pub change: &'a Change,
}

impl<'a> Located<'a> {
    pub fn all(grids: &'a [Grid]) -> impl Iterator<Item = Self> {
        let changes = |grid: &'a Grid| grid.changes.iter().map(move |change| Self { grid, change });
        grids.iter().flat_map(changes)
    }

    pub fn column(self) -> &'a Column {
        &self.grid.columns[self.change.column]
    }

    /// The subtarget, with the prefix only where the test has several RUN lines for it.
    pub fn target(self) -> String {
        let column = self.column();
        let alike = self
            .grid
            .columns
            .iter()
            .filter(|it| it.target == column.target);
        match alike.count() {
            1 => column.target.clone(),
            _ => column.name(),
        }
    }

    /// The line of the test that holds `row` of the diff. After a run the test has the old lines, and
    /// otherwise the new.
    pub fn line_of(self, row: usize) -> usize {
        let rows = self.change.difference.diff.rows[..=row].iter().rev();
        let mut lines = rows.filter_map(|row| if self.grid.has_run { row.old } else { row.new });
        self.change.start + lines.next().unwrap_or(0)
    }

    /// Names the change, as in `v_mul_i32 on gfx900 (GFX9)`.
    pub fn name(self) -> String {
        format!("{} on {}", self.change.function, self.column().name())
    }
}
