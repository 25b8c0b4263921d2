//! Finds the leftmost, longest match of a program, and the bounds of its captures.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicBool;

use super::backtrack::{Backtracker, Halt, Scratch};
use super::parse::UNBOUNDED;
use super::program::{Program, Step};
use crate::haystack::Haystack;

/// Runs one search after another in the same buffers.
#[derive(Debug, Default)]
pub(crate) struct Searcher {
    scratch: Scratch,
    slots: Vec<usize>,
}

impl Searcher {
    pub fn find(
        &mut self,
        program: &Program,
        haystack: &Haystack<'_>,
        range: Range<usize>,
        stop: &AtomicBool,
    ) -> Result<Option<Range<usize>>, Halt> {
        if program.is_invalid() {
            return Ok(None);
        }
        if let (1, Some(literal)) = (program.steps.len(), program.literal_at(0)) {
            return Ok(haystack
                .find(literal, range)
                .map(|at| at..at + literal.len()));
        }
        let mut search = Search {
            backtracker: Backtracker::new(program, haystack, range, stop, &mut self.scratch),
            program,
            slots: &mut self.slots,
        };
        let found = search.leftmost()?;
        if let Some(found) = &found
            && !program.detours.is_empty()
            && program.references.is_empty()
        {
            search.divide(found.clone())?;
        }
        Ok(found)
    }

    /// What the group with this slot captured in the last match.
    pub fn captured(&self, slot: usize) -> Range<usize> {
        self.slots[slot]..self.slots[slot + 1]
    }
}

struct Search<'a> {
    backtracker: Backtracker<'a>,
    program: &'a Program,
    slots: &'a mut Vec<usize>,
}

impl Search<'_> {
    /// Tries only the starts that one of the required literals allows. The literals take turns,
    /// longest first, so the rarest sets the pace without our knowing which it is.
    fn leftmost(&mut self) -> Result<Option<Range<usize>>, Halt> {
        let (program, haystack) = (self.program, self.backtracker.haystack);
        let Range {
            start: mut from,
            end,
        } = self.backtracker.range;
        let literal = |turn: usize| {
            program
                .literal_at(program.required[turn])
                .unwrap_or_default()
        };
        let Some((mut turn, _)) = program.longest_literal() else {
            return self.first_among(&mut from, end);
        };
        while let Some(at) = haystack.find(literal(turn), from..end) {
            if program.required[turn] == program.skip_saves(0) {
                from = at;
            } else if !program.multiline {
                let newline = memchr::memrchr(b'\n', &haystack.folded()[from..at]);
                from += newline.map_or(0, |offset| offset + 1);
            }
            if let Some(found) = self.first_among(&mut from, at)? {
                return Ok(Some(found));
            }
            turn = (turn + 1) % program.required.len();
        }
        Ok(None)
    }

    /// The first match that starts from `from` to `last`. Moves `from` past the failed starts.
    fn first_among(&mut self, from: &mut usize, last: usize) -> Result<Option<Range<usize>>, Halt> {
        let program = self.program;
        let text = &self.backtracker.haystack.folded()[..self.backtracker.range.end];
        while *from <= last {
            let start = *from;
            let promising = |&byte| program.first_bytes.contains(byte);
            if program.can_be_empty || text.get(start).is_some_and(promising) {
                if let Some(end) = self.longest_from(start)? {
                    return Ok(Some(start..end));
                }
                *from = self.last_hopeless_start(start);
            }
            *from += 1;
        }
        Ok(None)
    }

    /// If a leading `x*` failed from `start`, it fails from every later `x` of that stretch too.
    fn last_hopeless_start(&mut self, start: usize) -> usize {
        let step = self.program.skip_saves(0);
        match &self.program.steps.get(step) {
            Some(Step::Run {
                set,
                max: UNBOUNDED,
                ..
            }) if self.program.references.is_empty() && self.program.detours.is_empty() => self
                .backtracker
                .scan(set, start, self.backtracker.range.end),
            _ => start,
        }
    }

    /// The end of the longest match from `start`.
    fn longest_from(&mut self, start: usize) -> Result<Option<usize>, Halt> {
        let program = self.program;
        // Where two ways through a flat program cross, the one ahead can take over the other's
        // remainder. So the greedy way, which comes first, is also the longest.
        let good_enough = if program.detours.is_empty() && program.references.is_empty() {
            start
        } else if program.multiline {
            self.backtracker.range.end
        } else {
            self.backtracker.line_end(start)
        };
        let mut longest = None;
        let _ = self
            .backtracker
            .explore(0..program.steps.len(), start, |end, slots| {
                if Some(end) > longest {
                    longest = Some(end);
                    slots.clone_into(self.slots);
                }
                stop_if(end >= good_enough)
            })?;
        Ok(longest)
    }

    /// Sets the captures by LLVM's rule: each element of the spine in turn takes as much of the
    /// match as it can while the others still match the rest.
    fn divide(&mut self, found: Range<usize>) -> Result<(), Halt> {
        let program = self.program;
        let mut detours = program.detours.iter().peekable();
        let (mut step, mut position) = (0, found.start);
        while step < program.captures_end {
            let detour = detours.next_if(|detour| detour.start == step);
            let element = detour.cloned().unwrap_or(step..step + 1);
            step = element.end;
            match program.steps[element.start] {
                Step::Save(slot) if detour.is_none() => self.slots[slot] = position,
                _ => position = self.longest_element(element, position..found.end)?,
            }
        }
        Ok(())
    }

    /// Where `element` ends when it and the steps after it share `text`.
    fn longest_element(
        &mut self,
        element: Range<usize>,
        text: Range<usize>,
    ) -> Result<usize, Halt> {
        let rest = element.end..self.program.steps.len();
        let mut ends = Vec::new();
        self.backtracker.forget();
        let _ = self.backtracker.explore(element, text.start, |end, _| {
            ends.extend((end <= text.end).then_some(end));
            ControlFlow::Continue(())
        })?;
        ends.sort_unstable();
        ends.dedup();
        // One of the ends works, so the last one standing needs no test.
        while let [_, .., end] = ends[..] {
            let fits = |reached, _: &[usize]| stop_if(reached == text.end);
            if self
                .backtracker
                .explore(rest.clone(), end, fits)?
                .is_break()
            {
                break;
            }
            ends.pop();
        }
        Ok(*ends.last().expect("the whole program matched"))
    }
}

fn stop_if(done: bool) -> ControlFlow<()> {
    if done {
        ControlFlow::Break(())
    } else {
        ControlFlow::Continue(())
    }
}
