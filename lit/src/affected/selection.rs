//! Chooses the lines of one test that must run, and notes their results.

use std::path::Path;
use std::sync::Arc;

use super::notes::Conditions;
use super::reasons::Reason;
use super::tool::{Tool, Version};
use super::units::{self, Contents, Unit};
use super::{Affected, Folder, Scrutiny, hash, lock};
use crate::analysis::RunLine;
use crate::exec::{Executor, LineResult, Options, Outcome};
use crate::result::ResultCode;
use crate::shell::{Program, Trace};
use crate::test::Test;
use crate::warm::Probes;

/// A test that is about to run.
pub struct Subject<'a> {
    pub test: &'a Test,
    pub lines: &'a [RunLine],
    pub expects_failure: bool,
    pub options: &'a Options<'a>,
    pub executor: &'a Executor,
}

/// Which lines of a test are skipped, and what is needed to note the others.
#[derive(Debug)]
pub struct Selection {
    folder: Arc<Folder>,
    scrutiny: Scrutiny,
    choices: Vec<Choice>,
}

#[derive(Debug)]
struct Choice {
    unit: Unit,
    /// `None` if the unit can't be noted.
    conditions: Option<Conditions>,
    tools: Vec<Arc<Tool>>,
    /// `None` if it is skipped.
    reason: Option<Reason>,
}

impl Affected {
    pub(crate) fn select(&self, subject: &Subject) -> Selection {
        let (folder, scrutiny) = (self.folder(subject.test), subject.options.scrutiny);
        let mut choices: Vec<_> = match units::divide(subject.test, subject.lines) {
            Ok(units) => {
                let mut contents = Contents::default();
                let choose = |unit| self.choose(unit, subject, &folder, &mut contents);
                units.into_iter().map(choose).collect()
            }
            Err(reason) => vec![Choice {
                unit: Unit {
                    lines: (0..subject.lines.len()).collect(),
                    inputs: Default::default(),
                },
                conditions: None,
                tools: Vec::new(),
                reason: Some(reason),
            }],
        };
        if let Some(reason) = reason_to_run_all(&choices, subject.options) {
            for choice in &mut choices {
                choice.reason.get_or_insert_with(|| reason.clone());
            }
        }
        let mut tally = lock(&self.tally);
        for Choice { unit, reason, .. } in &choices {
            match reason {
                Some(reason) => *tally.ran.entry(reason.clone()).or_default() += unit.lines.len(),
                None => tally.skipped += unit.lines.len(),
            }
        }
        Selection {
            folder,
            scrutiny,
            choices,
        }
    }

    fn choose(
        &self,
        unit: Unit,
        subject: &Subject,
        folder: &Folder,
        contents: &mut Contents,
    ) -> Choice {
        let mut tools = Vec::new();
        let conditions = self
            .commands(&unit, subject, folder, &mut tools)
            .and_then(|command| {
                Ok(Conditions {
                    command,
                    inputs: contents.hash(&unit.inputs)?,
                    environment: folder.environment,
                    config: folder.config,
                })
            });
        let check = |conditions| self.check(&conditions, &tools, subject, folder);
        Choice {
            reason: conditions.clone().and_then(check).err(),
            conditions: conditions.ok(),
            unit,
            tools,
        }
    }

    /// Hashes a unit's text and the files that its commands lead to, and adds those to `tools`.
    fn commands(
        &self,
        unit: &Unit,
        subject: &Subject,
        folder: &Folder,
        tools: &mut Vec<Arc<Tool>>,
    ) -> Result<u64, Reason> {
        let (test, mut sum) = (subject.test, 0);
        for line in unit.lines.iter().map(|&index| &subject.lines[index]) {
            sum = hash((sum, &line.protected));
            for call in line.tool_calls() {
                let (file, is_replaced) =
                    match folder.program(call.call.name(), test, subject.executor) {
                        Some(Program::File(file)) => (file, false),
                        Some(Program::InProcess {
                            replaces: Some(file),
                            ..
                        }) => (file, true),
                        _ => continue,
                    };
                let tool = self.tool(&file, test, folder)?;
                // A stand-in follows the release of the file that it replaces, which some commands
                // still run.
                sum = hash((sum, file, is_replaced.then(|| tool.stamp())));
                tools.push(tool);
            }
        }
        Ok(sum)
    }

    fn check(
        &self,
        conditions: &Conditions,
        tools: &[Arc<Tool>],
        subject: &Subject,
        folder: &Folder,
    ) -> Result<(), Reason> {
        let Subject { test, options, .. } = subject;
        if subject.expects_failure {
            return Err(Reason::ExpectsFailure);
        } else if options.scrutiny == Scrutiny::Changed {
            return Err(Reason::DiffersFromBase);
        }
        let tools: Vec<&Tool> = tools.iter().map(Arc::as_ref).collect();
        let changed = &mut lock(&self.tally).changed;
        let wanted = (conditions, options.scrutiny);
        match lock(&folder.notes).check(name(test), wanted, &tools, changed) {
            Err(Reason::NoNotes) => Err(folder.lack.clone()),
            checked => checked,
        }
    }
}

