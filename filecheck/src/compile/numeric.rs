//! Parses a numeric block: `[[#%format, NAME: == expression]]`, of which every part is optional.

use std::ops::Range;

use bstr::ByteSlice;
use num_bigint::BigInt;

use super::expression::ExpressionParser;
use super::variables::{Variables, leading_name};
use super::{Diagnostic, Rejection};
use crate::number::{Expression, Format, parse_integer};
use crate::syntax::trim_blanks;

const BAD_FORMAT: &str = "invalid matching format specification in expression";

pub(super) struct NumericBlock {
    pub format: Format,
    pub defines: Option<usize>,
    pub expression: Option<Expression>,
}

impl NumericBlock {
    /// Parses the block at `span`. `line` is the directive's line, or `None` on the command line.
    pub fn parse<'a>(
        text: &'a [u8],
        mut span: Range<usize>,
        line: Option<usize>,
        variables: &mut Variables<'a>,
    ) -> Result<Self, Rejection> {
        let (explicit, precision) = take_format(text, &mut span)?;
        let name = text[span.clone()]
            .find_byte(b':')
            .map(|len| span.start..span.start + len);
        span.start = name.as_ref().map_or(span.start, |name| name.end + 1);

        let (expression, implicit) = ExpressionParser::new(text, span, line, variables).parse()?;
        let format = match explicit {
            Some(format) => format,
            None => implicit?.unwrap_or(Format {
                precision,
                ..Format::UNSIGNED
            }),
        };
        let defines = name.map(|name| define(text, name, format, line, variables));
        Ok(Self {
            format,
            defines: defines.transpose()?,
            expression,
        })
    }

    /// Parses the old form `[[@LINE+1]]`.
    pub fn parse_line_offset<'a>(
        text: &'a [u8],
        mut span: Range<usize>,
        line: Option<usize>,
        variables: &mut Variables<'a>,
    ) -> Result<Self, Rejection> {
        // No format starts with `@`, so this only reports a stray comma.
        take_format(text, &mut span)?;
        let parser = ExpressionParser::new(text, span, line, variables);
        Ok(Self {
            format: Format::UNSIGNED,
            defines: None,
            expression: Some(parser.parse_line_offset()?),
        })
    }
}

/// A format, if a conversion letter was given, and a precision.
type Specifier = (Option<Format>, u16);

/// Moves `span` past its format and comma, if it has them.
fn take_format(text: &[u8], span: &mut Range<usize>) -> Result<Specifier, Diagnostic> {
    let start = span.start;
    // A comma after a parenthesis separates a function's arguments.
    match text[span.clone()].find_byteset(b",(") {
        Some(len) if text[start + len] == b',' => {
            span.start += len + 1;
            parse_format(text, start..start + len)
        }
        _ => Ok((None, 0)),
    }
}

fn parse_format(text: &[u8], span: Range<usize>) -> Result<Specifier, Diagnostic> {
    let span = trim_blanks(text, span);
    let fail = |rest: &[u8], message| Err(Diagnostic::new(span.end - rest.len(), message));
    let whole = &text[span.clone()];
    let Some(flags) = whole.strip_prefix(b"%") else {
        return fail(whole, BAD_FORMAT);
    };
    let prefixed = flags.starts_with(b"#");
    let mut rest = &flags[usize::from(prefixed)..];

    let mut precision = 0;
    if let Some(digits) = rest.strip_prefix(b".") {
        let Some((Ok(value), len)) =
            leading_integer(digits, 10).map(|(n, len)| (n.try_into(), len))
        else {
            return fail(digits, "invalid precision in format specifier");
        };
        (precision, rest) = (value, &digits[len..]);
    }
    if rest.first().is_some_and(|letter| !b"udxX".contains(letter)) {
        return fail(rest, "invalid format specifier in expression");
    }
    let format = rest.split_off_first().map(|&conversion| Format {
        conversion,
        precision,
        prefixed,
    });
    if prefixed && !format.is_some_and(Format::is_hex) {
        return fail(flags, "alternate form only supported for hex values");
    }
    if !rest.is_empty() {
        return fail(rest.trim_ascii_start(), BAD_FORMAT);
    }
    Ok((format, precision))
}

/// The number that `text` starts with, and its length.
pub(super) fn leading_integer(text: &[u8], radix: u32) -> Option<(BigInt, usize)> {
    let digits = text.iter().take_while(|&&b| char::from(b).is_digit(radix));
    let len = digits.count();
    Some((parse_integer(&text[..len], radix)?, len))
}

fn define<'a>(
    text: &'a [u8],
    span: Range<usize>,
    format: Format,
    line: Option<usize>,
    variables: &mut Variables<'a>,
) -> Result<usize, Diagnostic> {
    let start = trim_blanks(text, span.clone()).start;
    let name = leading_name(text, start..span.end)?;
    let rest = trim_blanks(text, start + name.len()..span.end);
    let id = variables.id(name);
    let variable = &mut variables.all[id];
    let (at, problem) = if name.starts_with('@') {
        (
            start,
            "definition of pseudo numeric variable unsupported".into(),
        )
    } else if variable.is_string {
        (
            start,
            format!("string variable with name '{name}' already exists"),
        )
    } else if !rest.is_empty() {
        (
            rest.start,
            "unexpected characters after numeric variable name".into(),
        )
    } else if variable.format.is_some_and(|earlier| earlier != format) {
        (
            rest.start,
            "format different from previous variable definition".into(),
        )
    } else {
        if variable.format.replace(format).is_none() {
            variable.first_defined_on = line;
        }
        return Ok(id);
    };
    Err(Diagnostic::new(at, problem))
}
