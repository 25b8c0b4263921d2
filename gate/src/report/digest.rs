//! The failure digest for a terminal.
//!
//! It reads from the overview to the next step: a table for each generated test, one diff for each
//! kind of change, the other failures, and the commands to type. Every list is cut to a limit, so
//! that its length doesn't grow with the number of failures.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};

use super::change::{Change, Grid, Kind, LEGEND};
use super::groups::{Group, group_changes, group_errors};
use super::{Error, Report};
use crate::text::{clip, count, some_of};

const WIDTH: usize = 120;
const FUNCTION_WIDTH: usize = 40;
const TABLES: usize = 4;
/// Shared among the tables.
const TABLE_ROWS: usize = 40;
const ONE_LINERS: usize = 10;
const DIFFS: usize = 5;
const DIFF_LINES: usize = 16;
const ERRORS: usize = 6;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Displays with colours. Write it to an `anstream` stream, which drops them where they don't belong.
pub struct Digest<'a>(pub &'a Report);

impl Display for Digest<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { stale, errors, .. } = self.0;
        if stale.is_empty() && errors.is_empty() {
            return Ok(());
        }
        writeln!(f, "\n{BOLD}Failure digest{BOLD:#}")?;
        let rows = TABLE_ROWS / stale.len().clamp(1, TABLES);
        for grid in stale.iter().take(TABLES) {
            write_test(f, grid, rows)?;
        }
        write_one_liners(f, stale.get(TABLES..).unwrap_or_default())?;
        write_groups(f, stale)?;

        let groups = group_errors(errors);
        for group in groups.iter().take(ERRORS) {
            write_errors(f, group)?;
        }
        write_hidden(
            f,
            groups.iter().skip(ERRORS).map(Vec::len).sum(),
            "more failure",
        )?;

        writeln!(f)?;
        for (caption, command) in self.0.commands() {
            writeln!(f, "{BOLD}{:7}{BOLD:#} {command}", format!("{caption}:"))?;
        }
        Ok(())
    }
}

/// The table and the diffs of one test, for its log.
pub fn of_one(grid: &Grid) -> impl Display {
    fmt::from_fn(move |f| {
        write_test(f, grid, TABLE_ROWS)?;
        write_groups(f, std::slice::from_ref(grid))
    })
}

fn write_groups(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    let groups = group_changes(grids);
    for group in groups.iter().take(DIFFS) {
        write_group(f, group)?;
    }
    let hidden = groups.iter().skip(DIFFS).map(|group| group.members.len());
    write_hidden(f, hidden.sum(), "more change")
}

fn write_hidden(f: &mut Formatter<'_>, hidden: usize, noun: &str) -> fmt::Result {
    if hidden == 0 {
        return Ok(());
    }
    let hidden = count(hidden, noun);
    writeln!(
        f,
        "\n... and {hidden}. With --report-dir DIR, a page shows them all."
    )
}

fn write_one_liners(f: &mut Formatter<'_>, grids: &[Grid]) -> fmt::Result {
    if !grids.is_empty() {
        writeln!(f)?;
    }
    for grid in grids.iter().take(ONE_LINERS) {
        writeln!(f, "{BOLD}{}{BOLD:#}: {}", grid.path, grid.describe())?;
    }
    match grids.len().saturating_sub(ONE_LINERS) {
        0 => Ok(()),
        rest => writeln!(f, "... and {}", count(rest, "more generated test")),
    }
}

