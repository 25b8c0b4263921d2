//! Runs FileCheck in this process, and LLVM's beside it, in a folder of their own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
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
    /// The value of `FILECHECK_LLVM_VERSION`. At first it is that of the peer.
    pub llvm_version: Option<&'static str>,
    pub stop: AtomicBool,
}

impl Sandbox {
    /// Saves `checks` as the file `checks`.
    pub fn new(checks: impl AsRef<[u8]>) -> Self {
        let sandbox = Self {
            folder: TempDir::new().unwrap(),
            options_variable: None,
            llvm_version: Some("22"),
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

    pub fn run(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        let words = ["FileCheck"].into_iter().chain(args.iter().copied());
        let args: Vec<OsString> = words.map(OsString::from).collect();
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let status = rlit_filecheck::run_standalone(Invocation {
            args: &args,
            cwd: self.path(),
            env: &|name| match name {
                "FILECHECK_OPTS" => self.options_variable.map(OsString::from),
                "FILECHECK_LLVM_VERSION" => self.llvm_version.map(OsString::from),
                "PATH" => Some(self.path().into()),
                _ => None,
            },
            stdin: &mut input.as_ref(),
            stdout: &mut stdout,
            stderr: &mut stderr,
            stderr_is_terminal: false,
            stop: &self.stop,
        });
        Output::new(status, &stdout, &stderr)
    }

    /// `None` if LLVM is not installed.
    pub fn run_llvm(&self, args: &[&str], input: impl AsRef<[u8]>) -> Option<Output> {
        static LLVM: LazyLock<Option<PathBuf>> =
            LazyLock::new(|| rlit_testkit::llvm_tool("FileCheck"));
        let [input_path, log] = ["input", "log"].map(|name| self.path().join(name));
        self.write("input", input);
        // It writes its messages a byte at a time, which a file takes faster than a pipe.
        let output = Command::new(LLVM.as_ref()?)
            .args(args)
            .current_dir(self.path())
            .env("FILECHECK_OPTS", self.options_variable.unwrap_or_default())
            .stdin(File::open(input_path).unwrap())
            .stderr(File::create(&log).unwrap())
            .output()
            .unwrap();
        let status = output.status.code().map_or(u8::MAX, |code| code as u8);
        Some(Output::new(status, &output.stdout, &fs::read(log).unwrap()))
    }
}

impl Output {
    fn new(status: u8, stdout: &[u8], stderr: &[u8]) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|text| String::from_utf8_lossy(text).into());
        Self {
            status,
            stdout,
            stderr,
        }
    }
}

fn arguments(options: &str) -> Vec<&str> {
    ["checks"]
        .into_iter()
        .chain(options.split_whitespace())
        .collect()
}

/// Checks `input` against `checks`, with options separated by spaces.
pub fn filecheck(options: &str, checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>) -> Output {
    Sandbox::new(checks).run(&arguments(options), input)
}

/// Like [`filecheck`]. If LLVM is installed, it must give the same status and messages, so no
/// test can enshrine a misreading of the rules.
#[track_caller]
pub fn like_llvm(options: &str, checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>) -> Output {
    let (sandbox, args) = (Sandbox::new(checks), arguments(options));
    let ours = sandbox.run(&args, &input);
    if let Some(theirs) = sandbox.run_llvm(&args, &input) {
        assert_eq!(ours, theirs);
    }
    ours
}

/// Asserts that `checks` accept each of `good` and reject each of `bad`.
#[track_caller]
pub fn separates(options: &str, checks: &str, good: &[&str], bad: &[&str]) {
    for (inputs, status) in [(good, 0), (bad, 1)] {
        for input in inputs {
            let output = like_llvm(options, checks, input);
            assert_eq!(
                output.status, status,
                "{checks:?} on {input:?}\n{}",
                output.stderr
            );
        }
    }
}

/// Asserts that the checks are refused, and that the first line printed is `message`.
#[track_caller]
pub fn refuses(options: &str, checks: &str, message: &str) {
    let output = like_llvm(options, format!("{checks}\n"), "input\n");
    assert_eq!(
        (output.status, output.stderr.lines().next()),
        (2, Some(message))
    );
}
