//! Steps that prepare any dialect's text for checking: the user's filters, blanks and escapes.

use std::borrow::Cow;

use fancy_regex::Regex;
use rlit_lit::script::python;

use super::Printed;
use crate::settings::Filter;
use crate::text::{BLANKS, is_blank, span, without_trailing_digits};
use crate::{Error, Settings, Test};

/// A test's options with their regular expressions compiled.
pub(crate) struct Rules<'a> {
    pub settings: &'a Settings,
    filters: Vec<(Filter, Regex)>,
    /// With the pattern as the user wrote it.
    pub replaced_values: Vec<(&'a str, Regex)>,
    /// The test's checks of `!DIFile` nodes, from that word on.
    pub checked_files: Vec<&'a str>,
    checked_functions: Vec<Regex>,
    checked_globals: Vec<Regex>,
    hex_globals: Vec<Regex>,
}

impl<'a> Rules<'a> {
    pub fn new(test: &'a Test) -> Result<Self, Error> {
        const FILE_CHECK: &str = r#"!DIFile(filename: "{{.*}}"#;
        let settings = test.settings();
        let files = test
            .source
            .lines_containing(FILE_CHECK)
            .map(|index| test.source.line(index));
        let compile = |pattern: &str| python::regex(pattern).map_err(|cause| Error::at(1, cause));
        let globals = |sigil: &str, names: &[String]| -> Result<Vec<Regex>, Error> {
            let definition = |name| compile(&format!("^{sigil}{name} = "));
            names.iter().map(definition).collect()
        };
        let filter = |(kind, regex): &(Filter, String)| Ok((*kind, compile(regex)?));
        let replaced = |regex: &'a String| Ok((regex.as_str(), compile(regex)?));
        let replaced_values = settings.replace_value_regex.iter().map(replaced);
        Ok(Self {
            settings,
            filters: settings
                .filters
                .iter()
                .map(filter)
                .collect::<Result<_, Error>>()?,
            replaced_values: replaced_values.collect::<Result<_, Error>>()?,
            checked_files: files
                .filter_map(|line| line.get(line.find(FILE_CHECK)?..))
                .collect(),
            checked_functions: settings
                .functions
                .iter()
                .map(|regex| compile(regex))
                .collect::<Result<_, _>>()?,
            checked_globals: globals("[@!]", &settings.global_value_regex)?,
            hex_globals: globals("@", &settings.global_hex_value_regex)?,
        })
    }

    pub fn checks_function(&self, name: &str) -> bool {
        let mut patterns = self.checked_functions.iter();
        self.checked_functions.is_empty() || patterns.any(|regex| matches(regex, name))
    }

    pub fn checks_global(&self, definition: &str) -> bool {
        let mut patterns = self.checked_globals.iter();
        self.checked_globals.is_empty() || patterns.any(|regex| matches(regex, definition))
    }

    pub fn wants_hex(&self, definition: &str) -> bool {
        self.hex_globals
            .iter()
            .any(|regex| matches(regex, definition))
    }

    /// The lines of `body` that the filters let through.
    pub fn filter<'b>(&self, body: &'b str) -> Cow<'b, str> {
        if self.filters.is_empty() {
            return body.into();
        }
        let lines = body.lines().take(self.lines_until_cut(body.lines()));
        Vec::from_iter(lines.filter(|line| self.keeps(line)))
            .join("\n")
            .into()
    }

    /// How many of `lines` come before those that `--filter-out-after` drops.
    pub fn lines_until_cut<'l>(&self, mut lines: impl Iterator<Item = &'l str>) -> usize {
        let last = lines.position(|line| self.first_match(line, true).is_some());
        last.map_or(usize::MAX, |index| index + 1)
    }

    /// Whether `--filter` and `--filter-out` let `line` through.
    pub fn keeps(&self, line: &str) -> bool {
        let keeps_others = || self.filters.iter().all(|(kind, _)| *kind != Filter::Keep);
        (self.first_match(line, false)).map_or_else(keeps_others, |kind| kind == Filter::Keep)
    }

    fn first_match(&self, line: &str, is_cut: bool) -> Option<Filter> {
        let mut filters = self.filters.iter();
        let found = filters
            .find(|(kind, regex)| (*kind == Filter::DropAfter) == is_cut && matches(regex, line));
        found.map(|(kind, _)| *kind)
    }
}

/// Whether `regex` matches `text`. A pattern that backtracks past its limit counts as not matching.
fn matches(regex: &Regex, text: &str) -> bool {
    regex.is_match(text).unwrap_or(false)
}

/// Cuts the body of a function named `stress...` to its last line, which by LLVM's convention is
/// all that is checked.
pub(super) fn shorten_stress_test(mut function: Printed) -> Printed {
    if function.name.starts_with("stress") {
        let last = function.body.lines().last().unwrap_or_default().to_owned();
        let whole = std::mem::replace(&mut function.body, last);
        function.loose_body.get_or_insert(whole);
    }
    function
}

