//! Random edits to tests, with the gate held against a judge that knows nothing of inventories.
//!
//! The judge runs both versions of a test on damaged compiler output. If some damage fails the old
//! version and passes the new one, the gate must have failed. `RLIT_SEED` tries other edits.

mod edits;
mod judge;

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::backend::suite_of;
use crate::base::commit;
use crate::fixture::{Run, Suite};
use edits::{Case, Edit, HARMLESS, RISKY};

const UPDATER: &str = env!("CARGO_BIN_EXE_update-checks");

/// A folder with one test, and what was done to it.
struct Trial {
    folder: String,
    case: Case,
    edits: Vec<&'static str>,
}

fn rng() -> Rng {
    Rng::with_seed(std::env::var("RLIT_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

/// Writes the trials' tests, and generates the checks of those that ask for it.
fn write(suite: &Suite, trials: &mut [Trial]) {
    let mut stale = String::new();
    for Trial { folder, case, .. } in &*trials {
        let _ = std::fs::remove_dir_all(suite.path(folder));
        suite.write(format!("{folder}/{}", case.name), &case.text);
        suite.write(format!("{folder}/lit.local.toml"), &case.config);
        if case.regenerates {
            stale += &format!(" {folder}/{}", case.name);
        }
    }
    // It may refuse some, which then stay as they are.
    Run::of(&mut suite.command(UPDATER, &stale));
    for Trial { folder, case, .. } in trials {
        case.text = suite.read(&format!("{folder}/{}", case.name));
        case.regenerates = false;
    }
}

/// A committed suite of `count` tests.
fn base(count: usize, rng: &mut Rng) -> (Suite, Vec<Trial>) {
    let suite = suite_of(&[]);
    let trial = |index| Trial {
        folder: format!("case{index}"),
        case: Case::random(index, rng),
        edits: Vec::new(),
    };
    let mut trials = Vec::from_iter((0..count).map(trial));
    write(&suite, &mut trials);
    commit(&suite);
    (suite, trials)
}

/// Applies the first of `edits` from `start` on that changes the case.
fn apply(trial: &mut Trial, edits: &[Edit], start: usize, rng: &mut Rng) {
    for (name, edit) in edits.iter().cycle().skip(start).take(edits.len()) {
        let before = trial.case.clone();
        edit(&mut trial.case, rng);
        if trial.case != before {
            return trial.edits.push(name);
        }
    }
}

/// The folders in which the gate fails a test or has a finding, and all that it printed.
fn gate(suite: &Suite) -> (BTreeSet<String>, Run) {
    let run = suite.run("--gate --base main --report-dir .out .");
    let report = suite.read_json(".out/report.json");
    let list = |name: &str| report[name].as_array().unwrap().iter();
    let failed = list("tests").filter(|test| test["failed"] == true);
    let failed = failed.map(|test| test["name"].as_str().unwrap().trim_start_matches("s :: "));
    let paths = failed.chain(list("findings").map(|finding| finding["path"].as_str().unwrap()));
    let folders = paths.map(|path| path.split('/').next().unwrap().to_owned());
    (folders.collect(), run)
}

#[test]
fn the_gate_fails_if_damage_that_was_caught_now_passes() {
    if rlit_testkit::program("git").is_none() {
        return;
    }
    let rng = &mut rng();
    let (suite, mut trials) = base(4 * RISKY.len(), rng);
    let before = judge::verdicts(&suite);
    for trial in &mut trials {
        assert!(before[&trial.folder].passes, "{}", trial.case.text);
        if rng.bool() {
            apply(trial, &HARMLESS, rng.usize(..HARMLESS.len()), rng);
        }
    }
    write(&suite, &mut trials);
    for (index, trial) in trials.iter_mut().enumerate() {
        apply(trial, &RISKY, index / 4, rng);
        if rng.u8(..4) == 0 {
            apply(trial, &RISKY, rng.usize(..RISKY.len()), rng);
        }
    }
    write(&suite, &mut trials);
    let after = judge::verdicts(&suite);
    let (failed, _) = gate(&suite);

    let (mut weakened, mut missed) = (0, Vec::new());
    for Trial {
        folder,
        case,
        edits,
    } in &trials
    {
        let now = after.get(folder).cloned().unwrap_or_default();
        // What was deleted is named, and is no failure.
        let mut escaped = before[folder]
            .caught
            .difference(&now.caught)
            .filter(|damage| case.has_function(damage.function));
        if let Some(damage) = escaped.next() {
            weakened += usize::from(now.passes);
            if !failed.contains(folder) {
                missed.push(format!(
                    "{folder}: after {edits:?}, {damage:?} passes:\n{}",
                    case.text
                ));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    println!(
        "{weakened} of {} edited tests pass and catch less",
        trials.len()
    );
    assert!(
        3 * weakened > trials.len(),
        "only {weakened} edits put the gate to the test"
    );
}

#[test]
fn the_gate_passes_harmless_edits() {
    if rlit_testkit::program("git").is_none() {
        return;
    }
    let rng = &mut rng();
    let (suite, mut trials) = base(4 * HARMLESS.len(), rng);
    for round in 0..3 {
        for (index, trial) in trials.iter_mut().enumerate() {
            let start = if round == 0 {
                index / 4
            } else {
                rng.usize(..HARMLESS.len())
            };
            if round == 0 || rng.bool() {
                apply(trial, &HARMLESS, start, rng);
            }
        }
        write(&suite, &mut trials);
    }
    let (failed, run) = gate(&suite);
    let failed = trials.iter().filter(|trial| failed.contains(&trial.folder));
    let failed =
        Vec::from_iter(failed.map(|it| format!("{}: {:?}\n{}", it.folder, it.edits, it.case.text)));
    assert!(failed.is_empty(), "{}\n{run}", failed.join("\n"));
    run.exits(0);
}
