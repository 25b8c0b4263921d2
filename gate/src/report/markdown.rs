//! The summary for a pull request, in GitHub's Markdown.
//!
//! Whatever comes from a test stands in a code span or a fenced block, where it can't be markup, a
//! link or a mention. Lists are cut so that the summary fits in one comment.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use super::Report;
use super::change::{Kind, MEASURES, OCCUPANCY, loss};
use super::grid::{Grid, Located};
use super::groups::{choose, group_errors};
use super::overview::{self, known_measures, ranking};
use crate::classify::Language;
use crate::lint::Finding;
use crate::text::{clip, count, gather, some_of};

const ROWS: usize = 24;
const ITEMS: usize = 10;
const DIFFS: usize = 4;
const DIFF_LINES: usize = 20;
/// An example that is longer than this is left to the HTML report, and not cut.
const DIFF_BYTES: usize = 3000;
const WIDTH: usize = 120;

pub struct Markdown<'a>(pub &'a Report);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        writeln!(f, "## {}: {}", report.title(), report.headline())?;
        for reason in &report.incomplete {
            writeln!(f, "\nIncomplete: {}", code(reason))?;
        }
        let [wrong_code, findings @ ..] = report.findings_by_heading();
        write_findings(f, wrong_code)?;
        write_list(f, "Notes", report.notes.iter().map(|note| code(note)))?;
        for (heading, grids) in report.sections() {
            write_section(f, &heading, grids)?;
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
        findings
            .into_iter()
            .try_for_each(|list| write_findings(f, list))?;
        for (heading, notes) in report.coverage_by_heading() {
            write_list(
                f,
                heading,
                notes
                    .iter()
                    .map(|note| span(&clip(&note.to_string(), 3 * WIDTH))),
            )?;
        }
        for (caption, command) in report.commands() {
            writeln!(f, "\n{caption}: {}", span(command))?;
        }
        if let Some((heading, grids, command)) = report.untouched_section() {
            let tests = grids
                .iter()
                .map(|grid| format!("{}: {}", code(&grid.path), grid.describe()));
            write_list(f, heading, tests)?;
            write_diffs(f, grids)?;
            writeln!(f, "\nMend: {}", span(command))?;
        }
        Ok(())
    }
}

fn write_section(f: &mut Formatter<'_>, heading: &str, grids: &[Grid]) -> fmt::Result {
    let heading = heading.replace(|c: char| "<>[]*`@#&\\".contains(c), " ");
    writeln!(f, "\n### {heading}")?;
    write_overview(f, grids)?;
    write_functions(f, grids)?;
    write_targets(f, grids)?;
    write_diffs(f, grids)
}

fn write_findings(
    f: &mut Formatter<'_>,
    (heading, findings): (&str, Vec<&Finding>),
) -> fmt::Result {
    let items = findings.iter().map(|finding| {
        let (place, message) = (
            code(&finding.place()),
            span(&clip(&finding.message_in_one_line(), 3 * WIDTH)),
        );
        format!("{place}: {message} ({})", finding.rule.name())
    });
    write_list(f, heading, items)
}

fn write_overview(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    let classes = overview::classes(grids).into_iter();
    let classes = Vec::from_iter(classes.map(|(class, changes)| format!("**{changes}** {class}")));
    writeln!(
        f,
        "\n{}: {}.\n",
        overview::extent(grids),
        classes.join("; ")
    )?;
    let effects = overview::effects(grids);
    effects
        .iter()
        .try_for_each(|effect| writeln!(f, "- {}: {effect}", effect.name()))
}

/// One row for each function and set of measures, in the order of their rank.
fn write_functions(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    let entries = ranking(grids, ROWS);
    let mut measures = known_measures(&entries);
    measures.retain(|&index| index > 0);
    let names = String::from_iter(
        measures
            .iter()
            .map(|&index| format!(" {} |", MEASURES[index])),
    );
    writeln!(
        f,
        "\n| Function | Test | Subtargets | Before | After | Change |{names}"
    )?;
    writeln!(
        f,
        "|---|---|---|--:|--:|--:|{}",
        "--:|".repeat(measures.len())
    )?;
    for entry in &entries {
        let Located { grid, change } = entry.first;
        let targets = Vec::from_iter(entry.targets.iter().map(|target| cell(target)));
        let [before, after] = change.difference.instructions;
        let mark = change.mark().replace(['~', '='], "0");
        let unit = match change.language() {
            Language::Assembly | Language::Text => String::new(),
            language => format!(" ({})", language.name()),
        };
        let (function, path, targets) = (
            cell(&change.function),
            cell(&grid.path),
            some_of(&targets, 8),
        );
        write!(
            f,
            "| {function} | {path} | {targets} | {before} | {after} | {mark}{unit} |"
        )?;
        for &index in &measures {
            let measure = entry.measures[index];
            let bold = if index == OCCUPANCY && loss(index, measure) > 0 {
                "**"
            } else {
                ""
            };
            write!(f, " {bold}{}{bold} |", overview::show(measure))?;
        }
        writeln!(f)?;
    }
    let shown: usize = entries.iter().map(|entry| entry.targets.len()).sum();
    match Located::all(grids).count() - shown {
        0 => Ok(()),
        rest => writeln!(f, "\nThe HTML report has {}.", count(rest, "more change")),
    }
}

/// The totals of assembly by subtarget, when there is anything to add up.
fn write_targets(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    let is_counted = |it: &Located| {
        it.change.kind == Kind::Changed && it.change.language() == Language::Assembly
    };
    let changed = || Located::all(grids).filter(is_counted);
    let mut targets = gather(changed(), |located| &located.column().target);
    if targets.iter().all(|(_, members)| members.len() == 1)
        || changed().all(|m| m.change.growth() == 0)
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
    let choice = choose(grids, DIFFS, ITEMS);
    let groups = choice.shown.iter().map(|group| (group, true));
    for (group, has_example) in groups.chain(choice.named.iter().map(|group| (group, false))) {
        let changes = count(group.members.len(), "change");
        let example = code(&group.example().name());
        writeln!(f, "\n**{changes}**: {}. In {example}.", group.title(&code))?;
        let lines = group.excerpt(DIFF_LINES);
        let text = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
        if has_example && (1..=DIFF_BYTES).contains(&text.len()) {
            let fence = fence(&text, 3);
            writeln!(f, "\n{fence}diff\n{text}{fence}")?;
        }
    }
    match choice.rest.len() {
        0 => Ok(()),
        rest => writeln!(
            f,
            "\nThe HTML report has {} of edit.",
            count(rest, "more kind")
        ),
    }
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

/// A run of at least `least` backticks that is longer than any in `text`.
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

/// A code span for a table cell. `|` is escaped, since a table splits at it even in code spans.
fn cell(text: &str) -> String {
    code(text).replace('|', "\\|")
}
