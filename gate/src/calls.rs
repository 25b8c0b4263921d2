//! Reads calls of FileCheck, and names the configuration that each one checks.

use rlit_filecheck::{CommandLine, UsageError};
use rlit_lit::shell::{Call, Command};

use crate::report::printable;

/// The options that say what a compiler is asked for, most telling first.
const NAMING_OPTIONS: [&str; 6] = ["mcpu", "target-cpu", "mtriple", "triple", "march", "passes"];

pub fn arguments(call: &Call) -> Result<CommandLine, UsageError> {
    CommandLine::parse(call.arguments().iter().map(|word| &word.text))
}

pub fn prefixes(arguments: &CommandLine) -> Vec<String> {
    match &arguments.options.check_prefixes[..] {
        [] => vec!["CHECK".into()],
        prefixes => prefixes.to_vec(),
    }
}

/// The value of `-mcpu` in the commands that feed FileCheck, or the next best name for them.
pub fn target(upstream: &[Command]) -> String {
    let words: Vec<&[u8]> = upstream
        .iter()
        .flat_map(|c| &c.words)
        .map(|word| word.bytes())
        .collect();
    let value = |option: &str| {
        words.iter().enumerate().rev().find_map(|(index, word)| {
            let name = word.strip_prefix(b"--").or(word.strip_prefix(b"-"))?;
            match name.strip_prefix(option.as_bytes())? {
                [b'=', value @ ..] => Some(value),
                [] => words.get(index + 1).copied(),
                _ => None,
            }
        })
    };
    let program = upstream
        .first()
        .map(|command| command.call().name().as_encoded_bytes());
    printable(
        NAMING_OPTIONS
            .into_iter()
            .find_map(value)
            .or(program)
            .unwrap_or(b"FileCheck"),
    )
}

/// What a call can be recognised by in another revision of its test, most telling first.
pub struct Identity([String; 5]);

impl Identity {
    pub fn new(upstream: &[Command], prefixes: &[String]) -> Self {
        let command = Vec::from_iter(upstream.iter().map(Command::to_string)).join(" | ");
        let prefixes = prefixes.join(",");
        let both = format!("{command} | {prefixes}");
        // The empty last trait pairs up a call that was removed with one that was added.
        Self([both, command, prefixes, target(upstream), String::new()])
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
        Identity::new(upstream, &prefixes(&arguments(&call).unwrap()))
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
