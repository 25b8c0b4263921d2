//! Updates a test with all its parts, and refuses any result in which a function has lost its checks.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::{Scope, Update};
use crate::format::scrub::Rules;
use crate::inventory::{Context, Inventory, Loss, LossKind};
use crate::output::Compiled;
use crate::test::existing::Role;
use crate::test::parts::RunLineMap;
use crate::{Comparison, Error, Output, RunComparison, Test};

impl Test<'_> {
    /// Regenerates the checks from `outputs`. Only `scope.tools` starts programs.
    ///
    /// A generated RUN line with no output goes on expecting exactly what it expects now.
    pub fn regenerate(&self, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        // With some RUN lines left out, the layout depends on the steps that led to it. So that a
        // second update changes nothing, right checks stay where they are.
        let is_partial = self
            .runs
            .iter()
            .any(|run| Output::of(run, outputs).is_none());
        let may_stay = is_partial && self.source.line(0) == self.format.note(self);
        let mut update = None::<Update>;
        // The main part is last, so that the layout is the one that the NOTE line's script leaves.
        // Nothing records the options of the others, so they change only if they must.
        for part in self.others.iter().chain([self]) {
            if (may_stay || !part.is_main) && !self.is_stale(part, outputs, scope)? {
                continue;
            }
            update = Some(match update {
                None => part.format.rewrite(part, outputs, scope)?,
                Some(Update { text, notes }) => {
                    let outputs = RunLineMap::new(self.source.bytes(), &text)?.outputs(outputs);
                    let mut next = part
                        .format
                        .rewrite(&part.moved_to(&text)?, &outputs, scope)?;
                    next.notes.splice(..0, notes);
                    next
                }
            });
        }
        let update = update.unwrap_or_else(|| Update {
            text: self.source.bytes().to_vec(),
            notes: Vec::new(),
        });
        if update.text != self.source.bytes() {
            self.require_no_loss(outputs, &update.text)?;
        }
        Ok(update)
    }

    /// Whether some checks of `part` are wrong or missing, other than in gaps that it had before.
    fn is_stale(&self, part: &Test, outputs: &[Output], scope: Scope) -> Result<bool, Error> {
        let is_new = |name: &str| {
            self.parts()
                .all(|part| part.existing.blocks_of(name).is_empty())
        };
        let is_stale = |RunComparison { run, functions }: &RunComparison| {
            let is_new_run = functions.iter().all(|function| function.expected.is_none());
            let is_required = |function: &&Comparison| {
                let fills =
                    scope.fill || (is_new_run && part.lines_of(run, Role::Stub).next().is_none());
                function.expected.is_some() || fills || is_new(&function.name)
            };
            let mut required = functions.iter().filter(is_required);
            required.any(|function| !function.is_same() && scope.includes(&function.name))
        };
        Ok(part.format.compare(part, outputs)?.iter().any(is_stale))
    }

    /// Fails unless each RUN line checks in `text` every function that it checks now and still prints.
    fn require_no_loss(&self, outputs: &[Output], text: &[u8]) -> Result<(), Error> {
        let read = |text| Inventory::new(&self.path, text, &Context::default());
        let moved = RunLineMap::new(self.source.bytes(), text)?.outputs(outputs);
        let losses = read(self.source.bytes())
            .compare(&read(text), &moved)
            .losses;
        let required = LazyCell::new(|| self.printed_everywhere(outputs));
        let is_real = |loss: &Loss| match (loss.kind, &loss.function) {
            (LossKind::Function, Some(name)) => required.contains(name.as_str()),
            (kind, _) => kind == LossKind::Test,
        };
        match losses.into_iter().find(is_real) {
            Some(loss) => Err(Error::new(format!(
                "regenerating would lose checks: {}",
                loss.message
            ))),
            None => Ok(()),
        }
    }

    /// The functions of which each of `outputs` has some trace. The others may lose their checks, and
    /// so may a hand-written label that stands for no function.
    fn printed_everywhere(&self, outputs: &[Output]) -> FxHashSet<&str> {
        let functions = self
            .functions()
            .into_iter()
            .filter(|_| self.format.has_functions() || self.format.names_units_by_output());
        let mut names: FxHashSet<&str> = functions.map(|function| function.name).collect();
        let read = |run| {
            let part = self.part_of(run);
            Compiled::read(
                part,
                run,
                &Rules::new(part).ok()?,
                Output::of(run, outputs)?,
            )
            .ok()
        };
        for output in self.runs().iter().filter_map(read) {
            names.retain(|name| output.function(name).is_some() || output.seems_to_define(name));
        }
        names
    }
}
