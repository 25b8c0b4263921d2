use rlit_lit::result::ResultCode;

use crate::fixture::Fixture;

#[test]
fn operators_bind_from_the_left() {
    let suite = Fixture::new();
    assert_eq!(suite.stdout("false && echo a || echo b"), "b\n");
    assert_eq!(suite.stdout("true || echo a && echo b"), "b\n");
    suite.passes("RUN: false; true");
    suite.fails(
        "RUN: no-such-program || true",
        "'no-such-program': command not found",
    );
}

#[test]
fn a_pipeline_has_its_last_failing_status_unless_pipefail_is_off() {
    let mut suite = Fixture::new();
    let source = "RUN: sh -c 'exit 2' | sh -c 'exit 3' | true";
    suite.fails(source, "Exit Code: 3");
    suite.config.pipefail = false;
    suite.passes(source);
}

#[test]
fn much_data_passes_between_processes_and_tools_in_any_order() {
    let line = "head -c 20000000 /dev/zero | cat | tr '\\0' '\\n' | tr x y | cat | cat | wc -l";
    assert_eq!(Fixture::new().stdout(line).trim(), "20000000");
}

#[test]
fn a_reader_that_ends_early_does_not_kill_its_writer() {
    let suite = Fixture::new();
    for line in [
        "seq 200000 | head -1",
        "seq 200000 | cat | head -1",
        "seq 200000 | true",
    ] {
        suite.expect(
            &format!("RUN: {line}"),
            ResultCode::Pass,
            &["data was truncated"],
        );
    }
}

#[test]
fn redirections_apply_in_order() {
    let suite = Fixture::new();
    suite.program("both", "echo out; echo err >&2");
    assert_eq!(suite.stdout("both 2>&1 | cat"), "out\nerr\n");
    assert_eq!(suite.stdout("both 2>&1 > a | cat"), "err\n");
    suite.passes("RUN: both > b 2>&1 && both &> c && both >> a 2> d && both 2>> d");
    let files = ["a", "b", "c", "d"].map(|name| suite.read(name));
    assert_eq!(
        files,
        ["out\nout\n", "out\nerr\n", "out\nerr\n", "err\nerr\n"]
    );
    assert_eq!(suite.stdout("echo piped | sort < d"), "err\nerr\n");
    assert_eq!(
        suite.stdout("cat missing 2>&1 | cat"),
        "[Errno 2] No such file or directory: 'missing'\n"
    );
}

#[test]
fn a_bad_redirection_is_named() {
    let suite = Fixture::new();
    suite.fails("RUN: true 1>&2", "Unsupported redirect: (('>&', 1), '2')");
    suite.expect(
        "RUN: not cat < missing",
        ResultCode::Unresolved,
        &["No such file or directory: 'missing'"],
    );
}

#[test]
fn negations_tell_crashes_from_failures() {
    let suite = Fixture::new();
    suite.program("crash", "kill -ABRT $$");
    for line in [
        "not false",
        "not not true",
        "! crash",
        "not --crash crash",
        "not not --crash true",
    ] {
        suite.passes(&format!("RUN: {line}"));
    }
    for line in [
        "not true",
        "not crash",
        "not --crash false",
        "not --crash true",
        "not --crash not crash",
    ] {
        suite.fails(&format!("RUN: {line}"), "exit status: 1");
    }
    suite.fails("RUN: crash", "exit status: -6");
    assert_eq!(
        suite.stdout("not --crash crash 2>&1 | cat"),
        "error: Aborted\n"
    );
    assert_eq!(
        suite.stdout("not --crash printenv LLVM_DISABLE_SYMBOLIZATION"),
        "1\n"
    );
}

#[test]
fn env_changes_one_command_and_export_all_later_ones() {
    let suite = Fixture::new();
    assert_eq!(
        suite.stdout("export A=1; env B=2 env -u A C=3 sh -c 'echo $A$B$C'"),
        "23\n"
    );
    assert_eq!(
        suite.stdout("export A=1; env B=2 true; sh -c 'echo $A$B'"),
        "1\n"
    );
    assert_eq!(suite.stdout("env -i A=1 | cat"), "A=1\n");
    assert_eq!(
        suite.stdout("printenv LIT_CURRENT_TESTCASE"),
        "suite :: a.test\n"
    );
}

#[test]
fn globs_expand_to_sorted_paths_and_skip_hidden_files() {
    let suite = Fixture::new();
    for name in ["d/b.x", "d/a.x", "d/.c.x", "d/a.y"] {
        suite.write(name, name);
    }
    assert_eq!(suite.stdout("cat d/*.x ?/[a].*"), "d/a.xd/b.xd/a.xd/a.y");
    assert_eq!(suite.stdout("echo none* 'd/*' | cat"), "none* d/*\n");
    suite.fails("RUN: cat < d/*.x", "expanded to multiple files");
}

#[test]
fn readfile_gives_one_word_and_shows_in_the_log() {
    let suite = Fixture::new();
    let source = "RUN: echo -n 'a b' > %t\nRUN: printf '[%%s]' x%{readfile:%t}";
    suite.expect(
        source,
        ResultCode::Pass,
        &["\nprintf '[%s]' xa b\n", "# | [xa b]\n"],
    );
    suite.fails(
        "RUN: echo %{readfile:missing}",
        "readfile substitution does not exist",
    );
}

#[test]
fn the_external_shell_runs_all_lines_as_one_script() {
    let mut suite = Fixture::new();
    suite.config.external_shell = true;
    let source = "RUN: A=$(echo -n x | tee %t)\nRUN: (echo $A %{readfile:%t})\nRUN: false | true\nRUN: echo late";
    let result = suite.expect(
        source,
        ResultCode::Fail,
        &["--\nx x\n", "false | true # RUN: at line 3\n"],
    );
    assert!(!result.output.contains("late"));
}
