//! The emulator and the interpreter agree on compiled code, and llvm-mc assembles it.

use std::path::Path;

use rlit_refllc_proof::{Case, Compiler, Target, check};

use crate::fixture::{generated, llc, refllc, suite_cases};

/// Shapes that the generator makes seldom or never.
const EDGE_CASES: &[&str] = &[
    "define i480 @widest_arguments(i480 %x, i480 %y) {
       %r = mul i480 %x, %y
       ret i480 %r
     }",
    "define i96 @one_constant_in_three_registers() {
       ret i96 0
     }",
    "define i16 @narrow_rotate(i16 %x) {
       %r = call i16 @llvm.fshl.i16(i16 %x, i16 %x, i16 9)
       ret i16 %r
     }",
    "define i32 @rotate_by_a_negative_literal(i32 %x) {
       %n = and i32 255, 31
       %r = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %n)
       ret i32 %r
     }",
    // llc 22 extends the sign of the wrong word here.
    "define i64 @sign_in_the_upper_word(i36 %x, i64 %y) {
       %wide = sext i36 %x to i64
       %r = mul i64 %wide, %y
       ret i64 %r
     }",
];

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
    let mut cases = suite_cases(&["mul.ll", "callee-saved.ll"]);
    cases.extend(
        EDGE_CASES
            .iter()
            .map(|source| Case::new(source.to_string()).unwrap()),
    );
    let assembler = rlit_testkit::llvm_tool("llvm-mc");
    for target in Target::all() {
        assert_right(&refllc(true), assembler.as_deref(), target, &cases);
    }
}

/// gfx8 sums each address by halves, which hides that both come from one parameter.
#[test]
fn a_load_stays_behind_a_store_through_the_same_noalias_pointer() {
    let source = "define i32 @f(ptr addrspace(1) noalias %p, i32 %i, i32 %j, i32 %x) {
       %square = mul i32 %x, %x
       %power = mul i32 %square, %square
       %to = getelementptr i32, ptr addrspace(1) %p, i32 %i
       store i32 %power, ptr addrspace(1) %to
       %from = getelementptr i32, ptr addrspace(1) %p, i32 %j
       %r = load i32, ptr addrspace(1) %from
       ret i32 %r
     }";
    let cases = [Case::new(source.to_owned()).unwrap()];
    for target in Target::all() {
        let code = refllc(false)
            .compile_each(target, &cases)
            .remove(0)
            .unwrap();
        let position = |part| code.iter().position(|line| line.contains(part)).unwrap();
        assert!(
            position("_store_") < position("_load_"),
            "{target}: {code:#?}"
        );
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

/// Flat accesses take other instructions, other offsets and a second counter.
#[test]
fn generated_functions_are_right_with_flat_pointers() {
    let assembler = rlit_testkit::llvm_tool("llvm-mc");
    for (batch, target) in (0..).zip(Target::all()) {
        let sources = generated(batch, 3).into_iter().map(|case| case.source);
        let flatten = |source: String| {
            let in_bounds = ["getelementptr ", "getelementptr inbounds "][source.len() % 2];
            let source = source.replace("getelementptr inbounds ", "getelementptr ");
            let source = source.replace("getelementptr ", in_bounds);
            Case::new(source.replace("ptr addrspace(1)", "ptr")).unwrap()
        };
        let with_memory = sources.filter(|source| source.contains("ptr addrspace(1)"));
        let cases: Vec<Case> = with_memory.map(flatten).collect();
        for global_isel in [false, true] {
            assert_right(&refllc(global_isel), assembler.as_deref(), target, &cases);
        }
    }
}
