//! Compares the checks of one RUN line in two versions, function by function.
//!
//! Checks change whenever the compiler does, so a check that is gone need not be a loss. Two things
//! tell. A generated block is held against the compiler's output elsewhere, and is whole however
//! short it gets. And a hand-written check may give way to another if the output no longer passes it.

use std::borrow::Cow;
use std::collections::VecDeque;

use rlit_filecheck::Options;
use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashMap;

use super::alignment::{Outcome, align, is_still_banned};
use super::checks::{Check, Checks, Section};
use super::code::{Edits, is_name_character};
use super::generation::checks_as_much;
use super::pattern::Pattern;
use super::{Inventory, Loss, LossKind, Note, NoteKind};
use crate::exact::is_comment;
use crate::test::existing::Role;
use crate::test::note::OPTIONS_KEY;

/// Two versions of a test.
pub(super) struct Versions<'v> {
    pub old: &'v Inventory<'v>,
    pub new: &'v Inventory<'v>,
    pub edits: Edits<'v>,
}

/// The differences under one RUN line, whose name is yet to be added to the messages.
#[derive(Default)]
pub(super) struct Differences {
    pub losses: Vec<Loss>,
    pub notes: Vec<Note>,
}

struct Comparer<'c> {
    versions: &'c Versions<'c>,
    old: &'c Checks<'c>,
    new: &'c Checks<'c>,
    /// What FileCheck reads now.
    output: Option<&'c [u8]>,
    found: Differences,
}

pub(super) fn compare(
    versions: &Versions,
    old: &Checks,
    new: &Checks,
    output: Option<&[u8]>,
) -> Differences {
    let mut comparer = Comparer {
        versions,
        old,
        new,
        output,
        found: Differences::default(),
    };
    let successors = comparer.successors();
    for (section, successor) in old.sections.iter().zip(&successors) {
        match successor {
            Some(successor) => comparer.compare(section, successor),
            None => comparer.vanished(section),
        }
    }
    comparer.compare_globals();
    comparer.found
}

