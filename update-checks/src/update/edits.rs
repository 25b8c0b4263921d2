//! Decides what becomes of each line of the old test.
//!
//! Generated checks go, and so do the separators and blank lines that LLVM's scripts tidy away.
//! Everything else stays.

use std::ops::Range;

use rlit_filecheck::syntax::Kind;

use super::inputs::Inputs;
use super::sharing::Sharing;
use crate::Test;
use crate::test::existing::{self, Role, STUB};
use crate::test::note;
use crate::test::outline::Site;
use crate::text::comment;

/// Which hand-written checks under generated prefixes give way to the generated ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Replaced<'a> {
    None,
    /// Those that look for text which generated checks now take: in the functions named, where the
    /// two have collided; a function's label outside it; and in IR the definitions of globals.
    Superseded(&'a [String]),
    /// Those that LLVM's scripts delete: inside functions, and in IR also those about globals.
    Scripts,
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
        };
        edits.decide(replaced);
        edits
    }

    /// One for each line.
    pub fn all(&self) -> &[Edit] {
        &self.edits
    }

    /// The indices of the lines that go although no generator wrote them.
    pub fn lost_by_hand(&self) -> impl Iterator<Item = usize> {
        let lines = self.test.existing.lines.iter();
        let lost =
            lines.filter(|line| line.is_by_hand() && self.edits[line.index] == Edit::Replace);
        lost.map(|line| line.index)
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
            Role::Stub => test.format.lists_unused_prefixes(),
            Role::HandWritten if prefix.is_none_or(|prefix| self.inputs.is_kept(prefix)) => false,
            Role::HandWritten => self.is_replaced_by_hand(line, replaced),
        }
    }

    fn is_replaced_by_hand(&self, line: &existing::Line, replaced: Replaced) -> bool {
        let test = self.test;
        let site = || {
            test.outline
                .sites
                .iter()
                .find(|site| site.lines.contains(&line.index))
        };
        let text = test.source.line(line.index);
        let is_about_globals =
            test.format.checks_globals() && (text.contains('@') || text.contains("[["));
        match replaced {
            Replaced::None => false,
            Replaced::Superseded(functions) => {
                let check = line.check(&test.source);
                let is_labelled = |site: &Site| site.name == test.format.labelled(check.pattern());
                match check.kind {
                    Kind::Label if test.sites().any(is_labelled) => true,
                    _ if let Some(site) = site() => functions.contains(&site.name),
                    kind => kind != Kind::Not && is_about_globals && text.contains(" = "),
                }
            }
            Replaced::Scripts => {
                let follows_dropped = matches!(
                    self.edits[..line.index].last(),
                    Some(Edit::Replace | Edit::Delete)
                );
                test.has_checks_at_end()
                    || site().is_some()
                    || test
                        .outline
                        .documents
                        .iter()
                        .any(|lines| lines.contains(&line.index))
                    || is_about_globals
                    || (test.format.checks_globals() && follows_dropped)
            }
            Replaced::All => true,
        }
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
            .filter(|_| test.format.lists_unused_prefixes())
        else {
            return;
        };
        self.edits[note] = Edit::Delete;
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
