//! The reference compiler.

use std::process::ExitCode;

fn main() -> ExitCode {
    rlit_tool::run_as_process(rlit_refllc::run)
}
