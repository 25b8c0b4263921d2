//! The report files.

use serde_json::json;

use crate::fixture::{PASSES, Suite};

fn suite() -> Suite {
    let files = [
        ("a.t", PASSES),
        (
            "d.1/<b>&.t",
            "RUN: sh -c 'printf \"]]>\\033[0m\\377\"; exit 3'\n",
        ),
        ("r.t", "REQUIRES: gpu\nRUN: true\n"),
        ("x.t", PASSES),
    ];
    Suite::new("", &files)
}

#[test]
fn json_has_each_test_that_ran_with_its_log() {
    let suite = suite();
    suite
        .run(". --order lexical --filter-out x.t -o new/out.json")
        .exits(1);
    let report = suite.read_json("new/out.json");
    let tests = report["tests"].as_array().unwrap();
    let rows: Vec<_> = tests.iter().map(|t| [&t["name"], &t["code"]]).collect();
    let expected = [
        ["s :: a.t", "PASS"],
        ["s :: d.1/<b>&.t", "FAIL"],
        ["s :: r.t", "UNSUPPORTED"],
    ];
    assert_eq!(json!(rows), json!(expected));
    assert!(
        tests[1]["output"]
            .as_str()
            .unwrap()
            .starts_with("Exit Code: 3")
    );
    assert!(tests[1]["elapsed"].as_f64().unwrap() > 0.0);
}

#[test]
fn xunit_keeps_names_and_logs_as_text() {
    let suite = suite();
    suite
        .run(". --filter-out x.t --xunit-xml-output out.xml")
        .exits(1);
    let xml = suite.read("out.xml");
    for part in [
        r#"<testsuite name="s" tests="4" failures="1" skipped="2" time="#,
        r#"<testcase classname="s.d_1" name="&lt;b&gt;&amp;.t" time="#,
        "# | ]]]]><![CDATA[>[0m",
        r#"<skipped message="Missing required feature(s): gpu"/>"#,
        r#"<skipped message="Test not selected (--filter, --max-tests)"/>"#,
    ] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
    assert!(!xml.contains('\x1b'));
}

#[test]
fn resultdb_and_the_time_trace_describe_the_same_run() {
    let suite = suite();
    suite.run(". -j1 --order lexical --resultdb-output db.json --time-trace-output trace.json");
    let failed = &suite.read_json("db.json")["tests"][1];
    assert_eq!(
        (&failed["status"], &failed["expected"]),
        (&json!("FAIL"), &json!(false))
    );
    let log = &failed["artifacts"]["artifact-content-in-request"]["contents"];
    assert!(
        log.as_str().unwrap().starts_with("RXhpdCBDb2RlOiAz"),
        "{log}"
    );
    let events = &suite.read_json("trace.json")["traceEvents"];
    let micros = |event: usize, key: &str| events[event][key].as_u64().unwrap();
    assert_eq!(
        (micros(0, "ts"), &events[2]["name"]),
        (0, &json!("s :: x.t"))
    );
    assert!(micros(2, "ts") >= micros(1, "ts") + micros(1, "dur"));
}

#[test]
fn reports_can_be_narrowed_to_failures_or_to_a_shard() {
    let suite = suite();
    let cases = |args: &str| {
        suite.run(&format!(". --xunit-xml-output out.xml {args}"));
        suite.read("out.xml").matches("<testcase ").count()
    };
    assert_eq!(cases("--report-failures-only"), 1);
    assert_eq!(cases("--num-shards 2 --run-shard 1"), 2);
}

#[test]
fn unique_names_overwrite_nothing() {
    let suite = suite();
    for _ in 0..2 {
        suite.run("a.t -o out/r.json --use-unique-output-file-name");
    }
    let entries = suite.path("out").read_dir().unwrap();
    let names: Vec<_> = entries
        .map(|e| e.unwrap().file_name().into_string().unwrap())
        .collect();
    assert_eq!(names.len(), 2);
    assert!(
        names
            .iter()
            .all(|name| name.starts_with("r.") && name.ends_with(".json"))
    );
}

#[test]
fn a_config_error_leaves_no_old_report() {
    let suite = Suite::new("", &[("a.t", PASSES)]);
    let args = "-o out.json --xunit-xml-output out.xml --report-dir reports .";
    suite.run(args).exits(0);
    suite.write("lit.toml", "suffixes = 1").run(args).exits(2);
    for report in [
        "out.json",
        "out.xml",
        "reports/report.json",
        "reports/junit.xml",
    ] {
        assert!(!suite.path(report).exists(), "{report}");
    }
}
