//! Names in IR that need care: quoted functions, `%.`, and variables that must outlive a label.

use crate::fixture::*;

/// The test that `module` becomes when opt prints it unchanged.
fn generated(options: &str, filecheck: &str, module: &str) -> String {
    let head =
        format!("{OPT_NOTE} UTC_ARGS: {options}\n; RUN: opt -S %s | FileCheck {filecheck} %s\n");
    update(&(head + module), &[module])
}

#[test]
fn a_function_with_a_quoted_name_gets_checks() {
    let new = generated(
        "--version 6",
        "",
        "define void @\"a (b)\\01\"() {\n  ret void\n}\n",
    );
    let block = "; CHECK-LABEL: define void @\"a (b)\\01\"() {\n; CHECK-NEXT:    ret void\n";
    assert!(new.contains(block), "{new}");
}

#[test]
fn a_percent_sign_and_a_dot_are_renamed_only_in_a_value() {
    let module = "@s = constant [4 x i8] c\"%.1f\"\n\
                  define i8 @f(i8 %.x) {\n  call void asm \"%.0\", \"\"()\n  ret i8 %.x\n}\n";
    let new = generated("--check-globals", "", module);
    for check in [
        ": @s = constant [4 x i8] c\"%.1f\"",
        "NEXT:    call void asm \"%.0\"",
        "ret i8 [[DOTX:",
    ] {
        assert!(new.contains(check), "{check}\n{new}");
    }
    assert!(generated("-p", "", module).contains("NEXT:    ret i8 %.x"));
}

#[test]
fn variables_outlive_labels_where_filecheck_would_forget_them() {
    let function = |name| format!("define void @{name}() #0 {{\n  ret void\n}}\n");
    let module = function("f") + &function("g") + "attributes #0 = { cold }\n";
    let new = generated("--version 6", "--enable-var-scope", &module);
    assert!(
        new.contains("#[[$ATTR0:[0-9]+]] {") && new.contains("#[[$ATTR0]] {"),
        "{new}"
    );
    let test = read(&new);
    let runs = test.compare(&outputs(&test, &[&module])).unwrap();
    assert!(runs[0].functions.iter().all(|function| function.is_same()));
}
