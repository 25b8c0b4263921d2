//! What must hold for any layout of prefixes and any change of the compiler.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rlit_update_checks::{Output, Reading, Scope, Test};

use crate::fixture::*;

const FUNCTIONS: [&str; 3] = ["f", "g", "h"];
const PREFIXES: [&str; 4] = ["A", "B", "C", "D"];

#[derive(Clone, Debug)]
struct Run {
    prefixes: Vec<&'static str>,
    /// Each function's instruction, before and after the compiler changes.
    before: [u8; 3],
    after: [u8; 3],
    runs_again: bool,
}

fn run() -> impl Strategy<Value = Run> {
    let prefixes = proptest::sample::subsequence(&PREFIXES[..], 1..=3).prop_shuffle();
    let instructions = || [0..2_u8, 0..2, 0..3];
    (prefixes, instructions(), instructions(), any::<bool>()).prop_map(
        |(prefixes, before, after, runs_again)| Run {
            prefixes,
            before,
            after,
            runs_again,
        },
    )
}

fn output(instructions: [u8; 3]) -> String {
    let instructions = instructions.map(|number| format!("op{number}"));
    assembly(
        &FUNCTIONS
            .into_iter()
            .zip(instructions.iter().map(String::as_str))
            .collect::<Vec<_>>(),
    )
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn every_run_line_expects_its_own_latest_output(mut runs in vec(run(), 1..6), at_end: bool) {
        runs[0].runs_again = true;
        let lists: Vec<String> = runs.iter().map(|run| run.prefixes.join(",")).collect();
        let lines: Vec<_> = lists.iter().map(|list| ("", list.as_str())).collect();
        let options = if at_end { " UTC_ARGS: --include-generated-funcs\n" } else { "\n" };
        let before: Vec<_> = runs.iter().map(|run| output(run.before)).collect();
        let old = update(&llc_test(&lines, &FUNCTIONS).replacen('\n', options, 1), &before);

        let again = |run: &Run| if run.runs_again { output(run.after) } else { String::new() };
        let new = update(&old, &runs.iter().map(again).collect::<Vec<_>>());
        for (index, function) in FUNCTIONS.into_iter().enumerate() {
            let latest = |run: &Run| format!("op{}", if run.runs_again { run.after[index] } else { run.before[index] });
            prop_assert_eq!(expected_instructions(&new, function), runs.iter().map(latest).collect::<Vec<_>>());
        }
    }

    #[test]
    fn no_mixture_of_lines_panics_or_loses_code(note in 0..4_usize, test in vec(0..PIECES.len(), 0..25), printed in vec(0..PIECES.len(), 0..25)) {
        let join = |indices: &[usize]| indices.iter().map(|&index| PIECES[index]).collect::<String>();
        let (script, tool) = [("llc_", "llc"), ("mir_", "llc"), ("", "opt"), ("analyze_", "opt")][note];
        let note = LLC_NOTE.replace("llc_", script);
        let text = format!("{note} UTC_ARGS: --version 6\n; RUN: {tool} %s | FileCheck %s\n{}", join(&test));
        let printed = join(&printed);
        let outputs = [Output { line: 2, bytes: printed.as_bytes() }];
        let test = Test::read("t.ll".as_ref(), text.as_bytes(), Reading::default()).unwrap();
        prop_assert_eq!(test.compare(&outputs).unwrap().len(), 1);
        if let Ok(update) = test.regenerate(&outputs, Scope::default()) {
            let definitions = |text: &str| text.lines().filter(|line| line.starts_with("define")).count();
            prop_assert_eq!(definitions(&String::from_utf8_lossy(&update.text)), definitions(&text));
        }
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "define void @f(i8 %x) {\n", "define void @g() { ret void }\n", "}\n", "\n", ";\n", ";.\n", "é", "%", "!0", "[[", "{{",
    "; CHECK-LABEL: @f(\n", "; CHECK-NEXT:  [[X:%.*]] = é [[\n", "; CHECK: [[META0]] = !{}\n", "; CHECK-SAME:", "; CHECK-NOT: é\n",
    "; UTC_ARGS: --disable\n", "; UTC_ARGS: --enable\n", "---\nname: f\n", "body: |\n", "  bb.0:\n", "    %0 = COPY %1\n", "...\n",
    "f: # @f\n# %bb.0:\n", "\t.cfi_endproc\n", "  %é = load !tbaa !0\n", "!0 = !{!0, !0}\n",
    "Printing analysis 'a' for function 'f':\n",
];
