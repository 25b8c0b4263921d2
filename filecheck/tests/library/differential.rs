//! Compares our exit status and every byte that we print with LLVM's, on random checks.
//!
//! With `-v`, the messages hold each match's place and each capture. `RLIT_SEED` picks the first
//! seed and `RLIT_SCALE` multiplies the number of cases.

use std::ops::Range;

use rlit_filecheck::{CommandLine, ErrorKind};

use crate::generate::{DEFINES, Generator, Sample};
use crate::harness::{Output, Sandbox};

/// Starting LLVM's FileCheck costs far more than a case, so many cases share a run, each in its
/// own CHECK-LABEL block.
const BLOCKS_PER_RUN: usize = 500;

const MATCHING_OPTIONS: &[&str] = &[
    "--match-full-lines",
    "--strict-whitespace",
    "--ignore-case",
    "--enable-var-scope",
    "--allow-deprecated-dag-overlap",
    "--implicit-check-not=b,",
    "--implicit-check-not={{0+|^a}}1",
    "--implicit-check-not=-[[B]]",
];

const REPORT_OPTIONS: &[&str] = &[
    "-v",
    "-vv",
    "--color",
    "--dump-input=always",
    "--dump-input=never",
    "--dump-input-filter=all",
    "--dump-input-filter=annotation",
    "--dump-input-filter=annotation-full",
    "--dump-input-context=0",
    "--dump-input-context=0",
    "--dump-input-context=1",
    "--allow-unused-prefixes",
    "--check-prefixes=CHECK,OTHER",
];

#[test]
fn matches_and_captures_are_llvms() {
    compare_on_seeds(4, |generator| {
        let mut args = some_of(generator, MATCHING_OPTIONS, 6);
        args.extend(DEFINES);
        args.extend(["--dump-input=never", generator.pick(&["-v", "-v", "-vv"])]);
        let options = CommandLine::parse(&args).unwrap().options;
        let compiles = |block: &Sample| {
            let checks = format!("CHECK: x\n{}", block.pattern);
            rlit_filecheck::check(checks.as_bytes(), b"\n", &options)
                .unwrap_err()
                .kind
                == ErrorKind::Mismatch
        };
        let blocks = std::iter::repeat_with(|| generator.block()).filter(compiles);
        let mut case = Sample::default();
        for (number, block) in blocks.take(BLOCKS_PER_RUN).enumerate() {
            case.pattern += &format!("CHECK-LABEL:<{number}>\n{}", block.pattern);
            case.text += &format!("<{number}>{}\n", block.text);
        }
        if options.match_full_lines {
            case.text = case.text.replace('>', ">\n");
        }
        (args, case)
    });
}

#[test]
fn whole_files_are_reported_as_llvm_does() {
    compare_on_seeds(100, |generator| {
        let mut args = some_of(generator, MATCHING_OPTIONS, 8);
        args.extend(some_of(generator, REPORT_OPTIONS, 4));
        args.extend(DEFINES);
        let Sample { pattern, text } = generator.block();
        let [before, after] = [0; 2].map(|_| "x\n".repeat(generator.pick(&[0, 0, 1, 3, 12])));
        let (pattern, text) = (
            format!("CHECK:start\n{pattern}"),
            format!("{before}start{text}{after}"),
        );
        (args, Sample { pattern, text })
    });
}

#[test]
fn bad_directives_are_refused_as_llvm_does() {
    compare_on_seeds(150, |generator| {
        let args = some_of(
            generator,
            &["--check-prefixes=CHECK,OTHER", "-D#N=1", "-DN=a"],
            4,
        );
        let pattern =
            generator.dubious_directive() + &generator.string_of(&["CHECK: [[#N:]]\n"], 1);
        let text = "a1N 07-a{1\n2\n".into();
        (args, Sample { pattern, text })
    });
}

fn some_of(generator: &mut Generator, options: &[&'static str], rarity: u32) -> Vec<&'static str> {
    options
        .iter()
        .copied()
        .filter(|_| generator.one_in(rarity))
        .collect()
}

fn seeds(count: u64) -> Range<u64> {
    let setting =
        |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let first = setting("RLIT_SEED", 0);
    first..first + count * setting("RLIT_SCALE", 1)
}

fn compare_on_seeds(count: u64, make: impl Fn(&mut Generator) -> (Vec<&'static str>, Sample)) {
    let sandbox = Sandbox::new("");
    let transcript = |output: Output| format!("{}exit {}", output.stderr, output.status);
    let differences = seeds(count).filter_map(|seed| {
        let rng = fastrand::Rng::with_seed(seed);
        let (mut args, case) = make(&mut Generator { rng });
        args.push("checks");
        sandbox.write("checks", &case.pattern);
        let ours = transcript(sandbox.run(&args, &case.text));
        let theirs = transcript(sandbox.run_llvm(&args, &case.text)?);
        (ours != theirs).then(|| {
            format!(
                "seed {seed}, {args:?}\n{}",
                first_difference(&ours, &theirs)
            )
        })
    });
    let differences: Vec<_> = differences.take(5).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

fn first_difference(ours: &str, theirs: &str) -> String {
    let same = ours
        .lines()
        .zip(theirs.lines())
        .take_while(|(a, b)| a == b)
        .count();
    let around = |text: &str| {
        let lines: Vec<_> = text.lines().skip(same.saturating_sub(6)).take(12).collect();
        lines.join("\n")
    };
    format!("--- ours\n{}\n--- LLVM's\n{}", around(ours), around(theirs))
}
