//! Writes a unit of MLIR as checks, with variables for its values and for aliases of attributes.

use rlit_filecheck::syntax::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Mlir;
use super::parts::{Parts, alias, symbol};
use crate::block::{Block, Check};
use crate::format::scrub::{self, Rules};
use crate::format::{Dialect, Place, Printed, Spacing};
use crate::names::{Namer, ends_like_lit_keyword, stable};
use crate::text::{is_blank, is_name, regex, span};
use crate::{Settings, Test};

/// The start of the check that defines an alias.
const ALIAS: &str = "#[[$ATTR_";

/// For a value at which `.*` might not stop.
const STRICT: &str = "[0-9]+|[a-zA-Z$._-][a-zA-Z0-9$._-]*";

/// The parameters line up with the end of a label that is no longer than this.
const MAX_ALIGNED: usize = 20;

/// Whether a plain check with this text after its colon can be a generated one.
pub(super) fn is_generated(padded: &str) -> bool {
    padded.starts_with(Check::PLAIN_PADDING) || padded.trim_ascii_start().starts_with(ALIAS)
}

impl Dialect for Mlir {
    fn functions(&self, output: &str, test: &Test, rules: &Rules) -> Vec<Printed> {
        let parts = Parts::of(test);
        let printed = |unit: super::parts::Unit| {
            let (head, rest) = unit.lines.split_at(usize::from(unit.symbol.is_some()));
            let rest =
                Vec::from_iter(rest.iter().map(|line| without_predecessors(line))).join("\n");
            Printed {
                name: parts.name(unit.part, unit.symbol),
                signature: escape(&head.concat()),
                attributes: unit.aliases.join(" "),
                body: escape(&rules.filter(&rest)),
                ..Printed::default()
            }
        };
        parts.units(output).into_iter().map(printed).collect()
    }

    /// Values and aliases may be named differently.
    fn agree(&self, a: &Printed, b: &Printed, _: &Settings) -> bool {
        let [ours, theirs] = [a, b].map(|unit| {
            let lines = pieces_of(unit).0.into_iter();
            Vec::from_iter(lines.map(|pieces| spell(&pieces, &|number, _| format!("\0{number}"))))
        });
        ours == theirs
    }

    fn block(&self, unit: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        let mut block = place.new_block(0);
        let has_label = !unit.signature.is_empty();
        if namer.is_literal {
            for (index, line) in lines_of(unit).enumerate() {
                let is_label = index == 0 && has_label;
                block.push(if is_label { Kind::Label } else { Kind::Plain }, " ", line);
            }
            return block;
        }
        let (lines, mut names) = pieces_of(unit);
        if let Some(old) = namer.old.filter(|_| !place.settings().reset_variable_names) {
            keep_names(old, &lines, &mut names);
        }
        let variable = |regex: &'static str| {
            let names = &names;
            move |number: usize, is_first: bool| match is_first {
                true => format!("[[{}:{regex}]]", names[number]),
                false => format!("[[{}]]", names[number]),
            }
        };
        for (index, pieces) in lines.iter().enumerate() {
            if index == 0 && has_label {
                push_label(&mut block, pieces, &variable);
            } else {
                let text = spell(pieces, &variable(".*"));
                let padding = if text.starts_with(ALIAS) {
                    " "
                } else {
                    Check::PLAIN_PADDING
                };
                block.push(Kind::Plain, padding, &text);
            }
        }
        block
    }

    fn spacing(&self) -> Spacing {
        Spacing::BetweenAssembly
    }
}

/// A block's label without the comment that lists its predecessors.
fn without_predecessors(line: &str) -> &str {
    match line.trim_ascii_start().starts_with('^') {
        true => line
            .rsplit_once("//")
            .map_or(line, |(label, _)| label.trim_ascii_end()),
        false => line,
    }
}

