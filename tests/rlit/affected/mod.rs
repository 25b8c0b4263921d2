//! `--affected`: what it skips, what it runs, and what it says.

mod compiler;
mod edits;

use std::fs;

use self::compiler::{Build, Compiler, OPTIMISED};
use crate::fixture::{FAILS, PASSES, Run, Suite};

const READS_INPUT: &str = "RUN: grep yes %S/Inputs/answer\n";

/// A compiler with a passing test for each of `features`, which have been noted.
fn noted(build: Build, features: &[&str]) -> Option<Compiler> {
    let compiler = Compiler::with_gcc(build)?;
    features.iter().for_each(|feature| compiler.accept(feature));
    compiler.suite.run("--affected .").exits(0);
    Some(compiler)
}

fn notes_file(suite: &Suite) -> std::path::PathBuf {
    let files = fs::read_dir(suite.path("Output/Output/.affected")).unwrap();
    let mut paths = files.map(|entry| entry.unwrap().path());
    (paths.find(|path| path.extension() == Some("notes".as_ref()))).unwrap()
}

#[test]
fn skipped_tests_count_as_unaffected_and_only_with_the_option() {
    let suite = Suite::new("", &[("a.t", PASSES), ("b.t", FAILS)]);
    let first = suite.run("--affected .");
    first
        .gives(&["PASS a.t", "FAIL b.t"])
        .prints("2  no notes yet");
    let second = suite.run("--affected --show-unaffected --xunit-xml-output x.xml .");
    second.gives(&["FAIL b.t"]).exits(1).prints("Unaffected: 1");
    second
        .prints("skipped 1 of 2 RUN lines")
        .prints("1  the line failed last time");
    second.prints("Unaffected Tests (1):\n  s :: a.t");
    assert!(!second.stdout.contains("Passed"), "{second}");
    assert!(
        suite
            .read("x.xml")
            .contains("<skipped message=\"Unaffected")
    );
    suite.run(".").gives(&["PASS a.t", "FAIL b.t"]);
}

#[test]
fn no_execute_shows_what_would_run_and_notes_nothing() {
    let suite = Suite::new("", &[("a.t", PASSES)]);
    suite.run("--affected .");
    let run = suite.write("b.t", FAILS).run("--affected --no-execute .");
    run.gives(&["PASS b.t"]).prints("skipped 1 of 2");
    suite.run("--affected .").gives(&["FAIL b.t"]);
}

#[test]
fn a_skipped_test_keeps_its_recorded_time() {
    let suite = Suite::new("", &[("a.t", PASSES)]);
    suite.run("--affected .");
    suite.write("Output/.lit_test_times.txt", "7.000000 a.t\n");
    suite.run("--affected .").gives(&[]);
    assert_eq!(suite.read("Output/.lit_test_times.txt"), "7.000000 a.t\n");
}

#[test]
fn a_changed_input_command_environment_or_config_makes_a_line_run() {
    let suite = Suite::new("", &[("a.t", READS_INPUT), ("Inputs/answer", "yes")]);
    let runs_for = |reason: &str, arguments: &str, variables: &[(&str, &str)]| {
        suite
            .run_with(arguments, variables)
            .gives(&["PASS a.t"])
            .prints(reason);
        suite.run_with(arguments, variables).gives(&[]);
    };
    runs_for("no notes yet", "--affected .", &[]);
    suite.write("Inputs/answer", "yes!");
    runs_for("an input file changed", "--affected .", &[]);
    suite.write("a.t", READS_INPUT.replace("yes", "ye"));
    runs_for("the command is new or changed", "--affected .", &[]);
    runs_for("the environment changed", "--affected .", &[("TERM", "x")]);
    runs_for("the config changed", "--affected --timeout 99 .", &[]);
    fs::remove_file(suite.path("Inputs/answer")).unwrap();
    suite.run("--affected --timeout 99 .").gives(&["FAIL a.t"]);
}

