//! What one pipeline of a test asserts, and whether another asserts as much.

use std::path::PathBuf;

use super::arguments::Arguments;
use super::checks::Checks;

/// The commands from the compiler to whatever judges its output.
pub(super) struct Assertion<'a> {
    /// The number of its RUN line; 0 in the preamble.
    pub line: usize,
    /// Such as `gfx900 (GCN,GFX9)`.
    pub name: String,
    /// The `%if` that it stands under, if that is not known to hold.
    pub condition: Option<String>,
    pub stages: Vec<Stage>,
    pub checks: Option<Checks<'a>>,
    /// Its stages are also the first of a later assertion.
    pub is_feeder: bool,
}

/// One command.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Stage {
    pub tool: String,
    /// The file that runs, as far as that is known.
    pub program: PathBuf,
    /// The `not` or `not --crash` in front of it.
    pub negation: String,
    /// Whether its failure fails the test.
    pub counts: bool,
    pub arguments: Arguments,
    /// The text of the scripts by which it filters or judges the output of another.
    pub scripts: Vec<Vec<u8>>,
}

impl Assertion<'_> {
    /// Whether the two run the same commands, however they are spelled.
    pub fn runs_the_same(&self, other: &Self) -> bool {
        self.difference(other).is_none() && self.added_options(other).is_empty()
    }

    pub fn has_same_tool(&self, other: &Self) -> bool {
        let tool = |assertion: &Self| assertion.stages.first().map(|stage| stage.tool.clone());
        other
            .stages
            .iter()
            .any(|stage| Some(&stage.tool) == tool(self).as_ref())
    }

    /// The options that `new` passes besides.
    pub fn added_options<'n>(&self, new: &'n Self) -> Vec<&'n str> {
        let pairs = self.stages.iter().zip(&new.stages);
        let added = pairs.flat_map(|(old, new)| old.arguments.added(&new.arguments));
        let mut added = Vec::from_iter(added.map(|(_, written)| written));
        added.dedup();
        added
    }

    /// The first way in which `new` runs something else than this does, or lets more pass.
    pub fn difference(&self, new: &Self) -> Option<String> {
        if let Some(condition) = new
            .condition
            .as_ref()
            .filter(|_| new.condition != self.condition)
        {
            return Some(format!("it runs only if `{condition}`"));
        }
        let has = |stages: &[Stage], tool: &str| stages.iter().any(|stage| stage.tool == tool);
        self.stages.iter().enumerate().find_map(|(place, old)| {
            let tool = &old.tool;
            let Some(stage) = new.stages.get(place) else {
                return Some(format!("`{tool}` is gone"));
            };
            Some(if stage.program != old.program {
                match &stage.tool {
                    same if same == tool => format!("`{tool}` is now another program"),
                    other if has(&new.stages[place..], tool) => {
                        format!("`{other}` now comes before `{tool}`")
                    }
                    other if has(&self.stages[place..], other) => format!("`{tool}` is gone"),
                    other => format!("`{other}` has replaced `{tool}`"),
                }
            } else if stage.negation != old.negation {
                format!("`{}{tool}` is now `{}{tool}`", old.negation, stage.negation)
            } else if old.counts && !stage.counts {
                format!("a failure of `{tool}` no longer fails the test")
            } else if let Some(difference) = old.arguments.difference(&stage.arguments) {
                format!("`{tool}` {difference}")
            } else if stage.scripts != old.scripts {
                format!("the script behind `{tool}` has changed")
            } else {
                return None;
            })
        })
    }
}
