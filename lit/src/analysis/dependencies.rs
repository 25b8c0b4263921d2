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
        // Some options make a compiler write a file that its line doesn't name. Only the scratch
        // files are safe from that, and only while no line has entered their folder.
        let has_moved = earlier.iter().any(|other| other.effects.changes_shell);
        let needs_all = line.effects.may_read_outputs()
            && (has_moved || !line.effects.outputs_are_scratch || line.effects.is_unknown);
        for (other, is_needed) in earlier.iter().zip(&mut is_needed) {
            *is_needed |= needs_all || prepares(other, line);
        }
    }
    let needed = lines.iter().zip(is_needed).filter(|&(_, needed)| needed);
    needed.map(|(line, _)| line).collect()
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
