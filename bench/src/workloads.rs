//! Turns a suite's tests into the same work for each of our programs and its peer.

use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use rayon::prelude::*;
use rlit_lit::exec::{self, Executor};
use rlit_lit::script::Script;
use rlit_lit::shell::{Command, Stop, without_version};
use rlit_lit::test::Test;

use crate::race::{Call, Race, Side};

/// rlit's options, from none of its techniques to all of them.
pub const TECHNIQUES: [&str; 4] = [
    "--no-warm --no-side-by-side --external-filecheck",
    "--no-warm --no-side-by-side",
    "--no-warm",
    "",
];

/// The scripts whose formats update-checks has.
const SCRIPTS: [&str; 8] = [
    "update_llc_test_checks.py",
    "update_test_checks.py",
    "update_mir_test_checks.py",
    "update_analyze_test_checks.py",
    "update_cc_test_checks.py",
    "update_mc_test_checks.py",
    "update_mca_test_checks.py",
    "update_givaluetracking_test_checks.py",
];

pub struct Workloads<'a> {
    pub cwd: &'a Path,
    pub programs: &'a Path,
    pub tests: &'a [Test],
    pub scratch: &'a Path,
}

impl Workloads<'_> {
    pub fn runner(&self, paths: &[PathBuf], variants: &[&str]) -> Race {
        let report = self.scratch.join("report.json");
        let mut args: Vec<OsString> = vec!["-q".into(), "-o".into(), report.clone().into()];
        args.extend(paths.iter().map(OsString::from));
        let ours = variants.iter().map(|options| self.ours("rlit", options));
        Race {
            title: format!("Running {} tests", self.tests.len()),
            sides: [peer("lit")].into_iter().chain(ours).collect(),
            calls: vec![Call {
                args,
                cwd: self.cwd.into(),
                stdin: None,
            }],
            report: Some(report),
        }
    }

    /// Runs the tests once, to save what each call of FileCheck reads.
    pub fn filecheck(&self) -> Result<Race> {
        let executor = Executor::new(exec::Settings::default());
        let options = exec::Options {
            keep_checks: true,
            ..exec::Options::default()
        };
        let checks_of = |test| {
            let lines = executor.run(test, &options, &Stop::default()).lines;
            lines
                .into_iter()
                .filter_map(|line| line.trace)
                .flat_map(|trace| trace.checks)
        };
        let native = self.tests.par_iter().filter(|test| test.is_native());
        let calls = native.flat_map_iter(checks_of).filter_map(|check| {
            let (args, cwd) = (check.args[1..].to_vec(), check.cwd);
            Some(self.save(&check.input?).map(|input| Call {
                args,
                cwd,
                stdin: Some(input),
            }))
        });
        let calls: Vec<Call> = calls.collect::<Result<_>>()?;
        Ok(Race {
            title: format!("{} calls of FileCheck", calls.len()),
            sides: vec![peer("FileCheck"), self.ours("FileCheck", "")],
            calls,
            report: None,
        })
    }

    /// The copies are in no suite, so both sides take the compilers from PATH.
    pub fn update(&self, llvm_utils: Option<&Path>) -> Result<Race> {
        let utils = llvm_utils.context("timing update-checks needs --llvm-utils")?;
        let mut args = Vec::new();
        for test in self.tests.iter().filter(|test| test.is_native()) {
            let text = fs::read(test.source_path())?;
            let header = text.lines().next().unwrap_or_default();
            if SCRIPTS.iter().any(|script| header.contains_str(script)) {
                let copy = self.scratch.join("update").join(&test.path_in_suite);
                fs::create_dir_all(copy.with_file_name(""))?;
                fs::write(&copy, text)?;
                args.push(copy.into());
            }
        }
        let script = path::absolute(utils.join("update_any_test_checks.py"))?;
        let jobs = format!("-j{}", rayon::current_num_threads());
        let theirs = Side {
            name: "LLVM's scripts".into(),
            command: vec!["python3".into(), script.into(), jobs.into()],
        };
        let title = format!("Updating {} generated tests", args.len());
        let call = (!args.is_empty()).then(|| Call {
            args,
            cwd: self.scratch.into(),
            stdin: None,
        });
        Ok(Race {
            title,
            sides: vec![theirs, self.ours("update-checks", "")],
            calls: call.into_iter().collect(),
            report: None,
        })
    }

    pub fn compiler(&self) -> Race {
        let (executor, refllc) = (Executor::default(), self.ours("refllc", ""));
        let calls_of = |test: &Test| {
            let script = Script::parse(&fs::read(test.source_path()).ok()?).ok()?;
            let lines = executor.expand(test, &script).ok()?;
            let lists = lines.iter().filter_map(|line| line.commands.as_ref().ok());
            let firsts = lists.filter_map(|list| list.commands().next());
            Some(
                firsts
                    .filter_map(|command| self.llc_call(command))
                    .collect::<Vec<_>>(),
            )
        };
        let mut calls: Vec<Call> = self.tests.iter().filter_map(calls_of).flatten().collect();
        calls.retain(|call| refllc.run(call).is_ok_and(|status| status.success()));
        Race {
            title: format!("{} calls of llc that refllc accepts", calls.len()),
            sides: vec![peer("llc"), refllc],
            calls,
            report: None,
        }
    }

    /// The command, if it has the form `llc FLAGS < FILE`.
    fn llc_call(&self, command: &Command) -> Option<Call> {
        let (call, [input]) = (command.call(), &command.redirects[..]) else {
            return None;
        };
        (without_version(call.name()) == "llc" && input.operator == "<").then(|| Call {
            args: call
                .arguments()
                .iter()
                .map(|word| word.text.clone())
                .collect(),
            cwd: self.scratch.into(),
            stdin: Some(input.target.text.clone().into()),
        })
    }

    fn ours(&self, program: &str, options: &str) -> Side {
        let file = self.programs.join(program).into();
        let arguments = options.split_whitespace().map(OsString::from);
        Side {
            name: format!("our {program} {options}").trim_end().to_owned(),
            command: [file].into_iter().chain(arguments).collect(),
        }
    }

    fn save(&self, bytes: &[u8]) -> Result<PathBuf> {
        let (_, path) = tempfile::NamedTempFile::new_in(self.scratch)?.keep()?;
        fs::write(&path, bytes)?;
        Ok(path)
    }
}

fn peer(program: &str) -> Side {
    Side {
        name: format!("LLVM's {program}"),
        command: vec![program.into()],
    }
}
