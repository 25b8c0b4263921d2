//! The sections of checks of globals, which stand between `;.` lines before and after an IR test's
//! functions.
//!
//! Each kind of global goes under the first prefix whose RUN lines all print the same definitions at
//! the same offsets, or else under a RUN line's last prefix, as in LLVM's script.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Inputs;
use super::new_prefixes::Need;
use super::plan::{Naming, Strategy};
use super::sharing::{self, Prefix, Sharing};
use crate::exact::Bindings;
use crate::globals::{self, Global, GlobalKind};
use crate::settings::CheckGlobals;
use crate::test::existing::{Line, Role};
use crate::{Error, GLOBALS, Test};

/// Patterns, each with a key by which those of one section are sorted.
type Patterns = Vec<(usize, String)>;

/// The RUN lines that share even their last prefix with one that prints other globals.
pub(super) fn needs(inputs: &Inputs, sharing: &Sharing) -> Vec<Need> {
    let definitions = |run: usize| {
        let globals = inputs.compiled[run]
            .iter()
            .flat_map(|compiled| &compiled.globals);
        globals.map(|global| &global.line)
    };
    let agree = |runs: &[usize]| {
        runs.iter()
            .all(|&run| definitions(run).eq(definitions(runs[0])))
    };
    let is_crowded = |list: &Vec<usize>| {
        list.last()
            .is_some_and(|&p| !agree(&sharing.prefixes[p].runs))
    };
    let crowded = sharing.lists.iter().filter(|(_, list)| is_crowded(list));
    let crowded: Vec<usize> = crowded.map(|(run, _)| *run).collect();
    let need = |runs| Need {
        function: GLOBALS.to_owned(),
        runs,
    };
    sharing::agreeing(&crowded, agree)
        .into_iter()
        .map(need)
        .collect()
}

pub(super) struct Sections<'a> {
    strategy: Strategy,
    inputs: &'a Inputs<'a>,
    sharing: &'a Sharing,
    /// By prefix, the section that is still open.
    open: BTreeMap<usize, Patterns>,
    lines: Vec<String>,
}

impl<'a> Sections<'a> {
    pub fn new(inputs: &'a Inputs, sharing: &'a Sharing, strategy: Strategy) -> Self {
        Self {
            strategy,
            inputs,
            sharing,
            open: BTreeMap::new(),
            lines: Vec::new(),
        }
    }

    /// The lines of the sections for `kinds`.
    pub fn write(
        mut self,
        kinds: [GlobalKind; 2],
        naming: &mut Naming,
    ) -> Result<Vec<String>, Error> {
        for kind in kinds {
            self.add_kind(kind, naming)?;
        }
        for (_, list) in &self.sharing.lists {
            if let Some(&prefix) = list.iter().find(|prefix| self.open.contains_key(prefix)) {
                self.close(prefix);
            }
        }
        // LLVM's script closes one section for each RUN line and forgets the rest. To write the
        // same bytes, so does this, unless the test has such checks now.
        for prefix in 0..self.sharing.prefixes.len() {
            let first = self.open.get(&prefix).and_then(|patterns| patterns.first());
            if first
                .is_some_and(|(_, pattern)| self.was_checked(prefix, GlobalKind::of_check(pattern)))
            {
                self.close(prefix);
            }
        }
        if !self.lines.is_empty() {
            self.lines.push(self.inputs.test.section_mark());
        }
        Ok(self.lines)
    }

    /// Whether some RUN line of `prefix` has checks of `kind` now.
    fn was_checked(&self, prefix: usize, kind: GlobalKind) -> bool {
        let test = self.inputs.test;
        let runs = self.sharing.prefixes[prefix].runs.iter();
        let mut lines = runs.flat_map(|&run| test.lines_of(&test.runs[run], Role::Global));
        lines.any(|line| GlobalKind::of_check(line.check(&test.source).pattern()) == kind)
    }

    fn add_kind(&mut self, kind: GlobalKind, naming: &mut Naming) -> Result<(), Error> {
        let shared = self.shared_definitions(kind);
        let mut kept = self.kept_patterns(kind)?;
        let mut written = FxHashSet::default();
        for (run, list) in &self.sharing.lists {
            for (position, &prefix) in list.iter().enumerate() {
                if written.contains(&prefix) {
                    break;
                }
                if self.is_kept(prefix) && !kept.contains_key(&prefix) {
                    continue;
                }
                let definitions = shared.get(&prefix).cloned().flatten().unwrap_or_default();
                let mut patterns = self.patterns(definitions, *run, &list[..=position], naming);
                if self.is_kept(prefix) {
                    patterns = kept.remove(&prefix).unwrap_or_default();
                }
                if !patterns.is_empty() {
                    self.add(prefix, kind, patterns);
                    written.insert(prefix);
                    break;
                }
            }
        }
        kept.into_iter()
            .for_each(|(prefix, patterns)| self.add(prefix, kind, patterns));
        Ok(())
    }

    fn add(&mut self, prefix: usize, kind: GlobalKind, patterns: Patterns) {
        // Named and unnamed variables are printed among each other, so they share a section.
        if kind != GlobalKind::Named {
            self.close(prefix);
        }
        self.open.entry(prefix).or_default().extend(patterns);
    }

