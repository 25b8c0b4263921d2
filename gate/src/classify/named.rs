//! Reads code whose values have names, as IR and MIR, and code of which only the text is known.
//!
//! Whatever is not defined in the function counts by its name. In another target's assembly that is
//! every register, so renaming one gives "other operands", and no instruction may change places.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Language;
use super::flow::{Access, Flow, Input, Node, Role, Source, outside, span_of};

/// The IR instructions that write memory or may have other effects.
const EFFECTS: [&str; 7] = [
    "store",
    "call",
    "invoke",
    "atomicrmw",
    "cmpxchg",
    "fence",
    "va_arg",
];
/// What may come before `call`.
const CALL_MARKS: [&str; 3] = ["tail", "musttail", "notail"];
/// The opcode of a label.
const LABEL: &str = "label";
const MEMORY: u8 = 1;
/// MIR's physical registers, and virtual ones that are written more than once.
const REGISTERS: u8 = 2;

/// The opcode in a line of assembly, IR or MIR. A label, a comment or a directive has none.
pub fn opcode(line: &str) -> Option<&str> {
    let is_word = |text: &&str| text.starts_with(|c: char| c.is_ascii_alphabetic());
    let first = line.split(' ').next()?;
    if first.ends_with(':') || first.starts_with("bb.") || first == "define" {
        return None;
    }
    let operation = results_end(line).map(|end| &line[end..]);
    let words = operation.unwrap_or(line).split(' ');
    let mut words = words.take_while(|word| is_word(word) || operation.is_some());
    // In MIR, flags come before the opcode, which is in capitals.
    let is_capital = |word: &&str| word.starts_with(|c: char| c.is_ascii_uppercase());
    let is_mir = operation.is_some() || first.starts_with("frame-");
    let capitals = words.clone().take(8).find(is_capital).filter(|_| is_mir);
    capitals.or_else(|| words.find(|word| is_word(word) && !CALL_MARKS.contains(word)))
}

/// Where the ` = ` that follows a line's results is.
fn results_end(line: &str) -> Option<usize> {
    let end = line.find(" = ")?;
    let results = &line[..end];
    (results.contains(['%', '$']) && !results.contains([';', '#', '/'])).then_some(end)
}

/// The spans of the names in `line`.
fn names(line: &str, language: Language) -> impl Iterator<Item = Range<usize>> {
    let (sigils, inner): (&[u8], &[u8]) = match language {
        Language::Ir => (b"%@", b"_.$-"),
        // A dot starts a subregister.
        Language::Mir => (b"%@$", b"_"),
        _ => (b"", b"_."),
    };
    let bytes = line.as_bytes();
    let is_inner = |byte: &u8| byte.is_ascii_alphanumeric() || inner.contains(byte);
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, first) = (at, bytes.get(at)?);
            at += 1;
            if sigils.contains(first) || is_inner(first) {
                at += bytes[at..].iter().take_while(|b| is_inner(b)).count();
                let is_bare_name = sigils.is_empty() && is_inner(first) && !first.is_ascii_digit();
                if sigils.contains(first) || is_bare_name {
                    return Some(start..at);
                }
            }
        }
    })
}

/// A line, cut up.
struct Parts<'a> {
    text: &'a str,
    opcode: Option<&'a str>,
    /// The names that it defines, and then those that it uses.
    names: Vec<Range<usize>>,
    results: usize,
}

impl<'a> Parts<'a> {
    fn new(text: &'a str, language: Language) -> Self {
        let opcode = opcode(text);
        let first = text.split(' ').next().unwrap_or_default();
        if let Some(label) = first.strip_suffix(':').filter(|_| language == Language::Ir) {
            let names = std::iter::once(0..label.len()).collect();
            return Self {
                text,
                opcode,
                names,
                results: 1,
            };
        }
        let head = span_of(text, opcode.unwrap_or(first));
        let names = names(text, language);
        let names =
            Vec::from_iter(names.filter(|name| name.end <= head.start || name.start >= head.end));
        let results = match language {
            Language::Ir if first == "define" => names.len(),
            Language::Ir | Language::Mir => names.partition_point(|name| name.end <= head.start),
            _ => 0,
        };
        Self {
            text,
            opcode,
            names,
            results,
        }
    }

    fn name(&self, index: usize) -> &'a str {
        &self.text[self.names[index].clone()]
    }
}

/// Whether `line` is the label `name`.
pub fn is_label(line: &str, name: &str) -> bool {
    line.strip_prefix(name)
        .is_some_and(|rest| rest.starts_with(':'))
}

/// A key that a label shares with its uses, also in older checks, where `5:` is used as `%tmp5` and
/// `if.then:` as `%if_then`.
fn identity(name: &str) -> String {
    let name = name.trim_start_matches('%');
    let is_number = name.starts_with(|c: char| c.is_ascii_digit());
    let lead = if is_number { "tmp" } else { "" };
    [lead, name].concat().replace(['.', '-'], "_")
}

