//! Machine IR, and the format of update_mir_test_checks.py.
//!
//! Each virtual register becomes a variable named after the opcode that defines it.

use std::borrow::Cow;

use rlit_filecheck::syntax::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scrub::{self, Rules};
use super::{Dialect, Generator, Place, Printed, Spacing, mir_file};
use crate::block::Block;
use crate::names::Namer;
use crate::test::outline::{Outline, Site};
use crate::text::{is_digit, is_word, lines_with_offsets, span, token, without_trailing_digits};
use crate::update::{Edit, delete_lines};
use crate::{Error, Run, Settings, Test};

pub(super) struct Mir;

/// What may stand between `=` and the opcode.
const FLAGS: &[&str] = &[
    "afn",
    "arcp",
    "contract",
    "disjoint",
    "exact",
    "frame-destroy",
    "frame-setup",
    "inbounds",
    "lr-split",
    "ninf",
    "nnan",
    "nneg",
    "noconvergent",
    "nofpexcept",
    "nomerge",
    "nsw",
    "nsz",
    "nusw",
    "nuw",
    "reassoc",
    "samesign",
    "unpredictable",
];

/// What follows the name of a variable where it is defined.
const DEFINITION: &str = ":%[0-9]+]]";

const SHORT_NAMES: &[(&str, &str)] = &[
    ("CONSTANT", "C"),
    ("EXTRACT_VECTOR_ELT", "EVEC"),
    ("FCONSTANT", "C"),
    ("GLOBAL_VALUE", "GV"),
    ("IMPLICIT_DEF", "DEF"),
    ("INSERT_VECTOR_ELT", "IVEC"),
    ("INTRINSIC", "INT"),
    ("INTRINSIC_W_SIDE_EFFECTS", "INT"),
    ("MERGE_VALUES", "MV"),
    ("SHUFFLE_VECTOR", "SHUF"),
    ("UNMERGE_VALUES", "UV"),
];

/// Whether `run` stops llc early, so that it prints MIR.
pub(super) fn is_printed_by(run: &Run) -> bool {
    let options = ["stop-before", "stop-after", "run-pass"];
    options.iter().any(|name| run.option(name).is_some())
}

pub(super) fn is_label(pattern: &str) -> bool {
    pattern.starts_with("name: ")
}

impl Generator for Mir {
    fn name(&self) -> &'static str {
        "mir"
    }

    fn about(&self) -> &'static str {
        "llc's machine IR"
    }

    fn script(&self) -> &'static str {
        "update_mir_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llc"
    }

    fn suffixes(&self) -> &'static [&'static str] {
        &[".mir"]
    }

    fn options(&self) -> &'static [&'static str] {
        &["--function", "--print-fixed-stack"]
    }

    fn suits(&self, runs: &[&Run]) -> bool {
        runs.iter()
            .all(|run| is_printed_by(run) || run.option("passes").is_some())
    }

    fn outline(&self, test: &Test) -> Outline {
        mir_file::outline(test)
    }

    fn labelled<'p>(&self, pattern: &'p str) -> &'p str {
        let name = pattern.strip_prefix("name:").unwrap_or(pattern);
        name.trim_ascii_start()
            .trim_end_matches("{{$}}")
            .trim_matches(['\'', '"'])
    }

    fn pads_checks(&self) -> bool {
        false
    }

    /// Finds the plain checks that come before the body's first, such as one of `stackSize:`. A
    /// generated body has only one plain check, unless it is filtered or from before the script
    /// wrote `-NEXT`.
    fn added_by_hand(&self, test: &Test, block: &Block) -> Vec<usize> {
        let first_next = block
            .checks
            .iter()
            .position(|check| check.kind == Kind::Next);
        let body = first_next
            .filter(|_| !test.settings().is_filtered())
            .unwrap_or(0);
        (0..body.saturating_sub(1))
            .filter(|&place| block.checks[place].kind == Kind::Plain)
            .collect()
    }

    fn dialect(&self, _: &Test, _: &Run) -> Result<&'static dyn Dialect, Error> {
        Ok(&Self)
    }

    fn prefers_shared_prefixes(&self) -> bool {
        true
    }

    fn lists_unused_prefixes(&self) -> bool {
        false
    }

    fn tidy_file(&self, test: &Test, edits: &mut [Edit]) {
        for document in &test.outline.documents {
            delete_lines(test, document.clone(), &[self.check_leader()], edits);
        }
    }

    fn tidy_function(&self, test: &Test, site: &Site, edits: &mut [Edit]) {
        delete_lines(test, site.lines.clone(), &[self.check_leader()], edits);
    }

    fn insertion_point(&self, test: &Test, site: &Site, edits: &[Edit]) -> usize {
        mir_file::insertion_point(test, site, edits)
    }
}

