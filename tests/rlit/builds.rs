//! Finding the build that belongs to a source tree, and the Python that has lit.

use std::fs;
use std::os::unix::fs::symlink;

use crate::fixture::{PASSES, RLIT, Run, Suite};

const UPDATE_CHECKS: &str = env!("CARGO_BIN_EXE_update-checks");

const CONFIG: &str = r"
import os, lit.formats
config.name = 's'
config.suffixes = ['.t']
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = config.build + '/test'
config.substitutions.append((r'\bllc\b', config.build + '/bin/llc'))
";

const TEST: &str = "; RUN: llc -mtriple=amdgcn < %s | FileCheck %s\ndefine void @f() {\n}\n";

/// A git checkout in `src`, whose config loads only through a build.
fn checkout() -> Option<Suite> {
    rlit_testkit::program("lit")?;
    let tree = Suite::empty();
    tree.write_all(&[
        ("src/.git/HEAD", ""),
        ("src/test/lit.cfg.py", CONFIG),
        ("src/test/a/f.t", TEST),
        ("src/test/a/which.t", "RUN: llc"),
    ]);
    Some(tree)
}

/// Lays out a build, whose llc prints the name of its folder as an instruction.
fn build(tree: &Suite, folder: &str, has_llvm_lit: bool) {
    let (config, path) = (tree.path("src/test/lit.cfg.py"), tree.path(folder));
    let site = format!("config.build = {path:?}\nlit_config.load_config(config, {config:?})\n");
    tree.write(format!("{folder}/test/lit.site.cfg.py"), site);
    let body = format!(r"\t.type f,@function\nf: ; @f\n; %%bb.0:\n\tfrom {folder}\n.Lfunc_end0:\n");
    tree.write_program(
        &format!("{folder}/bin/llc"),
        &format!("#!/bin/sh\nprintf '{body}'\n"),
    );
    if has_llvm_lit {
        let lit = fs::read_to_string(rlit_testkit::program("lit").unwrap()).unwrap();
        let (site, shebang) = (
            path.join("test/lit.site.cfg.py"),
            lit.lines().next().unwrap(),
        );
        let map = format!("builtin_parameters = {{'config_map': {{{config:?}: {site:?}}}}}");
        tree.write_program(
            &format!("{folder}/bin/llvm-lit"),
            &format!("{shebang}\n{map}\n"),
        );
    }
}

#[test]
fn both_programs_find_the_one_build_in_or_beside_the_checkout() {
    for (folder, has_llvm_lit) in [
        ("src/build", true),
        ("src/out/Debug", false),
        ("other", false),
    ] {
        let Some(tree) = checkout() else { return };
        build(&tree, folder, has_llvm_lit);
        // This one belongs to another checkout.
        tree.write(
            "elsewhere/test/lit.site.cfg.py",
            "lit_config.fatal('wrong build')",
        );
        let run = tree.run("-a src/test/a/which.t");
        run.exits(0).prints(&format!("from {folder}"));
        run.complains(&format!("using the build in {folder}\n"));
        Run::of(&mut tree.command(UPDATE_CHECKS, "src/test/a/f.t")).exits(0);
        assert!(
            tree.read("src/test/a/f.t")
                .contains(&format!("from {folder}"))
        );
    }
}

#[test]
fn of_several_builds_the_user_chooses_one() {
    let Some(tree) = checkout() else { return };
    build(&tree, "src/debug", true);
    build(&tree, "src/release", false);
    let test = "-a src/test/a/which.t";
    let run = tree.run(test);
    run.exits(2)
        .complains("--build")
        .complains("  src/debug\n  src/release");
    tree.run(&format!("--build src/release {test}"))
        .prints("from src/release");
    tree.run_with(test, &[("RLIT_BUILD", "src/debug")])
        .prints("from src/debug");
    tree.run_with(test, &[("RLIT_LIT", "src/debug/bin/llvm-lit")])
        .prints("from src/debug");
    tree.run(&format!("--build src/test {test}"))
        .exits(2)
        .complains("src/test is not a build of");

    // As CMake's targets do.
    let mut inside = tree.command(RLIT, "-a ../../test/a/which.t");
    Run::of(inside.current_dir(tree.path("src/release/test"))).prints("from src/release");

    let mut update = tree.command(UPDATE_CHECKS, "src/test/a/f.t");
    Run::of(&mut update).exits(1).complains("--build");
    assert_eq!(tree.read("src/test/a/f.t"), TEST);
    Run::of(update.env("RLIT_LIT", "src/debug/bin/llvm-lit")).exits(0);
    assert!(tree.read("src/test/a/f.t").contains("from src/debug"));
}

#[test]
fn with_no_build_the_first_sentence_says_so() {
    let Some(tree) = checkout() else { return };
    let run = tree.run("src/test");
    let first = run.exits(2).stderr.lines().next().unwrap();
    assert!(
        first.contains("src/test/lit.cfg.py needs the site config"),
        "{run}"
    );
}

#[test]
fn the_python_beside_the_program_and_the_lit_behind_a_link_are_found() {
    let Some(lit) = rlit_testkit::program("lit") else {
        return;
    };
    let suite = Suite::empty();
    let config =
        "import lit.formats\nconfig.suffixes = ['.t']\nconfig.test_format = lit.formats.ShTest()";
    suite.write_all(&[
        ("s/lit.cfg.py", config),
        ("s/a.t", PASSES),
        ("link/.keep", ""),
    ]);
    symlink(RLIT, suite.path("link/lit")).unwrap();
    let path = format!("link:{}", lit.with_file_name("").display());
    Run::of(
        suite
            .command(suite.path("link/lit"), "--python=false s")
            .env("PATH", path),
    )
    .exits(0);

    let lit = fs::read_to_string(lit).unwrap();
    let python = lit.lines().next().unwrap().trim_start_matches("#!");
    suite.write_program(
        "env/bin/python3",
        &format!("#!/bin/sh\nexec {python} \"$@\"\n"),
    );
    Run::of(suite.command("cp", RLIT).arg("env/bin")).exits(0);
    Run::of(
        suite
            .command(suite.path("env/bin/rlit"), "s")
            .env("PATH", "link"),
    )
    .exits(0);
}