/// Leaves the test's path and line numbers open, and hides what MLIR would read as a directive.
fn escape(text: &str) -> String {
    let text = scrub::escape(text).replace("[%", r"{{\[}}%");
    let text = text
        .replace("expected-", "{{expected}}-")
        .replace("// -----", "// {{-}}----");
    let location = regex!(r#"/[^\s":]*\.mlir(?:"?(?::[0-9]+)+(?: offset (?::[0-9]+)+)?)?"#);
    match text.contains(".mlir") {
        true => location.replace_all(&text, "{{[^)]*}}").into_owned(),
        false => text,
    }
}

fn lines_of(unit: &Printed) -> impl Iterator<Item = &str> {
    unit.signature.lines().chain(unit.body.lines())
}

#[derive(Clone, Copy)]
enum Piece<'t> {
    Text(&'t str),
    /// A value, by its place in the unit's list of names.
    Value {
        number: usize,
        is_first: bool,
    },
    /// An alias, by its place among those of the part.
    Alias {
        number: usize,
        is_first: bool,
    },
}

/// `pieces` as a pattern, where `variable` writes each value.
fn spell(pieces: &[Piece], variable: &dyn Fn(usize, bool) -> String) -> String {
    let spell = |piece: &Piece| match *piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Value { number, is_first } => format!("%{}", variable(number, is_first)),
        Piece::Alias {
            number,
            is_first: true,
        } => format!("{ALIAS}{number}:.+]]"),
        Piece::Alias { number, .. } => format!("{ALIAS}{number}]]"),
    };
    pieces.iter().map(spell).collect()
}

/// A label can have no variables, so each value starts a `-SAME` line, and so does a first alias.
fn push_label<V: Fn(usize, bool) -> String>(
    block: &mut Block,
    pieces: &[Piece],
    variable: &dyn Fn(&'static str) -> V,
) {
    let label = spell(&pieces[..1], &variable(".*"));
    block.push(Kind::Label, " ", label.trim_ascii_end());
    let padding = " ".repeat(
        2 + if label.len() <= MAX_ALIGNED {
            label.len()
        } else {
            4
        },
    );
    let mut start = 1;
    for group in pieces[1..].chunk_by(|_, next| !matches!(next, Piece::Value { .. })) {
        start += group.len();
        // `.*` runs on to the last place on the line where the text after it stands.
        let later = spell(&pieces[start..], &variable(".*"));
        let recurs =
            matches!(group, [_, Piece::Text(text), ..] if later.contains(text.trim_ascii_end()));
        let text = spell(group, &variable(if recurs { STRICT } else { ".*" }));
        block.push(Kind::Same, &padding, text.trim_ascii_end());
    }
}

/// The lines of `unit` in pieces, and the name that each value gets if it has none yet.
fn pieces_of(unit: &Printed) -> (Vec<Vec<Piece<'_>>>, Vec<String>) {
    let aliases: FxHashMap<&str, usize> = unit.attributes.split(' ').zip(0..).collect();
    let mut values = Values::default();
    let mut lines = Vec::new();
    for (index, line) in lines_of(unit).enumerate() {
        values.start_line(line);
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for (at, name) in references(line) {
            let piece = if line[at..].starts_with('%') {
                values.meet(line, at, name, index == 0 && symbol(line).is_some())
            } else if let Some(&number) = aliases.get(name) {
                Piece::Alias {
                    number,
                    is_first: at == 0 && alias(line).is_some(),
                }
            } else {
                continue;
            };
            pieces.extend([Piece::Text(&line[copied..at]), piece]);
            copied = at + 1 + name.len();
        }
        pieces.push(Piece::Text(&line[copied..]));
        lines.push(pieces);
    }
    (lines, values.names)
}

/// The offset and the name of each `%name` and `#name` outside strings.
fn references(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut is_in_string, mut is_escaped) = (false, false);
    line.bytes().enumerate().filter_map(move |(at, byte)| {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        let name =
            (!is_in_string && b"%#".contains(&byte)).then(|| span(&line[at + 1..], is_name).0)?;
        (!name.is_empty()).then_some((at, name))
    })
}

