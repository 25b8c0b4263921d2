//! FileCheck as a process. The `rlit-filecheck` package tests the language in process.

use std::fs;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const FILECHECK: &str = env!("CARGO_BIN_EXE_FileCheck");

fn folder_with_checks(checks: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("my test.ll"), checks).unwrap();
    folder
}

fn filecheck(folder: &TempDir) -> snapbox::cmd::Command {
    let command = snapbox::cmd::Command::new(FILECHECK).arg("my test.ll");
    command
        .current_dir(folder.path())
        .env_remove("FILECHECK_OPTS")
}

#[test]
fn the_exit_status_tells_a_pass_from_a_mismatch_and_an_error() {
    let folder = folder_with_checks("; CHECK: s_endpgm\n");
    filecheck(&folder)
        .stdin("\ts_endpgm\n")
        .assert()
        .success()
        .stdout_eq("")
        .stderr_eq("");
    filecheck(&folder)
        .stdin("\ts_nop 0\n")
        .assert()
        .code(1)
        .stdout_eq("");
    filecheck(&folder).stdin("").assert().code(2).stdout_eq("");
}

#[test]
fn options_come_from_the_environment_too() {
    let folder = folder_with_checks("; CHECK: S_ENDPGM\n");
    let command = filecheck(&folder).env("FILECHECK_OPTS", "-ignore-case");
    command.stdin("s_endpgm\n").assert().success();
}

#[test]
fn a_closed_error_stream_leaves_the_verdict_alone() {
    let folder = folder_with_checks("; CHECK: s_endpgm\n");
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut child = Command::new(FILECHECK)
        .arg(folder.path().join("my test.ll"))
        .stdin(Stdio::piped())
        .stderr(writer)
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"s_nop 0\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
