//! `--watch`.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use crate::backend::*;
use crate::fixture::{Run, Suite, signal};

struct Watching {
    child: Child,
    lines: Receiver<String>,
}

impl Watching {
    fn start(suite: &Suite, args: &str) -> Self {
        let mut child = suite.spawn(args);
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || {
            stdout
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    /// The results of the next round, in order.
    fn round(&self) -> Vec<String> {
        let lines =
            std::iter::repeat_with(|| self.lines.recv_timeout(Duration::from_secs(60)).unwrap());
        let lines = lines.take_while(|line| !line.starts_with("Watching for changes"));
        let stdout = Vec::from_iter(lines).join("\n");
        Run {
            status: None,
            stdout,
            stderr: String::new(),
        }
        .results()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn a_test_that_affected_skipped_is_still_watched() {
    let files = [("a.t", "RUN: grep yes %S/Inputs/a"), ("Inputs/a", "yes")];
    let suite = suite_of(&files);
    suite.run("--affected .").exits(0);
    let watching = Watching::start(&suite, "--watch --affected .");
    assert_eq!(watching.round(), [""; 0]);
    suite.write("Inputs/a", "no");
    assert_eq!(watching.round(), ["FAIL a.t"]);
}

#[test]
fn a_change_reruns_the_tests_that_it_touches_failures_first() {
    let suite = suite_of(&[
        ("a.t", HAND_WRITTEN),
        ("b.t", HAND_WRITTEN),
        ("other.t", "RUN: true"),
    ]);
    change_compiler(&suite, "");
    let mut watching = Watching::start(&suite, "--watch -j1 --order lexical -Dllc=./changed .");
    assert_eq!(watching.round(), ["PASS a.t", "PASS b.t", "PASS other.t"]);

    // As an editor saves.
    suite.write(
        ".b.t.swp",
        HAND_WRITTEN.replace("v_mul_lo_u32", "v_mul_low_u32"),
    );
    fs::rename(suite.path(".b.t.swp"), suite.path("b.t")).unwrap();
    assert_eq!(watching.round(), ["FAIL b.t"]);

    change_compiler(&suite, RENAME);
    assert_eq!(watching.round(), ["PASS b.t", "FAIL a.t"]);

    suite.write("new.t", "RUN: true");
    assert_eq!(watching.round(), ["PASS new.t"]);

    suite.write("lit.toml", suite.read("lit.toml") + "# edited\n");
    assert_eq!(watching.round().len(), 4);

    signal(&watching.child, "INT");
    assert!(!watching.child.wait().unwrap().success());
}

#[test]
fn every_named_file_and_config_is_seen_however_it_is_replaced() {
    let suite = Suite::new(
        "path = ['bin']",
        &[
            (
                "a/b/x.t",
                "RUN: tool -profile=%S/joined %S/../up %S/*.in\nRUN: echo > %S/own",
            ),
            ("a/b/joined", ""),
            ("a/b/1.in", ""),
            ("a/up", ""),
        ],
    );
    suite.write_program("bin/tool", "#!/bin/sh\n");
    let watching = Watching::start(&suite, "--watch a/b");
    assert_eq!(watching.round(), ["PASS a/b/x.t"]);
    for file in ["a/b/joined", "a/up", "a/b/1.in", "a/lit.local.toml"] {
        suite.write(file, "# changed\n");
        assert_eq!(watching.round(), ["PASS a/b/x.t"], "{file}");
    }

    // As a linker works. The test must wait, and not fail for want of its tool.
    fs::remove_dir_all(suite.path("bin")).unwrap();
    suite
        .write("a/b/new.t", "RUN: true")
        .write("a/up", "# again\n");
    assert_eq!(watching.round(), ["PASS a/b/new.t"]);
    suite.write_program("bin/tool", "#!/bin/sh\n# new\n");
    assert_eq!(watching.round(), ["PASS a/b/x.t"]);
}
