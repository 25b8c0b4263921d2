//! `--affected` with the gate, its reports and `--update-tests`.

use crate::backend::*;
use crate::base::committed;

#[test]
fn the_gate_passes_when_all_is_skipped_and_its_reports_say_so() {
    let suite = suite();
    let arguments = "--gate --affected --report-dir out .";
    let first = suite.run(arguments);
    first
        .exits(0)
        .prints("1 test, none failed, 0 skipped by --affected");
    let headline = "0 tests, none failed, 1 skipped by --affected";
    suite.run(arguments).exits(0).gives(&[]).prints(headline);
    assert!(suite.read("out/summary.md").contains("--affected"));
    assert!(suite.read("out/report.html").contains(headline));
    let report = suite.read_json("out/report.json");
    assert_eq!(report["unaffected"], 1);
    assert_eq!(report["tests"][0]["code"], "UNAFFECTED");
    assert_eq!(report["tests"][0]["ran"], false);
}

#[test]
fn a_plain_pass_does_not_excuse_a_test_from_the_gate() {
    let loose = MUL.replacen("v_mul_lo_u32 v0, v0, v1", "v_mul_lo_u32 v0", 1);
    let suite = suite_of(&[("mul.t", &loose)]);
    suite.run("--affected .").gives(&["PASS mul.t"]);
    for _ in 0..2 {
        let run = suite.run("--gate --affected --skip-test-time-recording .");
        run.gives(&["FAIL mul.t"]);
    }
}

#[test]
fn a_line_that_passed_beside_a_failing_one_is_not_excused_from_the_gate() {
    let loose = MUL.replacen("v_mul_lo_u32 v0, v0, v1", "v_mul_lo_u32 v0", 1);
    let text = format!("{loose}; RUN: grep yes %S/Inputs/extra\n");
    let suite = suite_of(&[("mul.t", &text), ("Inputs/extra", "no")]);
    suite.run("--gate --affected .").gives(&["FAIL mul.t"]);
    let run = suite.write("Inputs/extra", "yes").run("--affected .");
    run.gives(&["PASS mul.t"]).prints("skipped 8 of 9");
    suite.run("--gate --affected .").gives(&["FAIL mul.t"]);
}

#[test]
fn a_test_that_differs_from_the_base_always_runs() {
    let Some(suite) = committed(&[("a.t", HAND_WRITTEN), ("b.t", HAND_WRITTEN)]) else {
        return;
    };
    suite.write("a.t", format!("{HAND_WRITTEN}; A comment.\n"));
    suite.run("--gate --base main --affected .").exits(0);
    let run = suite.run("--gate --base main --affected .");
    run.gives(&["PASS a.t"]).prints("differs from the base");
}

#[test]
fn an_update_has_the_output_of_every_line() {
    // Only the last line reads the file `extra`.
    let text = format!("{}; RUN: grep yes %S/Inputs/extra\n", *MUL);
    let suite = suite_of(&[("mul.t", &text), ("Inputs/extra", "yes")]);
    suite.run("--affected .").exits(0);
    let run = suite
        .write("Inputs/extra", "yes!")
        .run("--affected --update-tests .");
    run.gives(&["PASS mul.t"]).prints("skipped 0 of 9");

    suite.write("mul.t", text.replace("v_mul_lo_u32", "v_mul_low_u32"));
    suite
        .run("--affected --update-tests .")
        .gives(&["FIXED mul.t"]);
    assert_eq!(suite.read("mul.t"), text);
    suite.run("--affected .").gives(&["PASS mul.t"]);
    suite.run("--affected --update-tests .").gives(&[]);
}
