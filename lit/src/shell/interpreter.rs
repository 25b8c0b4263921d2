//! The shell's state, and the running of one line in it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Instant;

use super::environment::{Environment, TEST_NAME_VARIABLE};
use super::process::Limits;
use super::results::Abort;
use super::{
    Capture, Command, CommandList, CommandResult, KILLED, Launcher, Programs, Runs, Stop, Trace,
    files, literal,
};
use crate::config::Config;

/// The settings that stay fixed during one attempt at a test.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub config: &'a Config,
    pub programs: Programs<'a>,
    pub launcher: &'a Launcher<'a>,
    pub stop: &'a Stop,
    /// How many bytes a log keeps at each end of an output.
    pub log_bytes: usize,
    /// Record each call of FileCheck.
    pub keep_checks: bool,
    /// Record each call of FileCheck, and let it succeed without running.
    pub skip_checks: bool,
}

/// The shell's state: everything that one line can change for the next.
#[derive(Clone)]
pub struct Shell<'a> {
    pub context: Context<'a>,
    pub(super) cwd: PathBuf,
    /// Where `popd` returns to.
    pub(super) saved_dirs: Vec<PathBuf>,
    pub(super) env: Environment<'a>,
    pub(super) limits: Limits,
}

impl<'a> Shell<'a> {
    pub fn new(context: Context<'a>, cwd: PathBuf, test_name: &str) -> Self {
        let mut env = Environment::new(&context.config.environment);
        env.set(TEST_NAME_VARIABLE, test_name);
        Self {
            context,
            cwd,
            saved_dirs: Vec::new(),
            env,
            limits: Limits::default(),
        }
    }

    /// Runs `list`, the parsed form of `text`. As in lit, each `%{readfile:}` is read twice: before
    /// the line starts, for the log, and again by its command.
    pub fn run_line(&mut self, text: &str, list: &CommandList) -> Trace {
        if files::split_readfile(text.as_bytes()).is_none() {
            return self.run(list);
        }
        let announcement = Command::new(
            ["@echo".into(), literal::restore(text).into_owned()].map(OsString::from_vec),
        );
        match files::read_files(&announcement.words, &self.cwd) {
            Ok(words) => Trace {
                text: Some(words[1].text.to_string_lossy().into_owned()),
                ..self.run(list)
            },
            Err(abort) => {
                let mut trace = Trace::default();
                self.record_abort(&announcement, abort, &mut trace);
                trace
            }
        }
    }

    pub fn run(&mut self, list: &CommandList) -> Trace {
        let (start, mut trace) = (Instant::now(), Trace::default());
        for pipeline in &list.pipelines {
            let is_due = match pipeline.runs {
                Runs::Always => true,
                Runs::OnSuccess => trace.status == 0,
                Runs::OnFailure => trace.status != 0,
            };
            if !is_due {
                continue;
            }
            if let Err((index, abort)) = self.run_pipeline(&pipeline.commands, &mut trace) {
                self.record_abort(&pipeline.commands[index], abort, &mut trace);
                break;
            }
            // Neither `not` nor `||` may turn being stopped into a success.
            if trace.was_stopped() {
                trace.status = KILLED;
                break;
            }
        }
        trace.elapsed = start.elapsed();
        trace
    }

    fn record_abort(&self, command: &Command, abort: Abort, trace: &mut Trace) {
        trace.status = 127;
        trace.unresolved = matches!(abort, Abort::Unresolved(_));
        let (Abort::Failed(message) | Abort::Unresolved(message)) = abort;
        let mut result = self.blank_result(command);
        result.status = trace.status;
        result.stderr.push(message.as_bytes());
        result.stopped = self.context.stop.is_fired();
        trace.commands.push(result);
    }

    pub(super) fn blank_result(&self, command: &Command) -> CommandResult {
        CommandResult {
            command: command.to_string(),
            stdout: Capture::new(self.context.log_bytes),
            stderr: Capture::new(self.context.log_bytes),
            ..CommandResult::default()
        }
    }
}
