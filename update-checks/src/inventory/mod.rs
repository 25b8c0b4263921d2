//! What a test checks, and what one version of it checks that another doesn't.
//!
//! An [`Inventory`] says whether a test counts at all, what each pipeline of its RUN lines asserts,
//! and which checks each function has under it. [`Inventory::compare`] looks for all of that in
//! another inventory. It knows no list of harmful edits: whatever it can't find again is a [`Loss`].
//!
//! Reading goes through `standing`, `pipelines` (which builds each `assertion` from its `arguments`),
//! `checks` and `code`. `compare` pairs the assertions, and `sections` their functions, whose checks
//! are either `generated` or compared `by_hand`, with the help of `alignment` and `pattern`.
//!
//! ```
//! use rlit_update_checks::inventory::{Context, Inventory};
//!
//! let old = "; RUN: llc -mcpu=gfx900 < %s | FileCheck %s\n; CHECK: v_mul\n; CHECK-NEXT: s_setpc\n";
//! let losses = |new: &str| {
//!     let read = |text| Inventory::new("/a.ll".as_ref(), text, &Context::default());
//!     read(old.as_bytes()).compare(&read(new.as_bytes()), &[]).losses.len()
//! };
//! assert_eq!(losses(&old.replace("-mcpu=", "--mcpu ")), 0);
//! assert_eq!(losses(&old.replace("CHECK-NEXT", "CHECK")), 1);
//! assert_eq!(losses(&old.replace("| FileCheck", "| not FileCheck")), 1);
//! ```

mod alignment;
mod arguments;
mod assertion;
mod by_hand;
mod checks;
mod code;
mod compare;
mod generated;
mod pattern;
mod pipelines;
mod sections;
mod standing;

use std::path::Path;

use bstr::ByteSlice;
use rlit_lit::analysis::RunLine;
use rlit_lit::config::Config;
use rlit_lit::script::{self, Keyword, Script, Substitutions};
use rlit_lit::test::OUTPUT_DIR;

use self::assertion::Assertion;
use self::code::Code;
use self::standing::Standing;
use crate::text::regex;
use crate::{Origin, Reading, Test};

/// What is known about a test besides its text. The default is nothing.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The settings of its folder, with their substitutions prepared. Without them, any feature
    /// may be present or absent.
    pub config: Option<(&'a Config, &'a Substitutions)>,
    /// Reads a file that a RUN line names, as this version of the test sees it.
    pub read: &'a dyn Fn(&Path) -> Option<Vec<u8>>,
    /// Whether the function defined on this line may have inexact checks, although generated.
    pub is_loose: &'a dyn Fn(usize) -> bool,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self {
            config: None,
            read: &|_| None,
            is_loose: &|_| false,
        }
    }
}

/// Everything that one version of a test checks.
pub struct Inventory<'a> {
    standing: Standing,
    /// Or why the RUN lines can't be read.
    assertions: Result<Vec<Assertion<'a>>, script::Error>,
    is_generated: bool,
    /// The test as the updater reads it, if it is in one of the formats.
    test: Option<Test<'a>>,
    code: Code<'a>,
}

/// How a new version of a test differs from an old one in what it checks.
#[derive(Debug, Default)]
pub struct Comparison {
    pub losses: Vec<Loss>,
    pub notes: Vec<Note>,
}

/// Something that the old version checked and the new one doesn't.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    pub kind: LossKind,
    /// The line of the new version that it concerns, from 1, unless that line is gone too.
    pub line: Option<usize>,
    pub function: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LossKind {
    /// The whole test counts for less: it doesn't run, may fail, or is retried.
    Test,
    /// A RUN line is gone, runs something else, or is judged less strictly.
    RunLine,
    /// A function has no checks left under some RUN line.
    Function,
    /// Some checks are gone, or looser.
    Checks,
    /// Checks are generated with options that leave more out, or are no longer generated.
    Options,
}

/// A difference that is no loss, and that a reviewer should hear of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    /// Such as ``function `square` ``.
    pub subject: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    Added,
    Deleted,
    /// A function's input, a RUN line's flags or hand-written checks are different.
    Edited,
    /// The old version can't be read, so nothing is known to be lost or kept.
    Unread,
}

impl<'a> Inventory<'a> {
    /// Reads `text` as the test at `path`. Give both versions of a renamed test the same path.
    pub fn new(path: &Path, text: &'a [u8], context: &Context) -> Self {
        let script = parse(text);
        let empty = Script::default();
        let standing = Standing::of(script.as_ref().unwrap_or(&empty), context);
        let temp_base = path.with_file_name(OUTPUT_DIR).join("test");
        let lines = script.and_then(|script| expand(&script, path, &temp_base, context));
        let in_suite = lines.iter().flatten().filter(|_| context.config.is_some());
        let in_suite = Vec::from_iter(in_suite.map(|(line, _)| line.clone()));
        let reading = Reading {
            run_lines: &in_suite,
            ..Reading::default()
        };
        let test = Test::read(path, text, reading).ok();
        let is_generated = matches!(Origin::of(text), Origin::Generated(_) | Origin::Foreign(_));
        let mut code = Code::new(path, text, test.as_ref().map(Test::format));
        let reader = checks::Reader::new(path, text, test.as_ref(), &code, context);
        let assertions = lines.map(|lines| pipelines::assertions(&lines, &temp_base, &reader));
        let checks = assertions.iter().flatten().flat_map(|a| &a.checks);
        code.leave_out(checks.flat_map(|checks| checks.own_lines()));
        Self {
            standing,
            assertions,
            is_generated,
            test,
            code,
        }
    }
}

/// Parses the script with `%(line)` left unexpanded, so that a RUN line which has only moved stays
/// the same.
fn parse(text: &[u8]) -> Result<Script, script::Error> {
    match text.contains_str("%(line") {
        true => Script::parse(&text.replace("%(line", "%(LINE")),
        false => Script::parse(text),
    }
}

/// The RUN lines, each with the condition under which it reads so, if that may not hold.
fn expand(
    script: &Script,
    source: &Path,
    temp_base: &Path,
    context: &Context,
) -> Result<Vec<(RunLine, Option<String>)>, script::Error> {
    let (default, no_substitutions) = (Config::default(), Substitutions::default());
    let (config, substitutions) = context.config.unwrap_or((&default, &no_substitutions));
    let with = |holds: &dyn Fn(&str) -> Result<bool, String>| {
        script.expand(&script::Context {
            source,
            temp_base,
            substitutions,
            recursion_limit: context
                .config
                .map_or(Some(10), |_| config.recursive_expansion_limit),
            holds,
            preamble: &config.preamble,
            suite_tools: &config.side_by_side.extra,
        })
    };
    let has_conditions = script.directives.iter().any(|d| d.text.contains("%if"));
    if context.config.is_some() || !has_conditions {
        let lines = with(&|condition| script::evaluate(condition, &config.features))?;
        return Ok(lines.into_iter().map(|line| (line, None)).collect());
    }
    let arms = with(&|_| Ok(true))?.into_iter().zip(with(&|_| Ok(false))?);
    let mut lines = Vec::new();
    for ((then, otherwise), written) in arms.zip(script.all(Keyword::Run)) {
        if then.text() == otherwise.text() {
            lines.push((then, None));
            continue;
        }
        let found = regex!(r"%if\s+(.*?)\s*%\{").captures_iter(&written.text);
        let condition = Vec::from_iter(found.map(|found| found[1].to_owned())).join(" && ");
        lines.push((then, Some(condition.clone())));
        lines.push((otherwise, Some(format!("!({condition})"))));
    }
    Ok(lines)
}

#[cfg(test)]
mod tests;
