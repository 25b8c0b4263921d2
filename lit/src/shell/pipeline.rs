//! Runs a pipeline.
//!
//! Neighbouring processes run together, joined by pipes. An in-process tool runs alone, after the
//! commands before it have ended and before those after it start, with a [`Spool`] on each side.
//! None of these tools streams in lit either, and so a pipeline needs only the thread it is on.

use std::fs::File;
use std::io;
use std::sync::Arc;

use rlit_tool::Invocation;

use super::capture::Spool;
use super::checks::Input;
use super::fifos::Mentioned;
use super::results::Abort;
use super::stage::{Position, Prepared, Stage};
use super::supervisor::Supervisor;
use super::{Capture, Check, Command, CommandResult, Launch, Program, Shell, Trace, in_process};

/// An [`Abort`], and the index of the command that caused it.
pub type Failure = (usize, Abort);

/// How a group of commands is joined to the rest of its pipeline.
pub struct Links<'a> {
    /// The index of the group's first command.
    pub start: usize,
    /// What the command before wrote. Whatever is left unread goes to that command's log.
    pub input: Option<Spool>,
    /// `None` at the end of the pipeline.
    pub output: Option<&'a mut Spool>,
    /// The results of all the pipeline's commands, not only the group's.
    pub results: &'a mut [CommandResult],
}

/// Turns an error in a pipe or a spool, such as a full disk, into a failure of `command`.
pub fn plumbing(command: usize) -> impl Fn(io::Error) -> Failure + Copy {
    move |error| {
        (
            command,
            Abort::Failed(format!("cannot pass output on: {error}")),
        )
    }
}

impl Shell<'_> {
    /// Adds the results of `commands` to `trace`, and sets its status.
    pub(super) fn run_pipeline(
        &mut self,
        commands: &[Command],
        trace: &mut Trace,
    ) -> Result<(), Failure> {
        let stop = self.context.stop;
        let mentioned = Arc::new(Mentioned::new(commands, &self.cwd));
        stop.watch_files(&mentioned);
        let mut results: Vec<_> = commands.iter().map(|c| self.blank_result(c)).collect();
        if !stop.is_fired() {
            self.run_commands(commands, &mut results, trace)?;
        }
        for result in &mut results {
            result.stopped = stop.is_fired();
        }
        let mut statuses = results.iter().rev().map(|result| result.status);
        let counts = |status: &i32| *status != 0 || !self.context.config.pipefail;
        trace.status = statuses.find(counts).unwrap_or(0);
        trace.commands.append(&mut results);
        Ok(())
    }

    fn run_commands(
        &mut self,
        commands: &[Command],
        results: &mut [CommandResult],
        trace: &mut Trace,
    ) -> Result<(), Failure> {
        let mut stages = Vec::with_capacity(commands.len());
        for (index, command) in commands.iter().enumerate() {
            let located = |abort| (index, abort);
            let position = Position {
                is_alone: commands.len() == 1,
                is_last: index + 1 == commands.len(),
            };
            match self.prepare(command, position).map_err(located)? {
                Prepared::Stage(stage) => stages.push(*stage),
                Prepared::Builtin(builtin, words, negations) => {
                    let result = &mut results[index];
                    let outcome = builtin.run(self, &words, &command.redirects, result);
                    result.status = negations.apply(result.status);
                    return outcome.map_err(located);
                }
            }
        }
        self.run_stages(&mut stages, results, trace)?;
        for result in results.iter_mut().filter(|result| result.status != 0) {
            result.redirected = self.written_files(&stages);
        }
        Ok(())
    }

    fn run_stages(
        &self,
        stages: &mut [Stage],
        results: &mut [CommandResult],
        trace: &mut Trace,
    ) -> Result<(), Failure> {
        let streams =
            |stage: &Stage| matches!(stage.program, Program::File(_)) && !self.records(stage);
        let (mut start, mut input) = (0, None);
        for group in stages.chunk_by_mut(|a, b| streams(a) && streams(b)) {
            if self.context.stop.is_fired() {
                break;
            }
            let end = start + group.len();
            let mut output = (end < results.len()).then(Spool::new);
            let links = Links {
                start,
                input,
                output: output.as_mut(),
                results,
            };
            match group {
                [stage] if stage.is_filecheck => self.run_check(stage, links, trace)?,
                _ => self.run_group(group, links, trace)?,
            }
            if let Some(spool) = &mut output {
                spool.rewind().map_err(plumbing(start))?;
            }
            (start, input) = (end, output);
        }
        Ok(())
    }

    fn records(&self, stage: &Stage) -> bool {
        stage.is_filecheck && (self.context.keep_checks || self.context.skip_checks)
    }

    fn run_check(
        &self,
        stage: &mut Stage,
        mut links: Links,
        trace: &mut Trace,
    ) -> Result<(), Failure> {
        let index = links.start;
        let input = Input::of(stage, &self.cwd, links.input.as_mut());
        if input.is_huge()
            && let Program::InProcess {
                replaces: Some(file),
                ..
            } = &stage.program
        {
            stage.program = Program::File(file.clone());
        }
        let kept = self.records(stage).then(|| input.copy()).transpose();
        let kept = kept.map_err(plumbing(index))?;
        let results = links.results;
        if !self.context.skip_checks {
            let links = Links { results, ..links };
            self.run_group(std::slice::from_ref(stage), links, trace)?;
        }
        trace.checks.extend(kept.map(|input| Check {
            args: stage.args.clone(),
            cwd: self.cwd.clone(),
            input,
            failed: results[index].failed_check.take(),
            status: results[index].status,
            upstream_ok: results[..index].iter().all(|result| result.status == 0),
        }));
        Ok(())
    }

    /// Runs one in-process tool, or any number of processes.
    fn run_group(&self, group: &[Stage], links: Links, trace: &mut Trace) -> Result<(), Failure> {
        match group[0].program.clone() {
            Program::InProcess {
                name,
                tool,
                replaces,
            } => {
                let (stage, index, results) = (&group[0], links.start, links.results);
                let (is_filecheck, mut failed_check) = (name == "FileCheck", None);
                results[index].launch = Launch::InProcess { name, replaces };
                let call = |invocation: Invocation| {
                    if !is_filecheck {
                        return tool(invocation);
                    }
                    let (status, failed) = rlit_filecheck::run_for_failure(invocation);
                    failed_check = failed.map(Box::new);
                    status
                };
                in_process::run(self, call, stage, Links { results, ..links })?;
                results[index].failed_check = failed_check;
            }
            Program::File(_) => trace.leaks.extend(Supervisor::run(self, group, links)?),
        }
        Ok(())
    }

    /// The names and contents of the files that `stages` were redirected to.
    fn written_files(&self, stages: &[Stage]) -> Vec<(String, Capture)> {
        let written = stages.iter().flat_map(|stage| &stage.streams.written);
        let mut files = Vec::new();
        for (name, path) in written.filter(|(_, path)| path.is_file()) {
            let mut contents = Capture::new(self.context.log_bytes);
            let read = File::open(path).and_then(|mut file| io::copy(&mut file, &mut contents));
            files.extend(read.ok().map(|_| (name.clone(), contents)));
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files
    }
}
