//! Decides under which prefixes a function's checks go.
//!
//! A prefix can hold a block if every RUN line that uses it wants that same block. Each RUN line
//! takes the first of its prefixes that can.

use std::cmp::Reverse;

use crate::block::Block;
use crate::exact::Bindings;
use crate::format::{Dialect, Place, Printed};

/// A prefix and the RUN lines that use it, which are numbered by their index in
/// [`crate::Test::runs`].
pub(crate) struct Prefix {
    pub name: String,
    pub runs: Vec<usize>,
}

/// Which RUN lines use which prefixes.
pub(super) struct Sharing {
    pub prefixes: Vec<Prefix>,
    /// Each RUN line with its prefixes, both in order of preference.
    pub lists: Vec<(usize, Vec<usize>)>,
}

/// What one RUN line is to expect of one function.
pub(super) enum Expectation<'a> {
    /// It must see no checks of the function.
    Absent,
    /// The function was not recognised in its output, and may be there all the same.
    Unknown,
    /// It has run, and printed this.
    Printed(&'a Printed, &'static dyn Dialect),
    /// It has not run, and goes on expecting this.
    Kept {
        block: Block<'a>,
        /// Whether RUN lines that have run may share the block.
        may_mix: bool,
    },
}

/// What several RUN lines all want.
#[derive(Clone, Default)]
pub(super) struct Common<'a> {
    /// The RUN line whose output stands for all, and whether that takes its loose body.
    pub printed: Option<(usize, bool)>,
    /// The old checks, which then stay as they are.
    pub kept: Option<&'a Block<'a>>,
}

/// A block, and where it goes.
pub(super) struct Choice<'a> {
    pub run: usize,
    /// The prefixes that `run` prefers to the chosen one, and last that one.
    pub prefixes: &'a [usize],
    pub common: Common<'a>,
}

impl Sharing {
    /// Numbers the prefixes in `lists`, which has each RUN line with the names of its prefixes.
    pub fn new(lists: &[(usize, Vec<String>)], prefers_most_shared: bool) -> Self {
        let mut prefixes: Vec<Prefix> = Vec::new();
        let mut number = |run, name: &String| {
            let known = prefixes.iter().position(|prefix| prefix.name == *name);
            let index = known.unwrap_or_else(|| {
                let (name, runs) = (name.clone(), Vec::new());
                prefixes.push(Prefix { name, runs });
                prefixes.len() - 1
            });
            prefixes[index].runs.push(run);
            index
        };
        let numbered = |(run, names): &(usize, Vec<String>)| {
            (*run, names.iter().map(|name| number(*run, name)).collect())
        };
        let mut lists: Vec<(usize, Vec<usize>)> = lists.iter().map(numbered).collect();
        if prefers_most_shared {
            for (_, list) in &mut lists {
                list.sort_by_key(|&prefix| Reverse(prefixes[prefix].runs.len()));
            }
        }
        Self { prefixes, lists }
    }

    /// The blocks of one function, and the RUN lines that want one but are left without.
    pub fn assign<'a>(
        &'a self,
        expectations: &'a [Expectation],
        place: Place,
    ) -> (Vec<Choice<'a>>, Vec<usize>) {
        let mut is_served = vec![false; expectations.len()];
        let mut was_tried = vec![false; self.prefixes.len()];
        let mut choices = Vec::new();
        for (run, list) in &self.lists {
            for (position, &prefix) in list.iter().enumerate() {
                let runs = &self.prefixes[prefix].runs;
                // A RUN line that saw two blocks would look for the function twice.
                if !std::mem::replace(&mut was_tried[prefix], true)
                    && runs.iter().all(|&run| !is_served[run])
                    && let Some(common) = common(expectations, runs, place)
                {
                    runs.iter().for_each(|&run| is_served[run] = true);
                    let (run, prefixes) = (*run, &list[..=position]);
                    choices.push(Choice {
                        run,
                        prefixes,
                        common,
                    });
                }
            }
        }
        let is_left = |&run: &usize| {
            !is_served[run]
                && matches!(
                    expectations[run],
                    Expectation::Printed(..) | Expectation::Kept { .. }
                )
        };
        (
            choices,
            self.lists
                .iter()
                .map(|list| list.0)
                .filter(is_left)
                .collect(),
        )
    }
}

/// What all of `runs` want, if one block can serve them.
pub(super) fn common<'a>(
    expectations: &'a [Expectation],
    runs: &[usize],
    place: Place,
) -> Option<Common<'a>> {
    let (mut common, mut all_mix) = (Common::default(), true);
    let mut printed: Vec<(&Printed, &dyn Dialect)> = Vec::new();
    for &run in runs {
        match &expectations[run] {
            Expectation::Absent => return None,
            Expectation::Unknown => {}
            Expectation::Kept { block, may_mix }
                if common.kept.get_or_insert(block).is_like(block) =>
            {
                all_mix &= may_mix
            }
            Expectation::Kept { .. } => return None,
            Expectation::Printed(function, dialect) => {
                common.printed = match printed.last() {
                    None => Some((run, false)),
                    Some((last, _)) if last == function => common.printed,
                    Some((last, _)) if dialect.agree(last, function, place.test.settings()) => {
                        Some((run, true))
                    }
                    Some(_) => return None,
                };
                printed.push((function, *dialect));
            }
        }
    }
    let fits = |kept| {
        printed.iter().all(|(f, dialect)| {
            all_mix && Bindings::beside_new_checks().says(kept, f, *dialect, place)
        })
    };
    common.kept.is_none_or(fits).then_some(common)
}

/// Sorts `runs` into groups that can each share a block.
pub(crate) fn agreeing(runs: &[usize], agree: impl Fn(&[usize]) -> bool) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for &run in runs {
        match groups
            .iter_mut()
            .find(|group| agree(&[group, &[run][..]].concat()))
        {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }
    groups
}
