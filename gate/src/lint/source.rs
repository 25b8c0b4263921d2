//! A test as lit and FileCheck would read it, worked out without running anything.

use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rlit_filecheck::syntax::{Directive, Malformed, Prefixes, Suffix, is_word_byte};
use rlit_lit::analysis::{RunLine, ToolCall};
use rlit_lit::script::{self, Context, Keyword, Script, Substitutions, feature_names};

use super::File;

/// What a test's RUN lines and conditions say.
#[derive(Default)]
pub struct Usage {
    /// Whether the file has RUN lines at all.
    pub is_test: bool,
    /// Why lit would refuse the file.
    pub error: Option<script::Error>,
    /// Whether `calls` has every use of FileCheck. It hasn't if one hides in a script, or in a
    /// substitution that only the suite's config knows.
    pub is_complete: bool,
    pub calls: Vec<CheckCall>,
    /// Whether some call is meant to fail, as in FileCheck's own tests.
    pub expects_refusal: bool,
    /// The prefixes of all the calls, sorted.
    pub prefixes: Vec<String>,
    comment_prefixes: Vec<String>,
    /// The text of the RUN and DEFINE lines.
    steps: String,
    /// For each line of the file that a RUN line stands on, the bytes after the keyword.
    pub run_spans: Vec<Range<usize>>,
    /// The words of all commands, after substitution.
    pub words: Vec<String>,
    /// The plain feature names in REQUIRES, UNSUPPORTED and XFAIL lines, and after `%if`.
    pub features: Vec<(String, Range<usize>)>,
    /// The other files that this test gives to FileCheck as checks, with the prefixes it uses.
    pub lent: Vec<(PathBuf, Vec<String>)>,
}

/// One call of FileCheck.
#[derive(PartialEq)]
pub struct CheckCall {
    /// The first line of its RUN line.
    pub span: Range<usize>,
    pub prefixes: Vec<String>,
    pub reads_this_file: bool,
    pub has_implicit_checks: bool,
    /// It calls the Python `filecheck`, whose regexes are Python's.
    pub is_python: bool,
}

impl Usage {
    pub fn new(file: &File, text: &[u8], substitutions: &Substitutions) -> Self {
        let (path, config) = (&*file.path, &file.config);
        let script = match Script::parse(text) {
            Ok(script) => script,
            Err(error) => {
                return Self {
                    error: Some(error),
                    ..Self::default()
                };
            }
        };
        let steps = script
            .directives
            .iter()
            .filter(|step| !step.keyword.is_condition());
        let mut usage = Self {
            is_test: script.all(Keyword::Run).next().is_some(),
            // A script that writes tests holds their checks, not its own.
            is_complete: path.extension().is_none_or(|extension| extension != "py"),
            steps: steps.flat_map(|step| [&step.text, "\n"]).collect(),
            run_spans: script
                .all(Keyword::Run)
                .flat_map(|run| run.spans.clone())
                .collect(),
            features: features(text, &script),
            ..Self::default()
        };
        // A substitution among the prefixes may stand for more of them in another build.
        let mut words = usage.steps.split_whitespace();
        usage.is_complete &= !words
            .any(|word| word.contains("-prefix") && word.contains(",%") && !word.contains("%{"));
        // Both arms of each `%if` run on some machine.
        let arms: &[bool] = if usage.steps.contains("%if") {
            &[true, false]
        } else {
            &[true]
        };
        for &arm in arms {
            let lines = script.expand(&Context {
                source: path,
                temp_base: Path::new("Output"),
                substitutions,
                recursion_limit: config.recursive_expansion_limit,
                holds: &|_| Ok(arm),
                preamble: &[],
                suite_tools: &config.side_by_side.extra,
            });
            usage.is_complete &= lines.is_ok();
            for (line, written) in lines.iter().flatten().zip(script.all(Keyword::Run)) {
                let span = &written.spans[0];
                let blanks = span.len() - text[span.clone()].trim_ascii_start().len();
                usage.add_line(file, line, span.start + blanks..span.end);
            }
        }
        usage.calls.sort_by_key(|call| call.span.start);
        usage.calls.dedup();
        for list in [&mut usage.prefixes, &mut usage.comment_prefixes] {
            list.sort();
            list.dedup();
        }
        usage
            .comment_prefixes
            .retain(|comment| !usage.prefixes.contains(comment));
        usage
    }

