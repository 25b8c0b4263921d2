//! Runs a tool as a function call, with the streams that a process would have had.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use rlit_tool::Invocation;
use rlit_tool::files::current_contents;

use super::pipeline::{Failure, Links, plumbing};
use super::redirect::Output;
use super::results::Abort;
use super::stage::Stage;
use super::{KILLED, Shell, Stop};

pub fn run(
    shell: &Shell,
    tool: impl FnOnce(Invocation) -> u8,
    stage: &Stage,
    mut links: Links,
) -> Result<(), Failure> {
    let (stop, started) = (shell.context.stop, Instant::now());
    let (before, rest) = links.results.split_at_mut(links.start);
    let result = &mut rest[0];
    let stdin: &mut dyn Read = match (&stage.streams.stdin, &mut links.input) {
        (Some((file, _)), _) => {
            &mut current_contents(file.try_clone().map_err(plumbing(links.start))?)
        }
        (None, Some(spool)) => spool,
        (None, None) => &mut io::empty(),
    };
    let pipe: &mut dyn Write = match links.output {
        Some(spool) => spool,
        None => &mut result.stdout,
    };
    let sinks = RefCell::new(Sinks {
        pipe,
        log: &mut result.stderr,
    });
    let writer = |output| Writer {
        output,
        sinks: &sinks,
        stop,
    };
    let invocation = Invocation {
        args: &stage.args,
        cwd: &shell.cwd,
        env: &|name| stage.env.get(name).map(ToOwned::to_owned),
        stdin,
        stdout: &mut writer(&stage.streams.stdout),
        stderr: &mut writer(&stage.streams.stderr),
        stderr_is_terminal: false,
        stop: stop.flag(),
    };
    // A panic is a fault in the tool, so no `not` may take it for the failure that a test expects.
    let status = panic::catch_unwind(AssertUnwindSafe(|| tool(invocation))).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message
            .or(payload.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        (
            links.start,
            Abort::Failed(format!("{} panicked: {message}", stage.args[0].display())),
        )
    })?;
    result.elapsed = started.elapsed();
    result.status = if stop.is_fired() {
        KILLED
    } else {
        stage.negations.apply(status.into())
    };
    if let (Some(mut unread), Some(writer)) = (links.input, before.last_mut()) {
        // This is only for the log, which can do without it.
        let _ = io::copy(&mut unread, &mut writer.stdout);
    }
    Ok(())
}

/// The pipe and the log, shared because standard output and standard error may lead to the same
/// one.
struct Sinks<'a> {
    pipe: &'a mut dyn Write,
    log: &'a mut dyn Write,
}

struct Writer<'a, 'b> {
    output: &'a Output,
    sinks: &'a RefCell<Sinks<'b>>,
    stop: &'a Stop,
}

impl Write for Writer<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.stop.is_fired() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        match self.output {
            Output::Pipe => self.sinks.borrow_mut().pipe.write(bytes),
            Output::Log => self.sinks.borrow_mut().log.write(bytes),
            Output::File(file) => (&*file).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
