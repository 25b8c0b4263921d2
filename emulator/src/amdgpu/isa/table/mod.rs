//! The instruction table.
//!
//! An arithmetic instruction that the emulator runs is a row of `rows`, and what it reads and writes
//! follows from that row. Memory instructions spell all they do in their mnemonics, which `memory`
//! reads. The rest have no meaning here, and `families` says what they read and write.

mod arithmetic;
mod atomics;
mod families;
mod memory;
mod rows;
mod waits;

use std::ops::BitOr;

pub use arithmetic::{Arithmetic, Flag, Number, Source, signed, unsigned};
pub use atomics::Atomic;
pub use memory::{Direction, Transfer};
pub use waits::{Counter, wait_counts};

use super::register::{Register, Registers};
use super::syntax::{Operation, Value};

/// An instruction's part in the flow of control and in timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Waits for memory operations.
    Wait,
    /// Covers a hazard or gives the hardware a hint, and changes no value.
    Delay,
    Clause,
    Branch,
    Call,
    /// Returns to the caller, or ends the program.
    Return,
    Barrier,
    Other,
}

/// The memory that an instruction reaches, as its mnemonic tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Global,
    /// Global, local or scratch memory, by the address.
    Flat,
    Local,
    Scratch,
    /// Global memory through the scalar cache.
    Constant,
    /// Global or scratch memory, by a descriptor.
    Buffer,
    Image,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryUse {
    pub segment: Segment,
    pub reads: bool,
    pub writes: bool,
}

/// A set of the registers that instructions use without naming them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Implicit(u8);

impl Implicit {
    const NONE: Implicit = Implicit(0);
    const SCC: Implicit = Implicit(1);
    const VCC: Implicit = Implicit(2);
    const VCC_LO: Implicit = Implicit(4);
    pub const EXEC: Implicit = Implicit(8);
    const M0: Implicit = Implicit(16);
    const MODE: Implicit = Implicit(32);
    const FLAT_SCRATCH: Implicit = Implicit(64);

    pub fn contains(self, other: Implicit) -> bool {
        self.0 & other.0 != 0
    }

    /// Each member, as a set of one and as registers.
    pub fn iter(self) -> impl Iterator<Item = (Implicit, Registers)> {
        const MEMBERS: &[(Implicit, Registers)] = &[
            (Implicit::SCC, Register::SCC.range(1)),
            (Implicit::VCC, Register::VCC.range(2)),
            (Implicit::VCC_LO, Register::VCC.range(1)),
            (Implicit::EXEC, Register::EXEC.range(2)),
            (Implicit::M0, Register::M0.range(1)),
            (Implicit::MODE, Register::MODE.range(1)),
            (Implicit::FLAT_SCRATCH, Register::FLAT_SCRATCH.range(2)),
        ];
        let members = MEMBERS.iter().copied();
        members.filter(move |&(member, _)| self.contains(member))
    }

    fn when(self, condition: bool) -> Implicit {
        if condition { self } else { Implicit::NONE }
    }
}

impl BitOr for Implicit {
    type Output = Implicit;

    fn bitor(self, other: Implicit) -> Implicit {
        Implicit(self.0 | other.0)
    }
}

/// What one operation does.
#[derive(Clone, Copy, Default)]
pub struct Definition {
    /// How many operands, from the first, are written. The others are read.
    pub outputs: usize,
    /// How many of the outputs, from the first, are also read.
    pub tied: usize,
    pub reads: Implicit,
    pub writes: Implicit,
    pub memory: Option<MemoryUse>,
    pub ordered: bool,
    /// What it computes, if the emulator can run it.
    pub meaning: Option<Meaning>,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Arithmetic(Arithmetic),
    Transfer(Transfer),
    /// Exchanges its two operands.
    Swap,
    /// Copies to or from one lane of a vector register.
    LaneMove,
    /// Copies a register, with M0 added to the number of one operand.
    IndexedMove(Indexed),
    /// Makes the vector moves that follow indexed ones, or plain ones again.
    IndexMode(Option<Indexed>),
    /// Jumps to its operand, always or if the registers that it reads are or are not zero.
    Branch {
        if_zero: Option<bool>,
    },
    /// Waits as [`wait_counts`] says.
    Wait,
    /// Flushes or invalidates a cache.
    CacheControl,
    /// Changes nothing that one work-item's integer code can see.
    Nothing,
}

#[derive(Clone, Copy)]
pub enum Indexed {
    Source,
    Destination,
}

/// Looks an operation up, and gives `None` if it is not known.
pub fn define(operation: &Operation<'_>) -> Option<Definition> {
    let name = operation.name();
    let definition = arithmetic::define(name, operation)
        .or_else(|| memory::define(name, operation))
        .or_else(|| families::define(name, operation))?;
    Some(match name.starts_with("v_") {
        true => with_vector_encoding(definition, name, operation),
        false => definition,
    })
}

/// Adds what follows from a vector instruction's encoding, whatever it computes.
fn with_vector_encoding(
    mut definition: Definition,
    name: &str,
    operation: &Operation<'_>,
) -> Definition {
    definition.writes = definition.writes | Implicit::EXEC.when(name.starts_with("v_cmpx_"));
    let destination = operation.operands.first().and_then(|it| it.registers());
    let Some(destination) = destination.filter(|it| it.first.is_per_lane()) else {
        return definition;
    };
    let fills_every_lane = || {
        operation.has("bound_ctrl")
            && operation.number("row_mask") == Some(15)
            && operation.number("bank_mask") == Some(15)
    };
    let sources = operation.operands.len().saturating_sub(definition.outputs);
    let is_partial = operation.modifier("dst_unused") == Some("UNUSED_PRESERVE")
        || operation.mnemonic.ends_with("_dpp") && !fills_every_lane()
        || destination.half.is_none() && operation.flag("op_sel", sources) == Some(true);
    definition.tied = definition.tied.max(is_partial.into());
    definition
}

pub fn kind(operation: &Operation<'_>) -> Kind {
    const RETURN_ADDRESS: Value<'_> = Value::Registers(Register::scalar(30).range(2));
    let target = operation.operands.first().map(|operand| operand.value);
    match operation.name() {
        "s_nop" | "v_nop" | "s_delay_alu" | "s_wait_alu" | "s_waitcnt_depctr" => Kind::Delay,
        "s_inst_prefetch" | "s_set_inst_prefetch_distance" | "s_set_vgpr_msb" => Kind::Delay,
        "s_clause" => Kind::Clause,
        "s_setpc_b64" | "s_set_pc_i64" if target == Some(RETURN_ADDRESS) => Kind::Return,
        "s_branch" | "s_setpc_b64" | "s_set_pc_i64" | "s_add_pc_i64" => Kind::Branch,
        "s_swappc_b64" | "s_swap_pc_i64" | "s_call_b64" | "s_call_i64" => Kind::Call,
        name if name.starts_with("s_wait") => Kind::Wait,
        name if name.starts_with("s_cbranch_") => Kind::Branch,
        name if name.starts_with("s_endpgm") => Kind::Return,
        name if name.starts_with("s_barrier") => Kind::Barrier,
        _ => Kind::Other,
    }
}
