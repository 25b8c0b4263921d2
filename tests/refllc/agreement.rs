//! refllc's code against llc 22's, on every subtarget and not only those that RUN lines name.

use rlit_refllc_proof::{Agreement, Target};

use crate::fixture::{llc, refllc, suite_cases};

fn assert_agrees(global_isel: bool, files: &[&str]) {
    let Some(llc) = llc(global_isel) else { return };
    let cases = suite_cases(files);
    for target in Target::all() {
        let ours = refllc(global_isel).compile_each(target, &cases);
        let pairs = ours.into_iter().zip(llc.compile_each(target, &cases));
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
    assert_agrees(true, &files);
}

#[test]
fn the_choice_is_the_same_and_no_longer_without_global_isel() {
    let files = [
        "patterns/mul24.ll",
        "patterns/mul-high.ll",
        "patterns/bits.ll",
        "patterns/packed.ll",
    ];
    assert_agrees(false, &files);
}
