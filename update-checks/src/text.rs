//! Small scanners that the formats share. They are written by hand because each runs on every line
//! of a compiler's output, where compiling and starting a regex would cost more than the scan.
pub(crate) use rlit_tool::text::count as counted;

/// A regex that is compiled when it is first used.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid regex"));
        &*REGEX
    }};
}
pub(crate) use regex;

pub(crate) const BLANKS: [char; 2] = [' ', '\t'];

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `byte` can be part of an IR name that needs no quotes.
pub(crate) fn is_name(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'$' | b'.' | b'-')
}

pub(crate) fn is_digit(byte: u8) -> bool {
    byte.is_ascii_digit()
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(is_digit)
}

/// Splits off the longest start of `text` whose bytes are all in `class`, a set of ASCII bytes.
pub(crate) fn span(text: &str, class: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| class(byte)).count())
}

/// As [`span`], where the start may not be empty.
pub(crate) fn token(text: &str, class: impl Fn(u8) -> bool) -> Option<(&str, &str)> {
    Some(span(text, class)).filter(|(token, _)| !token.is_empty())
}

pub(crate) fn without_trailing_digits(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// What follows the `;`, `#` or `//` of a line that is only a comment.
pub(crate) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_ascii_start();
    let rest = line.strip_prefix([';', '#']).or(line.strip_prefix("//"));
    rest.map(str::trim_ascii_start)
}

/// The lines of `text` without their ends, each with its offset.
pub(crate) fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let unterminated = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let mut next = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain(unterminated);
    ends.map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        (start, &text[start..end])
    })
}

/// The first few of `items`, for a message.
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    rlit_tool::text::some_of(items, 6)
}