impl Dialect for Mir {
    fn functions(&self, output: &str, test: &Test, rules: &Rules) -> Vec<Printed> {
        let mut functions = Vec::new();
        let mut lines = lines_with_offsets(output);
        while lines.any(|(_, line)| line == "---") {
            let name = lines
                .next()
                .and_then(|(_, line)| line.strip_prefix("name:"));
            let name = name.map(str::trim_ascii);
            functions.extend(name.and_then(|name| read_document(name, output, &mut lines)));
        }
        // update_llc_test_checks.py does not filter MIR.
        if test.format.name() == self.name() && !test.settings().filters.is_empty() {
            for function in &mut functions {
                function.hidden = hidden_lines(&function.body, rules);
            }
        }
        functions
    }

    /// Registers may be numbered differently.
    fn agree(&self, a: &Printed, b: &Printed, _: &Settings) -> bool {
        let [ours, theirs] = [a, b].map(|f| shown_lines(f, named_lines(&f.body, &[])));
        a.attributes == b.attributes && ours == theirs
    }

    fn block(&self, function: &Printed, place: Place, namer: &mut Namer) -> Block<'static> {
        // LLVM's script uses variables whose definitions it has filtered out, which mostly fails.
        let undefined = if namer.keeps_apart {
            &function.hidden[..]
        } else {
            &[]
        };
        let mut lines = match namer.is_literal {
            true => shown_lines(function, function.body.lines()),
            false => shown_lines(function, named_lines(&function.body, undefined)),
        };
        if !lines.is_empty() && place.site.is_some_and(|site| site.is_single_block) {
            lines.remove(0);
        }
        let Some(indent) = lines
            .first()
            .map(|(line, _)| span(line, |byte| byte == b' ').0.len())
        else {
            return Block::default();
        };
        let is_own_format = place.test.format.name() == self.name();
        let mut block = place.new_block(if is_own_format {
            indent
        } else {
            place.ir_indent()
        });
        block.push(Kind::Label, " name: ", function.label());
        if is_own_format && place.test.settings().print_fixed_stack {
            block.push(Kind::Plain, " ", "fixedStack:");
            for line in function.attributes.lines() {
                block.push(Kind::Next, " ", line);
            }
        }
        let mut kind = Kind::Plain;
        for (line, follows_gap) in &lines {
            if *follows_gap {
                kind = Kind::Plain;
            }
            match line.get(indent..).unwrap_or_default().trim_ascii_end() {
                // The printer indents even blank lines, so `-EMPTY` would not match.
                "" => block.push(Kind::Next, " ", &["{{", line, "$}}"].concat()),
                text => block.push(std::mem::replace(&mut kind, Kind::Next), " ", text),
            }
        }
        block
    }

    fn spacing(&self) -> Spacing {
        Spacing::BetweenMir
    }

    fn gets_stubs(&self) -> bool {
        false
    }
}

/// The indices of the lines that the filters drop. They see the variables, and spare block labels.
fn hidden_lines(body: &str, rules: &Rules) -> Vec<usize> {
    let lines: Vec<String> = named_lines(body, &[]).collect();
    let cut = rules.lines_until_cut(lines.iter().map(String::as_str));
    let is_shown = |line: &str| rules.keeps(line) || mir_file::is_block_label(line.trim_ascii());
    let indices = 0..lines.len();
    indices
        .filter(|&index| index >= cut || !is_shown(&lines[index]))
        .collect()
}

/// Those of a function's `lines` that are not hidden, each with whether the one before it is.
fn shown_lines<'l>(
    function: &Printed,
    lines: impl Iterator<Item = impl Into<Cow<'l, str>>>,
) -> Vec<(Cow<'l, str>, bool)> {
    let is_hidden = |index| function.hidden.binary_search(&index).is_ok();
    let shown = lines.enumerate().filter(|&(index, _)| !is_hidden(index));
    shown
        .map(|(index, line)| (line.into(), index > 0 && is_hidden(index - 1)))
        .collect()
}

/// Reads a function's document from after its `name:` line through its `...` line.
fn read_document<'t>(
    spelled: &str,
    output: &str,
    lines: &mut impl Iterator<Item = (usize, &'t str)>,
) -> Option<Printed> {
    let (mut fixed_stack, mut key) = (String::new(), "");
    let body_start = loop {
        let (start, line) = lines.next().filter(|(_, line)| *line != "...")?;
        if !line.starts_with(' ') {
            key = line.split(':').next().unwrap_or_default();
        } else if key == "fixedStack" {
            fixed_stack.extend([line, "\n"]);
        }
        if key == "body" {
            break start + line.len() + 1;
        }
    };
    let (end, _) = lines.find(|(_, line)| *line == "...")?;
    let body = &output[body_start..end];
    let name = mir_file::function_name(spelled)?;
    Some(Printed {
        label: (name != spelled).then(|| scrub::escape(spelled).into_owned()),
        name,
        attributes: fixed_stack,
        body: scrub::escape(body.strip_suffix('\n').unwrap_or(body)).into_owned(),
        ..Printed::default()
    })
}

