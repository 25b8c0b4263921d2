//! Runs a pipeline.
//!
//! Neighbouring processes run together, joined by pipes. An in-process tool runs alone, after the
//! commands before it have ended and before those after it start, with a [`Spool`] on each side.
//! None of these tools streams in lit either, and so a pipeline needs only the thread it is on.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use rlit_filecheck::CommandLine;

use super::capture::Spool;
use super::fifos::Mentioned;
use super::results::Abort;
use super::stage::{Position, Prepared, Stage};
use super::supervisor::Supervisor;
use super::{Capture, Check, Command, CommandResult, Program, Shell, Trace, in_process};

/// The largest input of FileCheck that is kept for the caller.
const MAX_KEPT_INPUT: u64 = 64 << 20;

/// An [`Abort`], and the index of the command that caused it.
pub type Failure = (usize, Abort);

impl Shell<'_> {
    /// Adds the results of `commands` to `trace`, and sets its status.
    pub(super) fn run_pipeline<'c>(
        &mut self,
        commands: &'c [Command],
        trace: &mut Trace,
    ) -> Result<(), (&'c Command, Abort)> {
        let mut results: Vec<_> = commands.iter().map(|c| self.blank_result(c)).collect();
        let mentioned = Arc::new(Mentioned::new(commands, &self.cwd));
        self.context.stop.watch_files(&mentioned);
        if !self.context.stop.is_fired() {
            self.run_commands(commands, &mut results, trace)
                .map_err(|(index, abort)| (&commands[index], abort))?;
        }
        let stopped = self.context.stop.is_fired();
        results
            .iter_mut()
            .for_each(|result| result.stopped = stopped);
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
            let position = Position {
                is_alone: commands.len() == 1,
                is_last: index + 1 == commands.len(),
            };
            match self
                .prepare(command, position)
                .map_err(|abort| (index, abort))?
            {
                Prepared::Stage(stage) => stages.push(*stage),
                Prepared::Builtin(builtin, words, negations) => {
                    drop(stages);
                    let result = &mut results[index];
                    builtin
                        .run(self, &words, &command.redirects, result)
                        .map_err(|abort| (index, abort))?;
                    result.status = negations.apply(result.status);
                    return Ok(());
                }
            }
        }
        self.run_stages(&stages, results, trace)?;
        self.show_redirected(&stages, results);
        Ok(())
    }

    fn run_stages(
        &self,
        stages: &[Stage],
        results: &mut [CommandResult],
        trace: &mut Trace,
    ) -> Result<(), Failure> {
        let context = &self.context;
        let is_recorded =
            |stage: &Stage| stage.is_filecheck && (context.keep_checks || context.skip_checks);
        let joins_neighbours =
            |stage: &Stage| matches!(stage.program, Program::File(_)) && !is_recorded(stage);
        let mut input: Option<Spool> = None;
        let mut start = 0;
        for group in stages.chunk_by(|a, b| joins_neighbours(a) && joins_neighbours(b)) {
            let (first, end) = (&group[0], start + group.len());
            let failed = |error: io::Error| {
                (
                    start,
                    Abort::Failed(format!("cannot pass output on: {error}")),
                )
            };
            let kept = is_recorded(first)
                .then(|| self.check_input(first, input.as_mut()))
                .transpose()
                .map_err(failed)?;
            let mut output = (end < stages.len()).then(Spool::new);
            if context.stop.is_fired() {
                break;
            } else if first.is_filecheck && context.skip_checks {
                results[start].status = 0;
            } else {
                let links = Links {
                    start,
                    input,
                    output: output.as_mut(),
                };
                match first.program {
                    Program::InProcess { tool, .. } => {
                        in_process::run(self, tool, first, links, results)?
                    }
                    Program::File(_) => trace
                        .leaks
                        .extend(Supervisor::run(self, group, links, results)?),
                }
                for (stage, result) in group.iter().zip(&mut results[start..]) {
                    result.status = stage.negations.apply(result.status);
                }
            }
            trace.checks.extend(kept.map(|input| Check {
                args: first.args.clone(),
                cwd: self.cwd.clone(),
                input,
                status: results[start].status,
                upstream_ok: results[..start].iter().all(|result| result.status == 0),
            }));
            output
                .as_mut()
                .map(Spool::rewind)
                .transpose()
                .map_err(failed)?;
            (input, start) = (output, end);
        }
        Ok(())
    }

    /// What a call of FileCheck is about to read.
    fn check_input(&self, stage: &Stage, piped: Option<&mut Spool>) -> io::Result<Option<Vec<u8>>> {
        let named = CommandLine::parse(&stage.args[1..])
            .ok()
            .and_then(|line| line.input_file);
        let named = named
            .filter(|name| name != Path::new("-"))
            .map(|name| self.cwd.join(name));
        let redirected = stage.streams.stdin.as_ref().map(|(_, path)| path);
        match (named.as_ref().or(redirected), piped) {
            (Some(path), _) => {
                let fits = path
                    .metadata()
                    .is_ok_and(|file| file.is_file() && file.len() <= MAX_KEPT_INPUT);
                Ok(fits.then(|| fs::read(path).ok()).flatten())
            }
            (None, Some(spool)) => spool.contents(MAX_KEPT_INPUT),
            (None, None) => Ok(Some(Vec::new())),
        }
    }

    /// Gives each failed command the contents of the files that the pipeline wrote.
    fn show_redirected(&self, stages: &[Stage], results: &mut [CommandResult]) {
        for result in results.iter_mut().filter(|result| result.status != 0) {
            let written = stages.iter().flat_map(|stage| &stage.streams.written);
            for (name, path) in written.filter(|(_, path)| path.is_file()) {
                let mut contents = Capture::new(self.context.log_bytes);
                if File::open(path)
                    .and_then(|mut file| io::copy(&mut file, &mut contents))
                    .is_ok()
                {
                    result.redirected.push((name.clone(), contents));
                }
            }
            result.redirected.sort_by(|a, b| a.0.cmp(&b.0));
        }
    }
}

/// How a group of commands is joined to the rest of its pipeline.
pub struct Links<'a> {
    /// The index of the group's first command.
    pub start: usize,
    /// What the command before wrote. Whatever is left unread goes to that command's log.
    pub input: Option<Spool>,
    /// `None` at the end of the pipeline.
    pub output: Option<&'a mut Spool>,
}
