//! `--base`: what is new, and what is lost, since a git revision.

use crate::backend::*;
use crate::fixture::{Run, Suite};

const TYPO: &str = "; CHECK-NXET: a\n";

pub fn git(suite: &Suite, args: &str) {
    let identity = "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false";
    Run::of(&mut suite.command("git", &format!("{identity} {args}"))).exits(0);
}

/// Makes the suite's folder a repository, with all of its files on the branch `main`.
pub fn commit(suite: &Suite) {
    for args in ["init -b main", "add .", "commit -m old"] {
        git(suite, args);
    }
}

/// A suite whose files are committed on the branch `main`.
pub fn committed(files: &[(&str, &str)]) -> Option<Suite> {
    rlit_testkit::program("git")?;
    let suite = suite_of(files);
    commit(&suite);
    Some(suite)
}

#[test]
fn only_new_findings_count_even_in_a_file_that_was_renamed() {
    let old = format!("{HAND_WRITTEN}{TYPO}");
    let Some(suite) = committed(&[("a.t", &old), ("b.t", &old.replace("square", "other"))]) else {
        return;
    };
    suite.run("--gate .").exits(1);
    git(&suite, "mv b.t c.t");
    suite.write("a.t", format!("; moved down\n{old}"));
    suite.run("--gate --base main .").exits(0);

    suite
        .write("a.t", format!("{old}; CHEKC: s_nop 0\n"))
        .write("untracked.t", &old);
    let run = suite.run("--lint --base main .");
    run.exits(1)
        .prints("a.t:9:3")
        .prints("untracked.t:8:3")
        .prints("2 findings");
}

#[test]
fn an_old_gap_passes_and_a_new_one_fails() {
    let old = without_checks(&MUL, "GFX9", "half");
    let Some(suite) = committed(&[("mul.t", &old)]) else {
        return;
    };
    suite.run("--gate --base main .").exits(0);
    suite
        .write("mul.t", format!("{old}; edited\n"))
        .run("--gate --base main .")
        .exits(0);
    suite.write("mul.t", without_checks(&old, "GFX8", "half"));
    let run = suite.run("--gate --base main .");
    run.exits(1)
        .prints("`half` has lost its checks on gfx801 (GCN,GFX8)");
    assert_eq!(row(&run, "half"), ". new . . . . . .");
}

#[test]
fn a_subtarget_that_is_no_longer_tested_fails() {
    let Some(suite) = committed(&[("mul.t", &MUL)]) else {
        return;
    };
    let kept = MUL
        .split_inclusive('\n')
        .filter(|line| !line.contains("GFX1250"));
    suite
        .write("mul.t", String::from_iter(kept))
        .run("--gate .")
        .exits(0);
    suite
        .run("--gate --base main .")
        .exits(1)
        .prints("the RUN line that checked gfx1250 (GFX1250) is gone");
}

#[test]
fn a_test_that_stops_being_generated_fails() {
    let Some(suite) = committed(&[("mul.t", &MUL)]) else {
        return;
    };
    suite.write("mul.t", format!("; A heading\n{}", *MUL));
    suite
        .run("--gate --base main .")
        .exits(1)
        .prints("the NOTE line no longer comes first");
}

#[test]
fn what_the_base_branch_gained_since_is_not_lost() {
    let Some(suite) = committed(&[("mul.t", &without_checks(&MUL, "GFX9", "half"))]) else {
        return;
    };
    git(&suite, "branch topic");
    suite.write("mul.t", &*MUL);
    git(&suite, "commit -am more");
    git(&suite, "checkout topic");
    suite.run("--gate --base main .").exits(0);
}

#[test]
fn the_summary_shows_a_change_after_its_tests_were_updated() {
    let Some(suite) = committed(&[("mul.t", &MUL)]) else {
        return;
    };
    change_compiler(&suite, "/v_mul_u32_u24/a s_nop 0");
    suite.run("--update-tests -Dllc=./changed .").exits(0);
    let run = suite.run("--gate --base main --report-dir out -Dllc=./changed .");
    run.exits(0)
        .prints("Checks updated since main: 1 change in 1 test, +1 instruction\n");
    assert!(
        suite
            .read("out/summary.md")
            .contains("| `half` | `mul.t` | `gfx700` | 5 | 6 | +1 |")
    );
}

#[test]
fn deleting_a_function_or_a_test_is_reported_and_is_no_loss() {
    let Some(suite) = committed(&[("mul.t", &MUL), ("hand.t", HAND_WRITTEN)]) else {
        return;
    };
    git(&suite, "rm hand.t");
    suite.write("mul.t", &MUL[..MUL.find("define <2 x i32>").unwrap()]);
    let run = suite.run("--gate --base main --report-dir out .");
    run.exits(0).prints("Deleted: hand.t\n");
    assert!(suite.read("out/summary.md").contains("| 0 | gone |"));
}

#[test]
fn a_revision_that_git_lacks_is_an_error() {
    let Some(suite) = committed(&[("a.t", HAND_WRITTEN)]) else {
        return;
    };
    suite
        .run("--gate --base nowhere .")
        .exits(2)
        .complains("git has no commit `nowhere`");
}
