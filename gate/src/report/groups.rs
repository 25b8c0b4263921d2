//! Gathers changes and errors that are alike, since one cause usually shows in many places.
//!
//! A change is in one group for each of its edits, and a group's example shows that edit. So a wrong
//! constant is seen even in a function that also has what a hundred others have.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Error;
use super::change::Kind;
use super::excerpt::{Line, excerpt};
use super::grid::{Grid, Located};
use super::overview::sort_of;
use crate::classify::{Edit, Language};
use crate::text::gather;

/// What the members of a group have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Edit(&'a Edit),
    /// A change with no edits is grouped by its sort.
    Sort(Kind, &'static str),
}

/// How closely a reviewer looks at a group, closest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Weight {
    Opcodes,
    Operands,
    Constants,
    OneSided,
    /// What scheduling and allocation bring with them.
    Moves,
    Waits,
    /// Only renamed or reordered.
    Noise,
}

/// The language, and whether only the text could be compared.
type Code = (Language, bool);

pub struct Group<'a> {
    likeness: Likeness<'a>,
    code: Code,
    pub members: Vec<Located<'a>>,
}

/// The changes in groups, in the order in which reports list them.
fn group_changes(grids: &[Grid]) -> Vec<Group<'_>> {
    let mut memberships = Vec::new();
    for located in Located::all(grids) {
        let (change, edits) = (located.change, &located.change.difference.edits);
        if change.kind == Kind::Changed && !edits.is_empty() {
            memberships.extend(
                edits
                    .iter()
                    .map(|(edit, _)| (Likeness::Edit(edit), located)),
            );
        } else {
            memberships.push((Likeness::Sort(change.kind, sort_of(change)), located));
        }
    }
    let groups = gather(memberships, |(likeness, it)| {
        (
            (it.change.language(), !it.change.difference.has_data_flow),
            *likeness,
        )
    });
    let groups = groups.into_iter().map(|((code, likeness), members)| Group {
        likeness,
        code,
        members: members.into_iter().map(|(_, located)| located).collect(),
    });
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_cached_key(Group::order);
    groups
}

/// The groups that a report has room for.
pub struct Choice<'a> {
    /// Those that get an example.
    pub shown: Vec<Group<'a>>,
    /// Those that get a line.
    pub named: Vec<Group<'a>>,
    pub rest: Vec<Group<'a>>,
}

/// Chooses `shown` groups that get an example and `named` groups that get a line.
///
/// The weights take turns, so that many groups of one don't hide another. The commonest edits get
/// the examples. The rarest get the lines, since a mistake is rarer than what was meant. Noise has
/// an example only where there is nothing else.
pub fn choose(grids: &[Grid], shown: usize, named: usize) -> Choice<'_> {
    let mut groups = group_changes(grids);
    if groups.iter().any(|group| group.weight() != Weight::Noise) {
        groups.retain(|group| group.weight() != Weight::Noise);
    }
    let shown = take_in_turns(&mut groups, shown, |group, turn| {
        let is_late =
            group.weight() == Weight::OneSided || group.weight() >= Weight::Moves && turn > 0;
        (is_late, turn)
    });
    groups.sort_by_key(|group| group.members.len());
    let named = take_in_turns(&mut groups, named, |group, turn| {
        (group.weight() == Weight::Waits && turn > 0, turn)
    });
    Choice {
        shown,
        named,
        rest: groups,
    }
}

/// Takes out the first `most` groups by `key`, which is told how many of the same language and
/// weight come before a group.
fn take_in_turns<'a>(
    groups: &mut Vec<Group<'a>>,
    most: usize,
    key: impl Fn(&Group, usize) -> (bool, usize),
) -> Vec<Group<'a>> {
    let mut turns: HashMap<_, usize> = HashMap::new();
    let keyed = groups.drain(..).map(|group| {
        let turn = turns.entry((group.code, group.weight())).or_default();
        *turn += 1;
        ((key(&group, *turn - 1), group.weight(), group.code), group)
    });
    let mut keyed = Vec::from_iter(keyed);
    keyed.sort_by_key(|(key, _)| *key);
    let mut ordered = keyed.into_iter().map(|(_, group)| group);
    let mut taken = Vec::from_iter(ordered.by_ref().take(most));
    groups.extend(ordered);
    taken.sort_by_cached_key(Group::order);
    taken
}

/// The errors that say the same, largest group first.
pub fn group_errors(errors: &[Error]) -> Vec<Vec<&Error>> {
    let groups = gather(errors, |error| (&error.message, &error.check));
    groups.into_iter().map(|(_, members)| members).collect()
}

impl<'a> Group<'a> {
    /// The sort key: assembly first, then by weight, then the largest, and then by rank.
    fn order(&self) -> impl Ord + use<> {
        let rank = self.members.iter().map(|it| it.change.rank()).min();
        (self.code, self.weight(), Reverse(self.members.len()), rank)
    }

    pub fn weight(&self) -> Weight {
        match self.likeness {
            Likeness::Edit(Edit::Opcodes { .. } | Edit::Replaced { .. }) => Weight::Opcodes,
            Likeness::Edit(Edit::Operands(_) | Edit::Operand { .. } | Edit::Order) => {
                Weight::Operands
            }
            Likeness::Edit(Edit::Literal { .. }) => Weight::Constants,
            Likeness::Edit(Edit::Moves { .. } | Edit::Encodings) => Weight::Moves,
            Likeness::Edit(Edit::Wait { .. } | Edit::Waits(..) | Edit::WaitMoved(_)) => {
                Weight::Waits
            }
            Likeness::Sort(Kind::Changed, _) => Weight::Noise,
            Likeness::Sort(..) => Weight::OneSided,
        }
    }

    pub fn is_edit(&self) -> bool {
        matches!(self.likeness, Likeness::Edit(_))
    }

    /// What the changes have in common. `quote` marks up a piece of the compiler's output.
    pub fn title(&self, quote: &dyn Fn(&str) -> String) -> String {
        match self.likeness {
            Likeness::Edit(edit) => edit.title(quote),
            Likeness::Sort(_, sort) => sort.into(),
        }
    }

    /// The member in which the least else has changed.
    pub fn example(&self) -> Located<'a> {
        let members = self.members.iter().copied();
        let simplest = members.min_by_key(|member| {
            let difference = &member.change.difference;
            (difference.edits.len(), difference.diff.rows.len())
        });
        simplest.expect("a group has members")
    }

    /// The rows of the example's diff that hold the edit.
    fn rows(&self) -> Option<&'a [usize]> {
        let mut edits = self.example().change.difference.edits.iter();
        let (_, rows) = edits.find(|(edit, _)| Likeness::Edit(edit) == self.likeness)?;
        Some(rows)
    }

    /// The line of the example's test at which the edit is.
    pub fn line(&self) -> usize {
        let example = self.example();
        let first = self.rows().and_then(<[usize]>::first);
        first.map_or(example.change.line, |&row| example.line_of(row))
    }

    /// Where the example's edit is, as in `mul.ll:120`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.example().grid.path, self.line())
    }

    /// The part of the example's diff that shows what the group has in common.
    pub fn excerpt(&self, most_lines: usize) -> Vec<Line> {
        let change = self.example().change;
        match change.kind {
            Kind::Changed => excerpt(&change.difference.diff, self.rows(), most_lines),
            Kind::New | Kind::Gone => Vec::new(),
        }
    }
}
