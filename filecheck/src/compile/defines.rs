//! Reads the variables that `-D` defines.

use std::ops::Range;

use bstr::ByteSlice;

use super::numeric::NumericBlock;
use super::script::Script;
use super::variables::{Value, Variables, leading_name};
use super::{Diagnostic, Rejection};
use crate::number::Fault;

/// Defines the variables of the `-D` options. The error reports every bad definition, not just the
/// first.
pub(super) fn define_all<'a>(
    script: &'a Script,
    defines: &[Vec<u8>],
    variables: &mut Variables<'a>,
) -> Result<(), Rejection> {
    let unreadable: Vec<_> = defines
        .iter()
        .filter_map(|define| lacks_a_part(define))
        .collect();
    if !unreadable.is_empty() {
        return Err(Rejection::of(unreadable));
    }
    let results = script
        .definitions
        .iter()
        .map(|span| match script.text[span.start] {
            b'#' => define_number(&script.text, span.start + 1..span.end, variables),
            _ => Ok(define_string(&script.text, span.clone(), variables)?),
        });
    let diagnostics: Vec<_> = results
        .filter_map(Result::err)
        .flat_map(|r| r.diagnostics)
        .collect();
    if diagnostics.is_empty() {
        Ok(())
    } else {
        Err(Rejection::of(diagnostics).spaced())
    }
}

fn lacks_a_part(define: &[u8]) -> Option<Diagnostic> {
    let part = match define.find_byte(b'=') {
        None => "equal sign",
        Some(0) => "variable name",
        Some(_) => return None,
    };
    let define = define.as_bstr();
    Some(Diagnostic::bare(format!(
        "Missing {part} in command-line definition '-D{define}'"
    )))
}

fn define_string<'a>(
    text: &'a [u8],
    span: Range<usize>,
    variables: &mut Variables<'a>,
) -> Result<(), Diagnostic> {
    let (written, value) = text[span.clone()].split_once_str("=").unwrap_or_default();
    let name = leading_name(text, span.start..span.start + written.len())?;
    if name.starts_with('@') || name.len() != written.len() {
        let message = format!(
            "invalid name in string variable definition '{}'",
            written.as_bstr()
        );
        return Err(Diagnostic::new(span.start, message));
    }
    let id = variables.define_string(name, span.start)?;
    // As in LLVM, the first definition of a string stands, and the last of a number.
    variables.all[id].initial.get_or_insert(Value::Text(value));
    Ok(())
}

fn define_number<'a>(
    text: &'a [u8],
    span: Range<usize>,
    variables: &mut Variables<'a>,
) -> Result<(), Rejection> {
    let block = NumericBlock::parse(text, span.clone(), None, variables)?;
    let (Some(id), Some(expression)) = (block.defines, block.expression) else {
        return Err(
            Diagnostic::new(span.end, "a numeric definition needs a name and a value").into(),
        );
    };
    let all = &mut variables.all;
    let value = expression.evaluate(|id| all[id].initial.as_ref()?.number());
    let describe = |fault: Fault| Diagnostic::bare(fault.message(|id| all[id].name));
    let value =
        value.map_err(|faults| Rejection::of(faults.into_iter().map(describe).collect()))?;
    all[id].initial = Some(Value::Number(value));
    Ok(())
}
