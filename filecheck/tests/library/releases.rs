//! What LLVM changed after 22, and how FileCheck chooses whom to follow.

use std::process::Command;

use crate::harness::{Output, Sandbox};

fn as_main(options: &[&str], checks: &str, input: &str) -> Output {
    let mut sandbox = Sandbox::new(checks);
    sandbox.llvm_version = Some("23");
    sandbox.run(&[&["checks"], options].concat(), input)
}

fn dump(output: &Output) -> Vec<&str> {
    let lines = output.stderr.lines().skip_while(|&line| line != "<<<<<<");
    lines.map(str::trim_end).collect()
}

/// A line that defines `count` variables and then uses the last.
fn referring_to(count: usize) -> String {
    let definitions: String = (1..=count).map(|n| format!("[[V{n}:.]]")).collect();
    format!("CHECK: <{definitions}=[[V{count}]]>\n")
}

#[test]
fn a_line_can_refer_back_to_its_twentieth_variable() {
    let letters = "abcdefghijklmnopqrst";
    let status = |checks: &str, last| as_main(&[], checks, &format!("<{letters}={last}>\n")).status;
    let by_number = format!(r"CHECK: {{{{{}=(\g{{20}})}}}}", "([a-z])".repeat(20));
    for checks in [referring_to(20), by_number] {
        assert_eq!((status(&checks, 't'), status(&checks, 's')), (0, 1));
    }
    let refused = as_main(&[], &referring_to(21), "x\n");
    assert_eq!(refused.status, 2);
    assert!(refused.stderr.contains("more than 20 variables"));
}

#[test]
fn the_filecheck_on_path_decides_unless_the_variable_does() {
    let mut sandbox = Sandbox::new(referring_to(10));
    let status = |sandbox: &Sandbox| sandbox.run(&["checks"], "<abcdefghij=j>\n").status;
    sandbox.llvm_version = None;
    assert_eq!(status(&sandbox), 0);

    for (version, expected) in [
        ("  LLVM version 23.0.0git", 0),
        ("FileCheck 1.0", 0),
        ("Debian LLVM version 22.1.8", 2),
    ] {
        // A file that this process wrote could still be open in a child of another test, and not run.
        let script = format!("#!/bin/sh\necho >> \"$0.calls\"\necho '{version}'\n");
        sandbox.write("script", script);
        let mut install = Command::new("install");
        install
            .args(["script", "FileCheck"])
            .current_dir(sandbox.path());
        assert!(install.status().unwrap().success());
        assert_eq!(
            [status(&sandbox), status(&sandbox)],
            [expected; 2],
            "{version}"
        );
    }
    let calls = std::fs::read(sandbox.path().join("FileCheck.calls")).unwrap();
    assert_eq!(calls.len(), 3, "each build is asked once");
    sandbox.llvm_version = Some("23");
    assert_eq!(status(&sandbox), 0);
}

#[test]
fn check_prefix_takes_a_list() {
    let status = |input| as_main(&["--check-prefix=A,B"], "A: a\nB: b\n", input).status;
    assert_eq!((status("a b\n"), status("a c\n")), (0, 1));
}

#[test]
fn braces_bound_a_search_over_several_lines() {
    let output = as_main(&[], "CHECK: mul\nCHECK: add [[R:v.]]\n", "mul v0\nadc v1\n");
    let expected = [
        "<<<<<<",
        "           1: mul v0",
        "check:2'0       {      search range start (exclusive)",
        "check:2'1              error: no match found in search range",
        "check:2'2              pattern attempts to capture variables: \"R\"",
        "           2: adc v1",
        "check:2'3     ?        possible intended match",
        "check:2'4            } search range end (exclusive)",
        ">>>>>>",
    ];
    assert_eq!(dump(&output), expected);
}

#[test]
fn braces_bound_the_gap_in_which_a_forbidden_pattern_is() {
    let checks = "CHECK: a\nCHECK-NOT: nop\nCHECK: z\n";
    let output = as_main(&["--dump-input-label-width=12"], checks, "a nop z\n");
    let expected = [
        "<<<<<<",
        "           1: a nop z",
        "not:2'0       {     }   search range (exclusive bounds)",
        "not:2'1         !~~     error: no match expected",
        ">>>>>>",
    ];
    assert_eq!(dump(&output), expected);
}
