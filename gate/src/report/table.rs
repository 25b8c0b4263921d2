//! Tables for a terminal.

use std::fmt::{self, Formatter};

use anstyle::Style;

/// One column of a table, from its heading down.
pub type Cells = Vec<(Style, String)>;

/// Columns that don't fit beside each other in `most` characters continue in a further table below.
pub fn write_table(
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
