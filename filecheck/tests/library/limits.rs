//! Large and hostile checks end with the right verdict, or else with the reason why there is none.
//!
//! Test threads have 2 MiB of stack, like the runner's. Nothing here is timed, but quadratic or
//! exponential work would not finish.

use std::sync::atomic::Ordering;

use crate::harness::{Sandbox, filecheck};

fn status(pattern: &str, input: &str) -> u8 {
    filecheck("--dump-input=never", format!("CHECK: {pattern}\n"), input).status
}

#[track_caller]
fn gives_up(pattern: &str, input: &str, reason: &str) {
    let output = filecheck("", format!("CHECK: {pattern}\n"), input);
    let headline = output.stderr.lines().next().unwrap_or_default();
    assert!(
        output.status == 2 && headline.starts_with("checks:1:") && headline.contains(reason),
        "{headline}"
    );
}

#[test]
fn nesting_is_limited_to_200() {
    for (open, inner, close, ends) in [
        ("(x|", "1", ")*", ["{{", "}}"]),
        ("add(0,", "1", ")", ["[[#", "]]"]),
    ] {
        let nested = |depth| {
            [
                ends[0],
                &open.repeat(depth),
                inner,
                &close.repeat(depth),
                ends[1],
            ]
            .concat()
        };
        assert_eq!(status(&nested(200), "1"), 0);
        gives_up(&nested(201), "1", "limit of 200");
        gives_up(&nested(100_000), "1", "limit of 200");
    }
}

#[test]
fn repetitions_may_not_multiply_without_end() {
    assert_eq!(
        status("{{((ab){100}){100}c}}", &("ab".repeat(10_000) + "c")),
        0
    );
    gives_up(
        "{{((((ab){255}){255}){255})}}",
        "ab",
        "limit of 1000000 steps",
    );
}

#[test]
fn products_may_not_grow_without_end() {
    let options = "-D#N=2 ".to_owned() + &"-D#N=mul(N,N) ".repeat(60);
    let output = filecheck(&options, "CHECK: a\n", "a");
    assert_eq!(
        (output.status, output.stderr.lines().next()),
        (2, Some("overflow error"))
    );
}

#[test]
fn long_sums_and_long_matches_need_no_stack() {
    assert_eq!(
        status(&format!("<[[#0{}]]>", "+1".repeat(50_000)), "<50000>"),
        0
    );
    assert_eq!(
        status("<{{(ab|c)*}}>", &format!("<{}>", "abc".repeat(30_000))),
        0
    );
}

#[test]
fn ambiguous_regexes_take_no_exponential_time() {
    let text = "a".repeat(2000);
    assert_eq!(status("{{(a*)*[bc]}}", &text), 1);
    assert_eq!(status("{{(a|aa)+[bc]}}", &text), 1);
    assert_eq!(
        status(&format!("{{{{{}[bc]}}}}", "a?".repeat(40)), &text),
        1
    );
    assert_eq!(
        status("[[A:(a|aa)*]][[B:(a*)*]]b\nCHECK: <[[B]]>", &(text + "b<>")),
        0
    );
}

#[test]
fn back_references_that_cannot_match_fail_quickly() {
    let pattern = "[[A:a*]][[B:a*]][[C:a*]][[D:a*]][[A]][[B]][[C]][[D]]{{[bc]}}";
    let text = "a".repeat(300);
    assert_eq!(status(pattern, &text), 1);
    assert_eq!(status(pattern, &(text + "\naab")), 0);

    let operands: String = (0..5000).map(|n| format!("%r{n}, ")).collect();
    let pattern = "[[A:%.*]], [[B:%.*]], {{.*}} = [[B]], [[A]];";
    assert_eq!(status(pattern, &format!("{operands}x = %r41, %r40;")), 0);
    assert_eq!(status(pattern, &format!("{operands}x = %r42, %r40;")), 1);
}

#[test]
fn back_reference_work_is_limited() {
    // An odd number of bytes is never two equal halves, but only trying every way shows that.
    let pattern = "<[[A:a*]][[A]]>";
    gives_up(
        pattern,
        &format!("<{}>", "a".repeat(600_001)),
        "backtracking steps",
    );
}

#[test]
fn an_empty_match_is_not_counted_two_billion_times() {
    assert_eq!(
        filecheck("", "CHECK-COUNT-2000000000: {{x*}}\n", "xx").status,
        0
    );
}

#[test]
fn thousands_of_unordered_checks_find_the_one_fault() {
    let lines: Vec<_> = (0..5000)
        .map(|n| format!("%v{n} = add i32 {n};\n"))
        .collect();
    let mut checks: Vec<_> = lines
        .iter()
        .map(|line| format!("CHECK-DAG: {line}"))
        .collect();
    fastrand::Rng::with_seed(1).shuffle(&mut checks);
    let (dags, input) = (checks.concat(), lines.concat());
    assert_eq!(filecheck("", &dags, &input).status, 0);
    assert_eq!(
        filecheck("", &dags, input.replace("i32 4321;", "i64 4321;")).status,
        1
    );

    let nots: String = (5000..10_000)
        .map(|n| format!("CHECK-NOT: = add {{{{.*}}}} {n};\n"))
        .collect();
    assert_eq!(filecheck("", &nots, &input).status, 0);
    assert_eq!(
        filecheck("", &nots, input.replace("i32 4321;", "i32 9876;")).status,
        1
    );
}

#[test]
fn a_stopped_run_gives_no_verdict() {
    let sandbox = Sandbox::new("CHECK: a\n");
    sandbox.stop.store(true, Ordering::Relaxed);
    let output = sandbox.run(&["checks"], "a");
    assert_eq!(
        (output.status, output.stderr.lines().next()),
        (2, Some("checks:1:8: error: interrupted"))
    );
}
