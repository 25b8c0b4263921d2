//! The backtracking matcher: tries every path through a program from one position, greedy choices
//! first.
//!
//! The choices wait on a stack of their own, so no input can overflow the call stack. Most attempts
//! end within a few steps and need nothing more. One that doesn't makes the backtracker *careful*:
//! until it leaves that stretch of text, it records each choice point that it visits and never
//! takes one twice.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::WORK_LIMIT;
use super::parse::UNBOUNDED;
use super::program::{Program, Step};
use super::set::ByteSet;
use super::subject::Subject;
use super::visited::Visited;

/// Marks a slot that holds no position.
const UNSET: usize = usize::MAX;

/// The work that a search may do for each byte that it covers, on top of its limit.
const WORK_PER_BYTE: usize = 250;

/// The work, beyond two steps for each in the program, after which an attempt counts as hard.
const EASY_WORK: usize = 64;

/// The costs in steps of other work: the steps for one look-up in [`Visited`], and the bytes
/// scanned or compared for one step.
const WORK_PER_VISIT: usize = 16;
const BYTES_PER_SCAN: usize = 4;
const BYTES_PER_COMPARISON: usize = 64;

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

/// A step and a position to go on from, or `None` at a dead end.
type Next = Option<(usize, usize)>;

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
    /// The choice points visited. The second set is for steps that depend on captures, and is
    /// cleared when a capture changes.
    visited: [Visited; 2],
    /// For each step, a position on the current line before which no match can reach it.
    earliest: Vec<usize>,
}

pub(super) struct Backtracker<'a> {
    program: &'a Program,
    subject: &'a Subject<'a>,
    text: &'a [u8],
    scratch: &'a mut Scratch,
    work: usize,
    work_limit: usize,
    /// Whether an attempt on this stretch of text was hard, so that visits are being recorded.
    careful: bool,
    /// The furthest position that any attempt has looked at.
    reach: usize,
}

