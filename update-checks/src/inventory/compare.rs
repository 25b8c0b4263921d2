//! Compares two inventories: finds a successor for each old assertion, and gathers the differences.

use rlit_tool::text::some_of;
use rustc_hash::FxHashMap;

use super::assertion::Assertion;
use super::code::Edits;
use super::sections::{self, Differences, Versions};
use super::{Comparison, Inventory, Loss, LossKind, Note, NoteKind};
use crate::Output;

/// How many RUN lines a message names.
const MOST_NAMED: usize = 4;

impl Inventory<'_> {
    /// What `new` no longer checks.
    ///
    /// `outputs` has what RUN lines of `new` print. Give an output only if generated checks are
    /// also compared with it exactly: they are then taken to be whole. Without one, only what the
    /// text proves is a loss, and checks that may have followed the compiler are not.
    pub fn compare(&self, new: &Inventory, outputs: &[Output]) -> Comparison {
        let versions = Versions {
            old: self,
            new,
            edits: Edits::new(&self.code, &new.code),
        };
        let mut comparison = Comparison::default();
        let edits = &versions.edits;
        for (kind, what, names) in [
            (NoteKind::Deleted, "function", &edits.deleted),
            (NoteKind::Added, "function", &edits.added),
            (NoteKind::Edited, "the input of", &edits.edited),
        ] {
            let notes = names.iter().map(|name| Note {
                kind,
                subject: format!("{what} `{name}`"),
            });
            comparison.notes.extend(notes);
        }
        if !self.standing.may_count() {
            return comparison;
        }
        for (line, message) in self.standing.losses(&new.standing) {
            comparison.lose(LossKind::Test, line, message);
        }
        if self.is_generated && !new.is_generated {
            let message =
                "the NOTE line no longer comes first, so the checks are not compared exactly";
            comparison.lose(LossKind::Options, None, message.into());
        }
        let cause = |error: &rlit_lit::script::Error| {
            error.message.lines().next().unwrap_or_default().to_owned()
        };
        match (&self.assertions, &new.assertions) {
            (Err(error), _) => comparison.note(NoteKind::Unread, cause(error)),
            (Ok(old), _)
                if old.is_empty() && !new.assertions.as_ref().is_ok_and(|new| !new.is_empty()) =>
            {
                comparison.note(NoteKind::Unread, "it has no RUN line".into());
            }
            (_, Err(error)) => {
                let message = format!("the RUN lines can't be read: {}", cause(error));
                comparison.lose(
                    LossKind::Test,
                    Some(error.line).filter(|&line| line > 0),
                    message,
                );
            }
            (Ok(old), Ok(new)) => {
                let matcher = Matcher {
                    versions: &versions,
                    new,
                    outputs,
                    predecessors: vec![None; new.len()],
                };
                matcher.compare(old, &mut comparison);
            }
        }
        comparison
    }
}

impl Comparison {
    fn lose(&mut self, kind: LossKind, line: Option<usize>, message: String) {
        let loss = Loss {
            kind,
            line,
            function: None,
            message,
        };
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }

    fn note(&mut self, kind: NoteKind, subject: String) {
        let note = Note { kind, subject };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

/// Pairs old assertions with new ones.
struct Matcher<'m> {
    versions: &'m Versions<'m>,
    new: &'m [Assertion<'m>],
    outputs: &'m [Output<'m>],
    /// For each new assertion, an old one that it stands for.
    predecessors: Vec<Option<&'m Assertion<'m>>>,
}

/// The new assertion that an old one became, and what that lacks.
struct Successor {
    place: usize,
    /// How it runs something else, or lets more pass.
    change: Option<String>,
    differences: Differences,
}

impl Successor {
    fn losses(&self) -> usize {
        usize::from(self.change.is_some()) + self.differences.losses.len()
    }
}

