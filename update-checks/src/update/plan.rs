//! Works out every check line of the new test, before any is put in its place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Inputs;
use super::new_prefixes::{self, Need, NewPrefix};
use super::sections::{self, Sections};
use super::sharing::{self, Choice, Sharing, Wish};
use crate::block::Block;
use crate::format::{Place, Spacing};
use crate::globals::GlobalKind;
use crate::names::{Counters, Namer, Seen};
use crate::test::existing::Role;
use crate::test::outline::Site;

use crate::{Error, Expected, Format};

/// How far a plan departs from LLVM's scripts. Each step matters only where their checks fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Care {
    None,
    /// RUN lines share no checks of a function that one of them seems not to print, and none of
    /// globals that differ. In IR, new checks share no global variables with old ones.
    Sharing,
    /// Besides, no two values get the same variable.
    Naming,
}

/// A block under its prefix.
#[derive(Clone)]
pub(super) struct Placed<'a> {
    pub prefix: String,
    pub block: Block<'a>,
    pub spacing: Spacing,
}

#[derive(Clone)]
pub(super) struct Checked<'a> {
    pub name: &'a str,
    /// `None` where all checks go at the end of the file.
    pub site: Option<&'a Site>,
    pub blocks: Vec<Placed<'a>>,
}

pub(super) struct Plan<'a> {
    pub sharing: Sharing,
    pub new_prefixes: Vec<NewPrefix>,
    pub functions: Vec<Checked<'a>>,
    /// Whole lines.
    pub globals_before: Vec<String>,
    pub globals_after: Vec<String>,
    /// For each RUN line, the functions that it prints and that stay unchecked, as they were.
    pub gaps: Vec<Vec<&'a str>>,
}

/// The global variables that each prefix has defined so far.
pub(super) struct Naming<'a> {
    inputs: &'a Inputs<'a>,
    seen: Vec<Seen>,
    counters: Counters,
    keeps_apart: bool,
}

impl Naming<'_> {
    /// Lets `write` name values for the last of `prefixes`, which also sees what the others define.
    pub fn with_namer<T>(
        &mut self,
        run: usize,
        prefixes: &[usize],
        write: impl FnOnce(Namer) -> (T, Seen),
    ) -> T {
        let mut namer = Namer::new(self.inputs.test.settings(), &mut self.counters);
        namer.inherited = prefixes.iter().map(|&prefix| &self.seen[prefix]).collect();
        namer.type_names = self.inputs.compiled[run]
            .as_ref()
            .map(|compiled| &compiled.type_names);
        namer.keeps_apart = self.keeps_apart;
        let (result, defined) = write(namer);
        self.seen[prefixes[prefixes.len() - 1]].absorb(defined);
        result
    }
}

/// A function, with what each RUN line wants of it.
struct Wanted<'a> {
    name: &'a str,
    place: Place<'a>,
    wishes: Vec<Wish<'a>>,
}

impl<'a> Plan<'a> {
    pub fn new(inputs: &'a Inputs<'a>, care: Care) -> Result<Self, Error> {
        let test = inputs.test;
        let wanted = wanted(inputs, care);
        let mut plan = Self::with_enough_prefixes(inputs, &wanted, care);
        let mut naming = Naming {
            inputs,
            seen: plan
                .sharing
                .prefixes
                .iter()
                .map(|_| Seen::default())
                .collect(),
            counters: Counters::default(),
            keeps_apart: care == Care::Naming,
        };
        let has_globals = test.format == Format::Ir;
        if has_globals && (test.has_checks_at_end() || !test.outline.sites.is_empty()) {
            plan.globals_before = Sections::new(inputs, &plan.sharing, care)
                .write(GlobalKind::BEFORE_FUNCTIONS, &mut naming)?;
        }
        for function in &wanted {
            let (choices, unserved) = plan.sharing.assign(&function.wishes, function.place);
            unserved
                .into_iter()
                .for_each(|run| plan.gaps[run].push(function.name));
            let write =
                |choice: &Choice| write(inputs, &plan.sharing, &mut naming, function, choice);
            plan.functions.push(Checked {
                name: function.name,
                site: function.place.site,
                blocks: choices
                    .iter()
                    .map(write)
                    .filter(|placed| !placed.block.checks.is_empty())
                    .collect(),
            });
        }
        if has_globals {
            plan.globals_after = Sections::new(inputs, &plan.sharing, care)
                .write(GlobalKind::AFTER_FUNCTIONS, &mut naming)?;
        }
        Ok(plan)
    }

