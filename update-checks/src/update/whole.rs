//! Updates a test with all its parts, and refuses any result in which a function has lost its checks.

use super::{Scope, Update};
use crate::format::scrub::Rules;
use crate::inventory::{Context, Inventory, Loss, LossKind};
use crate::output::Compiled;
use crate::test::parts::RunLineMap;
use crate::{Comparison, Error, Output, Test};

impl Test<'_> {
    /// Regenerates the checks from `outputs`.
    ///
    /// A generated RUN line with no output goes on expecting exactly what it expects now.
    pub fn regenerate(&self, outputs: &[Output], scope: Scope) -> Result<Update, Error> {
        let mut update = None::<Update>;
        // The main part is last, so that the layout is the one that the NOTE line's script leaves.
        for part in self.others.iter().chain([self]) {
            if !part.is_main && !self.is_stale(part, outputs, scope)? {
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
        let update = update.expect("the main part is always rewritten");
        if update.text != self.source.bytes() {
            self.require_no_loss(outputs, &update.text)?;
        }
        Ok(update)
    }

    /// Whether the checks of another `part` must change. Nothing records the options that they were
    /// written with, so they stay as long as they are right.
    fn is_stale(&self, part: &Test, outputs: &[Output], scope: Scope) -> Result<bool, Error> {
        let is_new = |name: &str| {
            self.parts()
                .all(|part| part.existing.blocks_of(name).is_empty())
        };
        let is_stale = |function: &Comparison| {
            let is_required = function.expected.is_some() || scope.fill || is_new(&function.name);
            is_required && !function.is_same() && scope.includes(&function.name)
        };
        let runs = part.format.compare(part, outputs)?;
        Ok(runs.iter().flat_map(|run| &run.functions).any(is_stale))
    }

    /// Fails unless each RUN line checks in `text` every function that it checks now and still prints.
    fn require_no_loss(&self, outputs: &[Output], text: &[u8]) -> Result<(), Error> {
        let read = |text| Inventory::new(&self.path, text, &Context::default());
        let moved = RunLineMap::new(self.source.bytes(), text)?.outputs(outputs);
        let losses = read(self.source.bytes())
            .compare(&read(text), &moved)
            .losses;
        let is_real = |loss: &Loss| match (loss.kind, &loss.function) {
            (LossKind::Function, Some(name)) => !self.may_lose_checks(name, outputs),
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

    /// Whether some RUN line has no trace of the function `name` in its output, or `name` is just a
    /// hand-written label, which need not stand for a function.
    fn may_lose_checks(&self, name: &str, outputs: &[Output]) -> bool {
        let is_absent = |run| {
            let part = self.part_of(run);
            let rules = Rules::new(part).ok()?;
            let compiled = Compiled::read(part, run, &rules, Output::of(run, outputs)?).ok()?;
            Some(compiled.function(name).is_none() && !compiled.seems_to_define(name))
        };
        let is_function = self
            .functions()
            .iter()
            .any(|function| function.name == name);
        !is_function || self.runs().iter().any(|run| is_absent(run) == Some(true))
    }
}
