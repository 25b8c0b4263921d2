//! Interrupts, limits, damaged state and simultaneous runs.

use crate::fixture::{FAILS, PASSES, RLIT, Run, Suite, assert_ends, eventually, signal};

/// Writes the id of a grandchild to `pid`, and never ends.
pub const HANGS: &str = "RUN: sh -c 'sleep 600 & echo $! > %S/pid; wait'\n";

#[test]
fn a_signal_kills_the_tests_writes_partial_reports_and_fails() {
    for (name, status) in [("INT", 130), ("TERM", 143), ("HUP", 129)] {
        let suite = Suite::new("", &[("a.t", PASSES), ("b.t", HANGS), ("c.t", PASSES)]);
        let rlit = suite.spawn(". -j1 --ignore-fail -o out.json --xunit-xml-output out.xml");
        let grandchild = suite.await_line("pid");
        signal(&rlit, name);
        let run = Run::from(rlit.wait_with_output().unwrap());
        run.exits(status).gives(&["PASS a.t"]).prints("Skipped: 2");
        assert_ends(&grandchild);
        assert_eq!(suite.read_json("out.json")["tests"][0]["code"], "PASS");
        assert_eq!(suite.read("out.xml").matches("User interrupt").count(), 2);
    }
}

#[test]
fn nothing_outlives_a_kill_that_cannot_be_caught() {
    // `sh` itself stands for a warm compiler.
    let hangs = "RUN: sh -c 'sleep 600 & echo $! > %S/pid; wait'\n";
    for (config, children) in [("", 2), ("warm-tools = ['sh']", 3)] {
        let suite = Suite::new(config, &[("a.t", hangs)]);
        let mut rlit = suite.spawn(".");
        let mut processes = vec![suite.await_line("pid")];
        if cfg!(all(target_os = "linux", target_env = "gnu")) {
            // The command, the guard that kills it, and the warm process.
            for thread in std::fs::read_dir(format!("/proc/{}/task", rlit.id())).unwrap() {
                let list = std::fs::read_to_string(thread.unwrap().path().join("children"));
                processes.extend(list.unwrap().split_whitespace().map(String::from));
            }
            assert_eq!(processes.len(), 1 + children);
        }
        signal(&rlit, "KILL");
        rlit.wait().unwrap();
        processes.iter().for_each(|process| assert_ends(process));
    }
}

#[test]
fn a_kill_leaves_no_temporary_folder_and_no_unfinished_report() {
    let (suite, temp) = (Suite::new("", &[("a.t", HANGS)]), Suite::empty());
    std::os::unix::fs::symlink("target", suite.path("link")).unwrap();
    let mut command = suite.command(RLIT, ". -o out.json --xunit-xml-output link");
    let mut rlit = command.env("TMPDIR", temp.path("")).spawn().unwrap();
    suite.await_line("pid");
    let left =
        || temp.path("").read_dir().unwrap().count() + usize::from(suite.path("out.json").exists());
    assert_eq!(left(), 2);
    signal(&rlit, "KILL");
    rlit.wait().unwrap();
    eventually(|| left() == 0, "the cleaning up");
    assert!(suite.path("link").is_symlink());
}

/// Runs rlit with `args` from a shell that has first run `setup`.
fn run_after(suite: &Suite, setup: &str, args: &str) -> Run {
    let script = format!("{setup} && exec \"$0\" {args}");
    Run::of(suite.command("sh", "-c").args([&script, RLIT]))
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let suite = Suite::new("", &[("a.t", "RUN: sh -c 'kill -HUP $PPID; sleep 0.2'")]);
    run_after(&suite, "trap '' HUP", ".")
        .gives(&["PASS a.t"])
        .exits(0);
}

