//! Works out every check line of the new test, before any is put in its place.

use super::expectations::{self, FunctionExpectations};
use super::inputs::Inputs;
use super::new_prefixes::NewPrefix;
use super::sections::Sections;
use super::sharing::{Choice, Expectation, Sharing};
use crate::Error;
use crate::block::Block;
use crate::format::{Place, Spacing};
use crate::globals::GlobalKind;
use crate::names::{Counters, Namer, Seen};
use crate::test::outline::Site;

/// How far a plan departs from LLVM's scripts. Each step matters only where their checks fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strategy {
    LikeScripts,
    /// RUN lines share no checks of a function that one of them seems not to print, and none of
    /// globals that differ. In IR, new checks share no global variables with old ones.
    ShareLess,
    /// As `ShareLess`, and no two values get the same variable.
    UniqueNames,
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
    /// The checks of globals before and after the functions, as whole lines.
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
    outlives_labels: bool,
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
        (namer.keeps_apart, namer.outlives_labels) = (self.keeps_apart, self.outlives_labels);
        let (result, defined) = write(namer);
        self.seen[prefixes[prefixes.len() - 1]].absorb(defined);
        result
    }
}

impl<'a> Plan<'a> {
    pub fn new(inputs: &'a Inputs<'a>, strategy: Strategy) -> Result<Self, Error> {
        let test = inputs.test;
        let wanted = expectations::of_functions(inputs, strategy);
        let (sharing, new_prefixes) = expectations::enough_prefixes(inputs, &wanted, strategy);
        let mut naming = Naming {
            inputs,
            seen: sharing.prefixes.iter().map(|_| Seen::default()).collect(),
            counters: Counters::default(),
            keeps_apart: strategy == Strategy::UniqueNames,
            outlives_labels: test.has_lasting_variables()
                || (strategy > Strategy::LikeScripts && test.scopes_variables()),
        };
        let sections = |kinds, naming: &mut Naming| match test.format.checks_globals() {
            true => Sections::new(inputs, &sharing, strategy).write(kinds, naming),
            false => Ok(Vec::new()),
        };
        // They go before the first function, so with none they have no place.
        let mut globals_before = Vec::new();
        if test.has_checks_at_end() || !test.outline.sites.is_empty() {
            globals_before = sections(GlobalKind::BEFORE_FUNCTIONS, &mut naming)?;
        }
        let (mut functions, mut gaps) = (Vec::new(), vec![Vec::new(); test.runs.len()]);
        for function @ FunctionExpectations {
            name,
            place,
            expectations,
        } in &wanted
        {
            let (choices, unserved) = sharing.assign(expectations, *place);
            unserved.into_iter().for_each(|run| gaps[run].push(*name));
            let write = |choice| write(inputs, &sharing, &mut naming, function, choice);
            let mut blocks: Vec<Placed> = choices.iter().map(write).collect();
            blocks.retain(|placed| !placed.block.checks.is_empty());
            let site = place.site;
            functions.push(Checked { name, site, blocks });
        }
        Ok(Self {
            globals_after: sections(GlobalKind::AFTER_FUNCTIONS, &mut naming)?,
            sharing,
            new_prefixes,
            functions,
            globals_before,
            gaps,
        })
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

fn write<'a>(
    inputs: &Inputs,
    sharing: &Sharing,
    naming: &mut Naming,
    function: &FunctionExpectations<'a>,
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
        let Expectation::Printed(printed, dialect) = function.expectations[run] else {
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
        .find_map(|&run| match &function.expectations[run] {
            Expectation::Kept { block, .. } => Some(block.clone()),
            _ => None,
        });
    Placed {
        prefix: prefix.name.clone(),
        block: kept.or(new).unwrap_or_default(),
        spacing: inputs.dialects[choice.run].spacing(),
    }
}
