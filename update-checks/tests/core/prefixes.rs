//! Sharing blocks among prefixes, adding prefixes, and updating only some RUN lines or functions.

use rlit_update_checks::Scope;

use crate::fixture::*;

const RUNS: [(&str, &str); 3] = [
    ("-mcpu=gfx900", "ALL,NINE"),
    ("-mcpu=gfx1010", "ALL,TEN"),
    ("-mcpu=gfx1030", "ALL,TEN"),
];

/// Outputs in which `f` has these instructions, and `g` always the same. An empty one is not run.
fn printed<const N: usize>(instructions: [&str; N]) -> [String; N] {
    instructions.map(|f| {
        if f.is_empty() {
            String::new()
        } else {
            assembly(&[("f", f), ("g", "same")])
        }
    })
}

fn generated(instructions: [&str; 3]) -> String {
    update(&llc_test(&RUNS, &["f", "g"]), &printed(instructions))
}

#[test]
fn each_run_line_takes_its_first_prefix_on_which_all_agree() {
    let text = generated(["a", "b", "b"]);
    assert_eq!(prefixes_of(&text, "f"), ["NINE", "TEN"]);
    assert_eq!(prefixes_of(&text, "g"), ["ALL"]);
    assert!(
        generated(["a", "a", "a"]).ends_with("below this line:\n; NINE: {{.*}}\n; TEN: {{.*}}\n")
    );
}

#[test]
fn a_compiler_change_that_splits_a_prefix_adds_prefixes() {
    let (text, notes) = update_within(
        &generated(["a", "b", "b"]),
        &printed(["a", "b", "c"]),
        Scope::default(),
    );
    assert_eq!(expected_instructions(&text, "f"), ["a", "b", "c"]);
    assert!(
        text.contains("gfx1030 < %s | FileCheck -check-prefixes=ALL,TEN,GFX1030 %s\n"),
        "{text}"
    );
    assert!(
        notes.contains("added the prefix GFX1010 to RUN line 3, to check f"),
        "{notes}"
    );
}

#[test]
fn run_lines_that_always_agree_get_one_prefix_between_them() {
    let runs = [
        ("-O0", "A"),
        ("-O2 -global-isel", "A"),
        ("-O3 -global-isel", "A"),
    ];
    let text = update(&llc_test(&runs, &["f", "g"]), &printed(["a", "b", "b"]));
    assert_eq!(prefixes_of(&text, "f"), ["A-O0", "A-GISEL"]);
}

#[test]
fn prefixes_are_added_however_the_run_line_spells_them() {
    let cases = [
        (
            "FileCheck %s",
            "FileCheck --check-prefixes=CHECK,CHECK-NO-DPP %s",
        ),
        (
            "FileCheck %s --check-prefix CHECK",
            "FileCheck %s --check-prefixes CHECK,CHECK-NO-DPP",
        ),
        (
            "FileCheck %s \\\n; RUN: -check-prefix=CHECK",
            "\n; RUN: -check-prefixes=CHECK,CHECK-NO-DPP\n",
        ),
    ];
    for (before, after) in cases {
        let test = llc_test(
            &[("-mattr=-dpp", "OLD"), ("-mattr=+dpp", "CHECK")],
            &["f", "g"],
        );
        let text = update(
            &test.replace("FileCheck -check-prefixes=OLD %s", before),
            &printed(["a", "b"]),
        );
        assert!(text.contains(after), "{text}");
    }
}

#[test]
fn a_new_function_is_checked_under_every_run_line() {
    let test = generated(["a", "b", "b"]) + "define void @new() {\n  ret void\n}\n";
    let outputs = [("a", "x"), ("b", "y"), ("b", "z")]
        .map(|(f, new)| assembly(&[("f", f), ("g", "same"), ("new", new)]));
    assert_eq!(
        expected_instructions(&update(&test, &outputs), "new"),
        ["x", "y", "z"]
    );
}

#[test]
fn an_old_gap_is_reported_and_filled_only_on_request() {
    let both_differ = |x| assembly(&[("f", x), ("g", if x == "a" { "p" } else { "q" })]);
    let full = update(
        &llc_test(&RUNS, &["f", "g"]),
        &["a", "b", "b"].map(both_differ),
    );
    let (start, end) = (
        full.find(";\n; TEN-LABEL: f").unwrap(),
        full.find("  ret").unwrap(),
    );
    let with_gap = full.replace(&full[start..end], "");
    let outputs = ["a", "b", "c"].map(both_differ);

    let (text, notes) = update_within(&with_gap, &outputs, Scope::default());
    assert_eq!(text, with_gap);
    assert!(
        notes.contains("RUN line 4 does not check f; --fill"),
        "{notes}"
    );
    let (text, _) = update_within(
        &with_gap,
        &outputs,
        Scope {
            fill: true,
            ..Scope::default()
        },
    );
    assert_eq!(expected_instructions(&text, "f"), ["a", "b", "c"]);
}

