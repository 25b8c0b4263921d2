//! `--base` in the kinds of checkout that git has.

use crate::backend::*;
use crate::base::{commit, committed, git};
use crate::fixture::{RLIT, Run, Suite};

const LOSS: &str = "the RUN line that checked gfx1250 (GFX1250) is gone";

fn without_gfx1250() -> String {
    MUL.split_inclusive('\n')
        .filter(|line| !line.contains("GFX1250"))
        .collect()
}

fn lint_in(suite: &Suite, folder: &str, arguments: &str, variables: &[(&str, &str)]) -> Run {
    let mut command = suite.command(RLIT, &format!("--lint --base {arguments}"));
    Run::of(
        command
            .current_dir(suite.path(folder))
            .envs(variables.iter().copied()),
    )
}

#[test]
fn a_hook_of_a_linked_worktree() {
    let Some(suite) = committed(&[("sub/mul.t", &MUL)]) else {
        return;
    };
    git(&suite, "worktree add linked");
    suite.write("linked/sub/mul.t", without_gfx1250());
    let folder = suite.path(".git/worktrees/linked");
    let run = lint_in(
        &suite,
        "linked",
        "main sub",
        &[("GIT_DIR", folder.to_str().unwrap())],
    );
    run.exits(1).prints(LOSS);
}

#[test]
fn a_submodule_is_compared_with_the_commit_that_the_base_pinned() {
    let Some(tests) = committed(&[("mul.t", &MUL)]) else {
        return;
    };
    let project = suite_of(&[("a.t", HAND_WRITTEN)]);
    commit(&project);
    git(
        &project,
        &format!(
            "-c protocol.file.allow=always submodule add {} sub",
            tests.path("").display()
        ),
    );
    git(&project, "commit -m submodule");
    lint_in(&project, "", "main .", &[])
        .exits(0)
        .prints("No findings in 2 files");

    project.write("sub/mul.t", without_gfx1250());
    git(&project, "-C sub commit -am less");
    for path in [".", "sub"] {
        lint_in(&project, "", &format!("main {path}"), &[])
            .exits(1)
            .prints(LOSS);
    }
    lint_in(&project, "sub", "HEAD .", &[]).exits(0);
    let variables = [("GITHUB_ACTIONS", "true"), ("GITHUB_WORKSPACE", "/")];
    lint_in(&project, "sub", "HEAD^ .", &variables).prints("::error file=sub/mul.t,line=2");
}

#[test]
fn a_file_is_followed_although_most_of_its_text_goes() {
    let Some(suite) = committed(&[("mul.t", &MUL)]) else {
        return;
    };
    git(&suite, "rm mul.t");
    let kept = MUL
        .split_inclusive('\n')
        .filter(|line| !line.starts_with(';') || line.contains("GFX1250"));
    let run = suite
        .write("other.t", String::from_iter(kept))
        .run("--lint --base main .");
    run.exits(1)
        .prints("the RUN line that checked gfx700 (GCN,GFX7) is gone");
}

#[test]
fn a_shallow_clone_that_lacks_the_fork_point_is_an_error() {
    let Some(suite) = committed(&[("a.t", HAND_WRITTEN)]) else {
        return;
    };
    for arguments in [
        "branch topic",
        "commit --allow-empty -m one",
        "checkout topic",
        "commit --allow-empty -m two",
    ] {
        git(&suite, arguments);
    }
    git(
        &suite,
        &format!(
            "clone --depth 1 --no-single-branch file://{} clone",
            suite.path("").display()
        ),
    );
    lint_in(&suite, "clone", "origin/main .", &[])
        .exits(2)
        .complains("git fetch --unshallow");
    git(&suite, "-C clone fetch --unshallow");
    lint_in(&suite, "clone", "origin/main .", &[]).exits(0);
}

#[test]
fn a_test_that_is_a_link_is_compared_by_what_it_reads() {
    let Some(suite) = committed(&[("Inputs/mul.ll", &MUL)]) else {
        return;
    };
    std::os::unix::fs::symlink("Inputs/mul.ll", suite.path("mul.t")).unwrap();
    git(&suite, "add .");
    git(&suite, "commit -m link");
    suite.write("Inputs/mul.ll", without_gfx1250());
    lint_in(&suite, "", "main .", &[]).exits(1).prints(LOSS);
}
