use rlit_lit::exec::Options;
use rlit_lit::result::ResultCode;

use crate::fixture::Fixture;

/// A suite whose `meet -A -B` signals A and waits for B, and whose `note A` records its start and end.
fn suite() -> Fixture {
    let mut suite = Fixture::new();
    suite.program(
        "meet",
        "touch ./$1; until [ -e ./$2 ]; do sleep 0.01; done; echo ${1#-}; exit ${3#-}",
    );
    suite.program("note", "echo start >> notes; sleep 0.05; echo end >> notes");
    suite.config.side_by_side.extra = ["meet".to_owned(), "note".to_owned()].into();
    suite
}

#[test]
fn independent_lines_overlap_and_are_logged_in_order() {
    let log = suite()
        .passes("RUN: meet -a -c\nRUN: meet -b -a\nRUN: meet -c -b")
        .output;
    assert!(
        log.lines()
            .filter(|line| line.starts_with("# | "))
            .eq(["# | a", "# | b", "# | c"])
    );
}

#[test]
fn other_lines_wait_their_turn() {
    for (line, enabled) in [
        ("note %t", true),
        ("note > x", true),
        ("cd . && note", true),
        ("note", false),
    ] {
        let mut suite = suite();
        suite.config.side_by_side.enabled = enabled;
        suite.passes(&format!("RUN: note\nRUN: {line}\nRUN: note"));
        assert_eq!(suite.read("notes"), "start\nend\n".repeat(3), "{line}");
    }
}

#[test]
fn the_first_line_to_fail_in_order_decides_and_ends_the_later_ones() {
    let result = suite().fails(
        "RUN: meet -a -b -3\nRUN: meet -b -b -4\nRUN: meet -c -never",
        "Exit Code: 3",
    );
    assert!(!result.output.contains("line 2"));
}

#[test]
fn going_on_after_a_failure_changes_neither_verdict_nor_log() {
    let suite = suite();
    let source =
        "RUN: true\nRUN: false\nRUN: false\nRUN: touch x\nRUN: true\nRUN: cd bin\nRUN: true";
    let outcome = suite.run_with(
        source,
        &Options {
            keep_going: true,
            ..Options::default()
        },
    );
    let statuses = outcome
        .lines
        .iter()
        .map(|line| Some(line.trace.as_ref()?.status));
    assert_eq!(
        statuses.collect::<Vec<_>>(),
        [Some(0), Some(1), Some(1), None, Some(0), None, None]
    );
    assert_eq!(outcome.result.code, ResultCode::Fail);
    assert_eq!(outcome.result.output, suite.run(source).output);
}

#[test]
fn a_timeout_among_the_extra_lines_is_still_a_failure() {
    let mut suite = suite();
    suite.config.timeout = Some(std::time::Duration::from_secs(1));
    let options = Options {
        keep_going: true,
        ..Options::default()
    };
    assert_eq!(
        suite
            .run_with("RUN: false\nRUN: meet -a -never", &options)
            .result
            .code,
        ResultCode::Fail
    );
}

#[test]
fn idle_threads_start_with_the_lines_that_were_slow() {
    let suite = suite();
    // Unless the last line starts early, all four threads wait for it.
    let source = "RUN: meet -a -z\n".repeat(5) + "RUN: meet -z -z";
    let options = Options {
        slow_lines: &[6],
        ..Options::default()
    };
    assert_eq!(
        suite.run_with(source, &options).result.code,
        ResultCode::Pass
    );
    let outcome = suite.run_with("RUN: true\nRUN: sleep 0.5\nRUN: true", &Options::default());
    assert_eq!(outcome.slow_lines()[0], 2);
}

#[test]
fn dependent_lines_can_go_on_while_only_filecheck_fails() {
    let source = "RUN: echo a > %t\nRUN: FileCheck %s < %t\nRUN: echo b > %t\n\
                  RUN: false | FileCheck %s\nRUN: echo c > %t\nCHECK: x";
    let options = Options {
        keep_checks: true,
        keep_going: true,
        past_failed_checks: true,
        ..Options::default()
    };
    let suite = suite();
    let result = suite.run_with(source, &options).result;
    assert_eq!(suite.read("Output/a.test.tmp"), "b\n");
    assert_eq!(result.output, suite.run(source).output);
}
