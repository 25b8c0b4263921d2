//! Finds lit tests, runs them and reports their results.

use std::os::unix::process::CommandExt;
use std::process::{self, ExitCode};
use std::{env, io};

use rlit::{Rlit, help};
use rlit_gate::Exit;
use rlit_lit::run::Signals;
use rlit_lit::{Host, cli, session};

fn main() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(|error| {
        eprintln!("rlit: error: {error}");
        session::ERROR
    }))
}

fn run() -> io::Result<u8> {
    let host = Host::current(&[("refllc", rlit_refllc::run)])?;
    let command: Rlit = cli::parse(env::args_os(), &host).unwrap_or_else(|error| error.exit());
    if let Some(folder) = command.install_help {
        return help::install(&folder).map(|()| 0);
    }
    let signals = Signals::install(&host)?;
    match rlit_gate::main(
        command.options,
        &host,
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
