//! Workflow commands for GitHub Actions, which it shows as notes on the lines of a pull request.

use std::fmt::{self, Display, Formatter};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use super::Report;
use super::groups::{choose, group_errors};
use super::overview::{functions, targets};
use crate::lint::Rule;
use crate::text::{backticks, clip, count, some_of};

/// GitHub shows this many errors from a step and silently drops the rest.
const MOST: usize = 10;
const DIFF_LINES: usize = 20;
const WIDTH: usize = 200;

/// The two lines to print around test output, so that GitHub obeys no commands in it.
pub fn quoted_section() -> (String, String) {
    let token = format!("rlit-{:016x}", RandomState::new().hash_one(()));
    (format!("::stop-commands::{token}"), format!("::{token}::"))
}

pub struct Annotations<'a> {
    pub report: &'a Report,
    /// Turns a path in the report into one from the repository's root.
    pub locate: &'a dyn Fn(&Path) -> String,
}

struct Note<'a> {
    path: &'a str,
    line: Option<usize>,
    title: String,
    message: String,
}

impl Display for Annotations<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut kinds = [
            findings(self.report, true),
            changes(self.report),
            errors(self.report),
            findings(self.report, false),
        ];
        let total = kinds.iter().map(Vec::len).sum::<usize>();
        // The longest list gives way first, so that one kind of failure doesn't hide another.
        for _ in MOST..total {
            kinds
                .iter_mut()
                .max_by_key(|notes| notes.len())
                .and_then(Vec::pop);
        }
        for note in kinds.iter().flatten() {
            write!(
                f,
                "::error file={}",
                property(&(self.locate)(note.path.as_ref()))
            )?;
            if let Some(line) = note.line {
                write!(f, ",line={line}")?;
            }
            writeln!(
                f,
                ",title={}::{}",
                property(&clip(&note.title, WIDTH)),
                data(&note.message)
            )?;
        }
        if total > MOST {
            writeln!(
                f,
                "::notice::The step summary has {}.",
                count(total - MOST, "more problem")
            )?;
        }
        if let Some((heading, grids, command)) = self.report.untouched_section() {
            let paths = Vec::from_iter(grids.iter().map(|grid| &grid.path));
            let message = format!("{}\nMend: {command}", some_of(&paths, 5));
            writeln!(
                f,
                "::warning title={}::{}",
                property(heading),
                data(&message)
            )?;
        }
        for reason in &self.report.incomplete {
            writeln!(f, "::warning title=Incomplete run::{}", data(reason))?;
        }
        Ok(())
    }
}

/// One note for each group of like changes.
fn changes(report: &Report) -> Vec<Note<'_>> {
    let choice = choose(report.split_stale().0, MOST, 0);
    let notes = choice.shown.iter().chain(&choice.rest).map(|group| {
        let example = group.example();
        let mut lines = vec![format!("{}: {}", example.name(), example.change.describe())];
        lines.extend(group.excerpt(DIFF_LINES).iter().map(ToString::to_string));
        if group.members.len() > 1 {
            let members = || group.members.iter().copied();
            let (functions, targets) = (
                some_of(&functions(members()), 5),
                some_of(&targets(members()), 8),
            );
            lines.push(format!("The same in {functions}, on {targets}."));
        }
        let title = group.title(&backticks);
        Note {
            path: &example.grid.path,
            line: Some(group.line()),
            title: format!("{}: {title}", count(group.members.len(), "change")),
            message: lines.join("\n"),
        }
    });
    notes.collect()
}

fn errors(report: &Report) -> Vec<Note<'_>> {
    let notes = group_errors(&report.errors).into_iter().map(|group| {
        let error = group[0];
        let details = error
            .details()
            .map(|(caption, text)| format!("\n{caption}: {}", clip(text, WIDTH)));
        Note {
            path: &error.path,
            line: error.line,
            title: format!("{} failed", error.test),
            message: format!("{}{}", error.message, String::from_iter(details)),
        }
    });
    notes.collect()
}

fn findings(report: &Report, of_wrong_code: bool) -> Vec<Note<'_>> {
    let findings = report
        .findings
        .iter()
        .filter(|it| (it.rule == Rule::WrongCode) == of_wrong_code);
    let notes = findings.map(|finding| Note {
        path: &finding.path,
        line: Some(finding.line),
        title: finding.rule.name().into(),
        message: format!("{}\n{}", finding.message, finding.fix),
    });
    notes.collect()
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
