//! Sorts the check lines that a test has now into generated ones and hand-written ones.
//!
//! Nothing marks a line as generated, so this goes by shape. A function's generated block under a
//! prefix runs from its label through the last line that a generator could have written. Checks of
//! globals stand next to `;.` lines. What is left is the user's.

use std::ops::Range;

use rlit_filecheck::syntax::{Kind, Prefixes};
use rustc_hash::FxHashMap;

use super::note::UNUSED_PREFIXES;
use super::outline::Site;
use super::source::Source;
use crate::block::{Block, Check};
use crate::text::comment;
use crate::{Error, Test};

/// The pattern of a check that only keeps FileCheck from calling its prefix unused.
pub(crate) const STUB: &str = "{{.*}}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    HandWritten,
    InBlock,
    Global,
    Stub,
}

/// A comment line that holds a directive with one of the generated prefixes.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub index: usize,
    /// Its place in [`Existing::prefixes`].
    pub prefix: usize,
    pub role: Role,
    /// For a line of a block, its function's place among the sites, if it has one.
    pub site: Option<usize>,
    pub kind: Kind,
    /// It is in a block, but not laid out as the generator would.
    is_added: bool,
    /// Where the prefix stands in the source's text.
    prefix_span: Range<usize>,
}

/// A function's generated checks under one prefix.
pub(crate) struct OldBlock {
    pub prefix: usize,
    /// Places in [`Existing::lines`]; never empty.
    pub lines: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Existing {
    /// Every prefix of the generated RUN lines.
    pub prefixes: Vec<String>,
    pub lines: Vec<Line>,
    /// By function name.
    pub blocks: FxHashMap<String, Vec<OldBlock>>,
    /// The index of the note that heads the stubs of unused prefixes.
    pub stubs_note: Option<usize>,
    /// What follows the colon of a generated plain check.
    padding: &'static str,
}

impl Line {
    pub fn check<'s>(&self, source: &'s Source) -> Check<'s> {
        let tail = &source.text()[self.prefix_span.end..source.span(self.index).end];
        let (kind, tail) = (self.kind, tail.into());
        Check { kind, tail }
    }

    /// Whether it can be the first line of a generated block.
    pub fn opens(&self, source: &Source) -> bool {
        self.check(source).opens_block()
    }

    /// Whether no generator wrote it, even if it stands in a generated block.
    pub fn is_by_hand(&self) -> bool {
        self.role == Role::HandWritten
            || self.is_added
            || matches!(self.kind, Kind::Not | Kind::Dag | Kind::Count(_))
    }

    fn depends_on_previous(&self) -> bool {
        matches!(self.kind, Kind::Next | Kind::Same | Kind::Empty)
    }

    /// Whether it can be a later line of a generated block.
    fn continues(&self, source: &Source, padding: &str) -> bool {
        let is_padded = || self.check(source).padded_pattern().starts_with(padding);
        self.depends_on_previous() || (self.kind == Kind::Plain && is_padded())
    }
}

impl Existing {
    /// Finds the check lines of `prefixes`, all taken as hand-written for now.
    pub(super) fn scan(
        source: &Source,
        prefixes: Vec<String>,
        padding: &'static str,
        is_enabled: impl Fn(usize) -> bool,
    ) -> Result<Self, Error> {
        // No comment prefix is needed: a check line here is one that starts with its directive.
        let scanner = Prefixes::new(&prefixes, &[]).map_err(Error::new)?;
        let directives = scanner.scan(source.text().as_bytes()).flatten();
        let lines = directives.filter_map(|directive| {
            let (index, start) = (directive.line - 1, directive.head.start);
            let lead = &source.text()[source.span(index).start..start];
            (comment(lead) == Some("") && is_enabled(index)).then_some(Line {
                index,
                prefix: directive.prefix_index.filter(|_| !prefixes.is_empty())?,
                role: Role::HandWritten,
                site: None,
                kind: directive.kind,
                is_added: false,
                prefix_span: start..start + directive.prefix.len(),
            })
        });
        Ok(Self {
            lines: lines.collect(),
            stubs_note: source.lines_containing(UNUSED_PREFIXES).next(),
            prefixes,
            padding,
            ..Self::default()
        })
    }

