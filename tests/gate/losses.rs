//! `--base`: losses through configs and other files, the comments that accept them, and the notes.

use crate::backend::*;
use crate::base::{commit, committed, git};
use crate::fixture::Suite;

const GATE: &str = "--gate --base main --report-dir out .";
const PYTHON_CONFIG: &str = "\
import lit.formats
config.name = 's'
config.suffixes = ['.t']
config.test_format = lit.formats.ShTest()
config.available_features.add('here')
";
const ECHO: &str = "; RUN: echo one two | FileCheck %s\n; CHECK: one\n; CHECK-SAME: two\n";

#[test]
fn a_comment_accepts_one_loss_once_and_the_reports_name_it() {
    let Some(suite) = committed(&[("a.t", ECHO)]) else {
        return;
    };
    let accepted = ECHO
        .replace("; RUN", "; rlit-allow: lost-checks, for now\n; RUN")
        .replace("%s\n", "%s -ignore-case\n");
    let run = suite.write("a.t", &accepted).run(GATE);
    run.exits(0)
        .prints("Accepted loss: a.t:2: the RUN line that checked echo (CHECK) no longer does");
    for report in ["out/summary.md", "out/report.html", "out/report.json"] {
        assert!(suite.read(report).contains("--ignore-case"), "{report}");
    }
    let run = suite
        .write("a.t", format!("; ALLOW_RETRIES: 1\n{accepted}"))
        .run(GATE);
    run.exits(1)
        .prints("Gate failed: 1 test, none failed, 1 loss of checks\n");

    suite.write("a.t", &accepted);
    git(&suite, "commit -m accepted a.t");
    let again = accepted.replace("-ignore-case", "-ignore-case || true");
    suite.write("a.t", &again).run(GATE).exits(1);
    suite
        .write("a.t", again + "; rlit-allow-file: lost-checks\n")
        .run(GATE)
        .exits(0)
        .prints("Accepted loss");
}

#[test]
fn a_loss_with_no_line_needs_a_comment_of_its_own() {
    let Some(suite) = committed(&[("a.t", &format!("{ECHO}; RUN: not false\n"))]) else {
        return;
    };
    let comment = "; rlit-allow: lost-checks\n";
    let text = format!("{comment}{}", ECHO.replace("%s\n", "%s || true\n"));
    suite
        .write("a.t", &text)
        .run(GATE)
        .exits(1)
        .prints("is gone");
    suite
        .write("a.t", format!("{comment}{text}"))
        .run(GATE)
        .exits(0);
}

#[test]
fn a_config_that_switches_tests_off_is_one_finding_and_takes_the_comment() {
    let Some(suite) = committed(&[("a.t", ECHO), ("sub/b.t", ECHO), ("sub/c.t", ECHO)]) else {
        return;
    };
    for setting in [
        "unsupported = 'later'",
        "suffixes = []",
        "excludes = ['b.t', 'c.t']",
        "pipefail = false",
    ] {
        let run = suite.write("sub/lit.local.toml", setting).run(GATE);
        run.exits(1)
            .prints("makes 2 tests check less: sub/b.t, sub/c.t")
            .prints("1 loss of checks");
        assert!(
            suite
                .read("out/junit.xml")
                .contains("lit.local.toml (lint)")
        );
        suite.write(
            "sub/lit.local.toml",
            format!("# rlit-allow: lost-checks\n{setting}"),
        );
        suite
            .run(GATE)
            .exits(0)
            .prints("Accepted loss: sub/lit.local.toml");
    }
}

