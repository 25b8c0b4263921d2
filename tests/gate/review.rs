//! What the digest says of changes and of other failures, and `--review`.

use crate::backend::*;

#[test]
fn a_crash_is_named_by_its_pass_and_its_function() {
    let suite = suite();
    let dump = "PLEASE submit a bug report to the address below\nStack dump:\n\
        1.\tRunning pass \"manager\" on module \"m\"\n2.\tRunning pass \"select\" on function \"half\"\n\
        #3 0x1234 llvm::report_fatal_error(char const*)";
    for (cause, expected) in [
        (
            "",
            "signal 6: Running pass \"select\" on function \"half\"\n",
        ),
        (
            "Assertion x failed.\n",
            "signal 6: Assertion x failed.\n  during   Running pass \"select\" on function \"half\"\n",
        ),
    ] {
        let script = format!("#!/bin/sh\necho '{cause}{dump}' >&2\nulimit -c 0\nkill -ABRT $$\n");
        let run = suite
            .write_program("crashing", &script)
            .run("-Dllc=./crashing .");
        run.exits(1).prints(expected);
        assert!(!run.stdout.contains("bug report"), "{run}");
    }
}

#[test]
fn a_diagnostic_that_verify_misses_is_shown_with_its_line() {
    let suite = suite_of(&[("a.t", "RUN: %S/verify %s\n")]);
    let script = "#!/bin/sh\necho \"error: 'expected-error' diagnostics expected but not seen:\" >&2\n\
        echo \"  File $1 Line 7: no such member\" >&2\nexit 1\n";
    let run = suite.write_program("verify", script).run(".");
    run.prints("a.t:7: `verify` exited with status 1: error: 'expected-error' diagnostics expected but not seen: no such member\n");
}

#[test]
fn the_rerun_line_keeps_an_argument_file_and_no_hint_repeats_an_option() {
    let suite = suite_of(&[]);
    let names = Vec::from_iter((0..9).map(|n| format!("t{n}.t")));
    for (status, name) in (1..).zip(&names) {
        suite.write(name, format!("RUN: sh -c 'exit {status}'\n"));
    }
    suite.write("list", names.join("\n"));
    let run = suite.run("@list");
    run.prints("Rerun:  rlit --filter-failed @list\n")
        .prints("With --report-dir");
    let run = suite.run("--report-dir out @list");
    run.prints("3 more failures. The HTML report shows them all.");
}

#[test]
fn a_new_test_is_pointed_to_the_updater() {
    let lines = HAND_WRITTEN
        .lines()
        .filter(|line| !line.starts_with("; CHECK"));
    let suite = suite_of(&[("new.t", &Vec::from_iter(lines).join("\n"))]);
    suite
        .run(".")
        .exits(1)
        .prints("`update-checks new.t` generates the checks");
}
