//! One test's changes, as a grid of functions by RUN line.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::classify::{Class, Diff, Difference, Language, Resources};
use crate::text::{backticks, count, some_of};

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

/// What is counted of a function, in the order of [`Change::measures`]. Lower is better, except for
/// occupancy.
pub const MEASURES: [&str; 6] = [
    "instructions",
    "VGPRs",
    "SGPRs",
    "spills",
    "waits",
    "occupancy",
];
pub const OCCUPANCY: usize = 5;

/// One measure, before and after.
pub type Measure = Option<[usize; 2]>;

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
    /// The line of the test that holds the first row of the diff.
    #[serde(skip)]
    pub start: usize,
    /// The line of the test at which the difference starts.
    pub line: usize,
    pub kind: Kind,
    /// Whether the emulator found the new code wrong.
    pub wrong: bool,
    /// Before and after, for AMDGPU assembly.
    pub resources: Option<[Resources; 2]>,
    #[serde(flatten, serialize_with = "serialize_difference")]
    pub difference: Arc<Difference>,
}

fn serialize_difference<S: Serializer>(
    difference: &Difference,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Fields<'a> {
        language: Language,
        class: Class,
        edits: Vec<String>,
        instructions_before: usize,
        instructions_after: usize,
        diff: &'a Diff,
    }
    let edits = difference.edits.iter();
    let fields = Fields {
        language: difference.language,
        class: difference.class,
        edits: edits.map(|(edit, _)| edit.title(&backticks)).collect(),
        instructions_before: difference.instructions[0],
        instructions_after: difference.instructions[1],
        diff: &difference.diff,
    };
    fields.serialize(serializer)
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

/// Sorts what an engineer should see first to the front: wrong code, the worst regressions, the
/// best improvements, and then the changes that cost nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(
    Outcome,
    Language,
    Reverse<[isize; 6]>,
    Reverse<Option<Class>>,
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Wrong,
    Worse,
    Better,
    Same,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::Worse => "worse",
            Self::Better => "better",
            Self::Same => "same",
        }
    }
}

/// By how much a measure got worse. `index` is into [`MEASURES`].
pub fn loss(index: usize, measure: Measure) -> isize {
    let growth = measure.map_or(0, |[before, after]| after as isize - before as isize);
    if index == OCCUPANCY { -growth } else { growth }
}

impl Change {
    pub fn language(&self) -> Language {
        self.difference.language
    }

    /// The class of the change. A function that is new or gone has none.
    pub fn class(&self) -> Option<Class> {
        (self.kind == Kind::Changed).then_some(self.difference.class)
    }

    /// The values of [`MEASURES`], where known. A function that is new or gone has none.
    pub fn measures(&self) -> [Measure; 6] {
        let of = |get: fn(Resources) -> Option<usize>| {
            let [before, after] = self.resources?;
            Some([get(before)?, get(after)?])
        };
        let is_counted = self.kind == Kind::Changed && self.language() != Language::Text;
        [
            is_counted.then_some(self.difference.instructions),
            of(|it| Some(it.vgprs)),
            of(|it| Some(it.sgprs)),
            of(|it| Some(it.spills)),
            of(|it| Some(it.waits)),
            of(|it| it.occupancy),
        ]
    }

    /// Instructions gained.
    pub fn growth(&self) -> isize {
        loss(0, self.measures()[0])
    }

    /// The losses, gravest first: occupancy, spills, instructions, VGPRs, SGPRs and waits.
    fn losses(&self) -> [isize; 6] {
        let measures = self.measures();
        [OCCUPANCY, 3, 0, 1, 2, 4].map(|index| loss(index, measures[index]))
    }

    /// Whether the code got better or worse, judged by the gravest measure that moved.
    pub fn outcome(&self) -> Outcome {
        match self.losses().cmp(&[0; 6]) {
            _ if self.wrong => Outcome::Wrong,
            std::cmp::Ordering::Greater => Outcome::Worse,
            std::cmp::Ordering::Less => Outcome::Better,
            std::cmp::Ordering::Equal => Outcome::Same,
        }
    }

    pub fn rank(&self) -> Rank {
        let outcome = self.outcome();
        let sign = if outcome == Outcome::Better { -1 } else { 1 };
        let size = self.losses().map(|loss| sign * loss);
        Rank(
            outcome,
            self.language(),
            Reverse(size),
            Reverse(self.class()),
        )
    }

    /// What stands in this change's cell of the grid.
    pub fn mark(&self) -> String {
        match (self.kind, self.growth()) {
            _ if self.wrong => "WRONG".into(),
            (Kind::New, _) => "new".into(),
            (Kind::Gone, _) => "gone".into(),
            (Kind::Changed, 0) if self.difference.class <= Class::Reordered => "=".into(),
            (Kind::Changed, 0) => "~".into(),
            (Kind::Changed, growth) => format!("{growth:+}"),
        }
    }

    /// Describes the change, as in `12 -> 13 instructions, 4 -> 5 VGPRs`.
    pub fn describe(&self) -> String {
        let Difference {
            instructions, diff, ..
        } = &*self.difference;
        let ([before, after], noun) = match self.language() {
            Language::Text => ([diff.before.len(), diff.after.len()], "line"),
            _ => (*instructions, "instruction"),
        };
        let mut text = match self.kind {
            Kind::Changed if before == after => format!("still {}", count(after, noun)),
            Kind::Changed => format!("{before} -> {}", count(after, noun)),
            Kind::New => format!("{} that had no checks", count(after, noun)),
            Kind::Gone => format!("had {}", count(before, noun)),
        };
        for (name, measure) in MEASURES.iter().zip(self.measures()).skip(1) {
            if let Some([before, after]) = measure.filter(|[before, after]| before != after) {
                text += &format!(", {name} {before} -> {after}");
            }
        }
        text
    }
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
    /// The changed functions, by [`Rank`] and otherwise in the test's order.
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

/// Sorts tests by the [`Rank`] of their most important change.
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
