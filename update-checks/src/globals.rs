//! The definitions outside an IR module's functions, and how one becomes a check.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::exact::Bindings;
use crate::format::scrub::{self, Rules};
use crate::names::values::nodes;
use crate::names::{Counters, Namer, Values};
use crate::text::{is_digit, is_name, is_number, lines_with_offsets, regex, token};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum GlobalKind {
    Unnamed,
    Named,
    Attributes,
    Metadata,
}

impl GlobalKind {
    pub const BEFORE_FUNCTIONS: [Self; 2] = [Self::Unnamed, Self::Named];
    pub const AFTER_FUNCTIONS: [Self; 2] = [Self::Attributes, Self::Metadata];

    /// The kind that a check's pattern is about.
    pub fn of_check(pattern: &str) -> Self {
        match pattern.strip_prefix('@') {
            Some(name)
                if name.starts_with("[[GLOB")
                    || name.starts_with("[[$GLOB")
                    || token(name, is_digit).is_some() =>
            {
                Self::Unnamed
            }
            Some(_) => Self::Named,
            None if pattern.starts_with("attributes ") => Self::Attributes,
            None => Self::Metadata,
        }
    }

    fn of_definition(line: &str) -> Option<Self> {
        if !line.starts_with(['@', '!', 'a']) {
            return None;
        }
        let (name, value) = line.split_once(" = ")?;
        let is_numbered = |lead| name.strip_prefix(lead).is_some_and(is_number);
        let is_symbol = |name: &str| name.bytes().all(|b| is_name(b) || b"\"\\".contains(&b));
        if is_numbered("@") {
            Some(Self::Unnamed)
        } else if name.strip_prefix('@').is_some_and(is_symbol) {
            Some(Self::Named)
        } else if is_numbered("attributes #") && value.find('}') == value.len().checked_sub(1) {
            Some(Self::Attributes)
        } else {
            let is_node = value.trim_start_matches("distinct ").starts_with('!');
            (is_numbered("!") && is_node).then_some(Self::Metadata)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Global {
    pub kind: GlobalKind,
    /// Its place in the output, not counting the lines that name the input file.
    pub offset: usize,
    pub line: String,
}

pub(crate) fn read(module: &str) -> Vec<Global> {
    let (mut globals, mut skipped) = (Vec::new(), 0);
    for (offset, line) in lines_with_offsets(module) {
        if let Some(kind) = GlobalKind::of_definition(line) {
            let (offset, line) = (offset - skipped, line.to_owned());
            globals.push(Global { kind, offset, line });
        } else if line.starts_with("; ModuleID = ") || line.starts_with("source_filename = ") {
            skipped += line.len();
        }
    }
    globals
}

impl Global {
    pub fn pattern(&self, rules: &Rules, namer: &mut Namer) -> String {
        let escaped = scrub::escape(&self.line);
        let mut line = Cow::Borrowed(scrub::without_comment(&escaped, ";"));
        if rules.wants_hex(&line) {
            let hex = |found: &regex::Captures| match found[2].parse::<u128>() {
                Ok(number) => format!("{} [[#{number:#x}]]", &found[1]),
                Err(_) => found[0].to_owned(),
            };
            let integer = regex!(r"(?-u:\b)(i[0-9]+) ([0-9]+)");
            line = integer.replace_all(&line, hex).into_owned().into();
        }
        without_build_details(
            namer
                .generalise(Values::IrGlobals, vec![line], &[])
                .concat(),
            rules,
        )
    }
}

/// Leaves open the producer's version and the folders of source files.
fn without_build_details(mut line: String, rules: &Rules) -> String {
    if line.contains(" version ") {
        let producer = regex!(r#""(?:.+ )?([[:word:]]+ version )[0-9.]+[^" ]*(?: \([^)]+\))?"#);
        line = producer
            .replace_all(&line, "\"{{.*}}${1}{{.*}}")
            .into_owned();
    }
    if line.contains("!DIFile(") {
        // LLVM 22 leaves the checksum open too, and later versions don't. Either may stay.
        let [narrow, wide] = [
            regex!(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )"[^"]*""#),
            regex!(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )".+""#),
        ]
        .map(|file| file.replace_all(&line, "${1}{{.*}}${2}{{.*}}").into_owned());
        let is_there = |node: &&str| narrow.ends_with(node);
        // Where the directory is empty, LLVM 22 would keep the path on this machine.
        let keeps_path = wide == line && line.contains('/');
        line = if keeps_path || rules.checked_files.iter().any(is_there) {
            narrow
        } else {
            wide
        };
    }
    line
}

/// Those of `definitions` that `roots` refer to, directly or through others.
pub(crate) fn reachable<'g, 'r>(
    definitions: &[&'g Global],
    roots: impl Iterator<Item = &'r str>,
) -> Vec<&'g Global> {
    let split = |global: &'g Global| global.line.split_once(" = ").unwrap_or_default();
    let operands: FxHashMap<&str, &str> = definitions.iter().map(|global| split(global)).collect();
    let mut pending: Vec<_> = roots
        .filter_map(|root| operands.get_key_value(root))
        .collect();
    let mut reached = FxHashSet::default();
    while let Some((&node, text)) = pending.pop() {
        if reached.insert(node) {
            pending.extend(nodes(text).filter_map(|node| operands.get_key_value(node)));
        }
    }
    let is_reached = |global: &&'g Global| reached.contains(split(global).0);
    definitions.iter().copied().filter(is_reached).collect()
}

/// For each of `patterns`, the definition that it says exactly.
pub(crate) fn pair_up<'g>(
    patterns: &[&str],
    globals: &'g [Global],
    rules: &Rules,
    bindings: &mut Bindings,
) -> Vec<Option<&'g Global>> {
    let mut counters = Counters::default();
    let mut namer = Namer::new(rules.settings, &mut counters);
    namer.is_literal = true;
    let literals: Vec<String> = globals
        .iter()
        .map(|g| g.pattern(rules, &mut namer))
        .collect();
    // A check and its definition have the same outline, which spares a search of all of them.
    let mut by_outline = FxHashMap::<String, Vec<usize>>::default();
    for (index, literal) in literals.iter().enumerate() {
        by_outline.entry(outline(literal)).or_default().push(index);
    }
    let mut next = 0;
    let pair = |pattern: &&str| {
        let alike = by_outline.get(&outline(pattern))?;
        // The sections of different prefixes may interleave, so the search wraps around.
        let (earlier, later) = alike.split_at(alike.partition_point(|&index| index < next));
        let says = |index: &&usize| bindings.matches(pattern, &literals[**index]);
        let found = *later.iter().chain(earlier).find(says)?;
        next = found + 1;
        Some(&globals[found])
    };
    patterns.iter().map(pair).collect()
}

/// The right side of a definition or its check, without variables, node numbers and blanks.
fn outline(line: &str) -> String {
    let value = line.split_once(" = ").map_or(line, |(_, value)| value);
    regex!(r"@?\[\[\$?[A-Z][^\]]*(?:\]\+)?\]\]|[!@][0-9]+|[ \t]+")
        .replace_all(value, "")
        .into_owned()
}
