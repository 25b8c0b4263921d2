//! Runs the examples in the manual.
//!
//! A page's blocks run in order, in one folder. A block whose first line is a comment, `file: NAME`, is written
//! to that file. In a `console` block, each `$` line goes to a shell and must print what follows it,
//! where `[..]` stands for any text and a line `...` for any lines.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::fixture::{RLIT, Run, Suite};

fn check_page(name: &str, folder: &Suite) {
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap();
    let mut commands = 0;
    for block in page.split("\n```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if let Some(file) = text
            .lines()
            .next()
            .and_then(|line| Some(line.split_once(" file: ")?.1))
        {
            folder.write(file, format!("{text}\n"));
        } else if text == "cargo build --bin refllc" {
            build_refllc(folder);
        } else if language == "console" {
            for step in format!("\n{text}").split("\n$ ").skip(1) {
                let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                snapbox::assert_data_eq!(shell(folder, command).trim_end(), expected.trim_end());
                commands += 1;
            }
        }
    }
    assert!(commands > 0, "{name} has no examples");
}

/// What `command` prints, and its exit status unless that is 0.
fn shell(folder: &Suite, command: &str) -> String {
    let programs = Path::new(RLIT).parent().unwrap().display();
    let path = format!("{programs}:{}", env::var("PATH").unwrap());
    let run = Run::of(
        folder
            .command("sh", "-c")
            .arg(format!("exec 2>&1; {command}"))
            .env("PATH", path),
    );
    match run.status.unwrap() {
        0 => run.stdout,
        status => format!("{}[exit status {status}]", run.stdout),
    }
}

/// Gives the same program as the page's command, without building the other three.
fn build_refllc(checkout: &Suite) {
    checkout.write("refllc/src/main.rs", checkout.read("src/bin/refllc.rs"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("build --offline -p rlit-refllc --target-dir target".split(' '));
    Run::of(cargo.current_dir(checkout.path(""))).exits(0);
    fs::rename(
        checkout.path("target/debug/rlit-refllc"),
        checkout.path("target/debug/refllc"),
    )
    .unwrap();
}

#[test]
fn walkthrough() {
    if !rlit_testkit::has_time_for("building a changed compiler") {
        return;
    }
    let checkout = Suite::empty();
    let copy = format!(
        "(cd '{}' && tar -c --exclude=./target --exclude=./.git --exclude=Output .) | tar -x && git init -q && \
         git config user.name test && git config user.email test@example.invalid && \
         git add . && git commit -qm checkout",
        env!("CARGO_MANIFEST_DIR")
    );
    assert_eq!(shell(&checkout, &copy), "");
    check_page("docs/walkthrough.md", &checkout);
}

#[test]
fn lint() {
    check_page("docs/lint.md", &Suite::empty());
}

#[test]
fn review() {
    check_page("docs/review.md", &Suite::empty());
}

#[test]
fn emulation() {
    check_page("docs/emulation.md", &Suite::empty());
}
