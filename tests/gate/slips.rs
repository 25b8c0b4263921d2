//! Five things that lit and FileCheck let through, or report so that they are hard to find. One run
//! catches and names each.

use crate::backend::*;

#[test]
fn an_operand_that_only_grows_a_digit() {
    let suite = suite();
    change_compiler(&suite, V17);
    suite.run("-Dllc=./changed .").exits(0);
    let run = suite.run("--gate -Dllc=./changed .");
    run.exits(1).gives(&["FAIL mul.t"]);
    run.prints("8 changes: `v1` became `v17`, another operand\n  in word;");
    run.prints("FileCheck alone accepts the output on gfx700 (GFX7)");
}

#[test]
fn a_function_whose_checks_for_one_subtarget_were_deleted() {
    let suite = suite_of(&[("mul.t", &without_checks(&MUL, "GFX9", "half"))]);
    suite.run(".").exits(0);
    let finding = "`half` has no checks on gfx900 (GCN,GFX9)";
    suite.run("--lint .").exits(1).prints(finding);
    let run = suite.run("--gate .");
    run.exits(1).prints(finding);
    assert_eq!(row(&run, "half"), ". . new . . . . .");
}

#[test]
fn a_renamed_opcode_on_every_subtarget() {
    let suite = suite();
    change_compiler(&suite, RENAME);
    let run = suite.run("-Dllc=./changed .");
    run.exits(1)
        .prints("mul.t: 16 changes in 2 of 5 functions, under 8 of 8 RUN lines");
    assert_eq!(
        row(&run, "gfx700"),
        "gfx801 gfx900 gfx1010 gfx1100 gfx1100 gfx1200 gfx1250"
    );
    assert_eq!(
        row(&run, "GFX7"),
        "GFX8 GFX9 GFX10 GFX11-TRUE16 GFX11-FAKE16 GFX12 GFX1250"
    );
    assert_eq!(
        [row(&run, "word"), row(&run, "pair")],
        ["~ ~ ~ ~ ~ ~ ~ ~"; 2]
    );
    run.prints("16 changes: `v_mul_lo_u32` became `v_mul_low_u32`");
}

#[test]
fn one_stray_nop() {
    let suite = suite();
    change_compiler(
        &suite,
        "$(test $cpu = gfx1010 && echo '/v_mul_lo_u16/a s_nop 0')",
    );
    let run = suite.run("-Dllc=./changed .");
    run.exits(1).prints("1 change: added `s_nop 0`");
    run.prints("half on gfx1010 (GFX10), 3 -> 4 instructions");
    assert_eq!(row(&run, "half"), ". . . +1 . . . .");
    assert!(run.stdout.lines().count() < 40, "{run}");
}

#[test]
fn nine_misspelled_directives() {
    let typos = [
        "CHECK-NXET:",
        "CHECK-next:",
        "CHEKC:",
        "CHECK-LABLE:",
        "CHECK-NEXT",
        "CHECK NEXT:",
        "CHECK :",
        "CHECK_NEXT:",
        "CHECK-NEXT-NOT:",
    ];
    let lines = typos.map(|typo| format!("; {typo} s_nop 0\n")).concat();
    let suite = suite_of(&[("hand.t", &format!("{HAND_WRITTEN}{lines}"))]);
    for mode in ["--lint .", "--gate ."] {
        let run = suite.run(mode);
        run.exits(1);
        assert_eq!(
            run.stdout.matches("error[misspelled-directive]").count(),
            9,
            "{run}"
        );
        for (typo, line) in typos.iter().zip(8..) {
            run.prints(&format!("`{typo}` is no"))
                .prints(&format!("hand.t:{line}:3"));
        }
    }
}
