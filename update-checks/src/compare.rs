//! Compares the checks of each function under each RUN line with what the compiler printed.
//!
//! Each RUN line is compared alone, with whichever block its prefixes select, so how blocks are laid
//! out among prefixes makes no difference. New checks are written only for functions that differ.

use rlit_filecheck::syntax::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::block::{Block, Check};
use crate::exact::Bindings;
use crate::format::scrub::Rules;
use crate::format::{Place, Printed};
use crate::globals::{self, GlobalKind};
use crate::names::{Counters, Namer};
use crate::output::Compiled;
use crate::settings::CheckGlobals;
use crate::test::existing::Role;
use crate::test::outline::Site;
use crate::text::regex;
use crate::{Error, Expected, Output, Run, Test};

/// The name under which an IR test's checks of global variables, attributes and metadata appear.
pub const GLOBALS: &str = "(globals)";

/// One RUN line's functions, in the order of the file.
#[derive(Clone, Debug)]
pub struct RunComparison<'a> {
    pub run: &'a Run,
    pub functions: Vec<Comparison<'a>>,
}

/// One function under one RUN line. It has checks, or is printed, or both.
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    pub name: String,
    /// Its [`crate::Function::line`]; 0 if the compiler made it and it has no checks.
    pub line: usize,
    pub expected: Option<Expected<'a>>,
    pub actual: Actual,
}

#[derive(Clone, Debug)]
pub enum Actual {
    /// The checks say exactly what was printed.
    Same,
    /// The checks for what was printed, with the variable names of the old ones where lines recur.
    Different(Block<'static>),
    NotPrinted,
}

impl Comparison<'_> {
    pub fn is_same(&self) -> bool {
        matches!(self.actual, Actual::Same)
    }
}

impl Test<'_> {
    /// Compares the checks with the output of each generated RUN line that `outputs` has.
    pub fn compare(&self, outputs: &[Output]) -> Result<Vec<RunComparison<'_>>, Error> {
        let mut runs = Vec::new();
        for part in self.parts() {
            runs.extend(part.format.compare(part, outputs)?);
        }
        runs.sort_by_key(|comparison| comparison.run.line);
        Ok(runs)
    }
}

/// Compares each function's block with the function in the output.
pub(crate) fn by_function<'t>(
    test: &'t Test,
    outputs: &[Output],
) -> Result<Vec<RunComparison<'t>>, Error> {
    let rules = Rules::new(test)?;
    let functions = test.functions();
    let sites = test.sites().filter(|_| !test.has_checks_at_end());
    let sites = sites.map(|site| (site.name.as_str(), site)).collect();
    let mut comparisons = Vec::new();
    for run in &test.runs {
        let Some(bytes) = Output::of(run, outputs) else {
            continue;
        };
        let compiled = Compiled::read(test, run, &rules, bytes)?;
        let mut comparer = Comparer {
            test,
            run,
            rules: &rules,
            compiled: &compiled,
            sites: &sites,
            bindings: Bindings::default(),
            counters: Counters::default(),
        };
        let made = compiled
            .functions
            .iter()
            .filter(|made| test.format.wants_checks(test, &made.name));
        let made = made.filter(|made| functions.iter().all(|known| known.name != made.name));
        let known = functions
            .iter()
            .map(|function| (function.name, function.line));
        let all = known.chain(made.map(|function| (function.name.as_str(), 0)));
        let mut functions: Vec<_> = all.filter_map(|(n, l)| comparer.function(n, l)).collect();
        functions.extend(comparer.globals());
        comparisons.push(RunComparison { run, functions });
    }
    Ok(comparisons)
}

struct Comparer<'t, 'a> {
    test: &'t Test<'t>,
    run: &'t Run,
    rules: &'a Rules<'a>,
    compiled: &'a Compiled<'a>,
    sites: &'a FxHashMap<&'a str, &'a Site>,
    bindings: Bindings,
    counters: Counters,
}

