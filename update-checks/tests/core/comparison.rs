//! Comparing checks with output.

use rlit_update_checks::{Actual, GLOBALS};

use crate::fixture::*;

/// Each difference, as the RUN line's number, the function and what was printed.
fn differences(text: &str, printed: &[String]) -> Vec<String> {
    let test = read(text);
    let mut found = Vec::new();
    for comparison in test.compare(&outputs(&test, printed)).unwrap() {
        for function in comparison.functions {
            let actual = match &function.actual {
                Actual::Same => continue,
                Actual::NotPrinted => "not printed".to_owned(),
                Actual::Different(block) => block
                    .body()
                    .iter()
                    .map(|c| c.pattern())
                    .collect::<Vec<_>>()
                    .join("/"),
            };
            found.push(format!(
                "{} {}: {actual}",
                comparison.run.line, function.name
            ));
        }
    }
    found
}

fn two_runs(prefixes: [&str; 2]) -> (String, [String; 2]) {
    let printed = [(); 2].map(|()| assembly(&[("f", "mov v0, v1")]));
    let text = update(
        &llc_test(&[("", prefixes[0]), ("", prefixes[1])], &["f"]),
        &printed,
    );
    (text, printed)
}

#[test]
fn the_layout_among_prefixes_makes_no_difference() {
    let (separate, printed) = two_runs(["A", "B"]);
    let could_share = separate.replace("prefixes=", "prefixes=ALL,");
    assert!(differences(&could_share, &printed).is_empty());
}

#[test]
fn what_filecheck_lets_through_differs() {
    let (text, [same, _]) = two_runs(["A", "A"]);
    let longer = assembly(&[("f", "mov v0, v17")]);
    assert_eq!(
        differences(&text, &[same.clone(), longer]),
        ["3 f: ; %bb.0:/mov v0, v17/s_endpgm"]
    );
    let printed = [same, String::new()];
    for loosened in [
        text.replace("A-NEXT:    mov", "A:    mov"),
        text.replace("; A-NEXT:    s_endpgm\n", ""),
    ] {
        assert_eq!(differences(&loosened, &printed).len(), 1, "{loosened}");
    }
}

#[test]
fn a_function_can_lack_checks_or_output() {
    let (text, printed) = two_runs(["A", "B"]);
    let unchecked = text.replace("; B", "; GONE");
    assert!(!read(&unchecked).is_checked("f", &read(&unchecked).runs()[1]));
    assert_eq!(
        differences(&unchecked, &printed),
        ["3 f: ; %bb.0:/mov v0, v1/s_endpgm"]
    );
    assert_eq!(
        differences(&text, &[assembly(&[]), String::new()]),
        ["2 f: not printed"]
    );
}

#[test]
fn ir_differs_in_structure_and_globals_but_not_in_names() {
    let module = |a: &str, operand: &str, node: u8| {
        format!(
            "define i8 @f(i8 %x) {{\n  %{a} = add i8 %x, 1, !x !0\n  ret i8 %{operand}\n}}\n\n!0 = !{{i8 {node}}}\n"
        )
    };
    let text = update(
        "; RUN: opt -S %s | FileCheck %s\ndefine i8 @f(i8 %x) {\n}\n",
        &[module("a", "a", 1)],
    );
    assert!(differences(&text, &[module("renamed", "renamed", 1)]).is_empty());
    let expected = "2 f: [[A:%.*]] = add i8 [[X]], 1, !x [[META0:![0-9]+]]/ret i8 [[X]]";
    assert_eq!(differences(&text, &[module("a", "x", 1)]), [expected]);
    let [globals] = &differences(&text, &[module("a", "a", 12)])[..] else {
        panic!()
    };
    assert!(
        globals.contains(GLOBALS) && globals.ends_with("= !{i8 12}"),
        "{globals}"
    );
}