#[test]
fn a_test_that_is_in_doubt_always_runs() {
    let cases = [
        ("RUN: sh -c true", "reads and writes aren't known"),
        ("RUN: cd %S\nRUN: true", "reads and writes aren't known"),
        ("RUN: sed 's/a/b/w %t' %s", "reads and writes aren't known"),
        ("RUN: echo a >> %t", "appends to a file"),
        ("RUN: echo a > %S/b", "writes a file other than %t"),
        (
            "RUN: env LD_LIBRARY_PATH=/a grep a %s",
            "where programs or libraries are found",
        ),
        ("RUN: grep -r a %S/bin", "not a plain file"),
        ("RUN: cat %s\n.include \"b.s\"", "includes other files"),
        ("RUN: opt", "opt can't be followed: it is a script"),
        ("RUN: llvm-tblgen %s", "opens files which its input names"),
        ("RUN: true\nRUN: false\nXFAIL: *", "expected to fail"),
    ];
    for (script, reason) in cases {
        let suite = Suite::new("path = ['bin']", &[("a.t", script)]);
        suite.write_program("bin/opt", "#!/bin/sh\n# a");
        suite.write_program("bin/llvm-tblgen", "#!/bin/sh\n");
        suite.run("--affected .").exits(0);
        suite
            .run("--affected .")
            .prints("skipped 0 of")
            .prints(reason);
    }
}

#[test]
fn a_program_that_now_comes_first_on_the_path_runs() {
    let files = [("a.t", READS_INPUT), ("Inputs/answer", "yes")];
    let suite = Suite::new("path = ['bin']", &files);
    suite.run("--affected .").exits(0);
    fs::create_dir(suite.path("bin")).unwrap();
    fs::copy("/bin/false", suite.path("bin/grep")).unwrap();
    suite.run("--affected .").gives(&["FAIL a.t"]);
}

#[test]
fn lines_that_pass_files_on_are_skipped_together() {
    let script = "RUN: sed s/y/Y/ %S/Inputs/answer > %t\nRUN: true\nRUN: grep Yes %t\n";
    let suite = Suite::new("", &[("a.t", script), ("Inputs/answer", "yes")]);
    suite.run("--affected .").exits(0);
    suite.run("--affected .").prints("skipped 3 of 3");
    suite.write("Inputs/answer", "no");
    suite
        .run("--affected .")
        .prints("skipped 1 of 3")
        .gives(&["FAIL a.t"]);
}

#[test]
fn files_that_are_split_off_the_test_are_not_inputs() {
    let script = "RUN: split-file %s %t\nRUN: grep yes %t/a\n#--- a\nyes\n";
    let suite = Suite::new("", &[("a.t", script)]);
    suite.run("--affected .").exits(0);
    suite.run("--affected .").prints("skipped 2 of 2");
}

#[test]
fn a_test_that_failed_in_a_plain_run_runs_again() {
    let suite = Suite::new("", &[("a.t", READS_INPUT), ("Inputs/answer", "yes")]);
    suite.run("--affected .").exits(0);
    suite.write("Inputs/answer", "no").run(".").exits(1);
    let run = suite.write("Inputs/answer", "yes").run("--affected .");
    run.gives(&["PASS a.t"]).prints("failed last time");
}

#[test]
fn of_a_failed_test_only_the_failed_line_and_those_that_never_ran_run_again() {
    let script = format!("{PASSES}{READS_INPUT}RUN: grep yes %S/Inputs/other\n");
    let files = [
        ("a.t", &*script),
        ("Inputs/answer", "no"),
        ("Inputs/other", "no"),
    ];
    let suite = Suite::new("side-by-side = false", &files);
    let run = || suite.run("--affected --no-digest .");
    run().gives(&["FAIL a.t"]).prints("skipped 0 of 3");
    run().gives(&["FAIL a.t"]).prints("skipped 1 of 3");
    suite.write("Inputs/answer", "yes");
    run().gives(&["FAIL a.t"]).prints("skipped 1 of 3");
    suite.write("Inputs/other", "yes");
    run().gives(&["PASS a.t"]).prints("skipped 2 of 3");
    run().gives(&[]);
}

