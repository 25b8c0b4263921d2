//! IR, as opt prints it, and the format of update_test_checks.py.

use std::borrow::Cow;

use rlit_filecheck::syntax::Kind;
use rustc_hash::FxHashSet;

use super::scrub::{self, Rules};
use super::{Dialect, Generator, Place, Printed, Spacing, symbol};
use crate::block::{Block, Check};
use crate::names::{Namer, Values};
use crate::output::Compiled;
use crate::settings::{CheckGlobals, NEW_VERSION};
use crate::test::existing::Role;
use crate::test::runs::programs;
use crate::text::{is_word, lines_with_offsets, regex};
use crate::update::{Edit, delete_lines};
use crate::{Error, Run, Settings, Test};

pub(super) struct Ir;

impl Generator for Ir {
    fn name(&self) -> &'static str {
        "ir"
    }

    fn about(&self) -> &'static str {
        "opt's IR"
    }

    fn script(&self) -> &'static str {
        "update_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "opt"
    }

    fn options(&self) -> &'static [&'static str] {
        &[
            "--tool",
            "--function",
            "-p",
            "--function-signature",
            "--scrub-attributes",
            "--check-attributes",
            "--check-globals",
            "--check-inst-comments",
        ]
    }

    fn implied_options(&self, test: &Test) -> Vec<String> {
        let checks = test.existing.lines.iter().filter(|line| !line.is_by_hand());
        let checks: Vec<_> = checks
            .map(|line| (line.role, line.check(&test.source)))
            .collect();
        let any = |holds: &dyn Fn(Role, &Check) -> bool| {
            checks.iter().any(|(role, check)| holds(*role, check))
        };
        let has = |text: &str| any(&|_, check| check.pattern().contains(text));
        let has_label =
            |holds: fn(&str) -> bool| any(&|_, c| c.kind == Kind::Label && holds(c.pattern()));
        let has_any_result = has("define {{[^@]+}}@");
        let version = match () {
            () if has_any_result || has_label(|label| label.starts_with('@')) => 1,
            () if has_label(|label| !label.contains('(')) => 2,
            () if any(&|_, check| check.kind == Kind::Empty) => 7,
            () if has("label [[")
                || any(&|_, c| regex!(r"^[[:word:].]+:$").is_match(c.pattern())) =>
            {
                4
            }
            () if has("[[TBAA") => 5,
            () => NEW_VERSION,
        };
        let globals = match () {
            () if any(&|role, c| role == Role::Global && c.pattern().starts_with(['@', 'a'])) => {
                "all"
            }
            () if any(&|role, _| role == Role::Global) => "smart",
            () => "none",
        };
        let mut options = vec![
            format!("--version={version}"),
            format!("--check-globals={globals}"),
        ];
        options.extend(has_any_result.then(|| "--function-signature".into()));
        options.extend(has("Function Attrs:").then(|| "--check-attributes".into()));
        options
    }

    /// Here `--tool` names a program in the place of opt, not beside it.
    fn calls_tool(&self, run: &Run, settings: &Settings) -> bool {
        run.calls(settings.tool.as_deref().unwrap_or(self.tool()))
    }

    /// The script reads the first branch of a `%if`.
    fn is_simple(&self, run: &Run, settings: &Settings) -> bool {
        let branch = run
            .text
            .contains("%if")
            .then(|| regex!(r"%\{(.*?)%\}").captures(&run.text));
        let branch = branch.flatten().and_then(|found| found.get(1));
        let text = branch.map_or(&*run.text, |branch| branch.as_str());
        matches!(programs(text)[..], [.., program, "FileCheck"]
            if program == settings.tool.as_deref().unwrap_or(self.tool()))
    }

    fn suits(&self, runs: &[&Run]) -> bool {
        runs.iter()
            .any(|run| run.is_switched_on("S") && !run.is_switched_on("disable-output"))
    }

    fn labelled<'p>(&self, pattern: &'p str) -> &'p str {
        let rest = pattern.trim_start_matches("define {{[^@]+}}");
        match rest.split_once('@').map_or(rest, |(_, rest)| rest) {
            // `--replace-value-regex` has put a regex in the name's place.
            rest if rest.starts_with("{{") => {
                let name = regex!(r"^(?:\{\{.*?\}\}|[^(])*").find(rest);
                name.map_or(rest, |name| name.as_str())
            }
            rest if rest.starts_with('"') => rest.split('"').nth(1).unwrap_or(rest),
            rest => rest.split('(').next().unwrap_or(rest),
        }
    }

    fn dialect(&self, _: &Test, _: &Run) -> Result<&'static dyn Dialect, Error> {
        Ok(&Self)
    }

    fn checks_globals(&self) -> bool {
        true
    }

    /// Passes delete functions, but a whole module always names its source.
    fn may_omit_functions(&self, output: &Compiled) -> bool {
        memchr::memmem::find(output.bytes, b"source_filename = ").is_some()
    }

    fn has_checks_at_end(&self, settings: &Settings) -> bool {
        settings.include_generated_funcs
    }

    fn tidy_file(&self, test: &Test, edits: &mut [Edit]) {
        if test.has_checks_at_end() {
            delete_lines(test, 0..edits.len(), &[self.check_leader()], edits);
        } else {
            for (line, edit) in test.source.lines().zip(&mut *edits) {
                *edit = Edit::Reindent(indent(line.trim_ascii_start(), test.settings()));
            }
        }
        delete_lines(test, 0..edits.len(), &[&test.section_mark()], edits);
    }
}

