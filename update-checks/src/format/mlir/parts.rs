//! The parts into which `// -----` lines cut a test and its output, and the units in them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Test;
use crate::text::{comment, is_blank, regex, span};

const MARKER: &str = "// -----";

/// The parts of a test's source. They are counted from 0.
pub(super) struct Parts<'t> {
    /// The index of each one's first line of code, or else of its end.
    starts: Vec<usize>,
    /// The indices of the lines between them.
    markers: Vec<usize>,
    /// For each symbol: the parts that define it, each with the index of the line that does.
    definitions: FxHashMap<&'t str, Vec<(usize, usize)>>,
}

/// A unit of the output.
pub(super) struct Unit<'o> {
    pub part: usize,
    /// `None` for what precedes the part's first operation with a symbol.
    pub symbol: Option<&'o str>,
    pub lines: Vec<&'o str>,
    /// The attribute aliases that are defined at the top of its part, without their `#`.
    pub aliases: Vec<&'o str>,
}

/// The symbol that the operation on `line` defines, if that is known from the start of the line.
pub(super) fn symbol(line: &str) -> Option<&str> {
    let pattern = regex!(concat!(
        r#"^\s*(?:[[:alpha:]][[:word:].]*(?: +[[:word:]]+)* +@(?:([[:word:].$-]+)|"([[:word:] .$-]+)")"#,
        r#"|"[[:word:].]+"\(\) [^%#]*sym_name = "([[:word:] .$-]+)")"#
    ));
    let may_define = line.contains('@') || line.contains("sym_name");
    let found = may_define.then(|| pattern.captures(line))??;
    found
        .iter()
        .skip(1)
        .flatten()
        .next()
        .map(|name| name.as_str())
}

/// The name of the alias that `line` defines.
pub(super) fn alias(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix('#')?.split_once(" = ")?;
    (!name.contains([' ', '<'])).then_some(name)
}

fn indent(line: &str) -> usize {
    span(line, is_blank).0.len()
}

impl<'t> Parts<'t> {
    pub fn of(test: &'t Test) -> Self {
        let (mut starts, mut markers) = (Vec::new(), Vec::new());
        let mut definitions = FxHashMap::<&str, Vec<(usize, usize)>>::default();
        for (index, line) in test.source.lines().enumerate() {
            let part = markers.len();
            let is_marker = line.trim_ascii_start() == MARKER;
            let is_code = !line.is_empty() && !line.trim_ascii_start().starts_with("//");
            if (is_marker || is_code) && starts.len() == part {
                starts.push(index);
            }
            markers.extend(is_marker.then_some(index));
            // Of a definition and a call, or an outer definition and a nested one, the first is less indented.
            if let Some(known) = symbol(line).map(|name| definitions.entry(name).or_default()) {
                known.pop_if(|old| old.0 == part && indent(test.source.line(old.1)) > indent(line));
                if known.last().is_none_or(|old| old.0 != part) {
                    known.push((part, index));
                }
            }
        }
        starts.resize(markers.len() + 1, test.source.len());
        Self {
            starts,
            markers,
            definitions,
        }
    }

    /// Each symbol with its part and its line's index.
    pub fn symbols(&self) -> impl Iterator<Item = (usize, &'t str, usize)> {
        let all = self.definitions.iter();
        all.flat_map(|(&name, places)| places.iter().map(move |&(part, index)| (part, name, index)))
    }

    /// The part that the line `index` is in.
    pub fn at(&self, index: usize) -> usize {
        self.markers.partition_point(|&marker| marker < index)
    }

    /// A unit's name. It mentions the part only if the symbol alone would not do.
    pub fn name(&self, part: usize, symbol: Option<&str>) -> String {
        let first = symbol.and_then(|symbol| self.definitions.get(symbol));
        let name = symbol.unwrap_or("(module)");
        match first.map_or(0, |places| places[0].0) == part {
            true => name.to_owned(),
            false => format!("{name} in part {}", part + 1),
        }
    }

    /// The index of the line above which a unit's checks would best stand.
    pub fn place(&self, test: &Test, part: usize, symbol: Option<&str>) -> usize {
        let places = symbol.and_then(|symbol| self.definitions.get(symbol));
        let own = places.and_then(|places| places.iter().find(|place| place.0 == part));
        let index = own.map_or(self.starts[part], |place| place.1);
        // A comment such as `expected-remark@+1` must stay next to its line.
        let comments = (0..index).rev().map_while(|above| {
            let text =
                comment(test.source.line(above)).filter(|_| !self.markers.contains(&above))?;
            Some((above, text))
        });
        let directives = comments.filter(|(_, text)| text.starts_with("expected-"));
        directives.last().map_or(index, |(above, _)| above)
    }

    /// The units of `output`, in order.
    pub fn units<'o>(&self, output: &'o str) -> Vec<Unit<'o>> {
        let lines: Vec<&str> = output.lines().map(str::trim_ascii_end).collect();
        let printed: Vec<&[&str]> = lines.split(|&line| line == MARKER).collect();
        let mut units: Vec<Unit> = Vec::new();
        if printed.len() == self.starts.len() {
            (0..)
                .zip(printed)
                .for_each(|(part, lines)| units.extend(split(part, lines)));
            return units;
        }
        // The tool did not split the file, so only the symbols tell the parts.
        for mut unit in split(0, &lines) {
            let previous = units.last().map_or(0, |unit| unit.part);
            let places = unit.symbol.and_then(|symbol| self.definitions.get(symbol));
            unit.part = places.map_or(previous, |places| places[0].0.max(previous));
            units.push(unit);
        }
        units
    }
}

/// Cuts one part of an output at its top-level symbols. A bare `module` around them is left out.
fn split<'o>(part: usize, lines: &[&'o str]) -> Vec<Unit<'o>> {
    let aliases = lines
        .iter()
        .take_while(|line| !line.ends_with('{') && symbol(line).is_none());
    let aliases: Vec<&str> = aliases.filter_map(|line| alias(line)).collect();
    let new = |symbol| Unit {
        part,
        symbol,
        lines: Vec::new(),
        aliases: aliases.clone(),
    };
    let (mut units, mut is_in_module) = (vec![new(None)], false);
    let (mut heads, mut symbols) = (FxHashSet::default(), FxHashSet::default());
    for &line in lines
        .iter()
        .filter(|line| !line.is_empty() && **line != MARKER)
    {
        if (line.starts_with("module ") || line.starts_with("\"builtin.module\""))
            && line.ends_with('{')
        {
            is_in_module = true;
        } else if line.starts_with('}') && std::mem::take(&mut is_in_module) {
            if ["}", "}) : () -> ()"].contains(&line) {
                continue;
            }
        } else if let Some(name) = symbol(line)
            // A label would match the first operation that starts alike, even a nested one.
            && heads.insert((line.split_ascii_whitespace().next(), name))
            && indent(line) == 2 * usize::from(is_in_module)
            && symbols.insert(name)
        {
            units.push(new(Some(name)));
        }
        if !["module {", "\"builtin.module\"() ({"].contains(&line) {
            units.last_mut().expect("there is a first").lines.push(line);
        }
    }
    units.retain(|unit| !unit.lines.is_empty());
    units
}
