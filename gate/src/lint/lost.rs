//! Checks that an earlier revision had and this one hasn't.
//!
//! Checks come and go with every update, so their number says nothing. What must not shrink is
//! which functions are checked under which RUN lines. A function is known by its LABEL, which
//! serves hand-written tests and every kind of generated one alike.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use rlit_filecheck::syntax::{Directive, Kind, Piece, pieces};

use super::finding::{Flaw, Rule, line_start};
use super::source::{CheckCall, Source, whole_words};
use crate::calls::{self, Identity};
use crate::text::some_of;
use rlit_update_checks::is_generated;

pub fn lost_checks(old: &Source, new: &Source) -> Vec<Flaw> {
    let identities = |source: &Source| -> Vec<Identity> {
        let calls = source.usage.calls.iter();
        calls
            .map(|call| Identity::new(&call.command, &call.target, &call.prefixes))
            .collect()
    };
    let successors = calls::successors(&identities(old), &identities(new));
    let mut flaws = Vec::new();
    if is_generated(old.text) && !is_generated(new.text) {
        flaws.push(Flaw {
            rule: Rule::LostChecks,
            span: 0..new.text.len(),
            message: "the NOTE line no longer comes first, so the checks are not compared exactly"
                .into(),
            fix: "restore it, or put `rlit-allow-file: lost-checks` in a comment".into(),
            subjects: Vec::new(),
        });
    }
    let mut lost: BTreeMap<&[u8], Vec<String>> = BTreeMap::new();
    for (call, successor) in old.usage.calls.iter().zip(successors) {
        let name = calls::name(&call.target, &call.prefixes);
        let Some(successor) = successor else {
            flaws.push(lost_run_line(new, &name));
            continue;
        };
        let kept = checked_functions(new, &new.usage.calls[successor]);
        for function in checked_functions(old, call).difference(&kept) {
            lost.entry(function).or_default().push(name.clone());
        }
    }
    flaws.extend(
        lost.iter()
            .filter_map(|(function, runs)| lost_function(new, function.to_str().ok()?, runs)),
    );
    flaws
}

/// The functions that have a LABEL with at least one check after it.
fn checked_functions<'a>(source: &Source<'a>, call: &CheckCall) -> BTreeSet<&'a [u8]> {
    let is_active = |check: &&Directive| call.prefixes.iter().any(|prefix| prefix == check.prefix);
    let checks: Vec<&Directive> = source.checks().filter(is_active).collect();
    let labels = checks
        .array_windows()
        .filter(|[a, b]| a.kind == Kind::Label && b.kind != Kind::Label);
    labels
        .filter_map(|[label, _]| function_name(source.text, label))
        .collect()
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$".contains(&byte)
}

/// The name after `@` if the label has one, as in IR, and otherwise its last name.
fn function_name<'a>(text: &'a [u8], label: &Directive) -> Option<&'a [u8]> {
    let names = |text: &'a [u8]| {
        text.split(|&byte| !is_name_byte(byte))
            .filter(|name| !name.is_empty())
    };
    let mut last = None;
    for piece in pieces(text, label.pattern.clone()) {
        let Ok(Piece::Text(span)) = piece else {
            continue;
        };
        match text[span.clone()].split_once_str("@") {
            Some((_, global)) => return names(global).next(),
            None => last = names(&text[span]).next_back().or(last),
        }
    }
    last
}

/// `None` if the function has gone along with its checks.
fn lost_function(source: &Source, function: &str, runs: &[String]) -> Option<Flaw> {
    let text = source.text;
    let is_code = |&at: &usize| {
        let before = text[line_start(text, at)..at].trim_ascii_start();
        let next = source
            .directives
            .partition_point(|directive| directive.line_end <= at);
        let in_check = source
            .directives
            .get(next)
            .is_some_and(|directive| directive.head.start <= at);
        !in_check
            && !["declare", ";", "#", "//"]
                .iter()
                .any(|start| before.starts_with_str(start))
    };
    let start = whole_words(text, function, is_name_byte).find(is_code)?;
    Some(Flaw {
        rule: Rule::LostChecks,
        span: start..start + function.len(),
        message: format!("`{function}` has lost its checks on {}", some_of(runs, 4)),
        fix: "restore them, or put `rlit-allow: lost-checks` in a comment above this line".into(),
        subjects: Vec::new(),
    })
}

fn lost_run_line(source: &Source, name: &str) -> Flaw {
    let first = source.usage.calls.first();
    Flaw {
        rule: Rule::LostChecks,
        span: first.map_or(0..0, |call| call.span.clone()),
        message: format!("the RUN line that checked {name} is gone"),
        fix: "restore it, or put `rlit-allow: lost-checks` in a comment above this line".into(),
        subjects: Vec::new(),
    }
}
