//! The main promise: over many edits in a row, `--affected` fails exactly what a whole run fails.

use std::collections::BTreeSet;

use super::compiler::{Build, Compiler, OPTIMISED, edits, features};
use crate::fixture::Run;

/// These change what every run depends on.
#[rustfmt::skip]
const BROAD_EDITS: [&str; 4] = [
    "initialiser", "called_by_initialiser", "library_initialiser", "thread_local",
];

fn failures(run: &Run) -> BTreeSet<String> {
    let results = run.results().into_iter();
    let failed = results.filter_map(|r| Some(r.strip_prefix("FAIL ")?.replace(".t", "")));
    failed.collect()
}

fn accept_failures(compiler: &Compiler, run: &Run) {
    let features = failures(run).into_iter().filter(|name| name != "mixed");
    features.for_each(|feature| compiler.accept(&feature));
}

/// Makes every edit in a random order. Now and then it runs only a part of the suite, or takes an
/// edit back.
fn check(compiler: Option<Compiler>, seed: u64) {
    let Some(mut compiler) = compiler else {
        return;
    };
    let features = Vec::from_iter(features().filter(|&name| name != "spawning"));
    features.iter().for_each(|feature| compiler.accept(feature));
    // An edit fails only some lines of this test.
    let lines = features
        .iter()
        .map(|f| compiler.suite.read(&format!("{f}.t")));
    compiler.suite.write("mixed.t", String::from_iter(lines));
    compiler.suite.run("--affected .").exits(0);
    let (mut random, mut edits) = (fastrand::Rng::with_seed(seed), edits());
    random.shuffle(&mut edits);
    let mut counts = Vec::new();
    for edit in edits {
        compiler.toggle(edit);
        let mut ran = BTreeSet::new();
        if random.u8(..4) == 0 {
            let part = compiler.suite.run("--affected --filter [a-l].t .");
            ran.extend(part.results());
        }
        let run = compiler.suite.run("--affected .");
        let whole = compiler.suite.run("--no-warm --skip-test-time-recording .");
        assert_eq!(failures(&run), failures(&whole), "after {edit}: {run}");
        assert_eq!(
            failures(&whole).is_empty(),
            edit == "shifted_lines",
            "after {edit}"
        );
        ran.extend(run.results());
        counts.extend((!BROAD_EDITS.contains(&edit)).then_some((ran.len(), edit)));
        accept_failures(&compiler, &run);
        compiler.suite.run("--affected .").exits(0);
        if random.u8(..6) == 0 {
            // The tests that the edit broke now expect it, so the same ones fail without it.
            compiler.toggle(edit);
            let run = compiler.suite.run("--affected .");
            assert_eq!(failures(&run), failures(&whole), "without {edit}: {run}");
            accept_failures(&compiler, &run);
        }
    }
    // A mode that ran everything would be safe too.
    let narrow = counts.iter().filter(|(ran, _)| *ran <= features.len() / 4);
    assert!(narrow.count() >= counts.len() * 4 / 5, "{counts:?}");
}

#[test]
fn in_an_optimised_program() {
    check(Compiler::with_gcc(OPTIMISED), 1);
}

#[test]
fn in_a_debug_build_with_a_shared_library() {
    let build = Build {
        compile: "-O0 -g",
        link: "",
        is_shared: true,
    };
    check(Compiler::with_gcc(build), 2);
}

#[test]
fn in_a_program_at_a_fixed_address() {
    let build = Build {
        link: "-no-pie",
        ..OPTIMISED
    };
    check(Compiler::with_gcc(build), 3);
}

#[test]
fn in_a_program_built_with_clang_and_lld() {
    let build = Build {
        compile: "-O2 -ffunction-sections -fdata-sections",
        link: "-fuse-ld=lld -Wl,--gc-sections,--icf=all,-O2,--pack-dyn-relocs=relr,-z,pack-relative-relocs",
        is_shared: false,
    };
    let clang = rlit_testkit::llvm_tool("ld.lld").and(rlit_testkit::llvm_tool("clang++"));
    check(clang.and_then(|clang| Compiler::new(clang, build)), 4);
}
