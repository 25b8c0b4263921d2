use std::time::Duration;

use rlit_lit::exec::{Executor, Options};
use rlit_lit::result::ResultCode::{self, *};
use rlit_lit::shell::Stop;
use rlit_lit::test::Marks;

use crate::fixture::Fixture;

#[test]
fn keywords_decide_the_verdict() {
    let suite = Fixture::new();
    for (source, code, text) in [
        ("REQUIRES: here, !gone\nRUN: true", Pass, "Exit Code: 0"),
        (
            "REQUIRES: here, gone\nRUN: true",
            Unsupported,
            "unavailable features: gone",
        ),
        (
            "UNSUPPORTED: gone, h{{.*}}\nRUN: true",
            Unsupported,
            "targets: h{{.*}}",
        ),
        ("XFAIL: *\nRUN: false", XFail, "Exit Code: 1"),
        ("XFAIL: here\nRUN: true", XPass, "Exit Code: 0"),
        ("XFAIL: gone\nRUN: false", Fail, "Exit Code: 1"),
        (
            "XFAIL: *\nRUN: false &&",
            Unresolved,
            "shell parser error on RUN: at line 2",
        ),
        (
            "REQUIRES: *\nRUN: true",
            Unresolved,
            "in REQUIRES: directive on test line 1",
        ),
        (
            "ALLOW_RETRIES: 2\nRUN: false",
            Fail,
            "Failed attempt 2 of 3",
        ),
        ("RUN true", Unresolved, "Test has no 'RUN:' line"),
    ] {
        suite.expect(source, code, &[text]);
    }
}

#[test]
fn marks_override_keywords() {
    let none = Marks::default();
    let cases: [(Marks, &str, ResultCode); 5] = [
        (
            Marks {
                xfail: true,
                ..none
            },
            "",
            XFail,
        ),
        (
            Marks {
                xfail_not: true,
                ..none
            },
            "XFAIL: *",
            Fail,
        ),
        (
            Marks {
                exclude_xfail: true,
                ..none
            },
            "XFAIL: *",
            Excluded,
        ),
        (
            Marks {
                unsupported: true,
                ..none
            },
            "",
            Unsupported,
        ),
        (
            Marks {
                unsupported_not: true,
                ..none
            },
            "UNSUPPORTED: here",
            Fail,
        ),
    ];
    let mut suite = Fixture::new();
    for (marks, keyword, code) in cases {
        suite.marks = marks;
        suite.expect(&format!("{keyword}\nRUN: false"), code, &[]);
    }
}

#[test]
fn a_feature_limit_keeps_only_tests_that_require_it() {
    let mut suite = Fixture::new();
    suite.config.limit_to_features = ["here".to_owned()].into();
    suite.passes("REQUIRES: here\nRUN: true");
    suite.expect("RUN: true", Unsupported, &["limit_to_features: here"]);
}

#[test]
fn a_file_in_another_encoding_runs_or_says_why_not() {
    let suite = Fixture::new();
    assert_eq!(
        suite
            .run(b"\xef\xbb\xbfRUN: echo caf\xe9 > out\r\n\xff")
            .code,
        Pass
    );
    assert_eq!(std::fs::read(suite.root.join("out")).unwrap(), b"caf\xe9\n");
    let utf16: Vec<u8> = "\u{feff}RUN: true"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert!(suite.run(utf16).output.contains("UTF-16"));
}

#[test]
fn failed_attempts_do_not_count_towards_the_timeout() {
    let (suite, stop) = (Fixture::new(), Stop::default());
    let test = suite.test("ALLOW_RETRIES: 2\nRUN: sleep 0.05 && false");
    Executor::default().run(&test, &Options::default(), &stop);
    assert!(stop.waited() >= Duration::from_millis(100));
}
