//! Finds RUN lines whose continuation has come apart from their first part.

use std::ops::Range;

use bstr::ByteSlice;

use super::finding::{Flaw, Rule, line_start};
use super::heads::has_english;
use super::source::Source;

pub fn lost_continuations(source: &Source) -> Vec<Flaw> {
    let (text, spans) = (source.text, &source.usage.run_spans);
    let flaws = spans.iter().enumerate().filter_map(|(place, span)| {
        let is_open = text[span.clone()].trim_ascii_end().ends_with(b"\\");
        let start = span.end + text[span.end..].find_byte(b'\n')? + 1;
        let next_run = spans
            .get(place + 1)
            .filter(|next| line_start(text, next.start) == start);
        let (rest, message, fix) = match next_run {
            Some(_) if is_open => return None,
            Some(next) => (
                Some(trimmed(text, next.clone()))
                    .filter(|rest| starts_midway(&text[rest.clone()]))?,
                "this goes on from the RUN line above, which doesn't end in `\\`",
                "end the line above with `\\`",
            ),
            None => {
                let leader =
                    text[line_start(text, span.start)..span.start].strip_suffix(b"RUN:")?;
                let line = text[start..].lines().next()?;
                let comment = line.trim_ascii_start().strip_prefix(leader.trim_ascii())?;
                let rest = trimmed(text, start + line.len() - comment.len()..start + line.len());
                (
                    Some(rest).filter(|rest| {
                        is_rest_of_command(&text[rest.clone()], &text[span.clone()])
                    })?,
                    "this looks like the rest of the RUN line above, but lit doesn't run it",
                    "start it with `RUN:`, and end the line above with `\\`",
                )
            }
        };
        Some(Flaw {
            rule: Rule::LostContinuation,
            subjects: vec![text[rest.clone()].to_str_lossy().into()],
            span: rest,
            message: message.into(),
            fix: fix.into(),
        })
    });
    flaws.collect()
}

fn trimmed(text: &[u8], span: Range<usize>) -> Range<usize> {
    let start = span.end - text[span.clone()].trim_ascii_start().len();
    start..start + text[span].trim_ascii().len()
}

/// Whether `text` starts as no command does: with an option, a pipe or a redirection.
fn starts_midway(text: &[u8]) -> bool {
    match text {
        [b'-', b'-', letter, ..] | [b'-', letter, ..] if letter.is_ascii_alphabetic() => true,
        [b'|', b' ' | b'A'..=b'z', ..]
        | [b'<' | b'>', b' ', b'%', ..]
        | [b'<' | b'>', b'%', ..] => true,
        _ => text.starts_with(b"2>&1"),
    }
}

/// Whether a comment below the RUN line `run` is a part of a command, and no remark about it.
fn is_rest_of_command(comment: &[u8], run: &[u8]) -> bool {
    let has = |text: &[u8], part: &str| text.to_ascii_lowercase().contains_str(part);
    let is_shell = ["%s", "%t", "filecheck"]
        .iter()
        .any(|sign| has(comment, sign))
        || comment.ends_with(b"\\");
    // Options alone are often a note of other ways to run the test, unless the line lacks its input.
    let is_all_options = comment.fields().all(|word| word.starts_with(b"-"))
        && (!has(run, "%s") && !has(run, "%t") || run.trim_ascii_end().ends_with(b"\\"));
    let starts_with_input = comment.starts_with(b"%s ") || comment.starts_with(b"FileCheck ");
    (starts_midway(comment) && !has_english(comment) && (is_shell || is_all_options))
        || (starts_with_input
            && has(comment, "filecheck")
            && has(comment, "%s")
            && !has(run, "filecheck"))
}
