//! Looks at each test as it finishes, on its worker thread, while its output is still in memory.
//!
//! The digest, the gate's comparison and `--update-tests` all work from what FileCheck read in
//! that run.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use rlit_lit::Host;
use rlit_lit::affected::Scrutiny;
use rlit_lit::exec::{self, Outcome, Rerun};
use rlit_lit::result::ResultCode;
use rlit_lit::run::Hooks;
use rlit_lit::test::Test;

use super::prefix::Selection;
use super::watch::Watch;
use rlit_gate::Options;
use rlit_gate::base::{Base, Before};
use rlit_gate::diagnose::{Case, Observation};
use rlit_gate::paths::is_file;
use rlit_lit::lock;
use rlit_update_checks::{Output, is_generated};

pub struct Inspector<'a> {
    pub options: &'a Options,
    pub host: &'a Host,
    pub selection: Option<&'a Selection>,
    pub base: Option<&'a Base>,
    pub watch: Option<&'a Watch>,
    pub observations: Mutex<Vec<Observation>>,
    /// The text of each running test when it started, so that an update can't undo an edit.
    pub started: Mutex<HashMap<PathBuf, Vec<u8>>>,
}

impl Inspector<'_> {
    pub fn into_observations(self) -> Vec<Observation> {
        std::mem::take(&mut lock(&self.observations))
    }

    /// How closely this run examines `test`, which limits what `--affected` may skip.
    fn scrutiny(&self, test: &Test) -> Scrutiny {
        let path = test.source_path();
        match self.base.and_then(|base| base.of(&path)) {
            _ if self.base.is_some_and(|base| base.has_changed(&path)) => Scrutiny::Changed,
            before if self.options.inspects_passes() => {
                let (modes, is_old) = (&self.options.modes, matches!(before, Some(Before::Same)));
                let rules = [modes.exact, modes.gate, modes.emulate, is_old];
                Scrutiny::Strict(
                    rules
                        .iter()
                        .fold(0, |bits, &rule| bits << 1 | u8::from(rule)),
                )
            }
            _ if self.options.needs_all_output() => Scrutiny::AllOutput,
            _ => Scrutiny::Verdict,
        }
    }
}

impl Hooks for Inspector<'_> {
    fn options(&self, test: &Test) -> exec::Options<'_> {
        let text = self.options.needs_all_output().then(|| read(test));
        // Later lines may write files that change the next run, so they run only where needed.
        let past_failed_checks = text.as_deref().is_some_and(is_generated);
        lock(&self.started).extend(text.map(|text| (test.source_path(), text)));
        exec::Options {
            keep_checks: self.options.inspects(),
            keep_going: self.options.inspects(),
            past_failed_checks,
            scrutiny: self.scrutiny(test),
            filter: self
                .selection
                .and_then(|selection| Some(selection.filter(test)? as _)),
            ..exec::Options::default()
        }
    }

    fn finished(&self, test: &Test, outcome: &mut Outcome, rerun: Rerun) {
        let Outcome {
            result,
            lines,
            filtered_lines,
            must_run_again,
            ..
        } = outcome;
        if let Some(watch) = self.watch {
            watch.add_used(rerun, lines);
        }
        // The line that is expected to fail may be one that was left out.
        if result.code == ResultCode::XPass && *filtered_lines > 0 {
            result.code = ResultCode::Excluded;
        }
        let path = test.source_path();
        let started = lock(&self.started).remove(&path);
        if let (Some(base), ResultCode::Pass | ResultCode::FlakyPass | ResultCode::Fail) =
            (self.base, &result.code)
        {
            base.compare(
                &path,
                &Vec::from_iter(lines.iter().filter_map(Output::captured)),
            );
        }
        let is_wanted = match result.code {
            ResultCode::Pass | ResultCode::FlakyPass => self.options.inspects_passes(),
            ref code => code.is_failure() && self.options.inspects(),
        };
        if is_wanted {
            let case = Case {
                options: self.options,
                host: self.host,
                test,
                text: &started.unwrap_or_else(|| read(test)),
                before: self.base.and_then(|base| base.of(&path)),
                lines,
                rerun,
            };
            let observations = case.diagnose(result);
            *must_run_again = observations.iter().any(Observation::is_worth_repeating);
            lock(&self.observations).extend(observations);
        }
    }

    fn leave_to_suite(&self, test: &Test) -> bool {
        self.selection.is_none()
            && !self.options.updates_in_part()
            && !rlit_update_checks::can_regenerate(&test.source_path(), &read(test))
    }
}

/// Reads a test's file. The result is empty if it can't be read or the test is not a file, like a
/// GoogleTest case.
fn read(test: &Test) -> Vec<u8> {
    let text = is_file(test).then(|| fs::read(test.source_path()));
    text.and_then(Result::ok).unwrap_or_default()
}
