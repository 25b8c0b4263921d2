//! Decides what becomes of each line of the old test.
//!
//! Generated checks go, and so do the separators and blank lines that LLVM's scripts tidy away.
//! Everything else stays.

use rlit_filecheck::syntax::Kind;

use super::inputs::Inputs;
use super::sharing::Sharing;
use crate::test::existing::{self, Role, SECTION_MARK, STUB, labelled_name};
use crate::test::note;
use crate::test::outline::Site;
use crate::text::comment;
use crate::{Format, Test};

/// Which hand-written checks under generated prefixes give way to the generated ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach<'a> {
    None,
    /// Those that look for text which generated checks now take: in the functions named, where the
    /// two have collided; a function's label outside it; and in IR the definitions of globals.
    Superseded(&'a [String]),
    /// Those that LLVM's scripts delete: inside functions, and in IR also those about globals.
    Scripts,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Copy,
    /// IR gets a uniform indent.
    Reindent,
    Drop,
    /// An old check, in whose place new ones may go.
    Replace,
}

pub(super) struct Fates<'a> {
    inputs: &'a Inputs<'a>,
    test: &'a Test<'a>,
    sharing: &'a Sharing,
    /// Whether to rewrite functions that are out of scope too.
    is_whole: bool,
    fates: Vec<Fate>,
}

impl<'a> Fates<'a> {
    pub fn new(inputs: &'a Inputs, sharing: &'a Sharing, is_whole: bool, reach: Reach) -> Self {
        let mut fates = Self {
            inputs,
            test: inputs.test,
            sharing,
            is_whole,
            fates: Vec::new(),
        };
        fates.decide(reach);
        fates
    }

    /// `None` past the last line.
    pub fn of(&self, index: usize) -> Option<Fate> {
        self.fates.get(index).copied()
    }

    /// The indices of the lines that go although no generator wrote them.
    pub fn lost_by_hand(&self) -> impl Iterator<Item = usize> {
        let lines = self.test.existing.lines.iter();
        let lost =
            lines.filter(|line| line.is_by_hand() && self.fates[line.index] == Fate::Replace);
        lost.map(|line| line.index)
    }

    fn decide(&mut self, reach: Reach) {
        let test = self.test;
        let is_inline_ir = test.format == Format::Ir && !test.has_checks_at_end();
        self.fates = vec![
            if is_inline_ir {
                Fate::Reindent
            } else {
                Fate::Copy
            };
            test.source.len()
        ];
        if test.has_checks_at_end() {
            self.drop_separators(0..test.source.len(), &[";", SECTION_MARK]);
        } else if is_inline_ir {
            self.drop_separators(0..test.source.len(), &[SECTION_MARK]);
        }
        for document in &test.outline.documents {
            self.drop_separators(document.clone(), &[";"]);
        }
        for line in &test.existing.lines {
            if self.gives_way(line, reach) {
                self.fates[line.index] = Fate::Replace;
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
                self.fates[index] = Fate::Drop;
            } else if test.settings_at(index).disable {
                self.fates[index] = Fate::Copy;
            }
        }
    }

    fn drop_separators(&mut self, lines: std::ops::Range<usize>, separators: &[&str]) {
        for index in lines {
            if separators.contains(&self.test.source.line(index).trim_ascii_start()) {
                self.fates[index] = Fate::Drop;
            }
        }
    }

    fn gives_way(&self, line: &existing::Line, reach: Reach) -> bool {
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
            Role::Stub => test.format != Format::Mir,
            Role::HandWritten if prefix.is_none_or(|prefix| self.inputs.is_kept(prefix)) => false,
            Role::HandWritten => self.is_within_reach(line, reach),
        }
    }

    fn is_within_reach(&self, line: &existing::Line, reach: Reach) -> bool {
        let test = self.test;
        let site = || {
            test.outline
                .sites
                .iter()
                .find(|site| site.lines.contains(&line.index))
        };
        let text = test.source.line(line.index);
        let is_about_globals =
            test.format == Format::Ir && (text.contains('@') || text.contains("[["));
        match reach {
            Reach::None => false,
            Reach::Superseded(functions) => {
                let check = line.check(&test.source);
                let is_labelled = |site: &Site| site.name == labelled_name(check.pattern());
                match check.kind {
                    Kind::Label if test.sites().any(is_labelled) => true,
                    _ if let Some(site) = site() => functions.contains(&site.name),
                    kind => kind != Kind::Not && is_about_globals && text.contains(" = "),
                }
            }
            Reach::Scripts => {
                let follows_dropped = matches!(
                    self.fates[..line.index].last(),
                    Some(Fate::Replace | Fate::Drop)
                );
                test.has_checks_at_end()
                    || site().is_some()
                    || test
                        .outline
                        .documents
                        .iter()
                        .any(|lines| lines.contains(&line.index))
                    || is_about_globals
                    || (test.format == Format::Ir && follows_dropped)
            }
            Reach::All => true,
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
        let is_mir = self.test.format == Format::Mir;
        if !self.rewrites(site) {
            self.fates[site.lines.clone()].fill(Fate::Copy);
        } else if is_mir || self.inputs.overlooks(site) {
            self.drop_separators(site.lines.clone(), &[";"]);
        } else {
            let start = self.insertion_point(site);
            for index in site.head.start..start {
                let is_blank = self.test.source.line(index).is_empty();
                self.fates[index] = if is_blank { Fate::Drop } else { Fate::Copy };
            }
            self.drop_separators(start..site.lines.end, &[";", SECTION_MARK]);
        }
    }

    /// The index of the line before which the checks of `site` go.
    pub fn insertion_point(&self, site: &Site) -> usize {
        let first_old = site
            .head
            .clone()
            .find(|&index| self.fates[index] == Fate::Replace);
        let point = if self.test.format == Format::Mir {
            // Here they go after all comments, but before hand-written checks that follow them now.
            let later = first_old.map_or(0..0, |first| first..site.head.end);
            let lines = &self.test.existing.lines[self.test.existing.within(&later)];
            lines
                .iter()
                .map(|line| line.index)
                .find(|&index| self.fates[index] != Fate::Replace)
        } else {
            first_old
        };
        point.unwrap_or(site.head.end)
    }

    /// The stubs are written anew at the very end. LLVM's scripts drop all that follows their note;
    /// here only blank lines go, and the stubs of prefixes that are no longer used.
    fn drop_stubs_note(&mut self) {
        let test = self.test;
        let Some(note) = test
            .existing
            .stubs_note
            .filter(|_| test.format != Format::Mir)
        else {
            return;
        };
        self.fates[note] = Fate::Drop;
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
            match self.fates[index] {
                Fate::Drop | Fate::Replace => {}
                _ if line.is_empty() || is_obsolete_stub(line) => self.fates[index] = Fate::Drop,
                _ => break,
            }
        }
    }
}
