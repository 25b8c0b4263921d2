//! Places the checks of formats in which they stand above a function's first line, and whose
//! functions get their names from the output.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::Outline;
use super::{Run, Test};
use crate::Error;
use crate::text::comment;
use crate::update::merged_order;

impl<'a> Test<'a> {
    /// This part of the test, with these functions in the place of those found in its source.
    pub(crate) fn with_outline(&self, outline: Outline) -> Result<Self, Error> {
        let mut test = Self {
            source: self.source.clone(),
            path: self.path.clone(),
            others: Vec::new(),
            all_runs: self.runs.clone(),
            other_calls: self.other_calls.clone(),
            regions: self.regions.clone(),
            runs: self.runs.clone(),
            existing: Default::default(),
            outline,
            ..*self
        };
        test.existing = test.find_checks()?;
        Ok(test)
    }

    /// An outline of `located`, which has line indices and names, and of the other functions that
    /// have checks. Those stay where their checks are.
    pub(crate) fn outline_with_old_blocks(
        &self,
        located: impl Iterator<Item = (usize, String)>,
    ) -> Outline {
        let mut old = Vec::from_iter(&self.existing.blocks);
        old.sort_by_key(|(_, blocks)| self.existing.start(&blocks[0]));
        let old = old
            .into_iter()
            .filter_map(|(name, _)| Some((self.place_of_old_blocks(name)?, name.clone())));
        let mut seen = FxHashSet::default();
        Outline::of_lines(
            located
                .chain(old)
                .filter(|(_, name)| seen.insert(name.clone())),
        )
    }

    /// As `outline_with_old_blocks`, in the order of the output, which FileCheck demands. A function
    /// that comes late there moves down to the one before it. `located` has a list for each RUN line
    /// that has run.
    pub(crate) fn outline_in_order(&self, located: &[Option<Vec<(usize, String)>>]) -> Outline {
        let old = |run| {
            let names = self.checked_in_order(run).into_iter();
            names
                .map(|name| (self.place_of_old_blocks(name).unwrap_or(0), name))
                .collect()
        };
        let lists = self.runs.iter().zip(located).map(|(run, list)| match list {
            Some(list) => list.iter().map(|(index, name)| (*index, &**name)).collect(),
            None => old(run),
        });
        let lists: Vec<Vec<(usize, &str)>> = lists.collect();
        let mut places = FxHashMap::<&str, usize>::default();
        let mut has_moved = true;
        // Moving a function down for one RUN line may take those after it along for another.
        while std::mem::take(&mut has_moved) {
            for list in &lists {
                let mut last = 0;
                for &(index, name) in list {
                    let place = places.entry(name).or_insert(index);
                    has_moved |= *place < last;
                    last = last.max(*place);
                    *place = last;
                }
            }
        }
        let order = merged_order(lists.iter().map(|list| list.iter().map(|own| own.1)));
        self.outline_with_old_blocks(
            order
                .into_iter()
                .map(|name| (places[name], name.to_owned())),
        )
    }

    /// The index of the line above which the checks of `function` stand.
    pub(crate) fn place_of_old_blocks(&self, function: &str) -> Option<usize> {
        let start = self
            .existing
            .start(self.existing.blocks_of(function).first()?);
        let is_check = |index: usize| !self.existing.within(&(index..index + 1)).is_empty();
        let is_layout =
            |&index: &usize| is_check(index) || comment(self.source.line(index)) == Some("");
        Some(
            (start..self.source.len())
                .find(|index| !is_layout(index))
                .unwrap_or(self.source.len()),
        )
    }

    /// The functions that have checks under `run`, in the order of those.
    pub(crate) fn checked_in_order(&self, run: &Run) -> Vec<&str> {
        let names = self.existing.blocks.keys().map(String::as_str);
        let mut names: Vec<&str> = names.filter(|name| self.is_checked(name, run)).collect();
        names.sort_by_cached_key(|name| {
            self.old_block(name, run)
                .map(|old| self.existing.start(old))
        });
        names
    }

    /// From now on, variables are named after today's values.
    pub(crate) fn reset_variable_names(&mut self) {
        for (_, settings) in &mut self.regions {
            settings.reset_variable_names = true;
        }
    }
}
