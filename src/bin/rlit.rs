//! Finds lit tests, runs them and reports their results.

use std::io;
use std::process::ExitCode;

use clap::Parser;
use rlit_lit::cli::{self, Options};
use rlit_lit::run::Signals;
use rlit_lit::{Host, Session, session};

/// Runs lit test suites.
#[derive(Parser)]
#[command(name = "rlit", version)]
struct Command {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(|error| {
        eprintln!("rlit: error: {error}");
        session::ERROR
    }))
}

fn run() -> Result<u8, Box<dyn std::error::Error>> {
    let host = Host::current(&[("refllc", rlit_refllc::run)])?;
    let Command { options } = cli::parse(std::env::args_os(), &host).unwrap_or_else(|e| e.exit());
    let signals = Signals::install(&host)?;
    let (mut out, mut err) = (io::stdout(), io::stderr());
    let mut session = Session::new(&options, &host, &mut out, &mut err);
    Ok(session.main(&(), &signals).unwrap_or_else(|error| {
        session.console.error(&error);
        session::ERROR
    }))
}
