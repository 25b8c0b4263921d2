//! Tests with generated checks from both llc and opt.

use crate::fixture::*;

/// The NOTE line is about the assembly, and records a version that the IR's checks don't have.
fn test_of(ir: &str, asm: &str) -> String {
    format!(
        "{LLC_NOTE} UTC_ARGS: --version 6
; RUN: opt -S < %s | FileCheck -check-prefix=IR %s
define void @f() {{
; ASM-LABEL: f:
; ASM:       ; %bb.0:
; ASM-NEXT:    {asm}
; ASM-NEXT:    s_endpgm
; IR-LABEL: @f(
{ir}; IR-NEXT:    ret void
  ret void
}}
; RUN: llc -mtriple=amdgcn < %s | FileCheck -check-prefix=ASM %s
"
    )
}

fn printed(ir: &str, asm: &str) -> [String; 2] {
    [
        format!("define void @f() {{\n{ir}  ret void\n}}\n"),
        assembly(&[("f", asm)]),
    ]
}

#[test]
fn both_halves_are_compared() {
    let text = test_of("; IR-NEXT:    fence\n", "old");
    let test = read(&text);
    let same = |printed: [String; 2]| {
        let runs = test.compare(&outputs(&test, &printed)).unwrap();
        Vec::from_iter(runs.iter().map(|run| run.functions[0].is_same()))
    };
    assert_eq!(same(printed("  fence\n", "new")), [true, false]);
    assert_eq!(same(printed("", "old")), [false, true]);
}

#[test]
fn both_halves_are_updated_each_in_its_own_style() {
    let old = test_of("; IR-NEXT:    fence\n", "old");
    assert_eq!(update(&old, &printed("  fence\n", "old")), old);
    let new = update(&old, &printed("  one\n  two\n", "new"));
    assert_eq!(
        new,
        test_of("; IR-NEXT:    one\n; IR-NEXT:    two\n", "new")
    );
}

#[test]
fn the_other_tools_hand_written_checks_are_not_generated() {
    let text = test_of("; IR: fence\n", "old");
    assert_eq!(read(&text).runs().len(), 1);
}
