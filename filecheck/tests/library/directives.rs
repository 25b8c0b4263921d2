//! What each directive and each whole-file option accepts.

use crate::harness::{filecheck, like_llvm, refuses, separates};

#[test]
fn plain_checks_match_in_order_anywhere() {
    let good = ["mul add", "xmulx\n\nxaddx"];
    separates("", "CHECK: mul\nCHECK: add\n", &good, &["add mul", "mul"]);
}

#[test]
fn next_wants_its_first_match_on_the_next_line() {
    let good = ["mul\nadd", "mul\radd", "mul\r\nadd", "mul\n\radd"];
    let bad = ["mul add", "mul\n\nadd", "mul add\nadd"];
    separates("", "CHECK: mul\nCHECK-NEXT: add\n", &good, &bad);
}

#[test]
fn same_stays_on_the_line() {
    separates(
        "",
        "CHECK: mul\nCHECK-SAME: v0\n",
        &["mul v0"],
        &["mul\nv0", "v0 mul"],
    );
}

#[test]
fn empty_wants_a_line_with_nothing_on_it() {
    let good = ["mul\n\nadd", "mul v0\n"];
    separates(
        "",
        "CHECK: mul\nCHECK-EMPTY:\n",
        &good,
        &["mul\n \nadd", "mul\nadd\n\n", "mul"],
    );
}

#[test]
fn not_covers_only_the_gap_between_its_neighbours() {
    let checks = "CHECK: mul\nCHECK-NOT: nop\nCHECK: add\n";
    separates("", checks, &["nop mul add nop"], &["mul nop add"]);
    separates(
        "",
        "CHECK: mul\nCHECK-NOT: nop\n",
        &["nop mul"],
        &["mul\n\nnop"],
    );
}

#[test]
fn dags_match_in_any_order_without_overlapping() {
    let checks = "CHECK-DAG: v10\nCHECK-DAG: v1\n";
    separates("", checks, &["v1 v10", "v10 v1"], &["v10"]);
    separates("--allow-deprecated-dag-overlap", checks, &["v10"], &["v1"]);
    // The first takes its first match, even if that starves the second.
    separates(
        "",
        "CHECK-DAG: v1\nCHECK-DAG: v10\n",
        &["v1 v10"],
        &["v10 v1"],
    );
}

#[test]
fn equal_dags_each_need_a_match() {
    let checks = "CHECK-DAG: nop\n".repeat(5) + "CHECK: end\n";
    separates(
        "",
        &checks,
        &["nop nop nop nop nop end"],
        &["nop nop nop nop end nop"],
    );
}

#[test]
fn a_not_keeps_dag_groups_apart() {
    let checks = "CHECK-DAG: a\nCHECK-DAG: b\nCHECK-NOT: x\nCHECK-DAG: c\n";
    separates("", checks, &["b x a c"], &["a c b", "a b x c"]);
}

#[test]
fn a_label_keeps_checks_in_their_block() {
    let checks = "CHECK-LABEL: f:\nCHECK: mul\nCHECK-LABEL: g:\n";
    separates("", checks, &["f: mul g:"], &["f: g: mul g:", "mul f: g:"]);
}

#[test]
fn count_is_a_minimum() {
    let checks = "CHECK-COUNT-2: nop\n";
    separates("", checks, &["nop nop", "nop\nnop\nnop"], &["nop"]);
}

#[test]
fn literal_turns_brackets_off() {
    separates(
        "",
        "CHECK{LITERAL}: [[a]] {{.}}\n",
        &["[[a]] {{.}}"],
        &["[[a]] x"],
    );
    separates("", "CHECK-NOT{ LITERAL , LITERAL }: [[\n", &["["], &["[["]);
}

#[test]
fn comments_and_longer_words_hide_directives() {
    let checks =
        "COM: CHECK: no\nRUN: CHECK: no\nNO-CHECK: no\nCHECK-NO: no\nCHECK : no\n.CHECK: yes\n";
    separates("", checks, &["yes"], &["no"]);
    separates(
        "--comment-prefixes=REM",
        "REM: CHECK: no\nCOM: CHECK: yes\n",
        &["yes"],
        &["no"],
    );
}

#[test]
fn prefixes_interleave_and_the_longest_wins() {
    let checks = "GFX11: a\nGFX10PLUS-NEXT: b\nGFX11-TRUE16-NEXT: c\nGFX11-FAKE16-NEXT: d\n";
    separates(
        "-check-prefixes=GFX10PLUS,GFX11,GFX11-TRUE16",
        checks,
        &["a\nb\nc"],
        &["a\nb\nd"],
    );
}

