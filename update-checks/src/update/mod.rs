//! Turns a test and the output of its RUN lines into the new text of the test.
//!
//! Take a test with two RUN lines, of which the second now prints `mad` in `f` where both used to
//! print `mul`:
//!
//! ```text
//! ; RUN: llc -mcpu=gfx900  < %s | FileCheck -check-prefix=GCN %s
//! ; RUN: llc -mcpu=gfx1010 < %s | FileCheck -check-prefix=GCN %s
//! define i32 @f(i32 %a) {
//! ; GCN-LABEL: f:
//! ; GCN-NEXT:    mul
//! ```
//!
//! 1. `inputs` splits each output by function.
//! 2. `expectations` notes what each RUN line is to expect of `f`: `mul` and `mad`.
//! 3. `sharing` looks for prefixes whose RUN lines all expect the same. GCN is no longer one, and
//!    both lines had checks of `f`, so `new_prefixes` adds GFX900 to one and GFX1010 to the other.
//! 4. `plan` writes a block under each of the two. For IR, `sections` adds the checks of globals.
//! 5. `edits` marks the two GCN lines as replaced, and every other line as kept.
//! 6. `splice` writes the new text: the kept lines, the new prefixes and the blocks.
//! 7. `verify` runs FileCheck on it with each output. If that fails, the steps are repeated with a
//!    more careful [`Strategy`]. If `coverage` finds that a hand-written check would be lost,
//!    steps 5 to 7 are repeated with that check kept.

mod at_end;
mod coverage;
mod draft;
mod edits;
mod expectations;
mod inputs;
mod new_prefixes;
mod notes;
mod plan;
mod sections;
mod sharing;
mod splice;
mod verify;
mod whole;

pub(crate) use self::at_end::merged_order;
use self::coverage::Uncovered;
pub(crate) use self::draft::{Draft, Line, kept_lines};
pub(crate) use self::edits::{Edit, delete_lines};
use self::edits::{Edits, Replaced};
use self::inputs::Inputs;
pub(crate) use self::new_prefixes::Need;
pub(crate) use self::notes::gap_note;
use self::plan::{Checked, Plan, Strategy};
pub(crate) use self::sharing::{Prefix, agreeing};
use self::splice::Splice;
use self::verify::Refusal;
pub(crate) use self::verify::{rerun, verify};
use crate::text::{counted, listed};
use crate::{Error, Output, Run, Test, Tools};

/// How much of a test to update. The default is all of it.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    /// If not empty, the checks of other functions stay as they are.
    pub functions: &'a [String],
    /// Add prefixes for gaps that the test already had, not only for new ones.
    pub fill: bool,
    /// What runs the RUN lines again. Tests of llvm-mc need it, and so do some of clang and MLIR.
    pub tools: Option<&'a dyn Tools>,
}

impl<'a> Scope<'a> {
    /// The means to run `run` again.
    pub(crate) fn tools(&self, run: &Run) -> Result<&'a dyn Tools, Error> {
        let missing = || {
            Error::at(
                run.line,
                format!("this update has to run {} again", run.tool),
            )
        };
        self.tools.ok_or_else(missing)
    }

    pub(crate) fn includes(&self, function: &str) -> bool {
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

/// Gives each function a block of checks under each RUN line.
pub(crate) fn by_function(test: &Test, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
    let inputs = Inputs::new(test, outputs, scope)?;
    if test.is_new {
        // With `--function`, checks that stay may need those around them.
        let narrower = |error| match test.settings().function {
            Some(_) => first_that_passes(&inputs, Replaced::InFunctions).map_err(|_| error),
            None => Err(error),
        };
        return first_that_passes(&inputs, Replaced::All).or_else(narrower);
    }
    first_that_passes(&inputs, Replaced::None).or_else(|error| {
        // A hand-written check that fails already has found something, and must not give way.
        let passes_now = verify::passes(test, &inputs.outputs(), test.source.bytes(), &[]);
        (passes_now.and_then(|()| first_that_passes(&inputs, Replaced::Positive)))
            .map_err(|_| error)
    })
}

/// Tries each [`Strategy`] in turn. The one closest to LLVM's scripts comes first, and nearly
/// always passes.
fn first_that_passes(inputs: &Inputs, replaced: Replaced) -> Result<Update, Error> {
    attempt(inputs, replaced, Strategy::LikeScripts).or_else(|error| {
        let mut strategies = [Strategy::ShareLess, Strategy::UniqueNames].into_iter();
        strategies
            .find_map(|strategy| attempt(inputs, replaced, strategy).ok())
            .ok_or(error)
    })
}

fn attempt(inputs: &Inputs, replaced: Replaced, strategy: Strategy) -> Result<Update, Error> {
    let plan = Plan::new(inputs, strategy)?;
    let has_blocks = plan
        .functions
        .iter()
        .any(|function| !function.blocks.is_empty());
    if inputs.test.is_new
        && !has_blocks
        && plan.globals_before.is_empty()
        && plan.globals_after.is_empty()
    {
        return Err(Error::new(
            "found no function to check in the compiler's output",
        ));
    }
    write(inputs, &plan, replaced, &[]).or_else(|Refusal { error, uncovered }| {
        if uncovered.is_empty() {
            return Err(error);
        }
        write(inputs, &plan, replaced, &uncovered).map_err(|second| Error {
            message: format!(
                "{}\nWith them kept, {}",
                error.message, second.error.message
            ),
            ..error
        })
    })
}

/// Writes `plan` into the test, in which the hand-written checks `kept` stay, and verifies it.
fn write(
    inputs: &Inputs,
    plan: &Plan,
    replaced: Replaced,
    kept: &[Uncovered],
) -> Result<Update, Refusal> {
    let (test, outputs) = (inputs.test, inputs.outputs());
    let mut notes = notes::about(inputs, plan)?;
    let splice = |functions: &[Checked], is_whole| {
        let edits = &mut Edits::new(inputs, &plan.sharing, is_whole, replaced);
        edits.keep(kept, functions);
        let splice = Splice {
            inputs,
            plan,
            functions,
            edits,
        };
        let gone = edits
            .replaced_by_hand()
            .map(|index| (index + 1).to_string());
        splice.write().map(|text| (text, gone.collect::<Vec<_>>()))
    };
    let (mut text, mut gone) = splice(&plan.functions, true)?;
    if inputs.scope.functions.is_empty() {
        verify(test, &outputs, &text, &plan.new_prefixes, inputs.scope)?;
    } else {
        // Functions out of scope may be stale, so the text that has to pass is the whole update.
        verify::passes(test, &outputs, &text, &plan.new_prefixes)?;
        (text, gone) = splice(&plan.within_scope(inputs), false)?;
        verify::covers(
            test,
            [&outputs; 2].map(|all| &all[..]),
            &text,
            &plan.new_prefixes,
        )?;
        if verify::passes(test, &outputs, &text, &plan.new_prefixes).is_err() {
            notes.push("the test still fails: other functions' checks are stale".to_owned());
        }
    }
    if !test.is_new && !gone.is_empty() {
        notes.push(format!(
            "generated checks replace the hand-written ones at line {}",
            listed(&gone)
        ));
    } else if test.is_new && !kept.is_empty() {
        notes.push(format!(
            "kept {} that look at output which generated checks leave out",
            counted(kept.len(), "hand-written check")
        ));
    }
    Ok(Update { text, notes })
}
