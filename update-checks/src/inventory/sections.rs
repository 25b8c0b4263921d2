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

use super::checks::{Check, Checks, Section};
use super::code::Edits;
use super::generated::tampered;
use super::pattern::Pattern;
use super::{Inventory, Loss, LossKind, Note, NoteKind};
use crate::test::existing::Role;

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

pub(super) struct Comparer<'c> {
    pub versions: &'c Versions<'c>,
    pub old: &'c Checks<'c>,
    pub new: &'c Checks<'c>,
    /// What FileCheck reads now.
    pub output: Option<&'c [u8]>,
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
            let Some(places) = by_name.get_mut(&name) else {
                return self.holder_of(section);
            };
            // A name may also label a function's metadata, which is checked by hand.
            let is_alike =
                |&place: &usize| self.new.sections[place].is_generated() == section.is_generated();
            let place = places.remove(places.iter().position(is_alike).unwrap_or(0))?;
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

    /// For a label that names no function, such as `bb.1:`, a generated block that has its line.
    fn holder_of(&self, old: &Section) -> Option<usize> {
        let is_function = self.versions.edits.still_has(old.name.as_ref()?).is_some();
        let label = old
            .label()
            .filter(|_| !is_function && !old.is_generated())?;
        let has_line = |check: &Check| {
            check.role == Role::InBlock && check.pattern.text.contains(&*label.pattern.text)
        };
        self.new
            .sections
            .iter()
            .position(|new| new.checks.iter().any(has_line))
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
        if old.is_generated()
            && self.versions.new.is_generated
            && let Some(loss) = self.looser_options(old, new)
        {
            // Unless they are generated, the checks themselves may have lost something too.
            self.found.losses.push(loss);
            if new.is_generated() && old.checks.iter().all(|check| check.role == Role::InBlock) {
                return;
            }
        }
        let mut lost = match old.is_generated() && new.is_generated() {
            true if is_exact => self.cut_comments(old, new),
            true => tampered(old, new),
            false => Vec::new(),
        };
        let is_compared = |check: &&Check| check.role != Role::InBlock || !new.is_generated();
        let old_checks = Vec::from_iter(old.checks.iter().filter(is_compared));
        if !old_checks.is_empty() {
            lost.extend(self.compare_by_hand(old, &old_checks, new));
        }
        self.lose_checks(name, new.label(), &lost);
    }

    /// Whether the present output is known to pass `checks`, so that nothing forced their change.
    pub fn still_pass(&self, old: &Section, checks: &[Check]) -> bool {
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

    fn lose_all(&mut self, name: &str, label: Option<&Check>) {
        let message = format!(
            "`{}` has lost its checks",
            self.versions.edits.present_name(name)
        );
        self.lose(LossKind::Function, Some(name), label, message);
    }

    pub fn lose_checks(&mut self, name: Option<&str>, label: Option<&Check>, lost: &[String]) {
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

    pub fn note(&mut self, kind: NoteKind, subject: String) {
        self.found.notes.push(Note { kind, subject });
    }
}

pub(super) fn gone(old: &Check) -> String {
    format!("`{}` is gone", old.written())
}

pub(super) fn loosened(old: &Check, new: &Check) -> String {
    format!("`{}` is loosened to `{}`", old.written(), new.written())
}
