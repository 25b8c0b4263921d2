//! Decides what a command's name means: a file to start, or a function to call.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rlit_tool::Tool;

use super::builtins::{cat, count, diff, echo, split_file};
use super::environment::Environment;
use super::genuine::{self, Messages, is_genuine};

/// The search path when the environment has none.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

#[derive(Clone, Debug)]
pub enum Program {
    InProcess {
        name: String,
        tool: Tool,
        /// The suite's program, which this runs in place of.
        replaces: Option<PathBuf>,
    },
    File(PathBuf),
}

/// A program of which rlit has its own version.
struct StandIn {
    name: &'static str,
    tool: Tool,
    replaces: Replaces,
    /// Whether ours does what the real one would with these arguments.
    understands: fn(&Lookup) -> bool,
}

#[derive(PartialEq)]
enum Replaces {
    /// Replaces the command when it is called by its bare name, but not when it is called by a
    /// path.
    BareName,
    /// Replaces LLVM's program at any path, recognised by these messages, unless the command [wants
    /// the external one](Lookup::wants_external).
    Genuine(Messages),
}

const fn stand_in(name: &'static str, tool: Tool, replaces: Replaces) -> StandIn {
    StandIn {
        name,
        tool,
        replaces,
        understands: |_| true,
    }
}

const STAND_INS: [StandIn; 8] = [
    StandIn {
        understands: filecheck_understands,
        ..stand_in(
            "FileCheck",
            rlit_filecheck::run,
            Replaces::Genuine(genuine::FILECHECK),
        )
    },
    StandIn {
        understands: |lookup| echo::is_plain(lookup.args),
        ..stand_in("echo", echo::run, Replaces::BareName)
    },
    stand_in("cat", cat::run, Replaces::BareName),
    stand_in("diff", diff::run, Replaces::BareName),
    stand_in("true", |_| 0, Replaces::BareName),
    stand_in("false", |_| 1, Replaces::BareName),
    stand_in("count", count::run, Replaces::Genuine(genuine::COUNT)),
    StandIn {
        understands: |lookup| split_file::understands(lookup.args),
        ..stand_in(
            "split-file",
            split_file::run,
            Replaces::Genuine(genuine::SPLIT_FILE),
        )
    },
];

fn filecheck_understands(lookup: &Lookup) -> bool {
    let env = |name: &str| lookup.env.get(name).map(OsStr::to_owned);
    rlit_filecheck::understands(lookup.args, &env, lookup.cwd)
}

/// Resolves command names to programs, for one config.
#[derive(Clone, Copy)]
pub struct Programs<'a> {
    /// The config's `[tools]` table.
    pub aliases: &'a BTreeMap<String, PathBuf>,
    pub in_process: &'a BTreeMap<String, Tool>,
}

/// A command to resolve.
pub struct Lookup<'a> {
    pub args: &'a [OsString],
    pub env: &'a Environment<'a>,
    pub search_path: Option<&'a OsStr>,
    pub cwd: &'a Path,
    /// Start the suite's FileCheck, `count` or `split-file`, and not rlit's. This is set if the
    /// config asks for it, if the test uses more than the command's success, or if it sets limits.
    pub wants_external: bool,
}

impl Programs<'_> {
    pub(super) fn find(&self, lookup: &Lookup) -> Option<Program> {
        let written = &lookup.args[0];
        let name = self.alias(written).unwrap_or(Path::new(written));
        let in_process = |name: &str, tool, replaces| Program::InProcess {
            name: name.to_owned(),
            tool,
            replaces,
        };
        if let Some((name, &tool)) = name
            .to_str()
            .and_then(|name| self.in_process.get_key_value(name))
        {
            return Some(in_process(name, tool, None));
        }
        let file = || which(name, lookup.search_path, lookup.cwd);
        let is_bare = !name.as_os_str().as_bytes().contains(&b'/');
        let stands_in =
            |s: &&StandIn| name.ends_with(s.name) && (is_bare || s.replaces != Replaces::BareName);
        let Some(stand_in) = STAND_INS.iter().find(stands_in) else {
            return file().map(Program::File);
        };
        let ours = |replaces| Some(in_process(stand_in.name, stand_in.tool, replaces));
        let understands = (stand_in.understands)(lookup);
        if understands && stand_in.replaces == Replaces::BareName {
            return ours(None);
        }
        let may_replace = understands && !lookup.wants_external;
        match (file(), &stand_in.replaces) {
            (Some(file), Replaces::Genuine(messages))
                if may_replace && is_genuine(&file, messages) =>
            {
                ours(Some(file))
            }
            (Some(file), _) => Some(Program::File(file)),
            (None, _) if is_bare => ours(None),
            (None, _) => None,
        }
    }

    /// The program that the config gives for `name`.
    pub(super) fn alias(&self, name: &OsStr) -> Option<&Path> {
        self.aliases.get(name.to_str()?).map(PathBuf::as_path)
    }

    /// Resolves `name` as a command with no arguments, wrappers or redirections.
    pub fn resolve(
        &self,
        name: &OsStr,
        env: &crate::config::Environment,
        cwd: &Path,
    ) -> Option<Program> {
        let env = Environment::new(env);
        self.find(&Lookup {
            args: &[name.to_owned()],
            search_path: env.get("PATH"),
            env: &env,
            cwd,
            wants_external: false,
        })
    }
}

/// Finds a program as lit does, which also looks for `folder/name` on the search path.
pub fn which(name: &Path, search_path: Option<&OsStr>, cwd: &Path) -> Option<PathBuf> {
    let bytes = name.as_os_str().as_bytes();
    let here = (bytes.contains(&b'/') || bytes.starts_with(b".")).then(|| cwd.join(name));
    let search_path = search_path
        .filter(|path| !path.is_empty())
        .unwrap_or(DEFAULT_PATH.as_ref());
    let on_path = std::env::split_paths(search_path).map(|folder| cwd.join(folder).join(name));
    here.into_iter().chain(on_path).find(|path| path.is_file())
}
