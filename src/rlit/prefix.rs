//! `--prefix`: chooses the RUN lines that use a prefix, and the lines that prepare for them.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;

use rayon::prelude::*;
use rlit_lit::analysis::with_dependencies;
use rlit_lit::exec::Executor;
use rlit_lit::script::{RunLine, Script};
use rlit_lit::select::Plan;
use rlit_lit::test::Test;

use super::Error;
use rlit_gate::text::{count, some_of};

type Filter = dyn Fn(&RunLine) -> bool + Send + Sync;

pub struct Selection {
    filters: HashMap<PathBuf, Box<Filter>>,
    /// A line for the summary that says how many RUN lines were chosen.
    pub note: String,
}

impl Selection {
    /// Chooses each test's lines for the `wanted` prefixes. A test with no such line moves to the
    /// excluded tests of `plan`.
    pub fn new(wanted: &[String], plan: &mut Plan) -> Result<Self, Error> {
        let executor = Executor::default();
        let choose = |test: &Test| Some(Choice::new(&expand(&executor, test)?, wanted));
        let choices: Vec<Option<Choice>> =
            plan.jobs.par_iter().map(|job| choose(&job.test)).collect();

        let known: BTreeSet<&String> = choices
            .iter()
            .flatten()
            .flat_map(|choice| &choice.prefixes)
            .collect();
        if let Some(prefix) = wanted.iter().find(|prefix| !known.contains(prefix)) {
            let known = some_of(&Vec::from_iter(known), 30);
            return Err(Error::UnknownPrefix {
                prefix: prefix.clone(),
                known,
            });
        }
        let chosen: usize = choices
            .iter()
            .flatten()
            .map(|choice| choice.lines.len())
            .sum();
        let all = count(
            choices
                .iter()
                .flatten()
                .map(|choice| choice.all_lines)
                .sum(),
            "RUN line",
        );
        let note = format!("--prefix {} ran {chosen} of {all}", wanted.join(","));

        let mut filters = HashMap::new();
        for (job, choice) in std::mem::take(&mut plan.jobs).into_iter().zip(choices) {
            match choice {
                Some(Choice { lines, .. }) if lines.is_empty() => plan.excluded.push(job.test),
                Some(Choice { lines, .. }) => {
                    let filter =
                        move |line: &RunLine| line.number == 0 || lines.contains(&line.number);
                    filters.insert(job.test.source_path(), Box::new(filter) as Box<Filter>);
                    plan.jobs.push(job);
                }
                // Let the run say what is wrong with the test.
                None => plan.jobs.push(job),
            }
        }
        Ok(Self { filters, note })
    }

    pub fn filter(&self, test: &Test) -> Option<&Filter> {
        self.filters.get(&test.source_path()).map(Box::as_ref)
    }
}

/// A test's RUN lines after substitution, without the preamble. `None` if they can't be read.
fn expand(executor: &Executor, test: &Test) -> Option<Vec<RunLine>> {
    if !test.is_native() || test.config.unsupported.is_some() {
        return Some(Vec::new());
    }
    let script = Script::parse(&fs::read(test.source_path()).ok()?).ok()?;
    let mut lines = executor.expand(test, &script).ok()?;
    lines.retain(|line| line.number > 0);
    Some(lines)
}

struct Choice {
    /// Line numbers.
    lines: Vec<usize>,
    all_lines: usize,
    prefixes: Vec<String>,
}

impl Choice {
    fn new(lines: &[RunLine], wanted: &[String]) -> Self {
        let is_wanted = |line: &RunLine| line.prefixes().iter().any(|p| wanted.contains(p));
        let needed = with_dependencies(lines, is_wanted).into_iter();
        Self {
            lines: needed.map(|line| line.number).collect(),
            all_lines: lines.len(),
            prefixes: lines.iter().flat_map(RunLine::prefixes).collect(),
        }
    }
}
