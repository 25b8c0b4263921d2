//! Turns the comparison with a base into findings, and into notes for the reviewer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;
use rlit_lit::Host;
use rlit_update_checks::inventory::{Loss, LossKind, NoteKind};
use serde::Serialize;

use super::{Base, Before};
use crate::lint::{self, Allowances, Finding, Flaw, Rule, line_spans, with_line_feeds};
use crate::paths::{real, show};
use crate::text::{count, printable, some_of};

/// What a change does to the checks of the tests.
#[derive(Default)]
pub struct Coverage {
    /// The losses that no comment accepts.
    pub findings: Vec<Finding>,
    /// In order of kind and path.
    pub notes: Vec<CoverageNote>,
}

/// A difference from the base that doesn't fail the gate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct CoverageNote {
    pub kind: CoverageKind,
    pub path: String,
    pub line: Option<usize>,
    /// Empty if the note is about the whole file.
    pub what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CoverageKind {
    /// A loss that an `rlit-allow` comment accepts.
    Accepted,
    Deleted,
    /// Its effect on the checks is not known.
    Unread,
    Added,
    Renamed,
    Edited,
}

impl CoverageKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Accepted => "Accepted loss",
            Self::Deleted => "Deleted",
            Self::Unread => "Not compared",
            Self::Added => "Added",
            Self::Renamed => "Renamed",
            Self::Edited => "Edited",
        }
    }
}

impl Display for CoverageNote {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if !self.what.is_empty() {
            write!(f, ": {}", self.what)?;
        }
        Ok(())
    }
}

/// A file in which comments can accept losses.
struct Changed<'a> {
    path: &'a Path,
    old: Vec<u8>,
    new: Vec<u8>,
}

struct Builder<'a> {
    base: &'a Base,
    host: &'a Host,
    coverage: Coverage,
    /// The losses in unchanged tests, by the config to blame and by message.
    through_configs: BTreeMap<&'a PathBuf, BTreeMap<String, Vec<String>>>,
}

impl Base {
    /// Compares the tests that [`Self::compare`] has not, and gathers all results.
    pub fn finish(&self, host: &Host) -> Coverage {
        let pairs = self.pairs.par_iter();
        let compared: Vec<_> = pairs
            .map(|(path, pair)| (path, pair, self.comparison(path, pair, &[])))
            .collect();
        let mut builder = Builder {
            base: self,
            host,
            coverage: Coverage::default(),
            through_configs: BTreeMap::new(),
        };
        for (path, pair, comparison) in compared {
            if real(path) != pair.old_path {
                builder.note(
                    CoverageKind::Renamed,
                    path,
                    None,
                    format!("was {}", show(host, &pair.old_path)),
                );
            }
            builder.add_losses(path, &pair.old_path, &comparison.losses);
            let is_edited = matches!(self.before[path], Before::Different(_));
            for (kind, own) in [
                (NoteKind::Deleted, CoverageKind::Deleted),
                (NoteKind::Unread, CoverageKind::Unread),
                (NoteKind::Added, CoverageKind::Added),
                (NoteKind::Edited, CoverageKind::Edited),
            ] {
                let notes = comparison
                    .notes
                    .iter()
                    .filter(|note| note.kind == kind && is_edited);
                let subjects = Vec::from_iter(notes.map(|note| note.subject.as_str()));
                if !subjects.is_empty() {
                    builder.note(own, path, None, subjects.join(", "));
                }
            }
        }
        for (old_path, path) in &self.unfound {
            let message = match old_path == path {
                true => "the file is no longer found as a test".into(),
                false => format!(
                    "the test {} is now this file, which is not found as a test",
                    show(host, old_path)
                ),
            };
            builder.add_losses(path, old_path, &[whole_test(message)]);
        }
        for (kind, paths) in [
            (CoverageKind::Deleted, &self.deleted),
            (CoverageKind::Unread, &self.unread),
            (CoverageKind::Added, &self.added),
        ] {
            paths
                .iter()
                .for_each(|path| builder.note(kind, path, None, String::new()));
        }
        builder.add_config_losses();
        builder.coverage.notes.sort();
        builder.coverage
    }

    /// The changed config that most likely governs `test`.
    fn config_of(&self, test: &Path) -> Option<&PathBuf> {
        let is_above = |config: &&PathBuf| {
            config
                .parent()
                .is_some_and(|folder| test.starts_with(folder))
        };
        let nearest = self
            .configs
            .keys()
            .filter(is_above)
            .max_by_key(|config| config.iter().count());
        nearest.or(self.configs.keys().next())
    }
}

fn whole_test(message: String) -> Loss {
    Loss {
        kind: LossKind::Test,
        line: None,
        function: None,
        message,
    }
}

