//! Templates, from which the instructions of a test are generated too.
//!
//! ```text
//! //  INSTS=
//! //      v_not_b32 v5, SRC
//! //
//! //  SRC=
//! //      v1
//! //      0.5   # a comment
//! ```

use crate::{Error, Test};

const ROOT: &str = "INSTS";

/// How many substitutions are made at most. The largest test of LLVM 22 takes a few thousand.
const MAX_STEPS: usize = 1_000_000;

/// The longest instruction allowed. A longer one comes from a name that is defined through itself.
const MAX_LENGTH: usize = 1000;

/// The instructions that the test's templates stand for, if it has any.
pub(super) fn expand(test: &Test) -> Result<Option<Vec<String>>, Error> {
    let definitions = definitions(test)?;
    if definitions.is_empty() {
        return Ok(None);
    }
    let (mut pending, mut instructions) = (vec![ROOT.to_owned()], Vec::new());
    let mut steps = 0;
    while let Some(text) = pending.pop() {
        steps += 1;
        if steps > MAX_STEPS || text.len() > MAX_LENGTH {
            let message = format!(
                "{ROOT} takes more than {MAX_STEPS} substitutions or gives a line of more than \
                 {MAX_LENGTH} bytes; is a name defined through itself?"
            );
            return Err(Error::new(message));
        }
        match definitions.iter().find(|(name, _)| text.contains(name)) {
            Some((name, values)) => {
                pending.extend(
                    values
                        .iter()
                        .rev()
                        .map(|value| text.replacen(name, value, 1)),
                );
            }
            None => instructions.push(text),
        }
    }
    Ok(Some(instructions))
}

/// Each name with its values, in order.
fn definitions<'t>(test: &'t Test) -> Result<Vec<(&'t str, Vec<&'t str>)>, Error> {
    let lines = test
        .source
        .lines()
        .map(|line| line.split('#').next().unwrap_or(line).trim_ascii_end());
    let lines = (1..)
        .zip(lines)
        .skip_while(|(_, line)| line.strip_prefix("//  ") != Some("INSTS="));
    let (mut definitions, mut is_open) = (Vec::<(&str, Vec<&str>)>::new(), false);
    for (number, line) in lines.map_while(|(number, line)| Some((number, line.strip_prefix("//")?)))
    {
        let text = line.trim_start_matches(' ');
        let name = text
            .strip_suffix('=')
            .map(str::trim_ascii_end)
            .filter(|name| !name.is_empty());
        match (
            line.len() - text.len(),
            name,
            definitions.last_mut().filter(|_| is_open),
        ) {
            _ if text.is_empty() => {}
            (6, _, Some((_, values))) => values.push(text),
            (.., Some(_)) => {
                return Err(Error::at(
                    number,
                    "a template's value must follow `//` and 6 spaces",
                ));
            }
            (2, Some(name), None) => {
                if definitions.iter().any(|(known, _)| *known == name) {
                    return Err(Error::at(number, format!("{name} is defined twice")));
                }
                definitions.push((name, Vec::new()));
            }
            _ => {
                return Err(Error::at(
                    number,
                    "expected `//  NAME=`, which starts a template",
                ));
            }
        }
        is_open = !text.is_empty();
    }
    Ok(definitions)
}
