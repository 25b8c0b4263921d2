//! The directives that one call of FileCheck reads, split at their labels.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;
use rlit_filecheck::syntax::{Kind, Prefixes};
use rlit_filecheck::{CommandLine, Options};
use rlit_lit::analysis::{CheckCall, RunLine};
use rlit_lit::shell::Wrapper;
use rustc_hash::FxHashMap;

use super::Context;
use super::code::Code;
use super::pattern::Pattern;
use crate::test::existing::{Role, STUB};
use crate::text::regex;
use crate::{Origin, Test};

const OPTIONS_VARIABLE: &str = "FILECHECK_OPTS";
/// The most checks that a `-COUNT-n` is expanded to. It stands for n checks, so that it compares
/// with n lines.
const MOST_COPIES: u32 = 100;

#[derive(Clone, Debug)]
pub(super) struct Check<'a> {
    pub kind: Kind,
    pub pattern: Pattern<'a>,
    /// Its line in the test, from 1; 0 in another file.
    pub line: usize,
    pub role: Role,
}

/// A label with the checks up to the next, or the checks before the first label.
#[derive(Clone, Default)]
pub(super) struct Section<'a> {
    /// The function that the label names, or else the label's pattern.
    pub name: Option<String>,
    /// The label included.
    pub checks: Vec<Check<'a>>,
}

pub(super) struct Checks<'a> {
    pub options: Options,
    /// The first has no label.
    pub sections: Vec<Section<'a>>,
    /// The generated checks of global variables, attributes and metadata.
    pub globals: Vec<Check<'a>>,
}

impl<'a> Section<'a> {
    pub fn label(&self) -> Option<&Check<'a>> {
        self.checks.iter().find(|check| check.kind == Kind::Label)
    }

    /// Whether it has a generated block.
    pub fn is_generated(&self) -> bool {
        self.checks.iter().any(|check| check.role == Role::InBlock)
    }

    pub fn has_body(&self) -> bool {
        self.checks.iter().any(|check| check.kind != Kind::Label)
    }
}

impl Check<'_> {
    /// The directive as it would be written with the prefix `CHECK`.
    pub fn written(&self) -> String {
        let suffix = self
            .kind
            .suffix()
            .filter(|_| !matches!(self.kind, Kind::Count(_)));
        let suffix = suffix
            .map(|suffix| format!("-{suffix}"))
            .unwrap_or_default();
        let modifier = if self.pattern.is_literal {
            "{LITERAL}"
        } else {
            ""
        };
        format!("CHECK{suffix}{modifier}: {}", self.pattern.text)
    }

    /// Whether it must match right after the check before it.
    pub fn is_chained(&self) -> bool {
        matches!(self.kind, Kind::Next | Kind::Same | Kind::Empty)
    }
}

impl Checks<'_> {
    pub fn prefixes(&self) -> Vec<String> {
        self.options.prefixes()
    }

    /// The lines of the test on which the checks stand.
    pub fn own_lines(&self) -> impl Iterator<Item = usize> {
        let checks = self.sections.iter().flat_map(|section| &section.checks);
        checks.map(|check| check.line)
    }

    /// The options by which `new` lets more pass.
    pub fn looser_options(&self, new: &Self) -> Option<String> {
        let (old, new) = (&self.options, &new.options);
        let strict = |o: &Options| {
            [
                (o.match_full_lines, "--match-full-lines"),
                (o.strict_whitespace, "--strict-whitespace"),
            ]
        };
        let loose = |o: &Options| {
            [
                (o.ignore_case, "--ignore-case"),
                (o.allow_empty, "--allow-empty"),
                (
                    o.allow_deprecated_dag_overlap,
                    "--allow-deprecated-dag-overlap",
                ),
            ]
        };
        let only_in_first = |((first, name), (second, _)): ((bool, &'static str), (bool, &str))| {
            (first && !second).then_some(name)
        };
        let banned = Pattern::all(&new.implicit_check_not);
        let allowed = Pattern::all(&old.implicit_check_not).into_iter();
        let mut allowed = allowed.filter(|old| !banned.iter().any(|new| old.implies(new)));
        if let Some(name) = loose(new)
            .into_iter()
            .zip(loose(old))
            .find_map(only_in_first)
        {
            return Some(format!("`FileCheck` now gets `{name}`"));
        }
        let dropped = strict(old)
            .into_iter()
            .zip(strict(new))
            .find_map(only_in_first);
        let dropped = (dropped.map(str::to_owned))
            .or_else(|| Some(format!("--implicit-check-not={}", allowed.next()?.text)))?;
        Some(format!("`FileCheck` no longer gets `{dropped}`"))
    }
}

