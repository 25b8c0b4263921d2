//! Finds the earlier RUN lines that some chosen lines depend on, so that they can run alone.

use super::RunLine;

/// The lines that `is_wanted` accepts, and the earlier ones that they may depend on, in order.
pub fn with_dependencies(lines: &[RunLine], is_wanted: impl Fn(&RunLine) -> bool) -> Vec<&RunLine> {
    let mut is_needed: Vec<bool> = lines.iter().map(is_wanted).collect();
    for (index, line) in lines.iter().enumerate().rev() {
        if !is_needed[index] {
            continue;
        }
        let earlier = &lines[..index];
        let needs_all = may_read_unnamed_output(line, earlier.iter());
        for (other, is_needed) in earlier.iter().zip(&mut is_needed) {
            *is_needed |= needs_all || prepares(other, line);
        }
    }
    let needed = lines.iter().zip(is_needed).filter(|&(_, needed)| needed);
    needed.map(|(line, _)| line).collect()
}

/// Whether `line` may read a file that one of the `earlier` lines wrote without naming it, as some
/// options make a compiler do. Only the scratch files are safe from that, and only while no line
/// has entered their folder.
pub fn may_read_unnamed_output<'a>(
    line: &RunLine,
    mut earlier: impl Iterator<Item = &'a RunLine>,
) -> bool {
    let effects = &line.effects;
    effects.may_read_outputs()
        && (effects.is_unknown
            || !effects.outputs_are_scratch
            || earlier.any(|other| other.effects.changes_shell))
}

/// Whether the analysis shows that `earlier` sets up a file or shell state for `later`.
fn prepares(earlier: &RunLine, later: &RunLine) -> bool {
    let (first, second) = (&earlier.effects, &later.effects);
    // Every line reads the test itself, which says nothing about who writes it.
    let may_write_input = |file| {
        first.writes.contains(file)
            || (first.is_unknown && first.reads.contains(file) && !later.reads_checks_from(file))
    };
    earlier.number == 0
        || first.changes_shell
        || (first.may_write() && second.may_read_outputs())
        || second.reads.iter().any(may_write_input)
}
