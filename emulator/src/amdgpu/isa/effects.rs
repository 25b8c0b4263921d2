//! What an instruction reads and writes, worked out from its entry in the table.

use std::ops::Range;

use smallvec::SmallVec;

use super::register::Registers;
use super::syntax::{Instruction, Operation};
use super::table::{self, Definition, Kind, Meaning, MemoryUse};

/// All that an instruction reads and writes. Its reads happen before its writes.
///
/// A call or a return lists only its operands, and not what the calling convention passes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// The registers in the order of the text, each operation's followed by its implicit ones.
    pub registers: SmallVec<[RegisterUse; 6]>,
    pub memory: Option<MemoryUse>,
    /// Whether it has other effects, as an export, a message or a cache flush has.
    pub ordered: bool,
}

/// A use of registers. A tied or partial write both reads and writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterUse {
    pub registers: Registers,
    pub reads: bool,
    pub writes: bool,
    /// Where the name stands in the instruction's text. An implicit use has none.
    pub span: Option<Range<usize>>,
}

impl Instruction<'_> {
    /// What the instruction reads and writes, or `None` if that is not known.
    pub fn effects(&self) -> Option<Effects> {
        // A FileCheck pattern may stand for any register.
        if self.text.contains('{') || self.text.contains("[[") {
            return None;
        }
        let mut effects = Effects::default();
        for operation in &self.operations {
            let definition = table::define(operation)?;
            // An index decides which registers these reach.
            if let Some(Meaning::IndexedMove(_) | Meaning::IndexMode(_)) = definition.meaning {
                return None;
            }
            effects.add(operation, &definition);
        }
        Some(effects)
    }

    pub fn kind(&self) -> Kind {
        self.operations.first().map_or(Kind::Other, table::kind)
    }
}

impl Effects {
    fn add(&mut self, operation: &Operation<'_>, definition: &Definition) {
        for (index, operand) in operation.operands.iter().enumerate() {
            let Some(registers) = operand.registers() else {
                continue;
            };
            let writes = index < definition.outputs;
            self.registers.push(RegisterUse {
                registers,
                reads: !writes || index < definition.tied,
                writes,
                span: Some(operand.span.clone()),
            });
        }
        let (reads, writes) = (definition.reads, definition.writes);
        let implicit = (reads | writes).iter().map(|(bit, registers)| RegisterUse {
            registers,
            reads: reads.contains(bit),
            writes: writes.contains(bit),
            span: None,
        });
        self.registers.extend(implicit);
        self.memory = self.memory.or(definition.memory);
        self.ordered |= definition.ordered;
    }
}
