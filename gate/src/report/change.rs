//! One test's changes, as a grid of functions by RUN line.

use std::cmp::Reverse;

use serde::Serialize;

use super::diff::Diff;
use crate::text::{count, some_of};

/// The meaning of each mark, keyed by how the mark starts.
pub const LEGEND: [(&[&str], &str); 6] = [
    (&["+", "-"], "+N, -N: instructions gained, lost"),
    (&["~"], "~: changed, same count"),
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

/// One function under one RUN line.
#[derive(Debug, Serialize)]
pub struct Change {
    pub function: String,
    /// An index into the grid's columns.
    #[serde(rename = "run_line")]
    pub column: usize,
    /// The line of the test that defines the function, or 0.
    #[serde(skip)]
    pub definition: usize,
    /// The line of the test at which the difference starts.
    pub line: usize,
    pub kind: Kind,
    pub instructions_before: usize,
    pub instructions_after: usize,
    pub diff: Diff,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Changed,
    /// The function is printed, and had no checks.
    New,
    /// The function had checks, and is not printed.
    Gone,
}

/// A function's lines, or `None` where it has none.
pub type Listing<'a> = Option<&'a [String]>;

impl Change {
    /// `line` is where the function's checks start.
    pub fn new(
        function: String,
        column: usize,
        line: usize,
        before: Listing,
        after: Listing,
    ) -> Self {
        let kind = match (before, after) {
            (None, _) => Kind::New,
            (_, None) => Kind::Gone,
            _ => Kind::Changed,
        };
        let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
        let instructions = |lines: &[String]| lines.iter().filter_map(|line| opcode(line)).count();
        let diff = Diff::new(before, after);
        Self {
            function,
            column,
            definition: 0,
            line: line + diff.first_change().min(before.len().saturating_sub(1)),
            kind,
            instructions_before: instructions(before),
            instructions_after: instructions(after),
            diff,
        }
    }

    /// Instructions gained. A function with only one side has nothing to be measured against.
    pub fn growth(&self) -> isize {
        match self.kind {
            Kind::Changed => self.instructions_after as isize - self.instructions_before as isize,
            Kind::New | Kind::Gone => 0,
        }
    }

    /// What stands in this change's cell of the grid.
    pub fn mark(&self) -> String {
        match (self.kind, self.growth()) {
            (Kind::New, _) => "new".into(),
            (Kind::Gone, _) => "gone".into(),
            (Kind::Changed, 0) => "~".into(),
            (Kind::Changed, growth) => format!("{growth:+}"),
        }
    }

    /// `12 -> 13 instructions`.
    pub fn describe(&self) -> String {
        let after = count(self.instructions_after, "instruction");
        match self.kind {
            Kind::Changed if self.growth() == 0 => format!("still {after}"),
            Kind::Changed => format!("{} -> {after}", self.instructions_before),
            Kind::New => format!("{after} that had no checks"),
            Kind::Gone => format!("had {}", count(self.instructions_before, "instruction")),
        }
    }
}

/// The opcode in a line of assembly, IR or MIR. A label, a comment or a directive has none.
pub fn opcode(line: &str) -> Option<&str> {
    let is_word = |text: &&str| text.starts_with(|c: char| c.is_ascii_alphabetic());
    let first = line.split_whitespace().next()?;
    if first.ends_with(':') || first.starts_with("bb.") {
        return None;
    }
    match line.split_once(" = ") {
        Some((results, operation))
            if results.contains(['%', '$', '[']) && !results.contains([';', '#', '/']) =>
        {
            let mut words = operation.split_whitespace().filter(is_word);
            // In MIR, flags come before the opcode, which is in capitals.
            let capitals = words
                .clone()
                .take(4)
                .find(|word| word.starts_with(|c: char| c.is_ascii_uppercase()));
            capitals.or(words.next())
        }
        _ => Some(first).filter(is_word),
    }
}

impl Column {
    /// `gfx1100 (GFX11-TRUE16)`.
    pub fn name(&self) -> String {
        format!("{} ({})", self.target, self.prefix)
    }

    /// Sorts gfx900 before gfx1010.
    pub fn order(&self) -> (usize, &str) {
        (self.target.len(), &self.target)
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
    /// The changed functions, largest regression first and otherwise in the test's order.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut functions: Vec<&[Change]> = self
            .changes
            .chunk_by(|a, b| a.function == b.function)
            .collect();
        functions.sort_by_key(|changes| Reverse(changes.iter().map(Change::growth).max()));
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
        (!missed.is_empty()).then(|| {
            format!(
                "FileCheck alone accepts the output on {}.",
                some_of(&missed, 3)
            )
        })
    }

    /// `38 changes in 6 of 23 functions, under 8 of 8 RUN lines`.
    pub fn describe(&self) -> String {
        let columns = (0..self.columns.len()).filter(|&column| self.has_changes_in(column));
        format!(
            "{} in {} of {}, under {} of {}",
            count(self.changes.len(), "change"),
            self.rows().len(),
            count(self.functions, "function"),
            columns.count(),
            count(self.columns.len(), "RUN line"),
        )
    }
}

/// Puts the test with the largest regression first.
pub fn sort(grids: &mut [Grid]) {
    grids.sort_by_cached_key(|grid| {
        (
            Reverse(grid.changes.iter().map(Change::growth).max()),
            grid.path.clone(),
        )
    });
}

/// `38 changes in 2 tests, +5 instructions`.
pub fn totals(grids: &[Grid]) -> String {
    let growth: isize = Located::all(grids)
        .map(|located| located.change.growth())
        .sum();
    let (changes, tests) = (
        count(Located::all(grids).count(), "change"),
        count(grids.len(), "test"),
    );
    format!(
        "{changes} in {tests}, {growth:+} {}",
        if growth.abs() == 1 {
            "instruction"
        } else {
            "instructions"
        }
    )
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

    /// `mul.ll:120`.
    pub fn place(self) -> String {
        format!("{}:{}", self.grid.path, self.change.line)
    }

    /// `v_mul_i32 on gfx900 (GFX9)`.
    pub fn name(self) -> String {
        format!("{} on {}", self.change.function, self.column().name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_have_an_opcode() {
        for (line, expected) in [
            ("s_nop 0", "s_nop"),
            ("[[TMP1:%.*]] = add nsw i32 %a, 1", "add"),
            (
                "renamable $vgpr0 = nofpexcept V_ADD_F32 [[MUL]](s32)",
                "V_ADD_F32",
            ),
            ("ret void", "ret"),
        ] {
            assert_eq!(opcode(line), Some(expected));
        }
    }

    #[test]
    fn labels_comments_and_directives_have_none() {
        for line in [
            "; %bb.0:",
            "; kill: def $vgpr0 = x",
            "# %bb.1: # %exit",
            ".LBB0_1:",
            ".cfi_def_cfa_offset 16",
            "entry:",
            "[[ENTRY:.*:]]",
            "bb.0 (%ir-block.0):",
            "liveins: $vgpr0",
            "{{  $}}",
            "",
        ] {
            assert_eq!(opcode(line), None, "{line}");
        }
    }
}
