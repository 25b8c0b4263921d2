//! Reads AMDGPU assembly as data flow, using the emulator's table of what instructions read and
//! write.

mod convention;
mod memory;
mod registers;
pub mod resources;
mod unused;

use std::ops::Range;

use rlit_emulator::amdgpu::{
    File, Instruction, Kind, Line, Register, RegisterUse, Registers, Value,
};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub use self::convention::Results;
use self::registers::{Tracker, Unit, Units};
use super::flow::{Access, Flow, Node, Role, Source, span_of};

/// The most blocks in a function that is analysed. Finding where a register was written takes time
/// for each.
const MOST_BLOCKS: usize = 2000;
const SHADER_RETURN: &str = "; return to shader part epilog";
const MOVES: [&str; 9] = [
    "v_mov_b32",
    "v_dual_mov_b32",
    "s_mov_b32",
    "s_mov_b64",
    "v_mov_b64",
    "v_mov_b16",
    "v_accvgpr_read_b32",
    "v_accvgpr_write_b32",
    "v_accvgpr_mov_b32",
];

/// Whether `line` is an instruction that only AMDGPU has.
pub fn is_instruction(line: &str) -> bool {
    line.starts_with("s_") || line.starts_with("v_") || line == SHADER_RETURN
}

pub fn has_halves(line: &str) -> bool {
    line.contains(".l") || line.contains(".h")
}

/// Builds the data flow of a function. `None` if it can't be worked out, as for an unknown
/// instruction or a computed jump.
pub fn read<'a>(lines: &'a [String], results: Results, has_halves: bool) -> Option<Flow<'a>> {
    let mut reader = Reader {
        flow: Flow::default(),
        tracker: Tracker::new(),
        results,
        has_halves,
        line: 0,
        falls_through: true,
        labels: FxHashMap::default(),
        jumps: Vec::new(),
        masked_since: Vec::new(),
        is_masked: false,
        saved: Vec::new(),
        copies: Vec::new(),
    };
    for (index, line) in lines.iter().enumerate() {
        reader.line = index;
        reader.read_line(line)?;
    }
    reader.finish()
}

