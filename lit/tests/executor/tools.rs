//! In-process tools, and when FileCheck is the suite's own.

use rlit_lit::exec::Options;
use rlit_lit::result::ResultCode;
use rlit_tool::Invocation;

use crate::fixture::Fixture;

/// Whether `line` starts the suite's FileCheck.
fn uses_own(suite: &Fixture, line: &str) -> bool {
    suite.program("FileCheck", "touch used");
    suite.run(format!("RUN: echo a | {line}\nCHECK: a"));
    std::fs::remove_file(suite.root.join("used")).is_ok()
}

#[test]
fn filecheck_runs_in_process_unless_the_test_is_about_it() {
    let mut suite = Fixture::new();
    for line in [
        "FileCheck %s",
        "%S/bin/FileCheck %s",
        "env A=1 FileCheck %s < %s",
    ] {
        assert!(!uses_own(&suite, line), "{line}");
    }
    for line in [
        "not FileCheck %s",
        "FileCheck %s | cat",
        "FileCheck %s 2> %t",
        "%S/bin/FileCheck --from-the-future %s",
        "env FILECHECK_OPTS=--from-the-future FileCheck %s",
    ] {
        assert!(uses_own(&suite, line), "{line}");
    }
    let huge = std::fs::File::create(suite.root.join("huge")).unwrap();
    huge.set_len(33 << 20).unwrap();
    assert!(uses_own(&suite, "FileCheck %s < huge") && uses_own(&suite, "cat huge | FileCheck %s"));
    suite.settings.own_filecheck = true;
    assert!(uses_own(&suite, "FileCheck %s"));
}

#[test]
fn without_llvm_filecheck_always_runs_in_process() {
    let suite = Fixture::new();
    suite
        .passes("RUN: echo b | not FileCheck %s 2>&1 | grep 'expected string not found'\nCHECK: a");
    suite.fails(
        "RUN: echo a | %S/missing/FileCheck %s\nCHECK: a",
        "command not found",
    );
}

#[test]
fn only_llvms_count_is_stood_in_for() {
    let suite = Fixture::new();
    suite.program("count", "echo mine");
    assert_eq!(suite.stdout("count 0"), "mine\n");
    suite.program("FileCheck", "");
    assert_eq!(suite.stdout("count 0"), "");
}

fn shout(call: Invocation) -> u8 {
    let text = std::io::read_to_string(call.stdin).unwrap();
    assert!(!text.is_empty(), "nothing to shout");
    call.stdout
        .write_all(text.to_uppercase().as_bytes())
        .unwrap();
    0
}

#[test]
fn a_name_can_mean_a_registered_tool_or_another_program() {
    let mut suite = Fixture::new();
    suite.settings.in_process.insert("shout".to_owned(), shout);
    suite.config.tools = [("llc".into(), "shout".into()), ("opt".into(), "rev".into())].into();
    assert_eq!(suite.stdout("echo ab | llc | opt"), "BA\n");
    suite.config.tools.insert("llc".into(), "llc-99".into());
    suite.fails("RUN: llc", "'llc-99' (for llc): command not found");
}

#[test]
fn a_panic_fails_the_test_even_under_not() {
    let mut suite = Fixture::new();
    suite.settings.in_process.insert("shout".to_owned(), shout);
    suite.fails("RUN: not shout || true", "shout panicked: nothing to shout");
}

#[test]
fn a_test_of_known_tools_leaves_nothing_behind() {
    let suite = Fixture::new();
    suite.passes("RUN: echo a | FileCheck %s\nCHECK: a");
    assert!(!suite.root.join("Output").exists());
}

#[test]
fn what_filecheck_reads_can_be_kept() {
    let mut suite = Fixture::new();
    suite.program("FileCheck", "grep -q 1 || false");
    let source = "RUN: seq 2 | FileCheck %s\nRUN: echo 1 > %t; FileCheck < %t %s\n\
                  RUN: sh -c 'echo 3; false' | FileCheck %s\nCHECK: 1";
    for (own_filecheck, skip_checks) in [(false, false), (true, false), (false, true)] {
        suite.settings.own_filecheck = own_filecheck;
        let outcome = suite.run_with(
            source,
            &Options {
                keep_checks: true,
                skip_checks,
                ..Options::default()
            },
        );
        let checks = outcome
            .lines
            .iter()
            .flat_map(|line| &line.trace.as_ref().unwrap().checks);
        let checks: Vec<_> = checks
            .map(|c| (c.input.as_deref().unwrap(), c.status, c.upstream_ok))
            .collect();
        let expected: [(&[u8], _, _); 3] = [
            (b"1\n2\n", 0, true),
            (b"1\n", 0, true),
            (b"3\n", i32::from(!skip_checks), false),
        ];
        assert_eq!(checks, expected);
    }
}

#[test]
fn a_filter_chooses_lines() {
    let suite = Fixture::new();
    let source = "RUN: false\nRUN: true";
    let outcome = suite.run_with(
        source,
        &Options {
            filter: Some(&|line| line.number == 2),
            ..Options::default()
        },
    );
    assert_eq!(
        (outcome.result.code, outcome.filtered_lines),
        (ResultCode::Pass, 1)
    );
    let outcome = suite.run_with(
        source,
        &Options {
            filter: Some(&|_| false),
            ..Options::default()
        },
    );
    assert_eq!(outcome.result.code, ResultCode::Excluded);
}
