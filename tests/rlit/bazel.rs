//! Bazel's test protocol, and the `rlit_test` rule under Bazel itself.

use std::fs;

use crate::fixture::{FAILS, PASSES, RLIT, Run, Suite};

#[test]
fn the_protocols_variables_steer_the_run_and_nothing_is_written_among_the_sources() {
    let writes = "RUN: echo > %t\n";
    let suite = Suite::new("", &["a.t", "b.t", "c.t", "x.t"].map(|name| (name, writes)));
    let bazel = Suite::empty();
    let [scratch, xml, status] = ["", "test.xml", "status"].map(|name| bazel.path(name));
    let variables = [
        ("TEST_TOTAL_SHARDS", "2"),
        ("TEST_SHARD_INDEX", "1"),
        ("TEST_SHARD_STATUS_FILE", status.to_str().unwrap()),
        ("TESTBRIDGE_TEST_ONLY", "[a-c].t"),
        ("TEST_TMPDIR", scratch.to_str().unwrap()),
        ("XML_OUTPUT_FILE", xml.to_str().unwrap()),
    ];
    suite
        .run_with(".", &variables)
        .gives(&["PASS b.t"])
        .exits(0);
    assert!(status.exists());
    assert!(bazel.read("test.xml").contains(r#"name="b.t""#));
    assert_eq!(suite.path("").read_dir().unwrap().count(), 5);
}

#[test]
fn the_rule_runs_sharded_tests_under_bazel() {
    let Some(bazel) = rlit_testkit::program("bazel") else {
        return;
    };
    let build = r#"
load(":rlit_test.bzl", "rlit_test")
filegroup(name = "nothing")
rlit_test(
    name = "suite",
    srcs = glob(["test/*.t"]),
    data = ["test/lit.toml"],
    tools = ["bin/tool"],
    rlit = "rlit",
    shard_count = 2,
)
"#;
    let workspace = Suite::empty();
    workspace.write_program("bin/tool", "#!/bin/sh\necho made\n");
    workspace.write_all(&[
        ("WORKSPACE", ""),
        ("BUILD", build),
        ("rlit_test.bzl", include_str!("../../bazel/rlit_test.bzl")),
        ("test/lit.toml", "suffixes = ['.t']"),
        (
            "test/a.t",
            "RUN: tool > %t\nRUN: FileCheck %s < %t\nCHECK: made\n",
        ),
        ("test/b.t", FAILS),
        ("test/c.t", PASSES),
        ("test/unwanted.t", FAILS),
    ]);
    fs::copy(RLIT, workspace.path("rlit")).unwrap();
    let output = Suite::empty();
    let args = format!(
        "--batch --output_user_root={} test //:suite --test_filter=::.[a-c] \
         --coverage_report_generator=//:nothing",
        output.path("").display()
    );
    // Bazel's status for "built, but a test failed".
    Run::of(&mut workspace.command(bazel, &args)).exits(3);
    let xml = |shard| workspace.read(&format!("bazel-testlogs/suite/shard_{shard}_of_2/test.xml"));
    assert!(xml(1).contains(r#"tests="2" failures="0""#), "{}", xml(1));
    assert!(xml(2).contains(r#"tests="1" failures="1""#), "{}", xml(2));
}