    fn with_enough_prefixes(inputs: &Inputs, wanted: &[Wanted], care: Care) -> Self {
        let test = inputs.test;
        let owed = Owed::new(inputs);
        let list = |&run: &usize| (run, test.runs[run].prefixes.clone());
        let mut lists: Vec<_> = inputs.order.iter().map(list).collect();
        let mut new_prefixes = Vec::new();
        loop {
            let sharing = Sharing::new(&lists, test.format == Format::Mir);
            let mut needs: Vec<Need> = wanted
                .iter()
                .flat_map(|f| needs(&sharing, &owed, f))
                .collect();
            if care > Care::None && inputs.compiled.iter().all(Option::is_some) {
                needs.extend(sections::needs(inputs, &sharing));
            }
            if needs.is_empty() {
                return Self {
                    sharing,
                    new_prefixes,
                    functions: Vec::new(),
                    globals_before: Vec::new(),
                    globals_after: Vec::new(),
                    gaps: vec![Vec::new(); test.runs.len()],
                };
            }
            for prefix in new_prefixes::choose(test, &sharing, &needs) {
                let users = lists
                    .iter_mut()
                    .filter(|(run, _)| prefix.runs.contains(run));
                users.for_each(|(_, names)| names.push(prefix.name.clone()));
                new_prefixes.push(prefix);
            }
        }
    }

    /// The functions as they will be if only those in scope change.
    pub fn within_scope(&self, inputs: &Inputs<'a>) -> Vec<Checked<'a>> {
        let test = inputs.test;
        let mut functions = self.functions.clone();
        for function in functions
            .iter_mut()
            .filter(|f| !inputs.scope.includes(f.name))
        {
            let old = test
                .existing
                .blocks_of(function.name)
                .iter()
                .map(|old| test.read_block(old));
            let placed = old.map(|old| Placed {
                prefix: old.prefix.to_owned(),
                block: old.block,
                spacing: inputs.dialects[0].spacing(),
            });
            function.blocks = placed.collect();
        }
        functions
    }
}

fn wanted<'a>(inputs: &'a Inputs<'a>, care: Care) -> Vec<Wanted<'a>> {
    let test = inputs.test;
    let functions: Vec<(&str, Option<&Site>)> = if test.has_checks_at_end() {
        printed_order(inputs)
            .into_iter()
            .map(|name| (name, None))
            .collect()
    } else {
        let sites = test.sites().filter(|site| !inputs.overlooks(site));
        sites.map(|site| (site.name.as_str(), Some(site))).collect()
    };
    let wanted = |(name, site)| Wanted {
        name,
        place: Place {
            test,
            site,
            is_loose: false,
        },
        wishes: (0..test.runs.len())
            .map(|run| wish(inputs, name, run, care))
            .collect(),
    };
    functions.into_iter().map(wanted).collect()
}

fn wish<'a>(inputs: &'a Inputs<'a>, function: &str, run: usize, care: Care) -> Wish<'a> {
    let runs = &inputs.test.runs;
    let Some(compiled) = &inputs.compiled[run] else {
        let kept = |Expected { block, .. }| {
            let may_mix = care == Care::None || inputs.test.format != Format::Ir;
            Wish::Kept { block, may_mix }
        };
        return inputs
            .test
            .expected(function, &runs[run])
            .map_or(Wish::Nothing, kept);
    };
    let is_printed_earlier = |prefix: &String| {
        let mut earlier = runs[..run]
            .iter()
            .zip(&inputs.compiled)
            .filter(|(run, _)| run.uses(prefix));
        earlier.any(|(_, compiled)| {
            compiled
                .as_ref()
                .is_some_and(|c| c.function(function).is_some())
        })
    };
    match compiled.function(function) {
        Some(printed) => Wish::Printed(printed, compiled.dialect),
        None if care == Care::None && runs[run].prefixes.iter().all(is_printed_earlier) => {
            Wish::Indifferent
        }
        None => Wish::Nothing,
    }
}

/// Every function that any RUN line prints or expects, in an order that suits them all if one does.
fn printed_order<'a>(inputs: &'a Inputs<'a>) -> Vec<&'a str> {
    let mut order: Vec<&str> = Vec::new();
    let mut known = FxHashSet::default();
    for &run in &inputs.order {
        let mut next = 0;
        for name in inputs.functions_of(run) {
            if known.insert(name) {
                order.insert(next, name);
                next += 1;
            } else if let Some(offset) = order[next..].iter().position(|&other| other == name) {
                next += offset + 1;
            }
        }
    }
    let out_of_scope = inputs
        .test
        .functions()
        .into_iter()
        .filter(|f| !inputs.scope.includes(f.name));
    order.extend(
        out_of_scope
            .map(|function| function.name)
            .filter(|name| !known.contains(name)),
    );
    order
}

/// Tells checks that must not be lost from gaps that the test already had.
struct Owed<'a> {
    inputs: &'a Inputs<'a>,
    /// For each RUN line: whether it checks any function, and whether it has a stub instead.
    has_blocks: Vec<bool>,
    is_stubbed: Vec<bool>,
}

