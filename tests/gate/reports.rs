//! The report folder, GitHub Actions, and the installed help.

use std::process::Command;

use crate::backend::*;
use crate::fixture::{Run, Suite};

fn failing_suite() -> Suite {
    let suite = suite_of(&[
        ("mul.t", &allowing_wrong_code(&MUL)),
        ("hand.t", &format!("{HAND_WRITTEN}; CHECK-NXET: a\n")),
    ]);
    change_compiler(&suite, V17);
    suite
}

#[test]
fn every_report_has_the_changes_and_the_findings() {
    let suite = failing_suite();
    suite
        .run("--gate --report-dir out -Dllc=./changed .")
        .exits(1);

    let junit = suite.read("out/junit.xml");
    assert!(junit.contains(r#"tests="3" failures="2""#), "{junit}");
    assert!(junit.contains("hand.t (lint)"));

    let json = suite.read_json("out/report.json");
    assert_eq!(json["passed"], false);
    assert_eq!(json["findings"][0]["rule"], "misspelled-directive");
    let change = &json["stale"][0]["changes"][0];
    assert_eq!(
        (&change["function"], &change["instructions_after"]),
        (&"word".into(), &3.into())
    );
    let line = MUL
        .lines()
        .nth(change["line"].as_u64().unwrap() as usize - 1);
    assert_eq!(line, Some("; GCN-NEXT:    v_mul_lo_u32 v0, v0, v1"));

    for name in ["junit.xml", "report.json", "summary.md", "report.html"] {
        let text = suite.read(&format!("out/{name}"));
        assert!(
            text.contains("v17") && text.contains("CHECK-NXET"),
            "{name}"
        );
    }
}

#[test]
fn a_run_that_ends_in_an_error_leaves_no_old_report() {
    let suite = suite();
    suite.run("--gate --report-dir out .").exits(0);
    suite
        .write("lit.toml", "nonsense")
        .run("--gate --report-dir out .")
        .exits(2);
    assert_eq!(suite.path("out").read_dir().unwrap().count(), 0);
}

#[test]
fn on_github_actions_tests_cannot_issue_commands() {
    let suite = failing_suite();
    suite
        .write("loud.t", "RUN: echo '::error::forged' && false")
        .write("step.md", "earlier\n");
    let variables = [
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", "step.md"),
    ];
    let run = suite.run_with("--gate -v -Dllc=./changed .", &variables);
    let token = run
        .stdout
        .lines()
        .next()
        .unwrap()
        .strip_prefix("::stop-commands::")
        .unwrap();
    let (quoted, commands) = run.stdout.split_once(&format!("\n::{token}::\n")).unwrap();
    assert!(quoted.contains("::error::forged"));
    let files = commands.lines().map(|line| line.split(',').next().unwrap());
    assert_eq!(
        Vec::from_iter(files),
        [
            "::error file=mul.t",
            "::error file=loud.t",
            "::error file=hand.t"
        ]
    );
    assert!(
        suite
            .read("step.md")
            .starts_with("earlier\n## Failed: 2 of 3 tests failed, 1 lint finding")
    );
}

#[test]
fn the_workflow_example_passes_actionlint() {
    if let Some(actionlint) = rlit_testkit::program("actionlint") {
        let workflow = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples/gate.yml");
        Run::of(Command::new(actionlint).arg(workflow)).exits(0);
    }
}

#[test]
fn each_program_gets_a_man_page_and_completions() {
    let suite = Suite::empty();
    suite.run("--install-help share").exits(0);
    for (name, option) in [
        ("rlit", "gate"),
        ("FileCheck", "color"),
        ("update-checks", "prefix"),
        ("refllc", "mcpu"),
    ] {
        for file in [
            format!("man/man1/{name}.1"),
            format!("bash-completion/completions/{name}"),
            format!("fish/vendor_completions.d/{name}.fish"),
            format!("zsh/site-functions/_{name}"),
        ] {
            assert!(
                suite.read(&format!("share/{file}")).contains(option),
                "{file}"
            );
        }
    }
    let complete = ". share/bash-completion/completions/rlit; COMP_WORDS=(rlit --ga); COMP_CWORD=1; \
                    _rlit rlit --ga rlit; echo $COMPREPLY";
    Run::of(suite.command("bash", "-c").arg(complete)).prints("--gate");
}