impl<'c> Comparer<'c> {
    /// The new section for each old one. It takes in those after it that only add labels to it.
    fn successors(&self) -> Vec<Option<Cow<'c, Section<'c>>>> {
        let edits = &self.versions.edits;
        let mut by_name: FxHashMap<Option<&str>, VecDeque<usize>> = FxHashMap::default();
        for (place, section) in self.new.sections.iter().enumerate() {
            by_name
                .entry(section.name.as_deref())
                .or_default()
                .push_back(place);
        }
        let mut is_taken = vec![false; self.new.sections.len()];
        let mut find = |section: &'c Section| {
            let name = section.name.as_deref().map(|name| edits.present_name(name));
            let place = by_name.get_mut(&name)?.pop_front()?;
            is_taken[place] = true;
            Some(place)
        };
        let places = Vec::from_iter(self.old.sections.iter().map(&mut find));
        let successor = |(old, place): (&Section, Option<usize>)| {
            let mut section = Cow::Borrowed(&self.new.sections[place?]);
            let later = self.new.sections.iter().zip(&is_taken).skip(place? + 1);
            let later = later
                .take_while(|(_, is_taken)| !**is_taken)
                .map(|(later, _)| later);
            for later in later.filter(|_| !old.is_generated() && !old.checks.is_empty()) {
                let label = later.label().map(|label| &label.pattern);
                let was_checked =
                    |label: &Pattern| old.checks.iter().any(|check| label.implies(&check.pattern));
                if !later.name.as_ref().is_some_and(|name| edits.is_added(name))
                    || label.is_some_and(was_checked)
                {
                    section.to_mut().checks.extend_from_slice(&later.checks);
                }
            }
            Some(section)
        };
        self.old
            .sections
            .iter()
            .zip(places)
            .map(successor)
            .collect()
    }

    /// Handles a label that the new version lacks.
    fn vanished(&mut self, old: &Section) {
        let (Some(name), Some(label)) = (&old.name, old.label()) else {
            return;
        };
        let edits = &self.versions.edits;
        let is_lost = match (edits.still_has(name), self.output) {
            (Some(is_there), _) => is_there,
            // The compiler makes up this name, as by mangling.
            (None, Some(output)) => label.pattern.is_in(output),
            (None, None) => {
                let has_fewer = self.new.sections.len() < self.old.sections.len();
                has_fewer
                    && !old
                        .checks
                        .iter()
                        .any(|check| edits.is_deleted_beside(check.line))
            }
        };
        if is_lost {
            self.lose_all(name, None);
        } else if edits.old.function(name).is_none() {
            self.note(NoteKind::Deleted, format!("function `{name}`"));
        }
    }

    fn compare(&mut self, old: &Section, new: &Section) {
        if old.checks.is_empty() {
            return;
        }
        let name = old.name.as_deref();
        let is_exact =
            new.is_generated() && self.output.is_some() && self.versions.new.test.is_some();
        if let Some(name) = name.filter(|_| old.has_body() && !new.has_body() && !is_exact) {
            return self.lose_all(name, new.label());
        }
        if old.is_generated() && self.versions.new.is_generated {
            self.compare_generation(old, new);
        }
        let mut lost = Vec::new();
        if old.is_generated() && new.is_generated() && !is_exact {
            lost = tampered(old, new);
        } else if is_exact && old.checks.len() == new.checks.len() {
            // An exact check may lack the comment that ends its line.
            let is_cut = |(old, new): &(&Check, &Check)| {
                old.pattern
                    .text
                    .strip_prefix(&*new.pattern.text)
                    .is_some_and(is_comment)
            };
            lost.extend(
                old.checks
                    .iter()
                    .zip(&new.checks)
                    .filter(is_cut)
                    .map(|(old, new)| loosened(old, new)),
            );
            if !lost.is_empty() && !self.still_pass(old, &old.checks) {
                lost.clear();
            }
        }
        let is_compared = |check: &&Check| check.role != Role::InBlock || !new.is_generated();
        let old_checks = Vec::from_iter(old.checks.iter().filter(is_compared));
        if !old_checks.is_empty() {
            let renamed = self.with_new_names(&old_checks, new);
            lost.extend(self.compare_by_hand(old, &renamed, new));
        }
        self.lose_checks(name, new.label(), &lost);
    }

    /// Looks for options that leave more out of a generated block, or leave out all of it.
    fn compare_generation(&mut self, old: &Section, new: &Section) {
        let Versions {
            old: before,
            new: after,
            ..
        } = self.versions;
        let (Some(before), Some(after), Some(first)) =
            (&before.test, &after.test, new.checks.first())
        else {
            return;
        };
        let index = first.line.saturating_sub(1);
        if !checks_as_much(
            before.settings_at(old.checks[0].line - 1),
            after.settings_at(index),
        ) {
            let comments = after.source.lines_containing(OPTIONS_KEY);
            let comment = comments.take_while(|&comment| comment <= index).last();
            let words =
                comment.and_then(|comment| after.source.line(comment).rsplit_once(OPTIONS_KEY));
            let words = words.map_or("", |(_, words)| words);
            self.found.losses.push(Loss {
                kind: LossKind::Options,
                line: comment
                    .filter(|&comment| comment > 0)
                    .map(|comment| comment + 1),
                function: None,
                message: format!("less of the output is checked with `{OPTIONS_KEY}{words}`"),
            });
        }
    }

    /// `checks` with the present names of renamed functions, where `new` lacks the old spelling.
    fn with_new_names<'k>(&self, checks: &[&Check<'k>], new: &Section) -> Vec<Check<'k>> {
        let edits = &self.versions.edits;
        let rename = |check: &&Check<'k>| {
            let mut check = (*check).clone();
            let is_kept = || {
                new.checks
                    .iter()
                    .any(|new| new.pattern.text == check.pattern.text)
            };
            if edits
                .renamed
                .keys()
                .any(|name| check.pattern.text.contains(name))
                && !is_kept()
            {
                let parts = check
                    .pattern
                    .text
                    .split_inclusive(|c| !is_name_character(c) && c != '.');
                let parts = parts.flat_map(|part| {
                    let word = part.trim_end_matches(|c| !is_name_character(c) && c != '.');
                    [edits.present_name(word), &part[word.len()..]]
                });
                check.pattern.text = String::from_iter(parts).into();
            }
            check
        };
        checks.iter().map(rename).collect()
    }

    /// Describes each of `checks`, which are the hand-written part of `old`, that is lost.
    fn compare_by_hand(&mut self, old: &Section, checks: &[Check], new: &Section) -> Vec<String> {
        let edits = &self.versions.edits;
        let is_by_hand = |check: &&Check| check.role != Role::InBlock;
        let by_hand = Vec::from_iter(new.checks.iter().filter(is_by_hand));
        let positive = Vec::from_iter(checks.iter().filter(|check| check.kind != Kind::Not));
        let outcomes = align(&positive, &by_hand);
        let block = new.checks.iter().filter(|check| !is_by_hand(check));
        let block =
            String::from_iter(block.map(|check| check.pattern.text.to_ascii_lowercase() + "\n"));
        let (mut lost, mut replaced) = (Vec::new(), Vec::new());
        for (check, outcome) in positive.iter().zip(&outcomes) {
            let is_in_block = || {
                check
                    .pattern
                    .key_word()
                    .is_none_or(|word| block.contains(&word))
            };
            let is_stale = || {
                self.output
                    .is_some_and(|output| !check.pattern.is_in(output))
            };
            match *outcome {
                Outcome::Kept(_) => {}
                _ if new.is_generated() && (check.kind == Kind::Label || is_in_block()) => {}
                Outcome::Gone if new.is_generated() && is_stale() => {}
                Outcome::Replaced(_) | Outcome::Closed => replaced.push(check),
                _ if edits.is_deleted_beside(check.line) => replaced.push(check),
                Outcome::Loosened(to) => lost.push(loosened(check, by_hand[to])),
                Outcome::Gone => lost.push(format!("`{}` is gone", check.written())),
            }
        }

        let everywhere = Pattern::all(&self.new.options.implicit_check_not);
        let is_filtered = || {
            self.versions
                .new
                .test
                .as_ref()
                .is_some_and(|test| test.settings().is_filtered())
        };
        let mut place = 0;
        for check in checks {
            if check.kind != Kind::Not {
                place += 1;
                continue;
            }
            let bans = |new: &&Check| new.kind == Kind::Not && check.pattern.implies(&new.pattern);
            let is_there = by_hand.iter().any(bans);
            let is_kept = if new.is_generated() {
                // A whole block says what is in the function, and so what is not.
                is_there || !(old.is_generated() || is_filtered())
            } else {
                let neighbours = outcomes.split_at(place).into();
                is_still_banned(&check.pattern, neighbours, &by_hand, |new| {
                    edits.is_added_beside(new.line)
                })
            };
            if !is_kept
                && !everywhere.iter().any(|new| check.pattern.implies(new))
                && !edits.is_deleted_beside(check.line)
            {
                let what = if is_there {
                    "guards less of the output"
                } else {
                    "is gone"
                };
                lost.push(format!("`{}` {what}", check.written()));
            }
        }

        if !replaced.is_empty() && self.still_pass(old, checks) {
            lost.extend(
                replaced
                    .iter()
                    .map(|check| format!("`{}` is gone, although it still holds", check.written())),
            );
        } else if !replaced.is_empty() {
            let owner = old.name.as_ref().map(|name| format!(" of `{name}`"));
            self.note(
                NoteKind::Edited,
                format!("hand-written checks{}", owner.unwrap_or_default()),
            );
        }
        lost
    }

    /// Whether the present output is known to pass `checks`, so that nothing forced their change.
    fn still_pass(&self, old: &Section, checks: &[Check]) -> bool {
        if checks.len() < old.checks.len() {
            // They stand beside a block, and may start with a `-NEXT`.
            let holds =
                |check: &Check, output| check.kind == Kind::Not || check.pattern.is_in(output);
            return self
                .output
                .is_some_and(|output| checks.iter().all(|check| holds(check, output)));
        }
        let mut lines = Vec::from_iter(checks.iter().map(Check::written));
        let name = old
            .name
            .as_deref()
            .map(|name| self.versions.edits.present_name(name));
        let mut sections = self
            .new
            .sections
            .iter()
            .skip_while(|section| section.name.as_deref() != name);
        let next = sections.nth(1).filter(|_| name.is_some());
        lines.extend(next.and_then(Section::label).map(Check::written));
        let options = Options {
            check_prefixes: Vec::new(),
            comment_prefixes: Vec::new(),
            implicit_check_not: Vec::new(),
            ..self.old.options.clone()
        };
        let passes =
            |output| rlit_filecheck::check(lines.join("\n").as_bytes(), output, &options).is_ok();
        self.output.is_some_and(passes)
    }

    /// Which globals get checks depends on the output, so only one that is still printed is lost.
    fn compare_globals(&mut self) {
        let Some(output) = self.output else {
            return;
        };
        let others = self.new.sections.iter().flat_map(|section| &section.checks);
        let new = self
            .new
            .globals
            .iter()
            .chain(others.filter(|check| check.role != Role::InBlock));
        let kept = rustc_hash::FxHashSet::from_iter(new.map(|check| check.pattern.tokens()));
        let has_fewer = self.new.globals.len() < self.old.globals.len();
        let is_lost = |check: &&Check| {
            has_fewer && !kept.contains(&check.pattern.tokens()) && check.pattern.is_in(output)
        };
        let lost = self.old.globals.iter().filter(is_lost);
        let lost = Vec::from_iter(lost.map(|check| format!("`{}` is gone", check.written())));
        self.lose_checks(None, None, &lost);
    }

    fn lose_all(&mut self, name: &str, label: Option<&Check>) {
        let message = format!(
            "`{}` has lost its checks",
            self.versions.edits.present_name(name)
        );
        self.lose(LossKind::Function, Some(name), label, message);
    }

    fn lose_checks(&mut self, name: Option<&str>, label: Option<&Check>, lost: &[String]) {
        let Some(first) = lost.first() else {
            return;
        };
        let owner = name.map(|name| format!("in `{}`, ", self.versions.edits.present_name(name)));
        let more = (lost.len() > 1).then(|| format!(", with {} more", lost.len() - 1));
        let message = format!(
            "{}{first}{}",
            owner.unwrap_or_default(),
            more.unwrap_or_default()
        );
        self.lose(LossKind::Checks, name, label, message);
    }

    fn lose(&mut self, kind: LossKind, name: Option<&str>, label: Option<&Check>, message: String) {
        let edits = &self.versions.edits;
        let name = name.map(|name| edits.present_name(name));
        let definition = name
            .and_then(|name| edits.new.function(name))
            .map(|function| function.line);
        self.found.losses.push(Loss {
            kind,
            line: definition
                .or(label.map(|label| label.line))
                .filter(|&line| line > 0),
            function: name.map(str::to_owned),
            message,
        });
    }

    fn note(&mut self, kind: NoteKind, subject: String) {
        self.found.notes.push(Note { kind, subject });
    }
}

