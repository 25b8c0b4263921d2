//! One machine instruction.

use smallvec::SmallVec;

use super::Reg;
use crate::target::Opcode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    /// A constant. Only as many low bits count as the source is wide.
    Imm(i64),
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg) => Some(reg),
            Operand::Imm(_) => None,
        }
    }

    pub fn imm(self) -> Option<i64> {
        match self {
            Operand::Imm(value) => Some(value),
            Operand::Reg(_) => None,
        }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

/// How an instruction is encoded, with the fields that only that encoding has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// For vector arithmetic the 64-bit encoding, without modifiers. For the rest the only one.
    #[default]
    Plain,
    /// The 32-bit encoding of vector arithmetic.
    Short,
    Sdwa(Sdwa),
    /// Packed arithmetic. `Plain` means low halves to the low result and high to the high.
    Packed(Packed),
    /// The truth table of `v_bitop3_b32`.
    TruthTable(u8),
    Memory(Access),
    /// Issued together with a second operation, whose result and sources follow the first's.
    Dual(Opcode),
}

/// Sub-dword addressing: a part of each source and of the result. The rest of the result is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub dst: Select,
    pub srcs: [Select; 2],
    pub sign_extend: [bool; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Select {
    Byte(u8),
    Word(u8),
    Dword,
}

/// Each field has one bit for each source, the first source lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Packed {
    /// The low result reads the source's high half.
    pub op_sel: u8,
    /// The high result reads the source's high half.
    pub op_sel_hi: u8,
    /// In a mixed-sign dot product, the source is signed.
    pub neg_lo: u8,
}

/// What a load or a store touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub bytes: u8,
    /// A load of one or two bytes extends the sign.
    pub signed: bool,
    /// The vector offset counts units of `bytes`.
    pub scaled: bool,
    /// Added to the address, in bytes.
    pub offset: i32,
    /// No store changes this memory, as with a kernel's arguments.
    pub invariant: bool,
    /// It may reach local memory, so that memory's counter counts it too.
    pub flat: bool,
    /// Where the address comes from. If unknown, the access may overlap any other.
    pub origin: Option<Origin>,
}

/// Where an address comes from in the IR. It decides which accesses may overlap, and which are
/// likely to be near each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// Any number that stands for the pointer left after stripping every `getelementptr`.
    pub object: u32,
    /// The distance of the first byte from that pointer, if it is constant.
    pub offset: Option<i32>,
    /// The pointer is a `noalias` parameter.
    pub noalias: bool,
}

/// An implicit operand, added after allocation. It keeps a tuple alive as a whole while its parts
/// are read and written one by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Implicit {
    Read(Reg),
    Write(Reg),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub opcode: Opcode,
    pub encoding: Encoding,
    pub defs: SmallVec<[Reg; 2]>,
    pub srcs: SmallVec<[Operand; 3]>,
    /// The first result must not share a register with a source.
    pub early_clobber: bool,
    pub implicit: Vec<Implicit>,
    /// For each source, the halves whose contents don't matter. Empty in SSA form.
    pub undefined: [u32; 3],
    /// How many instructions have been removed from just before this one. The allocator's measure
    /// of distance counts them, as LLVM's does.
    pub gap: u32,
}

impl Inst {
    pub fn new(opcode: Opcode, defs: &[Reg], srcs: &[Operand]) -> Inst {
        Inst {
            opcode,
            encoding: Encoding::Plain,
            defs: SmallVec::from_slice(defs),
            srcs: SmallVec::from_slice(srcs),
            early_clobber: false,
            implicit: Vec::new(),
            undefined: [0; 3],
            gap: 0,
        }
    }

    pub fn copy(to: Reg, from: Reg) -> Inst {
        Inst::new(Opcode::Copy, &[to], &[from.into()])
    }

    #[must_use]
    pub fn encoded(mut self, encoding: Encoding) -> Inst {
        self.encoding = encoding;
        self
    }

    /// The destination and the source of a copy.
    pub fn as_copy(&self) -> Option<(Reg, Reg)> {
        match self.opcode {
            Opcode::Copy => Some((self.defs[0], self.srcs[0].reg()?)),
            _ => None,
        }
    }

    /// Whether it copies a register to itself.
    pub fn is_idle_copy(&self) -> bool {
        self.as_copy().is_some_and(|(to, from)| to == from)
    }

    pub fn access(&self) -> Option<Access> {
        match self.encoding {
            Encoding::Memory(access) => Some(access),
            _ => None,
        }
    }

    /// The registers among the sources.
    pub fn src_regs(&self) -> impl Iterator<Item = Reg> + '_ {
        self.srcs.iter().filter_map(|src| src.reg())
    }

    /// Every register that is read: the sources, then the implicit ones.
    pub fn reads(&self) -> impl Iterator<Item = Reg> + '_ {
        self.src_regs().chain(self.implicit_reads())
    }

    pub fn implicit_reads(&self) -> impl Iterator<Item = Reg> + '_ {
        let listed = self.implicit.iter().filter_map(|&implicit| match implicit {
            Implicit::Read(reg) => Some(reg),
            Implicit::Write(_) => None,
        });
        self.opcode
            .reads_scc()
            .then_some(Reg::SCC)
            .into_iter()
            .chain(listed)
    }

    /// Every register that is written: the results, then the implicit ones.
    pub fn writes(&self) -> impl Iterator<Item = Reg> + '_ {
        let listed = self.implicit.iter().filter_map(|&implicit| match implicit {
            Implicit::Write(reg) => Some(reg),
            Implicit::Read(_) => None,
        });
        let scc = self.opcode.writes_scc().then_some(Reg::SCC);
        self.defs.iter().copied().chain(scc).chain(listed)
    }

    /// Replaces each result and each source register.
    pub fn rename(&mut self, mut rename: impl FnMut(Reg) -> Reg) {
        self.defs.iter_mut().for_each(|def| *def = rename(*def));
        self.src_regs_mut().for_each(|src| *src = rename(*src));
    }

    pub fn src_regs_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
        self.srcs.iter_mut().filter_map(|src| match src {
            Operand::Reg(reg) => Some(reg),
            Operand::Imm(_) => None,
        })
    }
}
