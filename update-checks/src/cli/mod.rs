//! The `update-checks` program.
//!
//! It finds the files and their suites, and has lit's job runner update each one.

mod compile;
mod files;
mod job;
mod options;
mod report;

use std::ffi::OsString;
use std::io::Write;
use std::sync::OnceLock;

use rlit_lit::exec::Executor;
use rlit_lit::guard::TempFolder;
use rlit_lit::run::{Event, Runner, Signals, Task};
use rlit_lit::select;
use rlit_lit::shell::Stop;
use rlit_lit::{Host, Level, discovery};

use self::compile::{Home, NAME_A_COMPILER};
use self::files::{Found, Search};
use self::job::{Job, Remarks, Verdict};
use self::options::Options;
pub use self::options::command;
use self::report::Report;
use crate::text::counted;
use crate::{Error, Format};

/// Some test is stale under `--check`, or could not be updated.
const FAILURE: u8 = 1;
const USAGE_ERROR: u8 = 2;

/// What counts as a test in a folder that no config describes.
fn default_suffixes() -> impl Iterator<Item = &'static str> {
    let of_formats = Format::ALL.iter().flat_map(|format| format.suffixes());
    of_formats.copied().chain([".test"])
}

/// What the threads of one run share.
struct Session<'a> {
    options: &'a Options,
    host: &'a Host,
    signals: &'a Signals,
    executor: Executor,
    scratch: TempFolder,
    jobs: &'a [Job],
    /// What `%clang_cc1` stands for where no config says.
    clang_cc1: OnceLock<Option<String>>,
}

/// Runs the program and returns its exit status. `args` starts with the program's name.
pub fn main(
    args: &[OsString],
    host: &Host,
    signals: &Signals,
    out: &mut dyn Write,
    err: &mut dyn Write,
) -> u8 {
    let options = match Options::read(args) {
        Ok(options) => options,
        Err(error) if error.use_stderr() => {
            _ = write!(err, "{error}");
            return USAGE_ERROR;
        }
        Err(help) => {
            _ = write!(out, "{help}");
            return 0;
        }
    };
    let mut report = Report::new(&options, host.color, out, err);
    if let Err(error) = update_all(&options, host, signals, &mut report) {
        report.error(host.program.as_ref(), &error);
        return FAILURE;
    }
    report.summarise(signals.received().is_some());
    match signals.received() {
        Some(signal) => 128 + signal as u8,
        None if report.failed > 0 || report.has_wrong_code => FAILURE,
        None if options.check && report.changed > 0 => FAILURE,
        None => 0,
    }
}

fn update_all(
    options: &Options,
    host: &Host,
    signals: &Signals,
    report: &mut Report,
) -> Result<(), Error> {
    let mut search = Search::new(&options.paths);
    search
        .failures
        .iter()
        .for_each(|(path, error)| report.error(path, error));
    for (script, &count) in &search.foreign {
        report.note(&format!(
            "left {} to {script}, whose format update-checks lacks",
            counted(count, "test")
        ));
    }
    let mut lit_options = lit_options(options, host);
    let (jobs, unloaded) = locate(search.take_files(), &lit_options, host, report);
    if let Some(cause) = unloaded.filter(|_| options.programs().next().is_none()) {
        return Err(Error::new(format!("{NAME_A_COMPILER}.\n{cause}")));
    }
    if jobs.is_empty() && report.failed == 0 {
        return Err(Error::new(
            "found no generated test; to convert a hand-written test, name its file",
        ));
    }
    let session = Session {
        scratch: TempFolder::new("update-checks-", &host.temp_folder())?,
        executor: Executor::new(rlit_lit::run::settings(&lit_options, host).map_err(Error::new)?),
        jobs: &jobs,
        clang_cc1: OnceLock::new(),
        options,
        host,
        signals,
    };
    if host.terminal {
        report.show_progress(jobs.iter().map(|job| job.file.size).sum());
    }
    // With many files, one more thread keeps the processors busy while another waits for the disk or
    // for its compiler to start.
    let processors = lit_options.workers();
    let usual = processors + usize::from(jobs.len() > processors);
    lit_options.workers = Some(options.jobs.map_or(usual as u32, u32::from));
    let runner = Runner::new(jobs.len(), &lit_options, signals).map_err(Error::new)?;
    let tests = Vec::from_iter(jobs.iter().map(|job| job.test.clone().into()));
    runner.run(&tests, &session, |event| {
        if let Event::Finished { index, output, .. } = event {
            report.finished(&jobs[index].file, output.0, output.1);
        }
    });
    // A misspelled --prefix skips every test in a folder.
    if report.changed + report.up_to_date == 0
        && !options.update_only
        && let Some((path, reason)) = report.first_skipped.take()
    {
        report.error(&path, &reason);
    }
    Ok(())
}

