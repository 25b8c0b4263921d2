//! Decides what becomes of each line of the old test.
//!
//! Generated checks go, and so do the separators and blank lines that LLVM's scripts tidy away.
//! Everything else stays.

use std::collections::BTreeMap;
use std::ops::Range;

use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashMap;

use super::coverage::Uncovered;
use super::inputs::Inputs;
use super::plan::Checked;
use super::sharing::Sharing;
use crate::Test;
use crate::test::existing::{self, Role, STUB};
use crate::test::note;
use crate::test::outline::Site;
use crate::text::comment;

/// The place after even the stubs, whose `{{.*}}` would end the search of a CHECK-NOT before them.
pub(super) const AT_END: usize = usize::MAX;

/// Which hand-written checks under generated prefixes give way to the generated ones, unless
/// they turn out to be [`Uncovered`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Replaced {
    None,
    /// All but CHECK-NOT lines, which take no text from another check.
    Positive,
    InFunctions,
    All,
}

/// What happens to one line of the old test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edit {
    Keep,
    /// It stays, with this indent if it has any.
    Reindent(&'static str),
    Delete,
    /// An old check, in whose place new ones may go.
    Replace,
}

/// Marks for deletion those of `lines` that hold nothing but one of `texts`.
pub(crate) fn delete_lines(test: &Test, lines: Range<usize>, texts: &[&str], edits: &mut [Edit]) {
    for index in lines {
        if texts.contains(&test.source.line(index).trim_ascii_start()) {
            edits[index] = Edit::Delete;
        }
    }
}

pub(super) struct Edits<'a> {
    inputs: &'a Inputs<'a>,
    test: &'a Test<'a>,
    sharing: &'a Sharing,
    /// Whether to rewrite functions that are out of scope too.
    is_whole: bool,
    edits: Vec<Edit>,
    /// Replaced lines that stay after all: by its index, the index before which each goes.
    moved: BTreeMap<usize, usize>,
}

impl<'a> Edits<'a> {
    pub fn new(
        inputs: &'a Inputs,
        sharing: &'a Sharing,
        is_whole: bool,
        replaced: Replaced,
    ) -> Self {
        let mut edits = Self {
            inputs,
            test: inputs.test,
            sharing,
            is_whole,
            edits: Vec::new(),
            moved: BTreeMap::new(),
        };
        edits.decide(replaced);
        edits
    }

    /// One for each line.
    pub fn all(&self) -> &[Edit] {
        &self.edits
    }

    /// The indices of the lines that go although no generator wrote them.
    pub fn replaced_by_hand(&self) -> impl Iterator<Item = usize> {
        let by_hand = self
            .test
            .existing
            .lines
            .iter()
            .filter(|line| line.is_by_hand());
        by_hand
            .map(|line| line.index)
            .filter(|&index| self.is_replaced(index))
    }

    fn decide(&mut self, replaced: Replaced) {
        let test = self.test;
        self.edits = vec![Edit::Keep; test.source.len()];
        test.format.tidy_file(test, &mut self.edits);
        for line in &test.existing.lines {
            if self.gives_way(line, replaced) {
                self.edits[line.index] = Edit::Replace;
            }
        }
        if !test.has_checks_at_end() {
            test.outline
                .sites
                .iter()
                .for_each(|site| self.tidy_function(site));
        }
        self.drop_stubs_note();
        for (index, line) in test.source.lines().enumerate() {
            if (index == 0 && !test.is_new)
                || (line.starts_with(test.leader) && note::is_note(line))
            {
                self.edits[index] = Edit::Delete;
            } else if test.settings_at(index).disable {
                self.edits[index] = Edit::Keep;
            }
        }
    }

    fn gives_way(&self, line: &existing::Line, replaced: Replaced) -> bool {
        let test = self.test;
        let name = &test.existing.prefixes[line.prefix];
        let prefix = self
            .sharing
            .prefixes
            .iter()
            .find(|prefix| prefix.name == *name);
        match line.role {
            Role::InBlock => self.is_rewritten(line),
            Role::Global => true,
            Role::Stub => test.lists_unused_prefixes(),
            Role::HandWritten if prefix.is_none_or(|prefix| self.inputs.is_kept(prefix)) => false,
            Role::HandWritten => match replaced {
                Replaced::None => false,
                Replaced::Positive => line.kind != Kind::Not,
                Replaced::InFunctions => test.sites().any(|site| site.lines.contains(&line.index)),
                Replaced::All => true,
            },
        }
    }

