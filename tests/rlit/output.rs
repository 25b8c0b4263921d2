//! What is printed, and how much of it.

use crate::fixture::{FAILS, PASSES, Run, Suite};

fn mixed() -> Suite {
    let files = [
        ("a.t", PASSES),
        ("d/b.t", FAILS),
        ("c.t", "REQUIRES: absent && {{x.*}}\nRUN: true\n"),
        ("e.t", "XFAIL: *\nRUN: true\n"),
    ];
    Suite::new("", &files)
}

#[test]
fn a_plain_run_prints_lits_lines_and_summary() {
    let expected = "\
-- Testing: 4 tests, 1 workers --
PASS: s :: a.t (1 of 4)
UNSUPPORTED: s :: c.t (2 of 4)
FAIL: s :: d/b.t (3 of 4)
XPASS: s :: e.t (4 of 4)
********************
Failed Tests (1):
  s :: d/b.t

********************
Unexpectedly Passed Tests (1):
  s :: e.t


Testing Time: ";
    let counts = "
Total Discovered Tests: 4
  Unsupported        : 1 (25.00%)
  Passed             : 1 (25.00%)
  Failed             : 1 (25.00%)
  Unexpectedly Passed: 1 (25.00%)
";
    mixed()
        .run(". -j1")
        .prints(expected)
        .prints(counts)
        .exits(1);
}

#[test]
fn a_later_verbosity_option_overrides_an_earlier_one() {
    let suite = mixed();
    let counts = |run: Run| {
        (
            run.results().len(),
            run.stdout.matches("Exit Code:").count(),
        )
    };
    for (args, results_and_logs) in [
        ("-q", (2, 0)),
        ("-vv", (4, 2)),
        ("-sv", (2, 2)),
        ("-q -a", (4, 3)),
        ("-a -q", (2, 0)),
        ("-a -s", (2, 2)),
        ("-v --print-result-after off", (0, 0)),
        ("--print-result-after off -v", (2, 2)),
    ] {
        assert_eq!(
            counts(suite.run(&format!(". {args}"))),
            results_and_logs,
            "{args}"
        );
    }
}

#[test]
fn the_summary_can_list_more_and_by_path() {
    let run = mixed().run(". -r --show-unsupported --ignore-fail");
    run.prints("Unsupported Tests (1):\n  c.t\n");
    run.prints("Failed Tests (1):\n  d/b.t\n").exits(0);
}

#[test]
fn off_a_terminal_progress_is_a_ruler() {
    let ruler = "Testing:  0.. 10.. 20.. 30.. 40.. 50.. 60.. 70.. 80.. 90.. \n";
    mixed().run("a.t c.t -s").prints(ruler);
}

#[test]
fn times_are_listed_and_binned() {
    let run = mixed().run(". --time-tests=2");
    run.prints("Slowest Tests (2 of 4):")
        .prints("Test Times (4):");
    let bins = run
        .stdout
        .lines()
        .filter_map(|line| line.strip_suffix("/4]"));
    let counts = bins.map(|line| line.rsplit('[').next().unwrap().parse::<u32>().unwrap());
    assert_eq!(counts.sum::<u32>(), 4);
}

#[test]
fn suites_tests_and_features_are_listed_without_running() {
    let run = mixed().run(". --show-suites --show-tests --show-used-features");
    run.gives(&[]).exits(0).prints("  s - 4 tests\n");
    run.prints("  s :: a.t\n  s :: c.t\n  s :: d/b.t\n  s :: e.t\nabsent {{x.*}}\n");
}
