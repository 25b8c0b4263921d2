//! Emulates the code in the generated checks of some tests, without running any compiler.
//!
//! This is for work on the emulator itself: it lists every disagreement, and counts the reasons for
//! skipping in detail. `rlit --emulate` is what users run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use rlit_emulator::Verdict;
use rlit_update_checks::emulate::{Also, Counts};
use rlit_update_checks::{Reading, Test, is_generated};
use walkdir::WalkDir;

#[derive(Parser)]
struct Arguments {
    /// Tests, or folders of them
    paths: Vec<PathBuf>,
    /// How many of the commonest details to show for each reason for skipping
    #[arg(long, default_value_t = 5)]
    details: usize,
    /// Print the counts of each test
    #[arg(long)]
    each: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut total = Counts::default();
    // For each reason and detail, how often it came up and the first place where it did.
    let mut skips: BTreeMap<&str, BTreeMap<String, (usize, String)>> = BTreeMap::new();
    let files = arguments
        .paths
        .iter()
        .flat_map(|path| WalkDir::new(path).sort_by_file_name());
    for path in files.flatten().map(|entry| entry.into_path()) {
        let text = std::fs::read(&path).unwrap_or_default();
        let test = is_generated(&text).then(|| Test::read(&path, &text, Reading::default()));
        let Some(Ok(test)) = test else { continue };
        let emulation = test.emulate(&[], Also::All);
        for result in &emulation.results {
            let (path, line) = (path.display(), result.run_line);
            let place = format!("{path}:{line} {} {}", result.target, result.function);
            match &result.verdict {
                Verdict::Agrees => {}
                Verdict::Wrong(example) => println!("WRONG {place}: {example}"),
                Verdict::Skipped(skip) => {
                    let details = skips.entry(skip.kind).or_default();
                    details.entry(skip.detail.clone()).or_insert((0, place)).0 += 1;
                }
            }
        }
        if arguments.each && !emulation.results.is_empty() {
            println!(
                "{}: {}",
                path.display(),
                emulation.counts().summary("function")
            );
        }
        total += emulation.counts();
    }
    for (reason, count) in total.reasons() {
        println!("{count:7} {reason}");
        let mut details = Vec::from_iter(&skips[reason]);
        details.sort_by_key(|(_, (count, _))| std::cmp::Reverse(count));
        for (detail, (count, place)) in details.into_iter().take(arguments.details) {
            println!("{count:12} {detail} [{place}]");
        }
    }
    println!("{}", total.summary("function"));
    ExitCode::from(u8::from(total.wrong > 0))
}
