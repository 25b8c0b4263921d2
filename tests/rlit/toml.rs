//! lit.toml, lit.local.toml and the search for tests.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use crate::fixture::{FAILS, PASSES, Suite};

#[test]
fn the_search_honours_suffixes_excludes_and_nested_suites() {
    let files = [
        ("a.t", PASSES),
        ("deep/er/b.t", PASSES),
        ("skip.t", FAILS),
        ("other.u", FAILS),
        (".hidden.t", FAILS),
        ("deep/Inputs/c.t", FAILS),
        ("deep/Output/d.t", FAILS),
        (
            "local/lit.local.toml",
            "suffixes = ['.u']\nexcludes = ['no.u']",
        ),
        ("local/e.u", PASSES),
        ("local/e.t", FAILS),
        ("local/no.u", FAILS),
        ("local/Inputs/f.u", FAILS),
        ("inner/lit.toml", "suffixes = ['.v']"),
        ("inner/g.v", PASSES),
    ];
    let suite = Suite::new("excludes = ['Inputs', 'skip.t']", &files);
    let run = suite.run(".");
    run.gives(&["PASS a.t", "PASS deep/er/b.t", "PASS local/e.u", "PASS g.v"]);
    run.prints("PASS: inner :: g.v").exits(0);
    suite.run("deep/../local/e.u").gives(&["PASS local/e.u"]);
    let excluded = suite.run("skip.t");
    excluded.exits(2).complains("'skip.t' contained no tests");
    suite.run("local/e.t").complains(r#"suffixes = [".u"]"#);
}

#[test]
fn a_folder_of_suites_stands_for_them() {
    let config = "suffixes = ['.t']";
    let suites = Suite::empty();
    suites.write_all(&[("x/lit.toml", config), ("y/lit.toml", config)]);
    suites.write_all(&[("x/a.t", PASSES), ("y/b.t", FAILS), ("c.t", FAILS)]);
    suites.run(".").gives(&["PASS a.t", "FAIL b.t"]);
}

#[test]
fn odd_names_and_links_are_found_once_and_a_broken_link_is_a_failure() {
    let suite = Suite::new("", &[("with space/a b.t", "RUN: cat %s\n")]);
    suite.write(OsStr::from_bytes(b"caf\xe9.t"), PASSES);
    symlink("..", suite.path("with space/loop")).unwrap();
    symlink("nowhere", suite.path("broken.t")).unwrap();
    symlink("nowhere", suite.path("broken")).unwrap();
    symlink("itself", suite.path("itself")).unwrap();
    let expected = [
        "PASS with space/a b.t",
        "PASS caf\u{fffd}.t",
        "UNRESOLVED broken.t",
    ];
    suite.run(". -o out.json").gives(&expected).exits(1);
}

#[test]
fn local_files_add_to_and_override_what_they_inherit() {
    let root = "features = ['outer']\npass-environment = ['PASSED']\n\
        [environment]\nA = 'root'\nB = 'root'\n\
        [substitutions]\n'%cc' = 'c'\n'%ccxx' = 'c++'\n'%o' = '%cc -O1'";
    let local = "features = ['inner']\n[environment]\nB = 'local'\n[substitutions]\n'%cc' = 'gcc'";
    let test = "REQUIRES: outer, inner\n\
        RUN: sh -c 'echo $A $B $PASSED [$HIDDEN] %ccxx %o' | FileCheck %s\n\
        CHECK: root local yes [] c++ gcc -O1\n";
    let files = [("d/lit.local.toml", local), ("d/a.t", test), ("a.t", test)];
    let run = Suite::new(root, &files).run_with(".", &[("PASSED", "yes"), ("HIDDEN", "no")]);
    run.gives(&["PASS d/a.t", "UNSUPPORTED a.t"]);
}

#[test]
fn a_parameter_switches_what_a_tool_name_means() {
    let files = [
        ("a.t", "RUN: cc\n"),
        ("b.t", "REQUIRES: cc=good\nRUN: true\n"),
    ];
    let suite = Suite::new("[tools]\ncc = 'bin/good'", &files);
    suite.write_program("bin/good", "#!/bin/sh\n");
    suite.run(".").gives(&["PASS a.t", "PASS b.t"]);
    suite
        .run(". -Dcc=false")
        .gives(&["FAIL a.t", "UNSUPPORTED b.t"]);
    let misspelled = suite.run(". -Dccc=false");
    misspelled.exits(2).complains("did you mean `cc`?");
}

#[test]
fn a_suite_is_unsupported_without_its_tools_unless_the_user_named_one() {
    let suite = Suite::new(
        "requires-tools = ['no-such-cc']",
        &[("a.t", "RUN: no-such-cc\n")],
    );
    let absent = suite.run(". -a");
    absent
        .gives(&["UNSUPPORTED a.t"])
        .prints("no-such-cc is not installed");
    suite.run(". -Dno-such-cc=true").gives(&["PASS a.t"]);
    suite.run(". -Dno-such-cc=misspelled").gives(&["FAIL a.t"]);
    suite.write_program("bin/no-such-cc", "#!/bin/sh\n");
    suite.run(". --path bin").gives(&["PASS a.t"]);
}

#[test]
fn a_bad_config_is_an_error_with_its_file_line_and_cause() {
    let cases = [
        (
            "\nsufixes = []",
            ":2: unknown key `sufixes`; did you mean `suffixes`?",
        ),
        ("timeout = 'soon'", ":1: invalid type"),
        ("\n\nfeatures = [", ":3: "),
        (
            "name = 'x'",
            ":1: `name` and `exec-root` belong in the suite's root config",
        ),
        (
            "[substitutions]\n'' = 'x'",
            ":2: a substitution needs a name",
        ),
        (
            "parallelism-group = { name = 'g', limit = 0 }",
            ":1: invalid value",
        ),
    ];
    for (text, message) in cases {
        let suite = Suite::new("", &[("d/lit.local.toml", text), ("d/a.t", PASSES)]);
        let expected = format!("d/lit.local.toml{message}");
        suite.run(".").exits(2).complains(&expected);
    }
    let mixed = Suite::new("", &[("d/lit.local.cfg", ""), ("a.t", PASSES)]);
    mixed.run(".").exits(2).complains("d/lit.local.cfg: ");
}

#[test]
fn the_manuals_examples_load() {
    let manual = include_str!("../../docs/lit-toml.md");
    let blocks = manual.split("```toml\n").skip(1);
    let examples: Vec<_> = blocks.filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let suite = Suite::new("", &[("a.t", PASSES)]);
        suite
            .write("lit.toml", example)
            .write("lit.local.toml", "suffixes = ['.t']");
        suite.run(". --show-tests").exits(0).prints(":: a.t");
    }
}

