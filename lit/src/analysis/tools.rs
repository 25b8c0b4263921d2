//! The tools whose use of files is known, and how a command is recognised as one of them.

use std::collections::BTreeSet;

use crate::shell::{self, Command, CommandList, Word, without_version};

/// How a tool treats files.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FileUse {
    /// It touches none.
    None,
    /// It reads its operands, and writes none.
    Reads,
    /// As `Reads`, but its first operand is a pattern.
    Searches,
    /// As `Searches`, if its first operand is a plain substitution of `sed`.
    Substitutes,
    /// It reads its first operand, and writes in the folder that is its second.
    Splits,
    /// It reads the files that its command line names as checks and as input.
    FileCheck,
    /// It reads its operands, and writes only where an option says so.
    Filters,
    /// As `Filters`, but given an input file and no `-o`, it writes a file that it names itself.
    Compiles,
    /// As `Filters`, if [`super::clang`] finds no option that writes.
    Clang,
}

#[rustfmt::skip]
const KNOWN_TOOLS: [(FileUse, &[&str]); 9] = [
    (FileUse::None, &["echo", ":", "true", "false", "count", "tr"]),
    (FileUse::Reads, &["cat", "diff", "head", "tail", "wc"]),
    (FileUse::Searches, &["grep"]),
    (FileUse::Substitutes, &["sed"]),
    (FileUse::Splits, &["split-file"]),
    (FileUse::FileCheck, &["FileCheck"]),
    (FileUse::Filters, &[
        "opt", "llvm-mc", "llvm-mca", "llvm-link", "llvm-objdump", "llvm-readobj", "llvm-readelf",
        "llvm-dwarfdump", "llvm-nm", "llvm-size", "llvm-bcanalyzer", "llvm-cxxfilt", "llvm-tblgen",
        "yaml2obj", "obj2yaml", "mlir-opt", "mlir-translate", "mlir-pdll", "mlir-tblgen",
        "clang-tblgen",
    ]),
    (FileUse::Compiles, &["llc", "refllc", "llvm-as", "llvm-dis"]),
    (FileUse::Clang, &["clang", "clang++"]),
];

/// How `tool` treats files, if that is known.
pub(super) fn file_use(tool: &str, suite_tools: &BTreeSet<String>) -> Option<FileUse> {
    let known = KNOWN_TOOLS.iter().find(|(_, names)| names.contains(&tool));
    let is_declared = |name: &String| without_version(name.as_ref()) == tool;
    let declared = || {
        suite_tools
            .iter()
            .any(is_declared)
            .then_some(FileUse::Filters)
    };
    known.map(|&(file_use, _)| file_use).or_else(declared)
}

/// Whether `command` may open files that its inputs name: includes, sources or split DWARF.
pub(super) fn follows_references(tool: &str, command: &Command) -> bool {
    let wants_sources = |word: &Word| match word.bytes() {
        [b'-', b'-', name @ ..] => [&b"source"[..], b"line-numbers", b"debug", b"dwarf"]
            .iter()
            .any(|start| name.starts_with(start)),
        [b'-', letters @ ..] => letters.iter().any(|letter| b"Slg".contains(letter)),
        _ => false,
    };
    match tool {
        "llvm-objdump" => command.call().arguments().iter().any(wants_sources),
        "llvm-dwarfdump" | "clang" | "clang++" => true,
        _ => tool.ends_with("-tblgen") || tool.starts_with("mlir-"),
    }
}

/// The name of the tool behind each command of `list`, which is `written` after substitution.
///
/// Where a suite puts another program in the place of a known tool, as `-Dllc=llc.new` does, that
/// program is the tool.
pub(super) fn identify(
    list: &CommandList,
    written: &str,
    suite_tools: &BTreeSet<String>,
) -> Vec<String> {
    let is_known = |name: &String| file_use(name, suite_tools).is_some();
    let mut tools: Vec<String> = list.commands().map(name).collect();
    if tools.iter().all(is_known) {
        return tools;
    }
    let written = shell::parse(written).unwrap_or_default();
    if written.commands().count() == tools.len() {
        for (tool, written) in tools.iter_mut().zip(written.commands().map(name)) {
            if !is_known(tool) && is_known(&written) {
                *tool = written;
            }
        }
    }
    tools
}

pub(super) fn name(command: &Command) -> String {
    let name = without_version(command.call().name());
    name.to_string_lossy().into_owned()
}
