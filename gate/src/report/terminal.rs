//! The digest's colours and tables.

use std::fmt::{self, Formatter};

use anstyle::{AnsiColor, Style};

use super::change::{Change, MEASURES, OCCUPANCY, Outcome, loss};
use super::grid::{Grid, LEGEND};
use super::overview::{self, Entry, known_measures, ranking};
use crate::text::{clip, count, some_of};

pub const WIDTH: usize = 120;
const FUNCTION_WIDTH: usize = 40;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

/// The worst regressions and the best improvements, where a test's table wouldn't tell them.
pub fn write_ranking(f: &mut Formatter<'_>, grids: &[Grid], most: usize) -> fmt::Result {
    let mut entries = ranking(grids, most);
    entries.retain(|entry| entry.first.change.outcome() != Outcome::Same);
    let measures = known_measures(&entries);
    // Registers, spills and occupancy are what a test's table doesn't show.
    let is_news = |entry: &Entry| {
        [1, 2, 3, OCCUPANCY]
            .iter()
            .any(|&it| loss(it, entry.measures[it]) != 0)
    };
    if !entries
        .iter()
        .any(|entry| grids.len() > 1 || is_news(entry))
    {
        return Ok(());
    }
    let column = |heading: &str, cell: &dyn Fn(&Entry) -> (Style, String)| -> Cells {
        let cells = entries.iter().map(cell);
        [(BOLD, heading.into())].into_iter().chain(cells).collect()
    };
    let names = column("", &|entry| {
        let change = entry.first.change;
        let mark = change.outcome().name();
        (
            style_of_change(change),
            format!("{mark:6} {}", clip(&change.function, FUNCTION_WIDTH)),
        )
    });
    let mut columns = vec![column("", &|entry| (DIM, some_of(&entry.targets, 1)))];
    columns.extend(measures.iter().map(|&index| {
        column(MEASURES[index], &|entry| {
            let measure = entry.measures[index];
            (style_of(loss(index, measure)), overview::show(measure))
        })
    }));
    if grids.len() > 1 {
        columns.push(column("", &|entry| (DIM, entry.first.grid.path.clone())));
    }
    write_table(f, &names, &columns, usize::MAX)
}

/// Writes a test's functions by its RUN lines.
pub fn write_test(f: &mut Formatter<'_>, grid: &Grid, most_rows: usize) -> fmt::Result {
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
            Some(change) => (style_of_change(change), change.mark()),
            None => (DIM, column.blank().into()),
        }));
        cells
    });
    let columns: Vec<Cells> = columns.collect();
    write_table(f, &names, &columns, WIDTH)?;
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

/// Red for what got worse by `loss`, and green for what got better.
pub fn style_of(loss: isize) -> Style {
    match loss {
        ..0 => GREEN,
        0 => Style::new(),
        1.. => RED,
    }
}

fn style_of_change(change: &Change) -> Style {
    match change.outcome() {
        Outcome::Wrong => RED.bold(),
        Outcome::Worse => RED,
        Outcome::Better => GREEN,
        Outcome::Same => YELLOW,
    }
}

/// One column of a table, from its heading down.
type Cells = Vec<(Style, String)>;

/// Columns that don't fit beside each other in `most` characters continue in a further table below.
fn write_table(
    f: &mut Formatter<'_>,
    names: &Cells,
    mut columns: &[Cells],
    most: usize,
) -> fmt::Result {
    let width = |cells: &Cells| {
        let widths = cells.iter().map(|(_, text)| text.chars().count() + 2);
        widths.max().unwrap_or(0)
    };
    while !columns.is_empty() {
        let ends = columns.iter().scan(width(names), |end, cells| {
            *end += width(cells);
            Some(*end)
        });
        let band;
        (band, columns) = columns.split_at(ends.take_while(|&end| end <= most).count().max(1));
        writeln!(f)?;
        for row in 0..names.len() {
            let mut padding = 2;
            for cells in [names].into_iter().chain(band) {
                let (style, text) = &cells[row];
                if text.is_empty() {
                    padding += width(cells);
                    continue;
                }
                write!(f, "{:padding$}{style}{text}{style:#}", "")?;
                padding = width(cells) - text.chars().count();
            }
            writeln!(f)?;
        }
    }
    Ok(())
}