/// The indent that the script gives to a line of the source that has any.
fn indent(code: &str, settings: &Settings) -> &'static str {
    let is_case = || regex!(r"^i[0-9]+ [0-9]+, label %").is_match(code);
    let is_nested = code.starts_with("#dbg_") || (settings.version() >= 7 && is_case());
    if is_nested { "    " } else { "  " }
}

impl Dialect for Ir {
    fn functions(&self, output: &str, _: &Test, rules: &Rules) -> Vec<Printed> {
        let mut functions = Vec::new();
        let (mut lines, mut previous) = (lines_with_offsets(output), "");
        while let Some((start, line)) = lines.next() {
            if let Some(header) = Header::parse(line, previous)
                && let Some((end, _)) = lines.find(|(_, line)| *line == "}")
            {
                functions.push(header.with_body(&output[start + line.len() + 1..end], rules));
            }
            previous = line;
        }
        functions
    }

    fn may_start_function(&self, before: &str, after: &str) -> bool {
        before.contains("define ") && before.ends_with('@') && after.starts_with('(')
    }

    /// Parameters may be named differently, and comments may differ.
    fn agree(&self, a: &Printed, b: &Printed, settings: &Settings) -> bool {
        let values = Values::ir(settings);
        let signatures = [&a.signature, &b.signature].map(|signature| values.find_all(signature));
        let locals = signatures
            .into_iter()
            .flatten()
            .filter(|value| value.kind.is_local());
        let parameters: FxHashSet<&str> = locals.map(|value| value.text).collect();
        let anonymous = |line| values.without_locals(line, |name| parameters.contains(name));
        let [mut ours, mut theirs] = [a, b].map(|f| scrub::uncommented_lines(f.text(true)));
        a.result == b.result
            && a.attributes == b.attributes
            && anonymous(&a.signature) == anonymous(&b.signature)
            && ours.all(|x| {
                theirs
                    .next()
                    .is_some_and(|y| x == y || anonymous(x) == anonymous(y))
            })
            && theirs.next().is_none()
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        let mut block = place.new_block(0);
        if !function.attributes.is_empty() {
            block.push(Kind::Plain, " Function Attrs: ", &function.attributes);
        }
        push_label(&mut block, function, place, namer);
        push_body(&mut block, function, place, namer);
        block
    }

    fn spacing(&self) -> Spacing {
        Spacing::AfterEach
    }
}

/// The parts of a `define` line, and the attributes in the comment above it.
struct Header<'t> {
    attributes: &'t str,
    result: &'t str,
    name: String,
    /// The name, in quotes if it needs them.
    spelled: &'t str,
    signature: &'t str,
}

impl<'t> Header<'t> {
    fn parse(line: &'t str, previous: &'t str) -> Option<Self> {
        let (result, rest) = line
            .trim_ascii_start()
            .strip_prefix("define ")?
            .split_once('@')?;
        let (name, signature) = symbol::parse(rest)?;
        // LLVM's script checks no attributes at all if any has other punctuation.
        let is_plain = |text: &&str| text.bytes().all(|b| is_word(b) || b" ():,".contains(&b));
        let attributes = previous.strip_prefix("; Function Attrs: ").filter(is_plain);
        (signature.starts_with('(') && signature.ends_with('{')).then_some(Self {
            attributes: attributes.unwrap_or_default(),
            result,
            name,
            spelled: &rest[..rest.len() - signature.len()],
            signature,
        })
    }

