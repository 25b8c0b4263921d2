//! A suite in a temporary folder, and what rlit said about it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const RLIT: &str = env!("CARGO_BIN_EXE_rlit");
pub const PASSES: &str = "RUN: true\n";
pub const FAILS: &str = "RUN: false\n";

pub struct Suite(TempDir);

impl Suite {
    pub fn empty() -> Self {
        Self(TempDir::with_prefix("rlit-").unwrap())
    }

    /// A TOML suite named `s`, whose tests end in `.t`.
    pub fn new(more_config: &str, files: &[(&str, &str)]) -> Self {
        let suite = Self::empty();
        let config = format!("name = 's'\nsuffixes = ['.t']\n{more_config}\n");
        suite.write("lit.toml", config).write_all(files);
        suite
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn write_all(&self, files: &[(&str, &str)]) -> &Self {
        (files.iter()).fold(self, |suite, (name, text)| suite.write(name, text))
    }

    pub fn write_program(&self, name: &str, script: &str) -> &Self {
        self.write(name, script);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read_json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `program` in the suite's folder, with none of the variables that would steer rlit.
    pub fn command(&self, program: impl AsRef<Path>, args: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        let kept = std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME");
        command.env_clear().envs(kept).current_dir(self.0.path());
        command.args(args.split_whitespace());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.run_with(args, &[])
    }

    pub fn run_with(&self, args: &str, variables: &[(&str, &str)]) -> Run {
        Run::of(self.command(RLIT, args).envs(variables.iter().copied()))
    }

    pub fn spawn(&self, args: &str) -> Child {
        self.command(RLIT, args).spawn().unwrap()
    }

    /// Waits until a test has written a line to the file `name`, and returns the line.
    pub fn await_line(&self, name: &str) -> String {
        let has_line = || fs::read(self.path(name)).is_ok_and(|text| text.ends_with(b"\n"));
        eventually(has_line, name);
        self.read(name).trim_end().to_owned()
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// The result lines in the order printed, each as `PASS a.t`.
    pub fn results(&self) -> Vec<String> {
        let result = |line: &str| {
            let (code, rest) = line.split_once(": ")?;
            let (_, path) = rest.rsplit_once(" (")?.0.split_once(" :: ")?;
            let is_code = code.bytes().all(|byte| byte.is_ascii_uppercase());
            is_code.then(|| format!("{code} {path}"))
        };
        self.stdout.lines().filter_map(result).collect()
    }

    /// Checks the result lines, in any order.
    #[track_caller]
    pub fn gives(&self, expected: &[&str]) -> &Self {
        let (mut actual, mut expected) = (self.results(), expected.to_vec());
        actual.sort();
        expected.sort();
        assert_eq!(actual, expected, "{self}");
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "no {text:?} in {self}");
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no {text:?} in {self}");
        self
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr)
    }
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool, what: &str) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 60, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits for the process with this id to end. A zombie has ended.
#[track_caller]
pub fn assert_ends(pid: &str) {
    let status = || fs::read_to_string(format!("/proc/{pid}/status"));
    let ended = || status().map_or(true, |status| status.contains("(zombie)"));
    eventually(ended, "a process to end");
}

pub fn signal(child: &Child, name: &str) {
    let kill = format!("kill -s {name} {}", child.id());
    Run::of(Command::new("sh").args(["-c", &kill])).exits(0);
}
