//! Whatever goes wrong, a file stays whole and as the user had it.

use crate::fixture::{self, Run, Suite};
use crate::{UPDATE_CHECKS, test_of};

#[test]
fn a_compiler_that_fails_costs_only_its_own_file() {
    let faults = [
        ("echo oops >&2; exit 3", "failed with exit status 3\n  oops"),
        ("kill -s KILL $$", "was killed by signal 9"),
        ("exit 0", "the compiler printed nothing"),
        ("echo .text; exit 0", "cannot find f in the output"),
    ];
    for (fault, message) in faults {
        let (suite, broken) = (
            Suite::stale(),
            test_of("old").replace("< %s", "-broken < %s"),
        );
        suite.write("b.t", &broken).write(
            "bin/before",
            format!("[ \"$2\" != -broken ] || {{ {fault}; }}"),
        );
        let run = suite.update(".");
        run.exits(1)
            .complains("b.t:2: error: ")
            .complains(message)
            .prints("1 updated, 1 left alone after an error");
        assert_eq!(
            (suite.read("a.t"), suite.read("b.t")),
            (test_of("new"), broken)
        );
    }
}

#[test]
fn an_edit_while_the_compiler_runs_is_kept() {
    let suite = Suite::stale();
    suite.write(
        "bin/before",
        "echo '; typed' >> \"$here/../a.t\"; rm \"$here/before\"",
    );
    suite
        .update("a.t")
        .exits(1)
        .complains("the file was edited while the compiler ran");
    assert_eq!(suite.read("a.t"), test_of("old") + "; typed\n");
    assert_eq!(suite.names(), ["a.t", "bin", "lit.toml"]);
}

/// A limit on the size of files makes a write fail part of the way, as a full disk does.
#[test]
fn a_write_that_fails_leaves_the_file_whole() {
    let (suite, old) = (Suite::stale(), test_of("old") + &"; padding\n".repeat(1000));
    suite.write("a.t", &old);
    let script = "trap '' XFSZ; ulimit -f 4; exec \"$0\" a.t";
    let run = Run::of(suite.command("sh", "-c").args([script, UPDATE_CHECKS]));
    run.exits(1).complains("a.t: error: cannot write the file");
    assert_eq!(suite.read("a.t"), old);
    assert_eq!(suite.names(), ["a.t", "bin", "lit.toml"]);
}

#[test]
fn an_interrupt_ends_the_compiler_and_leaves_nothing_behind() {
    // With a byte order mark, the compiler reads a copy, which must go too.
    let (suite, old) = (Suite::stale(), format!("\u{feff}{}", test_of("old")));
    suite
        .write("a.t", &old)
        .write("bin/before", "echo $$ > \"$here/pid\"; exec sleep 600");
    let child = suite.command(UPDATE_CHECKS, "a.t").spawn().unwrap();
    let compiler = suite.await_line("bin/pid");
    fixture::signal(&child, "INT");
    Run::from(child.wait_with_output().unwrap())
        .exits(130)
        .prints("interrupted");
    fixture::assert_ends(&compiler);
    assert_eq!(suite.read("a.t"), old);
    assert_eq!(suite.names(), ["a.t", "bin", "lit.toml"]);
}

#[test]
fn a_kill_leaves_no_copy_of_the_test_behind() {
    let suite = Suite::stale();
    suite
        .write("a.t", format!("\u{feff}{}", test_of("old")))
        .write("bin/before", "echo $$ > \"$here/pid\"; exec sleep 600");
    let mut child = suite.command(UPDATE_CHECKS, "a.t").spawn().unwrap();
    let compiler = suite.await_line("bin/pid");
    assert_eq!(suite.names().len(), 4);
    child.kill().unwrap();
    child.wait().unwrap();
    fixture::assert_ends(&compiler);
    fixture::eventually(|| suite.names().len() == 3, "the copy to go");
}

#[test]
fn output_that_differs_on_a_second_run_is_not_written() {
    let suite = Suite::stale();
    suite.write("bin/before", "echo \"v_mov $$\" > \"$here/instruction\"");
    let reason = "the output is not stable: this RUN line printed something else";
    suite
        .update("a.t")
        .exits(1)
        .complains(&format!("a.t:2: error: {reason}"));
    suite.run("--update-tests a.t").exits(1).prints(reason);
    assert_eq!(suite.read("a.t"), test_of("old"));
}

