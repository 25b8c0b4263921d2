//! The exact text of each format, and of the options that shape it.

use rlit_update_checks::{Reading, Test};

use crate::fixture::*;

const OPT_RUN: &str = "; RUN: opt -S < %s | FileCheck %s\n";
const SOURCE: &str = "define i8 @f(i8 %x) {\n    ret i8 %x\n}\n";
const MODULE: &str = r#"source_filename = "<stdin>"

@table = global [1 x [1 x i8]] [[1 x i8] c"a"]

; Function Attrs: nounwind
define i8 @f(i8 %x) #0 {
entry:
  %0 = load i8, ptr @table, align 1, !tbaa !0
  br label %done

done:                                             ; preds = %entry
  ret i8 %0
}

attributes #0 = { nounwind }

!0 = !{!1, !1, i64 0}
!1 = !{!"omnipotent char"}
!2 = !{!"unused"}
"#;

/// The lines that an update with `options` adds to an IR test, other than the NOTE line.
fn ir_checks(options: &str) -> String {
    let new = update(
        &format!("{OPT_NOTE} UTC_ARGS: {options}\n{OPT_RUN}{SOURCE}"),
        &[MODULE],
    );
    let checks = new.lines().skip(2).filter(|line| line.starts_with(';'));
    checks.map(|line| format!("{line}\n")).collect()
}

#[test]
fn ir_version_1() {
    let expected = format!(
        "{OPT_NOTE}
{OPT_RUN}define i8 @f(i8 %x) {{
; CHECK-LABEL: @f(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    [[TMP0:%.*]] = load i8, ptr @table, align 1, !tbaa [[TBAA0:![0-9]+]]
; CHECK-NEXT:    br label [[DONE:%.*]]
; CHECK:       done:
; CHECK-NEXT:    ret i8 [[TMP0]]
;
  ret i8 %x
}}
"
    );
    assert_eq!(
        update(&format!("{OPT_NOTE}\n{OPT_RUN}{SOURCE}"), &[MODULE]),
        expected
    );
}

#[test]
fn ir_version_6_names_blocks_and_types_and_checks_the_metadata_in_use() {
    let expected = r#"; CHECK-LABEL: define i8 @f(
; CHECK-SAME: i8 [[X:%.*]]) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:  [[ENTRY:.*:]]
; CHECK-NEXT:    [[TMP0:%.*]] = load i8, ptr @table, align 1, !tbaa [[CHAR_TBAA0:![0-9]+]]
; CHECK-NEXT:    br label %[[DONE:.*]]
; CHECK:       [[DONE]]:
; CHECK-NEXT:    ret i8 [[TMP0]]
;
;.
; CHECK: [[CHAR_TBAA0]] = !{[[META1:![0-9]+]], [[META1]], i64 0}
; CHECK: [[META1]] = !{!"omnipotent char"}
;.
"#;
    assert_eq!(ir_checks("--version 6"), expected);
}

#[test]
fn ir_options() {
    let cases = [
        (
            "--function-signature",
            "LABEL: define {{[^@]+}}@f\n; CHECK-SAME: (i8 [[X:%.*]]) #",
        ),
        ("--version 2", "LABEL: define i8 @f\n; CHECK-SAME: (i8 [[X"),
        ("--version 3", "LABEL: define i8 @f(\n; CHECK-SAME: i8 [[X"),
        (
            "--version 7",
            "[[DONE:.*]]\n; CHECK-EMPTY:\n; CHECK-NEXT:  [[DONE]]:\n",
        ),
        (
            "--check-attributes",
            "; CHECK: Function Attrs: nounwind\n; CHECK-LABEL: @f(\n",
        ),
        ("-p", "NEXT:    ret i8 %0\n"),
        (
            "--check-globals",
            ";.\n; CHECK: attributes #[[ATTR0:[0-9]+]] = { nounwind }\n;.\n",
        ),
        (
            "--check-globals --global-value-regex 2",
            ";\n;.\n; CHECK: [[META2:![0-9]+]] = !{!\"unused\"}\n;.\n",
        ),
        ("--filter ret", "@f(\n; CHECK:    ret i8 [[TMP0:%.*]]\n;\n"),
        ("--filter-out-after br", "br label [[DONE:%.*]]\n;\n"),
        ("--replace-value-regex tab(l)e", "ptr @{{table}}, align"),
    ];
    for (options, expected) in cases {
        let checks = ir_checks(options);
        assert!(checks.contains(expected), "{options}:\n{checks}");
    }
}