    fn add_line(&mut self, file: &File, line: &RunLine, span: Range<usize>) {
        self.is_complete &= line.commands.is_ok();
        for call in line.tool_calls() {
            self.words.extend(call.words());
            self.is_complete &= !call.may_hide_checks(&file.path);
            let Some((arguments, unread)) = call.filecheck_arguments() else {
                continue;
            };
            self.expects_refusal |= call.call.is_negated();
            let options = arguments.options;
            let mut prefixes = options.prefixes();
            let is_known = |prefix: &String| prefix.bytes().all(is_word_byte);
            // An option that only another FileCheck knows names no prefix.
            self.is_complete &= prefixes.iter().all(is_known)
                && unread
                    .iter()
                    .all(|word| word.starts_with('-') && !word.contains("prefix"));
            prefixes.retain(is_known);
            self.prefixes.extend_from_slice(&prefixes);
            self.comment_prefixes.extend(options.comment_prefixes);
            let reads_this_file = arguments.check_file.as_ref() == Some(&file.path);
            let lent = arguments.check_file.filter(|_| !reads_this_file);
            self.lent.extend(lent.map(|file| (file, prefixes.clone())));
            self.calls.push(CheckCall {
                span: span.clone(),
                prefixes,
                reads_this_file,
                has_implicit_checks: !options.implicit_check_not.is_empty(),
                is_python: is_python_filecheck(&call, file),
            });
        }
    }

    /// Whether a RUN line has `word` anywhere, as when it gives it to `grep` or `sed`.
    pub fn mentions(&self, word: &str) -> bool {
        let text = self.steps.as_bytes();
        text.find_iter(word).any(|at| {
            let neighbours = text[..at]
                .last()
                .into_iter()
                .chain(text.get(at + word.len()));
            !neighbours.copied().any(is_word_byte)
        })
    }

    /// Whether `word` and a colon make a directive with one of the test's prefixes.
    pub fn is_directive(&self, word: &str) -> bool {
        let mut tails = self
            .prefixes
            .iter()
            .filter_map(|prefix| word.strip_prefix(prefix.as_str()));
        tails.any(is_suffix)
    }

    /// `None` if the test has no valid prefixes.
    pub fn scanner(&self) -> Option<Prefixes<'_>> {
        let scanner = Prefixes::new(&self.prefixes, &self.comment_prefixes).ok();
        scanner.filter(|_| !self.prefixes.is_empty())
    }
}

/// Whether `tail` may stand between a prefix and its colon.
pub fn is_suffix(tail: &str) -> bool {
    Suffix::parse(format!("{tail}:").as_bytes()).is_some_and(|suffix| suffix.kind.is_ok())
}

fn is_python_filecheck(call: &ToolCall, file: &File) -> bool {
    let name = call.call.name();
    let alias = name.to_str().and_then(|name| file.config.tools.get(name));
    alias
        .and_then(|program| program.file_name())
        .unwrap_or(name)
        == "filecheck"
}

fn features(text: &[u8], script: &Script) -> Vec<(String, Range<usize>)> {
    let mut features = Vec::new();
    for directive in &script.directives {
        let after_if = directive.text.split("%if ").skip(1);
        let conditions: Vec<&str> = match directive.keyword.is_condition() {
            true => directive.expressions().collect(),
            false => after_if
                .filter_map(|rest| Some(rest.split_once("%{")?.0))
                .collect(),
        };
        let located = |name: &str| {
            let mut spans = directive.spans.iter();
            let start = spans.find_map(|span| Some(span.start + text[span.clone()].find(name)?))?;
            Some((name.to_owned(), start..start + name.len()))
        };
        let names = conditions.into_iter().flat_map(feature_names);
        features.extend(
            names
                .filter(|name| !name.contains("{{"))
                .filter_map(located),
        );
    }
    features
}

/// A test with the directives that its prefixes give it.
pub struct Source<'a> {
    pub text: &'a [u8],
    pub usage: &'a Usage,
    /// In order, comments included.
    pub directives: Vec<Directive<'a>>,
    pub malformed: Vec<Malformed<'a>>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a [u8], usage: &'a Usage) -> Self {
        let (mut directives, mut malformed) = (Vec::new(), Vec::new());
        let scanner = usage.scanner();
        for found in scanner.iter().flat_map(|scanner| scanner.scan(text)) {
            match found {
                Ok(directive) => directives.push(directive),
                Err(directive) => malformed.push(directive),
            }
        }
        Self {
            text,
            usage,
            directives,
            malformed,
        }
    }

    pub fn checks(&self) -> impl Iterator<Item = &Directive<'a>> {
        self.directives
            .iter()
            .filter(|directive| directive.prefix_index.is_some())
    }
}
