//! `--time-tests`: the slowest tests, and how the times are spread.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::Record;

const BAR_WIDTH: usize = 40;

/// The histogram uses the widest round bin width that gives more than this many bins.
const MIN_BINS: f64 = 10.0;

pub fn write(records: &[Record], slowest: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut timed: Vec<_> = records
        .iter()
        .filter(|r| !r.verdict.elapsed().is_zero())
        .collect();
    if timed.is_empty() {
        return Ok(());
    }
    timed.sort_by_key(|record| Reverse(record.verdict.elapsed()));
    let times: Vec<f64> = timed
        .iter()
        .map(|r| r.verdict.elapsed().as_secs_f64())
        .collect();
    let (total, rule) = (timed.len(), "-".repeat(BAR_WIDTH + 34));
    writeln!(
        out,
        "Slowest Tests ({} of {total}):\n{rule}",
        slowest.min(total)
    )?;
    for (record, seconds) in timed.iter().zip(&times).take(slowest) {
        writeln!(out, "{seconds:.2}s: {}", record.test.name())?;
    }
    // Scripts look for the heading of the lit that their suite comes with.
    match timed[0].test.config.lit_release {
        ..23 => writeln!(out, "\nTests Times:\n{rule}")?,
        23.. => writeln!(out, "\nTest Times ({total}):\n{rule}")?,
    }
    write_bins(&times, &rule, out)?;
    writeln!(out, "{rule}")
}

/// Prints the histogram of `times`, which are sorted from the longest down.
fn write_bins(times: &[f64], rule: &str, out: &mut dyn Write) -> io::Result<()> {
    let (longest, total) = (times[0], times.len());
    let step = bin_width(longest);
    let mut bins = vec![0; (longest / step).ceil() as usize];
    let last = bins.len() - 1;
    for seconds in times {
        bins[last.min((seconds / step) as usize)] += 1;
    }
    // Three significant digits.
    let decimals = (3 - longest.log10().ceil() as i32).max(0) as usize;
    let count_width = total.to_string().len();
    let counts_width = 2 * count_width + 1;
    let [share, count] = ["Percentage", "Count"];
    writeln!(
        out,
        "[    Range    ] :: [{share:^BAR_WIDTH$}] :: [{count:^counts_width$}]\n{rule}"
    )?;
    for (bin, count) in bins.iter().enumerate().rev() {
        let [from, to] = [bin, bin + 1].map(|edge| format!("{:4.decimals$}s", edge as f64 * step));
        let bar = "*".repeat(BAR_WIDTH * count / total);
        writeln!(
            out,
            "[{from},{to}) :: [{bar:BAR_WIDTH$}] :: [{count:count_width$}/{total}]"
        )?;
    }
    Ok(())
}

fn bin_width(longest: f64) -> f64 {
    let powers = (i32::MIN..=longest.log10().ceil() as i32).rev();
    let mut widths =
        powers.flat_map(|power| [5.0, 2.0, 1.0].map(|digit| digit * 10f64.powi(power)));
    (widths.find(|width| (longest / width).ceil() > MIN_BINS)).unwrap_or(longest)
}
