//! Functions of a generated test that some RUN line doesn't check.

use std::cell::LazyCell;
use std::path::Path;

use bstr::ByteSlice;
use rlit_update_checks::{Reading, Run, Test};

use super::finding::{Flaw, Rule, line_spans, name_in};
use crate::calls;
use crate::text::some_of;
use rlit_update_checks::is_generated;

/// A pass may delete a function with one of these linkages once nothing calls it.
const DISCARDABLE: [&str; 5] = [
    "internal",
    "private",
    "linkonce",
    "linkonce_odr",
    "available_externally",
];

pub fn unchecked_functions(path: &Path, text: &[u8]) -> Vec<Flaw> {
    let test = is_generated(text).then(|| Test::read(path, text, Reading::default()).ok());
    let Some(test) = test.flatten().filter(|test| test.format().has_functions()) else {
        return Vec::new();
    };
    let functions = test.functions();
    // A RUN line of another tool, or one that checks few functions, is there for some of them only.
    let checks_functions = |run: &&Run| {
        let checked = functions
            .iter()
            .filter(|function| test.is_checked(function.name, run));
        test.format_of(run) == test.format() && 3 * checked.count() >= functions.len().max(1)
    };
    let runs: Vec<&Run> = test.runs().iter().filter(checks_functions).collect();
    let lines = LazyCell::new(|| Vec::from_iter(line_spans(text)));
    let flaws = functions.iter().filter_map(|function| {
        let gaps: Vec<&&Run> = runs
            .iter()
            .filter(|run| !test.is_checked(function.name, run))
            .collect();
        if gaps.is_empty() || !test.format().prints_every_function() && gaps.len() == runs.len() {
            return None;
        }
        let span = lines.get(function.line - 1)?.clone();
        if text[span.clone()]
            .fields()
            .any(|word| DISCARDABLE.iter().any(|linkage| linkage.as_bytes() == word))
        {
            return None;
        }
        let mut names: Vec<String> = gaps
            .iter()
            .map(|run| calls::name(&run.target, &run.prefixes))
            .collect();
        names.dedup();
        Some(Flaw {
            rule: Rule::UncheckedFunction,
            span: name_in(text, span.clone(), function.name).unwrap_or(span),
            message: format!(
                "`{}` has no checks on {}",
                function.name,
                some_of(&names, 4)
            ),
            fix: "generate them with `update-checks --fill`".into(),
            subjects: gaps
                .iter()
                .map(|run| format!("{} {}", function.name, calls::heading(&run.target)))
                .collect(),
        })
    });
    flaws.collect()
}