    /// Gives each line its role. Where all checks go at the end, a block may stand anywhere and name
    /// any function; otherwise one outside the functions must name one of them.
    pub fn sort(&mut self, test: &Test) {
        let (source, sites) = (&test.source, &test.outline.sites);
        if test.format.checks_globals() {
            self.find_sections(source, &test.section_mark());
        }
        self.find_stubs(source);
        let mut outside = Vec::new();
        let mut next = 0;
        for site in sites {
            let inside = self.within(&site.lines);
            outside.extend(next..inside.start);
            next = inside.end;
            self.find_blocks_in(source, site, inside);
        }
        outside.extend(next..self.lines.len());
        outside.retain(|&at| self.lines[at].role == Role::HandWritten);
        let is_wanted = |name: &str, block: &Block| {
            let is_known = || {
                test.format.names_units_by_output() || sites.iter().any(|site| site.name == name)
            };
            let looks_generated = |check: &Check| !test.format.pads_checks() || check.is_padded();
            test.has_checks_at_end() || (block.body().iter().any(looks_generated) && is_known())
        };
        self.find_blocks_by_label(test, &outside, is_wanted);
        self.find_added_lines(test);
        self.link_sites(sites);
    }

    /// Takes the plain and `-NEXT` lines of each site as its blocks, if they are `generated`.
    pub fn sort_by_site(&mut self, test: &Test, generated: impl Fn(&Line) -> bool) {
        self.find_stubs(&test.source);
        for (index, site) in test.outline.sites.iter().enumerate() {
            let mut inside = Vec::from_iter(self.within(&site.lines));
            inside.retain(|&at| {
                let line = &self.lines[at];
                line.role != Role::Stub
                    && matches!(line.kind, Kind::Plain | Kind::Next)
                    && generated(line)
            });
            inside
                .iter()
                .for_each(|&at| self.lines[at].site = Some(index));
            for block in self.by_prefix(inside) {
                self.add(&site.name, block);
            }
        }
    }

    pub fn find_stubs(&mut self, source: &Source) {
        let after_note = self.stubs_note.map_or(0..0, |note| note..source.len());
        for at in self.within(&after_note) {
            if self.lines[at].check(source).pattern() == STUB {
                self.lines[at].role = Role::Stub;
            }
        }
    }

    /// Notes on each line of a block which of `sites` has that function's name.
    pub fn link_sites(&mut self, sites: &[Site]) {
        for (index, site) in sites.iter().enumerate() {
            let blocks = self.blocks.get(&site.name).into_iter().flatten();
            blocks
                .flat_map(|block| &block.lines)
                .for_each(|&at| self.lines[at].site = Some(index));
        }
    }

    /// Marks the lines of blocks that their format would not have written.
    fn find_added_lines(&mut self, test: &Test) {
        for old in self.blocks.values().flatten() {
            let added = test
                .format
                .added_by_hand(test, &self.read(&test.source, old));
            added
                .into_iter()
                .for_each(|place| self.lines[old.lines[place]].is_added = true);
        }
    }

    /// The places of the check lines among the source lines `indices`.
    pub fn within(&self, indices: &Range<usize>) -> Range<usize> {
        let place = |index| self.lines.partition_point(|line| line.index < index);
        place(indices.start)..place(indices.end)
    }

    /// Marks the plain checks that directly follow a section mark, if they define something.
    fn find_sections(&mut self, source: &Source, mark: &str) {
        let mut next = None;
        for line in &mut self.lines {
            let follows_mark = || line.index > 0 && source.line(line.index - 1) == mark;
            if line.kind == Kind::Plain
                && (next == Some(line.index) || follows_mark())
                && line.check(source).pattern().contains(" = ")
            {
                (line.role, next) = (Role::Global, Some(line.index + 1));
            }
        }
    }

    /// The lines at `places`, in one block for each prefix.
    fn by_prefix(&self, places: impl IntoIterator<Item = usize>) -> Vec<OldBlock> {
        let mut by_prefix: Vec<OldBlock> = Vec::new();
        for at in places {
            let prefix = self.lines[at].prefix;
            match by_prefix
                .iter_mut()
                .rev()
                .find(|block| block.prefix == prefix)
            {
                Some(block) => block.lines.push(at),
                None => by_prefix.push(OldBlock {
                    prefix,
                    lines: vec![at],
                }),
            }
        }
        by_prefix
    }

