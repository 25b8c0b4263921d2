//! The formats of clang, llvm-mc, llvm-mca and MLIR with the real tools, through every program.

use rlit_testkit::llvm_tool;

use crate::fixture::Suite;

/// A hand-written test with no checks, a word of its source, and what that is then changed to.
struct Case {
    name: &'static str,
    text: &'static str,
    edit: [&'static str; 2],
    /// What the digest calls the unit that the edit makes stale.
    unit: &'static str,
}

const CASES: [Case; 6] = [
    Case {
        name: "overloads.cpp",
        text: "// RUN: %clang_cc1 -triple x86_64-linux -O1 -debug-info-kind=line-tables-only -emit-llvm %s -o - | FileCheck %s\n\
               #include \"inc.h\"\nint twice(int x) { return x + x; }\nNumber twice(Number x) { return x * 77; }\n",
        edit: ["* 77", "* 78"],
        unit: "_Z5twicel",
    },
    Case {
        name: "assembly.s",
        text: "// RUN: not llvm-mc -triple=amdgcn -mcpu=gfx900 -show-encoding %s | FileCheck --check-prefixes=GFX9 %s\n\
               // RUN: not llvm-mc -triple=amdgcn -mcpu=gfx900 -filetype=null %s 2>&1 | FileCheck --check-prefix=ERR %s\n\
               // RUN: llvm-mc -triple=amdgcn -mcpu=gfx1010 -show-encoding < %s | FileCheck --check-prefix=GFX10 %s\n\
               s_mov_b32 s102, 1\ns_nop 7\ns_mov_b32 s103, 1\n",
        edit: ["\ns_nop 7", "\ns_nop 5"],
        unit: "s_nop 5",
    },
    Case {
        name: "bytes.txt",
        text: "# RUN: llvm-mc -triple=x86_64 -disassemble %s | FileCheck %s\n0x90\n0x31,0xc0\n0xc3,0xc3\n",
        edit: ["0xc0", "0xc9"],
        unit: "0x31,0xc9",
    },
    Case {
        name: "report.s",
        text: "# RUN: llvm-mca -mtriple=x86_64 -mcpu=btver2 < %s | FileCheck %s\n\
               # RUN: llvm-mca -mtriple=x86_64 -mcpu=skylake < %s | FileCheck %s\nadd %eax, %ebx\n",
        edit: ["\nadd", "\nimul"],
        unit: "(report)",
    },
    Case {
        name: "bits.mir",
        text: "# RUN: llc -mtriple=aarch64 -passes='print<gisel-value-tracking>' -filetype=null %s 2>&1 | FileCheck %s\n\
               ---\nname: constant\nbody: |\n  bb.0:\n    %0:_(s8) = G_CONSTANT i8 19\n...\n",
        edit: ["i8 19", "i8 20"],
        unit: "constant",
    },
    Case {
        name: "fold.mlir",
        text: "// RUN: mlir-opt %s --split-input-file --verify-diagnostics --canonicalize | FileCheck %s\n\
               // expected-error@+1 {{custom op}}\nnonsense\n// -----\n\
               func.func @sum() -> i8 {\n  %a = arith.constant 21 : i8\n  %b = arith.addi %a, %a : i8\n  return %b : i8\n}\n",
        edit: ["constant 21", "constant 22"],
        unit: "sum",
    },
];

#[test]
fn each_format_is_written_compared_and_updated() {
    let tool = |name| Some(format!("{name} = '{}'\n", llvm_tool(name)?.display()));
    let tools = [
        "clang",
        "llc",
        "llvm-mc",
        "llvm-mca",
        "mlir-opt",
        "FileCheck",
    ]
    .map(tool);
    let Some(tools) = tools.into_iter().collect::<Option<String>>() else {
        return;
    };
    for Case {
        name,
        text,
        edit,
        unit,
    } in CASES
    {
        let (suite, suffix) = (Suite::empty(), &name[name.find('.').unwrap()..]);
        let config = format!(
            "name = 'formats'\nsuffixes = ['{suffix}']\n[substitutions]\n'%clang_cc1' = 'clang -cc1'\n[tools]\n{tools}"
        );
        suite.write_all(&[
            ("lit.toml", &config),
            (name, text),
            ("inc.h", "typedef long Number;\n"),
        ]);
        suite.update(name).exits(0);
        suite.run("--external-filecheck .").exits(0);
        suite.run("--exact .").exits(0);

        suite.write(name, suite.read(name).replace(edit[0], edit[1]));
        suite.run("--exact .").exits(1).prints(unit);
        suite.run("--update-tests .");
        suite.run("--external-filecheck .").exits(0);
        suite.update("--check .").exits(0);
    }
}
