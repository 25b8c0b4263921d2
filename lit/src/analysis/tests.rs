use std::path::{Path, PathBuf};

use super::*;

/// `written`, with `%s`, `%S` and `%t` replaced and `llc` run as `program`.
fn analyse_as(number: usize, written: &str, program: &str) -> RunLine {
    let text = (written.replace("%s", "/src/a.ll").replace("%S", "/src"))
        .replace("%t", "/src/Output/a.ll.tmp")
        .replace("llc ", &format!("{program} "));
    let test = Surroundings {
        source: Path::new("/src/a.ll"),
        temp_base: Path::new("/src/Output/a.ll"),
        suite_tools: &["mine".to_owned()].into(),
    };
    RunLine::new(number, written, text, written.contains("%t"), test)
}

fn analyse(written: &str) -> RunLine {
    analyse_as(1, written, "llc")
}

/// The numbers of the lines that must run for the last one.
fn needed_by_last(script: &[&str]) -> Vec<usize> {
    let lines = Vec::from_iter((1..).zip(script).map(|(n, l)| analyse_as(n, l, "llc")));
    let needed = with_dependencies(&lines, |line| line.number == lines.len());
    needed.iter().map(|line| line.number).collect()
}

#[test]
fn pipelines_of_known_tools_are_independent() {
    for line in [
        "/bin/opt-22 -mattr=+mve.fp -mcpu x86-64.2 < %s | FileCheck %s",
        "not --crash llc %s -o /dev/null 2>&1 | FileCheck -DFILE=a.ll %s",
        "llc -filetype=null -pass-remarks-missed='gisel.*' %s",
        "sed -e 's/a.b/c/g' %s | llc",
        "env A=1 opt -disable-output %S/../b.ll > /dev/null",
        "llvm-as %S/Inputs/b.txt -o - | llvm-dis | grep -c file | mine -v",
        "mlir-opt %s -split-input-file -pass-pipeline='builtin.module(cse)' | mlir-translate",
        "clang -cc1 -internal-isystem /lib/clang/include -x c++ -DA=a.b -verify=x %s",
        "clang -cc1 -triple x86_64 -target-feature +avx -emit-llvm -o - %s | opt -S",
        "clang++ -### -c --target=x86_64 %s 2>&1 | FileCheck %s",
        "clang -S -I %S/Inputs %s -o -",
    ] {
        assert!(analyse(line).is_independent(), "{line}");
    }
}

#[test]
fn any_doubt_makes_a_line_run_alone() {
    for line in [
        "unknown",
        "true && cd a",
        "llc %s",
        "llc -filetype=null -filetype=obj %s",
        "sed -i s/a/b/ %s",
        "sed s/a/b/ %s -i",
        "sed 's/a/b/;w c' %s",
        "sed s/a/b/e %s",
        "split-file %s %t",
        "opt @%S/Inputs/options",
        "opt -o a",
        "opt -oa.bc",
        "yaml2obj %s -oobject",
        "llc --save-stats %s -o /dev/null",
        "opt > a",
        "opt 2> a",
        "opt >& a",
        "opt < a",
        "opt a.ll",
        "opt -S object",
        "opt %S/*.ll",
        "opt -passes=dot-cfg",
        "opt -passes dot-cfg",
        "opt -pass-remarks-output %S/b.ll",
        "opt -anything=a.json",
        "grep -c ELF object",
        "grep -e ELF object",
        "FileCheck --input-file a %s",
        "FileCheck %s < %S/null.stats",
        "echo %{readfile:a}",
        "mine --output=a",
        "mlir-opt %s --log-actions-to=log",
        "mlir-opt %s --remark-format=yaml",
        "mlir-opt %s -pass-pipeline='builtin.module(snapshot-op-locations{filename=a})'",
        "clang %s",
        "clang -fsyntax-only -Xclang -emit-llvm %s",
        "clang %s -o -",
        "clang -c -x c - < %s",
        "clang -cc1 -fsyntax-only -emit-llvm %s",
        "clang -cc1 -fixit %s",
        "clang -E -MD %s",
        "clang -fsyntax-only -fmodules %s",
        "clang -S -o - -save-temps %s",
        "clang -S -o - -Xclang -stats-file=a %s",
        "clang -fsyntax-only -include made.h %s",
        "clang --driver-mode=cl -E %s",
        "ld.lld %S/Inputs/a.o",
    ] {
        assert!(!analyse(line).is_independent(), "{line}");
    }
}

#[test]
fn a_program_that_the_suite_runs_for_a_tool_is_that_tool() {
    let line = analyse_as(1, "llc < %s | FileCheck %s", "/build/llc.new");
    assert!(line.is_independent());
    assert_eq!(line.check_calls()[0].upstream[0].tool, "llc");
    assert!(!analyse("llc.new < %s | FileCheck %s").is_independent());
}

#[test]
fn files_are_found_in_joined_options_of_any_tool() {
    let line = analyse("tool -I%S/a -profile=%S/b @%S/c -Wl,-T,d.ld plain < %S/e -o %t");
    let names = ["/src/e", "/src/a", "/src/b", "/src/c", "d.ld"];
    assert_eq!(line.effects.reads[..5], names.map(PathBuf::from));
}

#[test]
fn a_line_needs_only_the_lines_that_may_prepare_for_it() {
    let pure = "llc < %s | FileCheck %s";
    let cases: [(&[&str], &[usize]); 8] = [
        (&[pure, "opt %s -o %t", "unknown %s", pure], &[4]),
        (&["echo > x", "opt -hidden %s", "cat x"], &[1, 2, 3]),
        (&["export A=1", pure, pure], &[1, 3]),
        (&[pure, "opt %s -o %t", "FileCheck %s < %t"], &[2, 3]),
        (&["opt -a=%t %s | FileCheck %s", "cat %t"], &[1, 2]),
        (&["opt -hidden %s | FileCheck %s", "cat graph"], &[1, 2]),
        (
            &["unknown %S/b.ll", "llc < %S/b.ll | FileCheck %s"],
            &[1, 2],
        ),
        (&[pure, "unknown | FileCheck %s"], &[1, 2]),
    ];
    for (script, expected) in cases {
        assert_eq!(needed_by_last(script), expected, "{script:?}");
    }
}

#[test]
fn a_check_is_named_by_its_most_telling_option() {
    for (line, name) in [
        ("llc -mtriple=amdgcn -mcpu=gfx900 | FileCheck", "gfx900"),
        ("llc -mtriple=amdgpu11.00-- | FileCheck", "gfx1100"),
        ("llc --mcpu gfx900 -mcpux=a | FileCheck", "gfx900"),
        ("opt -S | llc -mtriple=x86_64 | FileCheck", "x86_64"),
        ("not /bin/opt -S | FileCheck", "opt"),
    ] {
        assert_eq!(analyse(line).check_calls()[0].target(), name);
    }
}

#[test]
fn a_check_must_match_unless_something_hides_its_status() {
    for (line, with_pipefail, without) in [
        ("a | FileCheck && b", true, true),
        ("a; a | FileCheck", true, true),
        ("a | FileCheck | b", true, false),
        ("a | not FileCheck", false, false),
        ("a | FileCheck || b", false, false),
        ("a | FileCheck && b; c", false, false),
        ("a || FileCheck", false, false),
    ] {
        let analysed = analyse(line);
        let found = [true, false].map(|pipefail| analysed.check_calls()[0].must_match(pipefail));
        assert_eq!(found, [with_pipefail, without], "{line}");
    }
}
