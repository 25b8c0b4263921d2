//! The part of a test that is input to the compiler, and how it changed.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, capture_diff_slices};

use crate::text::regex;
use crate::{Format, Test};

/// What starts a line that is all comment, in the languages that tests are written in.
const LEADERS: [&str; 7] = [";", "//", "#", "/*", "* ", "@ ", "! "];

pub(super) struct Function {
    pub name: String,
    /// The line that defines it, from 1.
    pub line: usize,
    end: usize,
}

pub(super) struct Code<'a> {
    /// The lines that are neither comments nor directives, trimmed, after their numbers.
    lines: Vec<(usize, Cow<'a, str>)>,
    pub functions: Vec<Function>,
    /// Places in `functions`.
    by_name: FxHashMap<String, usize>,
    format: Option<Format>,
    words: OnceCell<FxHashSet<String>>,
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl<'a> Code<'a> {
    pub fn new(path: &Path, text: &'a [u8], format: Option<Format>) -> Self {
        let is_code = |(_, line): &(usize, Cow<str>)| {
            !LEADERS.iter().any(|leader| line.starts_with(leader))
                && line.contains(is_name_character)
                && !regex!(r"^\W*[A-Z][A-Z0-9_-]+:").is_match(line)
        };
        let lines = (1..).zip(text.lines().map(|line| line.trim_ascii().to_str_lossy()));
        let lines: Vec<_> = lines.filter(is_code).collect();
        let test = Test::read_functions(path, text).ok();
        let sites = test
            .filter(|test| test.format.has_functions())
            .map(|test| test.outline.sites);
        let sites = sites.into_iter().flatten().map(|site| Function {
            name: site.name,
            line: site.lines.start + 1,
            end: site.lines.end + 1,
        });
        // A format that finds its units by their checks says nothing about the input.
        let is_in_code = |f: &Function| lines.binary_search_by_key(&f.line, |line| line.0).is_ok();
        let functions: Vec<_> = sites.filter(is_in_code).collect();
        Self {
            by_name: functions.iter().map(|f| f.name.clone()).zip(0..).collect(),
            lines,
            functions,
            format,
            words: OnceCell::new(),
        }
    }

    /// Drops the lines among `checks` that hold nothing but a directive.
    pub fn leave_out(&mut self, checks: impl Iterator<Item = usize>) {
        let checks = FxHashSet::from_iter(checks);
        let has_comment = |line: &str| {
            LEADERS
                .iter()
                .any(|leader| line.contains(&format!(" {leader}")))
        };
        self.lines
            .retain(|(number, line)| !checks.contains(number) || has_comment(line));
        self.words.take();
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        self.by_name.get(name).map(|&place| &self.functions[place])
    }

    /// Whether `word` is in the input, even if not as the name of a function that a format knows.
    pub fn mentions(&self, word: &str) -> bool {
        let words = self.words.get_or_init(|| {
            let words = self
                .lines
                .iter()
                .flat_map(|(_, line)| line.split(|c| !is_name_character(c)));
            words
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect()
        });
        words.contains(word)
    }

    /// The name of what a label stands for, or failing that its pattern.
    pub fn labelled(&self, pattern: &str) -> String {
        let formats = || self.format.iter().chain(Format::ALL);
        let names = || formats().map(|format| format.labelled(pattern));
        // People write labels that no format does, such as `.entry f(`.
        let words = pattern.rsplit(|c| !is_name_character(c) && c != '.');
        let mut candidates = names()
            .chain(words)
            .flat_map(|name| [name, name.strip_prefix('_').unwrap_or(name)]);
        let function = candidates.find(|name| self.by_name.contains_key(*name));
        let name = function.or_else(|| names().find(|name| self.mentions(name)));
        let is_word = |name: &&str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| is_name_character(c) || ".$-".contains(c))
        };
        name.or_else(|| names().find(is_word))
            .unwrap_or(pattern)
            .to_owned()
    }

    /// The place in `lines` of the first line of input from the test's line `number` on.
    fn place(&self, number: usize) -> usize {
        self.lines.partition_point(|line| line.0 < number)
    }

    /// A function's text, without its name.
    fn body(&self, function: &Function) -> Vec<Cow<'_, str>> {
        let lines = &self.lines[self.place(function.line)..self.place(function.end)];
        let mut body = Vec::from_iter(lines.iter().map(|(_, line)| Cow::Borrowed(&**line)));
        if let Some(first) = body.first_mut() {
            let from = first.find('@').unwrap_or(0);
            *first = [
                &first[..from],
                &first[from..].replacen(&function.name, "", 1),
            ]
            .concat()
            .into();
        }
        body
    }
}

