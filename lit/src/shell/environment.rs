//! A shell's environment variables, stored as changes to the config's, which every test shares.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::Word;
use crate::config;

/// Holds the name of the test in each of its processes.
pub const TEST_NAME_VARIABLE: &str = "LIT_CURRENT_TESTCASE";

static EMPTY: config::Environment = BTreeMap::new();

#[derive(Clone, Debug)]
pub struct Environment<'a> {
    base: &'a config::Environment,
    /// `None` removes a variable.
    changes: BTreeMap<OsString, Option<OsString>>,
}

impl<'a> Environment<'a> {
    pub fn new(base: &'a config::Environment) -> Self {
        let changes = BTreeMap::new();
        Self { base, changes }
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        match self.changes.get(OsStr::new(name)) {
            Some(changed) => changed.as_deref(),
            None => self.base.get(OsStr::new(name)).map(OsString::as_os_str),
        }
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.changes.insert(name.into(), Some(value.into()));
    }

    /// Yields the variables, with the changes applied.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let kept = self
            .base
            .iter()
            .filter(|(name, _)| !self.changes.contains_key(*name));
        let changed = self
            .changes
            .iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)));
        kept.chain(changed).map(|(name, value)| (&**name, &**value))
    }

    /// Applies the arguments of `env` or `export`: `-i`, `-u NAME` and `NAME=VALUE`.
    pub fn update(&mut self, arguments: &[Word]) {
        let mut arguments = arguments.iter();
        while let Some(word) = arguments.next() {
            if word.text == "-i" {
                *self = Self::new(&EMPTY);
            } else if word.text == "-u" {
                self.changes
                    .extend(arguments.next().map(|name| (name.text.clone(), None)));
            } else if let Some((name, value)) = word.bytes().split_once_str("=") {
                self.set(OsStr::from_bytes(name), OsStr::from_bytes(value));
            }
        }
    }
}
