//! The `rlit` program: its command line, and the driver that joins the runner to the gate.
//!
//! While tests run, `inspect` hands each one's outcome to the gate. What the gate finds goes into
//! one report, which `driver` prints and `publish` writes.

mod arguments;
mod driver;
mod inspect;
mod linting;
mod options;
mod prefix;
mod publish;
mod review;
mod values;
mod watch;
mod watching;

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::{env, process};

pub use options::command;
use rlit_gate::Options;
use rlit_lit::Host;
use rlit_lit::run::Signals;

use self::driver::Exit;
use crate::help;

/// Something that keeps a run from starting, or its reports from being written.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Run(#[from] rlit_lit::Error),
    #[error(transparent)]
    Gate(#[from] rlit_gate::Error),
    #[error("no RUN line uses the prefix {prefix}; the prefixes are: {known}")]
    UnknownPrefix { prefix: String, known: String },
}

/// Runs the program as this process, and returns its exit status.
pub fn main(host: &Host) -> io::Result<u8> {
    let request = arguments::parse(env::args_os(), host).unwrap_or_else(|error| error.exit());
    if let Some(folder) = request.install_help {
        return help::install(&folder).map(|()| 0);
    }
    if request.print_cmake_launcher {
        let script = rlit_lit::cmake_launcher(&host.executable);
        return io::stdout().write_all(script.as_bytes()).map(|()| 0);
    }
    let options = Options {
        run: request.run,
        modes: request.modes,
    };
    let signals = Signals::install(host)?;
    match driver::main(
        options,
        host,
        &signals,
        &mut io::stdout(),
        &mut io::stderr(),
    ) {
        Exit::Status(status) => Ok(status),
        Exit::Restart => Err(process::Command::new(&host.executable)
            .args(env::args_os().skip(1))
            .exec()),
    }
}
