//! Measures how closely rlit's programs agree with LLVM's, on the tests of a checkout.

mod lit_tests;
mod mlir;
mod sample;
mod update;
mod verdicts;

use std::collections::BTreeMap;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Compares rlit's programs with LLVM's. Exits with 1 if they differ on any test.
#[derive(Parser)]
struct Options {
    /// The root of an LLVM checkout, or of any project with a lit suite
    checkout: PathBuf,
    /// The folder of the programs under test
    #[arg(
        long,
        value_name = "FOLDER",
        default_value = "target/release",
        global = true
    )]
    programs: PathBuf,
    #[command(subcommand)]
    part: Part,
}

#[derive(Subcommand)]
enum Part {
    /// The tests that rlit and lit find, and their verdicts
    Verdicts(verdicts::Options),
    /// The bytes that update-checks and LLVM's scripts write, with the compilers on PATH
    Update(update::Options),
    /// Whether update-checks writes checks that pass for MLIR tests, with lit and the tools on PATH
    Mlir(mlir::Options),
    /// lit's own tests, with rlit as the program under test
    LitTests,
}

/// Where the tests and our programs are. All paths are absolute.
struct Places {
    checkout: PathBuf,
    programs: PathBuf,
    scratch: PathBuf,
}

/// What came of each test, grouped by result.
#[derive(Default)]
struct Tally(BTreeMap<Finding, Vec<String>>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Agrees(String),
    /// The peer gave no answer to compare with.
    LeftOut(String),
    Differs(String),
}

impl Tally {
    fn add(&mut self, finding: Finding, test: String) {
        self.0.entry(finding).or_default().push(test);
    }

    /// Prints the counts and each test that differs. Returns whether some agree and none differs.
    fn print(&self, title: &str) -> bool {
        let (mut agree, mut differ) = (0, 0);
        println!("{title}");
        for (finding, tests) in &self.0 {
            let (Finding::Agrees(text) | Finding::LeftOut(text) | Finding::Differs(text)) = finding;
            println!("{:7} {text}", tests.len());
            match finding {
                Finding::Agrees(_) => agree += tests.len(),
                Finding::LeftOut(_) => {}
                Finding::Differs(_) => {
                    differ += tests.len();
                    tests.iter().for_each(|test| println!("          {test}"));
                }
            }
        }
        println!("{agree} of {} agree\n", agree + differ);
        agree > 0 && differ == 0
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let scratch = tempfile::tempdir()?;
    let places = Places {
        checkout: options.checkout.canonicalize()?,
        programs: path::absolute(options.programs)?,
        scratch: scratch.path().to_owned(),
    };
    let all_agree = match options.part {
        Part::Verdicts(options) => verdicts::compare(&options, &places)?,
        Part::Update(options) => update::compare(&options, &places)?,
        Part::Mlir(options) => mlir::regenerate(&options, &places)?,
        Part::LitTests => lit_tests::run(&places)?,
    };
    Ok(ExitCode::from(u8::from(!all_agree)))
}
