//! Shows what an update would write.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use similar::{Algorithm, ChangeTag, TextDiff};

/// The time limit for a diff. Past it, the diff is still right but may be longer than it need be.
const DIFF_TIME: Duration = Duration::from_secs(2);
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();
const BOLD: Style = Style::new().bold();

/// A unified diff, which `patch -p0` can apply when it has no colours.
pub fn unified_diff(path: &Path, old: &[u8], new: &[u8], has_color: bool) -> Vec<u8> {
    let mut text = Vec::new();
    let mut line = |style: Style, parts: &[&[u8]]| {
        let style = if has_color { style } else { Style::new() };
        _ = write!(text, "{style}");
        text.extend(parts.concat());
        _ = writeln!(text, "{style:#}");
    };
    for mark in [b"--- ", b"+++ "] {
        line(BOLD, &[mark, path.as_os_str().as_encoded_bytes(), b"\t"]);
    }
    let diff = TextDiff::configure()
        .algorithm(Algorithm::Patience)
        .timeout(DIFF_TIME)
        .diff_lines(old, new);
    for hunk in diff.unified_diff().iter_hunks() {
        line(CYAN, &[hunk.header().to_string().as_bytes()]);
        for change in hunk.iter_changes() {
            let (style, sign) = match change.tag() {
                ChangeTag::Delete => (RED, b"-"),
                ChangeTag::Insert => (GREEN, b"+"),
                ChangeTag::Equal => (Style::new(), b" "),
            };
            let content = change.value().strip_suffix(b"\n");
            line(style, &[sign, content.unwrap_or(change.value())]);
            if content.is_none() {
                line(Style::new(), &[br"\ No newline at end of file"]);
            }
        }
    }
    text
}
