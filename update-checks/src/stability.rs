//! Keeps output that changes from run to run out of tests.

use rlit_lit::exec::{LineResult, Rerun};

use crate::{Error, Output, Scope, Test};

impl Test<'_> {
    /// Runs each line whose checks would change once more, and fails unless that leads to the same
    /// checks. `new` is what [`Test::regenerate`] made of `outputs`, which are from `results`.
    pub fn require_stable(
        &self,
        new: &[u8],
        outputs: &[Output],
        scope: Scope,
        results: &[LineResult],
        rerun: Rerun,
    ) -> Result<(), Error> {
        let changing = self.changing_lines(outputs);
        let second = rerun.lines(results, &changing);
        let (mut repeated, mut first_differing) = (outputs.to_vec(), None);
        for output in repeated.iter_mut().filter(|o| changing.contains(&o.line)) {
            let mut captured = second.iter().filter_map(Output::captured);
            let again = captured.find(|again| again.line == output.line);
            let again = again.ok_or_else(|| unstable(output.line, "failed"))?;
            if again.bytes != output.bytes {
                first_differing.get_or_insert(output.line);
                *output = again;
            }
        }
        // A difference is harmless in a part of the output that gets no checks.
        let is_harmless = || (self.regenerate(&repeated, scope)).is_ok_and(|u| u.text == new);
        match first_differing {
            Some(line) if !is_harmless() => Err(unstable(line, "printed something else")),
            _ => Ok(()),
        }
    }

    /// The RUN lines whose checks differ from their output, or all of them if none can be named.
    fn changing_lines(&self, outputs: &[Output]) -> Vec<usize> {
        let comparisons = self.compare(outputs).unwrap_or_default();
        let changing = comparisons
            .iter()
            .filter(|comparison| !comparison.functions.iter().all(|f| f.is_same()));
        match Vec::from_iter(changing.map(|comparison| comparison.run.line)) {
            none if none.is_empty() => outputs.iter().map(|output| output.line).collect(),
            lines => lines,
        }
    }
}

fn unstable(line: usize, what: &str) -> Error {
    let message = format!(
        "the output is not stable: this RUN line {what} when it ran again, so its checks would \
         fail at random; a common cause is an order that depends on addresses"
    );
    Error::at(line, message)
}
