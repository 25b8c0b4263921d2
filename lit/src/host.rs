//! The runner's view of its process: folder, environment and terminal, read once and passed down.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, IsTerminal};

use std::path::{Component, Path, PathBuf};

use rlit_tool::Tool;

use crate::config::Environment;

#[derive(Clone, Debug, Default)]
pub struct Host {
    /// The name that messages start with.
    pub program: String,
    /// The running program's file.
    pub executable: PathBuf,
    /// The current folder, as an absolute path.
    pub cwd: PathBuf,
    pub environment: Environment,
    /// Programs that run inside this process, by command name. FileCheck needs no entry.
    pub tools: BTreeMap<String, Tool>,
    /// Whether standard output is a terminal that can redraw a line.
    pub terminal: bool,
    /// Whether standard output takes colours.
    pub color: bool,
    /// Overrides of config files, by real path: another text, or `None` to treat the file as
    /// absent. The gate uses them to load a suite as it was at an earlier revision.
    pub replaced_configs: BTreeMap<PathBuf, Option<String>>,
}

impl Host {
    /// Describes this process.
    pub fn current(tools: &[(&str, Tool)]) -> io::Result<Self> {
        let invoked = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let program = invoked.file_name().unwrap_or("rlit".as_ref());
        let tools = tools.iter().map(|&(name, tool)| (name.to_owned(), tool));
        Ok(Self {
            program: program.to_string_lossy().into_owned(),
            executable: std::env::current_exe().unwrap_or_else(|_| invoked.clone()),
            cwd: std::env::current_dir()?,
            environment: std::env::vars_os().collect(),
            tools: tools.collect(),
            terminal: io::stdout().is_terminal()
                && std::env::var_os("TERM").is_some_and(|term| term != "dumb"),
            color: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            replaced_configs: BTreeMap::new(),
        })
    }

    /// Whether rlit was started under one of lit's names, by something that expects lit's output.
    pub fn poses_as_lit(&self) -> bool {
        ["lit", "lit.py", "llvm-lit"].contains(&&*self.program)
    }

    /// An environment variable that is set and not empty.
    pub fn var(&self, name: &str) -> Option<&OsStr> {
        let value = self.environment.get(OsStr::new(name))?;
        (!value.is_empty()).then_some(value)
    }

    /// The entry of `replaced_configs` for the config file at `path`, if it has one.
    pub(crate) fn replaced_config(&self, path: &Path) -> Option<Option<&str>> {
        if self.replaced_configs.is_empty() {
            return None;
        }
        let real = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
        self.replaced_configs.get(&real).map(Option::as_deref)
    }

    /// Where temporary files go.
    pub fn temp_folder(&self) -> PathBuf {
        let folder = self.var("TEST_TMPDIR").or(self.var("TMPDIR"));
        self.absolute(folder.unwrap_or("/tmp".as_ref()).as_ref())
    }

    /// Makes an absolute path relative to the current folder.
    pub fn relative(&self, path: &Path) -> PathBuf {
        let shared = path
            .iter()
            .zip(&self.cwd)
            .take_while(|(a, b)| a == b)
            .count();
        let up = self.cwd.iter().skip(shared).map(|_| "..".as_ref());
        up.chain(path.iter().skip(shared)).collect()
    }

    /// Makes `path` absolute, with no `.` or `..`. Symbolic links are not resolved.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        let mut absolute = PathBuf::new();
        for component in self.cwd.join(path).components() {
            match component {
                Component::ParentDir => _ = absolute.pop(),
                other => absolute.push(other),
            }
        }
        absolute
    }
}
