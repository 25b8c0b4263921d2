//! The failures that the library returns.

use rlit_filecheck::{ErrorKind, Failure, Options, check};

#[test]
fn each_failure_names_its_directive_and_label() {
    let checks = "; A-LABEL: f:\n; B-NEXT:  v_mul v0, v1\n; A-LABEL: g:\n; A: s_endpgm\n";
    let options = Options {
        check_prefixes: vec!["A".into(), "B".into()],
        implicit_check_not: vec!["s_nop".into()],
        ..Options::default()
    };
    let error = check(
        checks.as_bytes(),
        b"f:\nv_mul v0, v2\ng:\ns_nop\ns_endpgm\n",
        &options,
    )
    .unwrap_err();
    let expected = [
        Failure {
            message: "B-NEXT: expected string not found in input".into(),
            line: Some(2),
            prefix: "B".into(),
            directive: "B-NEXT: v_mul v0, v1".into(),
            label: Some("f:".into()),
            is_match: false,
            input_line: Some(1),
            intended_line: Some(2),
        },
        Failure {
            message: "IMPLICIT-CHECK-NOT: excluded string found in input".into(),
            line: None,
            prefix: "IMPLICIT-CHECK".into(),
            directive: "IMPLICIT-CHECK-NOT: s_nop".into(),
            label: Some("g:".into()),
            is_match: true,
            input_line: Some(4),
            intended_line: None,
        },
    ];
    assert_eq!(
        (error.kind, &error.failures[..]),
        (ErrorKind::Mismatch, &expected[..])
    );
    assert!(
        error
            .to_string()
            .starts_with("<checks>:2:11: error: B-NEXT: expected")
    );
}

#[test]
fn what_cannot_be_checked_is_invalid() {
    for (checks, input, line, message) in [
        (
            "\nCHECK: {{(}}",
            "a",
            Some(2),
            "invalid regex: parentheses not balanced",
        ),
        (
            "nothing",
            "a",
            None,
            "no check strings found with prefix 'CHECK:'",
        ),
        ("CHECK-NOT: a", "", None, "the input is empty"),
    ] {
        let error = check(checks.as_bytes(), input.as_bytes(), &Options::default()).unwrap_err();
        let failure = &error.failures[0];
        assert_eq!(
            (error.kind, failure.line, &*failure.message),
            (ErrorKind::Invalid, line, message)
        );
    }
}
