//! Gives each RUN line a file of its own for the coverage that instrumented programs record.

use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use crate::analysis::{RunLine, Surroundings};
use crate::shell::literal;
use crate::test::Test;

/// Prefixes `line`, the test's `index`th, with an `export` of its own `LLVM_PROFILE_FILE`.
pub fn with_own_profile(test: &Test, index: usize, line: &RunLine) -> RunLine {
    let path = &test.path_in_suite;
    // Scripts that gather the files know them by the names that their release of lit gives.
    let name = match test.config.lit_release {
        ..23 => path.file_stem().unwrap_or_default().as_bytes().to_vec(),
        _ => [
            &path.as_os_str().as_bytes().replace("/", "_")[..],
            b"-%p-%m",
        ]
        .concat(),
    };
    let export = format!(
        "export LLVM_PROFILE_FILE={}{index}.profraw",
        literal::protect(&name)
    );
    let text = match line.protected.as_str() {
        "" => export,
        command => format!("{export}; {command}"),
    };
    let surroundings = Surroundings {
        source: &test.source_path(),
        temp_base: &test.temp_base(),
        suite_tools: &test.config.side_by_side.extra,
    };
    RunLine::new(line.number, "", text, line.uses_temp, surroundings)
}
