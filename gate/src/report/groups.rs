//! Gathers changes and errors that are alike, since one cause usually shows in many places.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Error;
use super::change::{Change, Grid, Kind, Located, opcode};
use super::diff::Edit;
use crate::text::{clip, gather, some_of};

/// Changes with more edits than this are compared by their opcodes alone, because one new
/// instruction often renames every register after it.
const FEW_EDITS: usize = 2;

/// What the members of a group have in common.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Whole(Kind),
    Edits(BTreeSet<Edit<'a>>),
    Opcodes {
        fewer: Vec<&'a str>,
        more: Vec<&'a str>,
    },
}

impl<'a> Likeness<'a> {
    fn of(change: &'a Change) -> Self {
        if change.kind != Kind::Changed {
            return Self::Whole(change.kind);
        }
        let edits = change.diff.edits();
        if edits.len() <= FEW_EDITS {
            return Self::Edits(edits);
        }
        let mut balance: BTreeMap<&str, isize> = BTreeMap::new();
        for (sign, line) in change.diff.unified() {
            if let Some(opcode) = opcode(line) {
                *balance.entry(opcode).or_default() +=
                    isize::from(sign == '+') - isize::from(sign == '-');
            }
        }
        let with_sign = |sign| {
            balance
                .iter()
                .filter(|(_, n)| n.signum() == sign)
                .map(|(opcode, _)| *opcode)
                .collect()
        };
        Self::Opcodes {
            fewer: with_sign(-1),
            more: with_sign(1),
        }
    }
}

pub struct Group<'a> {
    likeness: Likeness<'a>,
    pub members: Vec<Located<'a>>,
}

/// The changes in groups, largest group first and then largest regression.
pub fn group_changes(grids: &[Grid]) -> Vec<Group<'_>> {
    let groups = gather(Located::all(grids), |located| Likeness::of(located.change));
    let mut groups = Vec::from_iter(
        groups
            .into_iter()
            .map(|(likeness, members)| Group { likeness, members }),
    );
    groups.sort_by_key(|group| Reverse((group.members.len(), group.members[0].change.growth())));
    groups
}

/// The errors that say the same, largest group first.
pub fn group_errors(errors: &[Error]) -> Vec<Vec<&Error>> {
    let groups = gather(errors, |error| (&error.message, &error.check));
    groups.into_iter().map(|(_, members)| members).collect()
}

impl<'a> Group<'a> {
    /// What the changes have in common. `quote` marks up a piece of the compiler's output.
    pub fn title(&self, quote: impl Fn(&str) -> String) -> String {
        let quote = |text: &str| quote(&clip(text, 60));
        let list = |opcodes: &[&str]| {
            some_of(
                &Vec::from_iter(opcodes.iter().map(|opcode| quote(opcode))),
                3,
            )
        };
        let phrase = |edit: &Edit| match (edit.from, edit.to) {
            ("", "") => "blank lines or spacing".into(),
            ("", to) => format!("added {}", quote(to)),
            (from, "") => format!("removed {}", quote(from)),
            (from, to) if from == to => format!("moved {}", quote(to)),
            (from, to) => format!("{} became {}", quote(from), quote(to)),
        };
        match &self.likeness {
            Likeness::Whole(Kind::New) => "output that had no checks".into(),
            Likeness::Whole(_) => "gone from the output or from the checks".into(),
            Likeness::Edits(edits) if edits.is_empty() => {
                "variables that match other values".into()
            }
            Likeness::Edits(edits) => Vec::from_iter(edits.iter().map(phrase)).join("; "),
            Likeness::Opcodes { fewer, more } => match (&fewer[..], &more[..]) {
                ([], []) => "the same opcodes, with other operands or in another order".into(),
                ([], _) => format!("more {}", list(more)),
                (_, []) => format!("fewer {}", list(fewer)),
                _ => format!("fewer {}; more {}", list(fewer), list(more)),
            },
        }
    }

    /// The member with the shortest diff.
    pub fn example(&self) -> Located<'a> {
        let members = self.members.iter().copied();
        let shortest = members.min_by_key(|member| member.change.diff.unified().len());
        shortest.expect("a group has members")
    }

    /// The members' functions, each once.
    pub fn functions(&self) -> Vec<&'a str> {
        let mut seen = HashSet::new();
        let functions = self
            .members
            .iter()
            .map(|member| member.change.function.as_str());
        functions
            .filter(|function| seen.insert(*function))
            .collect()
    }

    /// The members' subtargets, each once.
    pub fn targets(&self) -> Vec<&'a str> {
        let targets = self.members.iter().map(|member| member.column().order());
        BTreeSet::from_iter(targets)
            .into_iter()
            .map(|(_, target)| target)
            .collect()
    }
}
