//! Whether a test runs here, and whether it is expected to fail.

use std::collections::BTreeSet;

use super::unresolved;
use crate::result::{ResultCode, TestResult};
use crate::script::{self, Keyword, Script};
use crate::test::Test;

impl Test {
    /// Whether the test would run here, if it were selected.
    pub fn is_supported(&self) -> bool {
        let text = self.is_native().then(|| std::fs::read(self.source_path()));
        let script = text.and_then(|text| Script::parse(&text.ok()?).ok());
        self.config.unsupported.is_none()
            && script.is_none_or(|script| check(self, &script).is_ok())
    }
}

/// Decides whether `test` applies here. Returns whether it is expected to fail or, as the error,
/// its result if it is not to run.
pub fn check(test: &Test, script: &Script) -> Result<bool, Box<TestResult>> {
    let (config, marks) = (&test.config, test.marks);
    let listed = |keyword, holds| expressions(script, keyword, &config.features, holds);
    let unsupported = |reason: String| Box::new(TestResult::new(ResultCode::Unsupported, reason));

    let expects_failure =
        !marks.xfail_not && (marks.xfail || !listed(Keyword::XFail, true)?.is_empty());
    if expects_failure && marks.exclude_xfail {
        return Err(TestResult::new(ResultCode::Excluded, "excluding XFAIL tests").into());
    }
    let missing = listed(Keyword::Requires, false)?;
    if !missing.is_empty() {
        let list = missing.join(", ");
        let mut result = unsupported(format!(
            "Test requires the following unavailable features: {list}"
        ));
        result.missing_features = missing.into_iter().map(str::to_owned).collect();
        return Err(result);
    }
    let mut present = listed(Keyword::Unsupported, true)?;
    if marks.unsupported {
        present.insert(0, "true");
    }
    if !present.is_empty() && !marks.unsupported_not {
        let list = present.join(", ");
        return Err(unsupported(format!(
            "Test does not support the following features and/or targets: {list}"
        )));
    }
    if !config.limit_to_features.is_empty() {
        let others = &*config.features - &config.limit_to_features;
        if expressions(script, Keyword::Requires, &others, false)?.is_empty() {
            let list = Vec::from_iter(config.limit_to_features.iter().cloned()).join(", ");
            return Err(unsupported(format!(
                "Test does not require any of the features specified in limit_to_features: {list}"
            )));
        }
    }
    Ok(expects_failure)
}

/// The expressions after `keyword` whose value is `wanted`.
fn expressions<'s>(
    script: &'s Script,
    keyword: Keyword,
    features: &BTreeSet<String>,
    wanted: bool,
) -> Result<Vec<&'s str>, Box<TestResult>> {
    let mut found = Vec::new();
    for directive in script.all(keyword) {
        for expression in directive.expressions() {
            let value = match (keyword, expression) {
                (Keyword::XFail, "*") => Ok(true),
                _ => script::evaluate(expression, features),
            };
            let located = |cause: String| {
                script::Error::in_directive(keyword, directive.line, &cause).message
            };
            if value.map_err(located).map_err(unresolved)? == wanted {
                found.push(expression);
            }
        }
    }
    Ok(found)
}