impl<'a> Builder<'a> {
    fn note(&mut self, kind: CoverageKind, path: &Path, line: Option<usize>, what: String) {
        self.coverage.notes.push(CoverageNote {
            kind,
            path: show(self.host, path),
            line,
            what: printable(what),
        });
    }

    fn add_losses(&mut self, path: &Path, old_path: &Path, losses: &[Loss]) {
        if losses.is_empty() {
            return;
        }
        let file = Changed {
            path,
            old: self.base.revision.text(old_path).unwrap_or_default(),
            new: fs::read(path).unwrap_or_default(),
        };
        let is_as_it_was = file.old == file.new && real(path) == old_path;
        let is_allowed = || Allowances::new(&file.new).allow_in_file(Rule::LostChecks.name());
        // One edit to a config can cost every test its checks. That is one finding, in the config.
        let config = self
            .base
            .config_of(old_path)
            .filter(|config| is_as_it_was && !is_allowed() && config.exists());
        match config {
            Some(config) => {
                let by_message = self.through_configs.entry(config).or_default();
                by_message
                    .entry(losses[0].message.clone())
                    .or_default()
                    .push(show(self.host, path));
            }
            None => self.judge(&file, losses),
        }
    }

    fn add_config_losses(&mut self) {
        let mut losses: BTreeMap<&PathBuf, Vec<Loss>> = BTreeMap::new();
        for (config, by_message) in std::mem::take(&mut self.through_configs) {
            let tests = Vec::from_iter(by_message.values().flatten());
            let (example, of) = by_message
                .iter()
                .max_by_key(|(_, tests)| tests.len())
                .expect("it has an entry");
            let message = format!(
                "this config's change makes {} check less: {}; in {}, {example}",
                count(tests.len(), "test"),
                some_of(&tests, 5),
                of[0],
            );
            losses.entry(config).or_default().push(whole_test(message));
        }
        let present = self.base.configs.keys().find(|config| config.exists());
        if let Some((config, error)) = present
            .or(self.base.configs.keys().next())
            .zip(self.base.config_error.as_ref())
        {
            let cause = error.lines().last().unwrap_or_default();
            let message = format!(
                "the base's config doesn't load, so the effect of this change is not known: {cause}"
            );
            losses.entry(config).or_default().push(whole_test(message));
        }
        for (path, losses) in losses {
            let file = Changed {
                path,
                old: self.base.configs[path].clone().unwrap_or_default().into(),
                new: fs::read(path).unwrap_or_default(),
            };
            self.judge(&file, &losses);
        }
    }

    /// Makes each loss a finding, or a note if a comment accepts it.
    ///
    /// A comment that the base had was written for an earlier loss, and accepts no later one.
    fn judge(&mut self, file: &Changed, losses: &[Loss]) {
        let rule = Rule::LostChecks.name();
        let (old, text) = (with_line_feeds(&file.old), &*with_line_feeds(&file.new));
        let allowances = Allowances::new(text);
        let commented = allowances.newly_allowed(rule, &Allowances::new(&old));
        let lines = Vec::from_iter(line_spans(text));
        let lines_with_losses = BTreeSet::from_iter(losses.iter().filter_map(|loss| loss.line));
        let used = lines_with_losses
            .iter()
            .filter(|line| commented.contains(line));
        let has_spare_comment = commented.len() > used.count();
        let mut flaws = Vec::new();
        for loss in losses {
            if allowances.allow_in_file(rule)
                || loss
                    .line
                    .map_or(has_spare_comment, |line| commented.contains(&line))
            {
                self.note(
                    CoverageKind::Accepted,
                    file.path,
                    loss.line,
                    loss.message.clone(),
                );
                continue;
            }
            let (line, place) = match loss.line.and_then(|line| lines.get(line - 1)) {
                Some(line) => (line.clone(), "above this line"),
                None => (first_line_of_interest(text, &old, &lines), "in this file"),
            };
            let name = loss
                .function
                .as_ref()
                .and_then(|name| lint::name_in(text, line.clone(), name));
            flaws.push(Flaw {
                rule: Rule::LostChecks,
                span: name.unwrap_or(line),
                message: loss.message.clone(),
                fix: format!("undo that, or accept it with a new comment {place}: `rlit-allow: {rule}`, and why"),
                subjects: Vec::new(),
            });
        }
        self.coverage
            .findings
            .extend(lint::place(&show(self.host, file.path), text, flaws));
    }
}

/// Where to show a loss that has no line: a test's first RUN line, or a config's first new line.
fn first_line_of_interest(text: &[u8], old: &[u8], lines: &[Range<usize>]) -> Range<usize> {
    let find = |is_wanted: &dyn Fn(&[u8]) -> bool| {
        lines.iter().find(|&line| is_wanted(&text[line.clone()]))
    };
    let line =
        find(&|line| line.contains_str("RUN:")).or_else(|| find(&|line| !old.contains_str(line)));
    line.unwrap_or(&lines[0]).clone()
}
