//! The report files that the command line asks for.
//!
//! They are created before the first test runs. A bad path is then an early error, and a run that
//! is killed leaves neither an earlier run's success nor a part of its own report behind.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Logs, Record, Results, json, xunit};
use crate::guard::Unfinished;
use crate::options::Options;
use crate::{Error, Host};

/// What goes into a report.
pub struct Report<'a> {
    pub records: Vec<&'a Record>,
    pub logs: &'a Logs,
    pub elapsed: Duration,
}

type Format = fn(&Report<'_>, &mut dyn Write) -> io::Result<()>;

pub struct ReportFiles(Vec<ReportFile>);

struct ReportFile {
    /// As the user gave it.
    path: PathBuf,
    file: File,
    format: Format,
    /// Taken once the report is whole.
    unfinished: Cell<Option<Unfinished>>,
}

impl ReportFiles {
    pub fn create(options: &Options, host: &Host) -> Result<Self, Error> {
        let reports = &options.reports;
        let formats: [(_, Format); 4] = [
            (&reports.json, json::write_results),
            (&reports.xunit, xunit::write),
            (&reports.resultdb, json::write_resultdb),
            (&reports.time_trace, json::write_time_trace),
        ];
        let mut files = Vec::new();
        for (path, format) in formats {
            if let Some(path) = path {
                let file = create(&host.cwd.join(path), reports.unique_names);
                let (file, place) = file.map_err(Error::at(path))?;
                let unfinished = Cell::new(Some(Unfinished::new(&place)));
                files.push(ReportFile {
                    path: path.clone(),
                    file,
                    format,
                    unfinished,
                });
            }
        }
        Ok(Self(files))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn write(results: &Results, options: &Options) -> Result<(), Error> {
        // Reports from all shards are merged, so each must name only its own tests.
        let sharded = options.selection.num_shards.is_some();
        let wanted = |record: &&Record| {
            (record.selected || !sharded)
                && (record.verdict.code.is_failure() || !options.reports.failures_only)
        };
        let report = Report {
            records: results.records.iter().filter(wanted).collect(),
            logs: &results.logs,
            elapsed: results.elapsed,
        };
        results.files.0.iter().try_for_each(|target| {
            let mut out = BufWriter::new(&target.file);
            let written = (target.format)(&report, &mut out).and_then(|()| out.flush());
            target.unfinished.take();
            written.map_err(Error::at(&target.path))
        })
    }
}

fn create(path: &Path, unique: bool) -> io::Result<(File, PathBuf)> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    if !unique {
        return Ok((File::create(path)?, path.to_owned()));
    }
    let mut stem = path.file_stem().unwrap_or_default().to_owned();
    stem.push(".");
    let mut extension = OsString::new();
    extension.extend(path.extension().into_iter().flat_map(|e| [".".as_ref(), e]));
    let mut names = tempfile::Builder::new();
    let file = (names.prefix(&stem).suffix(&extension)).make_in(folder, |p| File::create_new(p))?;
    Ok(file.keep()?)
}
