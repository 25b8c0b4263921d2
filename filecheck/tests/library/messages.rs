//! The messages and the annotated input, in full.

use crate::harness::like_llvm;

/// The dump's lines between its fences, without the blanks at their ends.
fn dump(options: &str, checks: &str, input: &str) -> Vec<String> {
    let stderr = like_llvm(options, checks, input).stderr;
    let lines = stderr.lines().skip_while(|&line| line != "<<<<<<").skip(1);
    lines
        .take_while(|&line| line != ">>>>>>")
        .map(|line| line.trim_end().into())
        .collect()
}

#[test]
fn a_missing_match_shows_values_and_the_nearest_text() {
    let checks = "CHECK: mul [[R:v.]]\nCHECK: store [[R]]\n";
    let output = like_llvm("--dump-input=never", checks, "mul v1\nstore v2\n");
    let expected = r#"checks:2:8: error: CHECK: expected string not found in input
CHECK: store [[R]]
       ^
<stdin>:1:7: note: scanning from here
mul v1
      ^
<stdin>:1:7: note: with "R" equal to "v1"
mul v1
      ^
<stdin>:2:1: note: possible intended match here
store v2
^
"#;
    assert_eq!(output.stderr, expected);
}

#[test]
fn a_match_on_the_wrong_line_shows_what_came_between() {
    let output = like_llvm(
        "--dump-input=never",
        "CHECK: a\nCHECK-NEXT: c\n",
        "a\nb\nc\n",
    );
    let headlines: Vec<_> = output.stderr.lines().step_by(3).collect();
    let expected = [
        "checks:2:13: error: CHECK-NEXT: is not on the line after the previous match",
        "<stdin>:3:1: note: 'next' match was here",
        "<stdin>:1:2: note: previous match ended here",
        "<stdin>:2:1: note: non-matching line after previous match is here",
    ];
    assert_eq!(headlines, expected);
}

#[test]
fn tabs_widen_the_underline_and_odd_values_are_escaped() {
    let options = "--dump-input=never --strict-whitespace";
    let output = like_llvm(
        options,
        "CHECK: [[T:a.b]]\nCHECK-NOT: [[T]]\n",
        "a\tb\n\ta\tb\n",
    );
    assert!(
        output
            .stderr
            .contains("\n        a       b\n        ^~~~~~~~~\n")
    );
    assert!(
        output
            .stderr
            .contains(r#"with "T" equal to "a\tb" (escaped value)"#)
    );
}

#[test]
fn each_block_and_each_not_reports_its_own_failure() {
    let checks = "CHECK-LABEL: f\nCHECK: x\nCHECK: y\nCHECK-LABEL: g\nCHECK-NOT: a\nCHECK-NOT: b\n";
    let output = like_llvm("--dump-input=never", checks, "f g a b\n");
    let errors = output.stderr.lines().filter(|line| line.contains("error:"));
    assert_eq!(
        Vec::from_iter(errors.map(|line| &line[..8])),
        ["checks:2", "checks:5", "checks:6"]
    );
}

#[test]
fn very_verbose_marks_every_search() {
    let checks = "CHECK-DAG: [[R:v.]]\nCHECK-DAG: v\nCHECK-NOT: nop\n";
    let expected = [
        "         1: v1 v2",
        "dag:1'0     ^~",
        r#"dag:1'1     ^~     captured var "R""#,
        "dag:2'0     !      discard: overlaps earlier match",
        "dag:2'1        ^",
        "not:3           X~",
        "         2:",
        "eof:3       ^",
    ];
    assert_eq!(dump("-vv --dump-input=always", checks, "v1 v2\n"), expected);
}

#[test]
fn the_filter_and_context_choose_the_lines() {
    let input: String = (1..=30).map(|line| format!("<{line}>\n")).collect();
    let checks = "CHECK: <5>{{([[:space:]].*){2} *}}\nCHECK-NOT: <20>\n";
    let shown = |options: &str| {
        let lines = dump(&format!("-v {options}"), checks, &input);
        let numbers = lines
            .iter()
            .filter_map(|line| line.split_once(':')?.0.trim().parse().ok());
        numbers.collect::<Vec<u32>>()
    };
    assert_eq!(shown(""), Vec::from_iter(15..=25));
    assert_eq!(
        shown("--dump-input-context=0 --dump-input-filter=annotation"),
        [5, 20]
    );
    assert_eq!(
        shown("--dump-input-context=0 --dump-input-filter=annotation-full"),
        [5, 6, 7, 20]
    );
    assert_eq!(shown("--dump-input=always"), Vec::from_iter(1..=30));
    // Three lines take no more room than an ellipsis.
    assert_eq!(
        shown("--dump-input-context=7 --dump-input-context=1"),
        Vec::from_iter(13..=30)
    );
}

#[test]
fn colour_highlights_what_nothing_matched() {
    let output = like_llvm("-v --color --dump-input=always", "CHECK: b\n", "abc");
    assert!(output.stderr.contains("\x1b[0;1;46ma\x1b[0mb\x1b[0;1;46mc"));
    assert!(
        !like_llvm("--color=false", "CHECK: x\n", "abc")
            .stderr
            .contains('\x1b')
    );
}
