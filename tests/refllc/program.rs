//! Flags, files and exit statuses.

use std::fs;
use std::path::Path;

use snapbox::cmd::{Command, OutputAssert};
use tempfile::TempDir;

use crate::fixture::REFLLC;

const SQUARE: &str = "define i32 @square(i32 %x) {\n  %r = mul i32 %x, %x\n  ret i32 %r\n}\n";
const CODE: &str = "...\n\tv_mul_lo_u32 v0, v0, v0\n...\n";

fn run(folder: &Path, args: &[&str], input: &str) -> OutputAssert {
    Command::new(REFLLC)
        .current_dir(folder)
        .args(args)
        .stdin(input)
        .assert()
}

fn filter(args: &[&str], input: &str) -> OutputAssert {
    run(Path::new("."), args, input)
}

#[test]
fn long_options_take_one_dash_or_two() {
    for args in [
        &[
            "-global-isel",
            "-mtriple=amdgcn",
            "-mcpu=gfx1100",
            "-mattr=+real-true16,",
        ][..],
        &[
            "--global-isel=0",
            "--mcpu",
            "gfx700",
            "-verify-machineinstrs",
            "-o",
            "-",
        ],
    ] {
        filter(args, SQUARE).success().stdout_eq(CODE).stderr_eq("");
    }
}

#[test]
fn a_named_input_is_compiled_to_a_file() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("a b.ll"), SQUARE).unwrap();
    for (more, written) in [(&[][..], "a b.s"), (&["-o", "out"], "out")] {
        let args = [&["-mcpu=gfx900", "a b.ll"], more].concat();
        run(folder.path(), &args, "").success().stdout_eq("");
        snapbox::assert_data_eq!(
            fs::read_to_string(folder.path().join(written)).unwrap(),
            CODE
        );
    }
}

#[test]
fn a_refusal_names_the_place_and_leaves_the_output_alone() {
    let folder = TempDir::new().unwrap();
    let late = format!("{SQUARE}define i1024 @f(i1024 %x) {{\n  ret i1024 %x\n}}\n");
    fs::write(folder.path().join("in.ll"), late).unwrap();
    fs::write(folder.path().join("in.s"), "earlier").unwrap();
    run(folder.path(), &["-mcpu=gfx900", "in.ll"], "")
        .code(1)
        .stderr_eq("in.ll:5:17: error: this argument does not fit [..]\n");
    assert_eq!(
        fs::read_to_string(folder.path().join("in.s")).unwrap(),
        "earlier"
    );
}

#[test]
fn flags_that_would_change_the_code_are_refused() {
    for (flag, culprit) in [
        ("-mcpu=gfx90a", "gfx90a"),
        ("-mtriple=x86_64", "x86_64"),
        ("-mattr=+wavefrontsize32", "wavefrontsize32"),
        ("-O0", "0"),
        ("-optimize-regalloc", "-optimize-regalloc"),
    ] {
        filter(&["-mcpu=gfx900", flag], SQUARE)
            .code(1)
            .stdout_eq("")
            .stderr_eq(format!("<command line>:1:[..]: error: [..]{culprit}[..]\n"));
    }
}

#[test]
fn a_missing_file_is_named() {
    filter(&["-mcpu=gfx900", "absent.ll"], "")
        .code(1)
        .stderr_eq("absent.ll:1:1: error: cannot read: [..]\n");
}

#[test]
fn print_after_all_shows_the_stages_in_order() {
    let stages = ["translate", "legalize", "select", "allocate", "waits"];
    let headings = stages.map(|stage| format!("# *** @square after {stage} ***\n...\n"));
    filter(&["-mcpu=gfx900", "-print-after-all"], SQUARE)
        .success()
        .stdout_eq(CODE)
        .stderr_eq(headings.concat());
}