#[test]
fn output_that_looks_like_filecheck_syntax_is_escaped() {
    assert!(ir_checks("--check-globals").contains(r#"[1 x i8]] {{\[\[}}1 x i8] c"a"]"#));
    let printed = assembly(&[("f", "; [[x]] {{a|b}} RUN: false")]);
    let new = update(&llc_test(&[("", "A")], &["f"]), &[printed]);
    assert!(
        new.contains(r"; {{\[\[}}x]] {{\{\{}}a|b}} {{RUN}}: false"),
        "{new}"
    );
}

#[test]
fn values_whose_variables_would_collide_are_kept_apart() {
    let module =
        "define i8 @f(i8 %x) {\n  %a.b = add i8 %x, 1\n  %a_b = add i8 %x, 2\n  ret i8 %a.b\n}\n";
    let new = update(&format!("{OPT_NOTE}\n{OPT_RUN}{SOURCE}"), &[module]);
    assert!(
        new.contains("[[A_B_:%.*]] = add i8 [[X]], 2\n; CHECK-NEXT:    ret i8 [[A_B]]"),
        "{new}"
    );
}

#[test]
fn functions_that_the_compiler_makes_are_checked_at_the_end() {
    let test =
        llc_test(&[("", "A")], &["f"]).replacen('\n', " UTC_ARGS: --include-generated-funcs\n", 1);
    let new = update(&test, &[assembly(&[("made", "s_nop 1"), ("f", "s_nop 2")])]);
    assert!(new.starts_with(&test));
    assert!(new.contains("s_endpgm\n;\n; A-LABEL: f:\n"), "{new}");
    assert_eq!(expected_instructions(&new, "made"), ["s_nop 1"]);
}

#[test]
fn x86_targets_share_a_block_that_differs_only_in_ret() {
    let run = |triple| format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s\n");
    let printed = |ret| {
        format!("f:   # @f\n\t.cfi_startproc\n# %bb.0:\n\t{ret}\n.Lfunc_end0:\n\t.size\tf, 1\n")
    };
    let test = format!("{LLC_NOTE}\n{}{}{SOURCE}", run("i686"), run("x86_64"));
    let new = update(&test, &[printed("retl"), printed("retq")]);
    let block =
        "; CHECK-LABEL: f:\n; CHECK:       # %bb.0:\n; CHECK-NEXT:    ret{{[l|q]}}\n    ret i8";
    assert!(new.contains(block), "{new}");
}

#[test]
fn instruction_selection_dumps() {
    let test = format!("{LLC_NOTE}\n; RUN: llc -debug-only=isel %s 2>&1 | FileCheck %s\n{SOURCE}");
    let dump = "Initial selection DAG: %bb.0 'f:'\nSelected selection DAG: %bb.0 'f:entry'\n\
                SelectionDAG has 2 nodes:\n  t0: ch,glue = EntryToken\n      t3: ch = RET t0\n\n\n\
                Total amount of phi nodes to update: 0\n";
    let block = "; CHECK-LABEL: f:\n; CHECK:       SelectionDAG has 2 nodes:\n\
                 ; CHECK-NEXT:    t0: ch,glue = EntryToken\n; CHECK-NEXT:    t3: ch = RET t0\n; CHECK-EMPTY:\n    ret";
    let new = update(&test, &[dump]);
    assert!(new.contains(block), "{new}");
}

#[test]
fn mir_checks_go_inside_a_single_block() {
    let head = "# RUN: llc -run-pass=none %s -o - | FileCheck %s\n---\nname: f\nbody: |\n  bb.0:\n    liveins: $r0\n";
    let tail = "    %0:_(s32) = COPY $r0\n    RET %0\n...\n";
    let printed = "---\nname:   f\nbody:   |\n  bb.0:\n    liveins: $r0\n  \n    %0:_(s32) = COPY $r0\n    RET %0(s32)\n...\n";
    let expected = format!(
        "# NOTE: Assertions have been autogenerated by utils/update_mir_test_checks.py UTC_ARGS: --version 6
{head}    ; CHECK-LABEL: name: f
    ; CHECK: liveins: $r0
    ; CHECK-NEXT: {{{{  $}}}}
    ; CHECK-NEXT: [[COPY:%[0-9]+]]:_(s32) = COPY $r0
    ; CHECK-NEXT: RET [[COPY]](s32)
{tail}"
    );
    assert_eq!(update(&format!("{head}{tail}"), &[printed]), expected);
    // Older scripts wrote no `-NEXT` here.
    assert_eq!(update(&expected.replace("-NEXT", ""), &[printed]), expected);
}

#[test]
fn mir_fixed_stack_objects_precede_the_body() {
    let body = "body: |\n  bb.0:\n    RET\n...\n";
    let test = format!(
        "# UTC_ARGS: --print-fixed-stack\n# RUN: llc -run-pass=none %s | FileCheck %s\n---\nname: f\n{body}"
    );
    let test = test.replacen(
        " ",
        " NOTE: Assertions have been autogenerated by update_mir_test_checks.py ",
        1,
    );
    let new = update(
        &test,
        &[format!(
            "---\nname: f\nfixedStack:\n  - {{ id: 0 }}\nstack: []\n{body}"
        )],
    );
    let block =
        "    ; CHECK: fixedStack:\n    ; CHECK-NEXT:   - { id: 0 }\n    ; CHECK: RET\n    RET\n";
    assert!(new.contains(block), "{new}");
}

#[test]
fn analyses_and_the_debug_output_of_loop_passes() {
    let test =
        format!("; RUN: opt -passes='print<x>' -disable-output %s 2>&1 | FileCheck %s\n{SOURCE}");
    let body = "  Group (0x55aa): {{1,+,2}\n\n  again 0x55aa:\n";
    let block = "; CHECK-LABEL: 'f'\n; CHECK-NEXT:    Group ([[GRP1:0x[0-9a-f]+]]): {{\\{\\{}}1,+,2}\n\
                 ; CHECK-EMPTY:\n; CHECK-NEXT:    again [[GRP1]]:\n;\n";
    for heading in [
        "Printing analysis 'Cost Model Analysis' for function 'f':",
        "LV: Checking a loop in 'f' from x",
    ] {
        let new = update(&test, &[format!("{heading}\n{body}")]);
        assert!(new.contains(block), "{new}");
    }
}

#[test]
fn a_new_tests_run_lines_choose_its_format() {
    let cases = [
        ("llc < %s", "asm"),
        ("sed s/a/b/ %s | llc-22", "asm"),
        ("llc -stop-after=finalize-isel < %s", "mir"),
        ("llc -passes=finalize-isel < %s", "mir"),
        ("opt -S %s", "ir"),
        ("opt -passes=x -disable-output %s 2>&1", "analyze"),
    ];
    for (command, format) in cases {
        assert_eq!(
            read(&format!("; RUN: {command} | FileCheck %s\n"))
                .format()
                .name(),
            format,
            "{command}"
        );
    }
}

#[test]
fn what_cannot_be_generated_is_refused_with_its_cause() {
    let cases = [
        (
            LLC_NOTE.replace("llc", "other"),
            "line 1: update-checks cannot write the format of update_other_test_checks.py",
        ),
        (
            "; NOTE: Do not autogenerate".into(),
            "line 1: the test says that it must not be generated",
        ),
        (
            "; RUN: cat %s | FileCheck %s".into(),
            "no RUN line pipes clang, llc, llvm-mc, llvm-mca, mlir-opt or opt into FileCheck",
        ),
        (
            format!("{LLC_NOTE}\n\n; UTC_ARGS: --wat"),
            "line 3: in UTC_ARGS: unknown option --wat",
        ),
        (
            format!("{LLC_NOTE}\r; RUN: x\r"),
            "line 1: lines end in a lone carriage return",
        ),
        (";\0 \0R\0U\0N\0".into(), "line 1: the file holds NUL bytes"),
    ];
    for (text, expected) in cases {
        let error = Test::read("t.ll".as_ref(), text.as_bytes(), Reading::default())
            .err()
            .unwrap();
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}
