//! The digest for a terminal.
//!
//! It reads from the overview to the next step: wrong code, the net effect, the changes that cost or
//! save the most, a table for each generated test, one diff for each kind of edit, the other
//! failures, and the commands to type. Every list is cut, so that the whole fits in [`MOST_LINES`].

use std::fmt::{self, Display, Formatter};
use std::slice;

use super::excerpt::Line;
use super::grid::{Grid, Located};
use super::groups::{Group, choose, group_errors};
use super::overview::{self, functions, targets};
use super::terminal::{BOLD, DIM, GREEN, RED, WIDTH, YELLOW, style_of, write_ranking, write_test};
use super::{Error, Report};
use crate::lint::Finding;
use crate::text::{backticks, clip, count, some_of};

const MOST_LINES: usize = 150;

/// The most items of each kind that the digest shows.
struct Limits {
    wrong_code: usize,
    ranked: usize,
    tables: usize,
    /// Shared among the tables.
    table_rows: usize,
    /// Tests that get a line and no table.
    tests: usize,
    diffs: usize,
    diff_lines: usize,
    /// Edits that get a line and no diff.
    edits: usize,
    errors: usize,
}

/// Ever tighter limits. The first that makes the digest short enough is used.
#[rustfmt::skip]
const LIMITS: [Limits; 4] = [
    Limits { wrong_code: 4, ranked: 12, tables: 4, table_rows: 40, tests: 10, diffs: 6, diff_lines: 16, edits: 20, errors: 6 },
    Limits { wrong_code: 3, ranked: 12, tables: 1, table_rows: 12, tests: 6, diffs: 5, diff_lines: 10, edits: 20, errors: 4 },
    Limits { wrong_code: 2, ranked: 9, tables: 0, table_rows: 0, tests: 5, diffs: 5, diff_lines: 8, edits: 20, errors: 3 },
    Limits { wrong_code: 1, ranked: 6, tables: 0, table_rows: 0, tests: 3, diffs: 3, diff_lines: 8, edits: 16, errors: 2 },
];

/// The digest of a report. It displays with colours, so write it to an `anstream` stream, which
/// drops them where they don't belong.
pub struct Digest<'a> {
    report: &'a Report,
    title: String,
    grids: &'a [Grid],
}

impl<'a> Digest<'a> {
    /// What failed in a run.
    pub fn of_failures(report: &'a Report) -> Self {
        Self {
            report,
            title: "Failure digest".into(),
            grids: report.split_stale().0,
        }
    }

    /// How the checks have changed since the base revision.
    pub fn of_updates(report: &'a Report) -> Self {
        Self {
            report,
            title: report.updated_heading(),
            grids: &report.updated,
        }
    }

    fn write(
        &self,
        f: &mut Formatter<'_>,
        wrong_code: &[&Finding],
        limits: &Limits,
    ) -> fmt::Result {
        writeln!(f, "\n{BOLD}{}{BOLD:#}", self.title)?;
        for finding in wrong_code.iter().take(limits.wrong_code) {
            writeln!(f, "\n{finding}")?;
        }
        let hidden = wrong_code.len().saturating_sub(limits.wrong_code);
        self.write_hidden(f, hidden, "more wrong function")?;

        write_overview(f, self.grids)?;
        write_ranking(f, self.grids, limits.ranked)?;
        let (tabled, others) = self.grids.split_at(limits.tables.min(self.grids.len()));
        for grid in tabled {
            write_test(f, grid, limits.table_rows / tabled.len())?;
        }
        write_one_liners(f, others, limits.tests)?;
        let hidden = write_groups(f, self.grids, limits)?;
        self.write_hidden(f, hidden, "more edit")?;

        let groups = group_errors(&self.report.errors);
        for group in groups.iter().take(limits.errors) {
            write_errors(f, group)?;
        }
        let hidden = groups.iter().skip(limits.errors).map(Vec::len).sum();
        self.write_hidden(f, hidden, "more failure")?;

        for (index, (caption, command)) in self.report.commands().enumerate() {
            let gap = if index == 0 { "\n" } else { "" };
            writeln!(
                f,
                "{gap}{BOLD}{:7}{BOLD:#} {command}",
                format!("{caption}:")
            )?;
        }
        Ok(())
    }

    fn write_hidden(&self, f: &mut Formatter<'_>, hidden: usize, noun: &str) -> fmt::Result {
        let page = self.report.page_hint();
        match hidden {
            0 => Ok(()),
            _ => writeln!(
                f,
                "\n... and {}. {page} shows them all.",
                count(hidden, noun)
            ),
        }
    }
}

impl Display for Digest<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [(_, wrong_code), ..] = self.report.findings_by_heading();
        if self.grids.is_empty() && self.report.errors.is_empty() && wrong_code.is_empty() {
            return Ok(());
        }
        let mut text = String::new();
        for limits in &LIMITS {
            text = fmt::from_fn(|f| self.write(f, &wrong_code, limits)).to_string();
            if text.lines().count() <= MOST_LINES {
                break;
            }
        }
        f.write_str(&text)
    }
}