#[test]
fn a_test_that_failed_on_each_retry_runs_whole() {
    let suite = Suite::new("", &[("a.t", "ALLOW_RETRIES: 1\nRUN: true\nRUN: false\n")]);
    suite.run("--affected .").exits(1);
    suite.run("--affected .").exits(1).prints("skipped 0 of 2");
}

#[test]
fn notes_that_are_damaged_or_from_another_rlit_mean_a_whole_run() {
    let suite = Suite::new("", &[("a.t", PASSES)]);
    suite.run("--affected .");
    let (file, whole) = (notes_file(&suite), fs::read(notes_file(&suite)).unwrap());
    let flipped = |index: usize| {
        let mut bytes = whole.clone();
        bytes[index] ^= 1;
        bytes
    };
    let header = whole.iter().position(|&byte| byte == b'\n').unwrap();
    for (bytes, reason) in [
        (Vec::new(), "damaged"),
        (whole[..whole.len() - 1].to_vec(), "damaged"),
        (flipped(whole.len() - 3), "damaged"),
        (flipped(header - 1), "another format"),
        (flipped(header + 1), "rlit changed"),
    ] {
        fs::write(&file, bytes).unwrap();
        suite
            .run("--affected .")
            .gives(&["PASS a.t"])
            .prints(reason);
        suite.run("--affected .").gives(&[]);
    }
}

#[test]
fn runs_at_the_same_time_leave_good_notes() {
    let Some(mut compiler) = Compiler::with_gcc(OPTIMISED) else {
        return;
    };
    compiler.accept("arithmetic");
    compiler.accept("message");
    for child in [(); 4].map(|()| compiler.suite.spawn("--affected .")) {
        Run::from(child.wait_with_output().unwrap()).exits(0);
    }
    compiler.toggle("code");
    compiler
        .suite
        .run("--affected .")
        .gives(&["FAIL arithmetic.t"]);
}

#[test]
fn only_the_lines_that_enter_a_changed_function_run_and_the_summary_names_it() {
    let Some(mut compiler) = noted(OPTIMISED, &["message"]) else {
        return;
    };
    let script = "RUN: echo suffix 1 | opt\nRUN: echo days 2 | opt | grep wed\n";
    compiler
        .suite
        .write("a.t", script)
        .run("--affected .")
        .exits(0);
    compiler.link();
    compiler.suite.run("--affected .").gives(&[]);
    compiler.toggle("table_of_strings");
    let run = compiler.suite.run("--affected .");
    run.gives(&["FAIL a.t"]).prints("skipped 2 of 3");
    run.prints("1  1 function changed in opt: day\n")
        .prints("a.t:2");
    compiler.toggle("initialiser");
    let run = compiler.suite.run("--affected .");
    run.prints("skipped 0 of 3")
        .prints("the static initialiser of");
}

#[test]
fn taking_back_an_edit_runs_only_what_failed() {
    let Some(mut compiler) = noted(OPTIMISED, &["arithmetic"]) else {
        return;
    };
    let suite = &compiler.suite;
    suite.write("a.t", "RUN: echo arithmetic 2 | opt\n");
    suite.run("--affected .").exits(0);
    compiler.toggle("code");
    let run = compiler.suite.run("--affected .");
    run.gives(&["PASS a.t", "FAIL arithmetic.t"]);
    compiler.toggle("code");
    let run = compiler.suite.run("--affected .");
    run.gives(&["PASS arithmetic.t"]);
}

#[test]
fn a_line_keeps_the_two_notes_that_held_last() {
    let suite = Suite::new("", &[("a.t", READS_INPUT)]);
    let answers = ["yes 1", "yes 2", "yes 1", "yes 3", "yes 1", "yes 2"];
    let has_run = answers.map(|answer| {
        let run = suite.write("Inputs/answer", answer).run("--affected .");
        !run.exits(0).results().is_empty()
    });
    assert_eq!(has_run, [true, true, false, true, false, true]);
}

