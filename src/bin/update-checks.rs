//! Rewrites the CHECK lines of generated tests from the compiler's output.

use std::io;
use std::process::ExitCode;

use rlit_lit::Host;
use rlit_lit::run::Signals;

fn main() -> io::Result<ExitCode> {
    let host = Host::current(&[("refllc", rlit_refllc::run)])?;
    let signals = Signals::install(&host)?;
    let args: Vec<_> = std::env::args_os().collect();
    let (mut out, mut err) = (io::stdout(), io::stderr());
    let status = rlit_update_checks::cli::main(&args, &host, &signals, &mut out, &mut err);
    Ok(status.into())
}
