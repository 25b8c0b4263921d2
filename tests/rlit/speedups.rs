//! No speed-up changes a verdict, in random tests whose lines write and read files.

use fastrand::Rng;

use crate::fixture::Suite;

const TESTS: u64 = 40;

/// Writes its triple, slowly, to the file that an option leads to.
const SLOW_OPT: &str = r#"#!/bin/sh
while [ $# -gt 0 ]; do
  case $1 in
    -mtriple=*) triple=$1 ;;
    -o) to=$2 ;;
    -o*) to=${1#-o} ;;
    -remarks=*) to=${1#*=} ;;
    -silently) to=hidden ;;
  esac
  shift
done
sleep 0.02
echo "$triple" > "$to"
"#;

const FILES: [&str; 5] = ["%t", "plain", "a.out", "%S/b.txt", "hidden"];
/// Lines that put the text `VALUE` in `FILE`, with LLVM's opt too.
const WRITERS: [&str; 4] = [
    "opt -S %s -mtriple=VALUE -o FILE",
    "echo VALUE > FILE",
    "echo VALUE | tee FILE",
    "echo VALUE > %t.other && cp %t.other FILE",
];
/// The same, in ways that only [`SLOW_OPT`] has.
const QUIET_WRITERS: [&str; 2] = [
    "opt -mtriple=VALUE -oFILE",
    "opt -mtriple=VALUE -remarks=FILE",
];
const HIDDEN_WRITER: &str = "opt -mtriple=VALUE -silently";
/// Lines that pass if `FILE` holds `VALUE`. `CHECK` stands for the call of FileCheck.
const READERS: [&str; 5] = [
    "CHECK < FILE",
    "CHECK --input-file FILE",
    "cat FILE | CHECK",
    "grep macos FILE | CHECK",
    "cat /dev/stdin < FILE | CHECK",
];

/// A test, and whether it should pass. Only its last line has the prefix LAST, and can fail.
fn random_test(rng: &mut Rng, has_slow_opt: bool) -> (String, bool) {
    let value = |number: usize| format!("x86_64-apple-macosx10.{}", 10 + number);
    let mut writers = WRITERS.to_vec();
    writers.extend(QUIET_WRITERS.iter().filter(|_| has_slow_opt));
    // The number of the value in each file. At first it is what an earlier run left.
    let mut contents = [0; FILES.len()];
    let (mut text, lines, passes) = (String::new(), rng.usize(2..9), rng.bool());
    let mut file = 0;
    for number in 1..=lines {
        if rng.bool() {
            file = rng.usize(..FILES.len());
        }
        let is_last = number == lines;
        let (line, expected) = if is_last || rng.u8(..3) == 0 {
            let prefix = if is_last { "LAST" } else { "EARLY" };
            let check = format!("FileCheck %s -check-prefix={prefix} -DV=VALUE");
            // A wrong check expects the stale value, if the file has had another since.
            let wrong = if contents[file] == 0 { number } else { 0 };
            let expected = if is_last && !passes {
                wrong
            } else {
                contents[file]
            };
            (
                rng.choice(READERS).unwrap().replace("CHECK", &check),
                expected,
            )
        } else {
            contents[file] = number;
            let hides = has_slow_opt && FILES[file] == "hidden";
            let writer = if hides {
                HIDDEN_WRITER
            } else {
                rng.choice(&writers).unwrap()
            };
            (writer.to_owned(), number)
        };
        let line = line
            .replace("FILE", FILES[file])
            .replace("VALUE", &value(expected));
        text += &format!("; RUN: {line}\n");
    }
    (text + "; EARLY: [[V]]\n; LAST: [[V]]\n", passes)
}

fn assert_verdicts_hold(config: &str, has_slow_opt: bool) {
    let suite = Suite::new(&format!("exec-root = '.'\n{config}"), &[]);
    suite.write_program("bin/opt", SLOW_OPT);
    let mut expected = Vec::new();
    for seed in 0..TESTS {
        let (text, passes) = random_test(&mut Rng::with_seed(seed), has_slow_opt);
        suite.write(format!("{seed}/a.t"), text);
        expected.push(format!(
            "{} {seed}/a.t",
            if passes { "PASS" } else { "FAIL" }
        ));
    }
    for options in [
        "--no-warm --no-side-by-side --external-filecheck",
        "--no-warm",
        "--no-side-by-side",
        "--external-filecheck",
        "",
        "--exact",
        "--prefix LAST",
    ] {
        for seed in 0..TESTS {
            for file in FILES {
                let file = file.replace("%t", "Output/a.t.tmp").replace("%S/", "");
                suite.write(format!("{seed}/{file}"), "x86_64-apple-macosx10.10\n");
            }
        }
        // Lines overlap only while a worker has no test of its own.
        let run = suite.run(&format!("-v -j{} {options} .", 2 * TESTS));
        run.gives(&Vec::from_iter(expected.iter().map(String::as_str)));
    }
}

#[test]
fn with_a_tool_that_writes_files_without_saying_so() {
    assert_verdicts_hold("path = ['bin']", true);
}

#[test]
fn with_llvms_opt_and_filecheck() {
    if let Some(opt) = rlit_testkit::llvm_tool("opt") {
        assert_verdicts_hold(&format!("path = [{:?}]", opt.with_file_name("")), false);
    }
}