impl<'a> Backtracker<'a> {
    pub fn new(
        program: &'a Program,
        subject: &'a Subject<'a>,
        work_limit: usize,
        scratch: &'a mut Scratch,
    ) -> Self {
        scratch.slots.clear();
        scratch.slots.resize(program.slots, UNSET);
        let mut backtracker = Self {
            program,
            subject,
            text: subject.text(),
            scratch,
            work: 0,
            work_limit,
            careful: false,
            reach: subject.range.start,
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

    /// Calls `arrive` with the end position and the slots of each way through `steps`, until it
    /// returns true. Returns whether it did.
    ///
    /// A way is left out if it joins one that this or an earlier call has followed.
    pub fn explore(
        &mut self,
        steps: Range<usize>,
        start: usize,
        mut arrive: impl FnMut(usize, &[usize]) -> bool,
    ) -> Result<bool, Halt> {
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
                } else if arrive(position, &self.scratch.slots) {
                    return Ok(true);
                } else {
                    None
                };
            }
            if self.subject.stop.load(Ordering::Relaxed) {
                return Err(Halt::Interrupted);
            }
            if self.work > easy_until {
                self.take_care(start)?;
            }
            match self.scratch.choices.pop() {
                Some(Choice::Resume { step, position }) => next = Some((step, position)),
                Some(Choice::Shorten { step, ends }) => next = self.end_run(step, ends),
                Some(Choice::Restore { slot, position }) => _ = self.set_slot(slot, position),
                None => return Ok(false),
            }
        }
    }

    fn take_care(&mut self, start: usize) -> Result<(), Halt> {
        if self.work > self.work_limit + WORK_PER_BYTE * (self.reach - self.subject.range.start) {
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
        let (program, line_end) = (self.program, self.subject.line_end(start));
        let mut position = start;
        for &step in &program.required {
            let literal = program.literal_at(step).unwrap_or_default();
            let found = self.subject.haystack.find(literal, position..line_end);
            self.scratch.earliest.resize(step, position);
            self.scratch.earliest.push(found.unwrap_or(line_end));
            position = found.map_or(line_end, |at| at + literal.len());
        }
        self.scratch.earliest.resize(program.steps.len(), position);
    }

    fn advance(&mut self, step: usize, position: usize) -> Next {
        let program = self.program;
        let consumed = match program.steps[step] {
            Step::Literal(ref range) => {
                let literal = &program.bytes[range.clone()];
                self.compare(&self.text[position..], literal)?
            }
            Step::Run { ref set, min, max } => return self.run(step, position, set, min, max),
            Step::Look(look) => self.subject.sees(look, position).then_some(0)?,
            Step::Save(slot) => {
                let position = self.set_slot(slot, position);
                self.scratch
                    .choices
                    .push(Choice::Restore { slot, position });
                0
            }
            Step::Backref(slot) => {
                // As in LLVM, the copy must have the same case even under --ignore-case.
                let text = &self.subject.haystack.original()[..self.subject.range.end];
                let captured = text.get(self.scratch.slots[slot]..self.scratch.slots[slot + 1])?;
                self.compare(&text[position..], captured)?
            }
            Step::Fork(other) => return self.fork(step, position, [step + 1, other]),
            Step::Jump(target) => return Some((target, position)),
            Step::Loop { slot, .. } if self.scratch.slots[slot] == position => 0,
            Step::Loop { target, .. } => return self.fork(step, position, [target, step + 1]),
        };
        Some((step + 1, position + consumed))
    }

    /// The length of `wanted`, if `text` starts with it.
    fn compare(&mut self, text: &[u8], wanted: &[u8]) -> Option<usize> {
        let there = text.get(..wanted.len())?;
        if there.first() != wanted.first() || there.last() != wanted.last() {
            return None;
        }
        self.work += wanted.len() / BYTES_PER_COMPARISON;
        (there == wanted).then_some(wanted.len())
    }

    /// Goes on with the first of two steps, and keeps the second for later.
    fn fork(&mut self, at: usize, position: usize, [first, step]: [usize; 2]) -> Next {
        self.visit(at, position)?;
        self.scratch.choices.push(Choice::Resume { step, position });
        Some((first, position))
    }

    /// Stores `position` in `slot`, and returns the slot's previous position.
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

    /// Records that `step` is tried at `position`. Returns `None` if it has been before.
    fn visit(&mut self, step: usize, position: usize) -> Option<()> {
        if let Some(visited) = self.visited(step) {
            if visited.next(step, position) == Some(position) {
                return None;
            }
            visited.insert(step, position..=position);
        }
        Some(())
    }

    fn run(&mut self, step: usize, start: usize, set: &ByteSet, min: usize, max: usize) -> Next {
        let first_end = start + min;
        if self.scan(set, start, first_end.min(self.subject.range.end)) < first_end {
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
            return self.subject.range.end;
        }
        let references = self.program.references.iter();
        let limits = references.filter(|r| r.group.contains(&step)).map(|r| {
            let copy_start = earliest[r.step];
            slots[r.slot] + (self.subject.line_end(copy_start) - copy_start)
        });
        limits.fold(self.subject.range.end, usize::min)
    }

    /// Ends the run at `step` at the last of `ends` that the next step allows.
    fn end_run(&mut self, step: usize, mut ends: Range<usize>) -> Next {
        let next = self.program.skip_saves(step + 1);
        let mut end = ends.end - 1;
        if let Some(literal) = self.program.literal_at(next) {
            ends.start = ends
                .start
                .max(*self.scratch.earliest.get(next).unwrap_or(&0));
            let window = ends.start..self.subject.range.end.min(end + literal.len());
            let found = self.subject.haystack.rfind(literal, window);
            self.work += end.saturating_sub(found.unwrap_or(ends.start)) / BYTES_PER_SCAN;
            end = found?;
        } else if let Some(Step::Run { set, min: 1.., .. }) = self.program.steps.get(next) {
            let window = &self.text[ends.start..self.text.len().min(ends.end)];
            let found = window.iter().rposition(|&byte| set.contains(byte));
            self.work += (window.len() - found.unwrap_or(0)) / BYTES_PER_SCAN;
            end = ends.start + found?;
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
            return self.subject.line_end(start).min(limit);
        }
        let members = self.text[start..limit].iter();
        let len = members.take_while(|&&byte| set.contains(byte)).count();
        self.work += len / BYTES_PER_SCAN;
        start + len
    }
}
