//! Deletes the checks of MLIR tests, and sees whether update-checks writes new ones that pass.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use clap::Args;
use rayon::prelude::*;
use regex::bytes::Regex;
use walkdir::WalkDir;

use crate::sample::Sample;
use crate::update::{mirror, without_checks};
use crate::{Finding, Places, Tally};

/// A config for lit that update-checks does not see, since it has a name of its own.
const CONFIG: &str = "import os, lit.formats
config.name = 'mlir'
config.suffixes = ['.mlir']
config.test_format = lit.formats.ShTest()
config.environment['PATH'] = os.environ['PATH']
";

#[derive(Args)]
pub struct Options {
    /// A folder of tests, from the checkout's root
    folder: PathBuf,
    #[command(flatten)]
    sample: Sample,
}

pub fn regenerate(options: &Options, places: &Places) -> Result<bool> {
    let run_line = Regex::new(r"RUN: *mlir-opt (?:[^|\n]|\\\n)*\|(?:\s|\\\n.*RUN:)*FileCheck")?;
    let mut tests = Vec::new();
    for entry in WalkDir::new(places.checkout.join(&options.folder)) {
        let path = entry?.into_path();
        let is_mlir = path
            .extension()
            .is_some_and(|extension| extension == "mlir");
        if is_mlir && run_line.is_match(&fs::read(&path)?) {
            tests.push(path.strip_prefix(&places.checkout)?.to_owned());
        }
    }
    let tests = options
        .sample
        .draw(tests, |path| path.display().to_string());
    let mut folders = Vec::from_iter(tests.iter().filter_map(|path| path.parent()));
    folders.sort();
    folders.dedup();
    folders
        .iter()
        .try_for_each(|folder| mirror(folder, places))?;
    fs::write(places.scratch.join("judge.cfg"), CONFIG)?;

    let findings: Vec<Finding> = tests
        .par_iter()
        .map(|path| judge(path, places))
        .collect::<Result<_>>()?;
    let mut tally = Tally::default();
    for (path, finding) in tests.iter().zip(findings) {
        tally.add(finding, path.display().to_string());
    }
    Ok(tally.print("With no checks"))
}

fn judge(path: &Path, places: &Places) -> Result<Finding> {
    let (copy, text) = (
        places.scratch.join(path),
        fs::read(places.checkout.join(path))?,
    );
    let run = |command: &mut Command| command.arg(&copy).stdin(Stdio::null()).output();
    let passes = || -> Result<bool> {
        let output = run(Command::new("lit").arg("--config-prefix=judge"))?;
        Ok(output
            .stdout
            .split(|&byte| byte == b'\n')
            .any(|line| line.starts_with(b"PASS: ")))
    };
    let update = || run(Command::new(places.programs.join("update-checks")).arg("-j1"));
    // At first the copy is a link into the checkout.
    fs::remove_file(&copy)?;
    fs::write(&copy, &text)?;
    if !passes()? {
        return Ok(Finding::LeftOut("it does not pass as it stands".into()));
    }
    let bare = without_checks(&text)?;
    fs::write(&copy, &bare)?;
    let first = update()?;
    let new = fs::read(&copy)?;
    Ok(if !first.status.success() && new == bare {
        eprint!("{}", String::from_utf8_lossy(&first.stderr));
        Finding::Differs("refused, and left as it was".into())
    } else if !passes()? {
        Finding::Differs("the new test fails".into())
    } else if !update()?.status.success() || fs::read(&copy)? != new {
        Finding::Differs("a second update changes it or fails".into())
    } else {
        Finding::Agrees("regenerated, passes, and stays the same".into())
    })
}