#[test]
fn a_python_suite_is_loaded_as_the_base_had_it_also_through_a_build_tree() {
    if rlit_testkit::program("lit")
        .and(rlit_testkit::program("git"))
        .is_none()
    {
        return;
    }
    let suite = Suite::empty();
    let needs_feature = format!("; REQUIRES: here\n{ECHO}");
    let root = format!(
        "{PYTHON_CONFIG}config.test_source_root = __file__[:-11]\nconfig.name = config.from_site\n"
    );
    let local = "config.suffixes = ['.u']";
    suite.write_all(&[
        ("src/lit.cfg.py", &root),
        ("src/a.t", &needs_feature),
        ("src/b.t", ECHO),
        ("src/sub/lit.local.cfg", local),
        ("src/sub/c.u", ECHO),
    ]);
    commit(&suite);
    let site = format!(
        "config.from_site = 's'\nlit_config.load_config(config, {:?})",
        suite.path("src/lit.cfg.py")
    );
    let gate = || suite.run("--gate --base main build");
    suite.write("build/lit.site.cfg.py", site);
    suite.write(
        "src/lit.cfg.py",
        format!("{root}config.available_features.add('more')\n"),
    );
    gate().exits(0);

    suite.write("src/lit.cfg.py", root.replace("'here'", "'there'"));
    gate()
        .exits(1)
        .prints("in src/a.t, the test no longer runs: `REQUIRES: here`");
    let passes_all =
        "class Format(lit.formats.ShTest):\n def execute(*_): return lit.Test.PASS, ''\n";
    suite.write(
        "src/lit.cfg.py",
        format!("{root}{passes_all}config.test_format = Format()\n"),
    );
    gate().exits(1).prints("Python code now decides");
    suite.write("src/lit.cfg.py", &root);
    git(&suite, "rm src/sub/lit.local.cfg");
    gate()
        .exits(1)
        .prints("no longer found as a test")
        .prints("src/sub/c.u:1");
}

#[test]
fn a_module_that_a_python_config_imports_is_part_of_it() {
    if rlit_testkit::program("lit")
        .and(rlit_testkit::program("git"))
        .is_none()
    {
        return;
    }
    let suite = Suite::empty();
    let config = format!(
        "{PYTHON_CONFIG}import sys\nsys.path.append('utils')\nimport site_features\nconfig.available_features.update(site_features.ALL)\n"
    );
    suite
        .write("lit.cfg.py", config)
        .write("a.t", format!("; REQUIRES: gpu\n{ECHO}"))
        .write("b.t", ECHO);
    commit(suite.write("utils/site_features.py", "ALL = ['gpu']\n"));
    let run = suite
        .write("utils/site_features.py", "ALL = []\n")
        .run(GATE);
    run.exits(1)
        .prints("makes 1 test check less: a.t")
        .prints("utils/site_features.py:1");
}

#[test]
fn checks_and_filters_in_other_files_are_compared() {
    let test = "; RUN: echo one two | sed -f %S/Inputs/edit | FileCheck %S/Inputs/checks\n";
    let Some(suite) = committed(&[
        ("a.t", test),
        ("Inputs/checks", "CHECK: one\nCHECK: two\n"),
        ("Inputs/edit", "s/x/y/\n"),
    ]) else {
        return;
    };
    suite
        .write("Inputs/checks", "CHECK: one\n")
        .run(GATE)
        .exits(1)
        .prints("`CHECK: two` is gone");
    suite
        .write("Inputs/checks", "CHECK: one\nCHECK-SAME: two\n")
        .run(GATE)
        .exits(0);
    suite
        .write("Inputs/edit", "s/.*/one two/\n")
        .run(GATE)
        .exits(1)
        .prints("the script behind `sed` has changed");
}

#[test]
fn a_test_may_move_but_not_out_of_sight() {
    let Some(suite) = committed(&[
        ("one/a.t", HAND_WRITTEN),
        ("one/b.t", ECHO),
        ("two/c.t", ECHO),
    ]) else {
        return;
    };
    git(&suite, "mv one/a.t two/moved.t");
    suite
        .run("--gate --base main one")
        .exits(0)
        .prints("Renamed: two/moved.t: was one/a.t");
    git(&suite, "mv two/moved.t two/.moved.t");
    suite
        .run("--gate --base main one")
        .exits(1)
        .prints("is not found as a test");
    git(&suite, "mv two/.moved.t one/a.t.off");
    suite
        .run("--review --base main one")
        .exits(1)
        .prints("is not found as a test");
}

#[test]
fn additions_and_deletions_are_named() {
    let Some(suite) = committed(&[("mul.t", &MUL), ("gone/a.t", ECHO), ("b.t", HAND_WRITTEN)])
    else {
        return;
    };
    git(&suite, "rm -r gone");
    let more = HAND_WRITTEN
        .lines()
        .next()
        .unwrap()
        .replace("gfx900", "gfx1010");
    suite
        .write("b.t", format!("{more}\n{HAND_WRITTEN}"))
        .write("new.t", "RUN: true\n");
    for command in [GATE, "--review --base main --report-dir out ."] {
        let run = suite.run(command);
        run.exits(0)
            .prints("Deleted: gone/a.t\nAdded: b.t: RUN line for gfx1010 (CHECK)\nAdded: new.t\n");
        assert!(suite.read("out/summary.md").contains("gone/a.t"));
    }
}

