//! Finds the leftmost, longest match of a program, and the bounds of its captures.

use std::ops::Range;

use super::WORK_LIMIT;
use super::backtrack::{Backtracker, Halt, Scratch};
use super::parse::UNBOUNDED;
use super::program::{Program, Step};
use super::subject::Subject;

/// The work after which a search with back-references starts over with screening.
const UNSCREENED_WORK_LIMIT: usize = 50_000;

type Found = Result<Option<Range<usize>>, Halt>;

/// Runs one search after another in the same buffers.
#[derive(Debug, Default)]
pub(crate) struct Searcher {
    scratch: Scratch,
    slots: Vec<usize>,
}

impl Searcher {
    pub fn find(&mut self, program: &Program, subject: &Subject<'_>) -> Found {
        let from = subject.range.start;
        if program.is_invalid() {
            return Ok(None);
        }
        if !program.references.is_empty() {
            return match self
                .start(program, subject, UNSCREENED_WORK_LIMIT)
                .leftmost(from)
            {
                Err(Halt::TooMuchWork) => self.find_screened(program, subject),
                answer => answer,
            };
        }
        let mut search = self.start(program, subject, WORK_LIMIT);
        let found = search.leftmost(from)?;
        if let Some(found) = found.clone().filter(|_| !program.is_flat()) {
            search.divide(found)?;
        }
        Ok(found)
    }

    /// What the group with this slot captured in the last match.
    pub fn captured(&self, slot: usize) -> Range<usize> {
        self.slots[slot]..self.slots[slot + 1]
    }

    /// Searches with a program that has back-references, which can take exponential time to fail. A
    /// looser program without them first finds where a match might start, and how far it might go.
    fn find_screened(&mut self, program: &Program, subject: &Subject<'_>) -> Found {
        let (loose, mut screener) = (program.without_backrefs(), Self::default());
        let mut screen = screener.start(&loose, subject, WORK_LIMIT);
        let mut exact = self.start(program, subject, WORK_LIMIT);
        let mut from = subject.range.start;
        while let Some(candidate) = screen.leftmost(from)? {
            if let Some(end) = exact.longest_from(candidate.start, candidate.end)? {
                return Ok(Some(candidate.start..end));
            }
            screen.backtracker.forget();
            from = candidate.start + 1;
        }
        Ok(None)
    }

    fn start<'a>(
        &'a mut self,
        program: &'a Program,
        subject: &'a Subject<'a>,
        limit: usize,
    ) -> Search<'a> {
        Search {
            backtracker: Backtracker::new(program, subject, limit, &mut self.scratch),
            program,
            subject,
            slots: &mut self.slots,
        }
    }
}

struct Search<'a> {
    backtracker: Backtracker<'a>,
    program: &'a Program,
    subject: &'a Subject<'a>,
    slots: &'a mut Vec<usize>,
}

impl Search<'_> {
    /// Finds the leftmost match that starts at or after `from`.
    ///
    /// It tries only the starts that one of the required literals allows. The literals take turns,
    /// longest first, so the rarest rules out the most without our knowing which it is.
    fn leftmost(&mut self, mut from: usize) -> Found {
        let (
            program,
            Subject {
                haystack, range, ..
            },
        ) = (self.program, self.subject);
        let Some((mut turn, _)) = program.longest_literal() else {
            return self.first_among(&mut from, range.end);
        };
        let literal = |turn| {
            program
                .literal_at(program.required[turn])
                .unwrap_or_default()
        };
        while let Some(at) = haystack.find(literal(turn), from..range.end) {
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
    fn first_among(&mut self, from: &mut usize, last: usize) -> Found {
        let (program, text) = (self.program, self.subject.text());
        while *from <= last {
            let start = *from;
            let promising = |&byte| program.first_bytes.contains(byte);
            if program.can_be_empty || text.get(start).is_some_and(promising) {
                if let Some(end) = self.longest_from(start, self.good_enough(start))? {
                    return Ok(Some(start..end));
                }
                *from = self.last_hopeless_start(start);
            }
            *from += 1;
        }
        Ok(None)
    }

    /// The last start that can be skipped after a failure at `start`. If a leading `x*` failed
    /// there, it fails from every later `x` of that stretch too.
    fn last_hopeless_start(&mut self, start: usize) -> usize {
        match &self.program.steps.get(self.program.skip_saves(0)) {
            Some(Step::Run {
                set,
                max: UNBOUNDED,
                ..
            }) if self.program.is_flat() => {
                self.backtracker.scan(set, start, self.subject.range.end)
            }
            _ => start,
        }
    }

    /// An end at or after which a match from `start` is sure to be the longest.
    fn good_enough(&self, start: usize) -> usize {
        // Where two ways through a flat program cross, the one ahead can take over the other's
        // remainder. So the greedy way, which comes first, is also the longest.
        if self.program.is_flat() {
            start
        } else if self.program.multiline {
            self.subject.range.end
        } else {
            self.subject.line_end(start)
        }
    }

    /// The end of the longest match from `start`. The first way to reach it sets the captures.
    fn longest_from(&mut self, start: usize, good_enough: usize) -> Result<Option<usize>, Halt> {
        let mut longest = None;
        self.backtracker
            .explore(0..self.program.steps.len(), start, |end, slots| {
                if Some(end) > longest {
                    longest = Some(end);
                    slots.clone_into(self.slots);
                }
                end >= good_enough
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
        self.backtracker.explore(element, text.start, |end, _| {
            ends.extend((end <= text.end).then_some(end));
            false
        })?;
        ends.sort_unstable();
        ends.dedup();
        // One of the ends works, so the last one standing needs no test.
        while let [_, .., end] = ends[..]
            && !self
                .backtracker
                .explore(rest.clone(), end, |reached, _| reached == text.end)?
        {
            ends.pop();
        }
        Ok(*ends.last().expect("the whole program matched"))
    }
}