/// The lines of `body`, with variables for registers from their definitions on. A variable
/// that one of the `unchecked` lines would define is defined where it is first used instead.
fn named_lines(body: &str, unchecked: &[usize]) -> impl Iterator<Item = String> {
    let mut undefined = FxHashSet::default();
    let mut names = FxHashMap::<&str, String>::default();
    let mut counts = FxHashMap::<String, usize>::default();
    body.lines().enumerate().map(move |(index, line)| {
        let is_checked = unchecked.binary_search(&index).is_err();
        let (defined_until, opcode) = definition(line).unwrap_or_default();
        let (mut named, mut copied) = (String::with_capacity(line.len() + 32), 0);
        for start in memchr::memchr_iter(b'%', line.as_bytes()) {
            let (number, after) = span(&line[start + 1..], is_digit);
            let parts = if number.is_empty() {
                continue;
            } else if start < defined_until {
                let name = names
                    .entry(number)
                    .or_insert_with(|| new_name(opcode, &mut counts));
                if !is_checked {
                    undefined.insert(number);
                }
                ["[[", name.as_str(), DEFINITION]
            } else if let Some(name) = names
                .get(number)
                .filter(|_| token(after, is_word).is_none())
            {
                let defines = is_checked && undefined.remove(number);
                ["[[", name.as_str(), if defines { DEFINITION } else { "]]" }]
            } else {
                continue;
            };
            named.push_str(&line[copied..start]);
            named.extend(parts);
            copied = line.len() - after.len();
        }
        named + &line[copied..]
    })
}

/// For an instruction that defines only virtual registers: where their list ends, and its opcode.
fn definition(line: &str) -> Option<(usize, &str)> {
    let (targets, operation) = line.split_once(" = ")?;
    let opcode = operation.split(' ').find(|word| !FLAGS.contains(word))?;
    let opcode = span(opcode, is_word).0;
    // Thumb's opcodes start with a `t`.
    let is_opcode =
        opcode.len() > 1 && opcode.starts_with(|c: char| c.is_ascii_uppercase() || c == 't');
    let are_virtual = targets
        .trim_start_matches(' ')
        .split(", ")
        .all(is_virtual_register);
    (is_opcode && are_virtual).then_some((targets.len(), opcode))
}

/// Whether `text` is a virtual register, as in `undef %3.sub0:vreg_64` or `%0:_(<2 x s32>)`.
fn is_virtual_register(text: &str) -> bool {
    let text = text
        .trim_start_matches("dead ")
        .trim_start_matches("undef ")
        .trim_start_matches("dead ");
    let Some((_, mut rest)) = text.strip_prefix('%').and_then(|t| token(t, is_digit)) else {
        return false;
    };
    let is_lower = |byte: u8| is_word(byte) && !byte.is_ascii_uppercase();
    for separator in ['.', ':'] {
        let part = rest
            .strip_prefix(separator)
            .and_then(|part| token(part, is_lower));
        rest = part.map_or(rest, |(_, after)| after);
    }
    let type_name = rest
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    let is_in_type = |byte: u8| is_lower(byte) || b"<> ".contains(&byte);
    rest.is_empty() || type_name.is_some_and(|name| name.bytes().all(is_in_type))
}

fn new_name(opcode: &str, counts: &mut FxHashMap<String, usize>) -> String {
    let mut stem = opcode.strip_prefix("G_").unwrap_or(opcode);
    if opcode.ends_with("_PSEUDO") {
        // LLVM's script means to cut the suffix off, but keeps as many characters as that has.
        stem = &stem[..stem.len().min("_PSEUDO".len())];
    }
    let short = SHORT_NAMES.iter().find(|(long, _)| *long == stem);
    let mut stem = short.map_or(stem, |(_, short)| short).to_owned();
    if without_trailing_digits(&stem) != stem {
        stem.push('_');
    }
    match counts
        .entry(stem.clone())
        .and_modify(|count| *count += 1)
        .or_default()
    {
        0 => stem,
        count => format!("{stem}{count}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_are_named_after_their_opcodes() {
        let body = "%1:_(s32) = PHI %10, %bb.1\n\
                    %10:_(<2 x s8>), dead %2:gpr = nsw G_UNMERGE_VALUES %1(s32)\n\
                    undef %3.lo:pair = MOV32 %10\n\
                    $r0 = COPY %3";
        let expected = [
            "[[PHI:%[0-9]+]]:_(s32) = PHI %10, %bb.1",
            "[[UV:%[0-9]+]]:_(<2 x s8>), dead [[UV1:%[0-9]+]]:gpr = nsw G_UNMERGE_VALUES [[PHI]](s32)",
            "undef [[MOV32_:%[0-9]+]].lo:pair = MOV32 [[UV]]",
            "$r0 = COPY [[MOV32_]]",
        ];
        assert_eq!(named_lines(body, &[]).collect::<Vec<_>>(), expected);
    }
}
