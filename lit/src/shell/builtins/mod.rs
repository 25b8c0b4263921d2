//! The commands that need no process.
//!
//! Those in [`BUILTINS`] are part of the shell: they can change it, can't be in a pipeline and,
//! but for `echo`, ignore redirections. The public modules are in-process tools, which behave like
//! programs. Messages are lit's, since tests match them.

pub mod cat;
pub mod count;
pub mod diff;
pub mod echo;
mod folders;
mod getopt;
mod hunks;
pub mod split_file;
mod state;

use std::io::{self, Read, Write};

use super::results::Abort;
use super::{Command, CommandResult, Redirect, Shell, Word};

pub struct Builtin {
    pub name: &'static str,
    action: Action,
}

enum Action {
    /// Changes the shell, or says why it can't.
    State(fn(&mut Shell, &[Word]) -> Result<(), String>),
    /// Changes files, and returns a message for each that it couldn't change.
    Files(fn(&Shell, &[Word]) -> Result<Vec<String>, String>),
    Echo,
    Nothing,
}

const BUILTINS: [Builtin; 11] = [
    builtin("cd", Action::State(state::cd)),
    builtin("pushd", Action::State(state::pushd)),
    builtin("popd", Action::State(state::popd)),
    builtin("export", Action::State(state::export)),
    builtin("ulimit", Action::State(state::ulimit)),
    builtin("umask", Action::State(state::umask)),
    builtin("mkdir", Action::Files(folders::mkdir)),
    builtin("rm", Action::Files(folders::rm)),
    builtin("echo", Action::Echo),
    builtin("@echo", Action::Echo),
    builtin(":", Action::Nothing),
];

const fn builtin(name: &'static str, action: Action) -> Builtin {
    Builtin { name, action }
}

pub fn find(name: &Word) -> Option<&'static Builtin> {
    BUILTINS.iter().find(|builtin| name.text == builtin.name)
}

/// Whether `command` changes what later lines do other than through files.
pub fn changes_shell(command: &Command) -> bool {
    let builtin = command.call().words.first().and_then(find);
    builtin.is_some_and(|builtin| matches!(builtin.action, Action::State(_)))
}

impl Builtin {
    /// Runs the builtin. `words` are its arguments, without its name.
    pub fn run(
        &self,
        shell: &mut Shell,
        words: &[Word],
        redirects: &[Redirect],
        result: &mut CommandResult,
    ) -> Result<(), Abort> {
        match self.action {
            Action::State(change) => change(shell, words).map_err(Abort::Failed),
            Action::Files(change) => {
                for problem in change(shell, words).map_err(Abort::Failed)? {
                    result.status = 1;
                    result.stderr.push(format!("Error: {problem}\n").as_bytes());
                }
                Ok(())
            }
            Action::Echo => echo::builtin(self.name, shell, words, redirects, &mut result.stdout),
            Action::Nothing => Ok(()),
        }
    }
}

/// Ends a tool: prints the message if there is one, and gives the exit status.
fn finish(outcome: Result<u8, String>, stderr: &mut dyn Write) -> u8 {
    outcome.unwrap_or_else(|message| {
        // If even this fails, the status still tells.
        let _ = writeln!(stderr, "{message}");
        1
    })
}

/// Reads `input` to its end without holding it all.
fn for_each_block(
    input: &mut dyn Read,
    mut consume: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut block = Vec::new();
    while input.take(64 << 10).read_to_end(&mut block)? > 0 {
        consume(&block)?;
        block.clear();
    }
    Ok(())
}
