//! What goes wrong under lit, and must not here.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rlit_lit::config::{Substitution, Syntax};
use rlit_lit::exec::{Executor, Options};
use rlit_lit::result::ResultCode;
use rlit_lit::shell::{Reason, Stop};

use crate::fixture::{Fixture, eventually};

#[test]
fn a_background_process_that_holds_a_pipe_is_reported_and_killed() {
    let check = |launcher: &str, reader: &str| {
        let suite = Fixture::new();
        suite.program(
            "leaky",
            &format!("{launcher} sleep 999 & echo $! > pid; echo done"),
        );
        let result = suite.passes(&format!("RUN: leaky {reader}\nCHECK: done"));
        assert_eq!(result.warnings.len(), 1);
        assert!(result.warnings[0].starts_with("RUN: at line 1: `leaky` left a process"));
        suite.assert_ended("pid");
    };
    thread::scope(|threads| {
        for launcher in ["", "setsid", "env -i"] {
            for reader in ["", "| FileCheck %s", "| sort | FileCheck %s"] {
                threads.spawn(move || check(launcher, reader));
            }
        }
    });
}

#[test]
fn a_quiet_background_process_serves_later_lines_and_ends_with_the_test() {
    let suite = Fixture::new();
    suite.program("serve", "sleep 999 > /dev/null 2>&1 & echo $! > pid");
    assert!(
        suite
            .passes("RUN: serve\nRUN: sh -c 'kill -0 $(cat pid)'")
            .warnings
            .is_empty()
    );
    suite.assert_ended("pid");
}

#[test]
fn a_stop_kills_descendants_even_in_another_session() {
    for (reason, code) in [
        (Reason::Timeout(Duration::from_secs(7)), ResultCode::Timeout),
        (Reason::Interrupt, ResultCode::Skipped),
    ] {
        let suite = Fixture::new();
        suite.program(
            "hang",
            "setsid sh -c 'echo $$ > new; mv new pid; exec sleep 999' & wait",
        );
        let (test, stop) = (
            suite.test("XFAIL: *\nRUN: ! hang || true\nRUN: touch late"),
            Stop::default(),
        );
        let outcome = thread::scope(|threads| {
            let run = threads.spawn(|| Executor::default().run(&test, &Options::default(), &stop));
            eventually(|| suite.root.join("pid").exists());
            stop.fire(reason);
            run.join().unwrap()
        });
        assert_eq!(outcome.result.code, code);
        assert!(!suite.root.join("late").exists());
        suite.assert_ended("pid");
    }
}

#[test]
fn a_timeout_covers_in_process_tools() {
    let mut suite = Fixture::new();
    suite.config.timeout = Some(Duration::from_millis(200));
    let texts = [
        "Timeout: Reached timeout of 0.2 seconds",
        "command reached timeout: True",
    ];
    suite.expect(
        "RUN: not cat /dev/zero > /dev/null",
        ResultCode::Timeout,
        &texts,
    );
    suite.expect("RUN: count 0 < /dev/zero", ResultCode::Timeout, &texts);
}

#[test]
fn a_timeout_covers_waiting_for_a_named_pipe() {
    let mut suite = Fixture::new();
    suite.passes("RUN: mkfifo fifo");
    suite.config.timeout = Some(Duration::from_millis(100));
    for line in [
        "cat fifo fifo",
        "echo > fifo",
        "sort < fifo",
        "FileCheck --input-file=fifo %s",
    ] {
        suite.expect(&format!("RUN: {line}\nCHECK: a"), ResultCode::Timeout, &[]);
    }
}

#[test]
fn a_flood_is_cut_from_the_log_and_marked() {
    let mut suite = Fixture::new();
    let source = "RUN: sh -c 'yes | head -c 30000000; echo the end'";
    let result = suite.expect(
        source,
        ResultCode::Pass,
        &["data was truncated (10240/30000008)"],
    );
    assert!(result.output.len() < 50_000);
    suite.config.external_shell = true;
    let result = suite.expect(
        source,
        ResultCode::Pass,
        &[" bytes cut ...]", "y\nthe end\n"],
    );
    assert!(result.output.len() < 2 << 20);
}

