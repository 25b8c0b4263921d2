//! Finds the line of the source that defines each function of the IR.
//!
//! For a plain function that can be read off the source. For the rest, such as methods and overloads,
//! clang is asked, which costs more than compiling the test.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast;
use crate::format::scrub::Rules;
use crate::output::Compiled;
use crate::settings::CheckGlobals;
use crate::text::{is_digit, token};
use crate::{Error, Output, Scope, Test};

/// The name in the source of a function that is neither a template nor a member of anything.
pub(super) fn plain_name(symbol: &str) -> Option<&str> {
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return Some(symbol);
    };
    // An `L` marks a static function, and an `I` after the name starts template arguments.
    let (length, rest) = token(mangled.strip_prefix('L').unwrap_or(mangled), is_digit)?;
    let (name, parameters) = rest.split_at_checked(length.parse().ok()?)?;
    (!parameters.starts_with('I') && !parameters.contains('.')).then_some(name)
}

/// A function of the source.
pub(super) struct Definition {
    /// The index of the line with its name.
    pub index: usize,
    /// That name.
    pub name: String,
    pub symbol: String,
}

/// The functions that get checks, each with its line's index and its symbol.
pub(super) struct Located {
    pub in_source: Vec<(usize, String)>,
    /// Those that each RUN line prints, if it has run.
    pub in_outputs: Vec<Option<Vec<(usize, String)>>>,
}

pub(super) fn locate(test: &Test, outputs: &[Output], scope: Scope) -> Result<Located, Error> {
    let rules = Rules::new(test)?;
    let plain = test
        .sites()
        .map(|site| (&*site.name, site.lines.start))
        .collect();
    let (mut definitions, mut settled) = (Vec::new(), FxHashSet::<String>::default());
    let mut printed = Vec::new();
    for run in &test.runs {
        let read = |output| Compiled::read(test, run, &rules, output);
        let compiled = Output::of(run, outputs).map(read).transpose()?;
        let names =
            |compiled: Compiled| Vec::from_iter(compiled.functions.into_iter().map(|f| f.name));
        let symbols = printed
            .push_mut(compiled.map(names))
            .as_deref()
            .unwrap_or_default();
        if symbols.iter().all(|symbol| settled.contains(symbol)) {
            continue;
        }
        // The checks of globals go above the first function, even if that is not printed.
        let needs_all = test.settings().check_globals() == CheckGlobals::All;
        definitions.extend(match find_plain(symbols, &plain).filter(|_| !needs_all) {
            Some(found) => found,
            None => ast::definitions(test, run, symbols, scope.tools(run)?)?,
        });
        settled.extend(symbols.iter().cloned());
    }
    definitions
        .retain(|own| !test.settings_at(own.index).disable && rules.checks_function(&own.name));
    let in_source = Vec::from_iter(definitions.into_iter().map(|own| (own.index, own.symbol)));
    let places: FxHashMap<&String, usize> =
        in_source.iter().rev().map(|own| (&own.1, own.0)).collect();
    let place = |symbol: String| {
        let index = places
            .get(&symbol)
            .copied()
            .or_else(|| test.place_of_old_blocks(&symbol))?;
        Some((index, symbol))
    };
    let placed = |symbols: Vec<String>| symbols.into_iter().filter_map(place).collect();
    let in_outputs = printed
        .into_iter()
        .map(|symbols| symbols.map(placed))
        .collect();
    Ok(Located {
        in_source,
        in_outputs,
    })
}

/// The definitions of all of `symbols`, if each is the only one with the name of a plain function.
fn find_plain(symbols: &[String], plain: &FxHashMap<&str, usize>) -> Option<Vec<Definition>> {
    let mut taken = FxHashSet::default();
    let find = |symbol: &String| {
        let name = plain_name(symbol).filter(|&name| taken.insert(name.to_owned()))?;
        Some(Definition {
            index: *plain.get(name)?,
            name: name.to_owned(),
            symbol: symbol.clone(),
        })
    };
    symbols.iter().map(find).collect()
}
