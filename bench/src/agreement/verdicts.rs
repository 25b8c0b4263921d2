//! Compares the tests that rlit and lit find, and their verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use rlit_lit::{Host, discovery};
use serde_json::Value;

use crate::sample::Sample;
use crate::{Finding, Places, Tally};

#[derive(Args)]
pub struct Options {
    /// Folders of tests, from the checkout's root
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// The peer, from the checkout's root, such as build/bin/llvm-lit [default: `lit` on PATH]
    #[arg(long, value_name = "SCRIPT")]
    lit: Option<PathBuf>,
    #[command(flatten)]
    sample: Sample,
}

pub fn compare(options: &Options, places: &Places) -> Result<bool> {
    let lit = options.lit.as_ref().map(|lit| places.checkout.join(lit));
    let commands = || {
        let mut ours = Command::new(places.programs.join("rlit"));
        ours.envs(lit.iter().map(|lit| ("RLIT_LIT", lit)));
        [Command::new(lit.as_deref().unwrap_or("lit".as_ref())), ours]
    };
    let paths = Vec::from_iter(options.folders.iter().map(|f| places.checkout.join(f)));

    let [theirs, ours] = commands().map(|mut command| found(command.args(&paths)));
    let (theirs, ours, mut finding) = (theirs?, ours?, Tally::default());
    for test in theirs.union(&ours) {
        let result = match (theirs.contains(test), ours.contains(test)) {
            (true, true) => Finding::Agrees("found by both".into()),
            (true, false) => Finding::Differs("found only by lit".into()),
            (false, _) => Finding::Differs("found only by rlit".into()),
        };
        finding.add(result, test.clone());
    }

    let list = places.scratch.join("tests");
    fs::write(&list, draw(paths, lit.clone(), &options.sample)?)?;
    let [theirs, ours] = commands().map(|mut command| {
        let start = Instant::now();
        let verdicts = run(command.arg(format!("@{}", list.display())), &places.scratch);
        verdicts.map(|verdicts| (verdicts, start.elapsed().as_secs_f64()))
    });
    let ((theirs, their_time), (ours, our_time)) = (theirs?, ours?);
    let mut verdicts = Tally::default();
    for (test, expected) in theirs {
        let result = match ours.get(&test).map_or("nothing", String::as_str) {
            actual if actual == expected => Finding::Agrees(expected),
            actual => Finding::Differs(format!("{expected} under lit, {actual} under rlit")),
        };
        verdicts.add(result, test);
    }
    let ratio = their_time / our_time;
    let title = format!("Verdicts (lit {their_time:.1} s, rlit {our_time:.1} s, {ratio:.2}x)");
    Ok(finding.print("Discovery") & verdicts.print(&title))
}

/// The names of the tests that a runner finds.
fn found(runner: &mut Command) -> Result<BTreeSet<String>> {
    let output = runner.arg("--show-tests").stderr(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot run {runner:?}"))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let names = text.lines().filter(|line| line.contains(" :: "));
    Ok(names.map(|name| name.trim().to_owned()).collect())
}

/// The files of a sample of the tests under `paths`, one a line.
fn draw(paths: Vec<PathBuf>, lit: Option<PathBuf>, sample: &Sample) -> Result<String> {
    let options = rlit_lit::options::Options {
        paths,
        lit,
        ..Default::default()
    };
    let mut tests = discovery::discover(&options, &Host::current(&[])?)?.tests;
    tests.retain(|test| test.source_path().ends_with(&test.path_in_suite));
    let tests = sample.draw(tests, |test| test.name());
    let lines = tests
        .iter()
        .map(|test| format!("{}\n", test.source_path().display()));
    Ok(lines.collect())
}

/// Runs tests, and returns each one's result code by its name.
pub fn run(runner: &mut Command, scratch: &Path) -> Result<BTreeMap<String, String>> {
    let path = scratch.join("report.json");
    runner
        .args(["-q", "--skip-test-time-recording", "-o"])
        .arg(&path);
    runner
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()?;
    let report = fs::read(&path).with_context(|| format!("{runner:?} left no report"))?;
    fs::remove_file(path)?;
    let report: Value = serde_json::from_slice(&report)?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let tests = report["tests"].as_array().into_iter().flatten();
    Ok(tests
        .map(|test| (text(&test["name"]), text(&test["code"])))
        .collect())
}
