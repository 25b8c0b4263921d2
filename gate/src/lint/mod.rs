//! Finds checks that check less than they seem to, without running a test.
//!
//! Each file is read once, with lit's own script parser and FileCheck's own directive scanner, so
//! that the lint sees exactly the directives that a run would. The rules then look at what those
//! two passed over. A rule reports only on evidence that a line was meant as a directive, because a
//! lint that objects to prose gets switched off.

mod continuation;
mod coverage;
mod diagnostics;
mod features;
mod finding;
mod heads;
mod keywords;
mod near;
mod patterns;
mod source;
mod spelling;
mod unused;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rayon::prelude::*;
use rlit_lit::config::Config;
use rlit_lit::script::{SubstitutionCache, Substitutions};
use rlit_lit::test::{Test, may_hold_tests};
use walkdir::WalkDir;

pub use finding::{Allowances, Finding, Flaw, INEXACT, Rule, line_spans, name_in, place};

use crate::Error;
use crate::base::{Base, Before};
use crate::paths::is_file;
use source::{Source, Usage};

/// A test to be linted.
pub struct File {
    /// Absolute.
    pub path: PathBuf,
    pub config: Arc<Config>,
}

impl File {
    pub fn has_run_lines(&self) -> bool {
        fs::read(&self.path).is_ok_and(|text| text.contains_str("RUN:"))
    }
}

/// Those of `tests` that are files.
pub fn files<'a>(tests: impl IntoIterator<Item = &'a Test>) -> Vec<File> {
    let tests = tests.into_iter().filter(|test| is_file(test));
    tests
        .map(|test| File {
            path: test.source_path(),
            config: test.config.clone(),
        })
        .collect()
}

/// Every file that could be a test, for a tree whose config doesn't load.
pub fn walk(path: &Path) -> Result<Vec<File>, Error> {
    let config = Arc::new(Config::default());
    let entries = WalkDir::new(path.canonicalize().map_err(Error::at(path))?).sort_by_file_name();
    let entries = entries
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || may_hold_tests(entry.file_name()));
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.map_err(|cause| Error::at(path)(cause.into()))?;
        if entry.file_type().is_file() {
            files.push(File {
                path: entry.into_path(),
                config: config.clone(),
            });
        }
    }
    Ok(files)
}

/// The findings in `files`, in order; with a `base`, only those that it didn't have. `show` gives
/// the path by which a finding names its file.
pub fn lint(
    files: &[File],
    base: Option<&Base>,
    show: &(dyn Fn(&Path) -> String + Sync),
) -> Result<Vec<Finding>, Error> {
    let substitutions = SubstitutionCache::default();
    let linted = files.par_iter().map_init(Vec::new, |text, file| {
        // One buffer serves many files, since fresh pages cost more than the reading.
        text.clear();
        let read = fs::File::open(&file.path).and_then(|mut opened| opened.read_to_end(text));
        read.map_err(Error::at(&file.path))?;
        let linter = Linter {
            file,
            substitutions: &substitutions.get(&file.config),
        };
        Ok(linter.lint(text, base.and_then(|base| base.of(&file.path)), show))
    });
    let linted: Vec<Linted> = linted.collect::<Result<_, Error>>()?;

    Ok(without_borrowed_prefixes(files, &linted))
}

/// Gathers the findings, without those about a prefix that another test uses with this file.
fn without_borrowed_prefixes(files: &[File], linted: &[Linted]) -> Vec<Finding> {
    let flawed = files
        .iter()
        .zip(linted)
        .filter(|(_, linted)| !linted.findings.is_empty());
    let names = HashSet::<_>::from_iter(flawed.map(|(file, _)| file.path.file_name()));
    let lent = linted.iter().flat_map(|linted| &linted.lent);
    let mut borrowed: HashMap<PathBuf, Vec<&String>> = HashMap::new();
    for (file, prefixes) in lent.filter(|(file, _)| names.contains(&file.file_name())) {
        if let Ok(file) = file.canonicalize() {
            borrowed.entry(file).or_default().extend(prefixes);
        }
    }
    let is_borrowed = |file: &File, finding: &Finding| {
        let prefixes = || borrowed.get(&file.path.canonicalize().ok()?);
        matches!(
            finding.rule,
            Rule::UnusedPrefix | Rule::UnverifiedDiagnostic
        ) && prefixes().is_some_and(|p| p.contains(&&finding.subjects[0]))
    };
    let findings = files.iter().zip(linted).flat_map(|(file, linted)| {
        linted
            .findings
            .iter()
            .filter(|finding| !is_borrowed(file, finding))
    });
    findings.cloned().collect()
}