    fn with_body(&self, body: &str, rules: &Rules) -> Printed {
        let settings = rules.settings;
        let scrubbed =
            |text: &str| scrub::squeeze_text(&scrub::escape(text), settings.scrub_attributes);
        let mut function = Printed {
            name: self.name.clone(),
            label: (self.spelled != self.name).then(|| scrub::escape(self.spelled).into_owned()),
            signature: "(".to_owned(),
            body: scrubbed(&rules.filter(body)),
            ..Printed::default()
        };
        if settings.check_attributes {
            function.attributes = self.attributes.to_owned();
        }
        if settings.function_signature() {
            function.result = self.result.to_owned();
            function.signature = scrubbed(self.signature);
        }
        for (pattern, regex) in &rules.replaced_values {
            if regex
                .find(&function.name)
                .is_ok_and(|m| m.is_some_and(|m| m.start() == 0))
            {
                function.name = with_regex_for_matches(&function.name, pattern, regex);
                function.label = None;
            }
            function.body = with_regex_for_matches(&function.body, pattern, regex);
        }
        scrub::shorten_stress_test(function)
    }
}

/// Puts `pattern` in the place of each of its matches, with each group spelled out as it matched.
fn with_regex_for_matches(text: &str, pattern: &str, regex: &fancy_regex::Regex) -> String {
    let replacement = |found: &fancy_regex::Captures<str>| {
        let mut groups = found.iter().skip(1);
        let spelled = regex!(r"\(.*?\)").replace_all(pattern, |group: &regex::Captures| {
            let text = groups
                .next()
                .flatten()
                .map(|text| regex::escape(text.as_str()));
            text.unwrap_or_else(|| group[0].to_owned())
        });
        ["{{", &spelled, "}}"].concat()
    };
    let replaced = regex.try_replacen(text, 0, replacement);
    replaced.map_or_else(|_| text.to_owned(), Cow::into_owned)
}

fn push_label(block: &mut Block, function: &Printed, place: Place, namer: &mut Namer) {
    let settings = place.test.settings();
    let mut signature = namer.prepared(&function.signature, ";");
    if settings.check_globals() == CheckGlobals::None && signature.contains('!') {
        signature = hide_attachments(&signature).into();
    }
    let signature = namer
        .generalise(Values::ir(settings), vec![signature], &[])
        .concat();
    let start = match (settings.version(), place.settings().function_signature()) {
        (2.., _) => format!("define {}@{}", function.result, function.label()),
        (_, true) => format!("define {{{{[^@]+}}}}@{}", function.label()),
        (_, false) => format!("@{}", function.label()),
    };
    // A label cannot define variables. From version 3 on it keeps the parenthesis, so that it
    // cannot match a longer name.
    let split = match signature.contains("[[") {
        true => usize::from(settings.version() >= 3),
        false => signature.len(),
    };
    block.push(Kind::Label, " ", &(start + &signature[..split]));
    if split < signature.len() {
        block.push(Kind::Same, " ", &signature[split..]);
    }
}

/// Leaves a function's metadata attachments open, other than `!dbg`.
fn hide_attachments(signature: &str) -> String {
    let attachment = regex!(r"!([a-zA-Z_][[:word:]]*)(?: +![0-9]+)? *");
    let mut previous_end = None;
    let hide = |found: &regex::Captures| match (&found[1], found.get_match()) {
        ("dbg", whole) => whole.as_str().to_owned(),
        (_, whole) if previous_end.replace(whole.end()) == Some(whole.start()) => String::new(),
        _ => "{{.*}}".to_owned(),
    };
    attachment.replace_all(signature, hide).into_owned()
}

fn push_body(block: &mut Block, function: &Printed, place: Place, namer: &mut Namer) {
    let settings = place.test.settings();
    let comment = if place.settings().check_inst_comments {
        "; preds = "
    } else {
        ";"
    };
    let printed = || function.text(place.is_loose).lines();
    let lines = printed()
        .map(|line| namer.prepared(line, comment))
        .collect();
    let old = namer
        .old
        .filter(|old| lends_names(old, function) && !settings.reset_variable_names);
    let old: Vec<&str> = old
        .iter()
        .flat_map(|old| old.body())
        .map(Check::pattern)
        .collect();
    let mut follows_gap = false;
    for (line, original) in namer
        .generalise(Values::ir(settings), lines, &old)
        .iter()
        .zip(printed())
    {
        let is_blank = line.trim_ascii().is_empty();
        if is_blank && (settings.version() < 7 || !original.is_empty()) {
            follows_gap = true;
        } else if !is_blank && std::mem::take(&mut follows_gap) {
            block.push(Kind::Plain, Check::PLAIN_PADDING, line);
        } else {
            place.push_line(block, line);
        }
    }
}

/// LLVM's script carries names over only from a block whose label has the form `@name(`.
fn lends_names(old: &Block, function: &Printed) -> bool {
    let from_name = old.label().and_then(|label| label.split_once('@'));
    let after_name = from_name.and_then(|(_, rest)| rest.strip_prefix(function.label()));
    after_name.is_some_and(|rest| rest.starts_with('('))
}
