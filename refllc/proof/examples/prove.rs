//! Long runs of the compiler check. Failures are printed as IR files, with the details in comments.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use rlit_refllc_proof::{Agreement, Case, Compiler, FAMILIES, Target, check};

/// Runs a compiler's output for generated functions against an IR interpreter.
#[derive(Parser)]
struct Arguments {
    /// refllc or llc
    compiler: PathBuf,
    /// Check the functions in these files, and generate none
    files: Vec<PathBuf>,
    /// Compile with -global-isel
    #[arg(long)]
    global_isel: bool,
    /// Functions of each family
    #[arg(long, default_value_t = 20)]
    count: u64,
    /// The number of the first function
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Only these families
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(FAMILIES.iter().map(|family| family.name)))]
    family: Vec<String>,
    /// Only these subtargets, such as 900,1100
    #[arg(long, value_delimiter = ',')]
    gfx: Vec<u32>,
    /// An llvm-mc that must accept all output
    #[arg(long)]
    assembler: Option<PathBuf>,
    /// Run nothing, but compare the code with this llc's
    #[arg(long)]
    reference: Option<PathBuf>,
    /// Print at most this many failures or differences a group, the shortest first
    #[arg(long, default_value_t = 3)]
    show: usize,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let compiler = Compiler {
        program: arguments.compiler.clone(),
        global_isel: arguments.global_isel,
    };
    let mut targets = Target::all();
    targets.retain(|target| arguments.gfx.is_empty() || arguments.gfx.contains(&target.number));
    anyhow::ensure!(!targets.is_empty(), "no such subtarget");
    let mut passed = true;
    for (name, cases) in groups(&arguments)? {
        let (mut reports, summary) = match arguments.reference.clone() {
            Some(program) => compare(
                &compiler,
                &Compiler {
                    program,
                    ..compiler
                },
                &targets,
                &cases,
            ),
            None => run(&compiler, arguments.assembler.as_deref(), &targets, &cases),
        };
        passed &= reports.is_empty();
        reports.sort_by_key(String::len);
        reports
            .iter()
            .take(arguments.show)
            .for_each(|report| println!("{report}"));
        println!("; {name} {summary}");
    }
    Ok(if passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// The cases of each file, or else of each family.
fn groups(arguments: &Arguments) -> Result<Vec<(String, Vec<Case>)>> {
    if arguments.files.is_empty() {
        let wanted = |name: &str| {
            arguments.family.is_empty() || arguments.family.iter().any(|family| family == name)
        };
        let families = FAMILIES.iter().filter(|family| wanted(family.name));
        let seeds = arguments.seed..arguments.seed + arguments.count;
        return Ok(families
            .map(|family| (family.name.to_owned(), family.cases(seeds.clone())))
            .collect());
    }
    let group = |path: &PathBuf| {
        let name = path.display().to_string();
        let all = Case::split(&std::fs::read_to_string(path).with_context(|| name.clone())?);
        let total = all.len();
        let cases: Vec<Case> = all.into_iter().flatten().collect();
        Ok((
            format!("{name} ({} of {total} functions parse)", cases.len()),
            cases,
        ))
    };
    arguments.files.iter().map(group).collect()
}

/// Reports the functions that are refused or compiled wrongly.
fn run(
    compiler: &Compiler,
    assembler: Option<&Path>,
    targets: &[Target],
    cases: &[Case],
) -> (Vec<String>, String) {
    let failures: Vec<_> = targets
        .iter()
        .flat_map(|&target| check(compiler, assembler, target, cases))
        .collect();
    let refused = failures
        .iter()
        .filter(|failure| failure.is_refusal())
        .count();
    let (total, wrong) = (cases.len() * targets.len(), failures.len() - refused);
    (
        failures.iter().map(ToString::to_string).collect(),
        format!("of {total}: {refused} refused, {wrong} wrong"),
    )
}

/// Reports the functions that miss the mode's aim, of those that both compilers accept.
fn compare(
    compiler: &Compiler,
    reference: &Compiler,
    targets: &[Target],
    cases: &[Case],
) -> (Vec<String>, String) {
    let (mut reports, mut all) = (Vec::new(), Vec::new());
    for &target in targets {
        let [ours, theirs] = [compiler, reference].map(|each| each.compile_each(target, cases));
        for (case, pair) in cases.iter().zip(ours.into_iter().zip(theirs)) {
            let (Ok(ours), Ok(theirs)) = pair else {
                continue;
            };
            let agreement = Agreement::of(&ours, &theirs);
            all.push(agreement);
            if !agreement.meets_aim(compiler.global_isel) {
                let (ours, theirs) = (ours.join("\n; + "), theirs.join("\n; - "));
                reports.push(format!(
                    "; DIFFERS {target}\n{}; - {theirs}\n; + {ours}\n",
                    case.source
                ));
            }
        }
    }
    let count = |holds: fn(&&Agreement) -> bool| all.iter().filter(holds).count();
    let summary = format!(
        "of {}: {} identical, {} same choice, {} no longer",
        all.len(),
        count(|each| each.identical),
        count(|each| each.same_choice),
        count(|each| each.no_longer),
    );
    (reports, summary)
}
