//! The summary for a pull request, in GitHub's Markdown.
//!
//! Whatever comes from a test stands in a code span or a fenced block, where it can't be markup, a
//! link or a mention. Lists are cut so that the summary fits in one comment.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use super::Report;
use super::change::{Grid, Kind, Located};
use super::groups::{group_changes, group_errors};
use crate::text::{clip, count, gather, some_of};

const ROWS: usize = 30;
const ITEMS: usize = 10;
const DIFFS: usize = 3;
const DIFF_LINES: usize = 20;
const WIDTH: usize = 120;

pub struct Markdown<'a>(pub &'a Report);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        writeln!(f, "## {}: {}", report.title(), report.headline())?;
        for reason in &report.incomplete {
            writeln!(f, "\nIncomplete: {}", code(reason))?;
        }
        write_list(f, "Notes", report.notes.iter().map(|note| code(note)))?;
        for (heading, grids) in report.sections() {
            writeln!(
                f,
                "\n### {}",
                heading.replace(|c: char| "<>[]*`@#&\\".contains(c), " ")
            )?;
            write_functions(f, grids)?;
            write_targets(f, grids)?;
            write_diffs(f, grids)?;
        }
        let errors = group_errors(&report.errors).into_iter().map(|group| {
            let places: Vec<String> = group.iter().map(|error| code(&error.place())).collect();
            let details = group[0]
                .details()
                .filter(|(caption, _)| *caption != "saved");
            let details = details.map(|(caption, text)| format!("\n  - {caption}: {}", code(text)));
            let message = code(&group[0].message);
            format!(
                "{}: {message}{}",
                some_of(&places, 2),
                String::from_iter(details)
            )
        });
        write_list(f, "Failures", errors)?;
        let findings = report.findings.iter().map(|finding| {
            let (place, message) = (code(&finding.place()), code(&finding.message));
            format!("{place}: {message} ({})", finding.rule.name())
        });
        write_list(f, "Lint findings", findings)?;
        for (caption, command) in report.commands() {
            writeln!(f, "\n{caption}: {}", span(command))?;
        }
        Ok(())
    }
}

/// One row for each function and pair of counts, largest regression first.
fn write_functions(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    let mut rows = gather(Located::all(grids), |Located { grid, change }| {
        let counts = (change.instructions_before, change.instructions_after);
        (&grid.path, &change.function, change.kind, counts)
    });
    rows.sort_by_key(|((path, ..), members)| {
        let change = members[0].change;
        (Reverse(change.growth()), *path, change.line)
    });
    writeln!(
        f,
        "\n| Function | Test | Subtargets | Before | After | Change |"
    )?;
    writeln!(f, "|---|---|---|--:|--:|--:|")?;
    for ((path, function, _, (before, after)), members) in rows.iter().take(ROWS) {
        let targets: Vec<String> = members.iter().map(|m| cell(&short_name(*m))).collect();
        let change = match members[0].change.mark() {
            same if same == "~" => "0".into(),
            mark => mark,
        };
        let (function, path, targets) = (cell(function), cell(path), some_of(&targets, 8));
        writeln!(
            f,
            "| {function} | {path} | {targets} | {before} | {after} | {change} |"
        )?;
    }
    let hidden = rows.iter().skip(ROWS).map(|(_, members)| members.len());
    match hidden.sum() {
        0 => Ok(()),
        rest => writeln!(f, "\nThe HTML report has {}.", count(rest, "more change")),
    }
}

/// The subtarget, with the prefix only where the test has several RUN lines for it.
fn short_name(located: Located) -> String {
    let column = located.column();
    let alike = located
        .grid
        .columns
        .iter()
        .filter(|other| other.target == column.target);
    if alike.count() > 1 {
        column.name()
    } else {
        column.target.clone()
    }
}

/// Totals by subtarget, when there is anything to add up.
fn write_targets(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    let changed = Located::all(grids).filter(|located| located.change.kind == Kind::Changed);
    let mut targets = gather(changed, |located| &located.column().target);
    if targets.iter().all(|(_, members)| members.len() == 1)
        || Located::all(grids).all(|m| m.change.growth() == 0)
    {
        return Ok(());
    }
    let growth = |members: &[Located]| members.iter().map(|m| m.change.growth()).sum::<isize>();
    targets.sort_by_key(|(_, members)| (Reverse(growth(members)), members[0].column().order()));
    writeln!(
        f,
        "\n| Subtarget | Changes | Longer | Shorter | Instructions |"
    )?;
    writeln!(f, "|---|--:|--:|--:|--:|")?;
    for (target, members) in targets.iter().take(ROWS) {
        let with_sign = |sign| {
            members
                .iter()
                .filter(|m| m.change.growth().signum() == sign)
                .count()
        };
        let (target, changes, growth) = (cell(target), members.len(), growth(members));
        writeln!(
            f,
            "| {target} | {changes} | {} | {} | {growth:+} |",
            with_sign(1),
            with_sign(-1)
        )?;
    }
    Ok(())
}

fn write_diffs(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    for group in group_changes(grids).iter().take(DIFFS) {
        let example = group.example();
        let changes = count(group.members.len(), "change");
        writeln!(
            f,
            "\n**{changes}**: {}. In {}:",
            group.title(code),
            code(&example.name())
        )?;
        let lines = example.change.diff.unified();
        let shown = lines.iter().take(DIFF_LINES);
        let mut text: String = shown
            .map(|(sign, line)| format!("{sign} {}\n", clip(line, WIDTH)))
            .collect();
        if lines.len() > DIFF_LINES {
            text.push_str("  ...\n");
        }
        let fence = fence(&text, 3);
        writeln!(f, "\n{fence}diff\n{text}{fence}")?;
    }
    Ok(())
}

fn write_list(
    f: &mut Formatter<'_>,
    heading: &str,
    items: impl ExactSizeIterator<Item = String>,
) -> fmt::Result {
    let total = items.len();
    if total > 0 {
        writeln!(f, "\n### {heading}\n")?;
    }
    for item in items.take(ITEMS) {
        writeln!(f, "- {item}")?;
    }
    match total.saturating_sub(ITEMS) {
        0 => Ok(()),
        rest => writeln!(f, "- and {rest} more, in the HTML report"),
    }
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn span(text: &str) -> String {
    let fence = fence(text, 1);
    let pad = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn code(text: &str) -> String {
    span(&clip(text, WIDTH))
}

/// A table splits at `|` before it looks for code spans.
fn cell(text: &str) -> String {
    code(text).replace('|', "\\|")
}