impl<'a> Owed<'a> {
    fn new(inputs: &'a Inputs<'a>) -> Self {
        let test = inputs.test;
        let has = |role| {
            test.runs
                .iter()
                .map(move |run| test.lines_of(run, role).next().is_some())
        };
        let has_blocks: Vec<bool> = has(Role::InBlock).collect();
        let is_stubbed = has(Role::Stub)
            .zip(&has_blocks)
            .map(|(stub, blocks)| stub && !blocks)
            .collect();
        Self {
            inputs,
            has_blocks,
            is_stubbed,
        }
    }

    fn includes(&self, function: &str, run: usize) -> bool {
        let Inputs { test, scope, .. } = self.inputs;
        let is_new = test.existing.blocks_of(function).is_empty() || !self.has_blocks[run];
        scope.includes(function)
            && (scope.fill
                || test.is_checked(function, &test.runs[run])
                || (is_new && !self.is_stubbed[run]))
    }
}

fn needs(sharing: &Sharing, owed: &Owed, function: &Wanted) -> Vec<Need> {
    let (_, mut unserved) = sharing.assign(&function.wishes, function.place);
    unserved.retain(|&run| owed.includes(function.name, run));
    let agree = |runs: &[usize]| sharing::common(&function.wishes, runs, function.place).is_some();
    let need = |runs| Need {
        function: function.name.to_owned(),
        runs,
    };
    sharing::agreeing(&unserved, agree)
        .into_iter()
        .map(need)
        .collect()
}

fn write<'a>(
    inputs: &Inputs,
    sharing: &Sharing,
    naming: &mut Naming,
    function: &Wanted<'a>,
    choice: &Choice,
) -> Placed<'a> {
    let test = inputs.test;
    let own = &choice.prefixes[choice.prefixes.len() - 1..];
    let prefix = &sharing.prefixes[own[0]];
    let mut old = test.existing.blocks_of(function.name).iter().rev();
    let old = old.find(|old| test.existing.prefixes[old.prefix] == prefix.name);
    let old = old.map(|old| test.read_block(old).block);
    // Where old checks stay, new ones are written all the same, for the globals that they define.
    let new = choice.common.printed.and_then(|(run, is_loose)| {
        let Wish::Printed(printed, dialect) = function.wishes[run] else {
            return None;
        };
        let place = Place {
            is_loose,
            ..function.place
        };
        let visible = if test.has_checks_at_end() {
            own
        } else {
            choice.prefixes
        };
        Some(naming.with_namer(run, visible, |namer| {
            let mut namer = namer;
            (namer.old, namer.is_literal) = (old.as_ref(), place.keeps_names());
            (dialect.block(printed, place, &mut namer), namer.finish())
        }))
    });
    let kept = prefix
        .runs
        .iter()
        .find_map(|&run| match &function.wishes[run] {
            Wish::Kept { block, .. } => Some(block.clone()),
            _ => None,
        });
    Placed {
        prefix: prefix.name.clone(),
        block: kept.or(new).unwrap_or_default(),
        spacing: inputs.dialects[choice.run].spacing(),
    }
}

/// Where checks go at the end of the file: each block in turn, or `None` for a lone separator.
///
/// LLVM's scripts go prefix by prefix, and leave a separator for each function that a prefix cannot
/// hold. That order fails for a RUN line with blocks under two prefixes, so then it goes by function.
pub(super) fn order_at_end<'p, 'a>(
    inputs: &Inputs,
    sharing: &Sharing,
    functions: &'p [Checked<'a>],
) -> Vec<Option<&'p Placed<'a>>> {
    let all = || {
        functions
            .iter()
            .flat_map(|f| f.blocks.iter().map(move |b| ((f.name, &*b.prefix), b)))
    };
    let blocks: FxHashMap<(&str, &str), &Placed> = all().collect();
    let used: FxHashSet<&str> = blocks.keys().map(|key| key.1).collect();
    let is_used = |prefix: &&usize| used.contains(&*sharing.prefixes[**prefix].name);
    let mut written = FxHashSet::default();
    let mut order = Vec::new();
    for &prefix in sharing.lists.iter().flat_map(|(_, list)| list) {
        let prefix = &sharing.prefixes[prefix];
        let has_run = |run: &&usize| inputs.compiled[**run].is_some();
        for name in
            inputs.functions_of(*prefix.runs.iter().find(has_run).unwrap_or(&prefix.runs[0]))
        {
            match blocks.get(&(name, &*prefix.name)) {
                Some(&block) if written.insert((name, &prefix.name)) => order.push(Some(block)),
                None if !written.is_empty() => order.push(None),
                _ => {}
            }
        }
    }
    let is_sound = written.len() == blocks.len()
        && sharing
            .lists
            .iter()
            .all(|(_, list)| list.iter().filter(is_used).count() <= 1);
    if is_sound {
        order
    } else {
        all().map(|(_, block)| Some(block)).collect()
    }
}
