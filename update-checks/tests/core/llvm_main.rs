//! What LLVM's scripts have learnt since version 22, and the tests of 22 that must not change for it.

use crate::fixture::*;

const MIR: &str = "---\nname: f\nbody: |\n  bb.0:\n    %0:r = ONE\n    %1:r = lr-split TWO %0\n    \
                   %2:r = THREE %1\n    JUMP %bb.1\n  bb.1:\n    RET %2\n...\n";

fn mir_checks(options: &str) -> Vec<String> {
    let note = LLC_NOTE.replace("llc", "mir").replacen(';', "#", 1);
    let test =
        format!("{note} UTC_ARGS: {options}\n# RUN: llc -run-pass=x %s | FileCheck %s\n{MIR}");
    let new = update(&test, &[MIR]);
    let test = read(&new);
    assert!(
        test.compare(&outputs(&test, &[MIR])).unwrap()[0].functions[0].is_same(),
        "{new}"
    );
    let checks = new
        .lines()
        .filter_map(|line| line.strip_prefix("  ; CHECK"));
    checks.skip(1).map(String::from).collect()
}

#[test]
fn a_mir_filter_keeps_block_labels_and_what_is_adjacent() {
    let expected = [
        ": bb.0:",
        "-NEXT:   [[ONE:%[0-9]+]]:r = ONE",
        "-NEXT:   [[TWO:%[0-9]+]]:r = lr-split TWO [[ONE]]",
        ": bb.1:",
    ];
    assert_eq!(mir_checks("--filter \"ONE\""), expected);
    assert_eq!(mir_checks("--filter-out-after \"ONE\""), expected[..2]);
}

#[test]
fn a_register_whose_definition_is_filtered_out_is_defined_at_its_first_use() {
    let expected = [": bb.0:", ": bb.1:", "-NEXT:   RET [[THREE:%[0-9]+]]"];
    assert_eq!(mir_checks("--filter \"RET\""), expected);
}

const ANALYSED: &str =
    "; RUN: opt -disable-output %s 2>&1 | FileCheck %s\ndefine void @f() {\n  ret void\n}\n";
const PLAN: &str = "VPlan 'First' {\n  EMIT  vp<%2> = add vp<%2>, ir<1>\n}\n";

#[test]
fn a_dump_of_a_vplan_keeps_its_blanks_and_gets_variables() {
    let new = update(
        ANALYSED,
        &[format!("VPlan for loop in 'f' after x\n{PLAN}\n")],
    );
    let block = "; CHECK-LABEL: VPlan for loop in 'f'\n; CHECK:  VPlan 'First' {\n\
                 ; CHECK-NEXT:    EMIT  vp<[[VP2:%[0-9]+]]> = add vp<[[VP2]]>, ir<1>\n; CHECK-NEXT:  }\n;\n";
    assert!(new.contains(block), "{new}");
}

#[test]
fn checks_that_spell_a_plans_values_out_stay_so() {
    let printed = [format!("LV: Checking a loop in 'f' from x\n{PLAN}")];
    let of_22 = (update(ANALYSED, &printed).replace("CHECK:  VPlan", "CHECK-NEXT:  VPlan"))
        .replace("[[VP2:%[0-9]+]]", "%2")
        .replace("[[VP2]]", "%2");
    assert_eq!(update(&of_22, &printed), of_22);
}

#[test]
fn a_files_checksum_stays_checked_or_open() {
    let module = "define void @f() {\n  ret void\n}\n\
                  !0 = !DIFile(filename: \"a.c\", directory: \"/d\", checksum: \"1f\")\n";
    let test =
        format!("{OPT_NOTE} UTC_ARGS: --check-globals\n; RUN: opt -S %s | FileCheck %s\n{module}");
    let of_22 = update(&test, &[module]);
    let of_main = of_22.replace("directory: {{.*}})", "directory: {{.*}}, checksum: \"1f\")");
    assert_ne!(of_22, of_main);
    assert_eq!(update(&of_main, &[module]), of_main);
}