impl<'m> Matcher<'m> {
    fn compare(mut self, old: &'m [Assertion<'m>], comparison: &mut Comparison) {
        let old = Vec::from_iter(old.iter().filter(|old| !old.is_feeder && old.line > 0));
        let mut successors: Vec<Option<Successor>> = old.iter().map(|_| None).collect();
        // Each round takes what is left by the one before, so that a line with one more flag never
        // stands in for a line that was deleted beside it.
        type Test = fn(&Assertion, &Assertion) -> bool;
        let rounds: [(Test, bool); 4] = [
            (|old, new| old.runs_the_same(new), true),
            (|old, new| old.difference(new).is_none(), false),
            (|old, new| old.name == new.name, false),
            (
                |old, new| old.has_same_tool(new) && prefixes(old) == prefixes(new),
                false,
            ),
        ];
        for (is_candidate, must_be_whole) in rounds {
            for (&old, successor) in old.iter().zip(&mut successors).filter(|(_, s)| s.is_none()) {
                *successor = self
                    .best(old, is_candidate)
                    .filter(|best| !must_be_whole || best.losses() == 0);
                if let Some(successor) = successor {
                    self.predecessors[successor.place] = Some(old);
                }
            }
        }

        // The same loss under several RUN lines is one loss.
        let mut losses: Vec<(Loss, Vec<&str>)> = Vec::new();
        let mut places = FxHashMap::default();
        for (old, successor) in old.iter().zip(successors) {
            let Some(Successor {
                place,
                change,
                differences,
            }) = successor
            else {
                let message = format!("the RUN line that checked {} is gone", old.name);
                comparison.lose(LossKind::RunLine, None, message);
                continue;
            };
            let new = &self.new[place];
            let added = old.added_options(new).join(" ");
            if let Some(change) = change {
                let message = format!(
                    "the RUN line that checked {} no longer does: {change}",
                    old.name
                );
                comparison.lose(
                    LossKind::RunLine,
                    Some(new.line).filter(|&line| line > 0),
                    message,
                );
            } else if !added.is_empty() {
                comparison.note(NoteKind::Edited, format!("RUN lines also pass `{added}`"));
            }
            for loss in differences.losses {
                let place = *places
                    .entry((loss.line, loss.message.clone()))
                    .or_insert(losses.len());
                if place == losses.len() {
                    losses.push((loss, Vec::new()));
                }
                losses[place].1.push(&old.name);
            }
            differences
                .notes
                .into_iter()
                .for_each(|note| comparison.note(note.kind, note.subject));
        }
        for (mut loss, mut names) in losses {
            names.dedup();
            loss.message += &format!(" on {}", some_of(&names, MOST_NAMED));
            comparison.losses.push(loss);
        }
        for (new, predecessor) in self.new.iter().zip(&self.predecessors) {
            let is_retargeted =
                |old: &Assertion| old.name != new.name && old.difference(new).is_some();
            if !new.is_feeder && new.line > 0 && predecessor.is_none_or(is_retargeted) {
                comparison.note(NoteKind::Added, format!("RUN line for {}", new.name));
            }
        }
    }

    /// The candidate that loses least of `old`. Only old assertions that run the same may share one.
    fn best(
        &self,
        old: &Assertion,
        is_candidate: fn(&Assertion, &Assertion) -> bool,
    ) -> Option<Successor> {
        let is_free = |place: usize| {
            self.predecessors[place].is_none_or(|other| {
                other.runs_the_same(old) && old.difference(&self.new[place]).is_none()
            })
        };
        let candidates = (0..self.new.len())
            .filter(|&place| is_candidate(old, &self.new[place]) && is_free(place));
        let mut candidates = Vec::from_iter(candidates);
        candidates.sort_by_cached_key(|&place| {
            let new = &self.new[place];
            (
                old.added_options(new).len(),
                old.name != new.name,
                self.predecessors[place].is_some(),
            )
        });
        let mut best: Option<Successor> = None;
        for place in candidates {
            let successor = self.successor(old, place);
            if best
                .as_ref()
                .is_none_or(|best| successor.losses() < best.losses())
            {
                best = Some(successor);
            }
            if best.as_ref().is_some_and(|best| best.losses() == 0) {
                break;
            }
        }
        best
    }

    fn successor(&self, old: &Assertion, place: usize) -> Successor {
        let new = &self.new[place];
        let mut successor = Successor {
            place,
            change: old.difference(new),
            differences: Differences::default(),
        };
        match (&old.checks, &new.checks) {
            (Some(before), Some(after)) => {
                // An output is that of the line's last call of FileCheck.
                let mut later = self.new[place + 1..]
                    .iter()
                    .take_while(|later| later.line == new.line);
                let is_last = later.all(|later| later.checks.is_none());
                let output = self
                    .outputs
                    .iter()
                    .find(|output| is_last && output.line == new.line);
                successor.differences = sections::compare(
                    self.versions,
                    before,
                    after,
                    output.map(|output| output.bytes),
                );
                successor.change = successor.change.or_else(|| before.looser_options(after));
            }
            (Some(_), None) => {
                _ = successor
                    .change
                    .get_or_insert_with(|| "its checks are gone".into())
            }
            (None, _) => {}
        }
        successor
    }
}

fn prefixes(assertion: &Assertion) -> Option<Vec<String>> {
    assertion.checks.as_ref().map(|checks| checks.prefixes())
}
