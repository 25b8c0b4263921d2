//! A test as lit and FileCheck would read it, worked out without running anything.

use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use rlit_filecheck::CommandLine;
use rlit_filecheck::syntax::{Directive, Malformed, Prefixes, Suffix, is_word_byte};
use rlit_lit::script::{self, Context, Keyword, RunLine, Script, Substitutions, feature_names};
use rlit_lit::shell::Call;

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
    /// The prefixes of all the calls, sorted.
    pub prefixes: Vec<String>,
    comment_prefixes: Vec<String>,
    /// The text of the RUN and DEFINE lines.
    steps: String,
    /// The plain feature names in REQUIRES, UNSUPPORTED and XFAIL lines.
    pub features: Vec<(String, Range<usize>)>,
    /// The other files that this test gives to FileCheck as checks, with the prefixes it uses.
    pub lent: Vec<(std::path::PathBuf, Vec<String>)>,
}

/// One call of FileCheck.
#[derive(PartialEq)]
pub struct CheckCall {
    /// The first line of its RUN line.
    pub span: Range<usize>,
    /// The words of the commands that are piped into it.
    pub command: Vec<String>,
    pub target: String,
    pub prefixes: Vec<String>,
    pub reads_this_file: bool,
    pub has_implicit_checks: bool,
}

impl Usage {
    pub fn new(
        path: &Path,
        text: &[u8],
        substitutions: &Substitutions,
        recursion_limit: Option<u32>,
    ) -> Self {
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
            features: features(text, &script),
            ..Self::default()
        };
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
                recursion_limit,
                holds: &|_| Ok(arm),
                preamble: &[],
                suite_tools: &Default::default(),
            });
            usage.is_complete &= lines.is_ok();
            for (line, written) in lines.iter().flatten().zip(script.all(Keyword::Run)) {
                let span = &written.spans[0];
                let blanks = span.len() - text[span.clone()].trim_ascii_start().len();
                usage.add_line(path, line, span.start + blanks..span.end);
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

    fn add_line(&mut self, path: &Path, line: &RunLine, span: Range<usize>) {
        let Ok(commands) = &line.commands else {
            self.is_complete = false;
            return;
        };
        self.is_complete &= !commands
            .commands()
            .any(|command| may_hide_checks(&command.call(), path));
        for check in line.check_calls() {
            let words = (check.filecheck.call)
                .arguments()
                .iter()
                .filter(|word| !is_unexpanded(word.bytes()));
            let Ok(arguments) = CommandLine::parse(words.map(|word| &word.text)) else {
                self.is_complete = false;
                continue;
            };
            let mut prefixes = arguments.options.prefixes();
            prefixes.retain(|prefix| prefix.bytes().all(is_word_byte));
            self.prefixes.extend_from_slice(&prefixes);
            let CommandLine {
                check_file,
                options,
                ..
            } = arguments;
            self.comment_prefixes.extend(options.comment_prefixes);
            let reads_this_file = check_file.as_deref() == Some(path);
            if !reads_this_file {
                self.lent
                    .extend(check_file.map(|file| (file, prefixes.clone())));
            }
            let call = CheckCall {
                span: span.clone(),
                command: check.upstream.iter().flat_map(|c| c.words()).collect(),
                target: check.target(),
                prefixes,
                reads_this_file,
                has_implicit_checks: !options.implicit_check_not.is_empty(),
            };
            self.calls.push(call);
        }
    }

    /// Whether a RUN line has `word` anywhere, as when it gives it to `grep` or `sed`.
    pub fn mentions(&self, word: &str) -> bool {
        whole_words(self.steps.as_bytes(), word, is_word_byte)
            .next()
            .is_some()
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

fn is_unexpanded(word: &[u8]) -> bool {
    word.starts_with(b"%")
}

/// Whether the command could give FileCheck prefixes that we can't see.
fn may_hide_checks(call: &Call, path: &Path) -> bool {
    let mut arguments = call.arguments().iter().map(|word| word.bytes());
    if call.is_filecheck() {
        return arguments.any(|word| {
            is_unexpanded(word) || word.contains_str("prefix") && word.contains(&b'%')
        });
    }
    let name = call.name().as_encoded_bytes().to_ascii_lowercase();
    let is_interpreter =
        name.contains_str("python") || name.ends_with(b"sh") || name.ends_with(b".py");
    name.contains_str("check") && (is_unexpanded(&name) || name.contains_str("filecheck"))
        || arguments.any(|word| {
            word.contains_str("FileCheck") && !word.contains(&b'/')
                || is_interpreter && word == path.as_os_str().as_encoded_bytes()
        })
}

fn features(text: &[u8], script: &Script) -> Vec<(String, Range<usize>)> {
    let located = |list: &script::Directive, name: &str| {
        let mut spans = list.spans.iter();
        let start = spans.find_map(|span| Some(span.start + text[span.clone()].find(name)?))?;
        Some((name.to_owned(), start..start + name.len()))
    };
    let lists = script
        .directives
        .iter()
        .filter(|list| list.keyword.is_condition());
    let names = lists.flat_map(|list| {
        let names = list.expressions().flat_map(feature_names);
        names
            .filter(|name| !name.contains("{{"))
            .filter_map(|name| located(list, name))
    });
    names.collect()
}

/// Where `word` stands in `text` with no byte of a word on either side.
pub fn whole_words(
    text: &[u8],
    word: &str,
    is_word: fn(u8) -> bool,
) -> impl Iterator<Item = usize> {
    text.find_iter(word).filter(move |&at| {
        let neighbours = text[..at]
            .last()
            .into_iter()
            .chain(text.get(at + word.len()));
        !neighbours.copied().any(is_word)
    })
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