#[test]
fn a_config_may_have_a_bom_crlf_and_stray_bytes() {
    let suite = Suite::new("", &[("a.t", PASSES)]);
    suite.write(
        "lit.toml",
        b"\xef\xbb\xbf# caf\xe9\r\nsuffixes\t= ['.t']\r\ntimeout = 9",
    );
    suite.run(".").gives(&["PASS a.t"]);
}

#[test]
fn scratch_files_go_to_an_ignored_folder_and_python_is_not_needed() {
    let files = [
        ("d/a.t", "RUN: echo x > %t\n"),
        ("lit.cfg.py", "raise SystemExit(1)"),
    ];
    let suite = Suite::new("", &files);
    suite.run_with(".", &[("PATH", "/nowhere")]).exits(0);
    assert_eq!(suite.read("Output/d/a.t.tmp"), "x\n");
    assert_eq!(suite.read("Output/.gitignore"), "*\n");
}

#[test]
fn temporary_files_are_removed_after_the_run() {
    let suite = Suite::new(
        "",
        &[(
            "a.t",
            "RUN: sh -c 'touch $TMPDIR/x; echo $TMPDIR' > %S/dir\n",
        )],
    );
    suite.run(".").exits(0);
    let folder = suite.await_line("dir");
    assert!(folder.contains("lit-tmp-") && !suite.path(folder).exists());
}

#[test]
fn a_parallelism_group_limits_how_many_tests_run_at_once() {
    let test = "RUN: mkdir %S/busy\nRUN: sleep 0.05\nRUN: rm -r %S/busy\n";
    let files = ["a.t", "b.t", "c.t", "d.t"].map(|name| (name, test));
    let suite = Suite::new("parallelism-group = { name = 'g', limit = 1 }", &files);
    suite.run(". -j4").exits(0).prints("Passed: 4");
}

#[test]
fn tests_run_at_the_same_time() {
    let meet = |mine, other| {
        format!("RUN: sh -c 'touch {mine}; until test -e {other}; do sleep 0.01; done'\n")
    };
    let suite = Suite::new(
        "timeout = 60",
        &[("a.t", &meet("a", "b")), ("b.t", &meet("b", "a"))],
    );
    suite.run(". -j2").exits(0);
}
