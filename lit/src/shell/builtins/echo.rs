//! `echo`, of which lit has two: its own for a command that stands alone, and the system's in a
//! pipeline. rlit replaces the system's only when `-n` is the only option.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use rlit_tool::Invocation;

use crate::shell::redirect::{Output, Streams};
use crate::shell::results::Abort;
use crate::shell::{Capture, Redirect, Shell, Word, files};

/// Whether `args` have no option other than `-n`.
pub fn is_plain(args: &[OsString]) -> bool {
    let (_, operands) = split_options(&args[1..], &["-n"]);
    let first = operands.first().map(|word| word.as_bytes());
    first.is_none_or(|word| !word.starts_with(b"-"))
}

/// The system's `echo`, for arguments that are [plain](is_plain).
pub fn run(call: Invocation) -> u8 {
    let (options, operands) = split_options(&call.args[1..], &["-n"]);
    let text = line(operands, options.is_empty());
    super::finish(
        call.stdout
            .write_all(&text)
            .map(|()| 0)
            .map_err(|error| format!("echo: {error}")),
        call.stderr,
    )
}

pub fn builtin(
    name: &str,
    shell: &Shell,
    words: &[Word],
    redirects: &[Redirect],
    log: &mut Capture,
) -> Result<(), Abort> {
    let streams = Streams::open(redirects, &shell.cwd)?;
    if streams.stdin.is_some() || !matches!(streams.stderr, Output::Log) {
        return Err(Abort::Failed(format!(
            "stdin and stderr redirects not supported for {name}"
        )));
    }
    let words: Vec<_> = words
        .iter()
        .flat_map(|word| files::expand(word, &shell.cwd))
        .collect();
    let (options, operands) = split_options(&words, &["-e", "-n"]);
    let has = |option: &str| options.iter().any(|given| given == option);
    let unescaped = has("-e").then(|| {
        operands
            .iter()
            .map(|word| unescape(word.as_bytes()).into())
            .collect::<Vec<_>>()
    });
    let text = line(unescaped.as_deref().unwrap_or(operands), !has("-n"));
    match streams.stdout {
        Output::File(mut file) => file.write_all(&text),
        _ => log.write_all(&text),
    }
    .map_err(|error| Abort::Failed(format!("{name}: {error}")))
}

fn split_options<'w>(words: &'w [OsString], known: &[&str]) -> (&'w [OsString], &'w [OsString]) {
    words.split_at(
        words
            .iter()
            .take_while(|&word| known.iter().any(|option| word == option))
            .count(),
    )
}

fn line(operands: &[OsString], ends_line: bool) -> Vec<u8> {
    let mut text = operands.join(" ".as_ref()).into_encoded_bytes();
    text.extend(ends_line.then_some(b'\n'));
    text
}

/// Decodes Python's backslash escapes. As in lit, each byte is a Latin-1 character, and the result
/// is UTF-8.
fn unescape(mut rest: &[u8]) -> String {
    let mut text = String::new();
    while let Some(&byte) = rest.split_off_first() {
        let (c, length) = (byte == b'\\')
            .then(|| escape(rest))
            .flatten()
            .unwrap_or((byte.into(), 0));
        text.push(c);
        rest = &rest[length..];
    }
    text
}

/// Decodes the escape at the start of `text`, which follows a backslash. Returns the character and
/// the number of bytes used.
fn escape(text: &[u8]) -> Option<(char, usize)> {
    const LETTERS: &[u8] = br#"\'"abfnrtv"#;
    const MEANINGS: &[u8] = b"\\'\"\x07\x08\x0c\n\r\t\x0b";
    let (digits, radix) = match text.first()? {
        b'x' => (1..3, 16),
        b'u' => (1..5, 16),
        b'U' => (1..9, 16),
        b'0'..=b'7' => (
            0..text
                .iter()
                .take(3)
                .take_while(|byte| matches!(byte, b'0'..=b'7'))
                .count(),
            8,
        ),
        letter => {
            return Some((
                MEANINGS[LETTERS.iter().position(|known| known == letter)?].into(),
                1,
            ));
        }
    };
    let length = digits.end;
    let code = u32::from_str_radix(str::from_utf8(text.get(digits)?).ok()?, radix).ok()?;
    Some((char::from_u32(code)?, length))
}