    /// Keeps `checks` after all. They go between the functions whose blocks match around their
    /// output, and out of any function, where they could be taken for part of a block.
    pub fn keep(&mut self, checks: &[Uncovered], functions: &[Checked]) {
        let test = self.test;
        let labels = functions.iter().flat_map(|function| {
            let labels = function
                .blocks
                .iter()
                .filter_map(|placed| placed.block.label());
            labels.zip(function.site.into_iter().cycle())
        });
        let sites: FxHashMap<&str, &Site> = labels.collect();
        let site_of = |label: &Option<String>| {
            sites
                .get(label.as_deref()?)
                .filter(|site| self.rewrites(site))
        };
        let mut moves = Vec::new();
        for check in checks
            .iter()
            .filter(|check| self.edits[check.index] == Edit::Replace)
        {
            let earliest = site_of(&check.follows).map_or(0, |site| site.lines.end);
            let latest =
                site_of(&check.precedes).map_or(test.source.len(), |site| site.lines.start);
            let place = check.index.min(latest).max(earliest);
            // It may still be in a function that gets no block under its prefix.
            let sites = &test.outline.sites;
            let before = sites[..sites.partition_point(|site| site.lines.start < place)].last();
            let place = before.map_or(place, |site| site.lines.end.max(place));
            moves.push((check.index, if check.guards_end { AT_END } else { place }));
        }
        self.moved.extend(moves);
    }

    /// Whether the line `index` is an old check that is not in the new text.
    pub fn is_replaced(&self, index: usize) -> bool {
        self.edits[index] == Edit::Replace && !self.moved.contains_key(&index)
    }

    /// By place, the indices of the lines that move to just before it, in order.
    pub fn moves(&self) -> BTreeMap<usize, Vec<usize>> {
        let mut moves = BTreeMap::<usize, Vec<usize>>::new();
        for (&index, &place) in &self.moved {
            moves.entry(place).or_default().push(index);
        }
        moves
    }

    /// A block outside any function goes only if its function is rewritten.
    fn is_rewritten(&self, line: &existing::Line) -> bool {
        let test = self.test;
        let site = line.site.map(|site| &test.outline.sites[site]);
        test.has_checks_at_end() || site.is_none_or(|site| self.rewrites(site))
    }

    pub fn rewrites(&self, site: &Site) -> bool {
        self.test.is_generated(site) && (self.is_whole || self.inputs.scope.includes(&site.name))
    }

    fn tidy_function(&mut self, site: &Site) {
        let test = self.test;
        if !self.rewrites(site) {
            self.edits[site.lines.clone()].fill(Edit::Keep);
        } else if self.inputs.overlooks(site) {
            let separator = test.format.check_leader();
            delete_lines(test, site.lines.clone(), &[separator], &mut self.edits);
        } else {
            test.format.tidy_function(test, site, &mut self.edits);
        }
    }

    /// The stubs are written anew at the very end. LLVM's scripts drop all that follows their note;
    /// here only blank lines go, and the stubs of prefixes that are no longer used.
    fn drop_stubs_note(&mut self) {
        let test = self.test;
        let Some(note) = test
            .existing
            .stubs_note
            .filter(|_| test.lists_unused_prefixes())
        else {
            return;
        };
        self.edits[note] = Edit::Delete;
        let after = &test.existing.lines[test.existing.within(&(note..test.source.len()))];
        let after = after.iter().filter(|line| line.role != Role::Stub);
        if after.clone().all(|line| line.kind == Kind::Not) {
            for line in after {
                self.edits[line.index] = Edit::Replace;
                self.moved.insert(line.index, AT_END);
            }
        }
        let is_obsolete_stub = |line| {
            let prefix = comment(line).and_then(|text| text.strip_suffix(STUB)?.strip_suffix(": "));
            let run_lines = test
                .source
                .lines_containing("RUN:")
                .map(|index| test.source.line(index));
            let mut words = run_lines.flat_map(|line| line.split([' ', '=', ',']));
            prefix.is_some_and(|prefix| !words.any(|word| word == prefix))
        };
        for index in (note + 1..test.source.len()).rev() {
            let line = test.source.line(index);
            match self.edits[index] {
                Edit::Delete | Edit::Replace => {}
                _ if line.is_empty() || is_obsolete_stub(line) => self.edits[index] = Edit::Delete,
                _ => break,
            }
        }
    }
}
