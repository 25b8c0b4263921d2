//! Writes the new test: decides the fate of every old line, then puts the planned checks among them.

use std::collections::{BTreeMap, BTreeSet};

use rlit_filecheck::syntax::Kind;

use super::inputs::Inputs;
use super::new_prefixes::edit_run_line;
use super::plan::{self, Checked, Placed, Plan};
use crate::format::Spacing;
use crate::test::existing::{self, Role, SECTION_MARK, STUB};
use crate::test::note;
use crate::test::outline::Site;
use crate::test::source::Writer;
use crate::text::regex;
use crate::{Error, Format, Test};

/// Which hand-written checks under generated prefixes give way to the generated ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    None,
    /// Those that look for text which generated checks now take: in a function that gets its first
    /// block, and in IR the definitions of globals.
    Superseded,
    /// Those that LLVM's scripts delete: inside functions, and in IR also those about globals.
    Scripts,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Copy,
    /// IR gets a uniform indent.
    Reindent,
    Drop,
    /// An old check, in whose place new ones may go.
    Replace,
}

pub(super) struct Splice<'p, 'a> {
    inputs: &'p Inputs<'a>,
    test: &'a Test<'a>,
    plan: &'p Plan<'a>,
    functions: &'p [Checked<'a>],
    /// Whether to rewrite functions that are out of scope too.
    is_whole: bool,
    fates: Vec<Fate>,
}

