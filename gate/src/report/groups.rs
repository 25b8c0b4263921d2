//! Gathers changes and errors that are alike, since one cause usually shows in many places.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use super::Error;
use super::change::{Grid, Kind, Located};
use super::diff::Edit;
use super::words::{clip, count};

/// A group with more edits than this is titled by their number.
const EDITS_IN_A_TITLE: usize = 2;

/// Changes that consist of the same edits.
pub struct Group<'a> {
    kind: Kind,
    edits: BTreeSet<Edit<'a>>,
    pub members: Vec<Located<'a>>,
}

/// The changes in groups, largest group first and then largest regression.
pub fn group_changes(grids: &[Grid]) -> Vec<Group<'_>> {
    let groups = gather(Located::all(grids), |located| match located.change.kind {
        Kind::Changed => (Kind::Changed, located.change.diff.edits()),
        whole => (whole, BTreeSet::new()),
    });
    let group = |((kind, edits), members)| Group {
        kind,
        edits,
        members,
    };
    let mut groups: Vec<Group> = groups.into_iter().map(group).collect();
    groups.sort_by_key(|group| Reverse((group.members.len(), group.members[0].change.growth())));
    groups
}

/// The errors that say the same, largest group first.
pub fn group_errors(errors: &[Error]) -> Vec<Vec<&Error>> {
    let groups = gather(errors, |error| (&error.message, &error.check));
    groups.into_iter().map(|(_, members)| members).collect()
}

/// Groups by key, largest group first and otherwise in order of appearance.
pub fn gather<Item, Key: Hash + Eq>(
    items: impl IntoIterator<Item = Item>,
    key: impl Fn(&Item) -> Key,
) -> Vec<(Key, Vec<Item>)> {
    let mut groups: HashMap<Key, (usize, Vec<Item>)> = HashMap::new();
    for (index, item) in items.into_iter().enumerate() {
        groups
            .entry(key(&item))
            .or_insert((index, Vec::new()))
            .1
            .push(item);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, (first, members))| (Reverse(members.len()), *first));
    groups
        .into_iter()
        .map(|(key, (_, members))| (key, members))
        .collect()
}

impl<'a> Group<'a> {
    /// What the changes have in common. `quote` marks up a piece of the compiler's output.
    pub fn title(&self, quote: impl Fn(&str) -> String) -> String {
        let quote = |text| quote(&clip(text, 60));
        let phrase = |edit: &Edit<'a>| match (edit.from, edit.to) {
            ("", "") => "blank lines or spacing".into(),
            ("", to) => format!("added {}", quote(to)),
            (from, "") => format!("removed {}", quote(from)),
            (from, to) if from == to => format!("moved {}", quote(to)),
            (from, to) => format!("{} became {}", quote(from), quote(to)),
        };
        match (self.kind, self.edits.len()) {
            (Kind::New, _) => "output that had no checks".into(),
            (Kind::Gone, _) => "checks for a function that is not printed".into(),
            (_, 0) => "checks looser than generated ones".into(),
            (_, ..=EDITS_IN_A_TITLE) => Vec::from_iter(self.edits.iter().map(phrase)).join("; "),
            (_, many) => count(many, "edit"),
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