#[test]
fn blanks_collapse_unless_strict() {
    let checks = "CHECK: mul \t v0\n";
    separates("", checks, &["mul v0", "mul\t\tv0"], &["mulv0"]);
    separates("--strict-whitespace", checks, &["mul \t v0"], &["mul v0"]);
}

#[test]
fn full_lines_leave_only_blanks_over() {
    separates(
        "--match-full-lines",
        "CHECK: v1\n",
        &["\tv1 \n"],
        &["v17", "mov v1"],
    );
    separates(
        "--match-full-lines --strict-whitespace",
        "CHECK: v1\n",
        &[" v1"],
        &["v1"],
    );
    separates("--match-full-lines", "CHECK-NOT: v1\n", &["v2"], &["v17"]);
}

#[test]
fn case_can_be_ignored() {
    let checks = "CHECK: MUL\nCHECK: [[R:[^a]]] {{B+}}\nCHECK: [[R]]\n";
    separates("--ignore-case", checks, &["mUl V bB v"], &["mul A b A"]);
}

#[test]
fn an_implicit_not_covers_every_gap() {
    let bad = ["nop mul add", "mul nop add", "mul add nop", "mul add w7"];
    let options = "--implicit-check-not=nop --implicit-check-not=w{{[0-9]}}";
    separates(options, "CHECK: mul\nCHECK: add\n", &["mul add w"], &bad);
    separates(options, "CHECK: nop\n", &["nop"], &["nop nop"]);
    separates(options, "no directives\n", &["mul"], &["nop"]);
}

#[test]
fn an_empty_input_is_an_error_unless_allowed() {
    assert_eq!(filecheck("", "CHECK-NOT: nop\n", "").status, 2);
    separates("--allow-empty", "CHECK-NOT: nop\n", &[""], &[]);
    separates("--allow-empty", "CHECK: nop\n", &[], &[""]);
}

#[test]
fn every_prefix_must_be_used() {
    let missing = "error: no check strings found with prefix";
    refuses("", "nothing", &format!("{missing} 'CHECK:'"));
    refuses(
        "--check-prefixes=C,A,B",
        "B: b",
        &format!("{missing}es 'A:', 'C:'"),
    );
    refuses(
        "--check-prefix=A --allow-unused-prefixes",
        "B: b",
        &format!("{missing} 'A:'"),
    );
    separates(
        "--check-prefixes=A,B --allow-unused-prefixes",
        "B: b\n",
        &["b"],
        &["a"],
    );
}

#[test]
fn malformed_directives_are_errors() {
    for (checks, column, message) in [
        ("CHECK:", 7, "found empty check string with prefix 'CHECK:'"),
        (
            "CHECK-EMPTY: a",
            14,
            "found non-empty check string for empty check with prefix 'CHECK:'",
        ),
        (
            "CHECK-SAME: a",
            1,
            "found 'CHECK-SAME' without previous 'CHECK: line",
        ),
        ("CHECK_NEXT: a", 1, "misspelled directive 'CHECK_NEXT:'"),
        (
            "CHECK-NOT-DAG: a",
            7,
            "unsupported -NOT combo on prefix 'CHECK'",
        ),
        (
            "CHECK-COUNT-0: a",
            14,
            "invalid count in -COUNT specification on prefix 'CHECK'",
        ),
        (
            "CHECK-LABEL: [[A]]",
            1,
            "found 'CHECK-LABEL:' with variable definition or use",
        ),
    ] {
        refuses("", checks, &format!("checks:1:{column}: error: {message}"));
    }
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let clean = "CHECK: mul v0{{$}}\nCHECK-EMPTY:\n";
    for checks in [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace(' ', "\t").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        [b"; caf\xe9\n", clean.as_bytes()].concat(),
    ] {
        assert_eq!(
            like_llvm("", &checks, b"\xff\0\r\nmul v0\r\n\r\n").status,
            0
        );
        assert_eq!(like_llvm("", &checks, "mul v0\nadd\n").status, 1);
    }
}

#[test]
fn unlike_in_llvm_the_last_directive_needs_no_newline() {
    assert_eq!(filecheck("", "CHECK: a\nCHECK-EMPTY:", "a\n\n").status, 0);
    assert_eq!(filecheck("", "CHECK:", "a:\n").status, 2);
}

#[test]
fn unlike_in_llvm_a_bad_implicit_not_is_an_error() {
    for pattern in ["{{*}}", "[[", ""] {
        let output = filecheck(
            &format!("--implicit-check-not={pattern}"),
            "CHECK: a\n",
            "a\n",
        );
        assert_eq!(output.status, 2);
        assert!(
            output.stderr.starts_with("command line:1:2"),
            "{}",
            output.stderr
        );
    }
}
