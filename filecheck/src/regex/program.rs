//! The steps of one search, and what is known about them.
//!
//! The *spine* of a program is what every match goes through in order: the steps outside any
//! alternative or repeated group. Nearly all programs are *flat*: all spine, with no
//! back-reference.

use std::ops::Range;

use super::parse::{Look, UNBOUNDED};
use super::set::ByteSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// A range of [`Program::bytes`].
    Literal(Range<usize>),
    /// As many bytes of the set as possible, then fewer.
    Run {
        set: ByteSet,
        min: usize,
        max: usize,
    },
    Look(Look),
    /// Stores the position in a slot.
    Save(usize),
    /// Matches again the text between this slot and the next.
    Backref(usize),
    /// Tries the next step first, and this target if that fails.
    Fork(usize),
    Jump(usize),
    /// Tries `target` first, and the next step if that fails. It does not jump if nothing was
    /// consumed since `slot` was saved.
    Loop {
        slot: usize,
        target: usize,
    },
}

/// A group whose bounds are saved, in `slot` and the slot after it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Group {
    pub(super) number: usize,
    pub(crate) slot: usize,
    pub(super) first_step: usize,
}

/// The last back-reference to a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reference {
    pub slot: usize,
    /// The steps of the group that it repeats.
    pub group: Range<usize>,
    pub step: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) bytes: Vec<u8>,
    pub(super) slots: usize,
    /// The literal steps on the spine.
    pub(super) required: Vec<usize>,
    /// The stretches of steps that leave the spine.
    pub(super) detours: Vec<Range<usize>>,
    pub(super) references: Vec<Reference>,
    /// The step after the last saved group.
    pub(super) captures_end: usize,
    /// The bytes that a match can start with, unless it can be empty.
    pub(super) first_bytes: ByteSet,
    pub(super) can_be_empty: bool,
    pub(super) multiline: bool,
    /// Whether a regex has a `\1` of its own, so that plain parentheses must be saved too.
    pub(super) numbered_groups: bool,
    pub(super) ignore_case: bool,
    pub(super) refers_to_open_group: bool,
    pub(super) group_count: usize,
    /// The closed groups that a back-reference can name, each with its last step.
    pub(super) closed: Vec<(Group, usize)>,
    pub(super) on_spine: bool,
    /// The last step that something jumps to, which can't be merged into the one before.
    pub(super) label: usize,
}

impl Program {
    /// Whether the pieces, each valid, add up to a regex that LLVM refuses, such as an empty
    /// variable on its own. LLVM then finds no match.
    pub(super) fn is_invalid(&self) -> bool {
        self.refers_to_open_group || (self.steps.is_empty() && self.group_count == 0)
    }

    /// The longest text that every match holds, and its place among the required literals.
    pub fn longest_literal(&self) -> Option<(usize, &[u8])> {
        let literals = self
            .required
            .iter()
            .filter_map(|&step| self.literal_at(step));
        literals
            .enumerate()
            .max_by_key(|(_, literal)| literal.len())
    }

    /// The text of `step`, if it is a literal.
    pub(super) fn literal_at(&self, step: usize) -> Option<&[u8]> {
        match self.steps.get(step)? {
            Step::Literal(range) => Some(&self.bytes[range.clone()]),
            _ => None,
        }
    }

    /// The first step from `step` on that does more than save a position.
    pub(super) fn skip_saves(&self, step: usize) -> usize {
        let saves = self.steps[step..].iter();
        step + saves
            .take_while(|step| matches!(step, Step::Save(_)))
            .count()
    }

    /// Whether what can match from `step` on depends on what was captured before it.
    pub(super) fn depends_on_captures(&self, step: usize) -> bool {
        let spans = |reference: &Reference| (reference.group.start..reference.step).contains(&step);
        self.numbered_groups || self.references.iter().any(spans)
    }

    pub(super) fn is_flat(&self) -> bool {
        self.detours.is_empty() && self.references.is_empty()
    }

    /// A program that matches wherever this one does. Each back-reference becomes a run of the
    /// bytes that its group could hold.
    pub(super) fn without_backrefs(&self) -> Self {
        let mut loose = self.clone();
        for Reference { slot, group, .. } in std::mem::take(&mut loose.references) {
            let set = group.fold(ByteSet::default(), |all, step| match self.steps[step] {
                Step::Literal(ref range) => {
                    all.union(self.bytes[range.clone()].iter().copied().collect())
                }
                Step::Run { set, .. } => all.union(set),
                Step::Backref(_) => ByteSet::ALL,
                _ => all,
            });
            let copies = loose
                .steps
                .iter_mut()
                .filter(|step| **step == Step::Backref(slot));
            copies.for_each(|step| {
                *step = Step::Run {
                    set,
                    min: 0,
                    max: UNBOUNDED,
                }
            });
        }
        loose.numbered_groups = false;
        loose
    }
}