/// Tells the values of a unit apart. Regions that stand side by side use the same names.
#[derive(Default)]
struct Values<'t> {
    /// By name: the number of each value that is in scope.
    visible: FxHashMap<&'t str, usize>,
    /// Those values in order, each with the least indent of a line that sees it.
    scopes: Vec<(&'t str, usize)>,
    indent: usize,
    /// Where the current line's list of results ends, and the operation that follows.
    results: (usize, &'t str),
    names: Vec<String>,
    taken: FxHashSet<String>,
    counts: FxHashMap<String, usize>,
}

impl<'t> Values<'t> {
    fn start_line(&mut self, line: &'t str) {
        let (indent, code) = span(line, is_blank);
        // A block's label stands left of its region.
        self.indent = indent.len() + usize::from(code.starts_with('^'));
        while let Some((name, _)) = self.scopes.pop_if(|(_, least)| *least > self.indent) {
            self.visible.remove(name);
        }
        let results = line.split_once(" = ").filter(|_| code.starts_with('%'));
        self.results = results.map_or((0, ""), |(results, operation)| (results.len(), operation));
    }

    fn meet(&mut self, line: &str, at: usize, name: &'t str, is_parameter: bool) -> Piece<'t> {
        let is_result = at < self.results.0;
        if let Some(&number) = self.visible.get(name).filter(|_| !is_result) {
            return Piece::Value {
                number,
                is_first: false,
            };
        }
        let operation = regex!(r"^[a-z_]+\.([a-z_]+)\b");
        let is_last_result = is_result && !line[at + 1..self.results.0].contains('%');
        let stem = match is_last_result
            .then(|| operation.captures(self.results.1))
            .flatten()
        {
            Some(operation) => operation[1].to_ascii_uppercase(),
            None => "VAL".to_owned(),
        };
        let own = name.to_ascii_uppercase().replace(['$', '.', '-'], "_");
        let is_fit =
            own.starts_with(|c: char| c.is_ascii_alphabetic()) && !ends_like_lit_keyword(&own);
        let mut variable = (is_parameter && is_fit).then_some(own);
        while !variable
            .as_ref()
            .is_some_and(|name| self.taken.insert(name.clone()))
        {
            let count = self.counts.entry(stem.clone()).or_default();
            variable = Some(format!("{stem}_{count}"));
            *count += 1;
        }
        let number = self.names.len();
        self.names.extend(variable);
        self.visible.insert(name, number);
        let is_argument = !is_result && !line.trim_ascii_start().starts_with('^');
        self.scopes
            .push((name, self.indent + usize::from(is_argument)));
        Piece::Value {
            number,
            is_first: true,
        }
    }
}

/// Gives values the names that they have in `old`, where their lines recur.
fn keep_names(old: &Block, lines: &[Vec<Piece>], names: &mut [String]) {
    let lines_of_old = old.checks.chunk_by(|_, next| next.kind == Kind::Same);
    let old: Vec<String> = lines_of_old
        .map(|checks| {
            checks
                .iter()
                .map(|check| check.pattern().replace(STRICT, ".*"))
                .collect()
        })
        .collect();
    let variable = |number: usize, _| format!("[[{}]]", names[number]);
    let new = lines.iter().map(|pieces| spell(pieces, &variable));
    // The blanks between the parts of a label are not in the old checks.
    let [old, new]: [Vec<String>; 2] =
        [old, new.collect()].map(|lines| lines.iter().map(|line| line.replace(' ', "")).collect());
    let [old, new]: [Vec<_>; 2] =
        [&old, &new].map(|lines| lines.iter().map(|line| stable::Line::parse(line)).collect());
    let renamed = stable::rename(&old, &new, &|_| false);
    for name in names {
        if let Some(old_name) = renamed.get(name) {
            name.clone_from(old_name);
        }
    }
}
