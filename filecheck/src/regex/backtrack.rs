//! Follows every way through a program from one position, greedy choices first.
//!
//! The choices wait on a stack of their own, so no input can overflow the call stack.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};

use super::WORK_LIMIT;
use super::parse::{Look, UNBOUNDED};
use super::program::{Program, Step};
use super::set::ByteSet;
use super::visited::Visited;
use crate::haystack::Haystack;

/// Marks a slot that holds no position.
const UNSET: usize = usize::MAX;

/// The work that a search may do for each byte that it covers, on top of [`WORK_LIMIT`].
const WORK_PER_BYTE: usize = 1000;

/// The work, beyond two steps for each in the program, after which an attempt counts as hard.
const EASY_WORK: usize = 64;

/// What it costs to consult [`Visited`], and how many bytes can be scanned for one step.
const WORK_PER_VISIT: usize = 16;
const BYTES_PER_WORK: usize = 8;

/// Why a search ended with no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Halt {
    #[error("interrupted")]
    Interrupted,
    #[error(
        "gave up at the limit of {WORK_LIMIT} backtracking steps; narrow the variables that \
         this line both defines and uses, or its repetitions"
    )]
    TooMuchWork,
}

/// Something to try when the current way fails.
#[derive(Debug)]
enum Choice {
    Resume {
        step: usize,
        position: usize,
    },
    /// End the run at `step` somewhere in `ends`, as late as possible.
    Shorten {
        step: usize,
        ends: Range<usize>,
    },
    Restore {
        slot: usize,
        position: usize,
    },
}

/// The buffers of a [`Backtracker`], kept from one search to the next.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    choices: Vec<Choice>,
    slots: Vec<usize>,
    /// The second is for steps that depend on captures, and is cleared when one changes.
    visited: [Visited; 2],
    /// For each step, a position on the current line before which no match can reach it.
    earliest: Vec<usize>,
}

pub(super) struct Backtracker<'a> {
    pub program: &'a Program,
    pub haystack: &'a Haystack<'a>,
    /// The part of the haystack being searched. Its ends count as the ends of lines.
    pub range: Range<usize>,
    text: &'a [u8],
    stop: &'a AtomicBool,
    scratch: &'a mut Scratch,
    work: usize,
    /// Whether an attempt on this stretch of text was hard, so that visits are being recorded.
    careful: bool,
    /// The furthest position that any attempt has looked at.
    reach: usize,
}

impl<'a> Backtracker<'a> {
    pub fn new(
        program: &'a Program,
        haystack: &'a Haystack<'a>,
        range: Range<usize>,
        stop: &'a AtomicBool,
        scratch: &'a mut Scratch,
    ) -> Self {
        scratch.slots.clear();
        scratch.slots.resize(program.slots, UNSET);
        let mut backtracker = Self {
            program,
            haystack,
            text: &haystack.folded()[..range.end],
            reach: range.start,
            range,
            stop,
            scratch,
            work: 0,
            careful: false,
        };
        backtracker.forget();
        backtracker
    }

    /// Makes the next exploration independent of the earlier ones.
    pub fn forget(&mut self) {
        self.careful = false;
        self.scratch.visited.iter_mut().for_each(Visited::clear);
        self.scratch.earliest.clear();
    }

