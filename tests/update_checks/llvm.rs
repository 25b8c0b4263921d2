//! With LLVM's real compilers, and LLVM's FileCheck as the judge.

use rlit_testkit::llvm_tool;

use crate::MUL;
use crate::fixture::Suite;

const FUNCTIONS: &str = "define i32 @first(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n\
                         define void @second(ptr %p) {\n  store i8 1, ptr %p\n  ret void\n}\n";

#[rustfmt::skip]
const TRIPLES: [&str; 24] = [
    "aarch64", "amdgcn-amd-amdhsa", "arm64-apple-macosx", "armv7-apple-darwin", "armv7-apple-ios", "armv7-eabi", "avr", "bpf",
    "hexagon", "i686-windows-msvc", "lanai", "loongarch64", "m68k", "mips", "msp430", "nvptx64", "powerpc64-ibm-aix",
    "powerpc64le", "riscv64", "s390x", "sparc", "ve", "wasm32", "x86_64-apple-macosx",
];

/// A suite whose tools are LLVM's.
fn suite() -> Option<Suite> {
    let tool = |name| Some(format!("{name} = '{}'\n", llvm_tool(name)?.display()));
    let tools: String = ["llc", "opt", "FileCheck"]
        .into_iter()
        .map(tool)
        .collect::<Option<_>>()?;
    Some(Suite::new(&format!("[tools]\n{tools}"), &[]))
}

#[test]
fn every_target_and_format_gets_checks_that_pass() {
    let Some(suite) = suite() else { return };
    let others = [
        "llc -mtriple=aarch64 -stop-after=finalize-isel",
        "opt -S -passes=instcombine",
        "opt -passes='print<cost-model>' -disable-output 2>&1",
    ];
    let commands = TRIPLES.map(|triple| format!("llc -mtriple={triple}"));
    let commands = commands.iter().map(String::as_str).chain(others);
    let mut names = Vec::new();
    for (number, command) in commands.enumerate() {
        names.push(format!("{number}.t"));
        suite.write(
            &names[number],
            format!("; RUN: {command} < %s | FileCheck %s\n{FUNCTIONS}"),
        );
    }
    suite.update(&names.join(" ")).exits(0);
    for text in names.iter().map(|name| suite.read(name)) {
        assert_eq!(text.matches("CHECK-LABEL:").count(), 2, "{text}");
    }
    suite.run("--external-filecheck .").exits(0);
    suite.update("--check .").exits(0);
}

#[test]
fn llc_rebuilds_mul_ll_from_no_checks() {
    let Some(suite) = suite() else { return };
    let is_check =
        |line: &&str| line.starts_with("; GFX") || line.starts_with("; GCN") || *line == ";\n";
    let bare: String = MUL
        .split_inclusive('\n')
        .filter(|line| !is_check(line))
        .collect();
    suite.write("mul.ll", bare).update("mul.ll").exits(0);
    assert_eq!(suite.read("mul.ll"), MUL);
}
