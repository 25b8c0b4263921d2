//! The `refllc` program: flags, files and exit statuses around the compiler.

mod options;

use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use options::Options;
use options::Request;
use rlit_tool::Invocation;

use crate::compile::{Config, compile_watched};
use crate::error::{Error, Location};
use crate::ir;

/// A whole error message. An empty one fails quietly.
type Failure = String;

fn failure(file: impl Display, error: Error) -> Failure {
    format!("{file}:{error}\n")
}

fn io_failure(file: impl Display, action: &str, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::new(),
        _ => failure(
            file,
            Error::new(Location::START, format!("cannot {action}: {error}")),
        ),
    }
}

/// Runs `refllc`. On an error the status is 1, and no assembly is written.
pub fn run(mut invocation: Invocation<'_>) -> u8 {
    let Err(message) = try_run(&mut invocation) else {
        return 0;
    };
    // If this fails too, there is nowhere left to report it.
    let _ = invocation.stderr.write_all(message.as_bytes());
    1
}

fn try_run(invocation: &mut Invocation<'_>) -> Result<(), Failure> {
    let args = invocation.args;
    let usage_failure = |error| failure("<command line>", error);
    let options = match options::parse(args).map_err(usage_failure)? {
        Request::Compile(options) => options,
        Request::Show(text) => return write(invocation, None, &text),
    };
    let input = file(&options.input);
    let name = input.unwrap_or(Path::new("<stdin>")).display();
    let source = read(invocation, input).map_err(|error| io_failure(&name, "read", &error))?;
    let config = options
        .config(args, || ir::Index::new(&source).triple)
        .map_err(usage_failure)?;
    let assembly = compile(invocation, &source, &config, options.print_after_all)
        .map_err(|error| failure(&name, error))?;
    let output = options.output.clone().or_else(|| input.map(default_output));
    write(invocation, output.as_deref().and_then(file), &assembly)
}

/// The file that `path` names, or `None` for `-`.
fn file(path: &Path) -> Option<&Path> {
    (path != Path::new("-")).then_some(path)
}

fn default_output(input: &Path) -> PathBuf {
    match input.extension().is_some_and(|extension| extension == "ll") {
        true => input.with_extension("s"),
        false => input.with_added_extension("s"),
    }
}

fn read(invocation: &mut Invocation<'_>, input: Option<&Path>) -> io::Result<Vec<u8>> {
    let reader = match input {
        Some(path) => invocation.open(path)?,
        None => Box::new(&mut *invocation.stdin),
    };
    let mut source = Vec::with_capacity(1 << 16);
    // One byte more than the parser takes, so that it refuses the rest.
    reader
        .take(ir::MAX_SOURCE_BYTES as u64 + 1)
        .read_to_end(&mut source)?;
    Ok(source)
}

fn write(
    invocation: &mut Invocation<'_>,
    output: Option<&Path>,
    text: &str,
) -> Result<(), Failure> {
    let written = match output {
        Some(path) => invocation.write(path, text.as_bytes()),
        None => invocation
            .stdout
            .write_all(text.as_bytes())
            .and_then(|()| invocation.stdout.flush()),
    };
    written.map_err(|error| {
        io_failure(
            output.unwrap_or(Path::new("<stdout>")).display(),
            "write",
            &error,
        )
    })
}

fn compile(
    invocation: &mut Invocation<'_>,
    source: &[u8],
    config: &Config,
    traced: bool,
) -> Result<String, Error> {
    let mut list = |function: &str, stage: &str, code: &dyn Display| {
        let listing = format!("# *** @{function} after {stage} ***\n{code}\n");
        let _ = invocation.stderr.write_all(listing.as_bytes());
    };
    compile_watched(
        source,
        config,
        invocation.stop,
        if traced { Some(&mut list) } else { None },
    )
}
