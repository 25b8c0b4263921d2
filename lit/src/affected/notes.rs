//! What is remembered about the tests of one folder.
//!
//! A note says that a unit passed with certain inputs, using certain [`Version`]s of its tools. That
//! stays true whatever happens later, so notes need no earlier link to compare with, and those of
//! different runs can be mixed freely. A unit also keeps the note before its latest, so that taking
//! back an edit costs no run. A failure replaces both.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Scrutiny;
use super::reasons::Reason;
use super::set::Set;
use super::tool::{Part, Tool, Version};

/// What a unit's result depends on, apart from its tools. The fields are hashes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// The lines' text, and the files that their commands' names lead to.
    pub command: u64,
    pub inputs: u64,
    pub environment: u64,
    pub config: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct Note {
    conditions: Conditions,
    scrutiny: Scrutiny,
    /// For each process, the index of its tool's table and the numbers of the versions it used.
    /// `None` if the unit failed.
    uses: Option<Vec<(usize, Set)>>,
}

/// Numbers the versions of one tool's parts, in the order in which they were first used. Lines that
/// are alike then have long runs of numbers in common, which take little room.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Table {
    tool: OsString,
    versions: Vec<Version>,
    /// The numbers of the versions that the tool no longer has.
    #[serde(skip)]
    gone: Option<Vec<usize>>,
    /// Each version's number, by its fingerprint. It is filled in when it is first needed.
    #[serde(skip)]
    numbers: FxHashMap<u64, usize>,
}

/// Why a note does not hold now.
struct Outdated {
    reason: Reason,
    /// The tool that changed, and the keys of its changed functions that the unit entered.
    functions: Option<(PathBuf, Vec<u32>)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    tables: Vec<Table>,
    /// By the name of the test's file. A unit's latest note comes before its earlier one.
    tests: BTreeMap<OsString, Vec<Note>>,
    #[serde(skip)]
    pub has_changed: bool,
}

impl Notes {
    /// Whether a unit of `test` is known to pass. The keys of the changed functions that stand in
    /// the way are added to `changed`.
    pub fn check(
        &mut self,
        test: &OsStr,
        (now, scrutiny): (&Conditions, Scrutiny),
        tools: &[&Tool],
        changed: &mut BTreeMap<PathBuf, FxHashSet<u32>>,
    ) -> Result<(), Reason> {
        let notes = self.tests.get_mut(test).ok_or(Reason::NoNotes)?;
        let mut of_unit = (0..notes.len()).filter(|&i| notes[i].conditions.command == now.command);
        let (latest, earlier) = (of_unit.next().ok_or(Reason::Command)?, of_unit.next());
        let mut check = |index: usize| notes[index].check(now, scrutiny, tools, &mut self.tables);
        let Err(Outdated { reason, functions }) = check(latest) else {
            return Ok(());
        };
        if let Some(earlier) = earlier.filter(|&earlier| check(earlier).is_ok()) {
            notes.swap(latest, earlier);
            self.has_changed = true;
            return Ok(());
        }
        if let Some((tool, keys)) = functions {
            changed.entry(tool).or_default().extend(keys);
        }
        Err(reason)
    }

    /// Notes that a unit of `test` has passed, with what each of its processes used.
    pub fn add(
        &mut self,
        test: &OsStr,
        (conditions, scrutiny): (Conditions, Scrutiny),
        runs: &[(&Tool, Vec<Version>)],
    ) {
        let mut uses = Vec::new();
        for (tool, versions) in runs {
            let table = self.table_for(tool.path());
            uses.push((table, self.tables[table].number(versions, tool)));
        }
        self.insert(
            test,
            Note {
                conditions,
                scrutiny,
                uses: Some(uses),
            },
        );
    }

    /// Notes that a unit of `test` has failed, so that it runs next time whatever changes.
    pub fn add_failure(&mut self, test: &OsStr, conditions: Conditions) {
        self.retain(test, |command| command != conditions.command);
        self.insert(
            test,
            Note {
                conditions,
                scrutiny: Scrutiny::Verdict,
                uses: None,
            },
        );
    }

    fn insert(&mut self, test: &OsStr, note: Note) {
        let notes = self.tests.entry(test.into()).or_default();
        notes.insert(0, note);
        keep_latest(notes, 2);
        self.has_changed = true;
    }

    /// Drops the notes of `test` but those whose command `keep` accepts.
    pub fn retain(&mut self, test: &OsStr, keep: impl Fn(u64) -> bool) {
        let Some(notes) = self.tests.get_mut(test) else {
            return;
        };
        let before = notes.len();
        notes.retain(|note| keep(note.conditions.command));
        self.has_changed |= notes.len() < before;
        if notes.is_empty() {
            self.tests.remove(test);
        }
    }