fn write_test(f: &mut Formatter<'_>, grid: &Grid, most_rows: usize) -> fmt::Result {
    writeln!(f, "\n{BOLD}{}{BOLD:#}: {}", grid.path, grid.describe())?;
    let rows = grid.rows();
    let shown = &rows[..rows.len().min(most_rows)];
    let mut names = vec![(DIM, String::new()); 2];
    names.extend(
        shown
            .iter()
            .map(|row| (Style::new(), clip(row.function, FUNCTION_WIDTH).into())),
    );
    let columns = grid.columns.iter().enumerate().map(|(index, column)| {
        let mut cells = vec![(BOLD, column.target.clone()), (DIM, column.prefix.clone())];
        cells.extend(shown.iter().map(|row| match row.cells[index] {
            Some(change) => (style_of(change), change.mark()),
            None => (DIM, column.blank().into()),
        }));
        cells
    });
    let columns: Vec<Cells> = columns.collect();
    write_table(f, &names, &columns)?;
    if rows.len() > shown.len() {
        writeln!(
            f,
            "  ... and {}",
            count(rows.len() - shown.len(), "more function")
        )?;
    }
    let marks = || columns.iter().flat_map(|cells| &cells[2..]);
    let is_used = |start: &&str| marks().any(|(_, mark)| mark.starts_with(start));
    let legend = LEGEND
        .iter()
        .filter(|(starts, _)| starts.iter().any(is_used));
    let legend: Vec<&str> = legend.map(|(_, meaning)| *meaning).collect();
    writeln!(f, "  {DIM}({}){DIM:#}", legend.join("; "))?;
    if let Some(remark) = grid.missed_by_filecheck() {
        writeln!(f, "  {remark}")?;
    }
    let saved: Vec<&String> = grid
        .columns
        .iter()
        .flat_map(|column| &column.saved)
        .collect();
    match saved[..] {
        [] => Ok(()),
        [only] => writeln!(f, "  Output: {only}"),
        [first, ..] => writeln!(
            f,
            "  Output: {first} and {} more beside it",
            saved.len() - 1
        ),
    }
}

/// One column of a table, from its heading down.
type Cells = Vec<(Style, String)>;

/// Columns that don't fit beside each other continue in a further table below.
fn write_table(f: &mut Formatter<'_>, names: &Cells, mut columns: &[Cells]) -> fmt::Result {
    let width = |cells: &Cells| {
        cells
            .iter()
            .map(|(_, text)| text.chars().count() + 2)
            .max()
            .unwrap_or(0)
    };
    while !columns.is_empty() {
        let ends = columns.iter().scan(width(names), |end, cells| {
            *end += width(cells);
            Some(*end)
        });
        let band;
        (band, columns) = columns.split_at(ends.take_while(|&end| end <= WIDTH).count().max(1));
        writeln!(f)?;
        for row in 0..names.len() {
            let mut padding = 2;
            for cells in [names].into_iter().chain(band) {
                let (style, text) = &cells[row];
                write!(f, "{:padding$}{style}{text}{style:#}", "")?;
                padding = width(cells) - text.chars().count();
            }
            writeln!(f)?;
        }
    }
    Ok(())
}

fn style_of(change: &Change) -> Style {
    match change.growth() {
        ..0 => GREEN,
        0 => YELLOW,
        1.. => RED,
    }
}

fn write_group(f: &mut Formatter<'_>, group: &Group) -> fmt::Result {
    let title = group.title(|text| format!("`{text}`"));
    writeln!(
        f,
        "\n{BOLD}{}: {title}{BOLD:#}",
        count(group.members.len(), "change")
    )?;
    let example = group.example();
    if group.members.len() > 1 {
        writeln!(f, "  in {}", clip(&some_of(&group.functions(), 4), WIDTH))?;
        writeln!(f, "  on {}", clip(&some_of(&group.targets(), 8), WIDTH))?;
    }
    writeln!(
        f,
        "  {}: {}, {}",
        example.place(),
        example.name(),
        example.change.describe()
    )?;
    if example.change.kind != Kind::Changed {
        return Ok(());
    }
    let lines = example.change.diff.unified();
    for (sign, line) in lines.iter().take(DIFF_LINES) {
        let style = match sign {
            '-' => RED,
            '+' => GREEN,
            _ => DIM,
        };
        writeln!(f, "    {style}{sign} {}{style:#}", clip(line, WIDTH))?;
    }
    match lines.len().saturating_sub(DIFF_LINES) {
        0 => Ok(()),
        rest => writeln!(f, "      {DIM}... and {}{DIM:#}", count(rest, "more line")),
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
