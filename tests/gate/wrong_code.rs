//! Wrong code is refused by both updaters, fails the gate, and leads the digest.

use serde_json::json;

use crate::base::git;
use crate::fixture::{Run, Suite};

const TEST: &str = "\
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefix=GFX9 %s
; RUN: llc -global-isel -mtriple=amdgpu10.10 < %s | FileCheck -check-prefix=GFX10 %s

define amdgpu_ps i64 @sum(i64 inreg %a, i64 inreg %b) {
  %r = add i64 %a, %b
  ret i64 %r
}

define amdgpu_ps i32 @product(i32 inreg %a, i32 inreg %b) {
  %r = mul i32 %a, %b
  ret i32 %r
}
";

/// Edits of the compiler's output.
const LOSES_A_CARRY: &str = "s/s_addc_u32/s_add_u32/";
const COMMUTES: &str = "s/s_mul_i32 s0, s0, s1/s_mul_i32 s0, s1, s0/";
const UNKNOWN: &str = "s/s_mul_i32/s_future_i32/";

const ALLOW: &str = "; rlit-allow: wrong-code\ndefine amdgpu_ps i64 @sum";

/// A suite whose test `a.t` has the checks of the right compiler, which then gets `edit`.
fn edited(edit: &str) -> Suite {
    let suite = Suite::new("[tools]\nllc = './llc'", &[("a.t", TEST), ("edit.sed", "")]);
    let refllc = env!("CARGO_BIN_EXE_refllc");
    let script = format!("#!/bin/sh\n'{refllc}' \"$@\" | sed -f \"${{0%/*}}/edit.sed\"\n");
    suite.write_program("llc", &script);
    update(&suite, "a.t").exits(0);
    suite.write("edit.sed", edit);
    suite
}

fn update(suite: &Suite, args: &str) -> Run {
    Run::of(&mut suite.command(env!("CARGO_BIN_EXE_update-checks"), args))
}

fn commit(suite: &Suite) -> Option<()> {
    rlit_testkit::program("git")?;
    for args in ["init -b main", "add a.t lit.toml", "commit -m old"] {
        git(suite, args);
    }
    Some(())
}

/// Writes the wrong checks, as an updater that emulates nothing would.
fn record_the_lost_carry(suite: &Suite) {
    suite.write("a.t", suite.read("a.t").replace("s_addc_u32", "s_add_u32"));
}

#[test]
fn neither_updater_writes_wrong_code() {
    let suite = edited(LOSES_A_CARRY);
    let before = suite.read("a.t");
    update(&suite, "a.t")
        .exits(1)
        .complains("a.t:5: error: wrong code for sum on gfx900 (line 2), and on gfx1010")
        .complains("the result should be 0x100000000 but is 0")
        .complains("the code in the old checks agrees with the IR")
        .prints("Emulated 2 of 2 changed functions: 0 agree, 2 wrong")
        .prints("1 left alone for wrong code");
    update(&suite, "--diff a.t")
        .exits(1)
        .prints("+; GFX9-NEXT:    s_add_u32 s1");
    suite
        .run("--update-tests a.t")
        .exits(1)
        .prints("error[wrong-code]: wrong code for sum")
        .prints("Left a.t alone: the emulator finds wrong code in it");
    assert_eq!(suite.read("a.t"), before);
}

#[test]
fn right_code_is_written_and_a_skipped_function_is_not_called_right() {
    let suite = edited(COMMUTES);
    update(&suite, "a.t")
        .exits(0)
        .prints("Emulated 2 of 2 changed functions: 2 agree, 0 wrong\n");
    suite.write("edit.sed", UNKNOWN);
    suite.run("--update-tests a.t").exits(0).prints(
        "Emulated 0 of 2 changed functions: 0 agree, 0 wrong, 2 skipped (unknown instruction: 2)",
    );
}

#[test]
fn an_update_of_one_function_ignores_the_others() {
    let suite = edited(&format!("{LOSES_A_CARRY}\n{COMMUTES}"));
    update(&suite, "--function product a.t")
        .exits(0)
        .prints("2 agree, 0 wrong");
    assert!(suite.read("a.t").contains("s_addc_u32"));
}

#[test]
fn a_comment_accepts_a_known_bug() {
    let suite = edited(LOSES_A_CARRY);
    suite.write(
        "a.t",
        suite
            .read("a.t")
            .replace("define amdgpu_ps i64 @sum", ALLOW),
    );
    update(&suite, "a.t").exits(0).prints("2 wrong (2 allowed)");
    suite
        .run("--gate a.t")
        .exits(0)
        .prints("2 agree, 2 wrong (2 allowed)");
}

#[test]
fn the_digest_leads_with_wrong_code_and_the_run_counts_as_lits_does() {
    let run = edited(&format!("{LOSES_A_CARRY}\n{COMMUTES}")).run("a.t");
    run.exits(1)
        .prints("Failure digest\n\nerror[wrong-code]")
        .prints("WRONG")
        .prints("Total Discovered Tests: 1\n");
}

#[test]
fn emulate_tests_every_function_of_a_passing_test() {
    let suite = edited("");
    suite
        .run("--emulate a.t")
        .exits(0)
        .prints("Emulated 4 of 4 functions: 4 agree, 0 wrong");
    record_the_lost_carry(&suite);
    suite.write("edit.sed", LOSES_A_CARRY);
    suite.run("a.t").exits(0);
    suite
        .run("--emulate --report-dir out a.t")
        .exits(1)
        .prints("wrong code for sum");
    let report = suite.read_json("out/report.json");
    assert_eq!(
        report["emulated"],
        json!({"agree": 2, "wrong": 2, "skipped": 0})
    );
    assert_eq!(report["findings"][0]["rule"], "wrong-code");
    assert!(
        suite
            .read("out/summary.md")
            .contains("should be 0x100000000 but is 0")
    );
}

#[test]
fn with_a_base_only_changed_and_new_functions_count() {
    let suite = edited(LOSES_A_CARRY);
    let Some(()) = commit(&suite) else { return };
    record_the_lost_carry(&suite);
    for mode in ["--gate", "--review"] {
        suite
            .run(&format!("{mode} --base main a.t"))
            .exits(1)
            .prints("the code in the old checks agrees with the IR")
            .prints("Emulated 2 of 2 changed functions: 0 agree, 2 wrong")
            .prints("wrong code in 1 function");
    }

    git(&suite, "commit -am wrong");
    suite
        .run("--gate a.t")
        .exits(1)
        .prints("wrong code for sum");
    let committed = suite.read("a.t");
    suite.write(
        "a.t",
        committed.replace("< %s", "-verify-machineinstrs < %s"),
    );
    suite.run("--gate --base main a.t").exits(0);

    // The same code is no longer right for the function once its IR has changed.
    suite.write("a.t", committed.replace("mul i32", "add i32"));
    suite
        .run("--review --base main a.t")
        .exits(1)
        .prints("wrong code for product");
}