    fn table_for(&mut self, tool: &Path) -> usize {
        let found = self.tables.iter().position(|table| table.tool == tool);
        found.unwrap_or_else(|| {
            self.tables.push(Table {
                tool: tool.into(),
                ..Table::default()
            });
            self.tables.len() - 1
        })
    }

    /// Drops the tests that `folder` no longer has. Once old versions fill a third of a table, it
    /// drops them too, with the earlier notes that hold on to them.
    pub fn tidy(&mut self, folder: &Path) {
        self.tests.retain(|name, _| folder.join(name).exists());
        for (index, table) in self.tables.iter_mut().enumerate() {
            let gone = table.gone.as_ref().map_or(0, Vec::len);
            if gone * 3 <= table.versions.len() {
                continue;
            }
            (self.tests.values_mut()).for_each(|notes| keep_latest(notes, 1));
            let notes = self.tests.values_mut().flatten();
            let uses = notes.flat_map(|note| &mut note.uses).flatten();
            let sets = uses.filter_map(|(table, set)| (*table == index).then_some(set));
            table.compact(sets.collect());
        }
    }
}

/// Leaves at most `count` notes of each unit.
fn keep_latest(notes: &mut Vec<Note>, count: usize) {
    let mut seen = FxHashMap::<u64, usize>::default();
    notes.retain(|note| {
        let seen = seen.entry(note.conditions.command).or_default();
        *seen += 1;
        *seen <= count
    });
}

impl Note {
    /// Whether the unit passed, and all that it depended on is as it was.
    fn check(
        &self,
        now: &Conditions,
        scrutiny: Scrutiny,
        tools: &[&Tool],
        tables: &mut [Table],
    ) -> Result<(), Outdated> {
        let uses = self.uses.as_ref().ok_or(Reason::LineFailed)?;
        let then = &self.conditions;
        let differences = [
            (then.config != now.config, Reason::Config),
            (then.environment != now.environment, Reason::Environment),
            (then.inputs != now.inputs, Reason::Input),
            (!self.scrutiny.covers(scrutiny), Reason::NotCompared),
        ];
        if let Some((_, reason)) = differences.into_iter().find(|(differs, _)| *differs) {
            return Err(reason.into());
        }
        for (table, used) in uses {
            let table = &mut tables[*table];
            let tool = tools.iter().find(|tool| tool.path() == table.tool);
            let tool = tool.ok_or(Reason::Command)?;
            let gone = used.among(table.gone(tool));
            let parts = gone.iter().map(|&number| table.versions[number].part);
            let Some(first) = parts.clone().min() else {
                continue;
            };
            let keys = parts.filter_map(|part| match part {
                Part::Function(key) => Some(key),
                _ => None,
            });
            return Err(Outdated {
                reason: tool.explain(first),
                functions: Some((tool.path().into(), keys.collect())),
            });
        }
        Ok(())
    }
}

impl From<Reason> for Outdated {
    fn from(reason: Reason) -> Self {
        Self {
            reason,
            functions: None,
        }
    }
}

impl Table {
    fn gone(&mut self, tool: &Tool) -> &[usize] {
        let is_gone = |&number: &usize| !tool.has(&self.versions[number]);
        (self.gone).get_or_insert_with(|| (0..self.versions.len()).filter(is_gone).collect())
    }

    /// The numbers of `versions`. Those that are new get the next ones.
    fn number(&mut self, versions: &[Version], tool: &Tool) -> Set {
        if self.numbers.is_empty() {
            self.numbers = (self.versions.iter().map(|v| v.fingerprint).zip(0..)).collect();
        }
        let mut is_used = vec![false; self.versions.len()];
        for version in versions {
            let number = *self.numbers.entry(version.fingerprint).or_insert_with(|| {
                if !tool.has(version) {
                    self.gone = None;
                }
                self.versions.push(*version);
                is_used.push(true);
                is_used.len() - 1
            });
            is_used[number] = true;
        }
        Set::from_flags(&is_used)
    }

    /// Keeps only the versions that `sets` use, and numbers them afresh.
    fn compact(&mut self, sets: Vec<&mut Set>) {
        let mut is_used = vec![false; self.versions.len()];
        (sets.iter().flat_map(|set| set.iter())).for_each(|number| is_used[number] = true);
        let kept = Vec::from_iter(Set::from_flags(&is_used).iter());
        for set in sets {
            is_used.fill(false);
            set.iter().for_each(|number| is_used[number] = true);
            *set = Set::from_flags(&Vec::from_iter(kept.iter().map(|&number| is_used[number])));
        }
        *self = Self {
            tool: std::mem::take(&mut self.tool),
            versions: kept.iter().map(|&number| self.versions[number]).collect(),
            ..Self::default()
        };
    }
}
