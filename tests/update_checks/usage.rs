//! Which files are updated, how, and what the user is told.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::fixture::{Run, Suite};
use crate::{MUL, UPDATE_CHECKS, test_of};

fn damaged(text: &str, prefix: &str) -> String {
    text.replacen(
        &format!("; {prefix}-NEXT:    "),
        &format!("; {prefix}-NEXT:    stale_"),
        1,
    )
}

#[test]
fn a_damaged_line_fails_and_one_prefix_mends_it() {
    let suite = Suite::with_mul(&damaged(MUL, "GFX11"));
    suite.run("mul.ll").gives(&["FAIL mul.ll"]);
    suite
        .update("--prefix GFX11 mul.ll")
        .exits(0)
        .prints("updated: mul.ll\n");
    assert_eq!(suite.read("mul.ll"), MUL);
    suite.run("mul.ll").exits(0);
    suite
        .update("mul.ll")
        .exits(0)
        .prints("1 test: 1 up to date\n");
}

#[test]
fn one_prefix_leaves_the_others_as_they_are() {
    let stale = damaged(MUL, "GFX9");
    let suite = Suite::with_mul(&damaged(&stale, "GFX11"));
    suite.update("--prefix GFX11 mul.ll").exits(0);
    assert_eq!(suite.read("mul.ll"), stale);
}

#[test]
fn a_new_run_line_gets_a_prefix_where_it_cannot_share() {
    // gfx1201 prints every function differently from gfx1010.
    let line = "; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx1201 < %s | FileCheck -check-prefixes=GFX10PLUS,GFX10 %s\n";
    let suite = Suite::with_mul(&MUL.replacen("\n\n", &format!("\n{line}\n"), 1));
    let run = suite.update("mul.ll");
    run.exits(0)
        .complains("added the prefix GFX1010 to RUN line 5")
        .complains("added the prefix GFX1201 to RUN line 10");
    assert_eq!(run.stderr.matches("added the prefix").count(), 2);
    suite.run("--gate mul.ll").exits(0);
}

#[test]
fn an_unknown_prefix_or_function_is_an_error_that_lists_the_known_ones() {
    let suite = Suite::stale();
    for path in ["a.t", "."] {
        let run = suite.update(&format!("--prefix GFX {path}"));
        run.exits(1)
            .complains("no generated RUN line uses the prefix GFX; this test has CHECK");
    }
    suite
        .update("--function g a.t")
        .exits(1)
        .complains("no function named g gets checks; this test has f");
    suite.update("--function f a.t").exits(0);
    assert_eq!(suite.read("a.t"), test_of("new"));
}

#[test]
fn check_and_diff_write_nothing() {
    let suite = Suite::stale();
    suite.update("--check a.t").exits(1).prints("stale: a.t\n");
    suite
        .update("--diff a.t")
        .exits(0)
        .prints("\n-; CHECK-NEXT:    old\n+; CHECK-NEXT:    new\n");
    let colored = Run::of(
        suite
            .command(UPDATE_CHECKS, "--diff a.t")
            .env("CLICOLOR_FORCE", "1"),
    );
    colored.prints("\x1b[32m+; CHECK-NEXT:    new\x1b[0m\n");
    assert_eq!(suite.read("a.t"), test_of("old"));
    assert_eq!(suite.names(), ["a.t", "bin", "lit.toml"]);
    suite
        .write("a.t", test_of("new"))
        .update("--check a.t")
        .exits(0);
}

#[test]
fn in_a_folder_only_generated_tests_are_touched() {
    let (suite, old) = (Suite::stale(), test_of("old"));
    let by_hand = old.split_once('\n').unwrap().1;
    let foreign = old.replace("update_llc", "update_other");
    let others = [
        ("hand.t", by_hand),
        ("mca.t", &foreign),
        ("a.t.orig", &old),
        ("Inputs/i.t", &old),
    ];
    suite.write_all(&others).write("deep er/b.t", &old);
    suite
        .update(". a.t")
        .exits(0)
        .prints("2 tests: 2 updated\n")
        .complains("left 1 test to update_other_test_checks.py");
    assert_eq!(suite.read("deep er/b.t"), test_of("new"));
    others
        .iter()
        .for_each(|(name, text)| assert_eq!(suite.read(name), *text));

    suite
        .update("mca.t")
        .exits(1)
        .complains("mca.t:1: error: update-checks cannot write the format of update_other");
    suite
        .update("--update-only hand.t")
        .exits(0)
        .prints("1 skipped");
    suite
        .update("hand.t")
        .exits(0)
        .complains("hand.t: note: the test was hand-written; it is now generated");
    suite
        .update("bin")
        .exits(1)
        .complains("found no generated test");
}

#[test]
fn a_list_names_tests_and_a_missing_one_stops_no_other() {
    let suite = Suite::stale();
    suite.write("list", "\u{feff}gone.t\r\n\r\na.t\r\n");
    suite
        .update("@list")
        .exits(1)
        .complains("gone.t: error: No such file");
    assert_eq!(suite.read("a.t"), test_of("new"));
}

#[test]
fn permissions_and_symbolic_links_stay() {
    let suite = Suite::stale();
    fs::set_permissions(suite.path("a.t"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("a.t", suite.path("link.t")).unwrap();
    suite.update("link.t").exits(0);
    assert!(suite.path("link.t").is_symlink());
    assert_eq!(suite.read("a.t"), test_of("new"));
    assert_eq!(
        suite.path("a.t").metadata().unwrap().permissions().mode() & 0o777,
        0o750
    );
}

#[test]
fn a_file_from_a_windows_editor_stays_one() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let suite = Suite::with_mul(&saved(&damaged(MUL, "GFX12")));
    suite.update("--prefix GFX12 mul.ll").exits(0);
    assert_eq!(suite.read("mul.ll"), saved(MUL));
    assert_eq!(suite.names(), ["lit.toml", "mul.ll"]);
}

#[test]
fn only_conflicts_among_generated_checks_are_resolved() {
    let suite = Suite::stale();
    // The compiler must not see the markers.
    suite.write("bin/before", "! grep -q '^====' || exit 1");
    let conflict = |theirs: &str| {
        let markers = format!(
            "<<<<<<< HEAD\n; CHECK-NEXT:    a\n||||||| base\nanything\n=======\n{theirs}\n>>>>>>> topic\n"
        );
        test_of("old").replace("; CHECK-NEXT:    old\n", &markers)
    };
    for theirs in ["  call void @g()", "; CHECK-NOT: by hand", "; A comment."] {
        suite.write("a.t", conflict(theirs));
        suite
            .update("a.t")
            .exits(1)
            .complains("a.t:11: error: this line is in a merge conflict");
        assert_eq!(suite.read("a.t"), conflict(theirs));
    }
    suite
        .write("a.t", conflict("; CHECK-NEXT:    b"))
        .update(".")
        .exits(0);
    assert_eq!(suite.read("a.t"), test_of("new"));
}

#[test]
fn options_are_recorded_in_the_note_line() {
    let suite = Suite::stale();
    suite.update("--filter n.w --version 5 a.t").exits(0);
    assert!(
        suite
            .read("a.t")
            .contains(".py UTC_ARGS: --filter \"n.w\" --version 5\n")
    );
    suite.update("--check a.t").exits(0);
    suite
        .update("--filter ( a.t")
        .exits(1)
        .complains("invalid regular expression");
    suite.update("--nope a.t").exits(2);
}
