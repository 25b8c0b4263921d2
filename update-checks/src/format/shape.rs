//! Finds functions in any target's assembly, by the shape that llc gives to all of it.
//!
//! A function starts at the label of its symbol. It ends at a `func_end` label or an `End function`
//! comment, or where neither is printed, at the next function. Its body runs through its last
//! instruction, whatever sections lie between.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::symbol;
use crate::text::{BLANKS, is_number, lines_with_offsets, without_trailing_digits};

/// A function in the output. Positions are offsets.
pub(super) struct Extent<'t> {
    pub name: String,
    /// As its label spells it.
    pub symbol: &'t str,
    /// The start of its label.
    pub start: usize,
    pub body: Range<usize>,
    /// The end of its last instruction.
    pub code_end: usize,
}

/// The functions of `output`, in order. `defined` names those of the source, in order.
pub(super) fn functions<'t>(output: &'t str, defined: &[&str]) -> Vec<Extent<'t>> {
    let mut symbols = Symbols::new(defined);
    let mut functions: Vec<Extent> = Vec::new();
    let mut state = State::Outside;
    for (start, line) in lines_with_offsets(output) {
        let end = start + line.len();
        if let Some((symbol, name)) = symbols.function_at(line) {
            let body = end..end;
            functions.push(Extent {
                name,
                symbol,
                start,
                body,
                code_end: 0,
            });
            state = State::Prologue;
            continue;
        }
        let Some(function) = functions.last_mut().filter(|_| state != State::Outside) else {
            continue;
        };
        if ends_function(line) {
            state = State::Outside;
        } else if state == State::Prologue && is_prologue(line) {
            function.body = end..end;
        } else {
            if state == State::Prologue {
                (function.body, state) = (start..start, State::Code);
            }
            if is_instruction(line) {
                (function.code_end, state) = (end, State::Code);
            } else if may_end_code(line) {
                state = State::Aside;
            }
            if state == State::Code {
                function.body.end = end;
            }
        }
    }
    functions
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Outside,
    /// Just after the label, among the directives that are not checked.
    Prologue,
    Code,
    /// In lines that are part of the body only if an instruction follows.
    Aside,
}

fn is_prologue(line: &str) -> bool {
    ["func_begin", "$local", ".cfi_startproc", ".fnstart"]
        .iter()
        .any(|mark| line.contains(mark))
}

fn is_instruction(line: &str) -> bool {
    let code = line.strip_prefix('\t').map(str::trim_ascii_start);
    code.and_then(|code| code.bytes().next())
        .is_some_and(|first| !b".#;@!/*|".contains(&first))
}

fn may_end_code(line: &str) -> bool {
    let word = line.split_ascii_whitespace().next();
    word.is_none_or(|word| [".cfi_endproc", ".section", ".globl", ".p2align"].contains(&word))
}

fn ends_function(line: &str) -> bool {
    let label = line.strip_suffix(':').map(without_trailing_digits);
    label.is_some_and(|label| label.ends_with("func_end"))
        || line.ends_with("-- End function")
        || line == "\tend_function"
}

/// Tells the labels of functions from all others.
struct Symbols<'t> {
    /// How many functions the source has.
    defined: usize,
    /// The functions that are still to come, each with its place in the source.
    awaited: FxHashMap<String, usize>,
    /// By the name that a symbol would have with no decoration, the function's name.
    names: FxHashMap<String, String>,
    /// Whether a `Begin function` comment awaits its label; `None` in output with no such comments.
    is_announced: Option<bool>,
    /// The original names of renamed symbols. AIX makes up a symbol for a name that its assembler
    /// would reject.
    renamed: FxHashMap<&'t str, &'t str>,
}

impl<'t> Symbols<'t> {
    fn new(defined: &[&str]) -> Self {
        let mut symbols = Self {
            defined: defined.len(),
            awaited: FxHashMap::default(),
            names: FxHashMap::default(),
            is_announced: None,
            renamed: FxHashMap::default(),
        };
        defined.iter().for_each(|name| symbols.expect(name));
        symbols
    }

    fn expect(&mut self, name: &str) {
        let plain = name.strip_prefix(r"\01").unwrap_or(name);
        if !self.names.contains_key(plain) {
            self.names.insert(plain.to_owned(), name.to_owned());
            self.awaited.insert(name.to_owned(), self.names.len());
        }
    }

    /// The symbol and the name of the function that starts at `line`, if one does.
    fn function_at(&mut self, line: &'t str) -> Option<(&'t str, String)> {
        if !is_instruction(line) {
            self.read_announcement(line);
        }
        if line.starts_with(BLANKS) || self.is_announced == Some(false) {
            return None;
        }
        let length = match line.strip_prefix('"') {
            Some(quoted) => quoted.find("\":")? + 2,
            None => line.find(':')?,
        };
        let (symbol, comment) = (&line[..length], &line[length + 1..]);
        let named = comment
            .rsplit_once(" @")
            .and_then(|(_, name)| symbol::parse(name));
        let spelled = symbol::escaped(
            self.renamed
                .get(symbol)
                .unwrap_or(&symbol)
                .trim_matches('"'),
        );
        let undecorated = symbol::undecorated(&spelled);
        let mut candidates: Vec<&String> = undecorated
            .filter_map(|name| self.names.get(name))
            .collect();
        if spelled.contains("__unnamed_") {
            candidates.extend(self.awaited.keys().filter(|name| is_number(name)));
        }
        // With both `f` and `_f`, the symbol `_f` may be either's. Unless the comment names one of
        // the source, it is the one that comes first.
        let rank = |name: &String| {
            let place = *self.awaited.get(name)?;
            let is_named = place <= self.defined && named.as_ref().is_some_and(|n| n.0 == *name);
            Some((!is_named, place, name.clone()))
        };
        let (_, _, name) = candidates.into_iter().filter_map(rank).min()?;
        self.awaited.remove(&name);
        self.is_announced = self.is_announced.map(|_| false);
        Some((symbol, name))
    }

    /// Takes note of a function that the compiler has made, or of a symbol that it has renamed.
    fn read_announcement(&mut self, line: &'t str) {
        if let Some((_, name)) = line.split_once("-- Begin function ") {
            self.expect(&symbol::escaped(name));
            self.is_announced = Some(true);
        } else if let Some(rest) = line.strip_prefix("\t.rename\t") {
            self.renamed.extend(rest.split_once(','));
        }
    }
}