struct Reader<'a> {
    flow: Flow<'a>,
    tracker: Tracker,
    results: Results,
    has_halves: bool,
    line: usize,
    falls_through: bool,
    /// Each label's block and node.
    labels: FxHashMap<&'a str, (usize, usize)>,
    /// Each branch's block, node and target.
    jumps: Vec<(usize, usize, &'a str)>,
    /// The blocks that switched lanes off, with none yet that switched them on again.
    masked_since: Vec<usize>,
    /// Whether the present block switches lanes off.
    is_masked: bool,
    /// The callee-saved registers that have been written.
    saved: Vec<Register>,
    /// The nodes that copy registers.
    copies: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn read_line(&mut self, text: &'a str) -> Option<()> {
        let first = text.split(' ').next()?;
        match Line::parse(text) {
            // A long branch computes its target.
            Line::Label(label) if label.contains("post_getpc") => return None,
            Line::Label(label) => self.label(text, label),
            Line::Instruction(instruction) if instruction.operations.len() == 1 => {
                let written = self.operation(text, &instruction)?;
                self.tracker.write(self.flow.nodes.len() - 1, &written);
            }
            Line::Instruction(_) => {
                let start = self.flow.nodes.len();
                let halves = text.split(" :: ").map(|half| match Line::parse(half) {
                    Line::Instruction(instruction) => self.operation(half, &instruction),
                    _ => None,
                });
                // Both halves read before either writes.
                for (half, written) in halves.collect::<Option<Vec<_>>>()?.iter().enumerate() {
                    self.tracker.write(start + half, written);
                }
            }
            Line::Other if first == ";" => self.comment(text)?,
            Line::Other if text.is_empty() => {}
            Line::Other => self.remark(text, first, [Units::new(), Units::new()], Vec::new()),
        }
        Some(())
    }

    fn comment(&mut self, text: &'a str) -> Option<()> {
        let mut words = text.split([' ', ',']).skip(1);
        let first = words.next().unwrap_or_default();
        match first {
            "kill:" => {}
            "implicit-def:" => {
                let names = words.next()?.trim_start_matches('$').split('_');
                let registers = names.filter_map(|name| Registers::parse(&name.replace("gpr", "")));
                for unit in self.units(registers) {
                    self.tracker.undefine(unit);
                }
            }
            _ if first.starts_with("%bb.") => self.label(text, first.trim_end_matches(':')),
            _ if text == SHADER_RETURN => {
                let reads = self.units(self.results.registers(true));
                self.remark(text, text, [reads, Units::new()], Vec::new());
            }
            // Tests use inline assembly such as `; def v0` and `; use v0` to make and keep values.
            _ => {
                let named =
                    words.filter_map(|word| Some((span_of(text, word), Registers::parse(word)?)));
                let (spans, registers): (Vec<_>, Vec<_>) = named.unzip();
                let mut units = [self.units(registers), Units::new()];
                units.rotate_left(usize::from(first == "def"));
                let name = &text[..text.len().min("; ".len() + first.len())];
                self.remark(text, name, units, spans);
            }
        }
        Some(())
    }

    /// Adds a comment or a directive. What it means is unknown, so it keeps its place.
    fn remark(
        &mut self,
        text: &'a str,
        name: &'a str,
        [reads, writes]: [Units; 2],
        names: Vec<Range<usize>>,
    ) {
        let index = self.flow.nodes.len();
        let node = Node {
            names: std::iter::once(0..name.len()).chain(names).collect(),
            inputs: self.tracker.read(index, &reads),
            role: Role::Boundary,
            ..self.node(text, name)
        };
        self.flow.push(node);
        self.tracker.write(index, &writes);
    }

    fn label(&mut self, text: &'a str, name: &'a str) {
        // The first block has no predecessors, and so needs no successor.
        if !self.flow.nodes.is_empty() || name.starts_with('.') {
            self.end_block();
        }
        self.labels
            .insert(name, (self.tracker.block(), self.flow.nodes.len()));
        self.flow.push(Node {
            names: smallvec![0..text.len()],
            role: Role::Boundary,
            ..self.node(text, "label")
        });
    }

    fn end_block(&mut self) {
        let block = self.tracker.block();
        self.masked_since
            .extend(std::mem::take(&mut self.is_masked).then_some(block));
        self.tracker.start_block();
        if std::mem::replace(&mut self.falls_through, true) {
            self.tracker.connect(block, block + 1);
        }
    }

    fn node(&self, text: &'a str, opcode: &'a str) -> Node<'a> {
        Node {
            line: self.line,
            text,
            mnemonic: opcode,
            opcode,
            ..Node::default()
        }
    }

    fn units(&self, registers: impl IntoIterator<Item = Registers>) -> Units {
        let registers = registers.into_iter();
        registers
            .flat_map(|registers| Unit::of(registers, self.has_halves))
            .collect()
    }

    /// Adds an instruction that has one operation, and returns what it writes.
    fn operation(&mut self, text: &'a str, instruction: &Instruction<'a>) -> Option<Units> {
        let (operation, kind) = (instruction.operations.first()?, instruction.kind());
        let name = operation.name();
        let opcode = name.strip_prefix("v_dual_").or(name.strip_prefix("v_"));
        let mut node = Node {
            mnemonic: operation.mnemonic,
            names: smallvec![0..operation.mnemonic.len()],
            ..self.node(text, opcode.unwrap_or(name))
        };
        if matches!(kind, Kind::Wait | Kind::Delay | Kind::Clause) {
            (node.role, node.counters) = match kind {
                Kind::Wait => (Role::Wait, memory::awaited(instruction.text)),
                _ => (Role::Delay, 0),
            };
            self.flow.push(node);
            return Some(Units::new());
        }
        let effects = instruction.effects()?;
        let uses = || effects.registers.iter();
        node.names.extend(uses().filter_map(|it| it.span.clone()));
        let data = effects
            .memory
            .and_then(|memory| memory::data_operand(&effects, memory));
        // Addresses come first. `exec` comes last, so that a `vcc` has one place whether named or not.
        let rank = |it: &RegisterUse| match it.span {
            _ if Some(it) == data => 1,
            None if it.registers.first > Register::VCC => 2,
            _ => 0,
        };
        let ranked = |n| {
            uses()
                .filter(move |it| it.reads && rank(it) == n)
                .map(|it| it.registers)
        };
        let mut reads = self.units(ranked(0));
        let addresses = reads.len();
        reads.extend(self.units(ranked(1).chain(ranked(2))));
        let written = || uses().filter(|it| it.writes).map(|it| it.registers);
        let mut writes = self.units(written());

        let index = self.flow.nodes.len();
        node.counters = memory::counters(&effects);
        node.access = match effects.memory {
            Some(memory) if !effects.ordered => memory::access(operation, memory, addresses, data),
            _ => (effects.ordered || kind == Kind::Barrier).then(|| Access::anywhere(true)),
        };
        let target = operation
            .operands
            .last()
            .filter(|it| matches!(it.value, Value::Symbol(_)));
        match (kind, target) {
            (Kind::Branch, Some(target)) => {
                node.names.push(target.span.clone());
                self.jumps
                    .push((self.tracker.block(), index, &text[target.span.clone()]));
            }
            (Kind::Call | Kind::Branch, _) => {
                reads.extend(self.units(convention::ARGUMENTS));
                writes.extend(self.units(convention::ARGUMENTS[..1].iter().copied()));
            }
            (Kind::Return, _) if !name.starts_with("s_endpgm") => {
                reads.extend(self.units(self.results.registers(false)));
                self.saved.sort();
                self.saved.dedup();
                let kept = self.saved.iter().chain([&Register::EXEC, &Register::MODE]);
                reads.extend(self.units(kept.map(|register| register.range(1))));
            }
            _ if MOVES.contains(&name) && operation.modifiers.is_empty() => {
                node.role = Role::Move;
                let is_plain = node
                    .literals()
                    .all(|it| it.trim_matches([' ', ',']).is_empty());
                self.copies
                    .extend((is_plain && addresses == writes.len()).then_some(index));
            }
            _ => {}
        }
        let all_written = written().flat_map(Registers::iter);
        self.saved
            .extend(all_written.filter(|it| it.is_callee_saved() && it.file() != File::Special));
        if written().any(|it| it.first == Register::EXEC) {
            self.change_mask(name);
        }
        node.inputs = self.tracker.read(index, &reads);
        if matches!(kind, Kind::Branch | Kind::Call | Kind::Return) {
            node.role = Role::Boundary;
        }
        self.flow.push(node);
        if matches!(kind, Kind::Branch | Kind::Return) {
            self.falls_through = name.starts_with("s_cbranch");
            self.end_block();
        }
        Some(writes)
    }

    /// Tracks an instruction that writes `exec`. A lane that is switched off keeps its registers
    /// until it is switched on again, with or without a branch around the code between.
    fn change_mask(&mut self, opcode: &str) {
        let restores = opcode.starts_with("s_or")
            || opcode.contains("n2_save")
            || opcode.contains("not1_save");
        if restores && let Some(masking) = self.masked_since.pop() {
            self.tracker.connect_lanes(masking, self.tracker.block());
        }
        self.is_masked = !opcode.starts_with("s_or");
    }

    fn finish(mut self) -> Option<Flow<'a>> {
        if self.tracker.block() > MOST_BLOCKS {
            return None;
        }
        for &(block, branch, label) in &self.jumps {
            let &(target, node) = self.labels.get(label)?;
            self.tracker.connect(block, target);
            let (node, index) = (node as u32, 0);
            self.flow.nodes[branch]
                .inputs
                .push(smallvec![Source::Result { node, index }]);
        }
        let is_copy = |node| self.copies.binary_search(&node).is_ok();
        self.tracker.finish(&mut self.flow, is_copy);
        unused::forget_high_words(&mut self.flow, 1 + usize::from(self.has_halves));
        Some(self.flow)
    }
}