/// Finds the checks of one version of a test.
pub(super) struct Reader<'a, 'r> {
    pub path: &'r Path,
    pub context: &'r Context<'r>,
    text: &'a [u8],
    code: &'r Code<'a>,
    /// Its checks are generated in a format that we can't read.
    is_foreign: bool,
    /// By line, from 1.
    roles: FxHashMap<usize, Role>,
}

impl<'a, 'r> Reader<'a, 'r> {
    pub fn new(
        path: &'r Path,
        text: &'a [u8],
        test: Option<&Test>,
        code: &'r Code<'a>,
        context: &'r Context<'r>,
    ) -> Self {
        let generated = test.filter(|test| !test.is_new);
        let lines =
            (generated.iter().flat_map(|test| test.parts())).flat_map(|part| &part.existing.lines);
        let roles = lines.filter(|line| !line.is_by_hand());
        Self {
            path,
            context,
            text,
            code,
            is_foreign: matches!(Origin::of(text), Origin::Foreign(_)),
            roles: roles.map(|line| (line.index + 1, line.role)).collect(),
        }
    }

    pub fn of_call(&self, call: &CheckCall) -> Checks<'a> {
        let (arguments, _) = call.filecheck.filecheck_arguments().unwrap_or_default();
        let options = self.with_variable(call).unwrap_or(arguments.options);
        let other = arguments.check_file.filter(|file| file != self.path);
        // A file that can't be read is one that the test writes, most often from its own text.
        match other.and_then(|file| (self.context.read)(&file)) {
            Some(text) => {
                let checks = scan(&text, &options).into_iter().map(|check| Check {
                    pattern: check.pattern.into_owned(),
                    line: 0,
                    ..check
                });
                self.split(checks.collect(), options)
            }
            None => self.own(options),
        }
    }

    /// The call's options together with those in the environment, if that has any.
    fn with_variable(&self, call: &CheckCall) -> Option<Options> {
        let assignments = call
            .filecheck
            .call
            .wrappers
            .iter()
            .flat_map(|wrapper| match wrapper {
                Wrapper::Env(words) => *words,
                _ => &[],
            });
        let mut own = assignments.filter_map(|word| {
            word.text
                .to_str()?
                .strip_prefix(OPTIONS_VARIABLE)?
                .strip_prefix('=')
        });
        let of_suite = || {
            self.context
                .config?
                .0
                .environment
                .get(OsStr::new(OPTIONS_VARIABLE))?
                .to_str()
        };
        let words = own
            .next_back()
            .or_else(of_suite)?
            .split_whitespace()
            .map(OsStr::new);
        let arguments = call
            .filecheck
            .call
            .arguments()
            .iter()
            .map(|word| &*word.text);
        Some(CommandLine::parse(words.chain(arguments)).ok()?.options)
    }

    /// The checks that a script or an unknown substitution on `line` may give to FileCheck.
    pub fn hidden(&self, line: &RunLine) -> Option<Checks<'a>> {
        let (text, command) = (self.text.to_str_lossy(), line.text());
        let head = regex!(
            r"(?m)^\W*([A-Z][[:word:]-]*?)(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?:"
        );
        let heads = BTreeSet::from_iter(head.captures_iter(&text).map(|found| found[1].to_owned()));
        let is_prefix =
            |word: &String| word.starts_with("CHECK") || word != "RUN" && command.contains(word);
        let options = Options {
            check_prefixes: heads.into_iter().filter(is_prefix).collect(),
            ..Options::default()
        };
        (!options.check_prefixes.is_empty()).then(|| self.own(options))
    }

    fn own(&self, options: Options) -> Checks<'a> {
        let mut checks = scan(self.text, &options);
        // The comparison with the output takes no notice of a comment prefix such as `CHECK-NEXT`.
        let prefixes = options.prefixes();
        let hides = |comment: &String| prefixes.iter().any(|prefix| comment.starts_with(prefix));
        let hides_checks = options.comment_prefixes.iter().any(hides);
        for check in checks.iter_mut().filter(|_| !hides_checks) {
            let role = self
                .is_foreign
                .then_some(&Role::InBlock)
                .or(self.roles.get(&check.line));
            check.role = *role.unwrap_or(&Role::HandWritten);
        }
        self.split(checks, options)
    }

    fn split(&self, mut checks: Vec<Check<'a>>, options: Options) -> Checks<'a> {
        let globals = checks
            .extract_if(.., |check| check.role == Role::Global)
            .collect();
        let mut sections = Vec::new();
        let mut section = Section::default();
        for check in checks {
            if check.kind == Kind::Label {
                let attributes = section
                    .checks
                    .pop_if(|last| last.pattern.text.starts_with("Function Attrs:"));
                let next = Section {
                    name: Some(self.code.labelled(&check.pattern.text)),
                    checks: Vec::from_iter(attributes),
                };
                sections.push(std::mem::replace(&mut section, next));
            }
            section.checks.push(check);
        }
        sections.push(section);
        for section in sections.iter_mut().filter(|section| section.is_generated()) {
            let function = section
                .name
                .as_ref()
                .and_then(|name| self.code.function(name));
            if (self.context.is_loose)(function.map_or(section.checks[0].line, |f| f.line)) {
                section
                    .checks
                    .iter_mut()
                    .for_each(|check| check.role = Role::HandWritten);
            }
        }
        Checks {
            options,
            sections,
            globals,
        }
    }
}

