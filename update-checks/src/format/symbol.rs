//! The names of functions, which IR, MIR and assembly each spell in their own way.
//!
//! Throughout the crate a name is as IR prints it, less the `@` and the quotes.

use std::fmt::Write;

use crate::text::{is_name, is_number, token};

/// What object formats and calling conventions put before a name.
const DECORATIONS: [&str; 13] = [
    "", "_", ".L", "L", "L_", "l_", "$", ".", "L..", ".L..", "L#", "#", "@",
];

/// The name at the start of `text`, which follows an `@` in IR, and the rest of `text`.
pub(super) fn parse(text: &str) -> Option<(String, &str)> {
    match text.strip_prefix('"') {
        Some(quoted) => (quoted.split_once('"')).map(|(name, rest)| (escaped(name), rest)),
        None => token(text, is_name).map(|(name, rest)| (name.to_owned(), rest)),
    }
}

/// `name` with an escape for each byte that IR prints as one.
pub(super) fn escaped(name: &str) -> String {
    let mut result = String::with_capacity(name.len());
    for byte in name.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' => result.push(byte.into()),
            _ => _ = write!(result, "\\{byte:02X}"),
        }
    }
    result
}

/// The names that `symbol` may stand for in assembly.
pub(super) fn undecorated(symbol: &str) -> impl Iterator<Item = &str> {
    let forms = [symbol].into_iter().chain(without_argument_size(symbol));
    forms.flat_map(|form| {
        DECORATIONS
            .iter()
            .filter_map(move |lead| form.strip_prefix(lead))
    })
}

/// `symbol` without the `@8` or `@@8` that Windows appends for some calling conventions, if it has
/// that.
pub(super) fn without_argument_size(symbol: &str) -> Option<&str> {
    let (name, size) = symbol.rsplit_once('@')?;
    is_number(size).then(|| name.trim_end_matches('@'))
}
