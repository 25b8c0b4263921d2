//! Runs several programs on the same work, in turns, and compares their times and results.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;

pub struct Race {
    pub title: String,
    /// The first is the peer, against which the others are measured.
    pub sides: Vec<Side>,
    /// The work: each side makes all of these calls, one after another.
    pub calls: Vec<Call>,
    /// Where the calls leave verdicts in lit's JSON format, if they do.
    pub report: Option<PathBuf>,
}

pub struct Side {
    pub name: String,
    /// The program, and any arguments that come before a call's.
    pub command: Vec<OsString>,
}

pub struct Call {
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    pub stdin: Option<PathBuf>,
}

/// One side's medians over all rounds.
pub struct Row {
    name: String,
    seconds: f64,
    ratio: f64,
    /// Whether its statuses and verdicts were always the peer's.
    pub agrees: bool,
}

/// One side's run in one round.
struct Turn {
    seconds: f64,
    statuses: Vec<ExitStatus>,
    verdicts: BTreeMap<String, String>,
}

impl Race {
    pub fn run(&self, rounds: usize) -> Result<Vec<Row>> {
        if self.calls.is_empty() {
            return Ok(Vec::new());
        }
        let round = |_| self.sides.iter().map(|side| self.turn(side)).collect();
        let rounds: Vec<Vec<Turn>> = (0..rounds).map(round).collect::<Result<_>>()?;
        let row = |(index, side): (usize, &Side)| {
            let pairs = || rounds.iter().map(|turns| (&turns[0], &turns[index]));
            Row {
                name: side.name.clone(),
                seconds: median(pairs().map(|(_, turn)| turn.seconds)),
                ratio: median(pairs().map(|(peer, turn)| peer.seconds / turn.seconds)),
                agrees: pairs().all(|(peer, turn)| {
                    peer.statuses == turn.statuses && peer.verdicts == turn.verdicts
                }),
            }
        };
        Ok(self.sides.iter().enumerate().map(row).collect())
    }

    fn turn(&self, side: &Side) -> Result<Turn> {
        let start = Instant::now();
        let statuses = self
            .calls
            .iter()
            .map(|call| side.run(call))
            .collect::<Result<_>>()?;
        let seconds = start.elapsed().as_secs_f64();
        let verdicts = self
            .take_verdicts()
            .with_context(|| format!("{} left no report", side.name))?;
        Ok(Turn {
            seconds,
            statuses,
            verdicts,
        })
    }

    fn take_verdicts(&self) -> Result<BTreeMap<String, String>> {
        let Some(path) = &self.report else {
            return Ok(BTreeMap::new());
        };
        let report: Value = serde_json::from_slice(&fs::read(path)?)?;
        fs::remove_file(path)?;
        let tests = report["tests"].as_array().into_iter().flatten();
        Ok(tests
            .map(|test| (test["name"].to_string(), test["code"].to_string()))
            .collect())
    }
}

impl Side {
    pub fn run(&self, call: &Call) -> Result<ExitStatus> {
        let stdin = call.stdin.as_ref().map(File::open).transpose()?;
        Command::new(&self.command[0])
            .args(&self.command[1..])
            .args(&call.args)
            .current_dir(&call.cwd)
            .stdin(stdin.map_or(Stdio::null(), Stdio::from))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .with_context(|| format!("cannot start {}", self.command[0].display()))
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let remark = if self.agrees { "" } else { "  RESULTS DIFFER" };
        write!(
            f,
            "{:9.3} s {:6.2}x  {}{remark}",
            self.seconds, self.ratio, self.name
        )
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_side_with_another_exit_status_does_not_agree() {
        let side = |program: &str| Side {
            name: program.into(),
            command: vec![program.into()],
        };
        let race = Race {
            title: String::new(),
            sides: ["true", "true", "false"].map(side).into(),
            calls: vec![Call {
                args: Vec::new(),
                cwd: ".".into(),
                stdin: None,
            }],
            report: None,
        };
        let agreement: Vec<_> = race.run(2).unwrap().iter().map(|row| row.agrees).collect();
        assert_eq!(agreement, [true, true, false]);
    }

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(median([9.0, 1.0, 2.0].into_iter()), 2.0);
        assert_eq!(median([9.0, 1.0, 2.0, 4.0].into_iter()), 3.0);
    }
}