/// How the input of a test changed.
pub(super) struct Edits<'c> {
    pub old: &'c Code<'c>,
    pub new: &'c Code<'c>,
    /// The new names of functions, by their old ones.
    pub renamed: FxHashMap<&'c str, &'c str>,
    pub deleted: Vec<&'c str>,
    pub added: Vec<&'c str>,
    pub edited: Vec<&'c str>,
    /// The places of the lines that differ, in the old code and in the new.
    hunks: OnceCell<Vec<[Range<usize>; 2]>>,
}

impl<'c> Edits<'c> {
    pub fn new(old: &'c Code<'c>, new: &'c Code<'c>) -> Self {
        let mut added = Vec::from_iter(
            new.functions
                .iter()
                .filter(|f| old.function(&f.name).is_none()),
        );
        let mut by_body: FxHashMap<_, Vec<&str>> = FxHashMap::default();
        for function in added.iter().rev() {
            by_body
                .entry(new.body(function))
                .or_default()
                .push(&function.name);
        }
        let (mut renamed, mut deleted, mut edited) = (FxHashMap::default(), Vec::new(), Vec::new());
        for function in &old.functions {
            let (name, body) = (function.name.as_str(), old.body(function));
            match new.function(name) {
                Some(kept)
                    if new.body(kept) != body
                        && old.function(name).is_some_and(|f| f.line == function.line) =>
                {
                    edited.push(name)
                }
                Some(_) => {}
                None => match by_body.get_mut(&body).and_then(Vec::pop) {
                    Some(new_name) => _ = renamed.insert(name, new_name),
                    None => deleted.push(name),
                },
            }
        }
        let new_names = FxHashSet::from_iter(renamed.values().copied());
        added.retain(|function| !new_names.contains(function.name.as_str()));
        Self {
            old,
            new,
            renamed,
            deleted,
            added: added
                .iter()
                .map(|function| function.name.as_str())
                .collect(),
            edited,
            hunks: OnceCell::new(),
        }
    }

    /// The present name of what was called `name`.
    pub fn present_name<'n>(&'n self, name: &'n str) -> &'n str {
        self.renamed.get(name).copied().unwrap_or(name)
    }

    /// Whether the input still has what was called `name`. `None` if it never had that name.
    pub fn still_has(&self, name: &str) -> Option<bool> {
        match self.old.function(name) {
            Some(_) => Some(self.new.function(self.present_name(name)).is_some()),
            None => self.old.mentions(name).then(|| self.new.mentions(name)),
        }
    }

    /// Whether `name` is new to the input.
    pub fn is_added(&self, name: &str) -> bool {
        match self.new.function(name) {
            Some(_) => self.added.contains(&name),
            None => !self.old.mentions(name),
        }
    }

    /// Whether the input next to this line of the old test was deleted.
    pub fn is_deleted_beside(&self, line: usize) -> bool {
        let place = self.old.place(line);
        line > 0
            && self
                .hunks()
                .any(|[old, new]| old.len() > new.len() && (old.start..=old.end).contains(&place))
    }

    /// Whether the input next to this line of the new test was added.
    pub fn is_added_beside(&self, line: usize) -> bool {
        let place = self.new.place(line);
        line > 0
            && self
                .hunks()
                .any(|[old, new]| new.len() > old.len() && (new.start..=new.end).contains(&place))
    }

    fn hunks(&self) -> impl Iterator<Item = &[Range<usize>; 2]> {
        let hunks = self.hunks.get_or_init(|| {
            let [old, new] = [self.old, self.new]
                .map(|code| Vec::from_iter(code.lines.iter().map(|line| &line.1)));
            let operations = capture_diff_slices(Algorithm::Patience, &old, &new);
            let uneven = operations
                .iter()
                .filter(|op| op.old_range().len() != op.new_range().len());
            uneven.map(|op| [op.old_range(), op.new_range()]).collect()
        });
        hunks.iter()
    }
}