    fn close(&mut self, prefix: usize) {
        let mut patterns = self
            .open
            .get_mut(&prefix)
            .map(std::mem::take)
            .unwrap_or_default();
        if !patterns.is_empty() {
            patterns.sort();
            let name = &self.sharing.prefixes[prefix].name;
            let leader = self.inputs.test.format.check_leader();
            self.lines.push(self.inputs.test.section_mark());
            self.lines.extend(
                patterns
                    .iter()
                    .map(|(_, pattern)| format!("{leader} {name}: {pattern}")),
            );
        }
    }

    /// By prefix, the definitions of `kind`; `None` where its RUN lines disagree.
    fn shared_definitions(&self, kind: GlobalKind) -> FxHashMap<usize, Option<Vec<&'a Global>>> {
        let mut shared = FxHashMap::default();
        for (run, list) in &self.sharing.lists {
            let Some(compiled) = &self.inputs.compiled[*run] else {
                continue;
            };
            let own = Some(
                compiled
                    .globals
                    .iter()
                    .filter(|global| global.kind == kind)
                    .collect(),
            );
            for prefix in list {
                let is_disputed = shared.get(prefix).is_some_and(|others| *others != own);
                shared.insert(
                    *prefix,
                    own.clone()
                        .filter(|_| !is_disputed || list.last() == Some(prefix)),
                );
            }
        }
        shared
    }

    fn patterns(
        &self,
        mut definitions: Vec<&Global>,
        run: usize,
        prefixes: &[usize],
        naming: &mut Naming,
    ) -> Patterns {
        let rules = &self.inputs.rules;
        naming.with_namer(run, prefixes, |mut namer| {
            if rules.settings.check_globals() == CheckGlobals::Smart {
                let roots = namer.inherited.iter().flat_map(|seen| seen.nodes());
                definitions = globals::reachable(&definitions, roots);
            }
            definitions.retain(|global| rules.checks_global(&global.line));
            namer.is_literal = rules.settings.preserve_names;
            let patterns = definitions
                .iter()
                .map(|g| (g.offset, g.pattern(rules, &mut namer)));
            (patterns.collect(), namer.finish())
        })
    }

    /// Whether a RUN line that has not run uses `prefix`, so that only old checks may stand under it.
    fn is_kept(&self, prefix: usize) -> bool {
        self.inputs.is_kept(&self.sharing.prefixes[prefix])
    }

    /// By prefix, the old checks of `kind` that stay. Those that no longer fit a RUN line that has
    /// run move to prefixes of the others.
    fn kept_patterns(&self, kind: GlobalKind) -> Result<BTreeMap<usize, Patterns>, Error> {
        let mut kept = BTreeMap::<usize, Patterns>::new();
        for (index, prefix) in self.sharing.prefixes.iter().enumerate() {
            let old = if self.is_kept(index) {
                self.old_patterns(prefix, kind)
            } else {
                Vec::new()
            };
            let Some((first_line, _)) = old.first() else {
                continue;
            };
            let homes = if self.fits(prefix, &old) {
                Some(vec![index])
            } else {
                self.homes_without_output(index)
            };
            let cause = "these checks of globals no longer fit all their RUN lines; update without --prefix";
            for home in homes.ok_or_else(|| Error::at(first_line + 1, cause))? {
                kept.entry(home).or_default().extend(old.clone());
            }
        }
        Ok(kept)
    }

    /// The checks of `kind` that `prefix` has now, by line index.
    fn old_patterns(&self, prefix: &Prefix, kind: GlobalKind) -> Patterns {
        let Test {
            existing, source, ..
        } = self.inputs.test;
        let is_own = |line: &&Line| {
            line.role == Role::Global && existing.prefixes[line.prefix] == prefix.name
        };
        let lines = existing.lines.iter().filter(is_own);
        let patterns = lines.map(|line| (line.index, line.check(source).pattern().to_owned()));
        patterns
            .filter(|(_, pattern)| GlobalKind::of_check(pattern) == kind)
            .collect()
    }

    /// Whether those RUN lines of `prefix` that have run can go on sharing `old`.
    fn fits(&self, prefix: &Prefix, old: &Patterns) -> bool {
        let Inputs {
            compiled, rules, ..
        } = self.inputs;
        let patterns: Vec<&str> = old.iter().map(|(_, pattern)| pattern.as_str()).collect();
        let mut outputs = prefix.runs.iter().flat_map(|&run| &compiled[run]);
        outputs.all(|output| {
            let bindings = &mut Bindings::beside_new_checks();
            let pairs = globals::pair_up(&patterns, &output.globals, rules, bindings);
            self.strategy == Strategy::LikeScripts && pairs.iter().all(Option::is_some)
        })
    }

    /// Prefixes that together have exactly those RUN lines of `prefix` that have not run.
    fn homes_without_output(&self, prefix: usize) -> Option<Vec<usize>> {
        let mut left = self.sharing.prefixes[prefix].runs.clone();
        left.retain(|&run| self.inputs.compiled[run].is_none());
        let mut homes = Vec::new();
        for (index, home) in self.sharing.prefixes.iter().enumerate() {
            if home.runs.iter().all(|run| left.contains(run)) {
                left.retain(|run| !home.runs.contains(run));
                homes.push(index);
            }
        }
        left.is_empty().then_some(homes)
    }
}
