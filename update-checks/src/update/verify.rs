//! Runs FileCheck on a test's new text before anything is written.

use rlit_filecheck::Failure;

use super::new_prefixes::NewPrefix;
use crate::{Error, Output, Test};

/// Why an attempt was given up.
pub(crate) struct Refusal {
    pub error: Error,
    /// The functions in which FileCheck failed.
    pub functions: Vec<String>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let functions = Vec::new();
        Self { error, functions }
    }
}

/// Checks `text`, in which the RUN lines of `test` have gained `new_prefixes`, against `outputs`.
pub(crate) fn verify(
    test: &Test,
    outputs: &[Output],
    text: &[u8],
    new_prefixes: &[NewPrefix],
) -> Result<(), Refusal> {
    let mut refusal = None::<Refusal>;
    for (index, run) in test.runs.iter().enumerate() {
        let Some(output) = Output::of(run, outputs) else {
            continue;
        };
        let added = new_prefixes.iter().filter(|p| p.runs.contains(&index));
        let prefixes = run.prefixes.iter().chain(added.map(|p| &p.name));
        let mut options = run.filecheck.clone();
        options.check_prefixes = prefixes.cloned().collect();
        if let Err(error) = rlit_filecheck::check(text, output, &options) {
            let cause = error.failures.first().map(describe).unwrap_or_default();
            let message = format!("the regenerated test would fail: {cause}");
            let refusal = refusal.get_or_insert(Error::at(run.line, message).into());
            let labels = error.failures.iter().filter_map(|f| f.label.as_deref());
            let functions = labels.map(|label| test.format.labelled(label).to_owned());
            refusal.functions.extend(functions);
        }
    }
    refusal.map_or(Ok(()), Err)
}

fn describe(failure: &Failure) -> String {
    let label = failure
        .label
        .as_ref()
        .map(|label| format!(" (after {label})"));
    let text = format!(
        "{}{}\n  {}",
        failure.message,
        label.unwrap_or_default(),
        failure.directive
    );
    text.trim_end().to_owned()
}
