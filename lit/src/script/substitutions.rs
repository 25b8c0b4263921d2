//! A config's substitutions, prepared once and shared by its tests.
//!
//! LLVM's config has some 200 regular expressions, and a line matches two or three. Each is
//! therefore guarded by text that every match must contain, and compiled only when that is found.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use fancy_regex::{Captures, Expander, Expr, NoExpand, Regex};
use memchr::memmem::Finder;

use super::python;
use crate::config::{Config, Substitution, Syntax};
use crate::shell::literal;

#[derive(Debug)]
pub struct Substitutions {
    pub(super) rules: Vec<Rule>,
    /// Decides which built-in ones there are.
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
            rules: config.substitutions.iter().map(Rule::new).collect(),
            lit_release: config.lit_release,
        }
    }
}

/// Prepares each list of substitutions once, however many configs share it.
#[derive(Debug, Default)]
pub struct SubstitutionCache(Mutex<BTreeMap<(usize, u32), Cached>>);

/// The list is known by its address, and is kept so that no other can get that address.
type Cached = (Arc<[Substitution]>, Arc<Substitutions>);

impl SubstitutionCache {
    pub fn get(&self, config: &Config) -> Arc<Substitutions> {
        let list = &config.substitutions;
        let key = (Arc::as_ptr(list).addr(), config.lit_release);
        let prepare = || (Arc::clone(list), Arc::new(Substitutions::new(config)));
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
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
    regex: OnceLock<Result<Regex, String>>,
    replacement: OnceLock<String>,
}

impl Rule {
    fn new(source: &Substitution) -> Self {
        let (required, is_plain) = match source.syntax {
            Syntax::Literal => (source.pattern.clone(), true),
            Syntax::Regex => required_text(&source.pattern),
            Syntax::RegexWithCaptures => (required_text(&source.pattern).0, false),
        };
        Self {
            source: source.clone(),
            required: Finder::new(&required).into_owned(),
            plain: is_plain.then_some(required),
            regex: OnceLock::new(),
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
        if let Some(plain) = &self.plain {
            return Ok(Cow::Owned(line.replace(plain, replacement)));
        }
        let pattern = &self.source.pattern;
        let regex = self.regex.get_or_init(|| python::regex(pattern)).as_ref()?;
        if self.source.syntax == Syntax::RegexWithCaptures {
            let expand =
                |captures: &Captures<str>| Expander::python().expansion(replacement, captures);
            regex.try_replacen(line, 0, expand)
        } else {
            regex.try_replacen(line, 0, NoExpand(replacement))
        }
        .map_err(|error| format!("cannot match {}: {error}", python::repr(pattern)))
    }
}

/// The longest text that every match of `pattern` contains, and whether it is the whole pattern.
fn required_text(pattern: &str) -> (String, bool) {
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

/// Keeps in one word the path in a value such as `| /my build/bin/llc -O2`.
///
/// Only the file system can tell such a path from a program and its arguments: it is the longest
/// run of words, from one that starts with `/`, that names something.
fn protect_path(value: &str) -> String {
    let mut result = String::new();
    let mut rest = value;
    // A value with quotes was written for a shell, by someone who saw to this.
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
