//! In-process tools, and when FileCheck is the suite's own.

use rlit_lit::exec::Options;
use rlit_lit::result::ResultCode;
use rlit_tool::Invocation;

use crate::fixture::Fixture;

/// Compiles a program that has `messages`, and makes the file `used` when it runs.
fn compile(suite: &Fixture, name: &str, messages: &[&str]) {
    let source = format!(
        "#include <stdio.h>\nconst char text[] = {:?};\nint main() {{ return !fopen(\"used\", \"w\"); }}",
        messages.join(" ")
    );
    suite.compile(&format!("bin/{name}"), &source, &[]);
}

const FILECHECK: &[&str] = &["FileCheck error: '", "FileCheck command line: "];

/// Whether `line` starts the suite's program.
fn starts_external(suite: &Fixture, line: &str) -> bool {
    suite.run(format!("RUN: echo a | {line}\nCHECK: a\n;--- part"));
    std::fs::remove_file(suite.root.join("used")).is_ok()
}

#[test]
fn filecheck_runs_in_process_unless_the_test_is_about_it() {
    let mut suite = Fixture::new();
    compile(&suite, "FileCheck", FILECHECK);
    for line in [
        "FileCheck %s",
        "%S/bin/FileCheck %s",
        "env A=1 FileCheck %s < %s",
    ] {
        assert!(!starts_external(&suite, line), "{line}");
    }
    for line in [
        "not FileCheck %s",
        "FileCheck %s | cat",
        "FileCheck %s 2> %t",
        "%S/bin/FileCheck --from-the-future %s",
        "env FILECHECK_OPTS=--from-the-future FileCheck %s",
    ] {
        assert!(starts_external(&suite, line), "{line}");
    }
    let huge = std::fs::File::create(suite.root.join("huge")).unwrap();
    huge.set_len(33 << 20).unwrap();
    assert!(
        starts_external(&suite, "FileCheck %s < huge")
            && starts_external(&suite, "cat huge | FileCheck %s")
    );
    suite.config.external_filecheck = true;
    assert!(starts_external(&suite, "FileCheck %s"));
}

#[test]
fn without_llvm_filecheck_always_runs_in_process() {
    let suite = Fixture::new();
    suite
        .passes("RUN: echo b | not FileCheck %s 2>&1 | grep 'expected string not found'\nCHECK: a");
    suite.fails(
        "RUN: echo a | %S/missing/FileCheck %s\nCHECK: a",
        "command not found",
    );
}

#[test]
fn only_llvms_programs_are_replaced_and_the_log_says_so() {
    let count = ["usage: %s <expected line count>", "%s: error reading stdin"];
    let split_file = ["split-file Options", "no part separator was found"];
    for (name, arguments, messages) in [
        ("FileCheck", "%s", FILECHECK),
        ("count", "1", &count),
        ("split-file", "%s %t", &split_file),
    ] {
        let (suite, line) = (Fixture::new(), format!("{name} {arguments}"));
        let script = suite.program(name, &format!("touch used # {messages:?}"));
        assert!(starts_external(&suite, &line), "a script: {name}");
        compile(&suite, name, &messages[1..]);
        assert!(starts_external(&suite, &line), "another program: {name}");
        compile(&suite, name, messages);
        assert!(!starts_external(&suite, &line), "LLVM's: {name}");
        let log = suite
            .passes(&format!("RUN: echo a | {line}\nCHECK: a\n;--- part"))
            .output;
        assert!(
            log.ends_with(&format!("starts each): {}\n", script.display())),
            "{log}"
        );
    }
}

#[test]
fn llvms_not_is_built_in_when_it_stands_before_a_path() {
    let suite = Fixture::new();
    suite.program("fail", "exit 1");
    let starts = |line| {
        suite.passes(&format!("RUN: {line}"));
        std::fs::remove_file(suite.root.join("used")).is_ok()
    };
    compile(&suite, "not", &["another program"]);
    assert!(starts("%S/bin/not %S/bin/fail"));
    compile(
        &suite,
        "not",
        &["unable to find `", "LLVM_DISABLE_CRASH_REPORT"],
    );
    assert!(!starts("%S/bin/not %S/bin/fail") && starts("%S/bin/not fail"));
}