/// Converts a file whose lines end in `\r` alone, which lit and FileCheck also take as line ends.
pub fn with_line_feeds(text: &[u8]) -> Cow<'_, [u8]> {
    match memchr::memchr(b'\n', text) {
        Some(_) => text.into(),
        None => text.replace("\r", "\n").into(),
    }
}

struct Linted {
    findings: Vec<Finding>,
    lent: Vec<(PathBuf, Vec<String>)>,
}

struct Linter<'a> {
    file: &'a File,
    substitutions: &'a Substitutions,
}

impl Linter<'_> {
    fn lint(&self, text: &[u8], before: Option<&Before>, show: &dyn Fn(&Path) -> String) -> Linted {
        let text = &*with_line_feeds(text);
        let usage = self.usage(text);
        let mut flaws = match before {
            None => self.flaws(&Source::new(text, &usage)),
            Some(Before::Same) => Vec::new(),
            Some(Before::Different(old)) => {
                let old = &*with_line_feeds(old);
                self.new_flaws(
                    &Source::new(old, &self.usage(old)),
                    &Source::new(text, &usage),
                )
            }
        };
        if !flaws.is_empty() {
            let allowances = Allowances::new(text);
            flaws.retain(|flaw| !allowances.allow(flaw.rule.name(), flaw.span.start));
        }
        Linted {
            findings: finding::place(&show(&self.file.path), text, flaws),
            lent: diagnostics::verified_files(&usage)
                .filter(|(path, _)| *path != self.file.path)
                .chain(usage.lent.clone())
                .collect(),
        }
    }

    fn usage(&self, text: &[u8]) -> Usage {
        Usage::new(self.file, text, self.substitutions)
    }

    fn flaws(&self, source: &Source) -> Vec<Flaw> {
        let mut flaws = Vec::from_iter(keywords::malformed(source));
        let mut heads = heads::heads(source);
        if source.usage.expects_refusal {
            heads.retain(|head| {
                source
                    .malformed
                    .iter()
                    .all(|it| it.head.start != head.start)
            });
        }
        let idle = unused::idle_prefixes(source, &heads);
        // A word that is a known one misspelled is not also an unused prefix.
        heads.retain(|head| {
            let directive =
                || spelling::misspelled(source, head).filter(|_| !idle.contains(head.word));
            let flaw = keywords::misspelled(head).or_else(directive);
            let is_sound = flaw.is_none();
            flaws.extend(flaw);
            is_sound
        });
        if source.usage.is_test {
            flaws.extend(
                source
                    .malformed
                    .iter()
                    .filter(|_| !source.usage.expects_refusal)
                    .map(|found| spelling::malformed(source, found)),
            );
            flaws.extend(continuation::lost_continuations(source));
            flaws.extend(diagnostics::unverified(source));
            flaws.extend(unused::unused_prefixes(source, &heads));
            flaws.extend(patterns::letter_escapes(source));
            flaws.extend(patterns::prefix_clashes(source));
            flaws.extend(patterns::hidden_suffixes(source, &heads));
            flaws.extend(patterns::stub_only_runs(source));
            flaws.extend(coverage::unchecked_functions(&self.file.path, source.text));
            flaws.extend(features::unknown_features(
                source,
                &self.file.config.features,
            ));
        }
        // FileCheck's own complaint and ours can be about the same word.
        let mut seen = HashSet::new();
        flaws.retain(|flaw| seen.insert((flaw.rule, flaw.span.start)));
        flaws
    }

    fn new_flaws(&self, old: &Source, new: &Source) -> Vec<Flaw> {
        let mut excuses: HashMap<(Rule, String), usize> = HashMap::new();
        for Flaw { rule, subjects, .. } in self.flaws(old) {
            for subject in subjects {
                *excuses.entry((rule, subject)).or_default() += 1;
            }
        }
        let mut is_excused = |rule, subject: &String| {
            let left = excuses
                .get_mut(&(rule, subject.clone()))
                .filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_some()
        };
        let mut flaws = self.flaws(new);
        flaws.retain(|flaw| {
            !flaw
                .subjects
                .iter()
                .all(|subject| is_excused(flaw.rule, subject))
        });
        flaws
    }
}

#[cfg(test)]
mod tests;
