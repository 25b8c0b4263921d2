//! What one RUN line printed, split into the parts that get checks.

use rlit_lit::exec::LineResult;
use rustc_hash::FxHashMap;

use crate::format::scrub::Rules;
use crate::format::{Dialect, Printed};
use crate::globals::{self, Global};
use crate::names::tbaa::{self, TypeNames};
use crate::settings::CheckGlobals;
use crate::test::source::lossy;
use crate::{Error, Run, Test};

/// What a RUN line piped into FileCheck.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    /// The RUN line's [`Run::line`].
    pub line: usize,
    pub bytes: &'a [u8],
}

impl<'a> Output<'a> {
    /// The output that a run with `keep_checks` captured. `None` if the line did not run, has no
    /// FileCheck, or its compiler failed.
    pub fn captured(result: &'a LineResult) -> Option<Self> {
        let check = result.trace.as_ref()?.checks.last()?;
        let bytes = check.input.as_deref().filter(|_| check.upstream_ok)?;
        let line = result.line.number;
        Some(Self { line, bytes })
    }

    pub(crate) fn of(run: &Run, outputs: &[Self]) -> Option<&'a [u8]> {
        let output = outputs.iter().find(|output| output.line == run.line);
        output.map(|output| output.bytes)
    }
}

pub(crate) struct Compiled<'a> {
    pub bytes: &'a [u8],
    pub dialect: &'static dyn Dialect,
    pub functions: Vec<Printed>,
    /// `None` for a function that is printed more than once, in different ways.
    index: FxHashMap<String, Option<usize>>,
    pub globals: Vec<Global>,
    pub type_names: TypeNames,
}

impl<'a> Compiled<'a> {
    pub fn read(test: &Test, run: &Run, rules: &Rules, bytes: &'a [u8]) -> Result<Self, Error> {
        let mut text = lossy(bytes);
        if memchr::memchr(b'\r', bytes).is_some() {
            text = text.replace("\r\n", "\n").into();
        }
        let mut compiled = Self {
            bytes,
            dialect: test.format.dialect(test, run)?,
            functions: Vec::new(),
            index: FxHashMap::default(),
            globals: Vec::new(),
            type_names: TypeNames::default(),
        };
        for function in compiled.dialect.functions(&text, test, rules) {
            compiled.add(function);
        }
        if test.format.checks_globals() {
            if rules.settings.check_globals() != CheckGlobals::None {
                compiled.globals = globals::read(&text);
            }
            if rules.settings.version() >= 6 {
                compiled.type_names = tbaa::type_names(&text);
            }
        }
        Ok(compiled)
    }

    fn add(&mut self, function: Printed) {
        if let Some(first) = self.index.get_mut(&function.name) {
            first.take_if(|first| self.functions[*first] != function);
        } else {
            self.index
                .insert(function.name.clone(), Some(self.functions.len()));
            self.functions.push(function);
        }
    }

    pub fn function(&self, name: &str) -> Option<&Printed> {
        self.index
            .get(name)
            .copied()
            .flatten()
            .map(|index| &self.functions[index])
    }

    /// Whether some line looks like the start of the function `name`, although it was not read so.
    pub fn seems_to_define(&self, name: &str) -> bool {
        let bytes = self.bytes;
        memchr::memmem::find_iter(bytes, name).any(|at| {
            let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
            let after = &bytes[at + name.len()..];
            let after = &after[..memchr::memchr(b'\n', after).unwrap_or(after.len())];
            let [before, after] = [&bytes[start..at], after].map(lossy);
            self.dialect
                .may_start_function(before.trim_end_matches('"'), after.trim_start_matches('"'))
        })
    }

    /// Whether `name` is printed in several ways, so that one block cannot check it.
    pub fn is_ambiguous(&self, name: &str) -> bool {
        self.index.get(name) == Some(&None)
    }
}
