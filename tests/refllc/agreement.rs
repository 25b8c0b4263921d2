//! refllc's code against llc 22's, on every subtarget and not only those that RUN lines name.

use rlit_refllc_proof::{Agreement, Case, Target};

use crate::fixture::{llc, refllc, suite_cases};

/// Shapes that each need a rule of their own without `-global-isel`.
const SHAPES: &[&str] = &[
    "define amdgpu_kernel void @three_words(i32 %x, i32 %y, i32 %z, ptr addrspace(1) %out) {
       %product = mul i32 %x, %y
       %r = add i32 %product, %z
       store i32 %r, ptr addrspace(1) %out
       ret void
     }",
    "define amdgpu_ps i64 @scalar_pair(i64 inreg %x, i64 inreg %y) {
       %r = mul i64 %x, %y
       ret i64 %r
     }",
    "define i32 @truncated(i64 %x, i64 %y) {
       %product = mul i64 %x, %y
       %r = trunc i64 %product to i32
       ret i32 %r
     }",
    "define i64 @partly_uniform_choice(i64 inreg %mask, i64 inreg %x, i64 %y) {
       %inverse = xor i64 %mask, -1
       %set = and i64 %mask, %x
       %clear = and i64 %y, %inverse
       %r = or i64 %clear, %set
       ret i64 %r
     }",
];

fn assert_agrees(global_isel: bool, cases: &[Case]) {
    let Some(llc) = llc(global_isel) else { return };
    for target in Target::all() {
        let ours = refllc(global_isel).compile_each(target, cases);
        let pairs = ours.into_iter().zip(llc.compile_each(target, cases));
        for (case, (ours, theirs)) in cases.iter().zip(pairs) {
            let (ours, theirs) = (ours.unwrap(), theirs.unwrap());
            let source = &case.source;
            assert!(
                Agreement::of(&ours, &theirs).meets_aim(global_isel),
                "{target}\n{source}refllc: {ours:#?}\nllc: {theirs:#?}"
            );
        }
    }
}

#[test]
fn the_text_is_the_same_with_global_isel() {
    let files = ["mul.ll", "constants.ll", "extensions.ll", "chains.ll"];
    assert_agrees(true, &suite_cases(&files));
}

#[test]
fn the_choice_is_the_same_and_no_longer_without_global_isel() {
    let files = [
        "patterns/mul24.ll",
        "patterns/mul-high.ll",
        "patterns/bits.ll",
        "patterns/packed.ll",
    ];
    let mut cases = suite_cases(&files);
    cases.extend(
        SHAPES
            .iter()
            .map(|source| Case::new(source.to_string()).unwrap()),
    );
    assert_agrees(false, &cases);
}
