//! A test's log, in lit's format: people read it, but scripts and lit's own tests parse it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use crate::script::{self, RunLine};
use crate::shell::{Capture, CommandResult, Launch, Reason, SyntaxError, Trace};

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Full,
    /// Without the commands that succeeded and printed nothing.
    Brief,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub detail: Detail,
    /// How many characters of each output to show.
    pub output_limit: usize,
    pub has_timeout: bool,
    pub lit_release: u32,
}

pub fn whole(status: i32, stopped_by: Option<Reason>, stdout: &str, stderr: &str) -> String {
    let mut log = format!("Exit Code: {status}\n");
    if let Some(Reason::Timeout(limit)) = stopped_by {
        log += &format!(
            "Timeout: Reached timeout of {} seconds\n",
            limit.as_secs_f64()
        );
    }
    log.push('\n');
    for (name, text) in [("stdout", stdout), ("stderr", stderr)] {
        if !text.is_empty() {
            log.extend(["Command Output (", name, "):\n--\n", text, "\n--\n"]);
        }
    }
    log
}

pub fn syntax_error(line: &RunLine, error: &SyntaxError) -> String {
    let text = format!(
        "# shell parser error on {}: {}  ({error})\n",
        line.label(),
        line.text()
    );
    whole(1, None, &text, "")
}

/// The log for a line that can't be expanded. It imitates lit's Python exception, whose name some
/// suites' own tests match.
pub fn expansion_error(error: &script::Error) -> String {
    format!("Exception during script execution:\nValueError: {error}\n")
}

/// Formats the lines up to the first that failed, each with what its commands did.
pub fn trace(lines: &[RunLine], traces: &[Option<Trace>], style: Style) -> String {
    let mut log = String::new();
    for (line, trace) in lines.iter().zip(traces.iter().flatten()) {
        match trace.text.as_deref().unwrap_or(&line.text()) {
            "" => log.extend(["# ", &line.label(), " has no command after substitutions\n"]),
            text => log.extend(["# ", &line.label(), "\n", text, "\n"]),
        }
        trace
            .commands
            .iter()
            .for_each(|result| command(&mut log, result, style));
        if trace.has_failed() {
            break;
        }
    }
    log
}

/// Formats the notes that follow lit's log: which of the suite's programs rlit replaced with its
/// own and, if the test failed, which commands ran warm.
pub fn notes(lines: &[RunLine], traces: &[Option<Trace>]) -> String {
    let (mut replaced, mut warm, mut has_failed) = (BTreeSet::new(), Vec::new(), false);
    for (line, trace) in lines.iter().zip(traces.iter().flatten()) {
        for result in &trace.commands {
            match (
                &result.launch,
                result.program.as_deref().and_then(Path::file_name),
            ) {
                (
                    Launch::InProcess {
                        replaces: Some(file),
                        ..
                    },
                    _,
                ) => _ = replaced.insert(file.display().to_string()),
                (Launch::Warm, Some(name)) => {
                    warm.push(format!("{} at line {}", name.display(), line.number))
                }
                _ => {}
            }
        }
        has_failed = trace.has_failed();
        if has_failed {
            break;
        }
    }
    let mut notes = String::new();
    if !replaced.is_empty() {
        let list = Vec::from_iter(replaced).join(", ");
        notes += &format!("Replaced by rlit's own (--external-filecheck starts each): {list}\n");
    }
    if has_failed && !warm.is_empty() {
        let list = warm.join(", ");
        notes += &format!("Ran warm (--no-warm starts each afresh): {list}\n");
    }
    notes
}

fn command(log: &mut String, result: &CommandResult, style: Style) {
    let is_silent = result.stdout.is_blank() && result.stderr.is_blank();
    let is_dull = is_silent && result.status == 0;
    if is_dull && style.detail == Detail::Brief {
        return;
    }
    log.extend(["# executed command: ", &result.command, "\n"]);
    if is_dull && !style.has_timeout {
        return;
    }
    for (name, contents) in &result.redirected {
        frame(
            log,
            &format!("redirected output from '{name}'"),
            contents,
            style,
        );
    }
    frame(log, "command stdout", &result.stdout, style);
    frame(log, "command stderr", &result.stderr, style);
    if is_silent {
        log.push_str("# note: command had no output on stdout or stderr\n");
    }
    if result.status != 0 {
        log.push_str(&format!(
            "# error: command failed with exit status: {}\n",
            result.status
        ));
    }
    if result.stopped && style.has_timeout {
        log.push_str("# error: command reached timeout: True\n");
    }
}

const RESET_COLOR: &str = "\x1b[0m";

/// Draws a box around `output`. Colours in the text continue across lines, and don't affect the
/// box.
fn frame(log: &mut String, title: &str, output: &Capture, style: Style) {
    let limit = style.output_limit;
    if output.is_blank() {
        return;
    }
    let mut text = output.text();
    let mut footer = String::new();
    if let Some((end, _)) = text.char_indices().nth(limit) {
        footer += "data was truncated";
        if style.lit_release >= 23 {
            footer += &format!(
                " ({limit}/{}) (change limit with -D output_limit=N)",
                output.written()
            );
        }
        text = Cow::Owned([&text[..end], "\n...\n"].concat());
    }
    log.push_str(&format!("# .---{title:-<26}\n"));
    let mut color = None;
    for line in text.lines().flat_map(|line| line.split('\r')) {
        match color {
            Some(color) => log.extend([RESET_COLOR, "# | ", color, line, "\n"]),
            None => log.extend(["# | ", line, "\n"]),
        }
        color = last_color(line)
            .or(color)
            .filter(|&color| color != RESET_COLOR && color != "\x1b[m");
    }
    log.extend(color.map(|_| RESET_COLOR));
    log.push_str(&format!("# `---{footer:-<26}\n"));
}

fn last_color(line: &str) -> Option<&str> {
    let from_escape = &line[line.rfind("\x1b[")?..];
    Some(&from_escape[..=from_escape.find('m')?])
}
