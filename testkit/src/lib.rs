//! Finds the peer programs that rlit's tests compare against.
//!
//! A test whose peer is missing says so and returns. CI sets `RLIT_REQUIRE_PEERS`, which makes a
//! missing peer a failure.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

const REQUIRE_PEERS: &str = "RLIT_REQUIRE_PEERS";

/// The LLVM 22 program `name`, such as `llc` or `FileCheck`, from the folder of Debian's `llc-22`.
pub fn llvm_tool(name: &str) -> Option<PathBuf> {
    let llc = on_path("llc-22").and_then(|link| link.canonicalize().ok());
    let tool = llc.map(|llc| llc.with_file_name(name));
    required(&format!("LLVM 22's {name}"), tool.filter(|t| t.exists()))
}

/// The program `name` on PATH, such as `lit` or `bazel`.
pub fn program(name: &str) -> Option<PathBuf> {
    required(name, on_path(name))
}

/// Whether to do something that is too slow for a run by hand. In CI the answer is yes.
pub fn has_time_for(what: &str) -> bool {
    let in_ci = env::var_os(REQUIRE_PEERS).is_some();
    if !in_ci {
        say_skipped(&format!("{what} takes long; set {REQUIRE_PEERS} to run it"));
    }
    in_ci
}

fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

fn required(what: &str, found: Option<PathBuf>) -> Option<PathBuf> {
    if found.is_none() {
        assert!(
            env::var_os(REQUIRE_PEERS).is_none(),
            "{what} is not installed"
        );
        say_skipped(&format!("{what} is not installed"));
    }
    found
}

fn say_skipped(reason: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    // Unlike `eprintln!`, this is not captured by the test harness.
    let _ = writeln!(io::stderr(), "SKIPPED {test}: {reason}");
}
