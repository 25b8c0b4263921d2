//! Which compiler runs, and RUN lines that are more than a compiler and FileCheck.

use crate::fixture::{Run, Suite};
use crate::{FAKE_LLC, MUL, UPDATE_CHECKS, test_of};

fn update_with_path(suite: &Suite, folder: &str, args: &str) -> Run {
    Run::of(
        suite
            .command(UPDATE_CHECKS, args)
            .env("PATH", suite.path(folder)),
    )
}

#[test]
fn a_flag_wins_over_the_suite_and_the_suite_over_path() {
    let suite = Suite::stale();
    for folder in ["flag", "path"] {
        suite
            .write_program(&format!("{folder}/llc"), FAKE_LLC)
            .write(format!("{folder}/instruction"), folder);
    }
    update_with_path(&suite, "path", "--llc-binary flag/llc a.t")
        .prints("flag/llc, from --llc-binary\n");
    assert_eq!(suite.read("a.t"), test_of("flag"));
    update_with_path(&suite, "path", "a.t").prints("bin/llc, as in lit.toml\n");
    assert_eq!(suite.read("a.t"), test_of("new"));
    std::fs::remove_file(suite.path("lit.toml")).unwrap();
    update_with_path(&suite, "path", "a.t").prints("path/llc, from PATH\n");
    assert_eq!(suite.read("a.t"), test_of("path"));
}

#[test]
fn the_bundled_compiler_stands_in_only_outside_a_suite_and_under_global_isel() {
    let suite = Suite::empty();
    suite.write("mul.ll", MUL).write("a.t", test_of("old"));
    let run = update_with_path(&suite, "none", "--check --prefix GFX9 mul.ll");
    run.exits(0)
        .prints("llc is the built-in refllc, since PATH has no llc\n");
    update_with_path(&suite, "none", "a.t")
        .exits(1)
        .complains("a.t:2: error: llc is not on PATH");
    suite.write("lit.toml", "name = 's'\nsuffixes = ['.ll']\n");
    update_with_path(&suite, "none", "mul.ll")
        .exits(1)
        .complains("cannot find the program for llc");
}

#[test]
fn a_python_config_that_does_not_load_takes_no_compiler_from_path() {
    let suite = Suite::stale();
    std::fs::remove_file(suite.path("lit.toml")).unwrap();
    suite.write("lit.cfg.py", "config.llvm_obj_root\n");
    update_with_path(&suite, "bin", "a.t")
        .exits(1)
        .complains("name the build with --build, or the compiler with --llc-binary");
    update_with_path(&suite, "bin", "--opt-binary opt a.t").exits(1);
    assert_eq!(suite.read("a.t"), test_of("old"));
    let named = update_with_path(&suite, "bin", "--llc-binary llc a.t");
    assert_eq!(named.exits(0).stderr, "");
    assert_eq!(suite.read("a.t"), test_of("new"));
}

#[test]
fn run_lines_mean_what_they_mean_in_a_run() {
    let plain = "; RUN: llc -mtriple=amdgcn < %s | FileCheck %s\n";
    let scripts = [
        "; RUN: %compile < %s \\\n; RUN:   | FileCheck %s\n",
        "; DEFINE: %{tool} = llc -mtriple=amdgcn\n; RUN: cat %s | %{tool} | FileCheck %s\n",
        "; RUN: %if fast %{ llc -mtriple=amdgcn < %s | FileCheck %s %} %else %{ false %}\n",
        "; RUN: cp %s %t.ll\n; RUN: env X=1 llc -mtriple=amdgcn < %t.ll | FileCheck %s\n; RUN: false\n",
        "; RUN: not not llc -mtriple=amdgcn < %s | FileCheck %s\n",
    ];
    let suite = Suite::stale();
    let config = "name = 's'\nsuffixes = ['.t']\nfeatures = ['fast']\n\
                  [substitutions]\n'%compile' = 'llc -mtriple=amdgcn'\n[tools]\nllc = './bin/llc'\n";
    suite.write("lit.toml", config);
    for script in scripts {
        suite
            .write("a.t", test_of("old").replace(plain, script))
            .update("a.t")
            .exits(0);
        assert_eq!(suite.read("a.t"), test_of("new").replace(plain, script));
    }
}

#[test]
fn the_python_filecheck_counts_as_filecheck() {
    let suite = Suite::stale();
    let test = |instruction| test_of(instruction).replace("| FileCheck", "| %S/bin/filecheck");
    suite.write_program("bin/filecheck", "#!/bin/sh\nexit 1\n");
    suite.write("a.t", test("old")).update("a.t").exits(0);
    assert_eq!(suite.read("a.t"), test("new"));
}

#[test]
fn a_run_line_that_a_feature_turns_off_keeps_its_checks() {
    let suite = Suite::stale();
    let off = "%s\n; RUN: %if absent %{ llc -mtriple=amdgcn -O0 < %s | FileCheck %s %}\n";
    suite
        .write("a.t", test_of("old").replacen("%s\n", off, 1))
        .update("a.t")
        .exits(0);
    let text = suite.read("a.t");
    assert!(
        text.contains("DEFAULT-NEXT:    new\n") && text.contains("O0-NEXT:    old\n"),
        "{text}"
    );
}
