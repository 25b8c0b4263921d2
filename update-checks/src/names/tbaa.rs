//! Names the variable of a TBAA tag after the accessed type, as in `INT_TBAA3`, from version 6 on.

use rustc_hash::FxHashMap;

use super::as_variable_name;
use super::values::nodes;

/// What each tag's variable starts with, such as `INT_`, by node.
pub(crate) type TypeNames = FxHashMap<String, String>;

/// Reads the type of each TBAA tag in `module`. Empty if any tag is in a form whose type is not
/// known by name.
pub(crate) fn type_names(module: &str) -> TypeNames {
    let uses = module.match_indices("!tbaa !");
    let mut tags = uses
        .filter_map(|(at, _)| nodes(&module[at..]).next())
        .peekable();
    if tags.peek().is_none() {
        return TypeNames::default();
    }
    let definitions = module.lines().filter(|line| line.starts_with('!'));
    let operands: FxHashMap<&str, &str> =
        definitions.filter_map(|l| l.split_once(" = !{")).collect();
    let named = |tag: &str| {
        let operand = |node: &str, index| operands.get(node)?.split([',', '}']).nth(index);
        let name = operand(operand(tag, 1)?.trim(), 0)?;
        let name = short_name(name.strip_prefix("!\"")?.strip_suffix('"')?);
        Some((tag.to_owned(), as_variable_name(&name) + "_"))
    };
    tags.map(named).collect::<Option<_>>().unwrap_or_default()
}

/// Shortens a type's name. For example `p1 int`, which is clang's pointer to int, becomes `intptr`.
fn short_name(name: &str) -> String {
    match name.split_once(' ') {
        Some((depth, pointee)) if depth.starts_with('p') => match pointee.starts_with("omnipotent")
        {
            true => "charptr".into(),
            false => format!("{pointee}ptr"),
        },
        _ if name.starts_with("any") => "anyptr".into(),
        _ if name.starts_with("omnipotent") => "char".into(),
        _ => name.into(),
    }
}
