//! Finds a Python that has the user's `lit` package, and starts the helper in it.

use std::fmt::Write;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use serde_json::json;

use super::{Channel, Helper, Request, State, Workers};
use crate::options::Options;
use crate::{Error, Host};

const HELPER: &str = include_str!("helper.py");

/// Scripts on PATH that know where a `lit` package is.
const LAUNCHERS: [&str; 2] = ["lit", "llvm-lit"];

/// One place to look for the package.
struct Candidate {
    python: PathBuf,
    /// A launcher script or a folder, unless the interpreter has the package by itself.
    package: Option<PathBuf>,
}

impl Helper {
    /// Starts the helper. `config` is the file that needs it, and `launcher` its build's `llvm-lit`.
    pub fn start(
        config: &Path,
        launcher: Option<PathBuf>,
        options: &Options,
        host: &Host,
    ) -> Result<Self, Error> {
        let mut tried = String::new();
        for candidate in candidates(launcher, options, host) {
            let cause = match candidate.start(options, host) {
                Ok(helper) => return Ok(helper),
                Err(cause) => cause,
            };
            let place = candidate.package.unwrap_or(candidate.python);
            let last_line = cause.lines().last().unwrap_or_default();
            let _ = writeln!(tried, "  {}: {last_line}", place.display());
        }
        let config = config.to_owned();
        Err(Error::NoLitPackage { config, tried })
    }
}

/// The places to look for the package, in order.
fn candidates(launcher: Option<PathBuf>, options: &Options, host: &Host) -> Vec<Candidate> {
    // pip puts rlit beside the Python of its environment, which need not be activated.
    let beside = Some(host.executable.with_file_name("python3")).filter(|file| file.is_file());
    let pythons = options.python.iter().cloned().chain(beside);
    let pythons = Vec::from_iter(pythons.chain(options.python.is_none().then(|| "python3".into())));
    let through = |script: PathBuf, python: Option<PathBuf>| Candidate {
        python: (python.or_else(|| interpreter(&script))).unwrap_or_else(|| pythons[0].clone()),
        package: Some(script),
    };
    if let Some(lit) = &options.lit {
        return vec![through(host.absolute(lit), options.python.clone())];
    }
    let folders = || std::env::split_paths(host.var("PATH").unwrap_or_default());
    let on_path = LAUNCHERS
        .iter()
        .flat_map(|name| folders().map(move |f| f.join(name)));
    // A link or a copy of rlit may have one of these names.
    let on_path = on_path
        .map(|file| host.absolute(&file))
        .filter(|file| shebang(file).is_some());
    let alone = pythons.iter().map(|python| Candidate {
        python: python.clone(),
        package: None,
    });
    let of_build = launcher.map(|script| through(script, options.python.clone()));
    let candidates = of_build.into_iter().chain(alone);
    candidates
        .chain(on_path.map(|script| through(script, None)))
        .collect()
}

/// What follows `#!` on a script's first line.
fn shebang(script: &Path) -> Option<String> {
    let mut line = String::new();
    let mut head = BufReader::new(File::open(script).ok()?.take(4096));
    head.read_line(&mut line).ok()?;
    Some(line.strip_prefix("#!")?.trim().to_owned())
}

/// The Python that a script's `#!` line names, or else the one beside the script.
fn interpreter(script: &Path) -> Option<PathBuf> {
    let named = PathBuf::from(shebang(script)?);
    let is_python = named.file_name()?.as_encoded_bytes().starts_with(b"python");
    let beside = script.canonicalize().ok()?.with_file_name("python3");
    let choices = is_python.then_some(named).into_iter();
    choices.chain([beside]).find(|python| python.is_file())
}

impl Candidate {
    fn start(&self, options: &Options, host: &Host) -> Result<Helper, String> {
        // The source comes through the socket, which keeps the command line short. Dropping ''
        // from the import path keeps files in the current folder from hiding modules.
        let bootstrap = format!(
            "import sys; sys.path[:] = filter(None, sys.path); \
             exec(compile(sys.stdin.buffer.read({}), '<rlit helper>', 'exec'))",
            HELPER.len()
        );
        let (channel, theirs) = Channel::pair()?;
        let process = Command::new(&self.python)
            .args(["-c", &bootstrap])
            .current_dir(&host.cwd)
            .env_clear()
            .envs(&host.environment)
            .stdin(theirs)
            .process_group(0)
            .spawn()
            .map_err(|cause| cause.to_string())?;
        let state = Mutex::new(State {
            channel,
            workers: Workers::default(),
        });
        let helper = Helper { process, state };
        helper.talk(|channel| self.introduce(channel, options, host))?;
        Ok(helper)
    }

    fn introduce(
        &self,
        channel: &mut Channel,
        options: &Options,
        host: &Host,
    ) -> Result<(), String> {
        channel.send(HELPER.as_bytes())?;
        channel.receive::<()>()?;
        channel.ask(&Request::Start {
            package: self.package.as_deref(),
            params: &options.params,
            sharded: options.selection.num_shards.is_some(),
            replaced: &host.replaced_configs,
            settings: lit_config_arguments(options, host),
        })
    }
}

fn lit_config_arguments(options: &Options, host: &Host) -> serde_json::Value {
    let execution = &options.execution;
    let path = (execution.path.iter()).map(|path| host.absolute(path).display().to_string());
    json!({
        "progname": host.program,
        "path": path.collect::<Vec<_>>(),
        "pass_env": execution.pass_env,
        "diagnostic_level": options.verbosity.diagnostics,
        "quiet": options.verbosity.quiet,
        "useValgrind": execution.vg,
        "valgrindLeakCheck": execution.vg_leak,
        "valgrindArgs": execution.vg_arg,
        "noExecute": execution.no_execute,
        "debug": options.debug,
        "isWindows": false,
        "order": options.selection.order,
        "config_prefix": options.config_prefix,
        "maxIndividualTestTime": execution.timeout,
        "maxRetriesPerTest": execution.max_retries_per_test,
        "per_test_coverage": execution.per_test_coverage,
        "gtest_sharding": !execution.no_gtest_sharding,
        "update_tests": execution.update_tests,
    })
}

/// Returns a Python script that executes `rlit`. CMake needs one, as it can start lit only through
/// Python.
pub fn cmake_launcher(rlit: &Path) -> String {
    // A JSON string is also a Python string.
    let quoted = json!(rlit.to_string_lossy()).to_string();
    include_str!("launcher.py").replacen("\"rlit\"", &quoted, 1)
}