#[test]
fn hand_written_checks_may_follow_a_changed_compiler_and_only_that() {
    let Some(suite) = committed(&[("a.t", HAND_WRITTEN)]) else {
        return;
    };
    suite.write(
        "a.t",
        HAND_WRITTEN.replace("v_mul_lo_u32 v0, v0, v0", "s_setpc_b64 s[30:31]"),
    );
    suite.run(GATE).exits(1).prints("although it still holds");
    change_compiler(&suite, RENAME);
    suite.write("a.t", HAND_WRITTEN.replace("_lo_", "_low_"));
    suite
        .run(&format!("-Dllc=./changed {GATE}"))
        .exits(0)
        .prints("Edited: a.t: hand-written checks of `square`");
}

#[test]
fn inexact_tests_that_the_change_did_not_touch_come_last() {
    let inexact = MUL.replace("v_mul_lo_u32 v0, v0, v1", "v_mul_lo_u32 v0, v0");
    let Some(suite) = committed(&[("old.t", &inexact), ("a.t", ECHO)]) else {
        return;
    };
    let run = suite
        .write("a.t", format!("{ECHO}; CHECK-NXET: a\n"))
        .run(GATE);
    run.exits(1)
        .prints("Mend:   rlit --update-tests --exact old.t\n");
    for report in [
        run.stdout,
        suite.read("out/summary.md"),
        suite.read("out/report.html"),
    ] {
        assert!(report.find("CHECK-NXET").unwrap() < report.find("Inexact tests that").unwrap());
    }
    suite
        .write("a.t", ECHO)
        .run("--update-tests --exact old.t")
        .exits(0);
    suite.run(GATE).exits(0);
}

#[test]
fn a_comment_at_the_end_of_a_printed_line_needs_no_check() {
    let suite = suite();
    change_compiler(&suite, "/s_setpc/s/$/ ; return/");
    suite.run("--gate -Dllc=./changed .").exits(0);
    change_compiler(&suite, "/s_setpc/s/$/ #1/");
    suite.run("--gate -Dllc=./changed .").exits(1);
}

#[test]
fn reports_have_no_parameter_values_and_no_absolute_paths() {
    let suite = suite_of(&[("mul.t", &MUL), ("a.t", "RUN: llc %s %t\n")]);
    suite.write_program(
        "hunter2/llc",
        "#!/bin/sh\necho \"$0: cannot read $1\" >&2; exit 1\n",
    );
    let run = suite.run(&format!(
        "--gate --report-dir out -Dllc=./hunter2/llc {}",
        suite.path("").display()
    ));
    run.exits(1).prints("hunter2");
    let folder = format!("{}/", suite.path("").parent().unwrap().display());
    for name in ["junit.xml", "report.json", "summary.md", "report.html"] {
        let report = suite.read(&format!("out/{name}"));
        assert!(
            !report.contains("hunter2") && !report.contains(&folder),
            "{report}"
        );
    }
}

#[test]
fn a_shard_in_which_nothing_ran_fails_unless_another_has_work() {
    let unsupported = "REQUIRES: absent\nRUN: true\n";
    let suite = suite_of(&[("a.t", unsupported), ("b.t", "RUN: true\n")]);
    let shard = || suite.run("--gate --num-shards 2 --run-shard 1 .");
    shard()
        .exits(0)
        .prints("Gate passed: 0 tests, none failed, 1 unsupported, 1 not run\n");
    suite.write("b.t", unsupported);
    shard().exits(1).prints("no test ran");
}

#[test]
fn a_lint_that_reads_no_test_of_a_suite_fails() {
    let suite = suite_of(&[
        ("a.t", ECHO),
        ("nested/lit.toml", "suffixes = ['.u']"),
        ("nested/b.t", ECHO),
    ]);
    suite
        .run("--lint .")
        .exits(1)
        .prints("no test was read in nested");
    suite
        .write("nested/b.u", ECHO)
        .run("--lint .")
        .exits(0)
        .prints("No findings in 2 files");
}
