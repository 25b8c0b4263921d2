//! Writes a report to the report folder, and to GitHub Actions when running there.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use rlit_lit::guard::Unfinished;
use rlit_lit::{Console, Host};

use rlit_gate::paths::real;
use rlit_gate::report::github::{self, Annotations};
use rlit_gate::report::markdown::Markdown;
use rlit_gate::report::{Report, html};
use rlit_gate::{Error, Options};

/// The name of the JUnit report in the report folder. The runner writes it.
pub const JUNIT: &str = "junit.xml";
pub const PAGE: &str = "report.html";

type Format = fn(&Report) -> String;

const FILES: [(&str, Format); 3] = [
    ("report.json", |report| {
        serde_json::to_string_pretty(report).expect("plain data") + "\n"
    }),
    ("summary.md", |report| Markdown(report).to_string()),
    (PAGE, html::page),
];

/// Removes an earlier run's reports, so that a run that dies doesn't leave a success behind.
pub fn clear(options: &Options) -> Result<(), Error> {
    let names = FILES.map(|(name, _)| name).into_iter().chain([JUNIT]);
    let in_folder = names.filter_map(|name| Some(options.modes.report_dir.as_ref()?.join(name)));
    let reports = &options.run.reports;
    let named = [
        &reports.json,
        &reports.xunit,
        &reports.resultdb,
        &reports.time_trace,
    ];
    let named = named
        .into_iter()
        .flatten()
        .filter(|_| !reports.unique_names);
    // A report may also go to a device or a pipe.
    let is_file = |path: &PathBuf| path.symlink_metadata().is_ok_and(|file| file.is_file());
    (in_folder.chain(named.cloned()).filter(is_file))
        .try_for_each(|path| fs::remove_file(&path).map_err(Error::at(&path)))
}

/// Writes the report files into `folder`.
///
/// `junit` is the path of the runner's JUnit report. If the user sent that elsewhere, it is copied
/// into the folder too.
pub fn write(folder: &Path, report: &Report, junit: Option<&Path>) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let ours = folder.join(JUNIT);
    if let Some(junit) = junit.filter(|junit| junit.exists() && !ours.exists()) {
        fs::copy(junit, &ours).map_err(Error::at(&ours))?;
    }
    FILES.iter().try_for_each(|(name, format)| {
        let path = folder.join(name);
        let mut file = File::create(&path).map_err(Error::at(&path))?;
        let _unfinished = Unfinished::new(&path);
        (file.write_all(format(report).as_bytes())).map_err(Error::at(&path))
    })
}

/// A step of a GitHub Actions job. Until it is finished, workflow commands are turned off, so that
/// a test's output can't issue any.
pub struct Step {
    resume: String,
}

impl Step {
    pub fn start(host: &Host, console: &mut Console) -> Option<Self> {
        host.var("GITHUB_ACTIONS")
            .filter(|value| *value == "true")?;
        let (stop, resume) = github::quoted_section();
        console.print(|out| writeln!(out, "{stop}"));
        Some(Self { resume })
    }

    /// Turns workflow commands back on, and writes the report's annotations and step summary.
    /// `report` is `None` if the run ended in an error.
    pub fn finish(
        self,
        host: &Host,
        console: &mut Console,
        report: Option<&Report>,
    ) -> Result<(), Error> {
        console.print(|out| writeln!(out, "{}", self.resume));
        let Some(report) = report else {
            return Ok(());
        };
        let workspace = host
            .var("GITHUB_WORKSPACE")
            .map_or(host.cwd.clone(), PathBuf::from);
        let workspace = workspace.canonicalize().unwrap_or(workspace);
        let locate = &|path: &Path| {
            let path = real(&host.absolute(path));
            // A checkout may be a folder of the workspace, and may have submodules.
            let tops = || {
                path.ancestors()
                    .filter(|folder| folder.join(".git").exists())
            };
            let top = tops()
                .filter(|top| top.starts_with(&workspace))
                .last()
                .or_else(|| tops().next());
            let from_top = path.strip_prefix(top.unwrap_or(&workspace));
            from_top
                .map_or_else(|_| host.relative(&path), PathBuf::from)
                .display()
                .to_string()
        };
        console.print(|out| write!(out, "{}", Annotations { report, locate }));
        let Some(path) = host.var("GITHUB_STEP_SUMMARY").map(Path::new) else {
            return Ok(());
        };
        let file = File::options().append(true).create(true).open(path);
        let summary = Markdown(report).to_string();
        file.and_then(|mut file| file.write_all(summary.as_bytes()))
            .map_err(Error::at(path))
    }
}