    /// Calls `arrive` with the end position and the slots of the ways through `steps`.
    ///
    /// A way is left out if it joins one that this or an earlier call has followed.
    pub fn explore(
        &mut self,
        steps: Range<usize>,
        start: usize,
        mut arrive: impl FnMut(usize, &[usize]) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Halt> {
        if self.careful && start > self.reach {
            self.forget();
        }
        let easy_until = self.work + EASY_WORK + 2 * self.program.steps.len();
        self.scratch.choices.clear();
        let mut next = Some((steps.start, start));
        loop {
            while let Some((step, position)) = next {
                self.reach = self.reach.max(position);
                self.work += 1;
                next = if step != steps.end {
                    self.advance(step, position)
                } else if arrive(position, &self.scratch.slots).is_break() {
                    return Ok(ControlFlow::Break(()));
                } else {
                    None
                };
            }
            if self.work > easy_until {
                self.take_care(start)?;
            }
            match self.scratch.choices.pop() {
                Some(Choice::Resume { step, position }) => next = Some((step, position)),
                Some(Choice::Shorten { step, ends }) => next = self.end_run(step, ends),
                Some(Choice::Restore { slot, position }) => _ = self.set_slot(slot, position),
                None => return Ok(ControlFlow::Continue(())),
            }
        }
    }

    fn take_care(&mut self, start: usize) -> Result<(), Halt> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(Halt::Interrupted);
        }
        if self.work > WORK_LIMIT + WORK_PER_BYTE * (self.reach - self.range.start) {
            return Err(Halt::TooMuchWork);
        }
        let program = self.program;
        if !self.careful && !program.references.is_empty() && !program.multiline {
            self.locate_literals(start);
        }
        self.careful = true;
        Ok(())
    }

    /// Works out how early each step can be reached, from where the literals before it are.
    fn locate_literals(&mut self, start: usize) {
        let (program, line_end) = (self.program, self.line_end(start));
        let mut position = start;
        for &step in &program.required {
            let literal = program.literal_at(step).unwrap_or_default();
            let found = self.haystack.find(literal, position..line_end);
            self.scratch.earliest.resize(step, position);
            self.scratch.earliest.push(found.unwrap_or(line_end));
            position = found.map_or(line_end, |at| at + literal.len());
        }
        self.scratch.earliest.resize(program.steps.len(), position);
    }

    /// Takes one step. Returns the next step and position, or `None` at a dead end.
    fn advance(&mut self, step: usize, position: usize) -> Option<(usize, usize)> {
        let program = self.program;
        let consumed = match program.steps[step] {
            Step::Literal(ref range) => {
                let literal = &program.bytes[range.clone()];
                self.text[position..]
                    .starts_with(literal)
                    .then_some(literal.len())?
            }
            Step::Run { ref set, min, max } => return self.run(step, position, set, min, max),
            Step::Look(look) => self.sees(look, position).then_some(0)?,
            Step::Save(slot) => {
                let position = self.set_slot(slot, position);
                self.scratch
                    .choices
                    .push(Choice::Restore { slot, position });
                0
            }
            Step::Backref(slot) => {
                // As in LLVM, the copy must have the same case even under --ignore-case.
                let text = &self.haystack.original()[..self.range.end];
                let captured = text.get(self.scratch.slots[slot]..self.scratch.slots[slot + 1])?;
                text[position..]
                    .starts_with(captured)
                    .then_some(captured.len())?
            }
            Step::Fork(other) => return self.fork(step, position, step + 1, other),
            Step::Jump(target) => return Some((target, position)),
            Step::Loop { slot, .. } if self.scratch.slots[slot] == position => 0,
            Step::Loop { target, .. } => return self.fork(step, position, target, step + 1),
        };
        Some((step + 1, position + consumed))
    }

    fn fork(
        &mut self,
        at: usize,
        position: usize,
        first: usize,
        step: usize,
    ) -> Option<(usize, usize)> {
        self.visit(at, position)?;
        self.scratch.choices.push(Choice::Resume { step, position });
        Some((first, position))
    }

    /// Returns the slot's previous position.
    fn set_slot(&mut self, slot: usize, position: usize) -> usize {
        if self.careful && self.program.references.iter().any(|r| r.slot == slot & !1) {
            self.scratch.visited[1].clear();
        }
        std::mem::replace(&mut self.scratch.slots[slot], position)
    }

    fn visited(&mut self, step: usize) -> Option<&mut Visited> {
        self.careful.then(|| {
            self.work += WORK_PER_VISIT;
            &mut self.scratch.visited[usize::from(self.program.depends_on_captures(step))]
        })
    }

    /// Fails if `step` has been tried at `position` before.
    fn visit(&mut self, step: usize, position: usize) -> Option<()> {
        if let Some(visited) = self.visited(step) {
            if visited.next(step, position) == Some(position) {
                return None;
            }
            visited.insert(step, position..=position);
        }
        Some(())
    }

    fn run(
        &mut self,
        step: usize,
        start: usize,
        set: &ByteSet,
        min: usize,
        max: usize,
    ) -> Option<(usize, usize)> {
        let first_end = start + min;
        if self.scan(set, start, first_end.min(self.range.end)) < first_end {
            return None;
        }
        if min == max {
            return Some((step + 1, first_end));
        }
        let mut limit = start.saturating_add(max).min(self.room_for(step));
        if max != UNBOUNDED {
            self.visit(step, start)?;
        } else if let Some(tried) = self.visited(step).and_then(|v| v.next(step, first_end)) {
            // From there on, this run would only repeat an earlier one.
            limit = limit.min(tried.checked_sub(1)?);
        }
        if limit < first_end {
            return None;
        }
        let last_end = self.scan(set, first_end, limit);
        self.reach = self.reach.max(last_end);
        if max == UNBOUNDED
            && let Some(visited) = self.visited(step)
        {
            visited.insert(step, first_end..=last_end);
        }
        self.end_run(step, first_end..last_end + 1)
    }

    /// How far the run at `step` can go. A group is no longer than the room left for its copy.
    fn room_for(&self, step: usize) -> usize {
        let Scratch {
            earliest, slots, ..
        } = &*self.scratch;
        if earliest.is_empty() || self.program.numbered_groups {
            return self.range.end;
        }
        let references = self.program.references.iter();
        let limits = references.filter(|r| r.group.contains(&step)).map(|r| {
            let copy_start = earliest[r.step];
            slots[r.slot] + (self.line_end(copy_start) - copy_start)
        });
        limits.fold(self.range.end, usize::min)
    }

    /// Ends the run at `step` at the last of `ends` that the next literal allows.
    fn end_run(&mut self, step: usize, mut ends: Range<usize>) -> Option<(usize, usize)> {
        let next = self.program.skip_saves(step + 1);
        let mut end = ends.end - 1;
        if let Some(literal) = self.program.literal_at(next) {
            ends.start = ends
                .start
                .max(*self.scratch.earliest.get(next).unwrap_or(&0));
            let window = ends.start..self.range.end.min(end + literal.len());
            let found = self.haystack.rfind(literal, window);
            self.work += end.saturating_sub(found.unwrap_or(ends.start)) / BYTES_PER_WORK;
            end = found?;
        }
        if end > ends.start {
            let ends = ends.start..end;
            self.scratch.choices.push(Choice::Shorten { step, ends });
        }
        Some((step + 1, end))
    }

    /// The first position from `start` whose byte is not in `set`, or else `limit`.
    pub fn scan(&mut self, set: &ByteSet, start: usize, limit: usize) -> usize {
        if start == limit {
            return limit;
        }
        if *set == ByteSet::DOT {
            return self.line_end(start).min(limit);
        }
        let members = self.text[start..limit].iter();
        let len = members.take_while(|&&byte| set.contains(byte)).count();
        self.work += len / BYTES_PER_WORK;
        start + len
    }

    pub fn line_end(&self, position: usize) -> usize {
        self.haystack.line_end(position).min(self.range.end)
    }

    fn sees(&self, look: Look, position: usize) -> bool {
        let before = self.text[self.range.start..position].last();
        let after = self.text.get(position);
        let is_word =
            |byte: Option<&u8>| byte.is_some_and(|&b| b.is_ascii_alphanumeric() || b == b'_');
        match look {
            Look::LineStart => before.is_none_or(|&byte| byte == b'\n'),
            Look::LineEnd => after.is_none_or(|&byte| byte == b'\n'),
            Look::WordStart => !is_word(before) && is_word(after),
            Look::WordEnd => is_word(before) && !is_word(after),
        }
    }
}