impl<'t> Comparer<'t, '_> {
    fn function(&mut self, name: &str, line: usize) -> Option<Comparison<'t>> {
        let expected = self.test.expected(name, self.run);
        let old = expected.as_ref().map(|expected| &expected.block);
        let actual = match self.compiled.function(name) {
            Some(function) => self.actual(function, old)?,
            None => old.map(|_| Actual::NotPrinted)?,
        };
        let name = name.to_owned();
        Some(Comparison {
            name,
            line,
            expected,
            actual,
        })
    }

    /// Compares `function` with its `old` checks. `None` if it has no checks and nothing to check.
    fn actual(&mut self, function: &Printed, old: Option<&Block>) -> Option<Actual> {
        let dialect = self.compiled.dialect;
        let is_loose = old.is_some_and(|old| dialect.is_loose(old));
        let place = Place {
            test: self.test,
            site: self.sites.get(function.name.as_str()).copied(),
            is_loose,
        };
        if old.is_some_and(|old| self.bindings.says(old, function, dialect, place)) {
            return Some(Actual::Same);
        }
        let mut namer = Namer::new(self.test.settings(), &mut self.counters);
        (namer.old, namer.type_names) = (old, Some(&self.compiled.type_names));
        namer.is_literal = place.keeps_names();
        namer.outlives_labels = self.test.has_lasting_variables();
        let mut block = dialect.block(function, place, &mut namer);
        if let Some(old) = old {
            spell_like(&mut block, old);
        }
        (old.is_some() || !block.checks.is_empty()).then_some(Actual::Different(block))
    }

    fn shares_a_prefix(&self) -> bool {
        let others = self
            .test
            .runs
            .iter()
            .filter(|other| other.line != self.run.line);
        others
            .flat_map(|other| &other.prefixes)
            .any(|prefix| self.run.uses(prefix))
    }

    /// Compares the checks of globals. Which globals have checks depends on the other RUN lines, so
    /// a global without one is no difference, unless every global is to be checked and the RUN line
    /// shares no prefix.
    fn globals(&mut self) -> Option<Comparison<'t>> {
        let (test, all) = (self.test, &self.compiled.globals);
        let expected = test.expected_globals(self.run)?;
        let checks = expected.block.checks.iter();
        let patterns: Vec<&str> = checks.map(Check::pattern).collect();
        let pairs = globals::pair_up(&patterns, all, self.rules, &mut self.bindings);
        let (mut paired, mut stale_kinds) = (FxHashMap::default(), FxHashSet::default());
        for (&pattern, pair) in patterns.iter().zip(pairs) {
            match pair {
                Some(global) => _ = paired.insert(global.offset, pattern),
                None => _ = stale_kinds.insert(GlobalKind::of_check(pattern)),
            }
        }
        let wants_all =
            test.settings().check_globals() == CheckGlobals::All && !self.shares_a_prefix();
        let mut namer = Namer::new(test.settings(), &mut self.counters);
        namer.outlives_labels = test.has_lasting_variables();
        let mut block = Block::new(test.format, 0);
        for global in all
            .iter()
            .filter(|global| self.rules.checks_global(&global.line))
        {
            if let Some(pattern) = paired.get(&global.offset) {
                block.push(Kind::Plain, " ", pattern);
            } else if wants_all || stale_kinds.contains(&global.kind) {
                block.push(Kind::Plain, " ", &global.pattern(self.rules, &mut namer));
            }
        }
        let is_same = stale_kinds.is_empty() && block.checks.len() <= paired.len();
        let actual = if is_same {
            Actual::Same
        } else {
            Actual::Different(block)
        };
        Some(Comparison {
            name: GLOBALS.to_owned(),
            line: expected.line,
            expected: Some(expected),
            actual,
        })
    }
}

impl Test<'_> {
    /// The checks of globals that `run` sees, as one block with no label.
    pub fn expected_globals(&self, run: &Run) -> Option<Expected<'_>> {
        let part = self.part_of(run);
        let first = part.lines_of(run, Role::Global).next()?;
        let mut block = Block::new(part.format, 0);
        block.checks.extend(
            part.lines_of(run, Role::Global)
                .map(|line| line.check(&part.source)),
        );
        Some(Expected {
            line: first.index + 1,
            prefix: &part.existing.prefixes[first.prefix],
            block,
        })
    }
}

/// Gives each line of `new` the spelling of the line of `old` that differs from it only in which
/// variables it defines. `new` was written alone, so it defines globals that `old` only uses.
fn spell_like(new: &mut Block<'static>, old: &Block) {
    let key = |check: &Check| {
        let definition = regex!(r":!?\[0-9\]\+\]\]");
        (
            check.kind,
            definition.replace_all(check.pattern(), "]]").into_owned(),
        )
    };
    let spellings: FxHashMap<_, _> = old.checks.iter().map(|check| (key(check), check)).collect();
    for check in &mut new.checks {
        if check.pattern().contains("[0-9]+]]")
            && let Some(old) = spellings.get(&key(check))
        {
            check.tail = old.tail.to_string().into();
        }
    }
}
