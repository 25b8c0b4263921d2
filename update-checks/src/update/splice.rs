//! Writes the new test: the old lines that stay, and the planned checks among them.

use std::collections::BTreeSet;

use super::at_end;
use super::edits::{AT_END, Edit, Edits};
use super::inputs::Inputs;
use super::new_prefixes::edited_run_lines;
use super::plan::{Checked, Placed, Plan};
use super::sharing::Prefix;
use crate::format::Spacing;
use crate::test::existing::{Role, STUB};
use crate::test::note;
use crate::test::outline::Site;
use crate::test::source::Writer;
use crate::{Error, Test};

pub(super) struct Splice<'a> {
    pub inputs: &'a Inputs<'a>,
    pub plan: &'a Plan<'a>,
    /// The plan's functions, or those of them that are in scope and the others as they were.
    pub functions: &'a [Checked<'a>],
    pub edits: &'a Edits<'a>,
}

impl Splice<'_> {
    pub fn write(&self) -> Result<Vec<u8>, Error> {
        let test = self.inputs.test;
        let mut writer = test.source.writer();
        let run_lines = edited_run_lines(test, &writer, &self.plan.new_prefixes)?;
        let inline = self
            .functions
            .iter()
            .filter_map(|f| Some((f.site.filter(|s| self.edits.rewrites(s))?, f)));
        let mut inline = inline
            .map(|(site, f)| {
                (
                    test.format.insertion_point(test, site, self.edits.all()),
                    site,
                    f,
                )
            })
            .peekable();
        let first_function = test
            .outline
            .sites
            .first()
            .filter(|_| !test.has_checks_at_end());
        let globals_at = first_function.map_or(test.source.len(), |site| site.lines.start);
        match test.is_main {
            true => writer.push(&[&test.format.note(test)]),
            false => writer.replace(0, &[writer.old(0)]),
        }
        let moves = self.edits.moves();
        for index in 0..=test.source.len() {
            let mut write_inline = |writer: &mut Writer, is_due: &dyn Fn(&Site) -> bool| {
                let is_due = |(point, site, _): &(usize, &Site, _)| *point <= index && is_due(site);
                while let Some((_, _, function)) = inline.next_if(is_due) {
                    write_blocks(writer, &function.blocks);
                }
            };
            write_inline(&mut writer, &|site| site.lines.start < index);
            self.write_moved(&mut writer, moves.get(&index));
            if index == globals_at {
                self.plan
                    .globals_before
                    .iter()
                    .for_each(|line| writer.push(&[line]));
            }
            write_inline(&mut writer, &|_| true);
            if let Some(edit @ (Edit::Keep | Edit::Reindent(_))) = self.edits.all().get(index) {
                let line = run_lines
                    .get(&index)
                    .map_or(writer.old(index), Vec::as_slice);
                let code = line.trim_ascii_start();
                match edit {
                    Edit::Reindent(indent) if code.len() < line.len() => {
                        writer.replace(index, &[indent.as_bytes(), code]);
                    }
                    _ => writer.replace(index, &[line]),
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
        self.write_moved(&mut writer, moves.get(&AT_END));
        Ok(writer.finish())
    }

    /// Writes the hand-written checks that have moved.
    fn write_moved(&self, writer: &mut Writer, indices: Option<&Vec<usize>>) {
        let test = self.inputs.test;
        for &index in indices.into_iter().flatten() {
            let line = writer.old(index);
            if test.outline.documents.is_empty() {
                writer.replace(index, &[line]);
            } else {
                // Outside a function's body, YAML has its own comments.
                let check = &line.trim_ascii_start()[1..];
                writer.replace(index, &[test.leader.as_bytes(), check]);
            }
        }
    }

    fn write_blocks_at_end(&self, writer: &mut Writer) {
        let order = at_end::block_order(self.inputs, &self.plan.sharing, self.functions);
        let lead = order
            .iter()
            .flatten()
            .next()
            .map_or(self.inputs.test.format.check_leader(), |first| {
                first.block.lead.trim_ascii_end()
            });
        for (position, placed) in order.iter().enumerate() {
            if position > 0 {
                writer.push(&[lead]);
            }
            if let Some(placed) = placed {
                write_blocks(writer, std::slice::from_ref(placed));
            }
        }
    }

    fn write_stubs(&self, writer: &mut Writer) {
        let test = self.inputs.test;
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
        write_stubs(test, writer, &stubs);
    }

    /// Whether a prefix that holds no block gets a line that matches anything.
    fn needs_stub(&self, prefix: &Prefix) -> bool {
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
        // Where LLVM's scripts write no stubs, they are added only to keep a test passing, and
        // never in the place of checks of output that can't be read.
        let is_usual = test.is_main
            && !test.settings().no_generate_body_for_unused_prefixes
            && any_run(&|run| dialects[run].gets_stubs());
        let had_one = test.lists_unused_prefixes() && lines().any(|line| line.role == Role::Stub);
        is_usual
            || had_one
            || (lines().all(|line| self.edits.is_replaced(line.index))
                && any_run(&|run| !test.runs[run].filecheck.allow_unused_prefixes)
                && any_run(&|run| {
                    compiled[run]
                        .as_ref()
                        .is_none_or(|c| !c.functions.is_empty())
                }))
    }
}

/// Lists the prefixes that have no checks, each with a line that matches anything.
pub(super) fn write_stubs(test: &Test, writer: &mut Writer, stubs: &BTreeSet<&str>) {
    if stubs.is_empty() {
        return;
    }
    if test.lists_unused_prefixes() || test.existing.stubs_note.is_none() {
        writer.push(&[test.leader, test.leader, " ", note::UNUSED_PREFIXES]);
    }
    for prefix in stubs {
        writer.push(&[test.leader, " ", prefix, ": ", STUB]);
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