/// Why no line of the test can be skipped, whatever its own notes say.
fn reason_to_run_all(choices: &[Choice], options: &Options) -> Option<Reason> {
    let mut reasons = choices.iter().flat_map(|choice| &choice.reason);
    // A run without notes doesn't say which line failed.
    if options.failed_last_time && !reasons.clone().any(|reason| *reason == Reason::LineFailed) {
        return Some(Reason::TestFailed);
    }
    (options.scrutiny != Scrutiny::Verdict && reasons.next().is_some()).then_some(Reason::WholeTest)
}

impl Selection {
    /// Whether the line with this index is left out.
    pub(crate) fn skips(&self, index: usize) -> bool {
        let mut skipped = self.choices.iter().filter(|choice| choice.reason.is_none());
        skipped.any(|choice| choice.unit.lines.contains(&index))
    }

    /// Whether any line is left out.
    pub(crate) fn skips_any(&self) -> bool {
        self.choices.iter().any(|choice| choice.reason.is_none())
    }

    /// Says for each line why it runs, or that it is skipped.
    pub(crate) fn log(&self, lines: &[LineResult]) -> String {
        let mut entries = vec![String::new(); lines.len()];
        for choice in &self.choices {
            let why = choice.reason.as_ref().map(Reason::to_string);
            for &index in &choice.unit.lines {
                let (label, why) = (lines[index].line.label(), why.as_deref());
                entries[index] = format!("# {label}: {}\n", why.unwrap_or("skipped"));
            }
        }
        format!("\nChosen by --affected:\n{}", entries.concat())
    }

    /// The probes for each program that can be traced.
    pub(crate) fn probes(&self) -> Vec<(&Path, &Probes)> {
        let tools = self.choices.iter().flat_map(|choice| &choice.tools);
        (tools.filter_map(|tool| Some((tool.path(), tool.probes.as_deref()?)))).collect()
    }

    /// Brings the notes of `test` up to date. They are dropped, unless the test's result is just
    /// that of its lines.
    pub(crate) fn note(&self, test: &Test, outcome: &Outcome) {
        let (notes, name) = (&self.folder.notes, name(test));
        let result = &outcome.result;
        let is_plain = result.attempts <= 1 && result.warnings.is_empty();
        let has_failed_line = self.choices.iter().any(|choice| choice.has_failed(outcome));
        match result.code {
            ResultCode::Unaffected => return,
            ResultCode::Pass if is_plain && !outcome.must_run_again => {}
            ResultCode::Fail if is_plain && has_failed_line => {}
            _ => return lock(notes).retain(name, |_| false),
        }
        let is_whole = outcome.filtered_lines == 0;
        if is_whole {
            let units = self.choices.iter().flat_map(|choice| &choice.conditions);
            lock(notes).retain(name, |command| units.clone().any(|c| c.command == command));
        }
        // The stricter modes pass only a whole test.
        let scrutiny = match is_whole && !has_failed_line {
            true => self.scrutiny,
            false => Scrutiny::Verdict,
        };
        let mut contents = Contents::default();
        for choice in self.choices.iter().filter(|choice| choice.reason.is_some()) {
            let Some(conditions) = choice.conditions else {
                continue;
            };
            if choice.has_failed(outcome) {
                lock(notes).add_failure(name, conditions);
                continue;
            }
            // A file that changed while the test ran may have been read in either state.
            if contents.hash(&choice.unit.inputs) == Ok(conditions.inputs)
                && let Some(runs) = choice.runs(outcome)
            {
                lock(notes).add(name, (conditions, scrutiny), &runs);
            }
        }
    }
}

impl Choice {
    fn has_failed(&self, outcome: &Outcome) -> bool {
        let lines = self.unit.lines.iter().map(|&index| &outcome.lines[index]);
        lines.flat_map(|line| &line.trace).any(Trace::has_failed)
    }

    /// What each process of the unit used, if that is known of them all.
    fn runs(&self, outcome: &Outcome) -> Option<Vec<(&Tool, Vec<Version>)>> {
        let mut runs = Vec::new();
        for &index in &self.unit.lines {
            for command in &outcome.lines[index].trace.as_ref()?.commands {
                let Some(program) = &command.program else {
                    continue;
                };
                let tool = self.tools.iter().find(|tool| tool.path() == program)?;
                let used = (tool.is_unchanged()).then(|| tool.used_by(command.footprint.as_ref()));
                runs.push((&**tool, used?));
            }
        }
        Some(runs)
    }
}

fn name(test: &Test) -> &std::ffi::OsStr {
    test.path_in_suite.file_name().unwrap_or_default()
}
