//! Converting a hand-written test: each check gives way to one of the same output, or stays.

use rlit_update_checks::Scope;

use crate::fixture::*;

const RUN: &str = "; RUN: llc -mtriple=amdgcn < %s | FileCheck -check-prefixes=A %s\n";

/// Two functions, each with a directive before it and a comment after it.
fn printed() -> [String; 1] {
    let function = |name, size| {
        format!(
            "\t.globl\t{name}\n{}; ScratchSize: {size}\n",
            assembly(&[(name, "v_mul v0")])
        )
    };
    [function("f", 4) + &function("g", 8)]
}

/// A test with the checks `above` the first function, and those in each of the two.
fn by_hand(above: &str, f: &str, g: &str) -> String {
    format!(
        "{RUN}{above}define void @f() {{\n{f}  ret void\n}}\ndefine void @g() {{\n{g}  ret void\n}}\n"
    )
}

/// The lines of the converted test that are neither generated nor the RUN line.
fn what_stays(text: &str) -> Vec<String> {
    let new = update(text, &printed());
    let test = read(&new);
    let lines = new.lines().enumerate().skip(2);
    let lines =
        lines.filter(|(index, line)| !test.is_generated_line(*index) && !line.contains("ret void"));
    lines
        .map(|(_, line)| line.replace("define void ", ""))
        .collect()
}

#[test]
fn checks_of_the_code_give_way() {
    let text = by_hand(
        "; A-LABEL: f\n; A-NOT: v_add\n",
        "; A: v_mul [[R:v.]]\n",
        "; A: g:\n; A-DAG: v_mul [[R]]\n",
    );
    assert!(what_stays(&text).iter().all(|line| !line.starts_with(';')));
}

#[test]
fn checks_of_other_output_move_between_the_functions() {
    let text = by_hand(
        "; A-LABEL: f:\n; A: ScratchSize: 4\n",
        "",
        "; A: .globl g\n; A: v_mul\n; A:       Size: 8\n",
    );
    let expected = [
        "@f() {",
        "}",
        "; A: ScratchSize: 4",
        "; A: .globl g",
        "@g() {",
        "}",
        "; A:       Size: 8",
    ];
    assert_eq!(what_stays(&text), expected);
}

#[test]
fn a_check_after_one_that_fails_is_kept_too() {
    let text = by_hand(
        "",
        "; A-LABEL: f:\n; A: v_mul v1\n; A: ScratchSize: 4\n",
        "",
    );
    assert_eq!(what_stays(&text)[2], "; A: ScratchSize: 4");
}

#[test]
fn a_check_not_that_reaches_past_the_code_stays_in_force() {
    let text = by_hand("", "", "; B: g:\n; A-NOT: spill\n").replace("=A", "=A,B");
    assert!(update(&text, &printed()).ends_with("; B: {{.*}}\n; A-NOT: spill\n"));
}

#[test]
fn a_check_that_can_neither_stay_nor_give_way_stops_the_conversion() {
    let text = by_hand(
        "",
        "; A: v_mul [[R:v.]]\n; A: ScratchSize: 4{{$}}\n; A-NOT: x [[R]]\n",
        "",
    );
    let error = try_update(&text, &printed(), Scope::default()).unwrap_err();
    assert_eq!(error.line, Some(4));
    assert!(
        error.message.contains("generated checks leave out"),
        "{error}"
    );
}

#[test]
fn a_prefix_that_another_tools_run_line_shares_stops_the_conversion() {
    let text = by_hand(
        "; RUN: objdump %t | FileCheck -check-prefix=A %s\n",
        "; A: v_mul\n",
        "",
    );
    let error = try_update(&text, &printed(), Scope::default()).unwrap_err();
    assert_eq!(error.line, Some(2));
    assert!(error.message.contains("shares the prefix A"), "{error}");
}

#[test]
fn a_check_that_was_added_to_a_blocks_end_survives_an_update_of_the_block() {
    let old = update(&by_hand("", "", ""), &printed()).replacen(
        "  ret void",
        "; A-NEXT: .Lfunc_end0\n  ret void",
        1,
    );
    let new = update(&old, &printed().map(|text| text.replace("v_mul", "v_mad")));
    assert!(new.contains("}\n; A-NEXT: .Lfunc_end0\n"), "{new}");
}

#[test]
fn output_that_cannot_be_read_is_neither_stubbed_nor_called_gone() {
    let module = "source_filename = \"t\"\ndefine void @f() {\n  ret void\n}\n";
    let old = update(
        &format!("; RUN: opt -S %s | FileCheck %s\n{module}"),
        &[module],
    );
    let error = try_update(&old, &[module.replace("() {", "()\n{")], Scope::default()).unwrap_err();
    assert!(error.message.starts_with("cannot find f"), "{error}");

    let bare = old
        .lines()
        .filter(|line| !line.contains("; CHECK"))
        .collect::<Vec<_>>()
        .join("\n");
    let error =
        try_update(&bare, &[module.replace("() {", "()\n{")], Scope::default()).unwrap_err();
    assert!(
        error.message.starts_with("cannot tell where f starts"),
        "{error}"
    );
}

#[test]
fn a_check_that_was_added_between_a_mir_label_and_its_body_stops_the_update() {
    let mir = "---\nname: f\nstackSize: 8\nbody: |\n  bb.0:\n    NOP\n    RET\n...\n";
    let old = update(
        &format!("# RUN: llc -run-pass=x %s | FileCheck %s\n{mir}"),
        &[mir],
    );
    let edited = old.replace(
        "    ; CHECK: NOP",
        "    ; CHECK: stackSize: 8\n    ; CHECK: NOP",
    );
    let error = try_update(&edited, &[mir], Scope::default()).unwrap_err();
    assert_eq!(error.line, Some(9), "{error}");
}

#[test]
fn a_test_in_which_no_function_would_get_a_block_is_not_converted() {
    let text = by_hand("", "; A: remark\n", "");
    let error = try_update(&text, &["remark\n"], Scope::default()).unwrap_err();
    assert!(error.message.starts_with("found no function"), "{error}");
}

#[test]
fn in_a_generated_test_a_check_not_of_the_code_gives_way_with_a_note() {
    let by_hand = by_hand("", "; A-LABEL: f:\n; A-NOT: v_add\n", "");
    let (new, notes) = update_within(
        &format!("{LLC_NOTE}\n{by_hand}"),
        &printed(),
        Scope::default(),
    );
    assert!(!new.contains("-NOT"), "{new}");
    assert_eq!(
        notes,
        "generated checks replace the hand-written ones at line 5"
    );
}