/// Turns text that FileCheck or lit would read as syntax into regexes that match it.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    escape_runs(text, b"[{")
}

/// As [`escape`], for runs of any of the characters in `doubled`.
pub(super) fn escape_runs<'t>(text: &'t str, doubled: &[u8]) -> Cow<'t, str> {
    let contains = |needle: &[u8]| memchr::memmem::find(text.as_bytes(), needle).is_some();
    let mut result = Cow::Borrowed(text);
    if doubled.iter().any(|&byte| contains(&[byte, byte])) {
        let escaped = text
            .as_bytes()
            .chunk_by(|a, b| a == b)
            .flat_map(|run| match run {
                [byte, _, ..] if doubled.contains(byte) => {
                    [b"{{", &[b'\\', *byte].repeat(run.len())[..], b"}}"].concat()
                }
                _ => run.to_vec(),
            });
        result = String::from_utf8_lossy(&escaped.collect::<Vec<u8>>())
            .into_owned()
            .into();
    }
    // The second stands for bytes that are not UTF-8.
    for (found, pattern) in [("RUN:", "{{RUN}}:"), ("\u{fffd}", "{{.+}}")] {
        if contains(found.as_bytes()) {
            result = result.replace(found, pattern).into();
        }
    }
    result
}

/// Squeezes the blanks of a line of assembly. An indent becomes two or three columns, and other
/// runs of blanks one space.
pub(super) fn squeeze_assembly(line: &str, out: &mut String) {
    let (indent, mut rest) = span(line.trim_end_matches(BLANKS), is_blank);
    out.push_str(match indent.as_bytes() {
        [] => "",
        [b' '] => " ",
        [b'\t'] | [b' ', ..] => "  ",
        _ => "   ",
    });
    while let Some(blank) = rest.bytes().position(is_blank) {
        out.extend([&rest[..blank], " "]);
        rest = span(&rest[blank..], is_blank).1;
    }
    out.push_str(rest);
}

/// Squeezes the blanks of IR or an analysis. Indents stay, with tab stops every two columns, and
/// other runs of blanks become one space. As in LLVM's scripts, a line whose first word is one
/// character loses its indent.
pub(super) fn squeeze_text(text: &str, drops_attributes: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for (number, line) in text.split('\n').enumerate() {
        let (mut indent, mut rest) = span(line, is_blank);
        if rest.as_bytes().get(1).copied().is_some_and(is_blank) {
            // The very first character of the text is exempt.
            indent = &indent[..indent.len().min(usize::from(number == 0))];
        }
        rest = rest.trim_end_matches(BLANKS);
        while let Some(shorter) = without_attribute_group(rest).filter(|_| drops_attributes) {
            rest = shorter.trim_end_matches(BLANKS);
        }
        if number > 0 {
            out.push('\n');
        }
        let widen = |width, byte| {
            if byte == b'\t' {
                width / 2 * 2 + 2
            } else {
                width + 1
            }
        };
        let width = if rest.is_empty() {
            0
        } else {
            indent.bytes().fold(0, widen)
        };
        out.extend(std::iter::repeat_n(' ', width));
        squeeze_assembly(rest, &mut out);
    }
    out
}

fn without_attribute_group(line: &str) -> Option<&str> {
    let shorter = without_trailing_digits(line);
    shorter
        .strip_suffix('#')
        .filter(|_| shorter.len() < line.len())
}

/// `line` without the comment that starts with `opener`.
pub(crate) fn without_comment<'t>(line: &'t str, opener: &str) -> &'t str {
    let mut semicolons = memchr::memchr_iter(b';', line.as_bytes());
    let start = semicolons.find(|&at| line[at..].starts_with(opener));
    start.map_or(line, |start| line[..start].trim_ascii_end())
}

/// The lines of `text` without their comments. A line that is only a comment disappears.
pub(super) fn uncommented_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text
        .lines()
        .filter(|line| !line.trim_ascii_start().starts_with(';'));
    lines.map(|line| without_comment(line, ";"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn syntax_in_output_is_escaped() {
        assert_eq!(
            escape("[[2 x i8] {{a}} [x]"),
            r"{{\[\[}}2 x i8] {{\{\{}}a}} [x]"
        );
        assert_eq!(escape("DRY_RUN: é"), "DRY_{{RUN}}: é");
    }

    #[test]
    fn blanks_are_squeezed() {
        let mut line = String::new();
        squeeze_assembly("\tmov\t a,  b \t", &mut line);
        assert_eq!(line, "  mov a, b");
        let text = "\tcall  @f() #1 #2\n    ] x\n \n";
        assert_eq!(squeeze_text(text, true), "  call @f()\n] x\n\n");
    }
}
