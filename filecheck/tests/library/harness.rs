//! Runs FileCheck in this process, in a folder of its own.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use rlit_tool::Invocation;
use tempfile::TempDir;

#[derive(Debug, PartialEq, Eq)]
pub struct Output {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

pub struct Sandbox {
    folder: TempDir,
    /// The value of `FILECHECK_OPTS`.
    pub options_variable: Option<&'static str>,
    pub stop: AtomicBool,
}

impl Sandbox {
    /// Saves `checks` as the file `checks`.
    pub fn new(checks: impl AsRef<[u8]>) -> Self {
        let sandbox = Self {
            folder: TempDir::new().unwrap(),
            options_variable: None,
            stop: AtomicBool::new(false),
        };
        sandbox.write("checks", checks);
        sandbox
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), contents).unwrap();
    }

    pub fn run(&self, args: &[impl AsRef<str>], input: impl AsRef<[u8]>) -> Output {
        let words = ["FileCheck"]
            .into_iter()
            .chain(args.iter().map(AsRef::as_ref));
        let args: Vec<OsString> = words.map(OsString::from).collect();
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let status = rlit_filecheck::run(Invocation {
            args: &args,
            cwd: self.path(),
            env: &|name| {
                Some(
                    self.options_variable
                        .filter(|_| name == "FILECHECK_OPTS")?
                        .into(),
                )
            },
            stdin: &mut input.as_ref(),
            stdout: &mut stdout,
            stderr: &mut stderr,
            stderr_is_terminal: false,
            stop: &self.stop,
        });
        Output {
            status,
            stdout: String::from_utf8_lossy(&stdout).into(),
            stderr: String::from_utf8_lossy(&stderr).into(),
        }
    }
}

/// Checks `input` against `checks`, with options separated by spaces.
pub fn filecheck(options: &str, checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>) -> Output {
    let args: Vec<_> = ["checks"]
        .into_iter()
        .chain(options.split_whitespace())
        .collect();
    Sandbox::new(checks).run(&args, input)
}
