//! Warm tools, with a small C program in the compiler's place.

use std::sync::Arc;
use std::time::Duration;

use rlit_lit::exec::Options;
use rlit_lit::result::ResultCode;
use rustix::process::Signal;

use crate::fixture::Fixture;

/// A suite whose `llc` is the C program, compiled with `flags`.
fn suite(flags: &[&str]) -> Fixture {
    let suite = Fixture::new();
    suite.compile("bin/llc", include_str!("warm_tool.c"), flags);
    suite
}

fn set_variable(suite: &mut Fixture, name: &str, value: &str) {
    Arc::make_mut(&mut suite.config.environment).insert(name.into(), value.into());
}

#[test]
fn only_listed_tools_are_warm_and_both_switches_turn_that_off() {
    let mut suite = suite(&[]);
    for name in ["llc-22", "mine"] {
        std::os::unix::fs::symlink("llc", suite.root.join("bin").join(name)).unwrap();
    }
    assert_eq!(suite.stdout("llc how"), "warm\n");
    assert_eq!(suite.stdout("llc-22 how"), "warm\n");
    assert_eq!(suite.stdout("mine how"), "cold\n");
    suite.config.warm.extra.insert("mine".into());
    assert_eq!(suite.stdout("mine how"), "warm\n");
    suite.settings.warm = false;
    assert_eq!(suite.stdout("llc how"), "cold\n");
    (suite.settings.warm, suite.config.warm.enabled) = (true, false);
    assert_eq!(suite.stdout("llc how"), "cold\n");
}

#[test]
fn a_fork_has_the_surroundings_of_a_new_process() {
    let mut suite = suite(&[]);
    let line = "llc how && cd bin && echo x | llc surroundings 'a b' '' é 2>&1";
    let warm = suite.stdout(line);
    suite.settings.warm = false;
    let sorted = |text: &str| {
        let mut lines: Vec<_> = text.lines().map(String::from).collect();
        lines.sort();
        lines
    };
    assert!(warm.contains("[a b]\n[]\n[é]\n"), "{warm}");
    assert!(
        warm.contains("LIT_CURRENT_TESTCASE=suite :: a.test"),
        "{warm}"
    );
    assert_eq!(sorted(&warm), sorted(&suite.stdout(line)));
}

#[test]
fn statuses_and_crashes_come_through() {
    let suite = suite(&[]);
    suite.passes("RUN: not llc exit 3\nRUN: not --crash llc abort\nRUN: llc how | grep warm");
    suite.fails("RUN: llc exit 7", "Exit Code: 7");
    suite.fails("RUN: llc abort", "Exit Code: -6");
}

#[test]
fn each_environment_has_its_own_process() {
    suite(&[]).passes(
        "RUN: env COLOUR=red llc colour | grep red\nRUN: env COLOUR=blue llc colour | grep blue",
    );
}

#[test]
fn limits_loader_settings_and_long_commands_mean_a_spawn() {
    let suite = suite(&[]);
    for line in [
        "ulimit -n 100 && llc how".to_owned(),
        "umask 077 && llc how".to_owned(),
        "env LD_PRELOAD= llc how".to_owned(),
        "env LLVM_PROFILE_FILE=x llc how".to_owned(),
        format!("llc how{}", " x".repeat(500)),
        format!("llc how {}", "x".repeat(50_000)),
    ] {
        assert_eq!(suite.stdout(&line), "cold\n", "{line}");
    }
}

