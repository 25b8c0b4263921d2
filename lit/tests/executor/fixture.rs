//! A suite of one test, in a temporary folder.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rlit_lit::config::{Config, Suite};
use rlit_lit::exec::{Executor, Options, Outcome, Settings};
use rlit_lit::result::{ResultCode, TestResult};
use rlit_lit::shell::{Reason, Stop};
use rlit_lit::test::{Marks, Test};
use tempfile::TempDir;

/// Only a test that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Fixture {
    pub root: PathBuf,
    pub config: Config,
    pub settings: Settings,
    pub marks: Marks,
    _folder: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        Self::in_folder("suite")
    }

    /// The search path is the suite's `bin`, then the system's folders.
    pub fn in_folder(name: impl AsRef<Path>) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap().join(name);
        fs::create_dir_all(root.join("bin")).unwrap();
        let path =
            std::env::join_paths([root.join("bin"), "/usr/bin".into(), "/bin".into()]).unwrap();
        let config = Config {
            environment: Arc::new([("PATH".into(), path)].into()),
            features: Arc::new(["here".to_owned()].into()),
            ..Config::default()
        };
        Self {
            root,
            config,
            settings: Settings::default(),
            marks: Marks::default(),
            _folder: folder,
        }
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    /// Puts a shell script on the search path.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let path = self.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Compiles a C program or library.
    pub fn compile(&self, output: &str, source: &str, flags: &[&str]) {
        let source = self.write("source.c", source);
        let mut cc = std::process::Command::new("cc");
        cc.current_dir(&self.root)
            .arg(source)
            .args(["-pthread", "-o", output])
            .args(flags);
        let output = cc.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        // Only a file from an earlier tick of the clock is kept warm.
        std::thread::sleep(Duration::from_millis(20));
    }

    pub fn test(&self, source: impl AsRef<[u8]>) -> Test {
        self.write("a.test", source);
        let config = Arc::new(self.config.clone());
        let suite = Suite {
            name: "suite".to_owned(),
            source_root: self.root.clone(),
            exec_root: self.root.clone(),
            config_file: self.root.join("lit.toml"),
            config: Arc::clone(&config),
        };
        let mut test = Test::new(Arc::new(suite), config, "a.test".into());
        test.marks = self.marks;
        test
    }

    pub fn run(&self, source: impl AsRef<[u8]>) -> TestResult {
        self.run_with(source, &Options::default()).result
    }

    /// Runs the test on a pool of four threads, with a watchdog.
    pub fn run_with(&self, source: impl AsRef<[u8]>, options: &Options) -> Outcome {
        let (test, stop) = (self.test(source), &Stop::default());
        let limit = self.config.timeout.unwrap_or(PATIENCE);
        let executor = Executor::new(self.settings.clone());
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(4)
            .build()
            .unwrap();
        std::thread::scope(|threads| {
            let (_running, ended) = mpsc::channel::<()>();
            threads.spawn(move || {
                if ended.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout) {
                    stop.fire(Reason::Timeout(limit));
                }
            });
            pool.install(|| executor.run(&test, options, stop))
        })
    }

    /// Asserts the verdict, and that the log has each of `texts`.
    #[track_caller]
    pub fn expect(&self, source: &str, code: ResultCode, texts: &[&str]) -> TestResult {
        let result = self.run(source);
        assert_eq!(result.code, code, "{source}\n{}", result.output);
        for text in texts {
            assert!(
                result.output.contains(text),
                "no {text:?} in:\n{}",
                result.output
            );
        }
        result
    }

    #[track_caller]
    pub fn passes(&self, source: &str) -> TestResult {
        self.expect(source, ResultCode::Pass, &[])
    }

    #[track_caller]
    pub fn fails(&self, source: &str, text: &str) -> TestResult {
        self.expect(source, ResultCode::Fail, &[text])
    }

    /// What the last command of `line` prints, whether or not it succeeds.
    #[track_caller]
    pub fn stdout(&self, line: &str) -> String {
        let outcome = self.run_with(format!("RUN: {line}"), &Options::default());
        let trace = outcome.lines[0].trace.as_ref().unwrap();
        trace.commands.last().unwrap().stdout.text().into_owned()
    }

    /// Waits for the end of the process whose number a test wrote to the file `name`.
    #[track_caller]
    pub fn assert_ended(&self, name: &str) {
        let status = format!("/proc/{}/status", self.read(name).trim());
        eventually(|| !fs::read_to_string(&status).is_ok_and(|text| !text.contains("zombie")));
    }
}

#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "waited in vain");
        std::thread::sleep(Duration::from_millis(5));
    }
}
