//! Decides which tests run, and in what order.
//!
//! The steps are: filter by name, take a shard, keep last time's failures, order, and cut. Shards
//! are taken before anything that reads recorded times, so that machines with different histories
//! still split the tests in the same way.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::config::Suite;
use crate::error::{Diagnostic, Error};
use crate::history::{History, LastRun};
use crate::options::{Order, Selection};
use crate::test::{Marks, Test};

/// A test with no recorded time is estimated at a fixed start-up time plus a time for each KiB of
/// its file.
const SECONDS_PER_TEST: f64 = 0.01;
const SECONDS_PER_KIB: f64 = 0.002;

/// A test that is to run.
#[derive(Debug)]
pub struct Job {
    pub test: Test,
    /// The test's last run, or an estimate if it has never run.
    pub(crate) last_run: LastRun,
}

impl From<Test> for Job {
    fn from(test: Test) -> Self {
        let last_run = LastRun::default();
        Self { test, last_run }
    }
}

#[derive(Debug, Default)]
pub struct Plan {
    /// In the order in which they start.
    pub jobs: Vec<Job>,
    pub excluded: Vec<Test>,
    /// Whether the filters left any test for this shard or another.
    pub matched: bool,
    /// Says which tests the shard has.
    pub shard_note: Option<Diagnostic>,
}

pub fn select(mut tests: Vec<Test>, selection: &Selection) -> Result<Plan, Error> {
    let shard = selection.shard()?;
    mark(&mut tests, selection);
    tests.sort_by_cached_key(Test::name);
    let (tests, excluded) = (tests.into_iter()).partition(|test| passes_filters(test, selection));
    let mut plan = Plan {
        jobs: with_history(tests),
        excluded,
        ..Plan::default()
    };
    let wanted = |job: &Job| job.last_run.failed || !selection.filter_failed;
    plan.matched = plan.jobs.iter().any(wanted);
    if let Some((run, shards)) = shard.filter(|_| plan.matched) {
        let note = describe_shard(run, shards, plan.jobs.len());
        plan.shard_note = Some(Diagnostic::note(note));
        plan.keep(|index, _| index % shards == run - 1);
    }
    plan.keep(|_, job| wanted(job));
    order(&mut plan.jobs, selection.order);
    if let Some(most) = selection.max_tests {
        plan.keep(|index, _| index < most as usize);
    }
    Ok(plan)
}

impl Plan {
    /// How many tests were found, selected or not.
    pub fn discovered(&self) -> usize {
        self.jobs.len() + self.excluded.len()
    }

    fn keep(&mut self, wanted: impl Fn(usize, &Job) -> bool) {
        let mut indexes = 0..;
        let unwanted = |job: &mut Job| indexes.next().is_some_and(|index| !wanted(index, job));
        let dropped = self.jobs.extract_if(.., unwanted);
        self.excluded.extend(dropped.map(|job| job.test));
    }
}

fn mark(tests: &mut [Test], selection: &Selection) {
    let Selection {
        xfail,
        xfail_not,
        unsupported,
        unsupported_not,
        ..
    } = selection;
    let lists = [xfail, xfail_not, unsupported, unsupported_not].map(|list| {
        list.iter()
            .flat_map(|list| list.split(';'))
            .collect::<HashSet<_>>()
    });
    for test in tests {
        let [xfail, xfail_not, unsupported, unsupported_not] = lists.each_ref().map(|names| {
            !names.is_empty()
                && (names.contains(&*test.path_in_suite.to_string_lossy())
                    || names.contains(&*test.name()))
        });
        test.marks = Marks {
            xfail,
            xfail_not,
            exclude_xfail: selection.exclude_xfail,
            unsupported,
            unsupported_not,
        };
    }
}

/// Whether `--filter` and `--filter-out` leave the test in.
pub fn passes_filters(test: &Test, selection: &Selection) -> bool {
    // If a pattern backtracks too far to give an answer, the test runs.
    let matches =
        |pattern: &Option<fancy_regex::Regex>| pattern.as_ref()?.is_match(&test.name()).ok();
    matches(&selection.filter) != Some(false) && matches(&selection.filter_out) != Some(true)
}

fn with_history(tests: Vec<Test>) -> Vec<Job> {
    let mut files: HashMap<*const Suite, History> = HashMap::new();
    for Test { suite, .. } in &tests {
        files
            .entry(Arc::as_ptr(suite))
            .or_insert_with(|| History::read(suite));
    }
    let history: HashMap<_, _> = (files.iter())
        .map(|(&suite, files)| (suite, files.last_runs()))
        .collect();
    let job = |test: Test| {
        let last = history[&Arc::as_ptr(&test.suite)].get(test.path_in_suite.as_os_str());
        let last_run = last.cloned().unwrap_or_else(|| guess(&test));
        Job { test, last_run }
    };
    tests.into_iter().map(job).collect()
}

fn guess(test: &Test) -> LastRun {
    let size = test.source_path().metadata().map_or(0, |file| file.len());
    LastRun {
        seconds: SECONDS_PER_TEST + SECONDS_PER_KIB * (size / 1024) as f64,
        ..LastRun::default()
    }
}

/// Sorts `jobs`, which arrive in order of name. Ties keep that order.
fn order(jobs: &mut [Job], order: Order) {
    match order {
        Order::Lexical => {}
        Order::Random => fastrand::shuffle(jobs),
        Order::Smart => jobs.sort_by(|Job { last_run: a, .. }, Job { last_run: b, .. }| {
            b.failed
                .cmp(&a.failed)
                .then(b.seconds.total_cmp(&a.seconds))
        }),
    }
}

fn describe_shard(run: usize, shards: usize, tests: usize) -> String {
    let numbers = (run..=tests).step_by(shards);
    let size = numbers.clone().count();
    let mut preview: Vec<String> = numbers.take(3).map(|number| number.to_string()).collect();
    preview.extend((size > 3).then(|| "...".into()));
    format!(
        "Selecting shard {run}/{shards} = size {size}/{tests} = tests #({shards}*k)+{run} = [{}]",
        preview.join(", ")
    )
}