/// The directives that ask for anything, with the values of `-D` put in.
fn scan<'t>(text: &'t [u8], options: &Options) -> Vec<Check<'t>> {
    let Ok(prefixes) = Prefixes::new(&options.check_prefixes, &options.comment_prefixes) else {
        return Vec::new();
    };
    let defines = options
        .defines
        .iter()
        .filter_map(|define| define.to_str().ok()?.split_once('='));
    let defines = Vec::from_iter(defines.map(|(name, value)| (format!("[[{name}]]"), value)));
    let mut checks = Vec::new();
    for directive in prefixes.scan(text).flatten() {
        let mut pattern = text[directive.pattern].to_str_lossy();
        if directive.kind == Kind::Comment || (directive.kind == Kind::Plain && pattern == STUB) {
            continue;
        }
        for (variable, value) in defines.iter().filter(|_| !directive.literal) {
            if pattern.contains(variable) {
                pattern = Cow::Owned(pattern.replace(variable, value));
            }
        }
        let check = |kind| Check {
            kind,
            pattern: Pattern {
                text: pattern.clone(),
                is_literal: directive.literal,
            },
            line: directive.line,
            role: Role::HandWritten,
        };
        match directive.kind {
            Kind::Count(count) => {
                checks.extend((0..count.min(MOST_COPIES)).map(|_| check(Kind::Plain)));
                checks
                    .extend((count > MOST_COPIES).then(|| check(Kind::Count(count - MOST_COPIES))));
            }
            kind => checks.push(check(kind)),
        }
    }
    checks
}
