//! Runs lit's own tests twice: on lit, and with rlit in its place.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{Finding, Places, Tally, verdicts};

pub fn run(places: &Places) -> Result<bool> {
    // The tests write among their sources, and start the `lit.py` above them.
    let (original, copy) = (
        places.checkout.join("llvm/utils/lit"),
        places.scratch.join("lit"),
    );
    let copied = Command::new("cp")
        .arg("-R")
        .args([&original, &copy])
        .status()?;
    ensure!(copied.success(), "cannot copy {}", original.display());
    let run_tests = || {
        let mut lit = Command::new("python3");
        lit.args([original.join("lit.py"), copy.join("tests")]);
        verdicts::run(&mut lit, &places.scratch)
    };
    let on_lit = run_tests()?;

    // Some tests expect the name `lit.py` in messages.
    let link = places.scratch.join("lit.py");
    symlink(places.programs.join("rlit"), &link)?;
    let launcher = format!(
        "import os, sys\nos.environ['RLIT_PYTHON'] = sys.executable\n\
         os.execv({link:?}, [{link:?}, *sys.argv[1:]])\n"
    );
    fs::write(copy.join("lit.py"), launcher)?;
    let mut tally = Tally::default();
    for (test, code) in run_tests()? {
        let finding = match (on_lit.get(&test).map(String::as_str), code.as_str()) {
            (Some("PASS"), "PASS") => Finding::Agrees("pass with both".into()),
            (Some("PASS"), _) => Finding::Differs("pass only with lit".into()),
            _ => Finding::LeftOut("don't pass with lit here".into()),
        };
        tally.add(finding, test);
    }
    Ok(tally.print("lit's own tests"))
}
