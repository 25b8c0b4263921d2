//! `%if CONDITION %{ TEXT %} %else %{ TEXT %}`.

use super::MAX_NESTING;

/// Says whether a feature expression holds.
pub type Holds<'a> = &'a dyn Fn(&str) -> Result<bool, String>;

pub const IF: &str = "%if ";

/// `line` with each `%if` replaced by the branch that applies.
pub fn choose_branches(mut line: &str, holds: Holds) -> Result<String, String> {
    text(&mut line, 0, holds)
}

/// Reads to the end of the line or, inside a branch, to just before its `%}`.
fn text(rest: &mut &str, depth: usize, holds: Holds) -> Result<String, String> {
    if depth > MAX_NESTING {
        return Err(format!("%if is nested more than {MAX_NESTING} deep"));
    }
    let mut result = String::new();
    loop {
        let is_marker = |at: &str| at.starts_with(IF) || (depth > 0 && at.starts_with("%}"));
        let mut percents = rest.match_indices('%').map(|(index, _)| index);
        let end = percents
            .find(|&index| is_marker(&rest[index..]))
            .unwrap_or(rest.len());
        result.push_str(&rest[..end]);
        *rest = &rest[end..];
        let Some(after_if) = rest.strip_prefix(IF) else {
            return Ok(result);
        };
        let (condition, _) = after_if
            .split_once("%{")
            .ok_or_else(|| missing("%{", "%if"))?;
        *rest = &after_if[condition.len()..];
        let then = branch(rest, "%if", depth, holds)?;
        let mut otherwise = String::new();
        if let Some(after_else) = rest.trim_start().strip_prefix("%else") {
            *rest = after_else.trim_start();
            otherwise = branch(rest, "%else", depth, holds)?;
        }
        result.push_str(if holds(condition)? { &then } else { &otherwise });
    }
}

fn branch(rest: &mut &str, of: &str, depth: usize, holds: Holds) -> Result<String, String> {
    *rest = rest.strip_prefix("%{").ok_or_else(|| missing("%{", of))?;
    let inside = text(rest, depth + 1, holds)?;
    *rest = rest.strip_prefix("%}").ok_or_else(|| missing("%}", of))?;
    Ok(inside)
}

fn missing(brace: &str, of: &str) -> String {
    format!("'{brace}' is missing for {of} substitution")
}
