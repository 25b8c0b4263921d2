//! What `--gate` and `--lint` pass and fail.

use crate::backend::*;
use crate::fixture::Suite;

#[test]
fn the_gate_runs_each_compiler_once_and_changes_no_test() {
    let suite = suite();
    for (edit, status) in [("", 0), (V17, 1), (RENAME, 1)] {
        change_compiler(&suite, edit);
        suite
            .run("--gate --report-dir out -Dllc=./changed .")
            .exits(status);
        assert_eq!(suite.read("calls").lines().count(), 8);
        assert_eq!(suite.read("mul.t"), *MUL);
    }
}

#[test]
fn checks_that_say_less_than_is_printed_fail() {
    let line = "; GFX7-NEXT:    v_mul_u32_u24_e32 v0, v0, v1\n";
    let last = "; GFX7-NEXT:    s_setpc_b64 s[30:31]\n";
    for (old, new) in [
        (line, "; GFX7-NEXT:    v_mul_u32_u24_e32 v0, v0, {{.*}}\n"),
        (line, "; GFX7:    v_mul_u32_u24_e32 v0, v0, v1\n"),
        (&format!("{line}{last}"), line),
    ] {
        let suite = suite_of(&[("mul.t", &MUL.replace(old, new))]);
        suite.run(".").exits(0);
        suite
            .run("--gate .")
            .exits(1)
            .prints("half on gfx700 (GFX7)");
    }
}

#[test]
fn another_layout_of_the_same_checks_passes() {
    let start = MUL.find("; GCN-LABEL: scalar:").unwrap();
    let shared = &MUL[start..start + MUL[start..].find("\n;\n").unwrap() + 3];
    let apart = ["GFX9", "GFX7", "GFX8"]
        .map(|prefix| shared.replace("GCN", prefix))
        .concat();
    let text = MUL.replace(shared, &apart).replace(":    ", ": ");
    for text in [
        text.clone(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ] {
        suite_of(&[("mul.t", &text)])
            .run("--gate .")
            .exits(0)
            .prints("Gate passed: 1 test, none failed");
    }
}

#[test]
fn a_comment_excuses_a_function_without_checks() {
    let text = without_checks(&MUL, "GFX9", "half");
    let text = text.replace("define i16", "; rlit-allow: unchecked-function\ndefine i16");
    suite_of(&[("mul.t", &text)]).run("--gate .").exits(0);
}

#[test]
fn a_comment_allows_loose_checks_in_its_own_function() {
    let text = MUL.replace("define i32", "; rlit-allow: inexact-checks\ndefine i32");
    let loosen = |opcode: &str| {
        text.replace(
            &format!("{opcode} v0, v0, v1\n"),
            &format!("{opcode} {{{{.*}}}}\n"),
        )
    };
    suite_of(&[("mul.t", &loosen("v_mul_lo_u32"))])
        .run("--gate .")
        .exits(0);
    suite_of(&[("mul.t", &loosen("v_mul_lo_u16"))])
        .run("--gate .")
        .exits(1);
}

#[test]
fn an_incomplete_run_fails() {
    let suite = suite_of(&[
        ("a.t", "RUN: true"),
        ("b.t", "RUN: sleep 60"),
        ("c.t", "REQUIRES: x\nRUN: true"),
    ]);
    for (args, reason) in [
        (
            "--order lexical --max-tests 1 .",
            "--max-tests left tests out",
        ),
        (
            "--max-time 1 a.t b.t",
            "it reached --max-time, with 1 test left",
        ),
        ("c.t", "no test ran"),
    ] {
        suite.run(args).exits(0);
        suite.run(&format!("--gate {args}")).exits(1).prints(reason);
    }
}

#[test]
fn options_that_would_empty_the_gate_are_refused() {
    for option in [
        "--update-tests",
        "--ignore-fail",
        "--no-execute",
        "--prefix=GCN",
    ] {
        suite()
            .run(&format!("--gate {option} ."))
            .exits(2)
            .complains("cannot be used with");
    }
}

#[test]
fn a_python_suite_with_an_external_shell_is_gated_too() {
    let Some(_) = rlit_testkit::program("lit") else {
        return;
    };
    let suite = Suite::empty();
    change_compiler(&suite, V17);
    let config = "import lit.formats, os\nconfig.name = 's'\nconfig.suffixes = ['.t']\n\
                  config.test_format = lit.formats.ShTest(execute_external=True, force_execute_external=True)\n\
                  config.substitutions.append(('llc', os.path.join(os.path.dirname(__file__), 'changed')))\n";
    suite.write("lit.cfg.py", config).write("mul.t", &*MUL);
    suite.run("--gate .").exits(1).prints("`v1` became `v17`");
}

#[test]
fn the_lint_runs_nothing_and_needs_no_config_that_loads() {
    let suite = Suite::empty();
    let text = "RUN: touch %S/ran\nRUN: FileCheck %s\nCHECK-NXET: a";
    suite.write_all(&[
        ("lit.cfg.py", "config.llvm_tools_dir"),
        ("a b.ll", text),
        ("Inputs/c.ll", text),
    ]);
    suite
        .run("--lint .")
        .exits(1)
        .prints("--> a b.ll:3:1")
        .prints("1 finding in 1 of 2 files");
    assert!(!suite.path("ran").exists());
    suite.run("--lint missing").exits(2).complains("missing");
}

#[test]
fn the_lint_knows_the_suites_substitutions_features_and_borrowed_prefixes() {
    let config =
        "features = ['fast-board']\n[substitutions]\n'%check' = 'FileCheck %s -check-prefix=A'";
    let files = [
        (
            "a.t",
            "REQUIRES: fast-baord\nRUN: x | %check\nA-DAG: a\nB-DAG: b\nC-DAG: c",
        ),
        ("b.t", "RUN: x | FileCheck %S/a.t -check-prefix=B"),
    ];
    let run = Suite::new(config, &files).run("--lint .");
    run.prints("write `fast-board`")
        .prints("the prefix `C`")
        .prints("2 findings");
}