/// The inexact tests that a change didn't touch, in brief, and the command that mends them.
pub fn of_untouched(report: &Report) -> impl Display {
    fmt::from_fn(move |f| {
        let Some((heading, grids, command)) = report.untouched_section() else {
            return Ok(());
        };
        let limits = &LIMITS[LIMITS.len() - 1];
        writeln!(f, "\n{BOLD}{heading}{BOLD:#}")?;
        write_one_liners(f, grids, limits.tests)?;
        let hidden = write_groups(f, grids, limits)?;
        Digest::of_failures(report).write_hidden(f, hidden, "more edit")?;
        writeln!(f, "\n{BOLD}Mend:{BOLD:#}   {command}")
    })
}

/// The table and the diffs of one test, for its log.
pub fn of_one(grid: &Grid) -> impl Display {
    fmt::from_fn(move |f| {
        write_test(f, grid, LIMITS[0].table_rows)?;
        write_groups(f, slice::from_ref(grid), &LIMITS[0]).map(drop)
    })
}

/// Writes the number of changes in each class, and their net effect. Writes nothing for a single
/// change.
fn write_overview(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    if Located::all(grids).nth(1).is_none() {
        return Ok(());
    }
    writeln!(f, "\n{BOLD}{}{BOLD:#}", overview::extent(grids))?;
    for (class, changes) in overview::classes(grids) {
        writeln!(f, "  {changes:>6}  {class}")?;
    }
    for effect in overview::effects(grids) {
        let style = style_of(effect.loss());
        writeln!(f, "  {}: {style}{effect}{style:#}", effect.name())?;
    }
    Ok(())
}

/// Writes the changes grouped by kind of edit. Returns how many kinds there was no room for.
fn write_groups(
    f: &mut Formatter<'_>,
    grids: &[Grid],
    limits: &Limits,
) -> Result<usize, fmt::Error> {
    let choice = choose(grids, limits.diffs, limits.edits);
    // Edits that one short diff shows share it.
    let mut examples: Vec<(Vec<Line>, Vec<&Group>)> = Vec::new();
    for group in &choice.shown {
        let lines = group.excerpt(limits.diff_lines);
        match examples
            .iter_mut()
            .find(|it| it.0 == lines && !lines.is_empty())
        {
            Some((_, groups)) => groups.push(group),
            None => examples.push((lines, vec![group])),
        }
    }
    for (lines, groups) in &examples {
        write_example(f, groups, lines)?;
    }
    if !choice.named.is_empty() {
        writeln!(f)?;
    }
    for group in &choice.named {
        let example = group.example();
        writeln!(
            f,
            "{}, as in {} ({})",
            heading(group),
            example.name(),
            group.place()
        )?;
    }
    Ok(choice.rest.len())
}

fn heading(group: &Group) -> String {
    let changes = count(group.members.len(), "change");
    format!("{BOLD}{changes}: {}{BOLD:#}", group.title(&backticks))
}

fn write_example(f: &mut Formatter<'_>, groups: &[&Group], lines: &[Line]) -> fmt::Result {
    writeln!(f)?;
    for group in groups {
        writeln!(f, "{}", heading(group))?;
        if group.members.len() > 1 {
            let members = || group.members.iter().copied();
            let (functions, targets) = (
                some_of(&functions(members()), 3),
                some_of(&targets(members()), 8),
            );
            writeln!(
                f,
                "  in {}; on {}",
                clip(&functions, WIDTH),
                clip(&targets, WIDTH)
            )?;
        }
    }
    let example = groups[0].example();
    writeln!(
        f,
        "  {}: {}, {}",
        groups[0].place(),
        example.name(),
        example.change.describe()
    )?;
    for line in lines {
        let style = match line.0 {
            '-' => RED,
            '+' => GREEN,
            '!' => YELLOW,
            _ => DIM,
        };
        writeln!(f, "    {style}{line}{style:#}")?;
    }
    Ok(())
}

fn write_one_liners(f: &mut Formatter<'_>, grids: &[Grid], most: usize) -> fmt::Result {
    if !grids.is_empty() {
        writeln!(f)?;
    }
    for grid in grids.iter().take(most) {
        writeln!(f, "{BOLD}{}{BOLD:#}: {}", grid.path, grid.describe())?;
    }
    match grids.len().saturating_sub(most) {
        0 => Ok(()),
        rest => writeln!(f, "... and {}", count(rest, "more generated test")),
    }
}

fn write_errors(f: &mut Formatter<'_>, errors: &[&Error]) -> fmt::Result {
    let first = errors[0];
    writeln!(
        f,
        "\n{BOLD}{}{BOLD:#}: {RED}{}{RED:#}",
        first.place(),
        clip(&first.message, 2 * WIDTH)
    )?;
    for (caption, text) in first.details() {
        // Room for a whole command, which is there to be pasted.
        writeln!(f, "  {DIM}{caption:7}{DIM:#}  {}", clip(text, 8 * WIDTH))?;
    }
    let others: Vec<String> = errors[1..].iter().map(|error| error.place()).collect();
    if !others.is_empty() {
        writeln!(f, "  {DIM}{:7}{DIM:#}  {}", "also", some_of(&others, 3))?;
    }
    Ok(())
}
