//! Matches a program's output against the CHECK lines of a file.

use std::process::ExitCode;

fn main() -> ExitCode {
    rlit_tool::run_as_process(rlit_filecheck::run_standalone)
}
