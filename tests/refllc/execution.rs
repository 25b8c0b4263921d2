//! The emulator and the interpreter agree on compiled code, and llvm-mc assembles it.

use std::path::Path;

use rlit_refllc_proof::{Case, Compiler, Target, check};

use crate::fixture::{generated, llc, refllc, suite_cases};

fn assert_right(compiler: &Compiler, assembler: Option<&Path>, target: Target, cases: &[Case]) {
    assert!(!cases.is_empty());
    let failures = check(compiler, assembler, target, cases);
    let report: String = failures.iter().map(ToString::to_string).collect();
    assert!(failures.is_empty(), "{report}");
}

/// This is what shows that the emulator itself is right.
#[test]
fn llc_computes_the_right_products() {
    let Some(llc) = llc(true) else { return };
    let cases = suite_cases(&["mul.ll", "extensions.ll", "memory.ll", "bits.ll"]);
    for target in Target::all() {
        assert_right(&llc, None, target, &cases);
    }
}

#[test]
fn llc_computes_the_right_patterns() {
    let Some(llc) = llc(false) else { return };
    let cases = suite_cases(&["patterns/dot.ll", "patterns/mul24.ll", "patterns/packed.ll"]);
    for target in Target::all() {
        assert_right(&llc, None, target, &cases);
    }
}

#[test]
fn refllc_computes_the_right_products() {
    let cases = suite_cases(&["mul.ll"]);
    for target in Target::all() {
        assert_right(&refllc(true), None, target, &cases);
    }
}

fn assert_generated_right(global_isel: bool) {
    let assembler = rlit_testkit::llvm_tool("llvm-mc");
    for (batch, target) in (0..).zip(Target::all()) {
        assert_right(
            &refllc(global_isel),
            assembler.as_deref(),
            target,
            &generated(batch, 4),
        );
    }
}

#[test]
fn generated_functions_are_right_with_global_isel() {
    assert_generated_right(true);
}

#[test]
fn generated_functions_are_right_without_global_isel() {
    assert_generated_right(false);
}
