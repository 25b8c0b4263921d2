//! Turns a test and the output of its RUN lines into the new text of the test.
//!
//! The steps are: split the outputs by function (`inputs`); decide which RUN lines share which
//! blocks, adding prefixes until no check is lost (`wishes`, `sharing`, `new_prefixes`); write the
//! blocks (`plan`, `sections`); put them in the file (`fates`, `splice`); and verify the result with
//! FileCheck.

mod at_end;
mod fates;
mod inputs;
mod new_prefixes;
mod notes;
mod plan;
mod sections;
mod sharing;
mod splice;
mod wishes;

use rlit_filecheck::Failure;

use self::fates::{Fates, Reach};
use self::inputs::Inputs;
use self::new_prefixes::NewPrefix;
use self::plan::{Care, Checked, Plan};
use self::splice::Splice;
use crate::test::existing::labelled_name;
use crate::text::listed;
use crate::{Error, Output, Test};

/// How much of a test to update. The default is all of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope<'a> {
    /// If not empty, the checks of other functions stay as they are.
    pub functions: &'a [String],
    /// Add prefixes for gaps that the test already had, not only for new ones.
    pub fill: bool,
}

impl Scope<'_> {
    fn includes(&self, function: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|name| name == function)
    }
}

/// A test's new text, which FileCheck has passed.
#[derive(Clone, Debug)]
pub struct Update {
    pub text: Vec<u8>,
    /// Sentences for the user: prefixes that were added, gaps that remain, and the like.
    pub notes: Vec<String>,
}

impl Test<'_> {
    /// Regenerates the checks from `outputs`, and starts no program.
    ///
    /// A generated RUN line with no output goes on expecting exactly what it expects now.
    pub fn regenerate(&self, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        let inputs = Inputs::new(self, outputs, scope)?;
        let first_reach = if self.is_new {
            Reach::Scripts
        } else {
            Reach::None
        };
        let refusal = match first_that_passes(&inputs, first_reach) {
            Ok(update) => return Ok(update),
            Err(refusal) => refusal,
        };
        let wider_reach = if self.is_new {
            self.settings().function.is_none().then_some(Reach::All)
        } else {
            // A hand-written check that fails already has found something, and must not give way.
            let passes_now = verify(&inputs, self.source.bytes(), &[]).is_ok();
            passes_now.then_some(Reach::Superseded(&refusal.functions))
        };
        let update = wider_reach.and_then(|reach| first_that_passes(&inputs, reach).ok());
        update.ok_or(refusal.error)
    }
}

/// Why an attempt was given up.
struct Refusal {
    error: Error,
    /// The functions in which FileCheck failed.
    functions: Vec<String>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let functions = Vec::new();
        Self { error, functions }
    }
}

/// What is closest to LLVM's scripts comes first, and nearly always passes.
fn first_that_passes(inputs: &Inputs, reach: Reach) -> Result<Update, Refusal> {
    attempt(inputs, reach, Care::None).or_else(|refusal| {
        let mut cares = [Care::Sharing, Care::Naming].into_iter();
        cares
            .find_map(|care| attempt(inputs, reach, care).ok())
            .ok_or(refusal)
    })
}

fn attempt(inputs: &Inputs, reach: Reach, care: Care) -> Result<Update, Refusal> {
    let plan = Plan::new(inputs, care)?;
    let mut notes = notes::about(inputs, &plan)?;
    let write = |functions: &[Checked], is_whole| {
        let fates = &Fates::new(inputs, &plan.sharing, is_whole, reach);
        let splice = Splice {
            inputs,
            plan: &plan,
            functions,
            fates,
        };
        let lost = fates.lost_by_hand().map(|index| (index + 1).to_string());
        splice.write().map(|text| (text, lost.collect::<Vec<_>>()))
    };
    let (mut text, mut lost) = write(&plan.functions, true)?;
    // Functions out of scope may be stale, so the text that has to pass is the whole update.
    verify(inputs, &text, &plan.new_prefixes)?;
    if !inputs.scope.functions.is_empty() {
        (text, lost) = write(&plan.within_scope(inputs), false)?;
        if verify(inputs, &text, &plan.new_prefixes).is_err() {
            notes.push("the test still fails: other functions' checks are stale".to_owned());
        }
    }
    if !lost.is_empty() && !inputs.test.is_new {
        notes.push(format!(
            "generated checks replace the hand-written ones at line {}",
            listed(&lost)
        ));
    }
    Ok(Update { text, notes })
}

/// Runs FileCheck for each RUN line that has output.
fn verify(inputs: &Inputs, text: &[u8], new_prefixes: &[NewPrefix]) -> Result<(), Refusal> {
    let mut refusal = None::<Refusal>;
    for &index in &inputs.order {
        let (run, Some(compiled)) = (&inputs.test.runs[index], &inputs.compiled[index]) else {
            continue;
        };
        let added = new_prefixes
            .iter()
            .filter(|prefix| prefix.runs.contains(&index));
        let mut options = run.filecheck.clone();
        options.check_prefixes = run
            .prefixes
            .iter()
            .chain(added.map(|p| &p.name))
            .cloned()
            .collect();
        if let Err(error) = rlit_filecheck::check(text, compiled.bytes, &options) {
            let cause = error.failures.first().map(describe).unwrap_or_default();
            let message = format!("the regenerated test would fail: {cause}");
            let refusal = refusal.get_or_insert(Error::at(run.line, message).into());
            let labels = error
                .failures
                .iter()
                .filter_map(|failure| failure.label.as_deref());
            refusal
                .functions
                .extend(labels.map(|label| labelled_name(label).to_owned()));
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
