//! Turns check lines back into the code that they stand for.

use rlit_filecheck::syntax::{Kind, Piece, pieces};
use rlit_update_checks::{Block, Check};
use rustc_hash::FxHashMap;

use crate::text::printable;

/// What generators put at the start of a variable's regex, and so of its value.
const SIGILS: [&str; 6] = ["label %", "%", "!", "#", "@", "0x"];
/// Regexes that generators write for plain text.
const ESCAPES: [(&str, &str); 7] = [
    ("  $", ""),
    ("$", ""),
    ("^", ""),
    ("[^@]+", ""),
    (r"\[\[", "[["),
    (r"\{\{", "{{"),
    (r"\[", "["),
];

/// The lines of `block`, with `[[MUL:%[0-9]+]]` and `[[MUL]]` as `%mul`. A `-SAME` check continues
/// its line.
pub fn lines(block: &Block) -> Vec<String> {
    let mut sigils = FxHashMap::default();
    for pattern in block.checks.iter().map(Check::pattern) {
        for piece in pieces(pattern.as_bytes(), 0..pattern.len()).flatten() {
            if let Piece::Capture { name, regex } = piece {
                sigils.insert(&pattern[name], sigil(&pattern[regex]));
            }
        }
    }
    let mut lines: Vec<String> = Vec::with_capacity(block.checks.len());
    for check in &block.checks {
        let code = tidy(&code(check.pattern(), &sigils));
        match (check.kind, lines.last_mut()) {
            (Kind::Same, Some(line)) => {
                let is_joined = line.ends_with('(') || code.starts_with(['(', ')']);
                line.extend([if is_joined { "" } else { " " }, &code]);
            }
            (Kind::Plain | Kind::Next | Kind::Empty | Kind::Label, _) => lines.push(code),
            _ => lines.push(spelled_out(check)),
        }
    }
    lines
}

/// A check as the test spells it, under the prefix `CHECK`.
pub fn spelled_out(check: &Check) -> String {
    tidy(&format!("CHECK{}", check.after_prefix()))
}

fn sigil(regex: &str) -> &'static str {
    let sigil = SIGILS.into_iter().find(|sigil| regex.starts_with(sigil));
    sigil.unwrap_or_default()
}

fn code(pattern: &str, sigils: &FxHashMap<&str, &str>) -> String {
    let mut code = String::with_capacity(pattern.len());
    for piece in pieces(pattern.as_bytes(), 0..pattern.len()) {
        match piece {
            Err(_) => return pattern.into(),
            Ok(Piece::Text(text)) => code.push_str(&pattern[text]),
            Ok(Piece::Regex(regex)) => {
                let whole = &pattern[regex.start - 2..regex.end + 2];
                let escape = ESCAPES
                    .iter()
                    .find(|escape| escape.0 == &pattern[regex.clone()]);
                code.push_str(escape.map_or(whole, |escape| escape.1));
            }
            Ok(Piece::Numeric(body)) => code.push_str(&pattern[body.start - 3..body.end + 2]),
            Ok(Piece::Capture { name, regex }) => {
                let (name, regex) = (&pattern[name], &pattern[regex]);
                let colon = if regex.ends_with(':') { ":" } else { "" };
                code.extend([sigil(regex), &name.to_ascii_lowercase(), colon]);
            }
            Ok(Piece::Use(name)) => {
                // Only globals are defined in another function, and their sigil is left to metadata.
                let outer = if code.ends_with(['#', '@', '%', '!']) {
                    ""
                } else {
                    "!"
                };
                let sigil = sigils.get(&pattern[name.clone()]).unwrap_or(&outer);
                code.extend([*sigil, &pattern[name].to_ascii_lowercase()]);
            }
        }
    }
    code
}

/// `text` with single blanks, and safe to print.
fn tidy(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    if is_plain && !text.contains("  ") {
        return text.trim_ascii().into();
    }
    printable(Vec::from_iter(text.split_ascii_whitespace()).join(" "))
}
