//! Prepares one command of a pipeline: its arguments, environment, files and program.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use rustix::process::{Resource, getrlimit};

use super::builtins::{self, Builtin};
use super::environment::Environment;
use super::genuine::{self, is_genuine};
use super::negation::Negations;
use super::process::Limits;
use super::programs::Lookup;
use super::redirect::Streams;
use super::results::Abort;
use super::{Call, Command, Program, Shell, Word, Wrapper, files};
use crate::script::python;

pub enum Prepared<'s> {
    /// One of the shell's own commands, with the words after its name.
    Builtin(&'static Builtin, Vec<Word>, Negations),
    Stage(Box<Stage<'s>>),
}

/// A command that is ready to run.
pub struct Stage<'s> {
    pub program: Program,
    pub args: Vec<OsString>,
    pub env: Cow<'s, Environment<'s>>,
    pub limits: Limits,
    pub streams: Streams,
    pub negations: Negations,
    pub is_filecheck: bool,
}

/// Where a command stands in its pipeline.
#[derive(Clone, Copy)]
pub struct Position {
    pub is_alone: bool,
    pub is_last: bool,
}

impl Shell<'_> {
    pub(super) fn prepare(
        &self,
        command: &Command,
        position: Position,
    ) -> Result<Prepared<'_>, Abort> {
        let words = files::read_files(&command.words, &self.cwd)?;
        let call = self.call(&words);
        let negations = Negations::new(&call.wrappers);
        if let Some(builtin) = find_builtin(&call, &negations, position)? {
            return Ok(Prepared::Builtin(
                builtin,
                call.arguments().to_vec(),
                negations,
            ));
        }
        let (env, limits) = self.surroundings(&call, &negations);
        let streams = Streams::open(&command.redirects, &self.cwd)?;
        let args: Vec<_> = call
            .words
            .iter()
            .flat_map(|word| files::expand(word, &self.cwd))
            .collect();
        let redirects_output = command.redirects.iter().any(|r| r.operator != "<");
        let lookup = Lookup {
            args: &args,
            env: &env,
            search_path: env.get("PATH").or(self.env.get("PATH")),
            cwd: &self.cwd,
            wants_external: self.context.config.external_filecheck
                || !negations.is_empty()
                || !position.is_last
                || redirects_output
                || !limits.is_empty(),
        };
        let (program, args) = match args.first() {
            Some(name) => {
                let programs = &self.context.programs;
                let missing = || not_found(name, programs.alias(name));
                (programs.find(&lookup).ok_or_else(missing)?, args)
            }
            None => listing(&env),
        };
        Ok(Prepared::Stage(Box::new(Stage {
            program,
            args,
            env,
            limits,
            streams,
            negations,
            is_filecheck: super::is_filecheck(call.name()),
        })))
    }

    /// Splits off the wrappers: `env`, `not` and `!`.
    ///
    /// MLIR's config writes LLVM's `not` as an absolute path. That counts as a wrapper if it is the
    /// only one and the tool is an absolute path too, so that the tool can be forked.
    fn call<'w>(&self, words: &'w [Word]) -> Call<'w> {
        let is_path = |word: &Word| word.bytes().starts_with(b"/");
        if let [first, ..] = words
            && is_path(first)
            && first.file_name() == "not"
            && !self.context.config.external_filecheck
            && is_genuine(first.text.as_ref(), genuine::NOT)
            && let call = Call::new(words, |word| word.file_name() == "not")
            && call.wrappers.len() == 1
            && call
                .words
                .first()
                .is_some_and(|tool| is_path(tool) && Path::new(&tool.text).is_file())
        {
            return call;
        }
        Call::new(words, |word| word.text == "not")
    }

    fn surroundings(
        &self,
        call: &Call,
        negations: &Negations,
    ) -> (Cow<'_, Environment<'_>>, Limits) {
        let (mut env, mut limits) = (Cow::Borrowed(&self.env), self.limits.clone());
        for wrapper in &call.wrappers {
            if let Wrapper::Env(arguments) = wrapper {
                env.to_mut().update(arguments);
            }
        }
        // An expected crash should cost no time on a stack trace or a core file.
        if negations.expects_crash() {
            for name in ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"] {
                if env.get(name).is_none() {
                    env.to_mut().set(name, "1");
                }
            }
            if getrlimit(Resource::Core).current != Some(0) {
                limits.resources.insert('c', Some(0));
            }
        }
        (env, limits)
    }
}

fn find_builtin(
    call: &Call,
    negations: &Negations,
    position: Position,
) -> Result<Option<&'static Builtin>, Abort> {
    let refuse = |message: String| Err(Abort::Failed(message));
    let Some(first) = call.words.first() else {
        return match call.wrappers.last() {
            Some(Wrapper::Not { .. }) => refuse("Error: 'not' requires a subcommand".to_owned()),
            Some(Wrapper::Bang) => refuse("Error: '!' requires a subcommand".to_owned()),
            _ => Ok(None),
        };
    };
    // In a pipeline, `echo` is the system's.
    let is_builtin = |builtin: &&Builtin| position.is_alone || builtin.name != "echo";
    let Some(builtin) = builtins::find(first).filter(is_builtin) else {
        return Ok(None);
    };
    let name = builtin.name;
    if call
        .wrappers
        .iter()
        .any(|wrapper| matches!(wrapper, Wrapper::Env(_)))
    {
        refuse(format!("Error: 'env' cannot call '{name}'"))
    } else if negations.expects_crash() {
        refuse(format!("Error: 'not --crash' cannot call '{name}'"))
    } else if !position.is_alone {
        refuse(format!(
            "Unsupported: '{name}' cannot be part of a pipeline"
        ))
    } else {
        Ok(Some(builtin))
    }
}

/// What `env` runs when it is given no command: an `echo` of the variables, sorted.
fn listing(env: &Environment) -> (Program, Vec<OsString>) {
    let variables: BTreeMap<_, _> = env.iter().collect();
    let lines = variables
        .into_iter()
        .flat_map(|(name, value)| [name, "=".as_ref(), value, "\n".as_ref()]);
    let program = Program::InProcess {
        name: "env".to_owned(),
        tool: builtins::echo::run,
        replaces: None,
    };
    (program, vec!["env".into(), "-n".into(), lines.collect()])
}

fn not_found(name: &OsStr, alias: Option<&Path>) -> Abort {
    let name = name.to_string_lossy();
    let sought = match alias {
        Some(program) => format!("{} (for {name})", python::repr(&program.to_string_lossy())),
        None => python::repr(&name),
    };
    let mut message = format!("{sought}: command not found");
    if let Some(syntax) = foreign_syntax(&name) {
        message += &format!("\nThe internal shell has no {syntax}.");
    }
    Abort::Failed(message)
}

/// Names the POSIX shell feature that a command's first word suggests, which this shell lacks.
fn foreign_syntax(word: &str) -> Option<&'static str> {
    Some(match word {
        "for" | "while" | "until" => "loops",
        "if" | "case" | "[[" => "conditional statements; see %if",
        "{" => "command groups ('{ ...; }')",
        _ if word.starts_with('(') => "subshells ('( ... )')",
        _ if word.starts_with("$(") || word.starts_with('`') => {
            "command substitution; see %{readfile:FILE}"
        }
        _ if word.starts_with('$') => "variables; see DEFINE:",
        _ if word.starts_with('#') => "comments",
        _ if word.starts_with('%') => "such substitution; see DEFINE:",
        _ if word.contains('=') => "assignments; write 'env NAME=VALUE COMMAND'",
        _ => return None,
    })
}
