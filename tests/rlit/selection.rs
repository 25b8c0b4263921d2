//! Filters, shards, order, and the options that come from the environment.

use crate::fixture::{FAILS, PASSES, Suite};

const TIMES: &str = "Output/.lit_test_times.txt";

fn six_tests() -> Suite {
    Suite::new(
        "",
        &["a.t", "b.t", "c.t", "d.t", "e.t", "f.t"].map(|name| (name, PASSES)),
    )
}

#[test]
fn shards_do_not_depend_on_recorded_times_or_order() {
    let suite = six_tests();
    for (times, order) in [("", "smart"), ("9 b.t\n-1 e.t\n", "smart"), ("", "random")] {
        let shard = |number| {
            suite.write(TIMES, times);
            suite.run(&format!(
                ". --num-shards 2 --run-shard {number} --order {order}"
            ))
        };
        shard(1).gives(&["PASS a.t", "PASS c.t", "PASS e.t"]);
        shard(2).gives(&["PASS b.t", "PASS d.t", "PASS f.t"]);
    }
    suite.write(TIMES, "-1 b.t\n-1 d.t\n");
    let failed = suite.run(". --num-shards 2 --run-shard 2 --filter-failed");
    failed.gives(&["PASS b.t", "PASS d.t"]);
}

#[test]
fn failures_come_first_and_then_the_longest_by_record_or_by_size() {
    let suite = six_tests();
    suite.write("f.t", PASSES.to_owned() + &"filler\n".repeat(10_000));
    suite.write(TIMES, "0.001 a.t\n5 c.t\n-0.001 d.t\n");
    let order = ["d", "c", "f", "b", "e", "a"].map(|name| format!("PASS {name}.t"));
    assert_eq!(suite.run(". -j1").results(), order);
}

#[test]
fn the_last_runs_failures_can_be_run_alone() {
    let suite = six_tests();
    suite.write("e.t", FAILS).run(".").exits(1);
    suite.write("e.t", PASSES);
    suite.run(". --filter-failed").gives(&["PASS e.t"]);
    suite.run(". --filter-failed").exits(2);
}

#[test]
fn filters_match_names_in_any_case_and_an_empty_run_is_an_error() {
    let suite = six_tests();
    let run = suite.run(". --filter [A-C]\\.t --filter-out b(?=\\.)");
    run.gives(&["PASS a.t", "PASS c.t"]).prints("Excluded: 4");
    suite
        .run(". --max-tests 1 --order lexical")
        .gives(&["PASS a.t"]);
    let empty = suite.run(". --filter nothing");
    empty.exits(2).complains("did not match any tests (of 6");
    suite.run(". --filter nothing --allow-empty-runs").exits(0);
    suite.run("nowhere --allow-empty-runs").exits(2);
}

#[test]
fn a_misspelled_path_is_an_error_even_among_good_ones() {
    let suite = six_tests();
    suite.run("bb.t").exits(2).complains("no such file");
    suite
        .run("a.t bb.t")
        .exits(2)
        .complains("bb.t: no such test");
    suite
        .run("a.t bb.t --allow-empty-runs")
        .gives(&["PASS a.t"])
        .exits(0);
}

#[test]
fn variables_give_defaults_and_lit_opts_has_the_last_word() {
    let suite = six_tests();
    let default = ("LIT_FILTER", "a.t");
    suite.run_with(".", &[default]).gives(&["PASS a.t"]);
    suite
        .run_with(". --filter b.t", &[default])
        .gives(&["PASS b.t"]);
    let last = ("LIT_OPTS", "--filter ':: c'");
    suite
        .run_with(". --filter b.t", &[default, last])
        .gives(&["PASS c.t"]);
}

#[test]
fn arguments_can_come_from_files() {
    let suite = six_tests();
    suite.write_all(&[
        ("outer", "\u{feff}a.t\r\n\r\n@inner"),
        ("inner", "b.t\n"),
        ("loop", "@loop"),
    ]);
    suite.run("@outer").gives(&["PASS a.t", "PASS b.t"]);
    suite.run("@loop").exits(2).complains("nest more than");
    suite
        .run("@missing")
        .exits(2)
        .complains("missing: No such file");
}

#[test]
fn the_command_line_overrides_what_tests_expect() {
    let files = [
        ("a.t", FAILS),
        ("b.t", "XFAIL: *\nRUN: true\n"),
        ("c.t", FAILS),
        ("d.t", "UNSUPPORTED: true\nRUN: true\n"),
    ];
    let suite = Suite::new("", &files);
    let args = ". --xfail-not b.t --unsupported c.t --unsupported-not d.t";
    let run = suite.run_with(args, &[("LIT_XFAIL", "b.t;s :: a.t")]);
    run.gives(&["XFAIL a.t", "PASS b.t", "UNSUPPORTED c.t", "PASS d.t"]);
    suite.run("b.t --exclude-xfail").gives(&["EXCLUDED b.t"]);
}

#[test]
fn only_a_long_prefix_stands_for_an_option() {
    let suite = six_tests();
    suite.run(". --max-test 1 --path bin").gives(&["PASS a.t"]);
    suite
        .run(". --gte")
        .exits(2)
        .complains("unexpected argument");
}

#[test]
fn bad_values_are_refused_before_anything_runs() {
    let suite = six_tests();
    for (args, message) in [
        (
            "-j0",
            "argument --workers: requires positive integer, but found '0'",
        ),
        ("--filter (", "invalid regular expression"),
        ("--num-shards 2", "must be used together"),
        (
            "--num-shards 2 --run-shard 3",
            "must be between 1 and --num-shards",
        ),
        ("--slow-after nan", "requires non-negative float"),
        ("-Doutput_limit=lots", "output_limit is not a number"),
        ("-o a.t/report.json", "a.t/report.json: "),
    ] {
        let run = suite.run(&format!(". {args}"));
        run.exits(2).complains(message).gives(&[]);
    }
}
