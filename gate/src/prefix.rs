//! `--prefix`: chooses the RUN lines that use a prefix, and the lines that prepare for them.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;

use rayon::prelude::*;
use rlit_lit::exec::Executor;
use rlit_lit::script::{RunLine, Script};
use rlit_lit::select::Plan;
use rlit_lit::shell::Command;
use rlit_lit::test::Test;

use crate::report::{count, some_of};
use crate::{Error, calls};

/// Commands that are run for what they leave behind.
const SETTING_UP: [&str; 14] = [
    "cd",
    "pushd",
    "popd",
    "export",
    "umask",
    "ulimit",
    "mkdir",
    "rm",
    "cp",
    "mv",
    "ln",
    "touch",
    "tee",
    "split-file",
];

type Filter = dyn Fn(&RunLine) -> bool + Sync;

pub struct Selection {
    filters: HashMap<PathBuf, Box<Filter>>,
    /// What the summary says of it.
    pub note: String,
}

impl Selection {
    /// Also takes the tests that have no such line out of `plan`.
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

/// `None` if the test can't be read.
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
        let (mut chosen, mut prefixes) = (Vec::new(), Vec::new());
        for line in lines.iter().rev() {
            let used = calls::prefixes_in(line);
            let is_needed = || !chosen.is_empty() && prepares(line, &used);
            if used.iter().any(|prefix| wanted.contains(prefix)) || is_needed() {
                chosen.push(line.number);
            }
            prefixes.extend(used);
        }
        Self {
            lines: chosen,
            all_lines: lines.len(),
            prefixes,
        }
    }
}

/// Whether later lines may depend on this one, which checks with `prefixes`.
fn prepares(line: &RunLine, prefixes: &[String]) -> bool {
    let Ok(commands) = &line.commands else {
        return true;
    };
    let sets_up = |command: &Command| SETTING_UP.iter().any(|name| command.call().name() == *name);
    prefixes.is_empty() && line.uses_temp
        || commands.commands().any(|c| sets_up(c) || writes_a_file(c))
}

fn writes_a_file(command: &Command) -> bool {
    let redirected = command
        .redirects
        .iter()
        .filter(|r| [">", ">>", "&>"].contains(&r.operator));
    let named = command
        .words
        .array_windows()
        .filter(|[option, _]| option.text == "-o");
    let mut targets = redirected
        .map(|redirect| &redirect.target)
        .chain(named.map(|[_, file]| file));
    targets.any(|file| file.text != "-" && file.text != "/dev/null")
}