/// The values or the label that `node` defines, without their `%`.
pub fn results<'n>(node: &'n Node) -> impl Iterator<Item = &'n str> {
    let names = node.spellings();
    let is_label = node.mnemonic == LABEL;
    let names = names.take_while(|name| *name != node.mnemonic || node.mnemonic == "define");
    names.filter_map(move |name| {
        if is_label {
            Some(name)
        } else {
            name.strip_prefix('%')
        }
    })
}

pub fn read(lines: &[String], language: Language) -> Flow<'_> {
    let lines = Vec::from_iter(lines.iter().map(|line| Parts::new(line, language)));
    let mut definitions: FxHashMap<&str, Input> = FxHashMap::default();
    let mut labels: FxHashMap<String, Input> = FxHashMap::default();
    for (node, parts) in lines.iter().enumerate() {
        for index in 0..parts.results {
            let name = parts.name(index);
            let source = Source::Result {
                node: node as u32,
                index: index as u32,
            };
            if name.starts_with('%') {
                definitions.entry(name).or_default().push(source);
            } else if is_label(parts.text, name) {
                labels.entry(identity(name)).or_default().push(source);
            }
        }
    }
    let mut flow = Flow::default();
    for (line, parts) in lines.iter().enumerate() {
        // Whether it reads, and whether it writes, a register that is not a single value.
        let mut registers = [false; 2];
        let mut inputs = Vec::new();
        for index in 0..parts.names.len() {
            let (name, is_result) = (parts.name(index), index < parts.results);
            let sources = definitions.get(name);
            let is_variable = name.starts_with('$') || sources.is_some_and(|all| all.len() > 1);
            registers[usize::from(is_result)] |= is_variable;
            if !is_result || is_variable || name.starts_with('@') {
                let sources = sources.or_else(|| labels.get(&identity(name)));
                inputs.push(sources.cloned().unwrap_or_else(|| outside(name)));
            }
        }
        registers[1] |= parts.text.contains("implicit-def");
        flow.push(Node {
            line,
            inputs,
            ..node(parts, language, registers)
        });
    }
    flow
}

fn node<'a>(parts: &Parts<'a>, language: Language, [reads, writes]: [bool; 2]) -> Node<'a> {
    let text = parts.text;
    let first = text.split(' ').next().unwrap_or_default();
    let is_label = language == Language::Ir && first.ends_with(':');
    let mnemonic = parts.opcode.unwrap_or(if is_label { LABEL } else { first });
    let mut names: smallvec::SmallVec<_> = parts.names.iter().cloned().collect();
    if !is_label {
        let head = span_of(text, parts.opcode.unwrap_or(first));
        names.insert(
            names.partition_point(|name: &Range<usize>| name.start < head.start),
            head,
        );
    }
    // `Some(writes)` if it touches memory.
    let memory = match language {
        Language::Ir if mnemonic == "load" => {
            Some(text.contains(" volatile ") || text.contains(" atomic "))
        }
        // An MLIR operation has its dialect before a dot, and unknown effects.
        Language::Ir => (EFFECTS.contains(&mnemonic) || mnemonic.contains('.')).then_some(true),
        Language::Mir if mnemonic.contains("SIDE_EFFECTS") => Some(true),
        Language::Mir => (text.split_once(":: (")).map(|(_, how)| {
            ["store", "volatile", "acquire", "seq_cst"]
                .iter()
                .any(|word| how.contains(word))
        }),
        _ => Some(true),
    };
    let spaces = memory.map_or(0, |_| MEMORY) | if reads || writes { REGISTERS } else { 0 };
    let is_boundary = memory.is_none() && (parts.results == 0 || parts.opcode.is_none());
    Node {
        text,
        mnemonic,
        opcode: mnemonic,
        names,
        role: if is_boundary {
            Role::Boundary
        } else {
            Role::Compute
        },
        access: (spaces != 0).then_some(Access {
            spaces,
            ..Access::anywhere(writes || memory == Some(true))
        }),
        ..Node::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_have_an_opcode() {
        for (line, expected) in [
            ("s_nop 0", "s_nop"),
            ("%tmp1 = add nsw i32 %a, 1", "add"),
            ("%r = tail call i32 @f()", "call"),
            (
                "renamable $vgpr0 = nofpexcept V_ADD_F32 %mul(s32)",
                "V_ADD_F32",
            ),
            (
                "frame-setup CFI_INSTRUCTION offset $w30, -16",
                "CFI_INSTRUCTION",
            ),
            ("ret void", "ret"),
        ] {
            assert_eq!(opcode(line), Some(expected));
        }
    }

    #[test]
    fn labels_comments_and_directives_have_none() {
        for line in [
            "; %bb.0:",
            "; kill: def $vgpr0 = x",
            "# %bb.1: # %exit",
            ".LBB0_1:",
            ".cfi_def_cfa_offset 16",
            "define i32 @f(i32 %a) {",
            "entry:",
            "bb.0 (%ir-block.0):",
            "liveins: $vgpr0",
            "",
        ] {
            assert_eq!(opcode(line), None, "{line}");
        }
    }
}