#[test]
fn a_tool_that_is_unsafe_to_fork_is_spawned() {
    for flags in [
        &["-DBEFORE_MAIN=pthread_t t; pthread_create(&t, 0, sleep_forever, 0)"][..],
        &[r#"-DBEFORE_MAIN=open("/dev/zero", O_RDONLY)"#],
        &["-DBEFORE_MAIN=mmap(0, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)"],
        &[r#"-DBEFORE_MAIN=fputs("early", stderr)"#],
        &["-Dsleep_forever=__sanitizer_set_report_path", "-rdynamic"],
    ] {
        assert_eq!(suite(flags).stdout("llc how"), "cold\n", "{flags:?}");
    }
}

#[test]
fn a_static_tool_runs_only_when_asked() {
    let suite = suite(&[
        "-static",
        r#"-DBEFORE_MAIN=fputs("ran", fopen("runs", "a"))"#,
    ]);
    suite.passes("RUN: llc how");
    assert_eq!(suite.read("runs"), "ran");
}

#[test]
fn a_script_is_spawned_and_runs_once() {
    let suite = suite(&[]);
    suite.program("opt", "echo ran >> runs; exec llc \"$@\"");
    std::thread::sleep(Duration::from_millis(20));
    assert_eq!(suite.stdout("opt how"), "cold\n");
    assert_eq!(suite.read("runs"), "ran\n");
}

#[test]
fn a_rebuilt_tool_is_not_served_from_the_old_one() {
    let suite = suite(&[]);
    suite.compile("new", include_str!("warm_tool.c"), &[r#"-DVERSION="two""#]);
    suite.passes("RUN: llc how | grep warm\nRUN: mv new bin/llc\nRUN: llc version | grep two");
}

#[test]
fn a_rebuilt_or_shadowed_library_is_noticed() {
    for place in ["late/libv.so", "early/libv.so"] {
        let mut suite = Fixture::new();
        for (file, version) in [("late/libv.so", "old"), ("early/new", "new")] {
            suite.write(file, "");
            let source = format!("const char *library_version(void) {{ return \"{version}\"; }}");
            suite.compile(file, &source, &["-shared", "-fPIC"]);
        }
        let flags = ["-Llate", "-Wl,--no-as-needed", "-lv"];
        suite.compile("bin/llc", include_str!("warm_tool.c"), &flags);
        set_variable(&mut suite, "LD_LIBRARY_PATH", "early:late");
        let source = format!(
            "RUN: llc how | grep warm\nRUN: llc version | grep old\nRUN: mv early/new {place}\nRUN: llc version | grep new"
        );
        suite.passes(&source);
    }
}

#[test]
fn a_tool_is_whole_after_its_move_to_huge_pages() {
    suite(&[]).passes(&"RUN: llc table\n".repeat(2050));
}

#[test]
fn the_first_verdict_stands_and_the_log_names_what_ran_warm() {
    let suite = suite(&[]);
    let source = "RUN: llc how | grep warm\nRUN: llc how >> runs\nRUN: llc cold-only";
    suite.fails(
        source,
        "afresh): llc at line 1, llc at line 2, llc at line 3\n",
    );
    assert_eq!(suite.read("runs"), "warm\n");
    assert!(!suite.passes("RUN: llc how").output.contains("Ran warm"));
}

#[test]
fn a_fork_has_the_heap_of_a_new_process() {
    let mut suite = suite(&["-DBEFORE_MAIN=free(malloc(100))"]);
    suite.fails("RUN: llc use-after-free", "Exit Code: -11");
    let warm = suite.stdout("llc heap");
    suite.settings.warm = false;
    assert_eq!(warm, suite.stdout("llc heap"));
}

#[test]
fn another_layout_moves_blocks_within_the_heap() {
    let suite = suite(&[]);
    let options = Options {
        other_layout: true,
        ..Options::default()
    };
    let outcome = suite.run_with("RUN: llc how && llc heap", &options);
    let commands = &outcome.lines[0].trace.as_ref().unwrap().commands;
    assert_eq!(commands[0].stdout.text(), "warm\n");
    assert_ne!(commands[1].stdout.text(), suite.stdout("llc heap"));
}

#[test]
fn a_signal_does_not_end_the_warm_process() {
    let handler = "-DBEFORE_MAIN=sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, 0)";
    let line = format!("llc signal {} && llc how", Signal::USR1.as_raw());
    assert_eq!(suite(&[handler]).stdout(&line), "warm\n");
}

#[test]
fn without_its_warm_process_a_command_runs_once_and_cold() {
    for signal in [Signal::STOP, Signal::KILL] {
        let suite = suite(&[]);
        let signal = signal.as_raw();
        suite.passes(&format!(
            "RUN: llc signal {signal} && llc how | cat >> runs"
        ));
        assert_eq!(suite.read("runs"), "cold\n");
    }
}

#[test]
fn a_plugin_may_have_a_symbol_that_is_never_bound() {
    let suite = suite(&[]);
    let source = "void absent(void); void unused(void) { absent(); }";
    suite.compile("plugin.so", source, &["-shared", "-fPIC", "-Wl,-z,lazy"]);
    suite.passes("RUN: llc how | grep warm\nRUN: llc load ./plugin.so");
}

#[test]
fn a_tool_with_a_function_that_is_never_bound_is_warm() {
    let suite = Fixture::new();
    let source = "void absent(void); void unused(void) { absent(); }";
    suite.compile("libv.so", source, &["-shared", "-fPIC", "-Wl,-z,lazy"]);
    let flags = ["-Wl,--no-as-needed,--allow-shlib-undefined", "./libv.so"];
    suite.compile("bin/llc", include_str!("warm_tool.c"), &flags);
    assert_eq!(suite.stdout("llc how"), "warm\n");
}

#[test]
fn a_tool_that_hangs_before_main_times_out() {
    let mut suite = suite(&["-DBEFORE_MAIN=pause()"]);
    suite.config.timeout = Some(Duration::from_millis(200));
    suite.expect("RUN: llc how", ResultCode::Timeout, &[]);
}

#[test]
fn a_time_out_ends_the_fork_and_the_end_of_the_run_ends_the_warm_process() {
    let mut suite = suite(&[]);
    suite.config.timeout = Some(Duration::from_secs(2));
    suite.expect("RUN: llc hang > both", ResultCode::Timeout, &[]);
    let both = suite.read("both");
    let (fork, warm) = both.trim().split_once(' ').unwrap();
    assert_ne!(fork, warm);
    for process in [fork, warm] {
        suite.write("process", process);
        suite.assert_ended("process");
    }
}
