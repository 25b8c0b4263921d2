//! Where a run's time went: the table of `--time-tools`, and the hint on how to save much of it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::time::Duration;

use crate::exec::ToolUse;
use crate::shell::{Cold, Launch, Program, Programs};
use crate::warm;

/// A hint is given for at least this share of the tests' time, and this much in all.
const LEAST_SHARE: f64 = 0.25;
const LEAST_SAVING: Duration = Duration::from_secs(1);

/// A tool that runs less often, or starts sooner, gains too little from being warm.
const FEWEST_RUNS: u32 = 20;
const SHORTEST_START: Duration = Duration::from_millis(4);

/// The most tools whose start is timed.
const MOST_TIMED: usize = 6;

/// Prints a row for each name and way of starting.
pub fn write_table(tools: &[ToolUse], out: &mut dyn Write) -> io::Result<()> {
    let mut totals = BTreeMap::<_, (Duration, u32)>::new();
    for tool in tools {
        let how = match &tool.launch {
            Launch::Builtin | Launch::InProcess { .. } => "in process".to_owned(),
            Launch::Warm => "warm".to_owned(),
            Launch::Spawned(reason) => format!("not warm: {reason}"),
        };
        let (time, runs) = totals.entry((name(tool), how)).or_default();
        (*time, *runs) = (*time + tool.time, *runs + tool.runs);
    }
    let mut rows = Vec::from_iter(totals);
    rows.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
    let names = rows.iter().map(|((name, _), _)| name.chars().count());
    let width = names.fold("Tool".len(), usize::max);
    writeln!(out, "\n{:width$} {:>8} {:>10}  How", "Tool", "Runs", "Time")?;
    for ((name, how), (time, runs)) in rows {
        let time = match time {
            Duration::ZERO => "-".to_owned(),
            time => format!("{:.2}s", time.as_secs_f64()),
        };
        writeln!(out, "{name:width$} {runs:>8} {time:>10}  {how}")?;
    }
    Ok(())
}

/// Suggests a change to a config, if one would save a quarter of `total`, the time of all tests.
///
/// To find out, it starts each candidate tool once more and times it as far as `main`.
pub fn hint(tools: &[ToolUse], total: Duration) -> Option<String> {
    let wanted = total.mul_f64(LEAST_SHARE).max(LEAST_SAVING);
    let mut candidates = Vec::from_iter(tools.iter().filter(|tool| {
        tool.runs >= FEWEST_RUNS
            && tool.config.warm.enabled
            && longest_start(tool) >= SHORTEST_START
    }));
    let at_most = candidates
        .iter()
        .map(|tool| longest_start(tool).min(total) * tool.runs);
    if at_most.sum::<Duration>().min(total) < wanted {
        return None;
    }
    candidates.sort_by_key(|tool| std::cmp::Reverse(tool.runs));
    let timed = candidates.into_iter().take(MOST_TIMED);
    let slow: Vec<_> = timed
        .filter_map(|tool| Some((tool, start_time(tool)?)))
        .collect();
    let saving: Duration = slow.iter().map(|(tool, start)| *start * tool.runs).sum();
    let slow: Vec<_> = slow.into_iter().map(|(tool, _)| tool).collect();
    (saving >= wanted).then(|| {
        let names = Vec::from_iter(BTreeSet::from_iter(slow.iter().copied().map(name)));
        let percent = (saving.div_duration_f64(total) * 100.0).min(99.0);
        format!(
            "about {percent:.0}% of the tests' time went into starting {}; to save that, {}",
            names.join(", "),
            changes(&slow).join(" and ")
        )
    })
}

/// An upper bound on what a change to the config could save of each run.
fn longest_start(tool: &ToolUse) -> Duration {
    match tool.launch {
        Launch::Spawned(Cold::NotListed) => tool.quickest,
        // A command of the external shell has no recorded time, so there is no bound.
        Launch::Spawned(Cold::ExternalShell) if tool.time.is_zero() => Duration::MAX,
        _ => Duration::ZERO,
    }
}

/// Measures how long the tool takes to reach `main`. `None` if it can't be kept warm, starts
/// quickly, or would run in process.
fn start_time(tool: &ToolUse) -> Option<Duration> {
    let environment = &tool.config.environment;
    let programs = Programs {
        aliases: &BTreeMap::new(),
        in_process: &BTreeMap::new(),
    };
    let Program::File(program) =
        programs.resolve(tool.program.as_ref(), environment, "/".as_ref())?
    else {
        return None;
    };
    let time = warm::time_to_main(&program, environment)?.min(longest_start(tool));
    (time >= SHORTEST_START).then_some(time)
}

/// Describes the changes to a config that would keep `tools` warm.
fn changes(tools: &[&ToolUse]) -> Vec<String> {
    let (shell, list) = match tools[0].config.python {
        Some(_) => (
            "use ShTest(execute_external=False)",
            "config.rlit_warm_tools",
        ),
        None => ("set external-shell = false", "warm-tools"),
    };
    let mut changes = Vec::new();
    if tools.iter().any(|tool| tool.config.external_shell) {
        changes.push(shell.to_owned());
    }
    let is_unlisted =
        |tool: &&ToolUse| warm::check_listed(&tool.program, &tool.config.warm).is_err();
    let unlisted = BTreeSet::from_iter(tools.iter().copied().filter(is_unlisted).map(name));
    if !unlisted.is_empty() {
        changes.push(format!("add {:?} to {list}", Vec::from_iter(unlisted)));
    }
    changes
}

fn name(tool: &ToolUse) -> String {
    let name = tool.program.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