impl<'p, 'a> Splice<'p, 'a> {
    pub fn new(
        inputs: &'p Inputs<'a>,
        plan: &'p Plan<'a>,
        scoped: Option<&'p [Checked<'a>]>,
        reach: Reach,
    ) -> Self {
        let mut splice = Self {
            inputs,
            test: inputs.test,
            plan,
            functions: scoped.unwrap_or(&plan.functions),
            is_whole: scoped.is_none(),
            fates: Vec::new(),
        };
        splice.decide_fates(reach);
        splice
    }

    /// The indices of the lines that go although no generator wrote them.
    pub fn lost_by_hand(&self) -> impl Iterator<Item = usize> {
        let lines = self.test.existing.lines.iter();
        let lost =
            lines.filter(|line| line.is_by_hand() && self.fates[line.index] == Fate::Replace);
        lost.map(|line| line.index)
    }

    fn decide_fates(&mut self, reach: Reach) {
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
            .plan
            .sharing
            .prefixes
            .iter()
            .find(|prefix| prefix.name == *name);
        match line.role {
            Role::InBlock => self.functions_own(line),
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
            Reach::Superseded => {
                let is_new = |site: &Site| test.existing.blocks_of(&site.name).is_empty();
                line.check(&test.source).kind != Kind::Not
                    && site().map_or(is_about_globals && text.contains(" = "), is_new)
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
    fn functions_own(&self, line: &existing::Line) -> bool {
        let test = self.test;
        let site = line.site.map(|site| &test.outline.sites[site]);
        test.has_checks_at_end() || site.is_none_or(|site| self.rewrites(site))
    }

    fn rewrites(&self, site: &Site) -> bool {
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
    fn insertion_point(&self, site: &Site) -> usize {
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
    /// here only blank lines go.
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
        for index in (note + 1..test.source.len()).rev() {
            match self.fates[index] {
                Fate::Drop | Fate::Replace => {}
                _ if test.source.line(index).is_empty() => self.fates[index] = Fate::Drop,
                _ => break,
            }
        }
    }

    pub fn write(&self) -> Result<Vec<u8>, Error> {
        let test = self.test;
        let mut writer = test.source.writer();
        let run_lines = self.edited_run_lines(&writer)?;
        let inline = self
            .functions
            .iter()
            .filter_map(|f| Some((f.site.filter(|s| self.rewrites(s))?, f)));
        let mut inline = inline
            .map(|(site, f)| (self.insertion_point(site), f))
            .peekable();
        let first_function = test
            .outline
            .sites
            .first()
            .filter(|_| !test.has_checks_at_end());
        let globals_at = first_function.map_or(test.source.len(), |site| site.lines.start);
        writer.push(&[&note::write(test.leader, test.format, test.settings())]);
        for index in 0..=test.source.len() {
            while let Some((_, function)) = inline.next_if(|(point, _)| *point <= index) {
                write_blocks(&mut writer, &function.blocks);
            }
            if index == globals_at {
                self.plan
                    .globals_before
                    .iter()
                    .for_each(|line| writer.push(&[line]));
            }
            if let Some(fate @ (Fate::Copy | Fate::Reindent)) = self.fates.get(index) {
                let line = run_lines
                    .get(&index)
                    .map_or(writer.old(index), Vec::as_slice);
                let code = line.trim_ascii_start();
                if *fate == Fate::Reindent && code.len() < line.len() {
                    writer.replace(index, &[self.indent_for(index), code]);
                } else {
                    writer.replace(index, &[line]);
                }
            }
        }
        if test.has_checks_at_end() {
            self.write_blocks_at_end(&mut writer);
        }
        self.plan
            .globals_after
            .iter()
            .for_each(|line| writer.push(&[line]));
        self.write_stubs(&mut writer);
        Ok(writer.finish())
    }

    fn indent_for(&self, index: usize) -> &'static [u8] {
        let code = self.test.source.line(index).trim_ascii_start();
        let is_case = || regex!(r"^i[0-9]+ [0-9]+, label %").is_match(code);
        let is_nested =
            code.starts_with("#dbg_") || (self.test.settings().version() >= 7 && is_case());
        if is_nested { b"    " } else { b"  " }
    }

    fn edited_run_lines(&self, writer: &Writer) -> Result<BTreeMap<usize, Vec<u8>>, Error> {
        let mut names = BTreeMap::<usize, Vec<&str>>::new();
        for prefix in &self.plan.new_prefixes {
            prefix
                .runs
                .iter()
                .for_each(|&run| names.entry(run).or_default().push(&prefix.name));
        }
        names
            .iter()
            .map(|(&run, names)| edit_run_line(writer, &self.test.runs[run], names))
            .collect()
    }

    fn write_blocks_at_end(&self, writer: &mut Writer) {
        let order = plan::order_at_end(self.inputs, &self.plan.sharing, self.functions);
        let lead = order
            .iter()
            .flatten()
            .next()
            .map_or(";", |first| first.block.lead.trim_ascii_end());
        for (position, placed) in order.iter().enumerate() {
            if position > 0 {
                writer.push(&[lead]);
            }
            placed.inspect(|placed| write_blocks(writer, std::slice::from_ref(placed)));
        }
    }

    fn write_stubs(&self, writer: &mut Writer) {
        let test = self.test;
        let blocks = self.functions.iter().flat_map(|function| &function.blocks);
        let used: BTreeSet<&str> = blocks.map(|placed| placed.prefix.as_str()).collect();
        let unused = self
            .plan
            .sharing
            .prefixes
            .iter()
            .filter(|prefix| !used.contains(&*prefix.name));
        let stubs: BTreeSet<&str> = unused
            .filter(|p| self.needs_stub(p))
            .map(|p| &*p.name)
            .collect();
        if stubs.is_empty() || test.settings().no_generate_body_for_unused_prefixes {
            return;
        }
        if test.format != Format::Mir || test.existing.stubs_note.is_none() {
            writer.push(&[test.leader, test.leader, " ", note::UNUSED_PREFIXES]);
        }
        for prefix in stubs {
            writer.push(&[test.leader, " ", prefix, ": ", STUB]);
        }
    }

    /// Whether a prefix that holds no block gets a line that matches anything.
    fn needs_stub(&self, prefix: &super::sharing::Prefix) -> bool {
        let Inputs {
            test,
            compiled,
            dialects,
            ..
        } = self.inputs;
        let lines = || {
            let lines = test.existing.lines.iter();
            lines.filter(|line| test.existing.prefixes[line.prefix] == prefix.name)
        };
        let any_run = |holds: &dyn Fn(usize) -> bool| prefix.runs.iter().any(|&run| holds(run));
        if !any_run(&|run| compiled[run].is_some())
            && lines().all(|line| line.role == Role::HandWritten)
        {
            // A RUN line that has not run, and fails for lack of checks, must go on failing.
            return false;
        }
        // LLVM's scripts write no stubs for MIR, so there they are added only to keep a test passing.
        any_run(&|run| dialects[run].spacing() != Spacing::BetweenMir)
            || (lines().all(|line| self.fates[line.index] == Fate::Replace)
                && any_run(&|run| !test.runs[run].filecheck.allow_unused_prefixes))
    }
}

fn write_blocks(writer: &mut Writer, blocks: &[Placed]) {
    let mut previous = None;
    for Placed {
        prefix,
        block,
        spacing,
    } in blocks
    {
        let separator = block.lead.trim_ascii_end();
        if previous.replace(spacing) == Some(spacing) && *spacing != Spacing::AfterEach {
            writer.push(&[separator]);
        }
        for check in &block.checks {
            writer.push(&[&block.lead, prefix, &check.tail]);
        }
        if *spacing == Spacing::AfterEach && !block.body().is_empty() {
            writer.push(&[separator]);
        }
    }
}
