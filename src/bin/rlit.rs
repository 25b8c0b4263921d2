//! Finds lit tests, runs them and reports their results.

use std::process::ExitCode;

use rlit_lit::{Host, session};

fn main() -> ExitCode {
    let host = Host::current(&[("refllc", rlit_refllc::run)]);
    let status = host.and_then(|host| rlit::rlit::main(&host));
    ExitCode::from(status.unwrap_or_else(|error| {
        eprintln!("rlit: error: {error}");
        session::ERROR
    }))
}