fn loosened(old: &Check, new: &Check) -> String {
    format!("`{}` is loosened to `{}`", old.written(), new.written())
}

/// The changes to a generated block that no generator makes, for when there is no output to hold
/// it against: an end that is cut off, a `-NEXT` taken off, and a new wildcard.
fn tampered(old: &Section, new: &Section) -> Vec<String> {
    fn block<'s>(section: &'s Section) -> Vec<&'s Check<'s>> {
        section
            .checks
            .iter()
            .filter(|check| check.role == Role::InBlock)
            .collect()
    }
    let (old, new) = (block(old), block(new));
    let is_same =
        |(a, b): &(&&Check, &&Check)| a.kind == b.kind && a.pattern.text == b.pattern.text;
    let shared = old.iter().zip(&new).take_while(is_same).count();
    if shared == new.len() {
        let cut = old[shared..].iter().filter(|_| old[0].kind == Kind::Label);
        return cut
            .map(|check| format!("`{}` is gone", check.written()))
            .collect();
    }
    let chained = FxHashMap::from_iter(
        old.iter()
            .filter(|check| check.kind == Kind::Next)
            .map(|check| (&check.pattern.text, check)),
    );
    // The name of a basic block starts a chain, wherever the block has moved.
    let unchained = new
        .iter()
        .filter(|new| !new.is_chained() && !new.pattern.text.contains(':'));
    let mut lost = Vec::from_iter(unchained.filter_map(|new| {
        let was_plain = old
            .iter()
            .any(|old| !old.is_chained() && old.pattern.text == new.pattern.text);
        Some(loosened(
            chained.get(&new.pattern.text).filter(|_| !was_plain)?,
            new,
        ))
    }));
    let wildcards = |checks: &[&Check]| {
        checks
            .iter()
            .map(|check| check.pattern.wildcards())
            .sum::<usize>()
    };
    if wildcards(&new) > wildcards(&old) && old.len() == new.len() {
        let is_widened = |(old, new): &(&&Check, &&Check)| {
            new.pattern.wildcards() > old.pattern.wildcards() && old.pattern.implies(&new.pattern)
        };
        lost.extend(
            old.iter()
                .zip(&new)
                .filter(is_widened)
                .map(|(old, new)| loosened(old, new)),
        );
    }
    lost
}