    fn find_blocks_in(&mut self, source: &Source, site: &Site, inside: Range<usize>) {
        let inside = inside.filter(|&at| self.lines[at].role == Role::HandWritten);
        for mut block in self.by_prefix(inside) {
            if let Some(extent) = self.generated_extent(source, &block.lines) {
                block.lines = block.lines[extent].to_vec();
                self.add(&site.name, block);
            }
        }
    }

    fn find_blocks_by_label(
        &mut self,
        test: &Test,
        outside: &[usize],
        is_wanted: impl Fn(&str, &Block) -> bool,
    ) {
        let source = &test.source;
        let same_block = |&a: &usize, &b: &usize| {
            let (a, b) = (&self.lines[a], &self.lines[b]);
            let starts_anew = b.opens(source) && (a.kind == Kind::Label || !a.opens(source));
            a.prefix == b.prefix && a.index + 1 == b.index && !starts_anew
        };
        let chains: Vec<&[usize]> = outside.chunk_by(same_block).collect();
        for chain in chains {
            let Some(extent) = self.generated_extent(source, chain) else {
                continue;
            };
            let (prefix, lines) = (self.lines[chain[0]].prefix, chain[extent].to_vec());
            let block = OldBlock { prefix, lines };
            let checks = self.read(source, &block);
            if let Some(name) = checks.label().map(|label| test.format.labelled(label))
                && is_wanted(name, &checks)
            {
                self.add(name, block);
            }
        }
    }

    /// The part of `chain`, one function's checks under one prefix, that makes up its block.
    fn generated_extent(&self, source: &Source, chain: &[usize]) -> Option<Range<usize>> {
        let line = |position: usize| &self.lines[chain[position]];
        let label = (0..chain.len()).find(|&position| line(position).opens(source));
        let start = label.or(line(0).continues(source, self.padding).then_some(0))?;
        let pattern_starts = |line: &Line, text| line.check(source).pattern().starts_with(text);
        // MIR's one plain check for the start of the body has no padding to know it by.
        let mut awaits_body = pattern_starts(line(start), "name: ");
        let mut end = None;
        for position in start + 1..chain.len() {
            let (previous, line) = (line(position - 1), line(position));
            let is_code =
                |index| comment(source.line(index)).is_none() && !source.line(index).is_empty();
            let is_apart = (previous.index + 1..line.index).any(is_code);
            if end.is_some() && is_apart && !line.depends_on_previous() && !line.opens(source) {
                break;
            }
            let starts_body = awaits_body && end.is_some() && line.kind == Kind::Plain;
            awaits_body &= line.kind != Kind::Plain || pattern_starts(line, "fixedStack:");
            if starts_body || (line.continues(source, self.padding) && line.kind != Kind::Same) {
                end = Some(position + 1);
            }
        }
        // With no such line, the block is very short or the function is new to the generator.
        let last_plain =
            || (start + 1..chain.len()).rfind(|&position| line(position).kind == Kind::Plain);
        Some(
            start
                ..end
                    .or_else(|| Some(last_plain()? + 1))
                    .unwrap_or(chain.len()),
        )
    }

    /// Takes `block` as the generated checks of `function`.
    pub fn add(&mut self, function: &str, block: OldBlock) {
        for &at in &block.lines {
            self.lines[at].role = Role::InBlock;
        }
        self.blocks
            .entry(function.to_owned())
            .or_default()
            .push(block);
    }

    pub fn blocks_of(&self, function: &str) -> &[OldBlock] {
        self.blocks.get(function).map_or(&[], Vec::as_slice)
    }

    /// The index of a block's first line.
    pub fn start(&self, block: &OldBlock) -> usize {
        self.lines[block.lines[0]].index
    }

    pub fn read<'s>(&self, source: &'s Source, block: &OldBlock) -> Block<'s> {
        let first = &self.lines[block.lines[0]];
        let lead = &source.text()[source.span(first.index).start..first.prefix_span.start];
        let checks = block.lines.iter().map(|&at| self.lines[at].check(source));
        Block {
            lead: lead.into(),
            checks: checks.collect(),
        }
    }
}