#[test]
fn many_workers_fit_under_a_low_limit_on_open_files() {
    let test = "RUN: echo | sh -c 'cat; sleep 0.2; ulimit -n' | FileCheck %s\nCHECK: {{^100$}}";
    let suite = Suite::new("", &[]);
    for number in 0..40 {
        suite.write(format!("{number}.t"), test);
    }
    if cfg!(target_os = "linux") {
        run_after(&suite, "ulimit -Sn 100", ". -j40")
            .prints("40 workers")
            .exits(0);
    }
    run_after(&suite, "ulimit -n 100", ". -j40 --max-tests 4")
        .prints("2 workers")
        .exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_room_for_their_threads_there_are_fewer_workers() {
    let suite = Suite::new("", &["a.t", "b.t", "c.t"].map(|name| (name, PASSES)));
    run_after(&suite, "ulimit -v 600000", ". -j64")
        .prints("2 workers")
        .exits(0);
}

#[test]
fn max_time_fails_if_no_test_finished() {
    let suite = Suite::new("", &[("a.t", HANGS)]);
    let run = suite.run(". --max-time 1");
    run.exits(1).complains("no test finished");
    assert_ends(&suite.await_line("pid"));
}

#[test]
fn max_failures_skips_the_rest() {
    let suite = Suite::new("", &["a.t", "b.t", "c.t"].map(|name| (name, FAILS)));
    let run = suite.run(". -j1 --max-failures 2");
    run.gives(&["FAIL a.t", "FAIL b.t"])
        .prints("Skipped: 1")
        .exits(1);
}

#[test]
fn a_slow_test_is_named_and_then_timed_out() {
    let suite = Suite::new("timeout = 600", &[("a.t", HANGS)]);
    let run = suite.run(". -q --timeout 1 --slow-after 0.2");
    run.gives(&["TIMEOUT a.t"])
        .complains("SLOW: s :: a.t (running for ");
    assert_ends(&suite.await_line("pid"));
}

#[test]
fn a_leaked_process_is_reported_and_holds_nothing_up() {
    let suite = Suite::new(
        "",
        &[("a.t", "RUN: sh -c 'sleep 600 & echo $! > %S/pid'\n")],
    );
    suite.run(". -q").exits(0).complains("warning: s :: a.t: ");
    assert_ends(&suite.await_line("pid"));
}

#[test]
fn a_closed_output_changes_neither_the_status_nor_the_reports() {
    let suite = Suite::new("", &[("a.t", FAILS)]);
    let (_, closed) = std::io::pipe().unwrap();
    Run::of(
        suite
            .command(crate::fixture::RLIT, ". -o out.json")
            .stdout(closed),
    )
    .exits(1);
    assert_eq!(suite.read_json("out.json")["tests"][0]["code"], "FAIL");
}

#[test]
fn a_damaged_times_file_is_repaired() {
    let suite = Suite::new("", &[("a.t", PASSES)]);
    suite.write(
        "Output/.lit_test_times.txt",
        b"\0\xff\n1e999 a.t\n2 gone.t\n0.1",
    );
    suite.run(".").exits(0);
    let times = suite.read("Output/.lit_test_times.txt");
    let paths: Vec<_> = times
        .lines()
        .map(|line| line.split_once(' ').unwrap().1)
        .collect();
    assert_eq!(paths, ["gone.t", "a.t"]);
}

#[test]
fn simultaneous_runs_share_no_scratch_file_and_lose_no_time() {
    let exclusive = "RUN: mkdir %t\nRUN: sleep 0.2\nRUN: rm -r %t\n";
    let suite = Suite::new(
        "",
        &[("both.t", exclusive), ("a.t", PASSES), ("b.t", PASSES)],
    );
    for run in [suite.spawn("both.t a.t"), suite.spawn("both.t b.t")] {
        Run::from(run.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(suite.read("Output/.lit_test_times.txt").lines().count(), 3);
}

#[test]
fn a_pass_on_retry_keeps_the_failed_attempt_in_the_log_and_reports() {
    let flaky = "RUN: sh -c 'test -e %t || { touch %t; printf first-%%s try; exit 1; }'\n";
    let suite = Suite::new("retries = 2", &[("a.t", flaky)]);
    let run = suite.run(". --test-output failed-or-flaky -o out.json --xunit-xml-output out.xml");
    run.prints("FLAKYPASS: s :: a.t (1 of 1, 2 of 3 attempts)")
        .exits(0);
    for text in [run.stdout, suite.read("out.json"), suite.read("out.xml")] {
        assert!(text.contains("first-try"), "{text}");
    }
}
