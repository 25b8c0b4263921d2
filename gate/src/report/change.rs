//! What happened to one function under one RUN line, and how much that matters.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::classify::{Class, Diff, Difference, Language, Resources};
use crate::text::{backticks, count};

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
