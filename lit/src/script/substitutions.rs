//! A config's substitutions, prepared once and shared by its tests.
//!
//! LLVM's config has some 200 regular expressions, and a line matches two or three. Each is
//! therefore guarded by text that every match must contain, and compiled only when that is found.
//! Python itself applies those that our regex engine might read differently.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use fancy_regex::{Expr, NoExpand, Regex};
use memchr::memmem::Finder;

use super::python;
use crate::config::{Config, Substitution, Syntax};
use crate::lock;
use crate::python::PythonConfig;
use crate::shell::literal;

#[derive(Debug)]
pub struct Substitutions {
    pub(super) rules: Vec<Rule>,
    /// The release of lit, which decides which built-in substitutions exist.
    pub(super) lit_release: u32,
}

impl Default for Substitutions {
    fn default() -> Self {
        Self::new(&Config::default())
    }
}

impl Substitutions {
    pub fn new(config: &Config) -> Self {
        Self {
            rules: config
                .substitutions
                .iter()
                .map(|source| Rule::new(source, config.python.clone()))
                .collect(),
            lit_release: config.lit_release,
        }
    }
}

/// Prepares each list of substitutions once, however many configs share it.
#[derive(Debug, Default)]
pub struct SubstitutionCache(Mutex<BTreeMap<(usize, u32), Cached>>);

/// A list and its prepared form. The cache's key is the list's address, so the list is kept alive
/// to stop another from reusing it.
type Cached = (Arc<[Substitution]>, Arc<Substitutions>);

impl SubstitutionCache {
    pub fn get(&self, config: &Config) -> Arc<Substitutions> {
        let list = &config.substitutions;
        let key = (Arc::as_ptr(list).addr(), config.lit_release);
        let prepare = || (Arc::clone(list), Arc::new(Substitutions::new(config)));
        let mut cache = lock(&self.0);
        Arc::clone(&cache.entry(key).or_insert_with(prepare).1)
    }
}

#[derive(Debug)]
pub(super) struct Rule {
    pub source: Substitution,
    /// Text that is part of every match.
    required: Finder<'static>,
    /// The pattern if it is plain text.
    plain: Option<String>,
    /// `None` if only Python can match the pattern.
    regex: OnceLock<Option<Regex>>,
    python: Option<PythonConfig>,
    replacement: OnceLock<String>,
}

impl Rule {
    fn new(source: &Substitution, python: Option<PythonConfig>) -> Self {
        let (required, is_plain) = match source.syntax {
            Syntax::Literal => (source.pattern.clone(), true),
            Syntax::Regex | Syntax::Template => required_text(&source.pattern),
        };
        Self {
            source: source.clone(),
            required: Finder::new(&required).into_owned(),
            plain: is_plain.then_some(required),
            regex: OnceLock::new(),
            python,
            replacement: OnceLock::new(),
        }
    }

    /// `line` with every match replaced, by `redefined` if a test has changed the value.
    pub fn apply<'l>(
        &self,
        line: &'l str,
        redefined: Option<&str>,
    ) -> Result<Cow<'l, str>, String> {
        if self.required.find(line.as_bytes()).is_none() {
            return Ok(Cow::Borrowed(line));
        }
        let configured = || {
            self.replacement
                .get_or_init(|| protect_path(&self.source.replacement))
        };
        let replacement = redefined.unwrap_or_else(|| configured());
        let is_template = self.source.syntax == Syntax::Template && redefined.is_none();
        if !is_template && let Some(replaced) = self.replace_here(line, replacement) {
            return Ok(replaced);
        }
        let template = match is_template {
            true => replacement,
            false => &replacement.replace('\\', r"\\"),
        };
        let pattern = &self.source.pattern;
        let replaced = match &self.python {
            Some(config) => config.substitute(pattern, template, line),
            None => Err("it needs a Python config".to_owned()),
        };
        let explain = |cause| format!("cannot substitute {}: {cause}", python::repr(pattern));
        replaced.map(Cow::Owned).map_err(explain)
    }

    /// Replaces the matches without calling Python. `None` if Python might give another result.
    fn replace_here<'l>(&self, line: &'l str, replacement: &str) -> Option<Cow<'l, str>> {
        if let Some(plain) = &self.plain {
            return Some(Cow::Owned(line.replace(plain, replacement)));
        }
        // The engines disagree on empty matches, and on which characters are letters and spaces.
        let is_common = |c| matches!(c, ' '..='~' | '\t') || literal::byte_of(c).is_some();
        if self.required.needle().is_empty() || !line.chars().all(is_common) {
            return None;
        }
        let regex = self
            .regex
            .get_or_init(|| python::regex(&self.source.pattern).ok());
        regex
            .as_ref()?
            .try_replacen(line, 0, NoExpand(replacement))
            .ok()
    }
}

/// The longest text that every match of `pattern` is known to contain, and whether it is the whole
/// pattern.
fn required_text(pattern: &str) -> (String, bool) {
    if !python::is_portable(pattern) {
        return (String::new(), false);
    }
    let parts = match Expr::parse_tree(&python::translate(pattern)).map(|tree| tree.expr) {
        Ok(Expr::Concat(parts)) => parts,
        Ok(single) => vec![single],
        Err(_) => return (String::new(), false),
    };
    let mut runs = vec![String::new()];
    for part in parts {
        match (part, runs.last_mut()) {
            (Expr::Literal { val, casei: false }, Some(run)) => run.push_str(&val),
            _ => runs.push(String::new()),
        }
    }
    let is_whole = runs.len() == 1;
    (
        runs.into_iter().max_by_key(String::len).unwrap_or_default(),
        is_whole,
    )
}

/// Protects the paths in a value such as `| /my build/bin/llc -O2`, so that each stays one word.
///
/// Only the file system can tell such a path from a program and its arguments: it is the longest
/// run of words, from one that starts with `/`, that names an existing file or folder.
fn protect_path(value: &str) -> String {
    let mut result = String::new();
    let mut rest = value;
    // A value with double quotes is taken to be quoted for the shell already.
    let starts_path = |text: &str| text.starts_with('/') && !value.contains('"');
    while !rest.is_empty() {
        let mut ends = rest.rmatch_indices(' ').map(|(index, _)| index);
        let names_something = |&end: &usize| Path::new(&rest[..end]).exists();
        let path_end = starts_path(rest).then(|| {
            [rest.len()]
                .into_iter()
                .chain(&mut ends)
                .find(names_something)
        });
        let (piece, after) = match path_end.flatten() {
            Some(end) => (literal::protect(&rest.as_bytes()[..end]), &rest[end..]),
            None => {
                let end = rest.find([' ', '=']).map_or(rest.len(), |index| index + 1);
                (Cow::Borrowed(&rest[..end]), &rest[end..])
            }
        };
        result.push_str(&piece);
        rest = after;
    }
    result
}
