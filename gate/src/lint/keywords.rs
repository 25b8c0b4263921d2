//! Lines that lit passes over because their keyword is spelled wrongly.

use bstr::ByteSlice;
use rlit_lit::script::feature_names;

use super::features;
use super::finding::{Flaw, Rule, line_spans};
use super::heads::Head;
use super::near::is_near;
use super::source::Source;

struct Keyword {
    name: &'static str,
    /// Whether the rest of a line is what this keyword takes.
    fits: fn(&[u8]) -> bool,
    consequence: &'static str,
}

const KEYWORDS: [Keyword; 4] = [
    Keyword {
        name: "RUN",
        fits: is_command,
        consequence: "this command never runs",
    },
    Keyword {
        name: "REQUIRES",
        fits: is_condition,
        consequence: "the test runs everywhere",
    },
    Keyword {
        name: "UNSUPPORTED",
        fits: is_condition,
        consequence: "the test runs everywhere",
    },
    Keyword {
        name: "XFAIL",
        fits: is_condition,
        consequence: "the test is expected to pass",
    },
];

pub fn misspelled(head: &Head) -> Option<Flaw> {
    let keyword = KEYWORDS
        .iter()
        .find(|keyword| is_near(head.word, keyword.name))?;
    let blanks = head.rest.len() - head.rest.trim_ascii_start().len();
    let more = match &head.rest[blanks..] {
        [b':' | b';', ..] => blanks + 1,
        _ if blanks > 0 => 0,
        _ => return None,
    };
    let wrong = format!("{}{}", head.word, head.rest[..more].as_bstr());
    let right = format!("{}:", keyword.name);
    // `Run llc on %s` and `Unsupported: -O0` are notes.
    let rest = head.rest[more..].trim_ascii();
    let is_plain_slip = wrong.eq_ignore_ascii_case(&right)
        && if keyword.name == "RUN" {
            !head.is_prose()
        } else {
            names_known_features(rest)
        };
    let is_note = head.word.contains(|c: char| c.is_ascii_lowercase()) && !is_plain_slip;
    // lit finds its keywords inside longer words too.
    if wrong.ends_with(&right) || is_note || !(keyword.fits)(rest) {
        return None;
    }
    Some(Flaw {
        rule: Rule::MisspelledKeyword,
        span: head.span(more),
        message: format!("lit doesn't know `{wrong}`, so {}", keyword.consequence),
        fix: format!("write `{right}`"),
        subjects: vec![format!("{}{}", head.word, head.rest.as_bstr())],
    })
}

/// Finds a line that lit refuses. lit says so only if the test's folder is supported on the
/// machine.
pub fn malformed(source: &Source) -> Option<Flaw> {
    let error = source
        .usage
        .error
        .as_ref()
        .filter(|_| source.text.contains_str("RUN:"))?;
    let cause = error.message.lines().next()?;
    Some(Flaw {
        rule: Rule::MisspelledKeyword,
        span: line_spans(source.text).nth(error.line.checked_sub(1)?)?,
        message: format!("lit refuses this line: {cause}"),
        fix: "correct it, or reword it if it is not meant for lit".into(),
        subjects: vec![cause.into()],
    })
}

fn is_command(text: &[u8]) -> bool {
    ["%s", "%t", "%S", "| ", " \\"]
        .iter()
        .any(|sign| text.contains_str(sign))
}

/// Whether `text` is feature names with an operator or a comma between each two.
fn is_condition(text: &[u8]) -> bool {
    let mut operands = text.split(|byte| b",&|".contains(byte));
    !text.is_empty() && operands.all(|operand| operand.fields().count() <= 1)
}

fn names_known_features(text: &[u8]) -> bool {
    let text = text.to_str_lossy();
    let mut names = text.split(',').flat_map(feature_names);
    text == "*" || names.any(|name| features::is_known(name) || name.starts_with("target="))
}
