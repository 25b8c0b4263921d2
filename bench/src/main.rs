//! Times rlit's programs against LLVM's on any suite, as whole processes and in turns.

mod race;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use rlit_lit::{Host, discovery, options};

use workloads::Workloads;

/// Times rlit's programs against LLVM's. `lit` and LLVM's tools must be on PATH.
#[derive(Parser)]
struct Options {
    /// Tests, or folders of them, in a suite that lit can run
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// What to time
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "runner,filecheck,compiler"
    )]
    parts: Vec<Part>,
    /// How often each side runs; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// The folder of the programs under test
    #[arg(long, value_name = "FOLDER", default_value = "target/release")]
    programs: PathBuf,
    /// LLVM's `llvm/utils` folder, which has the update scripts
    #[arg(long, value_name = "FOLDER")]
    llvm_utils: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// rlit against lit
    Runner,
    /// As `runner`, and with each of rlit's techniques turned off
    Techniques,
    /// FileCheck against LLVM's, on the input that the tests give it
    Filecheck,
    /// update-checks against LLVM's scripts, on copies of the generated tests
    Update,
    /// refllc against llc, on the commands that refllc accepts
    Compiler,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let host = Host::current(&[])?;
    let search = options::Options {
        paths: options.paths.clone(),
        ..options::Options::default()
    };
    let tests = discovery::discover(&search, &host)?.tests;
    let scratch = tempfile::tempdir()?;
    let workloads = Workloads {
        cwd: &host.cwd,
        programs: &host.absolute(&options.programs),
        tests: &tests,
        scratch: scratch.path(),
    };
    let mut all_agree = true;
    for part in options.parts {
        let race = match part {
            Part::Runner => workloads.runner(&options.paths, &[""]),
            Part::Techniques => workloads.runner(&options.paths, &workloads::TECHNIQUES),
            Part::Filecheck => workloads.filecheck()?,
            Part::Update => workloads.update(options.llvm_utils.as_deref())?,
            Part::Compiler => workloads.compiler(),
        };
        println!("{}", race.title);
        for row in race.run(options.rounds.into())? {
            all_agree &= row.agrees;
            println!("  {row}");
        }
    }
    Ok(ExitCode::from(u8::from(!all_agree)))
}