#[test]
fn a_partial_update_splits_a_block_and_merges_it_again() {
    let shared = generated(["a", "a", "a"]);
    let split = update(&shared, &printed(["new", "", ""]));
    assert_eq!(prefixes_of(&split, "f"), ["NINE", "TEN"]);
    assert_eq!(expected_instructions(&split, "f"), ["new", "a", "a"]);
    assert_eq!(update(&split, &printed(["a", "", ""])), shared);
}

#[test]
fn a_partial_update_of_ir_splits_functions_and_globals() {
    let module = |node: &str| {
        format!(
            "define void @f() {{\n  store i8 {node}, ptr null, !x !0\n  ret void\n}}\n\n!0 = !{{i8 {node}}}\n"
        )
    };
    let run = |own| format!("; RUN: opt -S %s | FileCheck %s -check-prefixes=ALL,{own}\n");
    let test = format!(
        "{}{}define void @f() {{\n  ret void\n}}\n",
        run("A"),
        run("B")
    );
    let shared = update(&test, &[module("1"), module("1")]);
    let split = update(&shared, &[module("2"), String::new()]);
    assert_eq!(split, update(&shared, &[module("2"), module("1")]));
    assert!(split.contains("; B: [[META0]] = !{i8 1}\n"), "{split}");
}

#[test]
fn run_lines_whose_globals_differ_get_prefixes_too() {
    let module =
        |node| format!("define void @f() {{\n  ret void, !x !0\n}}\n\n!0 = !{{i8 {node}}}\n");
    let run = |level| format!("; RUN: opt -S -O{level} %s | FileCheck %s\n");
    let text = update(
        &format!("{}{}define void @f() {{\n  ret void\n}}\n", run(1), run(2)),
        &[module(1), module(2)],
    );
    assert!(
        text.contains("; CHECK-O1: [[META0]] = !{i8 1}\n;.\n; CHECK-O2: [[META0]] = !{i8 2}\n"),
        "{text}"
    );
}

#[test]
fn one_function_is_updated_while_another_stays_stale() {
    let old = generated(["a", "a", "a"]);
    let outputs = [(); 3].map(|()| assembly(&[("f", "new"), ("g", "changed")]));
    let scope = Scope {
        functions: &["f".to_owned()],
        ..Scope::default()
    };
    let (text, notes) = update_within(&old, &outputs, scope);
    assert_eq!(text, old.replace("    a\n", "    new\n"));
    assert!(
        notes.contains("other functions' checks are stale"),
        "{notes}"
    );
}

#[test]
fn globals_that_stop_being_shared_stay_checked() {
    let module = |node| {
        format!("define void @f() #0 {{\n}}\n\nattributes #0 = {{ cold }}\n\n!0 = !{{i8 {node}}}\n")
    };
    let run = |own| format!("; RUN: opt -S %s | FileCheck %s -check-prefixes=ALL,{own}\n");
    let test = format!(
        "{OPT_NOTE} UTC_ARGS: --check-globals\n{}{}define void @f() {{\n}}\n",
        run("A"),
        run("B")
    );
    let text = update(
        &update(&test, &[module(1), module(1)]),
        &[module(1), module(2)],
    );
    assert!(
        text.contains("; ALL: attributes #") && text.contains("; B: [[META0:![0-9]+]] = !{i8 2}\n"),
        "{text}"
    );
}

#[test]
fn an_update_of_one_prefix_is_idempotent_where_globals_differ() {
    let module = |attribute| {
        format!(
            "define void @f() #0 {{\n  ret void, !a !0\n}}\ndefine void @g() {{\n  ret void\n}}\n\
             attributes #0 = {{ {attribute} }}\n!0 = !{{}}\n"
        )
    };
    let run = |own| format!("; RUN: opt -S %s | FileCheck -check-prefixes=CHECK,{own} %s\n");
    let note = format!("{OPT_NOTE} UTC_ARGS: --check-globals all --version 6\n");
    let old = update(
        &(note + &run("A") + &run("B") + &module("cold")),
        &[module("cold"), module("cold")],
    );
    let (new, _) = update_within(&old, &[String::new(), module("hot")], Scope::default());
    assert!(
        new.contains("{ hot }") && new.contains("CHECK-LABEL: define void @g("),
        "{new}"
    );
}

#[test]
fn a_new_prefix_is_named_after_the_processor_in_the_triple() {
    let test = llc_test(&[("x", "GCN"), ("y", "GCN")], &["f"]);
    let test = (test.replace("amdgcn x", "amdgpu9.0a-amd-amdhsa"))
        .replace("amdgcn y", "amdgpu11.00-amd-amdhsa");
    let new = update(&test, &["a", "b"].map(|code| assembly(&[("f", code)])));
    assert_eq!(prefixes_of(&new, "f"), ["GFX90A", "GFX1100"]);
}