#[test]
fn output_may_differ_where_it_gets_no_checks() {
    let suite = Suite::stale();
    suite.write("bin/before", "echo \"; process $$\"");
    suite.update("a.t").exits(0);
    assert_eq!(suite.read("a.t"), test_of("new"));
}

#[test]
fn a_hung_compiler_ends_at_the_suites_time_out() {
    let suite = Suite::stale();
    suite
        .write(
            "lit.toml",
            "timeout = 1\n".to_owned() + &suite.read("lit.toml"),
        )
        .write("bin/before", "exec sleep 600");
    suite
        .update("a.t")
        .exits(1)
        .complains("a.t:2: error: this RUN line reached the suite's time-out");
    assert_eq!(suite.read("a.t"), test_of("old"));
}

#[test]
fn a_diff_that_cannot_be_written_is_an_error() {
    let suite = Suite::stale();
    let full = std::fs::File::create("/dev/full").unwrap();
    let mut command = suite.command(UPDATE_CHECKS, "--diff a.t");
    let output = command.stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the diff"));
}

#[test]
fn of_several_updaters_that_saw_the_same_text_only_one_saves() {
    let suite = Suite::empty();
    for round in 0..20 {
        let old = format!("round {round}");
        suite.write("a.t", &old);
        let (path, start) = (suite.path("a.t"), std::sync::Barrier::new(4));
        let save = |new: &'static str| {
            start.wait();
            rlit_update_checks::save(&path, old.as_bytes(), new.as_bytes()).map(|()| new)
        };
        let saved: Vec<&str> = std::thread::scope(|scope| {
            let threads = ["a", "b", "c", "d"].map(|new| scope.spawn(move || save(new)));
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap())
                .collect()
        });
        assert_eq!(saved, [suite.read("a.t")]);
    }
}

#[test]
fn update_tests_mends_a_test_that_also_runs_through_a_link() {
    let suite = Suite::stale();
    std::os::unix::fs::symlink("a.t", suite.path("b.t")).unwrap();
    suite.write("bin/before", "sleep 0.2\n");
    suite.run("-j2 --update-tests .").exits(0);
    assert_eq!(suite.read("a.t"), test_of("new"));
}

#[test]
fn update_tests_resolves_conflicts_among_generated_checks_and_names_others() {
    let suite = Suite::stale();
    // Like a real compiler, it can't read the markers.
    suite.write("bin/before", "! grep -q '^<<<' || exit 1\n");
    let conflict = |line: &str| {
        let sides = format!("<<<<<<< ours\n{line}\n=======\n{line}2\n>>>>>>> theirs");
        test_of("old").replace(line, &sides)
    };
    suite.write("a.t", conflict("; CHECK-NEXT:    old"));
    suite
        .run("--update-tests a.t")
        .exits(0)
        .prints("resolved its merge conflicts");
    assert_eq!(suite.read("a.t"), test_of("new"));

    suite.write("a.t", conflict("  ret void"));
    suite
        .run("--update-tests a.t")
        .exits(1)
        .prints("line 8: this line is in a merge conflict");
    assert_eq!(suite.read("a.t"), conflict("  ret void"));
}

#[test]
fn update_tests_does_not_say_that_it_left_alone_a_file_that_changed() {
    let suite = Suite::new(
        "",
        &[("a.t", "RUN: echo >> %s; false"), ("b.t", "RUN: false")],
    );
    let run = suite.run("--update-tests .");
    run.exits(1).prints("Left b.t alone");
    assert!(!run.stdout.contains("Left a.t"));
}

#[test]
fn a_conversion_that_the_compiler_could_not_read_is_not_written() {
    let suite = Suite::stale();
    let by_hand =
        "; RUN: llc -mtriple=amdgcn < %s | FileCheck %s\ndefine void @f() {\n  ret void\n}\n";
    suite
        .write("a.t", by_hand)
        .write("bin/before", "! grep -q LABEL || exit 1\n");
    let run = suite.update("a.t");
    assert!(
        run.exits(1)
            .stderr
            .contains("the converted test would not run")
    );
    assert_eq!(suite.read("a.t"), by_hand);
}