#[test]
fn names_of_descriptors_lead_to_the_tests_own_streams() {
    let suite = Fixture::new();
    std::os::unix::fs::symlink("/dev/stdin", suite.root.join("link")).unwrap();
    for name in ["/dev/stdin", "/dev/fd/0", "/dev/../dev/fd/0", "link"] {
        suite.passes(&format!(
            "RUN: echo a | cat {name} > %t\nRUN: echo a | diff %t {name}\n\
             RUN: echo b | not diff %t {name}\nRUN: echo a | FileCheck %s --input-file={name}\n\
             RUN: cat %s | split-file {name} %t.d\nRUN: grep a %t.d/part\n;--- part\nCHECK: a"
        ));
    }
    let runners_own = std::fs::File::open(suite.write("secret", "text")).unwrap();
    let number = std::os::fd::AsRawFd::as_raw_fd(&runners_own);
    suite.passes(&format!(
        "RUN: not cat /dev/fd/{number}\nRUN: not diff secret /dev/fd/{number}"
    ));
}

fn shout(call: Invocation) -> u8 {
    let text = std::io::read_to_string(call.stdin).unwrap();
    assert!(!text.is_empty(), "nothing to shout");
    call.stdout
        .write_all(text.to_uppercase().as_bytes())
        .unwrap();
    0
}

#[test]
fn a_name_can_mean_a_registered_tool_or_another_program() {
    let mut suite = Fixture::new();
    suite.settings.in_process.insert("shout".to_owned(), shout);
    suite.config.tools = [("llc".into(), "shout".into()), ("opt".into(), "rev".into())].into();
    assert_eq!(suite.stdout("echo ab | llc | opt"), "BA\n");
    suite.config.tools.insert("llc".into(), "llc-99".into());
    suite.fails("RUN: llc", "'llc-99' (for llc): command not found");
}

#[test]
fn a_panic_fails_the_test_even_under_not() {
    let mut suite = Fixture::new();
    suite.settings.in_process.insert("shout".to_owned(), shout);
    suite.fails("RUN: not shout || true", "shout panicked: nothing to shout");
}

#[test]
fn a_test_of_known_tools_leaves_nothing_behind() {
    let suite = Fixture::new();
    suite.passes("RUN: echo a | FileCheck %s\nCHECK: a");
    assert!(!suite.root.join("Output").exists());
}

#[test]
fn what_filecheck_reads_can_be_kept() {
    let source = "RUN: seq 2 | FileCheck %s\nRUN: echo 1 > %t; FileCheck < %t %s\n\
                  RUN: sh -c 'echo 3; false' | FileCheck %s\nCHECK: 1";
    for (external, skip_checks) in [(false, false), (true, false), (false, true)] {
        let suite = Fixture::new();
        if external {
            suite.program("FileCheck", "grep -q 1 || false");
        }
        let outcome = suite.run_with(
            source,
            &Options {
                keep_checks: true,
                skip_checks,
                ..Options::default()
            },
        );
        let checks = outcome
            .lines
            .iter()
            .flat_map(|line| &line.trace.as_ref().unwrap().checks);
        let checks: Vec<_> = checks
            .map(|c| (c.input.as_deref().unwrap(), c.status, c.upstream_ok))
            .collect();
        let expected: [(&[u8], _, _); 3] = [
            (b"1\n2\n", 0, true),
            (b"1\n", 0, true),
            (b"3\n", i32::from(!skip_checks), false),
        ];
        assert_eq!(checks, expected);
    }
}

#[test]
fn a_filter_chooses_lines() {
    let suite = Fixture::new();
    let source = "RUN: false\nRUN: true";
    let outcome = suite.run_with(
        source,
        &Options {
            filter: Some(&|line| line.number == 2),
            ..Options::default()
        },
    );
    assert_eq!(
        (outcome.result.code, outcome.filtered_lines),
        (ResultCode::Pass, 1)
    );
    let outcome = suite.run_with(
        source,
        &Options {
            filter: Some(&|_| false),
            ..Options::default()
        },
    );
    assert_eq!(outcome.result.code, ResultCode::Excluded);
}
