//! Reads calls of FileCheck, and names the configuration that each one checks.

use rlit_filecheck::CommandLine;
use rlit_lit::script::RunLine;
use rlit_lit::shell::{Call, Command, CommandList};

use crate::report::{clip, printable};

/// A name heads a column, and a pass pipeline can be very long.
const LONGEST_NAME: usize = 28;
/// The options that say what a compiler is asked for, most telling first.
const NAMING_OPTIONS: [&str; 6] = ["mcpu", "target-cpu", "mtriple", "triple", "march", "passes"];

pub fn prefixes(arguments: &CommandLine) -> Vec<String> {
    match &arguments.options.check_prefixes[..] {
        [] => vec!["CHECK".into()],
        prefixes => prefixes.to_vec(),
    }
}

/// The prefixes of every call of FileCheck on a line.
pub fn prefixes_in(line: &RunLine) -> Vec<String> {
    let calls = line.commands.iter().flat_map(CommandList::filecheck_calls);
    let read = |call: Call| CommandLine::parse(call.arguments().iter().map(|word| &word.text)).ok();
    calls
        .filter_map(|(_, call)| read(call))
        .flat_map(|arguments| prefixes(&arguments))
        .collect()
}

/// The words of the commands that feed a call of FileCheck.
pub fn words(upstream: &[Command]) -> Vec<String> {
    let words = upstream.iter().flat_map(|command| command.call().words);
    words
        .map(|word| word.text.to_string_lossy().into_owned())
        .collect()
}

/// The value of `-mcpu` in a compiler's command, or the next best name for it.
pub fn target(command: &[String]) -> String {
    let value = |option: &str| {
        command.iter().enumerate().rev().find_map(|(index, word)| {
            match word
                .strip_prefix('-')?
                .trim_start_matches('-')
                .strip_prefix(option)?
            {
                "" => command.get(index + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            }
        })
    };
    let program = command.first().and_then(|path| path.rsplit('/').next());
    let name = NAMING_OPTIONS.into_iter().find_map(value).or(program);
    printable(&*clip(name.unwrap_or("FileCheck"), LONGEST_NAME))
}

/// `gfx900 (GCN,GFX9)`.
pub fn name(command: &[String], prefixes: &[String]) -> String {
    format!("{} ({})", target(command), prefixes.join(","))
}

/// What a call can be recognised by in another revision of its test, most telling first.
pub struct Identity([String; 5]);

impl Identity {
    pub fn new(words: &[String], prefixes: &[String]) -> Self {
        let command = words.join(" ");
        let prefixes = prefixes.join(",");
        let both = format!("{command} | {prefixes}");
        // The empty last trait pairs up a call that was removed with one that was added.
        Self([both, command, prefixes, target(words), String::new()])
    }
}

/// For each old call, the index of the new one that it became.
pub fn successors(old: &[Identity], new: &[Identity]) -> Vec<Option<usize>> {
    let mut successors = vec![None; old.len()];
    let mut free: Vec<usize> = (0..new.len()).collect();
    for rank in 0..5 {
        for (call, successor) in old.iter().zip(&mut successors).filter(|(_, s)| s.is_none()) {
            let found = free
                .iter()
                .position(|&index| new[index].0[rank] == call.0[rank]);
            *successor = found.map(|position| free.remove(position));
        }
    }
    successors
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(line: &str) -> Identity {
        let commands = rlit_lit::shell::parse(line).unwrap();
        let (upstream, call) = commands.filecheck_calls().next().unwrap();
        let arguments = CommandLine::parse(call.arguments().iter().map(|word| &word.text));
        Identity::new(&words(upstream), &prefixes(&arguments.unwrap()))
    }

    #[test]
    fn a_call_is_named_by_its_most_telling_option() {
        for (line, name) in [
            ("llc -mtriple=amdgcn -mcpu=gfx900 | FileCheck", "gfx900"),
            ("llc --mcpu gfx900 -mcpux=a | FileCheck", "gfx900"),
            ("opt -S | llc -mtriple=x86_64 | FileCheck", "x86_64"),
            ("not /bin/opt -S | FileCheck", "opt"),
        ] {
            assert_eq!(identity(line).0[3], name);
        }
    }

    #[test]
    fn calls_are_followed_through_new_flags_new_prefixes_and_a_new_order() {
        let old = [
            "llc -mcpu=a -verify | FileCheck -check-prefix=A",
            "llc -mcpu=b | FileCheck -check-prefix=B",
            "llc -mcpu=c | FileCheck -check-prefix=C",
        ];
        let new = [
            "llc -mcpu=c | FileCheck -check-prefixes=C,D",
            "llc -mcpu=a | FileCheck -check-prefix=A",
        ];
        assert_eq!(
            successors(&old.map(identity), &new.map(identity)),
            [Some(1), None, Some(0)]
        );
    }
}