#[test]
fn shifted_assertions_matter_only_to_lines_that_fail_them() {
    let Some(mut compiler) = noted(OPTIMISED, &["checked"]) else {
        return;
    };
    let script = "RUN: echo checked 9 | not --crash opt 2>&1 | grep :1000:\n";
    compiler
        .suite
        .write("a.t", script)
        .run("--affected .")
        .exits(0);
    compiler.suite.run("--affected .").gives(&[]);
    compiler.toggle("shifted_lines");
    compiler.suite.run("--affected .").gives(&["FAIL a.t"]);
}

#[test]
fn a_run_that_starts_another_program_is_never_skipped() {
    let Some(compiler) = noted(OPTIMISED, &["message"]) else {
        return;
    };
    let suite = compiler.suite.write("a.t", "RUN: echo spawning 1 | opt\n");
    let home = suite.write("outside", "").path("");
    let run = |arguments| suite.run_with(arguments, &[("HOME", home.to_str().unwrap())]);
    run("--affected .").exits(0);
    run("--affected .")
        .gives(&["PASS a.t"])
        .prints("opt started another program");
    // Without probes, any run of so small a program may have done so.
    run("--affected --no-warm a.t").exits(0);
    fs::remove_file(suite.path("outside")).unwrap();
    run("--affected --no-warm a.t").gives(&["FAIL a.t"]);
}

#[test]
fn a_file_that_cannot_be_compared_counts_as_a_whole() {
    let unspawning = "-O2 -DNO_SYSTEM";
    let not_pic = "-O2 -DNO_SYSTEM -fno-pic";
    for (compile, link, reason) in [
        (unspawning, "-s", "it is stripped"),
        (not_pic, "-no-pie", "its code is not position-independent"),
    ] {
        let build = Build {
            compile,
            link,
            is_shared: false,
        };
        let Some(mut compiler) = noted(build, &["arithmetic", "message"]) else {
            return;
        };
        compiler.suite.run("--affected .").gives(&[]);
        compiler.toggle("code");
        let run = compiler.suite.run("--affected .");
        run.gives(&["FAIL arithmetic.t", "PASS message.t"]);
        run.prints(&format!("opt changed, and can't be compared: {reason}"));
    }
}

#[test]
fn a_tool_that_can_no_longer_start_fails_every_test() {
    let build = Build {
        is_shared: true,
        link: "-Wl,-z,now",
        ..OPTIMISED
    };
    let Some(compiler) = noted(build, &["message"]) else {
        return;
    };
    let suite = &compiler.suite;
    Run::of(&mut suite.command("chmod", "-x bin/opt")).exits(0);
    suite.run("--affected .").gives(&["FAIL message.t"]);
    compiler.link();
    suite.run("--affected .").exits(0);
    let renamed =
        "-O2 -fPIC -shared -include edits.h -Dlibrary_sum=sum library.cpp -o bin/libpart.so";
    compiler.cxx(renamed);
    suite.run("--affected .").gives(&["FAIL message.t"]);
}

#[test]
fn a_changed_library_that_is_stripped_makes_its_users_run() {
    let build = Build {
        is_shared: true,
        ..OPTIMISED
    };
    let Some(mut compiler) = Compiler::with_gcc(build) else {
        return;
    };
    let strip = |suite: &Suite| _ = Run::of(&mut suite.command("strip", "bin/libpart.so")).exits(0);
    strip(&compiler.suite);
    compiler.accept("from_library");
    compiler.suite.run("--affected .").exits(0);
    compiler.toggle("library_code");
    strip(&compiler.suite);
    let run = compiler.suite.run("--affected .");
    run.gives(&["FAIL from_library.t"])
        .prints("libpart.so changed");
}