/// The settings with which suites are loaded and run, as rlit would take them.
fn lit_options(options: &Options, host: &Host) -> rlit_lit::options::Options {
    let variable = |name| host.var(name).map(Into::into);
    let mut lit_options = rlit_lit::options::Options {
        build: options.build.clone().or_else(|| variable("RLIT_BUILD")),
        lit: options.lit.clone().or_else(|| variable("RLIT_LIT")),
        python: variable("RLIT_PYTHON"),
        ..Default::default()
    };
    // A config's notes are about running its tests.
    lit_options.verbosity.diagnostics = Level::Warning;
    for text in &options.params {
        lit_options.add_param(text);
    }
    lit_options.execution.no_warm = options.no_warm;
    lit_options
}

/// Finds each file's suite. Also returns why a suite's config does not load, if one doesn't.
fn locate(
    files: Vec<Found>,
    options: &rlit_lit::options::Options,
    host: &Host,
    report: &mut Report,
) -> (Vec<Job>, Option<rlit_lit::Error>) {
    let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let (mut jobs, mut unloaded) = (Vec::new(), None);
    for (file, suite) in files
        .into_iter()
        .zip(discovery::enclosing(&paths, options, host))
    {
        let standalone = || discovery::standalone(&file.path, options, host);
        let (test, home) = match suite {
            Ok(Some(test)) => (test, Home::Suite),
            Ok(None) => (standalone(), Home::NoSuite),
            Err(error) if error.is_unloaded_config() => {
                unloaded.get_or_insert(error);
                (standalone(), Home::UnloadedSuite)
            }
            Err(error) => {
                report.error(&file.path, &Error::new(error));
                continue;
            }
        };
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        let is_test = match home {
            Home::Suite => {
                test.config
                    .suffixes
                    .iter()
                    .any(|suffix| name.ends_with(suffix))
                    && !test.config.excludes.contains(&*name)
            }
            _ => default_suffixes().any(|suffix| name.ends_with(suffix)),
        };
        if file.is_named || is_test {
            jobs.push(Job { file, test, home });
        }
    }
    (jobs, unloaded)
}

impl Session<'_> {
    fn is_interrupted(&self) -> bool {
        self.signals.received().is_some()
    }
}

impl Task for Session<'_> {
    type Output = (Verdict, Remarks);

    fn run(&self, index: usize, _: &select::Job, stop: &Stop) -> Option<Self::Output> {
        let mut remarks = Remarks::default();
        match self.jobs[index].run(self, &mut remarks, stop) {
            // After an interrupt, a failure is only its effect.
            Err(_) if self.is_interrupted() => None,
            result => Some((result.unwrap_or_else(Verdict::Failed), remarks)),
        }
    }

    fn after_panic() -> Self::Output {
        let error = Error::new("update-checks panicked; see above");
        (Verdict::Failed(error), Remarks::default())
    }

    fn has_failed((verdict, _): &Self::Output) -> bool {
        matches!(verdict, Verdict::Failed(_))
    }
}