#[test]
fn half_a_gigabyte_passes_through_a_tool_and_into_the_log_in_little_memory() {
    let suite = Fixture::new();
    let flood = "head -c 500000000 /dev/zero";
    assert_eq!(
        suite
            .stdout(&format!("{flood}; {flood} | cat | wc -c"))
            .trim(),
        "500000000"
    );
    let peak = suite.stdout("sh -c 'grep VmHWM /proc/$PPID/status | tr -dc 0-9'");
    assert!(peak.parse::<u32>().unwrap() < 200 << 10, "{peak} KiB");
}

#[test]
fn a_substituted_path_is_one_word_whatever_it_holds() {
    let names: [&[u8]; 5] = [
        b"a b",
        b"it's \"q\" \\",
        b"a|b&c;d<e>$(f)",
        b"[*?]%t%%",
        b"\xff\t\xc2\xa0",
    ];
    for (name, external_shell) in names
        .into_iter()
        .flat_map(|name| [(name, false), (name, true)])
    {
        let mut suite = Fixture::in_folder(OsStr::from_bytes(name));
        suite.config.external_shell = external_shell;
        suite.passes("RUN: cp %s %t.a && cmp '%s' \"%t.a\" && cat %t.* > %t && diff %S/a.test %t");
    }
}

#[test]
fn a_path_from_the_config_is_one_word_too() {
    let mut suite = Fixture::in_folder("my build");
    let tool = suite.program("tool", "echo $#");
    suite.config.substitutions = Arc::new([Substitution {
        pattern: r"\btool\b".to_owned(),
        replacement: format!("{} --lib={} -x", tool.display(), suite.root.display()),
        syntax: Syntax::Regex,
    }]);
    assert_eq!(suite.stdout("tool"), "2\n");
}

#[test]
fn a_carriage_return_ends_a_run_line() {
    let suite = Fixture::new();
    suite.fails("RUN: true\rRUN: false\r", "# RUN: at line 2\nfalse\n");
    suite.fails("\nRUN: true\rRUN: false\n", "\nfalse\n");
}

#[test]
fn syntax_that_the_shell_lacks_is_named_with_its_line() {
    let suite = Fixture::new();
    for (line, code, name) in [
        ("sleep 1 & true", ResultCode::Unresolved, "background jobs"),
        ("cat << END", ResultCode::Unresolved, "here-documents"),
        ("(cd a; true)", ResultCode::Fail, "subshells"),
        ("for i in 1; do true; done", ResultCode::Fail, "loops"),
        ("A=1 true", ResultCode::Fail, "assignments"),
    ] {
        suite.expect(
            &format!("RUN: true\nRUN: {line}"),
            code,
            &["RUN: at line 2", name],
        );
    }
}

#[test]
fn a_second_run_waits_for_the_scratch_files() {
    let suite = Fixture::new();
    suite.program(
        "hold",
        "mkdir $1 && touch held && until [ -e go ]; do sleep 0.01; done; rmdir $1",
    );
    let test = &suite.test("RUN: hold %t");
    let stops = [Stop::default(), Stop::default()];
    thread::scope(|threads| {
        let run =
            |stop| threads.spawn(move || Executor::default().run(test, &Options::default(), stop));
        let runs = stops.each_ref().map(run);
        eventually(|| {
            suite.root.join("held").exists() && stops.iter().any(|stop| !stop.waited().is_zero())
        });
        suite.write("go", "");
        assert!(
            runs.into_iter()
                .all(|run| run.join().unwrap().result.code == ResultCode::Pass)
        );
    });
}

#[test]
fn a_pass_on_retry_keeps_the_failed_attempts() {
    let suite = Fixture::new();
    suite.program(
        "flaky",
        "echo x >> tries; n=$(wc -l < tries); echo try $n; [ $n = 3 ]",
    );
    let texts = [
        "Failed attempt 1 of 5",
        "# | try 1",
        "Failed attempt 2 of 5",
        "# | try 2",
        "# | try 3",
    ];
    let result = suite.expect(
        "ALLOW_RETRIES: 4\nRUN: flaky",
        ResultCode::FlakyPass,
        &texts,
    );
    assert_eq!((result.attempts, result.max_attempts), (3, 5));
}
