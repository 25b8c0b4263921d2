//! Options, where they come from, and what is said about bad ones.

use std::ffi::OsString;
use std::path::Path;

use rlit_filecheck::{CommandLine, UsageError, understands};

use crate::harness::{Sandbox, filecheck, refuses};

#[test]
fn options_take_one_dash_or_two_and_any_form_of_value() {
    let words = "-check-prefix A --check-prefixes=B,C -input-file=in --DX=1 -DY=a=b \
                 -allow-empty --ignore-case --ignore-case=false -- -test";
    let line = CommandLine::parse(words.split_whitespace()).unwrap();
    assert_eq!(line.options.check_prefixes, ["A", "B", "C"]);
    assert_eq!(line.options.defines, [&b"X=1"[..], b"Y=a=b"]);
    assert!(line.options.allow_empty && !line.options.ignore_case);
    assert_eq!(
        (line.check_file, line.input_file),
        (Some("-test".into()), Some("in".into()))
    );
}

#[test]
fn a_bad_option_exits_1_and_says_why() {
    for (options, message) in [
        (
            "--check-prefix",
            "for the --check-prefix option: requires a value!",
        ),
        ("-D", "for the -D option: requires a value!"),
        (
            "-v=2",
            "for the -v option: '2' is invalid value for boolean argument! Try 0 or 1",
        ),
        (
            "-dump-input=no",
            "for the --dump-input option: Cannot find option named 'no'!",
        ),
        ("-chek-prefix=A", "Did you mean '--check-prefix=A'?"),
        ("second", "Too many positional arguments specified!"),
    ] {
        let output = filecheck(options, "CHECK: a\n", "a\n");
        assert_eq!(output.status, 1);
        assert!(
            output.stderr.contains(&format!("FileCheck: {message}\n")),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn bad_prefixes_and_definitions_exit_2() {
    let unique = "error: supplied check prefix must be unique among check and comment prefixes";
    refuses("--check-prefix=RUN", "", &format!("{unique}: 'RUN'"));
    refuses("--check-prefixes=A,A", "", &format!("{unique}: 'A'"));
    refuses(
        "--comment-prefixes=A,",
        "",
        "error: supplied comment prefix must not be the empty string",
    );
    refuses(
        "-DA",
        "",
        "Missing equal sign in command-line definition '-DA'",
    );
    refuses("-D#A=B+1", "", "undefined variable: B");
    refuses(
        "-DA=1 -D#A=1",
        "",
        "Global defines:2:39: error: string variable with name 'A' already exists",
    );
    assert_eq!(filecheck("-D#A=", "CHECK: a\n", "a\n").status, 2);
}

#[test]
fn unknown_options_are_told_from_other_mistakes() {
    assert_eq!(
        CommandLine::parse(["--new"]),
        Err(UsageError::UnknownOption("--new".into()))
    );
    let knows = |arg: &str, variable: &str| {
        let args = ["FileCheck", arg].map(OsString::from);
        understands(&args, &|_| Some(variable.into()), Path::new(""))
    };
    assert!(knows("-v=2", "-vv"));
    assert!(!knows("--new", ""));
    assert!(!knows("-v", "--new"));
}

#[test]
fn words_come_from_the_variable_and_from_response_files() {
    let mut sandbox = Sandbox::new("A: [[X]]|[[Y]]\n");
    sandbox.options_variable = Some(r#"-DX='a "b"' @outer"#);
    sandbox.write("outer", "\u{feff}--check-prefix\r\nA @inner");
    sandbox.write("inner", r"-DY=c\ d");
    assert_eq!(sandbox.run(&["checks"], r#"a "b"|c d"#).status, 0);

    sandbox.write("inner", "@outer");
    assert_eq!(sandbox.run(&["checks"], "a").status, 1);
}

#[test]
fn files_are_found_from_the_given_folder() {
    let sandbox = Sandbox::new("CHECK: a\n");
    sandbox.write("my output", "a\n");
    assert_eq!(
        sandbox
            .run(&["checks", "--input-file", "my output"], "b")
            .status,
        0
    );
    assert_eq!(
        sandbox
            .run(&["-", "--input-file", "my output"], "CHECK: b")
            .status,
        1
    );
    assert_eq!(
        sandbox
            .run(&["checks", "--input-file=/dev/stdin"], "a")
            .status,
        0
    );

    let missing = sandbox.run(&["checks", "--input-file=gone"], "");
    assert_eq!(missing.status, 2);
    assert!(
        missing
            .stderr
            .starts_with("Could not open input file 'gone': ")
    );
    assert_eq!(sandbox.run(&[], "").stderr, "<check-file> not specified\n");
}

#[test]
fn help_goes_to_standard_output() {
    rlit_filecheck::command().debug_assert();
    for (option, text) in [
        ("-h", "--implicit-check-not <PATTERN>"),
        ("-version", env!("CARGO_PKG_VERSION")),
        ("-dump-input=help", "^~~"),
    ] {
        let output = filecheck(option, "", "");
        assert_eq!(
            (output.status, output.stdout.contains(text)),
            (0, true),
            "{option}"
        );
    }
}
